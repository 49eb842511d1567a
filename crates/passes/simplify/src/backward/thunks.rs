//! Removes a thunk that is only forced, and at most once. Each force becomes a call of its closure.

use midspan_flambda::{Callee, Cfg, Cont, Function, Op, Simple, Terminator, Var};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most forces of one thunk, and how many continuations after each are searched for another.
const MAX_FORCES: usize = 8;
const MAX_SEARCHED: usize = 64;

struct Thunk {
    made: Cont,
    closure: Simple,
    forces: SmallVec<[Cont; 2]>,
    uses: usize,
}

/// Gives the number of thunks that are now unused.
pub(super) fn remove(function: &mut Function, cfg: &Cfg) -> usize {
    let mut thunks = FxHashMap::<Var, Thunk>::default();
    for &made in cfg.order() {
        let all = function[made].bindings.iter().filter(|it| matches!(it.op, Op::MakeThunk(_)));
        thunks.extend(all.map(|it| {
            (it.var, Thunk { made, closure: it.args[0], forces: SmallVec::new(), uses: 0 })
        }));
    }
    if thunks.is_empty() {
        return 0;
    }
    for &id in cfg.order() {
        let force = function[id].terminator.as_apply().filter(|it| it.callee == Callee::Force);
        if let Some(thunk) = force.and_then(|force| thunks.get_mut(&force.args[0].as_var()?)) {
            thunk.forces.push(id);
        }
        function[id].for_each_operand(|operand| {
            operand
                .as_var()
                .and_then(|var| thunks.get_mut(&var))
                .into_iter()
                .for_each(|it| it.uses += 1);
        });
    }
    thunks.retain(|_, it| it.uses == it.forces.len() && it.is_forced_once(function, cfg));
    for Thunk { closure, forces, .. } in thunks.values() {
        for &force in forces {
            if let Terminator::Apply(apply) = &mut function[force].terminator {
                (apply.callee, apply.args[0]) = (Callee::Unknown(*closure), Simple::UNIT);
            }
        }
    }
    thunks.len()
}

impl Thunk {
    /// Whether no path leads from one of its forces to another, but by making it anew.
    fn is_forced_once(&self, function: &Function, cfg: &Cfg) -> bool {
        match self.forces[..] {
            [] => false,
            [only] => {
                cfg.innermost_loop(only).is_none_or(|header| cfg.dominates(header, self.made))
            }
            _ => {
                self.forces.len() <= MAX_FORCES
                    && self.forces.iter().all(|&it| self.is_last(function, cfg, it))
            }
        }
    }

    fn is_last(&self, function: &Function, cfg: &Cfg, force: Cont) -> bool {
        let (mut seen, mut next) = (vec![force], 0);
        while let Some(&cont) = seen.get(next) {
            let (end, mut targets) = (&function[cont].terminator, Vec::new());
            end.for_each_target(|to| targets.push(to));
            targets.extend(end.unwind().map(|unwind| unwind.handler));
            for to in
                targets.into_iter().filter(|&to| to != self.made && cfg.dominates(self.made, to))
            {
                if self.forces.contains(&to) || seen.len() > MAX_SEARCHED {
                    return false;
                }
                seen.extend((!seen.contains(&to)).then_some(to));
            }
            next += 1;
        }
        true
    }
}
