//! Calls: made direct when the callee is known, and split or turned into closures to fit its arity.

use midspan_base::{Fit, Inline, Kind, Mutability, Prim, Signature, Tag};
use midspan_flambda::{Apply, Callee, Code, Cont, Origin, Sig, Simple, Simples, Terminator, Var};
use smallvec::SmallVec;

use super::facts::Shown;
use super::{Edge, Forward, Frame, Site, Wanted};
use crate::memory::Touched;
use crate::parts::{Parts, Plan};

/// A call in terms of the output.
#[derive(Clone)]
pub(super) struct Call {
    pub(super) signature: Sig,
    pub(super) args: Simples,
    pub(super) site: Site,
    pub(super) inline: Inline,
    pub(super) origin: Origin,
}

/// Each method gives the edges that carry the call's results, of which a tail call has none.
impl Forward<'_, '_> {
    pub(super) fn apply(&mut self, frame: &mut Frame<'_>, cont: Cont, apply: &Apply) {
        let site = Site {
            tail: frame.site.tail && apply.returns.is_none(),
            catcher: self.catcher(frame, apply.unwind.as_ref()),
            once: frame.runs_once(cont),
            lasts: frame.lasting.has_result_of(frame.body, cont, apply.returns),
            // An inlined tail call gives the result of the call that it replaces.
            local: apply.region.is_some() || frame.site.local && apply.returns.is_none(),
            in_loop: frame.site.in_loop || frame.body.cfg.loop_depth(cont) > 0,
        };
        let Apply { signature, inline, .. } = *apply;
        let (args, origin) = (frame.all(&apply.args), self.origin(frame, apply.origin));
        let call = Call { signature, args, site, inline, origin };
        let edges = match apply.callee {
            Callee::Indirect(callee) if self.closure_code(frame.value(callee)).is_none() => {
                self.keep_call(Callee::Indirect(frame.value(callee)), call)
            }
            Callee::Unknown(callee) | Callee::Indirect(callee) => {
                self.call_value(frame.value(callee), call)
            }
            Callee::Direct(code, closure) => {
                self.call_named(code, closure.map(|it| frame.value(it)), call)
            }
            Callee::Force => self.force(call),
            other => self.keep_call(other, call),
        };
        match apply.returns {
            Some(returns) => edges.into_iter().for_each(|edge| self.go_to(frame, returns, edge)),
            None => frame.returns.extend(edges),
        }
    }

    /// Calls what the source names as `code`. The known closure decides which copy of `code`
    /// actually runs.
    fn call_named(&mut self, code: Code, closure: Option<Simple>, mut call: Call) -> Vec<Edge> {
        if let Some((base, _)) = self.world.codes[code].specialises {
            call.signature = self.world.program[base].signature;
            if self.world.captures(base) {
                return self.call_named(base, call.args.pop(), call);
            }
            let closure = self.world.static_closure(base).map(Simple::Symbol);
            return self.call_known(base, closure, call);
        }
        let Some(closure) = closure else { return self.call_known(code, None, call) };
        match self.version_of(code, closure) {
            Some(code) => self.call_known(code, Some(closure), call),
            None if self.world.has_no_instances(code) => {
                self.show(closure, Shown::Code(code));
                self.call_known(code, Some(closure), call)
            }
            None => self.keep_call(Callee::Unknown(closure), call),
        }
    }

    fn call_value(&mut self, callee: Simple, mut call: Call) -> Vec<Edge> {
        let Some(code) = self.closure_code(callee) else {
            return self.keep_call(Callee::Unknown(callee), call);
        };
        let function = &self.world.program[code];
        let (own, closure) = (function.signature, function.group.map(|_| callee));
        match self.world.program.fit(code, call.signature) {
            Fit::Equal => self.call_known(code, closure, call),
            Fit::Nothing => self.give(callee, &call.site),
            Fit::Partial => self.apply_partially(callee, own, call),
            Fit::Over => self.over_apply(code, closure, call),
            Fit::Gather(fixed) => {
                let (rest, wanted) =
                    (call.args.drain(fixed..).collect(), Wanted::plain(Kind::Value, call.origin));
                call.args.push(self.prim(
                    Prim::MakeBlock(Tag(0), Mutability::Immutable),
                    rest,
                    wanted,
                ));
                self.call_known(code, closure, Call { signature: own, ..call })
            }
            Fit::Spread if self.spread(&mut call) => self.call_value(callee, call),
            Fit::Spread | Fit::Refused(_) | Fit::Undefined => {
                self.keep_call(Callee::Unknown(callee), call)
            }
        }
    }

