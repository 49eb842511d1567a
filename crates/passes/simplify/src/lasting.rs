//! Finds the top-level values of a unit that its export will keep alive anyway.
//!
//! A cell keeps its contents alive for as long as the unit is loaded. That is harmless for a value
//! that the export also holds. For any other value, such as a local variable of one top-level
//! phrase, it would be a leak.
//!
//! A value *lasts* if every run that returns puts it in the result, or in an immutable block or a
//! closure that itself lasts.

use midspan_base::{IdMap, Mutability, Prim};
use midspan_flambda::{Cont, Op, Simple, Terminator, Var};

use crate::body::Body;

/// The variables of one body that last. The default has none.
#[derive(Default)]
pub(crate) struct Lasting {
    vars: IdMap<Var, bool>,
    /// The one continuation that leaves the body, if it does so by a tail call.
    tail_call: Option<Cont>,
}

impl Lasting {
    /// Finds what lasts in `body`, which runs once and whose result lasts. The operands of any
    /// operation for which `is_store` is true also last.
    pub(crate) fn new(body: &Body, is_store: impl Fn(Op) -> bool) -> Self {
        let Body { function, cfg, .. } = body;
        let mut this = Self { vars: IdMap::filled(function.vars.len(), false), tail_call: None };
        let leaves = |&cont: &Cont| match &function[cont].terminator {
            Terminator::Apply(apply) => apply.returns.is_none(),
            other => matches!(other, Terminator::Return(_)),
        };
        let exits: Vec<Cont> = cfg.order().iter().copied().filter(leaves).collect();
        let (Some(&first), Some(&last)) = (exits.first(), exits.last()) else { return this };
        let results = |cont: Cont| match &function[cont].terminator {
            Terminator::Return(results) => Some(&results[..]),
            _ => None,
        };
        match results(first) {
            Some(ours) if exits.iter().all(|&exit| results(exit) == Some(ours)) => this.add(ours),
            None if first == last => this.tail_call = Some(first),
            _ => {}
        }
        // What a continuation dominates is a run of the order, so these dominate every exit.
        let dominators = std::iter::successors(Some(first), |&cont| cfg.idom(cont));
        for cont in dominators.filter(|&it| cfg.dominates(it, last) && cfg.loop_depth(it) == 0) {
            if let Terminator::Jump(jump) = &function[cont].terminator
                && body.entries[jump.to] == 1
            {
                for (&arg, &param) in jump.args.iter().zip(&function[jump.to].params) {
                    if this.vars[param] {
                        this.add(&[arg]);
                    }
                }
            }
            for binding in function[cont].bindings.iter().rev() {
                if is_store(binding.op) || this.vars[binding.var] && holds_operands(binding.op) {
                    this.add(&binding.args);
                }
            }
        }
        this
    }

    /// Whether the result of `body` always holds a closure that it has made, as a functor's does.
    pub(crate) fn has_closures(body: &Body) -> bool {
        let this = Self::new(body, |_| false);
        let mut bindings = body.cfg.order().iter().flat_map(|&cont| &body.function[cont].bindings);
        bindings.any(|binding| matches!(binding.op, Op::Closures(_)) && this.vars[binding.var])
    }

    fn add(&mut self, values: &[Simple]) {
        values.iter().filter_map(|value| value.as_var()).for_each(|var| self.vars[var] = true);
    }

    pub(crate) fn contains(&self, value: Simple) -> bool {
        value.as_var().is_some_and(|var| self.vars.get(var) == Some(&true))
    }

    /// Whether the result of the call that ends `cont` lasts.
    pub(crate) fn has_result_of(&self, body: &Body, cont: Cont, returns: Option<Cont>) -> bool {
        match returns.map(|returns| &body.function[returns].params[..]) {
            Some(&[result]) => self.contains(result.into()),
            Some(_) => false,
            None => self.tail_call == Some(cont),
        }
    }
}

/// Whether the result of `op` keeps its operands alive for as long as it lives.
fn holds_operands(op: Op) -> bool {
    matches!(
        op,
        Op::Prim(Prim::MakeBlock(_, Mutability::Immutable)) | Op::Closures(_) | Op::Sibling(..)
    )
}
