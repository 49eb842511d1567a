//! Tracks the units that a compilation imports but does not contain.

use midspan_base::{Diagnostic, Name, Span};
use midspan_flambda::{NameId, Op, Program, Static};
use rustc_hash::FxHashSet;

#[derive(Debug, Default)]
pub(crate) struct Imports {
    /// The units that are linked, and the imports that have been noted.
    known: FxHashSet<NameId>,
    /// Each unit that was missing, with the first place that imports it.
    missing: Vec<(Name, Span)>,
    functions_seen: usize,
    units_seen: usize,
}

impl Imports {
    /// Notes the imports of what has been added to `program` since the last call.
    pub(crate) fn update(&mut self, program: &Program) -> Result<(), Diagnostic> {
        let added = &program.units[self.units_seen..];
        // The units of one Flambda file share its functions, so each may import any of them.
        let linked = if let [_] = added { &[] } else { added };
        self.link(program, linked)?;
        let functions = program.functions.iter().skip(self.functions_seen);
        let conts = functions.flat_map(|(_, function)| function.conts.iter());
        for binding in conts.flat_map(|(_, cont)| &cont.bindings) {
            if let Op::Load(cell) = binding.op
                && let Some(&Static::Export(unit)) = program.statics.get(cell)
                && self.known.insert(unit)
            {
                self.missing.push((program[unit].clone(), program[binding.origin].span));
            }
        }
        self.link(program, &added[linked.len()..])?;
        (self.functions_seen, self.units_seen) = (program.functions.len(), program.units.len());
        Ok(())
    }

    fn link(
        &mut self,
        program: &Program,
        units: &[midspan_flambda::Unit],
    ) -> Result<(), Diagnostic> {
        for unit in units {
            let name = &program[unit.name];
            if !self.known.insert(unit.name)
                && let Some((_, span)) = self.missing.iter().find(|(missing, _)| missing == name)
            {
                let message = format!("unit `{name}` is imported before it is linked");
                return Err(Diagnostic::new(message, *span)
                    .with_note("a unit can import only the units that come before it"));
            }
        }
        Ok(())
    }

    /// Notes imports of a part that is about to join `program`.
    #[cfg(feature = "storage")]
    pub(crate) fn require(&mut self, program: &mut Program, imports: &[(Name, Span)]) {
        self.missing.extend(
            imports.iter().filter(|(unit, _)| self.known.insert(program.name(unit))).cloned(),
        );
    }

    /// The imports that no unit of the compilation supplies.
    pub(crate) fn missing(&self) -> &[(Name, Span)] {
        &self.missing
    }
}

/// The refusal of an import that nothing supplies.
pub(crate) fn unresolved((name, span): &(Name, Span)) -> Diagnostic {
    Diagnostic::new(format!("there is no unit `{name}` to import"), *span)
}
