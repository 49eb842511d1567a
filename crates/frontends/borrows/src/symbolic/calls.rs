//! Both sides of a call. A callee receives arguments and returns, and a caller uses only the
//! callee's signature.

use std::rc::Rc;

use midspan_base::{Diagnostic, Span};

use super::contract::{Contract, Group};
use super::{Explorer, leaves};
use crate::machine::event::{Action, Aside, Event};
use crate::machine::loans::{Abstraction, Loan, Source};
use crate::machine::term::Term;
use crate::machine::value::{LoanId, Loans, Right, Value};
use crate::pure::{End, Op};
use crate::{FunctionId, Lifetime, Local, Refusal, Type};

/// What the references of one lifetime depend on.
fn needs_of(needs: &[(Lifetime, Loans)], lifetime: Lifetime) -> Loans {
    needs.iter().filter(|it| it.0 == lifetime).flat_map(|it| it.1.iter()).collect()
}

impl Explorer<'_> {
    /// The event of a value's going back to its lender, which no message shows.
    pub(super) fn giving_back(span: Span) -> Event {
        Event { action: Action::Die, local: Local::RESULT, span }
    }

    /// The loans of the mutable references in `value`, in order.
    fn mutable_loans(&self, ty: &Type, value: &Value) -> Vec<LoanId> {
        let mut found = Vec::new();
        leaves::references(&self.state.loans, (ty, value), &mut |_, reference| {
            found.extend(reference.loan())
        });
        found
    }

    pub(super) fn receive_arguments(&mut self) {
        let function = self.function;
        let needs = |lifetime| match lifetime {
            Lifetime::Param(index) => Loans::from_iter([LoanId::of_lifetime(index)]),
            Lifetime::Static | Lifetime::Erased => Loans::default(),
        };
        let mut loans = Vec::new();
        for (local, ty) in function.params().zip(&function.signature.params) {
            let variable = &function.locals[local];
            let symbols: Vec<_> = (0..leaves::count(ty)).map(|_| self.symbol()).collect();
            variable
                .name
                .iter()
                .for_each(|name| symbols.iter().for_each(|&it| self.mode.code.name(it, name)));
            let value = self.inflate(
                ty,
                &mut symbols.iter().copied().map(Term::Symbol),
                &needs,
                variable.span,
            );
            self.mode.code.params.extend(symbols);
            loans.extend(self.mutable_loans(ty, &value));
            self.state.locals.set(local, value);
        }
        self.mode.inputs =
            loans.into_iter().zip(self.mode.contract.inputs.iter().cloned()).collect();
    }

    /// Returns at `span`, once the locals have died.
    pub(super) fn give_back(&mut self, span: Span) -> Result<(), Refusal> {
        let (contract, inputs) = (self.mode.contract.clone(), self.mode.inputs.clone());
        let result = self.take_result(span)?;
        self.require_lasting(&contract.result, &result, "the result", span)?;
        for (id, ty) in inputs.iter().filter(|(_, ty)| ty.holds_references()) {
            let before = self.state.clone();
            let left = self.recover(*id, Self::giving_back(span));
            self.require_good(&left, "an argument goes back to the caller", span)?;
            self.require_lasting(ty, &left, "what an argument is left with", span)?;
            self.state = before;
        }
        let (outputs, mut results) = (self.mutable_loans(&contract.result, &result), Vec::new());
        self.flatten(&result, span, &mut results);
        results.truncate(contract.own_results());
        for group in &contract.groups {
            let wanted: Vec<_> = group.inputs.iter().map(|&at| Value::Lent(inputs[at].0)).collect();
            let lent: Vec<_> =
                group.outputs.iter().map(|&at| (outputs[at], &contract.outputs[at])).collect();
            if lent.is_empty() {
                results.extend(self.final_leaves(&wanted, span));
            } else {
                results.push(self.backward(&lent, &wanted, span));
            }
        }
        self.mode.code.end(self.mode.run, End::Return(results), span);
        Ok(())
    }

    /// Refuses a reference in `value` that may not live for the lifetime that `ty` gives it.
    fn require_lasting(
        &self,
        ty: &Type,
        value: &Value,
        what: &str,
        span: Span,
    ) -> Result<(), Refusal> {
        let mut short = None;
        leaves::references(&self.state.loans, (ty, value), &mut |lifetime, reference| {
            if !reference
                .needs
                .iter()
                .all(|id| id.as_lifetime().is_none() || self.lasts(id, lifetime))
            {
                short.get_or_insert(reference.borrowed_at.0);
            }
        });
        let Some(borrowed) = short else { return Ok(()) };
        let error =
            Diagnostic::new(format!("{what} may not live as long as the signature promises"), span);
        let error = error
            .with_label(borrowed, "this borrow has another lifetime")
            .with_label(self.function.span, "the signature");
        Err(Refusal::ill_borrowed(error))
    }

    /// Whether `id` is the caller's own loan, for at least `lifetime`.
    fn lasts(&self, id: LoanId, lifetime: Lifetime) -> bool {
        id.as_lifetime()
            .is_some_and(|index| self.mode.contract.outlives(Lifetime::Param(index), lifetime))
    }

    pub(super) fn call(
        &mut self,
        (callee, types): (FunctionId, &[Type]),
        args: &[Value],
        span: Span,
    ) -> Result<Value, Refusal> {
        let contract = Contract::new(&self.settings.program.functions[callee].signature, types);
        let (mut leaves, mut inputs) = (Vec::new(), Vec::new());
        for (ty, arg) in contract.params.iter().zip(args) {
            self.flatten(arg, span, &mut leaves);
            inputs.extend(self.mutable_loans(ty, arg));
        }
        let shared: Vec<Loans> = (contract.groups.iter())
            .map(|group| {
                group.is_shared.then(|| self.new_loan(Loan::Shared(None))).into_iter().collect()
            })
            .collect();
        let needs = self.dependencies(&contract, args, &shared, span)?;

        let mut results = self.emit(Op::Call(callee, leaves), contract.results(), span).into_iter();
        let own = &mut results.by_ref().take(contract.own_results()).chain([Term::FILLER]);
        let result =
            self.inflate(&contract.result, own, &|lifetime| needs_of(&needs, lifetime), span);
        let outputs = self.mutable_loans(&contract.result, &result);
        for (group, shared) in contract.groups.iter().zip(shared) {
            let terms = results.by_ref().take(contract.results_for(group)).collect();
            let typed = |chosen: &[usize], ids: &[LoanId], types: &[Type]| {
                chosen.iter().map(|&at| (ids[at], types[at].clone())).collect()
            };
            let abstraction = Abstraction {
                owes: typed(&group.inputs, &inputs, &contract.inputs),
                lent: typed(&group.outputs, &outputs, &contract.outputs),
                shared,
                source: self.source_of(group, terms),
                needs: Rc::clone(&needs),
                span: Aside(span),
            };
            self.hand_over(Rc::new(abstraction), span);
        }
        Ok(result)
    }

    /// Where the final values of a group come from, given the results of a call that are for it.
    fn source_of(&mut self, group: &Group, mut terms: Vec<Term>) -> Source {
        if group.outputs.is_empty() {
            return Source::Known(terms);
        }
        let function = terms.swap_remove(0);
        function.symbol().into_iter().for_each(|it| self.mode.code.name(it, &"back".into()));
        Source::Function(function)
    }

    /// Gives `abstraction` the loans that it owes. If it has made no loans of its own, it returns
    /// their values at once.
    fn hand_over(&mut self, abstraction: Rc<Abstraction>, span: Span) {
        for &(id, _) in &abstraction.owes {
            self.state.loans.set(id, Loan::Owed(Rc::clone(&abstraction)));
        }
        if abstraction.lent.is_empty() && abstraction.shared.is_empty() {
            self.recover(abstraction.owes[0].0, Self::giving_back(span));
        }
    }

    /// For each lifetime in a call's result, the loans that references of that lifetime depend on.
    /// Those are the dependencies of the arguments with longer lifetimes, and the `shared` loans of
    /// those arguments' groups.
    fn dependencies(
        &self,
        contract: &Contract,
        args: &[Value],
        shared: &[Loans],
        span: Span,
    ) -> Result<Rc<[(Lifetime, Loans)]>, Refusal> {
        let mut sources: Vec<_> =
            contract.groups.iter().map(|group| group.lifetime).zip(shared).collect();
        let mut short = None;
        for arg in contract.params.iter().zip(args) {
            leaves::references(&self.state.loans, arg, &mut |lifetime, reference| {
                sources.push((lifetime, &reference.needs));
                let lasts = reference.right == Right::Shared
                    && reference.needs.iter().all(|id| self.lasts(id, Lifetime::Static));
                if !lasts && contract.outlives(lifetime, Lifetime::Static) {
                    short.get_or_insert(reference.borrowed_at.0);
                }
            });
        }
        if let Some(borrowed) = short {
            let error = Diagnostic::new("an argument must last for ever", span);
            return Err(Refusal::ill_borrowed(error.with_label(borrowed, "this borrow does not")));
        }
        let needs = |lifetime| {
            let longer = sources.iter().filter(|source| contract.outlives(source.0, lifetime));
            (lifetime, longer.flat_map(|source| source.1.iter()).collect())
        };
        Ok(contract.given_lifetimes().into_iter().map(needs).collect())
    }

    pub(super) fn repay(&mut self, abstraction: &Abstraction, given: &[Value]) -> Vec<Value> {
        let (span, mut args, mut stored) = (abstraction.span.0, Vec::new(), Loans::default());
        for ((_, ty), value) in abstraction.lent.iter().zip(given) {
            // A reference that was stored through a loan may now be in anything that is owed.
            leaves::references(&self.state.loans, (ty, value), &mut |_, it| {
                stored.extend(it.needs.iter())
            });
        }
        let mut leaves = match &abstraction.source {
            Source::Known(leaves) => leaves.clone(),
            Source::Function(function) => {
                given.iter().for_each(|value| self.flatten(value, span, &mut args));
                let count = abstraction.owes.iter().map(|(_, ty)| leaves::count(ty)).sum();
                self.emit(Op::Backward(function.clone(), args), count, span)
            }
        }
        .into_iter();
        let needs =
            |lifetime| needs_of(&abstraction.needs, lifetime).iter().chain(stored.iter()).collect();
        abstraction.owes.iter().map(|(_, ty)| self.inflate(ty, &mut leaves, &needs, span)).collect()
    }
}
