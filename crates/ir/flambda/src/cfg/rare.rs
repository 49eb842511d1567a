//! Guesses which continuations are the slow paths of a dynamic language's arithmetic.

use midspan_base::{IdMap, Prim, Shape};

use super::Cfg;
use crate::{Callee, Cont, Function, Op, Terminator};

/// How many jumps may lie between a test and the call that it falls back on.
const MAX_JUMPS: usize = 3;

/// The target of `from` that is rarely taken: that of an overflow, or the one that hands a value to
/// a host function because it is no int.
fn rare_target(function: &Function, from: Cont) -> Option<Cont> {
    let Terminator::If(condition, then, otherwise) = function[from].terminator else { return None };
    let test = function[from]
        .bindings
        .last()
        .filter(|it| condition == it.var.into() && then != otherwise)?;
    match test.op {
        Op::Prim(Prim::Overflows(..)) => Some(then),
        Op::Prim(Prim::Is(Shape::Int)) => {
            let (mut cont, mut value) = (otherwise, test.args[0]);
            for _ in 0..MAX_JUMPS {
                let Terminator::Jump(jump) = &function[cont].terminator else { break };
                let place = jump.args.iter().position(|&arg| arg == value);
                (cont, value) =
                    (jump.to, place.map_or(value, |at| function[jump.to].params[at].into()));
            }
            let call = function[cont].terminator.as_apply()?;
            (matches!(call.callee, Callee::Host(..)) && call.args.contains(&value))
                .then_some(otherwise)
        }
        _ => None,
    }
}

impl Cfg {
    /// Whether every way to a continuation passes a branch that is rarely taken.
    pub fn rare(&self, function: &Function) -> IdMap<Cont, bool> {
        let mut is_rare = IdMap::filled(function.conts.len(), true);
        is_rare[Cont::ENTRY] = false;
        for &id in self.order() {
            if !is_rare[id] {
                let (end, rare) = (&function[id].terminator, rare_target(function, id));
                end.for_each_target(|to| is_rare[to] &= Some(to) == rare);
                end.pushed().into_iter().for_each(|handler| is_rare[handler] = false);
            }
        }
        is_rare
    }
}
