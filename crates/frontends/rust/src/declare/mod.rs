//! The generics, predicates and types of items. Each is worked out when it is first asked for.
//!
//! These types are as they are written: they name lifetimes, and are not normalised.

use std::rc::Rc;

use midspan::Span;

use crate::Result;
use crate::ids::{AdtId, AssocId, FnId, ImplId, OpaqueId, TraitId};
use crate::items::{Items, Owner, Site};
use crate::types::{Head, Predicate, Region, TraitRef, Ty};

/// The parameters in scope in an item: those of its trait or `impl`, and then its own. A trait's
/// first is `Self`. Each elided lifetime in a signature or in the header of an `impl` is a
/// parameter, and so is each `impl Trait` among a function's arguments.
#[derive(Default)]
pub(crate) struct Generics {
    pub(crate) params: Vec<Param>,
    /// How many are those of the trait or the `impl`.
    pub(crate) inherited: usize,
}

#[derive(Clone)]
pub(crate) struct Param {
    pub(crate) name: String,
    pub(crate) kind: ParamKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ParamKind {
    Lifetime,
    Type,
    /// A constant of this scalar type.
    Const(Head),
}

impl Generics {
    /// Each parameter, as an argument.
    pub(crate) fn identity(&self) -> Vec<Ty> {
        let argument = |(param, index): (&Param, u32)| match param.kind {
            ParamKind::Lifetime => Region::Param(index).into(),
            _ => Head::Param(index).into(),
        };
        self.params.iter().zip(0..).map(argument).collect()
    }
}

/// The types of a function. A constant has no parameters.
pub(crate) struct Signature {
    pub(crate) params: Vec<Ty>,
    pub(crate) result: Ty,
}

/// What an `impl` is for.
pub(crate) struct Header {
    pub(crate) ty: Ty,
    pub(crate) of: Option<TraitRef>,
}

/// An `impl Trait` in a result.
pub(crate) struct Opaque {
    pub(crate) owner: FnId,
    /// What is promised of it, in terms of its function's generics. Their subject is the type as
    /// it stands in the signature.
    pub(crate) bounds: Vec<Predicate>,
}

/// What a path in an expression or a pattern stands for. Arguments that are left out are holes.
pub(crate) enum Named<'p> {
    /// A free function or constant, or a trait's through `Trait::name` or `<T as Trait>::name`.
    Function(FnId, Vec<Ty>),
    /// A struct, which is variant 0, or a variant of an enum.
    Variant(Ty, u32),
    /// A constant parameter, and its type.
    Generic(Ty, Head),
    /// `Type::name`, where the name is not that of a variant. Only inference can find it.
    Member(Ty, &'p syn::PathSegment),
}

/// Reads the types and the paths that are written inside a body. An elided lifetime is erased, and
/// `_` is a hole.
#[derive(Clone, Copy)]
pub(crate) struct Inside<'a, 's> {
    pub(crate) items: &'a Items<'s>,
    pub(crate) site: Site,
    pub(crate) owner: Option<Owner>,
}

impl Inside<'_, '_> {
    pub(crate) fn ty(self, _ty: &syn::Type) -> Result<Ty> {
        todo!()
    }

    /// The type of a closure's parameter. Each elided lifetime is a new bound one, counted by `bound`.
    pub(crate) fn parameter(self, _ty: &syn::Type, _bound: &mut u32) -> Result<Ty> {
        todo!()
    }

    /// The length of an array: a constant, a constant parameter or a hole.
    pub(crate) fn length(self, _expr: &syn::Expr) -> Result<Ty> {
        todo!()
    }

    /// A path in the namespace of values. Local variables are not its concern.
    pub(crate) fn value<'p>(
        self,
        _qself: Option<&syn::QSelf>,
        _path: &'p syn::Path,
    ) -> Result<Named<'p>> {
        todo!()
    }

    /// What a lone name is in the namespace of values, if it is anything.
    pub(crate) fn lookup(self, _name: &str, _span: Span) -> Result<Option<Named<'static>>> {
        todo!()
    }

    /// The type and the variant that a path before braces stands for.
    pub(crate) fn braced(
        self,
        _qself: Option<&syn::QSelf>,
        _path: &syn::Path,
    ) -> Result<(Ty, u32)> {
        todo!()
    }

    /// The arguments for the generics that a function does not inherit.
    pub(crate) fn own_arguments(
        self,
        _function: FnId,
        _written: Option<&syn::AngleBracketedGenericArguments>,
    ) -> Result<Vec<Ty>> {
        todo!()
    }
}

impl Items<'_> {
    pub(crate) fn generics(&self, _owner: Owner) -> Result<Rc<Generics>> {
        todo!()
    }

    /// What a use of an item requires, and so what its body may assume. It includes what the item
    /// inherits, and `Self: Trait` for a trait and its members. `Sized` is only there if it is written.
    /// `F: Fn(A) -> R` is `F: Fn<(A,)>` and `<F as FnOnce<(A,)>>::Output == R`.
    pub(crate) fn predicates(&self, _owner: Owner) -> Result<Rc<[Predicate]>> {
        todo!()
    }

    /// What follows directly from `Self: Trait`: the trait's bounds on `Self`.
    pub(crate) fn supertraits(&self, _id: TraitId) -> Result<Rc<[Predicate]>> {
        todo!()
    }

    /// The bounds that a trait puts on an associated type, in terms of the trait's generics.
    pub(crate) fn assoc_bounds(&self, _id: AssocId) -> Result<Rc<[Predicate]>> {
        todo!()
    }

    pub(crate) fn signature(&self, _id: FnId) -> Result<Rc<Signature>> {
        todo!()
    }

    pub(crate) fn field_types(&self, _id: AdtId, _variant: u32) -> Result<Rc<[Ty]>> {
        todo!()
    }

    /// The number that each variant of an enum casts to.
    pub(crate) fn discriminants(&self, _id: AdtId) -> Result<Rc<[i128]>> {
        todo!()
    }

    pub(crate) fn header(&self, _id: ImplId) -> Result<Rc<Header>> {
        todo!()
    }

    /// The value that an `impl` gives to an associated type, in terms of the `impl`'s generics.
    pub(crate) fn assoc_value(&self, _id: ImplId, _assoc: AssocId) -> Result<Ty> {
        todo!()
    }

    pub(crate) fn opaque(&self, _id: OpaqueId) -> Rc<Opaque> {
        todo!()
    }

    /// The `impl`s of a trait that may be for a type with this head, which includes those for a
    /// parameter. Without a head, it is all of them.
    pub(crate) fn trait_impls(&self, _id: TraitId, _head: Option<Head>) -> Result<Rc<[ImplId]>> {
        todo!()
    }

    /// The functions and constants of this name in the inherent `impl`s for types with this head.
    pub(crate) fn inherent_members(&self, _head: Head, _name: &str) -> Result<Vec<FnId>> {
        todo!()
    }
}
