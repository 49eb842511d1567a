//! Translates the primitives of OCaml 5's effect handlers. Each is a fault when it is reached.

use midspan::lambda::{Builder, Expr};

use super::Lowering;
use super::operands::Atom;
use crate::dump::Effect;

impl Lowering<'_, '_> {
    /// The `operands` have been evaluated, and are in the dump's order. The result is a value.
    pub(super) fn effect(&mut self, b: &Builder, effect: Effect, _operands: &[Atom]) -> Expr {
        let name = match effect {
            Effect::Perform => "%perform",
            Effect::Resume => "%resume",
            Effect::RunStack => "%runstack",
            Effect::Reperform => "%reperform",
        };
        b.invalid(format!("effect handlers are not supported: the program reached OCaml's {name}"))
    }
}
