//! Turns a function's tail calls of itself into jumps.

use midspan_flambda::{Callee, Code, Cont, Continuation, Function, Jump, Simple, Terminator};

use crate::world::World;

pub(super) fn from_tail_calls(world: &World<'_>, code: Code, function: &mut Function) -> bool {
    let own = [function.closure.map(Simple::Var), world.codes[code].symbol.map(Simple::Symbol)];
    let recurs = |cont: &Continuation| {
        matches!(&cont.terminator, Terminator::Apply(apply) if apply.returns.is_none()
            && matches!(apply.callee, Callee::Direct(callee, closure) if callee == code && own.contains(&closure)))
    };
    if !function.conts.iter().any(|(_, cont)| recurs(cont)) {
        return false;
    }
    let body = std::mem::replace(&mut function[Cont::ENTRY], Continuation::new([]));
    for &param in &body.params {
        let outer = function.vars.alloc(function[param]);
        function[Cont::ENTRY].params.push(outer);
    }
    let to = function.conts.alloc(body);
    let args = function[Cont::ENTRY].params.iter().map(|&param| param.into()).collect();
    function[Cont::ENTRY].terminator = Terminator::Jump(Jump { to, args, trap: None });
    for (_, cont) in function.conts.iter_mut().filter(|(_, cont)| recurs(cont)) {
        if let Terminator::Apply(apply) = &mut cont.terminator {
            cont.terminator =
                Terminator::Jump(Jump { to, args: std::mem::take(&mut apply.args), trap: None });
        }
    }
    true
}
