//! The backward passes, which need to see all the uses of a variable. They change a function in
//! place. They assume that each target of an `If` or `Switch` has no other predecessor.

mod invariants;
mod liveness;
mod loops;
mod promote;
mod sink;
mod thunks;

use midspan_base::IdMap;
use midspan_flambda::{
    Callee, Cfg, Code, Cont, Continuation, Function, Simple, Simples, Terminator, Var,
};

use crate::log::Transformation;
use crate::webs::unbox;
use crate::world::World;
pub(crate) use liveness::Liveness;

/// Tells whether a call of a callee may be dropped if its result is not used.
pub(crate) type Droppable<'a> = &'a dyn Fn(Callee) -> bool;

/// How many levels of nested objects are unboxed between two forward passes.
const MAX_NESTING: usize = 6;
/// Objects inside objects are not unboxed once a continuation has more parameters than this.
const MAX_PARAMS: usize = 24;

/// Runs the backward passes on the forward pass's output for `code`. Returns the function's graph,
/// and whether another round is likely to help. The passes that rely on another round to clean up
/// run only if one `may_follow`.
pub(crate) fn clean(
    world: &mut World<'_>,
    code: Code,
    function: &mut Function,
    may_follow: bool,
) -> (Cfg, bool) {
    let mut again = loops::from_tail_calls(world, code, function);
    let mut cfg = Cfg::new(function);
    clear_unreachable(function, &cfg);
    if may_follow {
        let removed = thunks::remove(function, &cfg);
        world.log.add(Transformation::RemovedThunk, removed);
        again |= removed > 0;
    }
    let (program, surroundings) = (&*world.program, world.surroundings);
    let is_droppable = |callee| surroundings.is_droppable(program, callee);
    again |= prune(&is_droppable, function, &mut cfg);
    if may_follow && promote::promote(function, &cfg) {
        again = true;
        prune(&is_droppable, function, &mut cfg);
    }
    for _ in (0..MAX_NESTING).filter(|_| may_follow) {
        if !unbox::within(program, (code, function), &cfg, world.log) {
            break;
        }
        again = true;
        prune(&is_droppable, function, &mut cfg);
        if function.conts.iter().any(|(_, cont)| cont.params.len() > MAX_PARAMS) {
            break;
        }
    }
    sink::sink(function, &cfg);
    (cfg, again && may_follow)
}

/// Removes the parameters that never vary, and what is dead. True if that may have exposed something.
pub(crate) fn prune(is_droppable: Droppable<'_>, function: &mut Function, cfg: &mut Cfg) -> bool {
    let exposed = invariants::remove(function, cfg);
    let mut liveness = Liveness::new(is_droppable, function, cfg, |_| false);
    liveness.propagate(function, |_| {});
    let swept = liveness.sweep(is_droppable, function, cfg);
    if swept.calls {
        *cfg = Cfg::new(function);
    }
    exposed || swept.regions
}

/// Empties the continuations that cannot be reached, so that a pass need not avoid them.
pub(crate) fn clear_unreachable(function: &mut Function, cfg: &Cfg) {
    let unreachable = function.conts.iter_mut().filter(|&(id, _)| cfg.position(id).is_none());
    unreachable.for_each(|(_, cont)| *cont = Continuation::new([]));
}

/// If `terminator` passes arguments, returns the continuation that receives them, how many of its
/// parameters come before them, and the arguments. A terminator passes arguments to at most one
/// continuation.
fn passed(terminator: &Terminator) -> Option<(Cont, usize, &Simples)> {
    match terminator {
        Terminator::Jump(jump) => Some((jump.to, 0, &jump.args)),
        other => other.unwind().map(|unwind| (unwind.handler, 1, &unwind.extra)),
    }
}

fn passed_mut(terminator: &mut Terminator) -> Option<(Cont, usize, &mut Simples)> {
    match terminator {
        Terminator::Jump(jump) => Some((jump.to, 0, &mut jump.args)),
        Terminator::Apply(apply) => {
            apply.unwind.as_mut().map(|unwind| (unwind.handler, 1, &mut unwind.extra))
        }
        Terminator::Raise(_, unwind, _) => {
            unwind.as_mut().map(|unwind| (unwind.handler, 1, &mut unwind.extra))
        }
        _ => None,
    }
}

/// The continuations that pass arguments to each, as linked lists.
pub(crate) struct Senders {
    first: IdMap<Cont, Option<Cont>>,
    next: IdMap<Cont, Option<Cont>>,
}

impl Senders {
    pub(crate) fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut first = IdMap::filled(function.conts.len(), None);
        let mut next = first.clone();
        for &from in cfg.order() {
            if let Some((to, ..)) = passed(&function[from].terminator) {
                next[from] = first[to].replace(from);
            }
        }
        Self { first, next }
    }

    pub(crate) fn of(&self, cont: Cont) -> impl Iterator<Item = Cont> {
        std::iter::successors(self.first[cont], |&from| self.next[from])
    }

    /// What is passed to parameter `index` of `cont`. The exception, and a call's results, get nothing.
    pub(crate) fn args(
        &self,
        function: &Function,
        cont: Cont,
        index: usize,
    ) -> impl Iterator<Item = Simple> {
        self.of(cont).filter_map(move |from| {
            let (_, skipped, args) = passed(&function[from].terminator)?;
            Some(args[index.checked_sub(skipped)?])
        })
    }
}

/// What replaces some variables. A replacement may itself be replaced.
pub(crate) struct Substitution(IdMap<Var, Option<Simple>>);

impl Substitution {
    pub(crate) fn new(function: &Function) -> Self {
        Self(IdMap::filled(function.vars.len(), None))
    }

    fn resolve(&mut self, start: Simple) -> Simple {
        let step = |this: &Self, value: Simple| *this.0.get(value.as_var()?)?;
        let end =
            std::iter::successors(Some(start), |&value| step(self, value)).last().unwrap_or(start);
        let mut next = start;
        while let (Simple::Var(var), Some(after)) = (next, step(self, next)) {
            (self.0[var], next) = (Some(end), after);
        }
        end
    }

    pub(crate) fn set(&mut self, var: Var, replacement: Simple) {
        self.0[var] = Some(replacement);
    }

    pub(crate) fn apply(&mut self, function: &mut Function) {
        for (_, cont) in function.conts.iter_mut() {
            cont.for_each_operand_mut(|operand| *operand = self.resolve(*operand));
        }
    }
}
