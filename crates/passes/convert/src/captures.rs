//! What a closure takes from the functions around it.

use indexmap::IndexSet;
use midspan_env::Depth;
use midspan_flambda::{Binding, Code, Cont, Set, Var};
use rustc_hash::FxBuildHasher;

/// A word that is not a constant, identified within the function that defines it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Var(Depth, Var),
    Member(Depth, Code),
}

impl Source {
    pub(crate) fn depth(self) -> Depth {
        let (Self::Var(depth, _) | Self::Member(depth, _)) = self;
        depth
    }
}

/// What a slot of a group holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    Word(Source),
    /// The shared environment of these words.
    Environment(Set),
}

/// What a group takes from the function around it.
#[derive(Default)]
pub(crate) struct Captures {
    pub(crate) slots: IndexSet<Slot, FxBuildHasher>,
    /// The length of the longest chain of nested closures inside it in which each copies many words
    /// from its parent.
    pub(crate) copies: usize,
}

/// Code that builds a group's closures, and that will be added at the end of a continuation later.
pub(crate) struct Deferred {
    pub(crate) cont: Cont,
    /// It has no operands yet.
    pub(crate) binding: Binding,
    pub(crate) operands: Vec<Operand>,
}

pub(crate) enum Operand {
    /// It is read as in any other function.
    Direct(Source),
    /// It is taken from the environment.
    Shared(Source),
    Environment(Set),
}
