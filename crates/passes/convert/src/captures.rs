//! What a closure takes from the functions around it.

use indexmap::IndexSet;
use midspan_env::Depth;
use midspan_flambda::{Binding, Code, Cont, Set, Var};
use rustc_hash::FxBuildHasher;

/// A word that is not a constant, in the terms of the function that has it at hand.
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
    /// The longest run of closures within it that each copy many words from the one before.
    pub(crate) copies: usize,
}

/// The making of a group's closures, which is to go at the end of a continuation.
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
