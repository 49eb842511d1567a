//! Calls of closures, of host functions and of thunks.

use midspan_base::{EffectOp, External, Fit, Hint, Inline, Kind, Layout, Signature};
use midspan_env::Value;
use midspan_flambda::{Apply, Callee, Sig, Simples, Terminator};
use midspan_lambda::{self as lambda, Expr, Place};
use smallvec::SmallVec;

use crate::Converter;
use crate::emit::Port;
use crate::expr::Dest;

/// Everything about a call except its callee and arguments.
#[derive(Clone, Copy)]
struct Site<'a> {
    expr: Expr,
    result: &'a Layout,
    place: Place,
    inline: Inline,
    spreads: bool,
    dest: Dest,
}

impl<'a> Site<'a> {
    fn plain(expr: Expr, result: &'a Layout, dest: Dest) -> Self {
        Self { expr, result, place: Place::Heap, inline: Inline::Auto, spreads: false, dest }
    }
}

/// The kinds of the words of a layout.
pub(crate) fn kinds(layout: &Layout) -> SmallVec<[Kind; 8]> {
    let mut kinds = SmallVec::new();
    layout.for_each_word(&mut |kind, _| kinds.push(kind));
    kinds
}

impl Converter<'_> {
    pub(crate) fn apply(&mut self, expr: Expr, apply: &lambda::Apply, dest: Dest) -> Option<Value> {
        let mut closure = self.word(apply.callee)?;
        let args = self.arguments(&apply.args)?;
        if apply.closes_region {
            self.close_region()?;
        }
        let lambda::Apply { ref result, place, inline, spreads, .. } = *apply;
        let site = Site { expr, result, place, inline, spreads, dest };
        let mut args = &args[..];
        if let Some(code) = self.code_of(closure) {
            let direct = Callee::Direct(code, Some(closure));
            let signature = self.call_signature(args, site);
            match self.program.fit(code, signature) {
                Fit::Equal => return self.call(direct, args, site),
                Fit::Over => {
                    let (now, later) =
                        args.split_at(self.program[self.program[code].signature].arity());
                    let first = Site { result: &Layout::VALUE, dest: Dest::Value, ..site };
                    let returned = self.call(direct, now, first)?;
                    (closure, args) = (self.checked(returned.word())?, later);
                }
                _ => {}
            }
        }
        self.call(Callee::Unknown(closure), args, site)
    }

    pub(crate) fn host(
        &mut self,
        expr: Expr,
        callee: &External,
        args: &[Expr],
        result: &Layout,
        dest: Dest,
    ) -> Option<Value> {
        let (args, callee) = (self.arguments(args)?, self.program.intern_external(callee));
        let hint = if let Layout::Value(hint) = *result { hint } else { Hint::Any };
        self.call(Callee::Host(callee, hint), &args, Site::plain(expr, result, dest))
    }

    pub(crate) fn force(&mut self, expr: Expr, thunk: Expr, dest: Dest) -> Option<Value> {
        let thunk = self.expr(thunk, Dest::Value)?;
        self.call(Callee::Force, &[thunk], Site::plain(expr, &Layout::VALUE, dest))
    }

    /// To the function that it is in, a suspension is a call: its mutables, traps and regions stay in
    /// its frame until the call returns or raises.
    pub(crate) fn effect(
        &mut self,
        expr: Expr,
        op: EffectOp,
        args: &[Expr],
        dest: Dest,
    ) -> Option<Value> {
        let args = self.arguments(args)?;
        self.call(Callee::Effect(op), &args, Site::plain(expr, &Layout::VALUE, dest))
    }

    /// In a metered unit, spends fuel for one run of `body`.
    pub(crate) fn step(&mut self, body: Expr) -> Option<()> {
        if self.is_metered {
            self.effect(body, EffectOp::Step, &[], Dest::Effect)?;
        }
        Some(())
    }

    fn arguments(&mut self, args: &[Expr]) -> Option<SmallVec<[Value; 4]>> {
        args.iter().map(|&arg| self.expr(arg, Dest::Value)).collect()
    }

    fn call(&mut self, callee: Callee, args: &[Value], site: Site<'_>) -> Option<Value> {
        let mut words = Simples::with_capacity(args.len());
        args.iter().for_each(|arg| arg.for_each(&mut |word| words.push(word)));
        self.open();
        let returns = (!self.is_tail(site.dest)).then(|| self.new_cont());
        let apply = Apply {
            callee,
            signature: self.call_signature(args, site),
            args: words,
            returns,
            unwind: None,
            region: self.region_for(site.place),
            inline: site.inline,
            origin: self.origin(site.expr),
        };
        self.terminate_raising(Terminator::Apply(Box::new(apply)));
        let returns = returns?;
        self.frame.cursor = Port::End(returns);
        let result = self.params(returns, site.result);
        self.deliver(result, site.dest)
    }

    fn call_signature(&mut self, args: &[Value], Site { result, spreads, .. }: Site<'_>) -> Sig {
        if spreads {
            return self.program.signature(Signature::with_list(args.len() - 1));
        }
        let is_value = |arg: &Value| arg.word().is_ok_and(|word| self.kind(word) == Kind::Value);
        if matches!(result, Layout::Value(_)) && args.iter().all(is_value) {
            return self.uniform_signature(args.len());
        }
        let groups = args.iter().map(|arg| arg.words().into_iter().map(|word| self.kind(word)));
        let signature = Signature::new(groups, kinds(result));
        self.program.signature(signature)
    }

    /// The signature from `arity` values to a value. Most signatures have this form, so these are
    /// cached.
    pub(crate) fn uniform_signature(&mut self, arity: usize) -> Sig {
        if self.uniform_signatures.len() <= arity {
            self.uniform_signatures.resize(arity + 1, None);
        }
        *self.uniform_signatures[arity]
            .get_or_insert_with(|| self.program.signature(Signature::uniform(arity)))
    }
}
