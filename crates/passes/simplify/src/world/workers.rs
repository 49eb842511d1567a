//! Workers: copies of a function that take and return small objects unboxed, as their parts.
//!
//! A worker starts as a small wrapper, which rebuilds the objects from their parts, calls the
//! original function, and takes the result apart. The original is then inlined into the worker, and
//! ordinary folding removes the objects.
//!
//! A result is unboxed only if the function makes no tail call, because taking the result apart
//! would turn that call into an ordinary call.

use midspan_base::{Hint, Inline, Kind, Signature};
use midspan_flambda::{
    Apply, Callee, Code, Cont, Continuation, Function, Simple, Simples, Static, Terminator,
};

use super::{CodeInfo, World, heading};
use crate::body::Body;
use crate::parts::{Parts, Plan, passable};

impl World<'_> {
    /// The parts of the result of `code`, if every return in `body` returns a new object of the
    /// same form.
    pub(crate) fn fresh_result(&self, code: Code, body: &Body) -> Option<Parts> {
        let function = &body.function;
        let follows_own_call = |cont| {
            let before = body.cfg.idom(cont).map(|above| &function[above].terminator);
            let Some(Terminator::Apply(apply)) = before else { return false };
            matches!(apply.callee, Callee::Direct(callee, _) if callee == code)
        };
        let (mut found, mut is_made) = (None, false);
        for &id in body.cfg.order() {
            let result = match &function[id].terminator {
                Terminator::Return(results) if results.len() == 1 => results[0],
                Terminator::Return(_) => return None,
                Terminator::Apply(apply) if apply.returns.is_none() => return None,
                _ => continue,
            };
            let parts = match result {
                Simple::Var(var) => {
                    let is_alone = body.uses[var].count == 1;
                    let made = function[id]
                        .bindings
                        .last()
                        .filter(|it| it.var == var && is_alone)
                        .and_then(passable);
                    is_made |= made.is_some();
                    match (made, function[var].hint) {
                        (Some(parts), _) => parts,
                        (_, Hint::Boxed(boxed)) => Parts::Boxed(boxed),
                        _ if follows_own_call(id)
                            && is_alone
                            && function[id].params[..] == [var] =>
                        {
                            continue;
                        }
                        _ => return None,
                    }
                }
                Simple::Symbol(symbol) => match self.program[symbol] {
                    Static::Boxed(boxed, _) => Parts::Boxed(boxed),
                    _ => return None,
                },
                Simple::Literal(_) => return None,
            };
            if *found.get_or_insert(parts) != parts {
                return None;
            }
        }
        found.filter(|_| is_made)
    }

    /// The worker of `code` for `plan`, if `caller` can pay for its `size`.
    pub(crate) fn worker(
        &mut self,
        code: Code,
        plan: Plan,
        size: usize,
        caller: Code,
    ) -> Option<Code> {
        let key = (code, plan);
        if let Some(&worker) = self.instances.workers.get(&key) {
            return Some(worker);
        }
        let payer = self.pay_for_copy(code, size, caller)?;
        let function = self.worker_source(code, &key.1);
        let worker = self.add_code(function, CodeInfo::new);
        (self.codes[worker].works_for, self.codes[worker].asked_by) = (Some(code), Some(code));
        self.codes[worker].payer = payer;
        self.instances.workers.insert(key, worker);
        Some(worker)
    }

    fn worker_source(&mut self, code: Code, plan: &Plan) -> Function {
        let mut function =
            Function { group: None, inline: Inline::Auto, ..heading(&self.program[code]) };
        let whole = self.program[function.signature].clone();
        let mut args = Simples::new();
        for (&kind, &parts) in whole.words().iter().zip(&plan.args) {
            let kinds = parts.map_or(std::iter::repeat_n(kind, 1), Parts::kinds);
            let words: Simples = kinds.map(|kind| function.temporary(kind).into()).collect();
            function[Cont::ENTRY].params.extend(words.iter().filter_map(|word| word.as_var()));
            args.push(match parts {
                Some(parts) => parts.assemble(&mut function, Cont::ENTRY, words),
                None => words[0],
            });
        }
        let returns = plan.result.map(|parts| {
            let result = function.temporary(Kind::Value);
            let cont = function.conts.alloc(Continuation::new([result]));
            let results = parts.take_apart(&mut function, cont, result.into());
            function[cont].terminator = Terminator::Return(results);
            cont
        });
        let closure = self.captures(code).then(|| function.temporary(Kind::Value));
        let passed = closure.map(Simple::Var).or(self.static_closure(code).map(Simple::Symbol));
        let call = Apply::tail(Callee::Direct(code, passed), function.signature, args);
        let call = Apply { returns, origin: function.origin, ..call };
        function[Cont::ENTRY].terminator = Terminator::Apply(Box::new(call));
        let params = function[Cont::ENTRY].params.iter().map(|&param| [function[param].kind]);
        let results =
            plan.result.map_or_else(|| whole.results().to_vec(), |parts| parts.kinds().collect());
        let signature = self.program.signature(Signature::new(params, results));
        function.signature = self.with_closure(code, signature);
        function[Cont::ENTRY].params.extend(closure);
        function
    }
}
