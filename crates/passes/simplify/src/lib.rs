//! The optimiser, modelled on Flambda 2's. A forward pass carries what is known about each value,
//! and backward passes remove what is dead. `docs/optimiser.md` shows each transformation.
//!
//! The units' initialisers are simplified in order. Any other function is simplified on demand:
//! when a call of it is considered for inlining, or when live code turns out to mention it. So code
//! that no unit uses is never optimised. A valid program stays valid, even if it has undefined
//! behaviour.

#![forbid(unsafe_code)]

mod backward;
mod base_cases;
mod body;
mod compact;
mod forward;
mod known;
mod lasting;
mod parts;
mod reach;
mod report;
mod world;

use midspan_base::{Effects, Name};
use midspan_flambda::{Phase, Program};

pub use report::{Decision, Reason};
use world::World;

/// What the optimiser is told of the program's surroundings.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// The effects of a host function.
    pub effects: &'a dyn Fn(&Name) -> Effects,
    /// Whether to record each decision.
    pub report: bool,
}

/// Optimises a valid program. A program whose closures are already lowered is left alone.
///
/// ```
/// use midspan_base::{Effects, Sources};
/// use midspan_simplify::{Surroundings, simplify};
///
/// let (mut sources, mut program) = (Sources::new(), midspan_flambda::Program::new());
/// let text = "unit main = @main\nfunction @main () -> value {\nk0:\n x = int.mul(6, 7)\n return x\n}";
/// let file = sources.add("main.fl", text);
/// midspan_flambda::parse(&sources, file, &mut program)?;
/// simplify(&mut program, Surroundings { effects: &|_| Effects::Writes, report: false });
/// assert!(program.to_string().contains("return 42"));
/// # Ok::<(), midspan_base::Diagnostic>(())
/// ```
pub fn simplify(program: &mut Program, surroundings: Surroundings<'_>) -> Vec<Decision> {
    if program.phase == Phase::Lowered {
        return Vec::new();
    }
    let mut world = World::new(program, surroundings);
    for index in 0..world.program.units.len() {
        let init = world.program.units[index].init;
        forward::force(&mut world, init);
    }
    let live = reach::mark(&mut world);
    let decisions = world.finish(&live.codes);
    compact::compact(program, &live);
    base_cases::inline(program);
    decisions
}
