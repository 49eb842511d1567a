//! Closure lowering: replaces abstract closures (groups and slots) by code pointers and records.
//!
//! `unboxed` turns the captures of groups that do not escape into arguments. `environment` lays out
//! each group that is left, and `rewrite` applies that layout to one function at a time. Front-ends
//! reach this pass through `midspan`.

#![forbid(unsafe_code)]

mod choice;
mod environment;
mod rewrite;
mod unboxed;

use midspan_base::{Arena, IdMap};
use midspan_flambda::{Cfg, Code, Phase, Program};

pub use crate::choice::{Choice, Representation};
use crate::environment::Plan;
use crate::rewrite::StaticClosures;

/// Like [`lower`], but a group that does not escape gets its captures as extra arguments. Returns
/// the representation that was chosen for each group.
pub fn optimise(program: &mut Program) -> Vec<Choice> {
    if program.phase == Phase::Lowered {
        return Vec::new();
    }
    // No rewrite changes an edge, so these graphs serve them all.
    let (choices, graphs) = unboxed::unbox(program);
    make_records(program, &graphs);
    choices
}

/// Takes a valid program to [`Phase::Lowered`]. A program that is already lowered is left alone.
///
/// A group that captures nothing becomes static data, and its functions take no closure. Any other
/// group becomes one flat record, which also serves as the closure of its first member. The closure
/// of each other member is a record of one word, which points to that shared record.
///
/// ```
/// use midspan_flambda::{Phase, Program};
///
/// let mut program = Program::new();
/// midspan_closures::lower(&mut program);
/// assert_eq!(program.phase, Phase::Lowered);
/// ```
pub fn lower(program: &mut Program) {
    if program.phase == Phase::Typed {
        make_records(program, &IdMap::default());
    }
}

/// Lowers every function. One that has no entry in `graphs` is analysed if it has to change.
fn make_records(program: &mut Program, graphs: &IdMap<Code, Cfg>) {
    let plan = Plan::choose(program);
    let mut closures = StaticClosures::new(&mut program.statics, program.functions.len());
    for (code, function) in program.functions.iter_mut() {
        rewrite::function(code, function, graphs.get(code), &plan, &mut closures);
    }
    program.groups = Arena::new();
    program.phase = Phase::Lowered;
}
