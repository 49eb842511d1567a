//! Turns a function's tail calls of itself into jumps.

use midspan_flambda::{Callee, Code, Cont, Continuation, Function, Simple, Terminator};

use crate::world::World;

pub(super) fn from_tail_calls(world: &World<'_>, code: Code, function: &mut Function) -> bool {
    let own = [function.closure.map(Simple::Var), world.codes[code].symbol.map(Simple::Symbol)];
    // The loop may go on with another closure, if that must be of this very code.
    let may_vary = world.captures(code) && world.has_no_instances(code);
    let recurs = |cont: &Continuation| {
        let call = cont.terminator.as_apply().filter(|call| call.returns.is_none());
        matches!(call.map(|call| call.callee), Some(Callee::Direct(callee, closure))
            if callee == code && (may_vary || own.contains(&closure)))
    };
    if !function.conts.iter().any(|(_, cont)| recurs(cont)) {
        return false;
    }
    let mut body = std::mem::replace(&mut function[Cont::ENTRY], Continuation::new([]));
    body.params.extend(function.closure.filter(|_| may_vary));
    for &param in &body.params {
        let outer = function.vars.alloc(function[param]);
        function[Cont::ENTRY].params.push(outer);
    }
    let to = function.conts.alloc(body);
    function[Cont::ENTRY].terminator = Terminator::jump(to, function[Cont::ENTRY].received());
    if may_vary {
        function.closure = function[Cont::ENTRY].params.pop();
    }
    for (_, cont) in function.conts.iter_mut().filter(|(_, cont)| recurs(cont)) {
        if let Terminator::Apply(apply) = &mut cont.terminator {
            apply.args.extend(apply.callee.closure().filter(|_| may_vary));
            cont.terminator = Terminator::jump(to, std::mem::take(&mut apply.args));
        }
    }
    true
}
