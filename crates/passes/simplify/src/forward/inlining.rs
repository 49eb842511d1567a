//! What becomes of a call of known code: it is inlined, specialised or kept.
//!
//! The callee is simplified first. Its size is then compared with a threshold, which grows with
//! what is known about the arguments.

use std::rc::Rc;

use midspan_base::{Inline, descend};
use midspan_flambda::{Callee, Code, Inlined, Simple};

use super::calls::Call;
use super::rounds::force;
use super::{Edge, Forward, Frame};
use crate::body::{Applied, Body};
use crate::known::Known;
use crate::lasting::Lasting;
use crate::parts::{Parts, Plan};
use crate::world::MAX_SPECIALISED;
use crate::{Decision, Reason};

/// The base thresholds: for a callee no larger than the call itself, for the usual call, and for a
/// call in a loop.
const TINY: usize = 5;
const USUAL: usize = 16;
const IN_LOOP: usize = 36;
/// What each piece of knowledge adds to those.
const KNOWN_FUNCTION: usize = 60;
const KNOWN_DATA: usize = 14;
const KNOWN_RESULT: usize = 14;
const FRESH_CLOSURE: usize = 30;
/// The largest callee for each of the other reasons.
const MAX_ONLY_USE: usize = 250;
const MAX_FUNCTOR: usize = 4000;
/// How many inlined calls may lie within one another.
const MAX_DEPTH: usize = 16;

impl Forward<'_, '_> {
    pub(super) fn call_known(
        &mut self,
        code: Code,
        closure: Option<Simple>,
        mut call: Call,
    ) -> Vec<Edge> {
        let closure = closure.map(|it| self.world.static_closure(code).map_or(it, Simple::Symbol));
        let is_own_work = self.world.codes[self.code].works_for == Some(code);
        if is_own_work
            && self.round.is_first()
            && self.inlining.is_empty()
            && let Some(body) = force(self.world, code)
        {
            *self.fuel += body.size;
            return self.inline(code, &body, closure, call, None);
        }
        let (reason, body) = self.weigh(code, closure, &call);
        if let Some(body) = body.filter(|_| reason.is_inlined()) {
            self.report(code, &call, reason);
            let inlined = Inlined { callee: body.function.name, call: call.origin };
            return self.inline(code, &body, closure, call, Some(inlined));
        }
        self.force_arguments(code, &mut call);
        if reason != Reason::Forbidden && self.world.codes[code].works_for.is_none() {
            let captured = closure.filter(|_| self.world.captures(code));
            if let Some(copy) = self.specialisation(code, &call) {
                self.report(code, &call, Reason::Specialised);
                let (signature, mut args) = (self.world.program[copy].signature, call.args);
                args.extend(captured);
                return self
                    .keep_call(Callee::Direct(copy, None), Call { signature, args, ..call });
            }
            if let Some((worker, plan)) = self.worker(code, &call) {
                self.report(code, &call, Reason::Unboxed);
                return self.call_worker(worker, &plan, captured, call);
            }
        }
        self.report(code, &call, reason);
        self.keep_call(Callee::Direct(code, closure), call)
    }

    /// The worker of `code` for the new objects that `call` gives it, and the one that it returns.
    ///
    /// The worker of a recursive function calls itself in turn, so it pays even for a call that is
    /// made once, or with constants.
    fn worker(&mut self, code: Code, call: &Call) -> Option<(Code, Plan)> {
        // The worker reads the closure that it is given, so that must never become another instance.
        if self.world.captures(code) && !self.world.has_no_instances(code) {
            return None;
        }
        let pays = |body: &Rc<Body>| {
            body.size <= MAX_SPECIALISED && (body.calls_itself || !call.site.once)
        };
        let body = force(self.world, code).filter(pays)?;
        let args = body.params().zip(&call.args).map(|(uses, &arg)| {
            let (parts, _) =
                self.parts(arg).filter(|_| body.calls_itself || arg.as_var().is_some())?;
            (uses.inspected && !(uses.escapes && matches!(parts, Parts::Block(..))))
                .then_some(parts)
        });
        let plan = Plan { args: args.collect(), result: self.world.fresh_result(code, &body) };
        plan.args.iter().flatten().chain(&plan.result).next()?;
        Some((self.world.worker(code, plan.clone(), body.size, self.code)?, plan))
    }

    pub(super) fn inline(
        &mut self,
        code: Code,
        body: &Body,
        closure: Option<Simple>,
        call: Call,
        inlined: Option<Inlined>,
    ) -> Vec<Edge> {
        *self.fuel = self.fuel.saturating_sub(body.size.saturating_sub(TINY) + 1);
        self.has_inlined = true;
        self.inlining.push(code);
        let edges =
            descend(|| self.splice(Frame::new(body, call.site, inlined, closure), call.args));
        self.inlining.pop();
        edges
    }

