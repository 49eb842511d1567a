//! Thunks: forces of what is known, and speculative thunks whose bodies run early.

use midspan_base::{Effects, IdMap, Prim, Shape, Signature, Timing};
use midspan_flambda::{
    Apply, Callee, Cfg, Code, Cont, Continuation, Function, Inlined, Op, Simple, Simples,
    Terminator,
};

use super::calls::Call;
use super::rounds::force;
use super::{Edge, Forward, Site, Wanted};
use crate::body::Body;
use crate::log::Transformation;

/// The largest body of a thunk that is looked at, and the most of it that runs early.
const MAX_BODY: usize = 80;
const MAX_SPECULATED: usize = 20;

const SPECULATIVE: Op = Op::MakeThunk(Timing::Speculative);

impl Forward<'_, '_> {
    /// What forcing `value` gives, if that takes no code.
    fn forced(&self, value: Simple) -> Option<Simple> {
        let is_ready = self.shape(value).is_some_and(|shape| shape != Shape::Thunk);
        if is_ready { Some(value) } else { self.holds_here(self.forced.get(&value).copied()) }
    }

    pub(super) fn peek(&mut self, value: Simple, wanted: Wanted) -> Simple {
        let (args, memory) = (Simples::from_elem(value, 1), self.at.memory.seen_by(Op::Peek));
        self.forced(value).unwrap_or_else(|| self.share(Op::Peek, args, memory, wanted))
    }

    /// Forces the one argument of `call`.
    pub(super) fn force(&mut self, call: Call) -> Vec<Edge> {
        let value = call.args[0];
        if let Some(result) = self.forced(value) {
            return self.give(result, &call.site);
        }
        let edges = self.keep_call(Callee::Force, call);
        self.forced.extend(edges.first().map(|edge| (value, (edge.from.block, edge.args[0]))));
        edges
    }

    /// Forces the speculative thunks that `call` makes for `code`, if `code` would before it did
    /// anything else. It then gets their values, and a backward pass removes the thunks.
    pub(super) fn force_arguments(&mut self, code: Code, call: &mut Call) {
        let is_new = |this: &Self, arg| this.definition(arg).is_some_and(|it| it.op == SPECULATIVE);
        if !call.args.iter().any(|&arg| is_new(self, arg)) {
            return;
        }
        let order = match force(self.world, code) {
            Some(body) => body.forced_first(),
            None if code == self.code => self.own.forced_first(),
            None => return,
        };
        let Some(last) = order.iter().rposition(|&at| is_new(self, call.args[at])) else { return };
        let signature = self.world.program.signature(Signature::uniform(1));
        for &at in &order[..=last] {
            let site = Site { tail: false, lasts: false, local: false, ..call.site.clone() };
            let args = Simples::from_elem(call.args[at], 1);
            let result = self.force(Call { signature, args, site, ..*call }).remove(0).args[0];
            if is_new(self, call.args[at]) {
                call.args[at] = result;
                self.world.log.add(Transformation::ForcedArgument, 1);
            }
        }
    }

    /// The value of the speculative thunk of `closure` on the paths where that is cheap, and otherwise a thunk.
    pub(super) fn speculate(&mut self, closure: Simple, wanted: Wanted) -> Option<Simple> {
        let code = self.closure_code(closure).filter(|_| *self.fuel > MAX_SPECULATED)?;
        let signature = self.world.program[code].signature;
        (self.world.program[signature] == Signature::uniform(1)).then_some(())?;
        let body = force(self.world, code).filter(|body| body.size <= MAX_BODY)?;
        let attempt = attempt(&body)?;
        let cfg = Cfg::new(&attempt);
        let attempt = Body::new(attempt, cfg, code, &|callee, at| self.world.applies(callee, at));
        let (args, origin) = (Simples::from_elem(Simple::UNIT, 1), wanted.origin);
        let call =
            Call { signature, args, site: Site::default(), inline: Default::default(), origin };
        let inlined = Inlined { callee: body.function.name, call: origin };
        let edges = self.inline(code, &attempt, Some(closure), call, Some(inlined));
        self.world.log.add(Transformation::SpeculatedThunk, 1);
        Some(self.merge(edges, &[wanted.info]).expect("an attempt returns")[0])
    }
}

/// The force that ends `cont`, if no handler is waiting for its exception.
fn plain_force(cont: &Continuation) -> Option<&Apply> {
    cont.terminator.as_apply().filter(|it| it.callee == Callee::Force && it.unwind.is_none())
}

/// Whether `op` is quick, and leaves no trace.
fn is_harmless(op: Op) -> bool {
    let is_load =
        matches!(op, Op::Slot(..) | Op::Sibling(..) | Op::Load(_) | Op::Peek | Op::HasCode(_));
    is_load
        || matches!(op, Op::Prim(prim) if prim != Prim::BytesOrder && matches!(prim.effects(), Effects::Pure | Effects::Reads))
}

/// Which continuations of a thunk's `body` are on a harmless way to its result.
fn harmless_ways(Body { function, cfg, .. }: &Body) -> IdMap<Cont, bool> {
    let mut ways = IdMap::filled(function.conts.len(), false);
    for &id in cfg.order().iter().rev() {
        let (cont, mut goes_on) = (&function[id], false);
        cont.terminator.for_each_target(|to| goes_on |= ways[to]);
        let ends_well = match &cont.terminator {
            Terminator::Return(_) => true,
            Terminator::Jump(jump) => goes_on && jump.trap.is_none(),
            Terminator::If(..) | Terminator::Switch(_) => goes_on,
            _ => plain_force(cont).is_some_and(|force| goes_on || force.returns.is_none()),
        };
        ways[id] = ends_well
            && !cfg.is_loop_header(id)
            && cont.bindings.iter().all(|it| is_harmless(it.op));
    }
    ways
}

/// A copy of a thunk's `body` that gives a thunk of itself wherever it would do anything else than
/// test and load. `None` if it would always do so, or is too long.
fn attempt(body: &Body) -> Option<Function> {
    let (ways, own) = (harmless_ways(body), body.function.closure?);
    let taken = ways.iter().filter(|&(_, &is_taken)| is_taken);
    let size: usize = taken.map(|(id, _)| 1 + body.function[id].bindings.len()).sum();
    if !ways[Cont::ENTRY] || size > MAX_SPECULATED {
        return None;
    }
    let (mut function, one) = (body.function.clone(), |it: Simple| Simples::from_elem(it, 1));
    let delay = function.conts.alloc(Continuation::new([]));
    let thunk = function.append(delay, Op::MakeThunk(Timing::OnDemand), one(own.into()));
    function[delay].terminator = Terminator::Return(one(thunk.into()));
    for (id, &is_taken) in ways.iter() {
        if !is_taken {
            function[id].bindings.clear();
            function[id].terminator = Terminator::jump(delay, Simples::new());
        } else if let Some(force) = plain_force(&body.function[id]) {
            let value = function.append(id, Op::Peek, force.args.clone()).into();
            let ready = function.conts.alloc(Continuation::new([]));
            function[ready].terminator = match force.returns {
                Some(returns) => Terminator::jump(returns, one(value)),
                None => Terminator::Return(one(value)),
            };
            function.branch_on(id, Op::Prim(Prim::Is(Shape::Thunk)), value, [delay, ready]);
        }
    }
    Some(function)
}
