//! What a unit that is compiled alone tells the units that import it: the ints and the small functions
//! in its export.
//!
//! An importer uses a function of a summary only for calls. As a value it is still the exporter's own
//! closure, so no object gets a second identity. A summary holds no span, so that it stays the same
//! when lines move, and then no importer has to be compiled again.

mod make;
mod rely;

use midspan_base::{Diagnostic, IntType, Span};
use midspan_flambda::{Code, Phase, Program, Static};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// The fields to load, one after another, from an export.
type Path = SmallVec<[u32; MAX_DEPTH]>;

/// The length of the longest path: a module, in a module, in a unit.
const MAX_DEPTH: usize = 3;

/// What is at the end of a path.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Member {
    Int(i64),
    /// A closure that does what this function of the summary does.
    Function(Code),
}

/// The summary of one unit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// Functions with no closures, which reach everything else through exports.
    program: Program,
    members: Vec<(Path, Member)>,
}

impl Summary {
    /// Checks a summary that has been deserialised. A wrong one that passes gives wrong results, in a valid program.
    pub fn admit(&mut self) -> Result<(), Diagnostic> {
        self.program.admit()?;
        let Program { phase, units, functions, groups, statics, .. } = &self.program;
        let is_sound = |(_, member): &(Path, Member)| match *member {
            Member::Int(number) => IntType::Int.wrap(number) == number,
            Member::Function(code) => functions.get(code).is_some(),
        };
        let is_plain = *phase == Phase::Typed && units.is_empty() && groups.len() == 0;
        let imports_only = statics.iter().all(|(_, data)| matches!(data, Static::Export(_)));
        if !is_plain || !imports_only || !self.members.iter().all(is_sound) {
            return Err(Diagnostic::new("its summary is not well formed", Span::NONE));
        }
        self.program.map_spans(|_| Span::NONE);
        Ok(())
    }
}
