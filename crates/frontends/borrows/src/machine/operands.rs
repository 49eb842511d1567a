//! Evaluating operands and rvalues.

use midspan_base::Span;
use smallvec::SmallVec;

use super::event::Action;
use super::term::Term;
use super::value::{Holds, Loans, Parts, Right, Value};
use super::{Machine, Mode};
use crate::arithmetic::{Operation, integer};
use crate::{Borrow, Operand, Refusal, Rvalue, Type};

impl<'p, M: Mode<'p>> Machine<'p, M> {
    /// The values of the operands of one operation, which must all be good at once.
    ///
    /// Two-phase borrows become mutable last, so that the other operands may read their places.
    pub(super) fn operands(&mut self, operands: &[&Operand], span: Span) -> Result<Parts, Refusal> {
        for operand in operands.iter().filter(|_| operands.len() > 1) {
            match operand {
                Operand::Copy(place) => self.prepare(place, Action::Read)?,
                Operand::Move(place) => self.prepare(place, Action::Move)?,
                Operand::Constant(..) => {}
            }
        }
        let evaluate = |operand: &&Operand| match operand {
            Operand::Copy(place) => self.copy(place),
            Operand::Move(place) => self.take(place),
            Operand::Constant(number, ty) => Ok(Value::Term(Term::Number(*number, integer(ty)))),
        };
        let mut values = operands.iter().map(evaluate).collect::<Result<Parts, _>>()?;
        if !values.iter().any(|value| value.holds(Holds::REFERENCE)) {
            return Ok(values);
        }
        for value in &mut values {
            if let Some((reference, place)) = value.as_reference().zip(value.reserved_place()) {
                self.require_good(value, "an operand is used", span)?;
                *value = self.borrow(Borrow::Mutable, place, reference.borrowed_at.0)?;
            }
        }
        values
            .iter()
            .try_for_each(|value| self.require_good(value, "an operand is used", span))
            .map(|()| values)
    }

    pub(super) fn scalars(
        &mut self,
        operands: &[&Operand],
        span: Span,
    ) -> Result<SmallVec<[Term; 2]>, Refusal> {
        let term = |value| {
            if let Value::Term(term) = value {
                term
            } else {
                unreachable!("it is typed as a scalar")
            }
        };
        Ok(self.operands(operands, span)?.into_iter().map(term).collect())
    }

    /// The value of `rvalue`, which is of type `ty`.
    pub(super) fn rvalue(
        &mut self,
        ty: &Type,
        rvalue: &Rvalue,
        span: Span,
    ) -> Result<Value, M::Error> {
        let (operation, args) = match rvalue {
            Rvalue::Use(operand) => return Ok(self.operands(&[operand], span)?.swap_remove(0)),
            Rvalue::Borrow(borrow, place) => return Ok(self.borrow(*borrow, place, span)?),
            Rvalue::Promote(operand) => {
                let target = self.operands(&[operand], span)?.pop();
                return Ok(Value::reference(Right::Shared, Loans::default(), span, target));
            }
            Rvalue::Aggregate(variant, fields) => {
                let form =
                    self.settings.program.form(ty, *variant).expect("the type has the variant");
                let fields = self.operands(&fields.iter().collect::<SmallVec<[_; 4]>>(), span)?;
                return Ok(M::aggregate(self, ty, form, fields, span));
            }
            Rvalue::Discriminant(place) => {
                let scrutinee = self.inspect(place)?;
                return Ok(Value::Term(M::discriminant(self, scrutinee, span)));
            }
            Rvalue::Cast(operand) => (
                Operation::Cast(integer(operand.ty()), integer(ty)),
                self.scalars(&[operand], span)?,
            ),
            Rvalue::Unary(op, operand) => {
                let ((operation, second), mut args) =
                    (Operation::unary(*op, ty), self.scalars(&[operand], span)?);
                args.extend(second.map(|number| Term::Number(number, integer(ty))));
                (operation, args)
            }
            Rvalue::Binary(op, left, right) => (
                Operation::Binary(*op, integer(left.ty()), integer(right.ty())),
                self.scalars(&[left, right], span)?,
            ),
        };
        M::compute(self, operation, &args, span).map(Value::Term)
    }
}
