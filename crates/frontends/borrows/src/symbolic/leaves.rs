//! Converts between the interpreter's values and the terms that stand for them in pure code.
//!
//! A value without references is one term. Any other value is flattened into terms, called its
//! **leaves**. A reference has the leaves of its target. A tuple has the leaves of its fields. An
//! option has its variant, and then the leaves of its field.

use midspan_base::{Mutability, Span, descend};

use super::Explorer;
use crate::ir::Form;
use crate::machine::loans::{Loan, Table};
use crate::machine::term::Term;
use crate::machine::value::{Head, Holds, LoanId, Loans, Reference, Right, Value};
use crate::pure::{End, Op};
use crate::{Integer, Lifetime, Type};

/// How many leaves a value of `ty` has.
pub(super) fn count(ty: &Type) -> usize {
    if !ty.holds_references() {
        return 1;
    }
    usize::from(matches!(ty, Type::Option(_))) + ty.parts().iter().map(count).sum::<usize>()
}

/// Shows `visit` each reference in `value`, which is all there, with its lifetime in `ty`.
pub(super) fn references<'a>(
    loans: &'a Table,
    (ty, value): (&Type, &'a Value),
    visit: &mut impl FnMut(Lifetime, &'a Reference),
) {
    match (ty, value.head()) {
        (&Type::Ref(lifetime, _, ref target), Some(Head::Reference(reference))) => {
            visit(lifetime, reference);
            loans
                .target(value)
                .into_iter()
                .for_each(|value| references(loans, (target, value), visit));
        }
        (_, Some(head)) if value.holds(Holds::REFERENCE) => {
            let fields = &value.parts()[usize::from(*head == Head::Maybe)..];
            ty.parts().iter().zip(fields).for_each(|field| references(loans, field, visit));
        }
        _ => {}
    }
}

impl Explorer<'_> {
    /// The term for a value that has no references or loans in it.
    pub(super) fn seal(&mut self, value: &Value, span: Span) -> Term {
        match (value, value.head()) {
            (Value::Term(term), _) => term.clone(),
            (_, Some(&Head::Fields(Form::Variant { variant, fields: 0 }))) => {
                Term::Number(variant.into(), Integer::U32)
            }
            (_, Some(&Head::Fields(Form::Variant { variant, .. }))) => {
                let fields =
                    descend(|| value.parts().iter().map(|field| self.seal(field, span)).collect());
                self.emit_one(Op::Block(variant, fields), span)
            }
            _ => unreachable!("{value:?} is not plain"),
        }
    }

    /// Adds the leaves of a value that is all there, and has lent nothing mutably.
    pub(super) fn flatten(&mut self, value: &Value, span: Span, leaves: &mut Vec<Term>) {
        if value.is_plain() {
            let term = self.seal(value, span);
            leaves.push(term);
        } else if let Some(target) = self.state.loans.target(value).cloned() {
            self.flatten(&target, span, leaves);
        } else {
            value.parts().iter().for_each(|part| self.flatten(part, span, leaves));
        }
    }

    /// A value of `ty` with these leaves. Its mutable references get new loans.
    pub(super) fn inflate(
        &mut self,
        ty: &Type,
        leaves: &mut dyn Iterator<Item = Term>,
        needs: &dyn Fn(Lifetime) -> Loans,
        span: Span,
    ) -> Value {
        let mut leaf =
            || Value::Term(leaves.next().expect("there are as many leaves as the type has"));
        match ty {
            _ if !ty.holds_references() => leaf(),
            Type::Option(field) => {
                Value::new(Head::Maybe, [leaf(), self.inflate(field, leaves, needs, span)].into())
            }
            &Type::Ref(lifetime, mutability, ref target) => {
                let target = self.inflate(target, leaves, needs, span);
                if mutability == Mutability::Immutable {
                    let needs = needs(lifetime);
                    let target = self.freeze(&target, None, &needs);
                    return Value::reference(Right::Shared, needs, span, Some(target));
                }
                Value::reference(
                    Right::Mutable(self.new_loan(Loan::Mutable(target))),
                    needs(lifetime),
                    span,
                    None,
                )
            }
            _ => {
                let fields =
                    ty.parts().iter().map(|field| self.inflate(field, leaves, needs, span));
                Value::new(Head::Fields(Form::tuple(ty.parts())), fields.collect())
            }
        }
    }

    /// Builds a backward function. It maps the final values of `loans` to the leaves of the values
    /// that `wanted` then have. The state is left unchanged.
    pub(super) fn backward(
        &mut self,
        loans: &[(LoanId, &Type)],
        wanted: &[Value],
        span: Span,
    ) -> Term {
        let (before, body) = (self.path(), self.mode.code.new_run());
        self.mode.run = body;
        let mut params = Vec::new();
        for &(id, ty) in loans {
            let first = params.len();
            params.extend((0..count(ty)).map(|_| self.symbol()));
            let value = self.inflate(
                ty,
                &mut params[first..].iter().copied().map(Term::Symbol),
                &|_| Loans::default(),
                span,
            );
            self.close(id, value, Self::giving_back(span));
        }
        let results = self.final_leaves(wanted, span);
        let count = results.len();
        self.mode.code.end(body, End::Return(results), span);
        self.resume(before);
        self.emit_one(Op::Closure { params, body, results: count }, span)
    }

    /// Ends all that `values` have lent, and gives their leaves.
    pub(super) fn final_leaves(&mut self, values: &[Value], span: Span) -> Vec<Term> {
        let mut leaves = Vec::new();
        for value in values {
            let value = self.settle(value.clone(), Self::giving_back(span));
            self.flatten(&value, span, &mut leaves);
        }
        leaves
    }
}