    /// Replaces the list of `call` by its elements, if they are known.
    fn spread(&mut self, call: &mut Call) -> bool {
        let list = call.args.last().and_then(|&list| self.parts(list));
        let Some((Parts::Block(..), fields)) = list else {
            return false;
        };
        call.args.pop();
        call.args.extend_from_slice(fields);
        call.signature = self.world.program.signature(Signature::uniform(call.args.len()));
        true
    }

    fn apply_partially(&mut self, callee: Simple, whole: Sig, mut call: Call) -> Vec<Edge> {
        let group = self.world.partial(whole, self.world.program[call.signature].arity());
        call.args.insert(0, callee);
        for &capture in call.args.iter().filter(|_| call.site.once) {
            self.offer_cell(capture, call.site.lasts);
        }
        let closure = self.closures(
            group,
            call.args,
            Wanted::plain(Kind::Value, call.origin),
            call.site.once,
        );
        self.give(closure, &call.site)
    }

    /// Makes `result` that of the call at `site`.
    pub(super) fn give(&mut self, result: Simple, site: &Site) -> Vec<Edge> {
        let results = Simples::from_slice(&[result]);
        if !site.tail {
            return vec![self.edge(results)];
        }
        self.end(Terminator::Return(results));
        Vec::new()
    }

    fn over_apply(&mut self, code: Code, closure: Option<Simple>, mut call: Call) -> Vec<Edge> {
        let signature = self.world.program[code].signature;
        let (taken, words) =
            (self.world.program[signature].arity(), self.world.program[signature].words().len());
        let rest: Signature = self.world.program[call.signature].after(taken);
        let args = call.args.drain(..words).collect();
        let first = Call {
            signature,
            args,
            site: Site { tail: false, lasts: false, ..call.site.clone() },
            ..call
        };
        let edges = self.call_known(code, closure, first);
        let Some(results) = self.merge(edges, &[Wanted::plain(Kind::Value, call.origin).info])
        else {
            return Vec::new();
        };
        call.signature = self.world.program.signature(rest);
        midspan_base::descend(|| self.call_value(results[0], call))
    }

    pub(super) fn call_worker(
        &mut self,
        worker: Code,
        plan: &Plan,
        closure: Option<Simple>,
        mut call: Call,
    ) -> Vec<Edge> {
        for (arg, parts) in std::mem::take(&mut call.args).into_iter().zip(&plan.args) {
            match parts.and_then(|_| self.parts(arg)) {
                Some((_, words)) => call.args.extend_from_slice(words),
                None => call.args.push(arg),
            }
        }
        call.args.extend(closure);
        call.signature = self.world.program[worker].signature;
        let Some(parts) = plan.result else {
            return self.keep_call(Callee::Direct(worker, None), call);
        };
        let (site, wanted) = (call.site.clone(), Wanted::plain(Kind::Value, call.origin));
        call.site.tail = false;
        let returned = self.keep_call(Callee::Direct(worker, None), call).remove(0);
        let result = self.prim(parts.make(), returned.args, wanted);
        self.give(result, &site)
    }

    pub(super) fn keep_call(&mut self, callee: Callee, call: Call) -> Vec<Edge> {
        let Call { signature, args, site, inline, origin } = call;
        let kinds: SmallVec<[Kind; 4]> = self.world.program[signature].results().into();
        let returns = (!site.tail).then(|| {
            let results: SmallVec<[Var; 4]> =
                kinds.into_iter().map(|kind| self.temporary(kind)).collect();
            self.block(self.at.block, results)
        });
        let unwind = site.catcher.map(|catcher| self.unwind(&catcher));
        let region = site.local.then(|| self.innermost_region());
        let apply = Apply { callee, signature, args, returns, unwind, region, inline, origin };
        self.end(Terminator::Apply(Box::new(apply)));
        let Some(block) = returns else { return Vec::new() };
        self.at.block = block;
        if !self.world.is_droppable_call(callee) {
            self.forget(Touched::all());
        }
        vec![self.edge(self.out[block].params.iter().map(|&result| result.into()).collect())]
    }
}
