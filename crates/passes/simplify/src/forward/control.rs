//! Terminators other than calls.

use midspan_base::{Comparison, Kind, Prim, Shape};
use midspan_flambda::{Arm, Cont, Jump, Origin, Simple, Simples, Switch, Terminator, Trap, Var};
use rustc_hash::FxHashMap;

use super::facts::Learnt;
use super::{Edge, Forward, Frame, Wanted};

impl Forward<'_, '_> {
    pub(super) fn terminator(&mut self, frame: &mut Frame<'_>, cont: Cont) {
        let body = frame.body;
        match &body.function[cont].terminator {
            Terminator::Jump(jump) => {
                match jump.trap {
                    Some(Trap::Push(handler)) => self.push_trap(frame, handler),
                    Some(Trap::Pop(handler)) => self.pop_trap(frame.traps[&handler]),
                    None => {}
                }
                let edge = self.edge(frame.all(&jump.args));
                self.go_to(frame, jump.to, edge);
            }
            &Terminator::If(condition, then, otherwise) => {
                self.branch(frame, frame.value(condition), [then, otherwise])
            }
            Terminator::Switch(switch) => self.switch(frame, switch),
            Terminator::Apply(apply) => self.apply(frame, cont, apply),
            Terminator::Return(results) if frame.site.tail => {
                self.end(Terminator::Return(frame.all(results)))
            }
            Terminator::Return(results) => {
                let edge = self.edge(frame.all(results));
                frame.returns.push(edge);
            }
            Terminator::Raise(exception, unwind, origin) => {
                let (exception, origin) = (frame.value(*exception), self.origin(frame, *origin));
                let catcher = self.catcher(frame, unwind.as_deref());
                self.raise(exception, catcher, origin);
            }
            &Terminator::Invalid(message, origin) => {
                let origin = self.origin(frame, origin);
                self.end(Terminator::Invalid(message, origin));
            }
        }
    }

    pub(super) fn go_to(&mut self, frame: &mut Frame<'_>, to: Cont, edge: Edge) {
        match frame.headers.get(&to) {
            Some(&to) => {
                self.out[edge.from.block].terminator =
                    Terminator::Jump(Jump { to, args: edge.args, trap: None })
            }
            None => frame.edges[to].push(edge),
        }
    }

    /// Takes a branch to `to`, from `block`.
    fn take(
        &mut self,
        frame: &mut Frame<'_>,
        to: Cont,
        block: Cont,
        learnt: Option<(Var, Learnt)>,
    ) {
        let carried = frame.carried.get(&to).map(|vars| vars.iter().map(|&var| frame.values[var]));
        let args = carried.map_or_else(Simples::new, Iterator::collect);
        self.go_to(frame, to, Edge { from: super::Point { block, ..self.at }, args, learnt });
    }

    /// Takes a branch to `to` through a continuation of its own, and gives that.
    fn fork(&mut self, frame: &mut Frame<'_>, to: Cont, learnt: Option<(Var, Learnt)>) -> Cont {
        let block = self.block(self.at.block, []);
        self.take(frame, to, block, learnt);
        block
    }

    fn branch(&mut self, frame: &mut Frame<'_>, mut condition: Simple, mut targets: [Cont; 2]) {
        while self.truth(condition).is_none()
            && let Some((Prim::Same, &[negated, Simple::UNIT])) = self.defining_prim(condition)
            && self.can_outlive(negated, condition)
        {
            condition = negated;
            targets.reverse();
        }
        if let Some((Prim::Order(ty), &[a, b])) = self.defining_prim(condition) {
            let differs = Prim::Compare(ty.as_num(), Comparison::Ne);
            condition = self.prim(
                differs,
                Simples::from_slice(&[a, b]),
                Wanted::plain(Kind::Value, Origin::NONE),
            );
        }
        let [then, otherwise] = targets;
        if let Some(truth) = self.truth(condition).or((then == otherwise).then_some(true)) {
            return self.take(frame, if truth { then } else { otherwise }, self.at.block, None);
        }
        let (var, holds) = (
            condition.as_var(),
            if self.is_test(condition) { Learnt::Is(1) } else { Learnt::NotZero },
        );
        let then = self.fork(frame, then, var.zip(Some(holds)));
        let otherwise = self.fork(frame, otherwise, var.zip(Some(Learnt::Is(0))));
        self.end(Terminator::If(condition, then, otherwise));
    }

    /// Whether `value` may be used here instead of `test`, which was computed from it, without
    /// keeping an object alive longer. That holds if `value` is not an object, or if there has been
    /// no call since.
    fn can_outlive(&self, value: Simple, test: Simple) -> bool {
        let definition = test.as_var().and_then(|test| self.facts[test].definition);
        self.shape(value) == Some(Shape::Int)
            || definition.is_some_and(|(block, _)| block == self.at.block)
    }

    fn switch(&mut self, frame: &mut Frame<'_>, switch: &Switch) {
        let scrutinee = frame.value(switch.scrutinee);
        if let Some(number) = self.literal(scrutinee).map(|literal| literal.bits()) {
            let arm = switch.arms.get(switch.arms.partition_point(|arm| arm.high < number));
            if let Some(to) =
                arm.filter(|arm| arm.low <= number).map(|arm| arm.to).or(switch.default)
            {
                return self.take(frame, to, self.at.block, None);
            }
        }
        let mut blocks = FxHashMap::default();
        let mut fork = |to: Cont, only: Option<i64>| {
            let learnt = scrutinee
                .as_var()
                .zip(only.filter(|_| frame.body.entries[to] == 1).map(Learnt::Is));
            *blocks.entry(to).or_insert_with(|| self.fork(frame, to, learnt))
        };
        let arms = switch
            .arms
            .iter()
            .map(|&arm| Arm { to: fork(arm.to, (arm.low == arm.high).then_some(arm.low)), ..arm });
        let (arms, default) = (arms.collect(), switch.default.map(|to| fork(to, None)));
        let origin = self.origin(frame, switch.origin);
        self.end(Terminator::Switch(Box::new(Switch { scrutinee, arms, default, origin })));
    }
}
