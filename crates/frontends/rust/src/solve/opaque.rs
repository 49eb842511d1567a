//! Finds the type behind an `impl Trait`. In a trait's method, each `impl` chooses its own.

use super::{Callee, Mode, Solver};
use crate::ids::OpaqueId;
use crate::types::{Head, Holds, Ty};
use crate::{Result, error};

/// Each opaque type in the result that a trait declares, with what stands there in an `impl`'s.
pub(crate) fn counterparts(declared: &Ty, given: &Ty) -> Vec<(OpaqueId, Ty)> {
    match declared.head {
        Head::Opaque(id) => vec![(id, given.clone())],
        head if head == given.head && declared.holds(Holds::Alias) => {
            declared.args.iter().zip(&given.args).flat_map(|(a, b)| counterparts(a, b)).collect()
        }
        _ => Vec::new(),
    }
}

impl Solver<'_, '_> {
    /// The type behind `opaque`, unless that depends on unknowns.
    pub(super) fn reveal(&self, opaque: &Ty) -> Result<Option<Ty>> {
        let Head::Opaque(id) = opaque.head else { unreachable!("only aliases are projected") };
        if opaque.holds(Holds::Unknown) {
            return Ok(None);
        }
        let (items, owner) = (self.items, self.items.opaque(id).owner);
        // Finding the callee solves goals, which this solver cannot do in the middle of a step.
        let mut solver =
            Solver::assuming(items, self.owner, Mode::Revealing, self.assumptions.clone());
        let span = items.functions[owner].span;
        let (hidden, args) = match solver.callee(owner, &opaque.args, span)? {
            Callee::Function(found, args) if found != owner => (
                counterparts(&items.signature(owner)?.result, &items.signature(found)?.result),
                args,
            ),
            _ => (items.body(owner)?.hidden.clone(), opaque.args.to_vec()),
        };
        match hidden.iter().find(|(it, _)| *it == id) {
            Some((_, hidden)) => Ok(Some(hidden.substitute(&args))),
            None => error("no type is behind this `impl Trait`", span),
        }
    }
}
