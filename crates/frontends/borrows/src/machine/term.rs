//! Terms: the numbers that a concrete run computes, and the unknowns of a symbolic one.

use std::rc::Rc;

use crate::Integer;
use crate::ir::Step;

/// When something was made. All that one join makes has the same origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Serial {
    pub(crate) origin: u64,
    pub(crate) index: u32,
}

/// A variable of the translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(pub(crate) Serial);

/// A value that has no references, loans or moves in it, and whose parts have not been looked at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    Number(i128, Integer),
    Symbol(Symbol),
    Field(Rc<Field>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub(crate) of: Term,
    pub(crate) step: Step,
    /// The variable that it has been loaded into.
    pub(crate) loaded: Option<Symbol>,
}

impl Term {
    /// A placeholder where there is no value. It is never read.
    pub(crate) const FILLER: Self = Self::Number(0, Integer::U8);

    /// The variable that it needs.
    pub(crate) fn symbol(&self) -> Option<Symbol> {
        let mut term = self;
        loop {
            match term {
                Self::Number(..) => return None,
                Self::Symbol(symbol) => return Some(*symbol),
                Self::Field(field) if field.loaded.is_some() => return field.loaded,
                Self::Field(field) => term = &field.of,
            }
        }
    }
}
