//! The facts about a word that can be carried from one function into another.

use midspan_flambda::{Code, Simple};

/// What can be known of a word in another function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Known {
    Nothing,
    /// It is this constant, or the contents of this cell.
    Global(Simple),
    /// It is a closure of exactly this code.
    Closure(Code),
}