    fn weigh(
        &mut self,
        code: Code,
        closure: Option<Simple>,
        call: &Call,
    ) -> (Reason, Option<Rc<Body>>) {
        let hint =
            if call.inline == Inline::Auto { self.world.program[code].inline } else { call.inline };
        if hint == Inline::Never {
            return (Reason::Forbidden, None);
        }
        let body = if self.inlining.contains(&code) { None } else { force(self.world, code) };
        let Some(body) = body.filter(|body| !self.would_unroll(code, body)) else {
            return (Reason::Recursive, None);
        };
        let facts = closure.and_then(Simple::as_var).map(|var| self.facts[var]).unwrap_or_default();
        let (size, worth) = (body.size, self.worth(&body, call, facts.made_by.is_some()));
        let reason = if hint == Inline::Always {
            Reason::Asked
        } else if size <= worth {
            Reason::Worthwhile { size, worth }
        } else if facts.used_once && size <= MAX_ONLY_USE {
            Reason::OnlyUse
        } else if self.is_only_call(code, call) && size <= MAX_ONLY_USE {
            Reason::OnlyCall
        } else if call.site.once
            && body.makes_closures
            && size <= MAX_FUNCTOR
            && Lasting::has_closures(&body)
        {
            Reason::Functor
        } else {
            Reason::TooLarge { size, worth }
        };
        let affordable =
            size < *self.fuel + TINY && *self.fuel > 0 && self.inlining.len() < MAX_DEPTH;
        (if reason.is_inlined() && !affordable { Reason::OverBudget } else { reason }, Some(body))
    }

    /// Whether the whole program has no other call of `code`. Nothing is gained at the top level.
    fn is_only_call(&self, code: Code, call: &Call) -> bool {
        let called_once = self.world.revisit.as_ref().and_then(|it| it.called_once.get(code));
        called_once == Some(&true) && !call.site.once
    }

    /// Whether inlining `code` would only expose another recursive call. There is one exception:
    /// while the functions of a cycle are themselves being simplified, inlining shortens the cycle,
    /// and may turn it into a loop.
    fn would_unroll(&self, code: Code, body: &Body) -> bool {
        let shortens = || {
            self.round.is_first()
                && self.inlining.is_empty()
                && self.world.open_cycle(code).is_some()
        };
        body.calls_itself
            || self.world.codes[code].cycle.is_some() && body.size > TINY && !shortens()
    }

    /// The largest size of `body` that is worth inlining for `call`.
    fn worth(&mut self, body: &Body, call: &Call, fresh_closure: bool) -> usize {
        let has_loop = body.size <= MAX_ONLY_USE && body.has_loop();
        if call.site.once && !has_loop {
            return TINY;
        }
        let told = body.params().zip(&call.args).map(|(uses, &arg)| {
            let code = self.closure_code(arg);
            let is_made = self.definition(arg).is_some_and(|binding| binding.op.can_be_local());
            // Each stream gets a loop of its own, in which the flow analysis finds one target.
            let is_called =
                |code| uses.applied != Applied::Never || uses.starts_loop && self.is_stream(code);
            if code.is_some_and(is_called) {
                KNOWN_FUNCTION
            } else if uses.inspected && is_made {
                KNOWN_DATA
            } else {
                usize::from(uses.inspected && arg.as_var().is_none()) * KNOWN_DATA / 3
            }
        });
        // Beside a loop of the callee's own, the call costs little.
        told.sum::<usize>().min(3 * KNOWN_FUNCTION)
            + if call.site.in_loop && !has_loop { IN_LOOP } else { USUAL }
            + usize::from(body.returns_known && !call.site.tail) * KNOWN_RESULT
            + usize::from(fresh_closure) * FRESH_CLOSURE
    }

    /// A copy of `code`, specialised on the functions (or blocks of functions)
    /// that `call` passes and that `code` calls repeatedly. A single call through a closure costs
    /// less than a copy.
    fn specialisation(&mut self, code: Code, call: &Call) -> Option<Code> {
        let function =
            |&arg: &Simple| Some(self.known(arg)).filter(|&known| self.world.has_function(known));
        call.args.iter().find_map(function)?;
        let functions: Vec<_> = call.args.iter().map(function).collect();
        let body = force(self.world, code).filter(|body| self.world.may_specialise(body))?;
        let known = body.params().zip(functions).map(|(uses, function)| {
            function.filter(|_| uses.applied == Applied::Repeatedly).unwrap_or(Known::Nothing)
        });
        self.world.specialise(code, known.collect(), body.size, self.code)
    }

    fn report(&mut self, callee: Code, call: &Call, reason: Reason) {
        // A call that stays is weighed again in each round.
        let is_news = self.round.is_first() && self.world.revisit.is_none()
            || reason.is_inlined()
            || reason == Reason::Unboxed && self.world.revisit.is_some();
        if self.world.surroundings.report && is_news {
            let decision =
                Decision::new(self.world.program, call.origin, self.code, Some(callee), reason);
            self.world.log.decisions.extend(decision);
        }
    }
}
