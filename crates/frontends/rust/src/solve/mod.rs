//! Unifies types, normalises them, and proves predicates.

use midspan::Span;

use crate::Result;
use crate::ids::FnId;
use crate::items::{Items, Owner};
use crate::types::{Predicate, Region, Ty};

/// What a solver does with lifetimes and with opaque types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Lifetimes are ignored.
    Erased,
    /// As `Erased`, and an opaque type is the type behind it.
    Revealing,
    /// What the lifetimes must satisfy is recorded. Erased and bound lifetimes of what is given, and
    /// the lifetime parameters of the `impl`s that are used, become new slots.
    Regions,
}

/// The code behind a call.
pub(crate) enum Callee {
    /// A function with a body, and all its generic arguments.
    Function(FnId, Vec<Ty>),
    /// `Clone::clone` of a closure, a name, a pointer or `!`, which no `impl` gives.
    Clone,
}

pub(crate) struct Solver<'a, 's> {
    pub(crate) items: &'a Items<'s>,
}

impl<'a, 's> Solver<'a, 's> {
    /// A solver that assumes the predicates of `owner`.
    pub(crate) fn new(_items: &'a Items<'s>, _owner: Option<Owner>, _mode: Mode) -> Result<Self> {
        todo!()
    }

    /// A lifetime that differs from all earlier ones. Slots are counted from 0.
    pub(crate) fn slot(&mut self) -> Region {
        todo!()
    }

    /// The pairs recorded since the last call, each a lifetime and one that it must outlive.
    pub(crate) fn take_outlives(&mut self) -> Vec<(Region, Region)> {
        todo!()
    }

    pub(crate) fn unify(&mut self, _expected: &Ty, _found: &Ty, _span: Span) -> Result<()> {
        todo!()
    }

    /// Proves a predicate that has no unknowns.
    pub(crate) fn prove(&mut self, _predicate: &Predicate, _span: Span) -> Result<()> {
        todo!()
    }

    /// A type without unknowns, with each projection replaced by its value where that is known.
    pub(crate) fn normal(&mut self, _ty: &Ty, _span: Span) -> Result<Ty> {
        todo!()
    }

    /// The normal types of the fields of a variant of a struct, an enum or a tuple.
    pub(crate) fn fields(&mut self, _ty: &Ty, _variant: u32, _span: Span) -> Result<Vec<Ty>> {
        todo!()
    }

    pub(crate) fn is_copy(&mut self, _ty: &Ty) -> Result<bool> {
        todo!()
    }

    /// What a call of `id` runs, for arguments that have no parameters. A trait's function is looked
    /// for in the `impl`.
    pub(crate) fn callee(&mut self, _id: FnId, _args: &[Ty], _span: Span) -> Result<Callee> {
        todo!()
    }
}
