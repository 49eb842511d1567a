//! The declarations of the library and of the user's file, by name. What their types are is worked
//! out on demand, by `declare`.

mod known;

use midspan::Span;
use rustc_hash::FxHashMap;

pub(crate) use self::known::{Intrinsic, KnownAdt, KnownFn, KnownTrait};
use crate::check::Bodies;
use crate::ids::{AdtId, AliasId, AssocId, FnId, ImplId, ScopeId, Table, TraitId};
use crate::parse::Spans;

/// `'s` is how long the syntax trees live.
pub(crate) struct Items<'s> {
    pub(crate) adts: Table<AdtId, Adt>,
    pub(crate) functions: Table<FnId, Function<'s>>,
    pub(crate) traits: Table<TraitId, Trait>,
    pub(crate) impls: Table<ImplId, Impl>,
    pub(crate) assocs: Table<AssocId, Assoc>,
    pub(crate) bodies: Bodies,
}

/// An item that has generics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Adt(AdtId),
    Function(FnId),
    Trait(TraitId),
    Impl(ImplId),
    Alias(AliasId),
}

/// Where some syntax is written.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) scope: ScopeId,
    pub(crate) spans: Spans,
    pub(crate) origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    User,
    /// What a `derive` in the user's file stands for.
    Derived,
    Library,
}

/// The module outside which an item or a field is private, if there is one.
#[derive(Clone, Copy)]
pub(crate) struct Visibility(Option<ScopeId>);

/// A struct or an enum.
pub(crate) struct Adt {
    pub(crate) name: String,
    pub(crate) span: Span,
    pub(crate) site: Site,
    pub(crate) is_enum: bool,
    pub(crate) variants: Vec<Variant>,
}

pub(crate) struct Variant {
    pub(crate) name: String,
    pub(crate) form: Form,
    pub(crate) fields: Vec<Field>,
}

/// How a variant is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Unit,
    Tuple,
    Braced,
}

pub(crate) struct Field {
    /// Its index, if it has no name.
    pub(crate) name: String,
    pub(crate) visibility: Visibility,
}

/// A function, a constant or an immutable static.
pub(crate) struct Function<'s> {
    pub(crate) name: String,
    pub(crate) span: Span,
    pub(crate) site: Site,
    pub(crate) parent: Parent,
    pub(crate) visibility: Visibility,
    pub(crate) syntax: FunctionSyntax<'s>,
    pub(crate) intrinsic: Option<Intrinsic>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Parent {
    Free,
    Impl(ImplId),
    Trait(TraitId),
}

/// In a trait, the body may be missing.
#[derive(Clone, Copy)]
pub(crate) enum FunctionSyntax<'s> {
    Function(&'s syn::Signature, Option<&'s syn::Block>),
    Constant(&'s syn::Type, Option<&'s syn::Expr>),
}

impl Function<'_> {
    pub(crate) fn is_constant(&self) -> bool {
        matches!(self.syntax, FunctionSyntax::Constant(..))
    }

    pub(crate) fn has_body(&self) -> bool {
        use FunctionSyntax::{Constant, Function};
        matches!(self.syntax, Function(_, Some(_)) | Constant(_, Some(_)))
    }

    /// Whether its first parameter is `self`.
    pub(crate) fn is_method(&self) -> bool {
        matches!(self.syntax, FunctionSyntax::Function(it, _) if it.receiver().is_some())
    }
}

pub(crate) struct Trait {
    pub(crate) name: String,
    pub(crate) site: Site,
    pub(crate) functions: FxHashMap<String, FnId>,
    pub(crate) types: FxHashMap<String, AssocId>,
}

pub(crate) struct Assoc {
    pub(crate) name: String,
    pub(crate) owner: TraitId,
}

pub(crate) struct Impl {
    pub(crate) span: Span,
    pub(crate) site: Site,
    pub(crate) functions: FxHashMap<String, FnId>,
}

impl Items<'_> {
    pub(crate) fn known_trait(&self, _known: KnownTrait) -> TraitId {
        todo!()
    }

    pub(crate) fn known_adt(&self, _known: KnownAdt) -> AdtId {
        todo!()
    }

    pub(crate) fn known_function(&self, _known: KnownFn) -> FnId {
        todo!()
    }

    /// The scope of a block's items, if it has any.
    pub(crate) fn scope_of(&self, _block: &syn::Block) -> Option<ScopeId> {
        todo!()
    }

    /// Whether code at `site` may use what has this visibility. The library may use anything.
    pub(crate) fn is_visible(&self, _visibility: Visibility, _site: Site) -> bool {
        todo!()
    }

    /// The functions and constants of this name that traits declare.
    pub(crate) fn trait_members(&self, _name: &str) -> &[FnId] {
        todo!()
    }

    /// Whether a trait's methods can be called in `scope`, because it is declared or imported there.
    pub(crate) fn is_in_scope(&self, _id: TraitId, _scope: ScopeId) -> bool {
        todo!()
    }

    /// The `main` of the user's file.
    pub(crate) fn main(&self) -> Option<FnId> {
        todo!()
    }
}
