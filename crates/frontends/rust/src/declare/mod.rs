//! The generics, predicates and types of items. Each is worked out when it is first asked for.
//!
//! These types are as they are written: they name lifetimes, and are not normalised.

mod arguments;
mod bounds;
mod memo;
mod paths;
mod queries;
mod reader;
mod signatures;
#[cfg(test)]
pub(crate) mod tests;
mod validate;

use midspan::Span;
use midspan::borrows::Integer;

pub(crate) use self::queries::Declarations;
use self::reader::{Elided, Reader};
use crate::Result;
use crate::ids::FnId;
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

impl<'a, 's> Inside<'a, 's> {
    fn reader(self) -> Reader<'a, 's> {
        Reader { is_in_body: true, elided: Elided::Is(Region::Erased), ..Reader::new(self) }
    }

    pub(crate) fn ty(self, ty: &syn::Type) -> Result<Ty> {
        self.reader().ty(ty)
    }

    /// The type of a closure's parameter. Each elided lifetime is a new bound one, counted by `bound`.
    pub(crate) fn parameter(self, ty: &syn::Type, bound: &mut u32) -> Result<Ty> {
        let mut reader = Reader { elided: Elided::Bound, ..self.reader() };
        reader.binder.count = *bound;
        let ty = reader.ty(ty)?;
        *bound = reader.binder.count;
        Ok(ty)
    }

    /// The length of an array: a constant, a constant parameter or a hole.
    pub(crate) fn length(self, expr: &syn::Expr) -> Result<Ty> {
        self.reader().constant(expr, Head::Int(Integer::Usize))
    }

    /// A path in the namespace of values. Local variables are not its concern.
    pub(crate) fn value<'p>(
        self,
        qself: Option<&syn::QSelf>,
        path: &'p syn::Path,
    ) -> Result<Named<'p>> {
        self.reader().value(qself, path)
    }

    /// What a lone name is in the namespace of values, if it is anything.
    pub(crate) fn lookup(self, name: &str, span: Span) -> Result<Option<Named<'static>>> {
        self.reader().lone_value(name, span)
    }

    /// The type and the variant that a path before braces stands for.
    pub(crate) fn braced(self, qself: Option<&syn::QSelf>, path: &syn::Path) -> Result<(Ty, u32)> {
        self.reader().braced(qself, path)
    }

    /// The arguments for the generics that a function does not inherit.
    pub(crate) fn own_arguments(
        self,
        function: FnId,
        written: Option<&syn::AngleBracketedGenericArguments>,
    ) -> Result<Vec<Ty>> {
        self.reader().own_arguments(function, written)
    }
}
