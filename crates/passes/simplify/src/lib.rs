//! The optimiser, modelled on Flambda 2's. A forward pass carries what is known about each value,
//! and backward passes remove what is dead. `docs/optimiser.md` shows each transformation.
//!
//! The units' initialisers are simplified in order. Any other function is simplified on demand:
//! when a call of it is considered for inlining, or when live code turns out to mention it. So code
//! that no unit uses is never optimised. A valid program stays valid, even if it has undefined
//! behaviour.
//!
//! The passes that need the whole program come next, then stand-ins for effect handlers and
//! separate slow paths, and then
//! the analysis of ranges.

#![forbid(unsafe_code)]

mod backward;
mod base_cases;
mod body;
mod compact;
mod forward;
mod handlers;
mod known;
mod lasting;
mod log;
mod memory;
mod parts;
mod peel;
mod ranges;
mod reach;
mod report;
mod slow_paths;
#[cfg(feature = "serde")]
mod summary;
mod webs;
mod whole;
mod world;

use midspan_base::{Effects, External, IdMap, Name};
use midspan_flambda::{Callee, Phase, Program, Symbol};
use rustc_hash::FxHashSet;

pub use log::{Log, Transformation};
pub use report::{Decision, Reason};
#[cfg(feature = "serde")]
pub use summary::Summary;
use world::{Revisit, World};

/// What the optimiser is told of the program's surroundings.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// The effects of a host function.
    pub effects: &'a dyn Fn(&Name) -> Effects,
    /// Whether to record each decision.
    pub report: bool,
}

impl Surroundings<'_> {
    /// Whether a call of `callee` may be dropped if its result is not used.
    fn is_droppable(self, program: &Program, callee: Callee) -> bool {
        matches!(callee, Callee::Host(External::Host(name), _) if (self.effects)(&program[name]) < Effects::Writes)
    }
}

/// Optimises a valid program. A program whose closures are already lowered is left alone.
///
/// ```
/// use midspan_base::{Effects, Sources};
/// use midspan_simplify::{Log, Surroundings, simplify};
///
/// let (mut sources, mut program) = (Sources::new(), midspan_flambda::Program::new());
/// let text = "unit main = @main\nfunction @main () -> value {\nk0:\n x = int.mul(6, 7)\n return x\n}";
/// let file = sources.add("main.fl", text);
/// midspan_flambda::parse(&sources, file, &mut program)?;
/// let surroundings = Surroundings { effects: &|_| Effects::Writes, report: false };
/// simplify(&mut program, surroundings, &mut Log::default());
/// assert!(program.to_string().contains("return 42"));
/// # Ok::<(), midspan_base::Diagnostic>(())
/// ```
pub fn simplify(program: &mut Program, surroundings: Surroundings<'_>, log: &mut Log) {
    if program.phase == Phase::Lowered {
        return;
    }
    let cells = simplify_functions(program, surroundings, None, log);
    let cells = whole::optimise(program, surroundings, cells, log);
    let mut changed = handlers::add_stand_ins(program, log).unwrap_or_default();
    changed.grow(program.functions.len(), false);
    let units: FxHashSet<_> = program.units.iter().map(|unit| unit.init).collect();
    for (code, function) in program.functions.iter_mut().filter(|(code, _)| !units.contains(code)) {
        if let Some(split) = slow_paths::split(function) {
            (*function, changed[code]) = (split, true);
            log.add(Transformation::SplitSlowPaths, 1);
        }
    }
    if changed.iter().any(|(_, &changed)| changed) {
        let called_once = IdMap::filled(program.functions.len(), false);
        simplify_functions(
            program,
            surroundings,
            Some(Revisit { changed, called_once, cells }),
            log,
        );
    }
    let mut functions = std::mem::take(&mut program.functions);
    let is_droppable = |callee| surroundings.is_droppable(program, callee);
    functions.iter_mut().for_each(|(_, function)| ranges::simplify(function, &is_droppable, log));
    program.functions = functions;
    base_cases::inline(program);
}

/// Simplifies every live function, or only those that have changed, and drops what is dead. Returns
/// the cells that hold top-level values.
fn simplify_functions(
    program: &mut Program,
    surroundings: Surroundings<'_>,
    revisit: Option<Revisit>,
    log: &mut Log,
) -> FxHashSet<Symbol> {
    let mut world = World::new(program, surroundings, revisit, log);
    for index in 0..world.program.units.len() {
        let init = world.program.units[index].init;
        if world.is_unsettled(init) {
            forward::force(&mut world, init);
        }
    }
    let live = reach::mark(&mut world);
    let cells = world.finish(&live.codes);
    compact::compact(program, &live, cells)
}
