//! The passes that need the whole program. They run in rounds, once every function has been
//! simplified.
//!
//! A round analyses the [flow] of values. It then makes [calls] direct, shrinks [data], changes
//! [signatures], and simplifies the functions that have changed. That may give the next round's
//! analysis more to find.

mod calls;
pub(crate) mod conventions;
mod data;
mod flow;
mod signatures;

use midspan_base::{Id, IdMap};
use midspan_flambda::{Callee, Code, Program, Symbol};
use rustc_hash::FxHashSet;

use crate::log::{Log, Transformation};
use crate::parts::passable;
use crate::world::Revisit;
use crate::{Surroundings, body, peel, simplify_functions};
use calls::Calls;
use conventions::Conventions;
use flow::Flow;
pub(crate) use flow::MAX_TARGETS;

const MAX_ROUNDS: usize = 6;
/// The size that all the rounds may analyse between them. Even the largest program gets one round.
const EFFORT: usize = 160_000;
/// The size that the last round may simplify again, besides a sixteenth of the program.
const LAST_EFFORT: usize = 20_000;
/// No round follows one that leaves the program larger than this, plus half as large again.
const GROWTH: usize = 4000;
/// How many tests of a closure's code all the rounds may add, besides one for every four calls.
const TESTS: usize = 24;

struct Round<'a> {
    program: &'a mut Program,
    surroundings: Surroundings<'a>,
    log: &'a mut Log,
    /// How many more tests of a closure's code may be added.
    tests: &'a mut usize,
    /// For each function, how many changes it has had that simplifying it again could build on.
    changes: IdMap<Code, usize>,
    /// Whether anything has happened that another round could build on.
    has_changed: bool,
}

impl Round<'_> {
    fn note(&mut self, code: Code, what: Transformation) {
        self.changes[code] += 1;
        self.has_changed = true;
        self.log.add(what, 1);
    }

    /// A function that captures something can have a worker only now that no closure changes its
    /// code any more. So its callers that allocate an argument are simplified again.
    fn offer_workers(&mut self) {
        for (code, function) in self.program.functions.iter() {
            let calls = function.conts.iter().filter(|(_, cont)| {
                cont.terminator.as_apply().is_some_and(|call| {
                    let mut made = cont.bindings.iter().filter(|it| passable(it).is_some());
                    matches!(call.callee, Callee::Direct(_, Some(closure)) if closure.as_var().is_some())
                        && made.next_back().is_some_and(|it| call.args.contains(&it.var.into()))
                })
            });
            self.changes[code] += calls.count();
        }
    }

    /// The functions to simplify again: those with most changes for their size, until the `budget`
    /// is spent.
    fn worth_simplifying(&self, mut budget: usize) -> IdMap<Code, bool> {
        let changed = self.changes.iter().filter(|&(_, &changes)| changes > 0);
        let mut sizes: Vec<_> =
            changed.map(|(code, _)| (code, body::size(&self.program[code]))).collect();
        sizes.sort_by_key(|&(code, size)| size / self.changes[code]);
        let mut chosen = IdMap::filled(self.program.functions.len(), false);
        for (code, size) in sizes {
            if let Some(left) = budget.checked_sub(size) {
                (chosen[code], budget) = (true, left);
            }
        }
        chosen
    }

    /// Peels the loops that gain by it. They gain only if their function is `simplified` again, and
    /// `budget` is for the functions that would not be otherwise.
    fn peel(&mut self, simplified: &mut IdMap<Code, bool>, mut budget: usize) {
        let functions = self.program.functions.iter_mut();
        let mut costs: Vec<_> = functions
            .map(|(code, it)| (if simplified[code] { 0 } else { it.vars.len() }, code, it))
            .collect();
        costs.sort_by_key(|&(cost, ..)| cost);
        for (cost, code, function) in costs {
            let peeled = if cost <= budget { peel::peel(function) } else { break };
            if peeled > 0 {
                self.log.add(Transformation::Peeled, peeled);
                (simplified[code], budget) = (true, budget - cost);
            }
        }
    }
}

fn size(program: &Program) -> usize {
    program.functions.iter().map(|(_, function)| body::size(function)).sum()
}

/// The `cells` are the optimiser's own. It gives those that are left.
pub(crate) fn optimise(
    program: &mut Program,
    surroundings: Surroundings<'_>,
    mut cells: FxHashSet<Symbol>,
    log: &mut Log,
) -> FxHashSet<Symbol> {
    let start = size(program);
    let rounds = (EFFORT / start.max(1)).clamp(1, MAX_ROUNDS);
    let conts = program.functions.iter().flat_map(|(_, function)| function.conts.iter());
    let calls = conts.filter(|(_, cont)| cont.terminator.as_apply().is_some()).count();
    let tests = &mut (TESTS + calls / 4);
    for number in 1..=rounds {
        let is_last = number == rounds || number > 1 && size(program) > GROWTH + start * 3 / 2;
        let changes = IdMap::filled(program.functions.len(), 0);
        let mut round = Round { program, surroundings, log, tests, changes, has_changed: false };
        let (is_last, called_once) = round.run(&cells, is_last);
        if number == 1 {
            round.offer_workers();
        }
        // The next round's analysis relies on every changed function being simplified.
        let budget = if is_last { LAST_EFFORT + start / 16 } else { usize::MAX };
        let mut changed = round.worth_simplifying(budget);
        if is_last {
            round.peel(&mut changed, budget / 4);
        }
        if round.has_changed || changed.iter().any(|(_, &changed)| changed) {
            let revisit = Revisit { changed, called_once, cells };
            cells = simplify_functions(program, surroundings, Some(revisit), log);
        }
        if is_last {
            break;
        }
    }
    cells
}

impl Round<'_> {
    /// Tells whether this is the last round, which it is if it finds nothing to change. Also gives
    /// the functions that have exactly one call.
    fn run(&mut self, cells: &FxHashSet<Symbol>, is_last: bool) -> (bool, IdMap<Code, bool>) {
        let flow = Flow::new(self.program, cells);
        let mut calls = Some(Calls::plan(self.program, &flow, self.tests));
        calls.iter().for_each(|calls| calls.resolve(self));
        calls.take_if(|_| is_last).into_iter().for_each(|calls| calls.guard(self));
        let mut conventions = Conventions::new(self.program, &flow);
        let codes = (0..self.program.functions.len()).map(Code::new);
        let called_once = codes.map(|code| conventions.calls_of(code) == Some(1)).collect();
        data::hint_ints(self, &flow);
        data::shrink(self, &flow);
        drop(flow);
        signatures::drop_uncalled(self, &conventions);
        signatures::change(self, &mut conventions);
        let is_last = is_last || !self.has_changed;
        calls.filter(|_| is_last).into_iter().for_each(|calls| calls.guard(self));
        (is_last, called_once)
    }
}
