//! The backward passes, which need to see all the uses of a variable. They change a function in
//! place. They assume that each target of an `If` or `Switch` has no other predecessor.

mod invariants;
mod liveness;
mod loops;
mod promote;
mod sink;
mod unbox;

use midspan_base::IdMap;
use midspan_flambda::{Cfg, Code, Cont, Function, Simple, Simples, Terminator, Var};

use crate::world::World;
pub(crate) use liveness::Liveness;

/// Runs the backward passes on the forward pass's output for `code`. Returns the function's graph,
/// and whether another round is likely to help. The passes that rely on another round to clean up
/// run only if one `may_follow`.
pub(crate) fn clean(
    world: &World<'_>,
    code: Code,
    function: &mut Function,
    may_follow: bool,
) -> (Cfg, bool) {
    let mut again = loops::from_tail_calls(world, code, function);
    let mut cfg = Cfg::new(function);
    again |= prune(world, function, &mut cfg);
    if may_follow && promote::promote(function, &cfg) {
        again = true;
        prune(world, function, &mut cfg);
    }
    if may_follow && unbox::unbox(world.program, function, &cfg) {
        again = true;
        prune(world, function, &mut cfg);
    }
    sink::sink(function, &cfg);
    (cfg, again && may_follow)
}

/// Removes the parameters that never vary, and what is dead. True if that may have exposed something.
fn prune(world: &World<'_>, function: &mut Function, cfg: &mut Cfg) -> bool {
    let exposed = invariants::remove(function, cfg);
    let mut liveness = Liveness::new(world, function, cfg, |_| false);
    liveness.propagate(function, |_| {});
    let swept = liveness.sweep(world, function, cfg);
    if swept.calls {
        *cfg = Cfg::new(function);
    }
    exposed || swept.regions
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
struct Senders {
    first: IdMap<Cont, Option<Cont>>,
    next: IdMap<Cont, Option<Cont>>,
}

impl Senders {
    fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut first = IdMap::filled(function.conts.len(), None);
        let mut next = first.clone();
        for &from in cfg.order() {
            if let Some((to, ..)) = passed(&function[from].terminator) {
                next[from] = first[to].replace(from);
            }
        }
        Self { first, next }
    }

    fn of(&self, cont: Cont) -> impl Iterator<Item = Cont> {
        std::iter::successors(self.first[cont], |&from| self.next[from])
    }

    /// What is passed to parameter `index` of `cont`. The exception, and a call's results, get nothing.
    fn args(&self, function: &Function, cont: Cont, index: usize) -> impl Iterator<Item = Simple> {
        self.of(cont).filter_map(move |from| {
            let (_, skipped, args) = passed(&function[from].terminator)?;
            Some(args[index.checked_sub(skipped)?])
        })
    }
}

/// What replaces some variables. A replacement may itself be replaced.
struct Substitution(IdMap<Var, Option<Simple>>);

impl Substitution {
    fn new(function: &Function) -> Self {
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

    fn apply(&mut self, function: &mut Function, cfg: &Cfg) {
        for &cont in cfg.order() {
            let cont = &mut function[cont];
            cont.bindings
                .iter_mut()
                .flat_map(|binding| &mut binding.args)
                .for_each(|arg| *arg = self.resolve(*arg));
            cont.terminator.for_each_operand_mut(|operand| *operand = self.resolve(*operand));
        }
    }
}
