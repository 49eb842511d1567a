//! The declarations of the library and of the user's file, by name. What their types are is worked
//! out on demand, by `declare`.

pub(crate) mod attributes;
mod collect;
mod derive;
mod index;
mod known;
mod library;
mod members;
mod postponed;
mod resolve;
mod scope;

use midspan::borrows::Integer;
use midspan::{FileId, Span};
use rustc_hash::FxHashMap;
use typed_arena::Arena;

use self::collect::Collector;
use self::index::Index;
pub(crate) use self::known::{Intrinsic, KnownAdt, KnownFn, KnownTrait};
use self::postponed::Postponed;
use self::scope::Scopes;
pub(crate) use self::scope::{Def, Space};
use crate::Result;
use crate::check::Bodies;
use crate::declare::Declarations;
use crate::ids::{AdtId, AliasId, AssocId, FnId, ImplId, ScopeId, Table, TraitId};
use crate::parse::Spans;

/// Keeps the syntax that the user did not write.
#[derive(Default)]
pub(crate) struct Syntax {
    files: Arena<syn::File>,
    bodies: Arena<Postponed>,
}

/// `'s` is how long the syntax trees live.
#[derive(Default)]
pub(crate) struct Items<'s> {
    pub(crate) adts: Table<AdtId, Adt<'s>>,
    pub(crate) functions: Table<FnId, Function<'s>>,
    pub(crate) traits: Table<TraitId, Trait<'s>>,
    pub(crate) impls: Table<ImplId, Impl<'s>>,
    pub(crate) assocs: Table<AssocId, Assoc<'s>>,
    pub(crate) aliases: Table<AliasId, Alias<'s>>,
    pub(crate) bodies: Bodies,
    pub(crate) declarations: Declarations,
    scopes: Scopes<'s>,
    index: Index,
    postponed: Vec<&'s Postponed>,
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
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Visibility(Option<ScopeId>);

/// A struct or an enum.
pub(crate) struct Adt<'s> {
    pub(crate) name: String,
    pub(crate) span: Span,
    pub(crate) site: Site,
    pub(crate) is_enum: bool,
    pub(crate) variants: Vec<Variant<'s>>,
    pub(crate) variant_named: FxHashMap<String, u32>,
    /// The type of its discriminants.
    pub(crate) repr: Integer,
    pub(crate) generics: &'s syn::Generics,
}

pub(crate) struct Variant<'s> {
    pub(crate) name: String,
    pub(crate) form: Form,
    pub(crate) fields: Vec<Field<'s>>,
    pub(crate) field_named: FxHashMap<String, u32>,
    pub(crate) ident: &'s syn::Ident,
    pub(crate) discriminant: Option<&'s syn::Expr>,
}

/// How a variant is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Unit,
    Tuple,
    Braced,
}

pub(crate) struct Field<'s> {
    /// Its index, if it has no name.
    pub(crate) name: String,
    pub(crate) visibility: Visibility,
    pub(crate) ty: &'s syn::Type,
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

/// In a trait, the body may be missing. A block here may be a stand-in: read [`Items::block`].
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

    pub(crate) fn is_const_fn(&self) -> bool {
        matches!(self.syntax, FunctionSyntax::Function(it, _) if it.constness.is_some())
    }

    /// Whether its first parameter is `self`.
    pub(crate) fn is_method(&self) -> bool {
        matches!(self.syntax, FunctionSyntax::Function(it, _) if it.receiver().is_some())
    }
}

pub(crate) struct Trait<'s> {
    pub(crate) name: String,
    pub(crate) site: Site,
    pub(crate) functions: FxHashMap<String, FnId>,
    pub(crate) types: FxHashMap<String, AssocId>,
    pub(crate) span: Span,
    pub(crate) syntax: &'s syn::ItemTrait,
}

pub(crate) struct Assoc<'s> {
    pub(crate) name: String,
    pub(crate) owner: TraitId,
    pub(crate) syntax: &'s syn::TraitItemType,
}

pub(crate) struct Impl<'s> {
    pub(crate) span: Span,
    pub(crate) site: Site,
    pub(crate) functions: FxHashMap<String, FnId>,
    pub(crate) types: FxHashMap<String, AliasId>,
    pub(crate) syntax: &'s syn::ItemImpl,
}

/// A type alias, or the value that an `impl` gives to an associated type.
pub(crate) struct Alias<'s> {
    pub(crate) span: Span,
    pub(crate) site: Site,
    pub(crate) parent: Option<ImplId>,
    pub(crate) generics: &'s syn::Generics,
    pub(crate) ty: &'s syn::Type,
}

impl<'s> Items<'s> {
    /// The items of the library alone.
    pub(crate) fn library(syntax: &'s Syntax) -> Result<Self> {
        let mut items = Self::default();
        Collector { items: &mut items, syntax }.library()?;
        Ok(items)
    }

    /// Adds the user's file, after which names can be resolved.
    pub(crate) fn with_file(
        mut self,
        syntax: &'s Syntax,
        file: &'s syn::File,
        id: FileId,
    ) -> Result<Self> {
        let scope = self.scopes.open(None, Some("crate".into()));
        self.scopes.user = Some(scope);
        let site = Site { scope, spans: Spans::File(id), origin: Origin::User };
        if attributes::is_enabled(&file.attrs) {
            Collector { items: &mut self, syntax }.items(&file.items, site)?;
        }
        self.scopes.close(scope);
        self.resolve_globs();
        self.build_index();
        Ok(self)
    }

    /// Where an item is written, and the span of its name.
    pub(crate) fn place_of(&self, owner: Owner) -> (Site, Span) {
        match owner {
            Owner::Adt(id) => (self.adts[id].site, self.adts[id].span),
            Owner::Function(id) => (self.functions[id].site, self.functions[id].span),
            Owner::Trait(id) => (self.traits[id].site, self.traits[id].span),
            Owner::Impl(id) => (self.impls[id].site, self.impls[id].span),
            Owner::Alias(id) => (self.aliases[id].site, self.aliases[id].span),
        }
    }

    /// The trait or the `impl` that an item is a member of.
    pub(crate) fn parent_of(&self, owner: Owner) -> Option<Owner> {
        match owner {
            Owner::Function(id) => match self.functions[id].parent {
                Parent::Free => None,
                Parent::Impl(id) => Some(Owner::Impl(id)),
                Parent::Trait(id) => Some(Owner::Trait(id)),
            },
            Owner::Alias(id) => self.aliases[id].parent.map(Owner::Impl),
            _ => None,
        }
    }

    /// An item's own generics, as they are written. A constant has none.
    pub(crate) fn written_generics(&self, owner: Owner) -> Option<&'s syn::Generics> {
        Some(match owner {
            Owner::Adt(id) => self.adts[id].generics,
            Owner::Function(id) => match self.functions[id].syntax {
                FunctionSyntax::Function(signature, _) => &signature.generics,
                FunctionSyntax::Constant(..) => return None,
            },
            Owner::Trait(id) => &self.traits[id].syntax.generics,
            Owner::Impl(id) => &self.impls[id].syntax.generics,
            Owner::Alias(id) => self.aliases[id].generics,
        })
    }

    /// Every item that has generics.
    pub(crate) fn owners(&self) -> impl Iterator<Item = Owner> {
        (self.traits.ids().map(Owner::Trait))
            .chain(self.adts.ids().map(Owner::Adt))
            .chain(self.impls.ids().map(Owner::Impl))
            .chain(self.aliases.ids().map(Owner::Alias))
            .chain(self.functions.ids().map(Owner::Function))
    }
}
