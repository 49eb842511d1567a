//! Dead-code elimination, by mark and sweep. It marks the variables that an effect or a branch
//! depends on. It then removes unmarked bindings and parameters, regions in which nothing is
//! allocated, and unused calls of host functions that have no effects.

use midspan_base::{Effects, IdMap};
use midspan_flambda::{
    Apply, Binding, Cfg, Cont, Function, Jump, Op, Simple, Simples, Terminator, Var,
};

use super::{Droppable, Senders, passed_mut};

#[derive(Clone, Copy)]
enum Definition {
    /// It is given to the function, or by a call that stays.
    Given,
    Binding(Cont, u32),
    Param(Cont, u32),
    /// The result of the droppable call that ends this continuation.
    Result(Cont),
}

pub(crate) struct Liveness {
    live: IdMap<Var, bool>,
    definitions: IdMap<Var, Definition>,
    senders: Senders,
    pending: Vec<Var>,
}

/// What a sweep removed that has a bearing on control.
#[derive(Default)]
pub(crate) struct Swept {
    pub(super) calls: bool,
    pub(super) regions: bool,
}

fn droppable<'f>(
    is_droppable: Droppable<'_>,
    terminator: &'f Terminator,
) -> Option<(&'f Apply, Cont)> {
    let Terminator::Apply(apply) = terminator else { return None };
    Some((apply, apply.returns.filter(|_| is_droppable(apply.callee))?))
}

impl Liveness {
    /// Marks what must stay. An effect that is `optional` stays only if its variable is marked later.
    pub(crate) fn new(
        is_droppable: Droppable<'_>,
        function: &Function,
        cfg: &Cfg,
        optional: impl Fn(Op) -> bool,
    ) -> Self {
        let mut this = Self {
            live: IdMap::filled(function.vars.len(), false),
            definitions: IdMap::filled(function.vars.len(), Definition::Given),
            senders: Senders::new(function, cfg),
            pending: Vec::new(),
        };
        for &id in cfg.order() {
            let cont = &function[id];
            if this.senders.first[id].is_some() {
                (0..)
                    .zip(&cont.params)
                    .for_each(|(index, &var)| this.definitions[var] = Definition::Param(id, index));
            }
            for (index, binding) in (0..).zip(&cont.bindings) {
                this.definitions[binding.var] = Definition::Binding(id, index);
                if binding.op.effects() == Effects::Writes
                    && binding.op != Op::EndRegion
                    && !optional(binding.op)
                {
                    this.mark(binding.var.into());
                }
            }
            match (&cont.terminator, droppable(is_droppable, &cont.terminator)) {
                (_, Some((_, returns))) => {
                    this.definitions[function[returns].params[0]] = Definition::Result(id)
                }
                (Terminator::Apply(apply), _) => this.mark_call(apply),
                (Terminator::Jump(_), _) => {}
                (Terminator::Raise(exception, ..), _) => this.mark(*exception),
                (other, _) => other.for_each_operand(|&operand| this.mark(operand)),
            }
        }
        this
    }

    pub(crate) fn mark(&mut self, operand: Simple) {
        if let Simple::Var(var) = operand
            && !std::mem::replace(&mut self.live[var], true)
        {
            self.pending.push(var);
        }
    }

    fn mark_call(&mut self, apply: &Apply) {
        apply.callee.closure().into_iter().for_each(|closure| self.mark(closure));
        self.mark_operands(&apply.args, apply.region);
    }

    fn mark_operands(&mut self, args: &[Simple], region: Option<Var>) {
        args.iter().copied().chain(region.map(Simple::Var)).for_each(|arg| self.mark(arg));
    }

    /// Marks all that the marked variables depend on, and shows `found` each binding that comes alive.
    pub(crate) fn propagate(&mut self, function: &Function, mut found: impl FnMut(&Binding)) {
        while let Some(var) = self.pending.pop() {
            match self.definitions[var] {
                Definition::Given => {}
                Definition::Binding(cont, index) => {
                    let binding = &function[cont].bindings[index as usize];
                    found(binding);
                    self.mark_operands(&binding.args, binding.region);
                }
                Definition::Param(cont, index) => {
                    let args: Simples = self.senders.args(function, cont, index as usize).collect();
                    args.into_iter().for_each(|arg| self.mark(arg));
                }
                Definition::Result(cont) => {
                    if let Terminator::Apply(apply) = &function[cont].terminator {
                        self.mark_call(apply);
                    }
                }
            }
        }
    }

    pub(crate) fn sweep(
        &self,
        is_droppable: Droppable<'_>,
        function: &mut Function,
        cfg: &Cfg,
    ) -> Swept {
        let mut swept = Swept::default();
        let is_live = |operand: Simple| operand.as_var().is_none_or(|var| self.live[var]);
        // How many of a continuation's first parameters are passed nothing, if any are passed.
        let mut fixed: IdMap<Cont, Option<usize>> = IdMap::filled(function.conts.len(), None);
        for &id in cfg.order() {
            function[id].bindings.retain(|binding| {
                swept.regions |= binding.op == Op::BeginRegion && !self.live[binding.var];
                is_live(if binding.op == Op::EndRegion {
                    binding.args[0]
                } else {
                    binding.var.into()
                })
            });
            let mut terminator =
                std::mem::replace(&mut function[id].terminator, Terminator::Return(Simples::new()));
            if let Some((to, skipped, args)) = passed_mut(&mut terminator) {
                let mut params = function[to].params[skipped..].iter();
                args.retain(|_| params.next().is_some_and(|&param| self.live[param]));
                fixed[to] = Some(skipped);
            }
            if let Some((_, to)) = droppable(is_droppable, &terminator)
                .filter(|&(_, to)| !self.live[function[to].params[0]])
            {
                (terminator, fixed[to], swept.calls) = (
                    Terminator::Jump(Jump { to, args: Simples::new(), trap: None }),
                    Some(0),
                    true,
                );
            }
            function[id].terminator = terminator;
        }
        for (id, skipped) in fixed.iter().filter_map(|(id, &skipped)| Some((id, skipped?))) {
            let mut places = 0..;
            function[id].params.retain(|param| places.next() < Some(skipped) || self.live[*param]);
        }
        if function.region.is_some_and(|region| !self.live[region]) {
            function.region = None;
        }
        swept
    }
}
