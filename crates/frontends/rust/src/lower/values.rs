//! Operands, and the expressions that end in one assignment.

use std::collections::btree_map::{BTreeMap, Entry};

use midspan::Span;
use midspan::borrows::{Borrow, Integer, Operand, Piece, Place, Rvalue, Statement, Test, Type};

use super::{Lowering, Purpose, unit};
use crate::Result;
use crate::tree::{Expr, Kind, Part, Step};
use crate::types::Head;

/// How deep [`is_pure`] looks, so that asking at each level of an expression takes linear time.
const MAX_LOOK: u32 = 6;

/// Whether `expr` is sure to change no variable, and to print nothing.
pub(super) fn is_pure(expr: &Expr) -> bool {
    is_pure_within(expr, MAX_LOOK)
}

fn is_pure_within(expr: &Expr, depth: u32) -> bool {
    let is_pure = |part| depth > 0 && is_pure_within(part, depth - 1);
    match &*expr.kind {
        Kind::Scalar(_) | Kind::Bytes(_) | Kind::Generic(_) | Kind::Constant(..) => true,
        Kind::Name | Kind::Var(_) => true,
        Kind::Field(part, _) | Kind::Deref(part) | Kind::Borrow(_, part) => is_pure(part),
        Kind::Unary(_, part) | Kind::Cast(part) | Kind::Unsize(part) => is_pure(part),
        Kind::Index(left, right) | Kind::Binary(_, left, right) => is_pure(left) && is_pure(right),
        _ => false,
    }
}

/// Whether a use of the place `expr` checks bounds.
fn has_index(mut expr: &Expr) -> bool {
    while let Kind::Field(base, _) | Kind::Deref(base) = &*expr.kind {
        expr = base;
    }
    matches!(*expr.kind, Kind::Index(..) | Kind::Range(..))
}

/// Whether `expr` is a field or an element of a constant, which need not be made whole to read it.
fn is_part_of_constant(expr: &Expr) -> bool {
    let mut whole = expr;
    while let Kind::Field(base, _) | Kind::Index(base, _) = &*whole.kind {
        whole = base;
    }
    expr.is_place() && matches!(*whole.kind, Kind::Constant(..))
}

/// Whether `expr` is an operand that takes no statement.
fn is_immediate(expr: &Expr) -> bool {
    matches!(*expr.kind, Kind::Scalar(_)) || super::places::is_direct(expr)
}

impl Lowering<'_, '_, '_> {
    /// The value of `expr`, if it is a scalar that is known now.
    fn known(&mut self, expr: &Expr) -> Result<Option<Operand>> {
        let value = match (&*expr.kind, &mut self.purpose) {
            (Kind::Scalar(value), _) => Some(*value),
            // The checker looks at no number.
            (Kind::Generic(_), Purpose::Check(_)) => Some(0),
            (Kind::Generic(ty), Purpose::Run(instances)) => instances.generic(ty, expr.span)?,
            (Kind::Constant(id, args), Purpose::Run(instances)) if expr.ty.head.is_scalar() => {
                instances.scalar(*id, args, expr.span)?
            }
            _ => None,
        };
        value.map(|value| Ok(Operand::Constant(value, self.ty(&expr.ty, expr.span)?))).transpose()
    }

    /// An operand that must be used before anything else is evaluated.
    pub(super) fn operand(&mut self, expr: &Expr) -> Result<Operand> {
        if let Some(constant) = self.known(expr)? {
            return Ok(constant);
        }
        if !self.is_checked() && is_part_of_constant(expr) {
            return Ok(Operand::Copy(self.locate(expr, Some(Borrow::Shared))?.place(expr.span)?));
        }
        let place = self.place(expr)?;
        if expr.is_place() {
            self.read(place, &expr.ty, expr.span)
        } else {
            Ok(Operand::Move(place))
        }
    }

    /// An operand whose value later statements cannot change.
    pub(super) fn settled(&mut self, expr: &Expr) -> Result<Operand> {
        let operand = self.operand(expr)?;
        if !expr.is_place() || self.is_steady(expr) {
            return Ok(operand);
        }
        Ok(Operand::Move(self.hold(operand.ty().clone(), Rvalue::Use(operand), expr.span)))
    }

    /// Operands for `exprs`, evaluated in order. They keep their values while `then` is evaluated.
    pub(super) fn operands<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
        then: Option<&Expr>,
    ) -> Result<Vec<Operand>> {
        let exprs: Vec<_> = exprs.into_iter().collect();
        let all: Vec<_> = exprs.iter().copied().chain(then).collect();
        let last_effect = all.iter().rposition(|expr| !is_pure(expr));
        let last_statement = all.iter().rposition(|expr| !is_immediate(expr));
        let operand = |(index, expr): (usize, &Expr)| {
            // A later operand that panics must not do so before an index is checked.
            let last = if has_index(expr) { last_statement } else { last_effect };
            let must_settle = self.is_checked() || last.is_some_and(|last| index < last);
            if must_settle { self.settled(expr) } else { self.operand(expr) }
        };
        exprs.into_iter().enumerate().map(operand).collect()
    }

    pub(super) fn message(&mut self, parts: &[Part]) -> Result<Vec<Piece>> {
        let values = parts.iter().filter_map(|part| match part {
            Part::Value(value) => Some(value),
            Part::Text(_) => None,
        });
        let mut operands = self.operands(values, None)?.into_iter();
        let pieces = parts.iter().filter_map(|part| match part {
            Part::Value(_) => operands.next().map(Piece::Value),
            Part::Text(text) => Some(Piece::Text(text.clone())),
        });
        Ok(pieces.collect())
    }

    /// Lowers an expression that has no control flow of its own.
    pub(super) fn compute(&mut self, expr: &Expr, to: Option<&Place>) -> Result<()> {
        let span = expr.span;
        match &*expr.kind {
            Kind::Assign(place, value) => return self.assignment(place, value, span),
            Kind::Update(op, place, value) => {
                let value = self.operands([value], Some(place))?.remove(0);
                let place = self.place(place)?;
                self.assign(place.clone(), Rvalue::Binary(*op, Operand::Copy(place), value), span);
                return Ok(());
            }
            Kind::Aggregate(_, fields, None) if fields.is_empty() && to.is_none() => return Ok(()),
            _ => {}
        }
        let to = match to {
            Some(to) => to.clone(),
            None => self.ty(&expr.ty, span).map(|ty| self.temporary(ty, span))?,
        };
        match self.rvalue(expr)? {
            Some(value) => self.assign(to, value, span),
            None => self.produce(expr, to)?,
        }
        Ok(())
    }

    /// Evaluates the operands of `expr`, if one right-hand side can then give its value. If not,
    /// nothing is evaluated.
    fn rvalue(&mut self, expr: &Expr) -> Result<Option<Rvalue>> {
        if let Some(constant) = self.known(expr)? {
            return Ok(Some(Rvalue::Use(constant)));
        }
        Ok(Some(match &*expr.kind {
            _ if expr.is_place() => Rvalue::Use(self.operand(expr)?),
            Kind::Name => unit(),
            // A table may take long to compute. Anything else is best computed where it is used.
            Kind::Constant(..)
                if expr.ty.walk().any(|it| matches!(it.head, Head::Array | Head::Slice))
                    && let Some(place) = self.stored(expr)? =>
            {
                Rvalue::Use(Operand::Copy(place))
            }
            Kind::Bytes(bytes) if expr.ty.target().is_some_and(|it| it.head != Head::Array) => {
                Rvalue::Bytes(bytes.clone())
            }
            // Only the checker tells the two apart, and an intrinsic looks behind its operands.
            Kind::Borrow(Borrow::TwoPhase, place) if !self.is_checked() => {
                Rvalue::Borrow(Borrow::Mutable, self.place(place)?)
            }
            Kind::Borrow(borrow, place) => {
                Rvalue::Borrow(*borrow, self.locate(place, Some(*borrow))?.place(place.span)?)
            }
            Kind::Aggregate(variant, fields, base) => {
                Rvalue::Aggregate(*variant, self.fields(fields, base.as_ref())?)
            }
            Kind::Unary(op, operand) => Rvalue::Unary(*op, self.operand(operand)?),
            Kind::Binary(op, left, right) => {
                let mut operands = self.operands([left, right], None)?;
                Rvalue::Binary(*op, operands.remove(0), operands.remove(0))
            }
            Kind::Cast(operand) if operand.ty.head.is_scalar() => {
                Rvalue::Cast(self.operand(operand)?)
            }
            Kind::Unsize(operand) => Rvalue::Unsize(self.operand(operand)?),
            _ => return Ok(None),
        }))
    }

    /// Computes into `to` an expression that has no [right-hand side](Self::rvalue).
    fn produce(&mut self, expr: &Expr, to: Place) -> Result<()> {
        let span = expr.span;
        match &*expr.kind {
            Kind::Bytes(bytes) => self.byte_array(bytes, expr, to),
            Kind::Repeat(element) => self.repeat(element, expr, to),
            Kind::Cast(value) => self.discriminant(value, to, span),
            Kind::Closure(id) => self.make_closure(*id, expr, to),
            Kind::Reify(callee) => self.reify(callee, expr, to),
            Kind::Constant(id, args) => self.call(*id, args, &[], expr, to),
            Kind::Call(id, args, operands) => self.call(*id, args, operands, expr, to),
            Kind::Apply(calling, callee, args) => self.apply(*calling, callee, args, expr, to),
            _ => unreachable!("every other expression has control flow or a right-hand side"),
        }
    }

    fn fields(&mut self, given: &[(u32, Expr)], base: Option<&Expr>) -> Result<Vec<Operand>> {
        let operands = self.operands(given.iter().map(|(_, expr)| expr), base)?;
        let mut fields: BTreeMap<_, _> = given.iter().map(|&(at, _)| at).zip(operands).collect();
        if let Some(base) = base {
            let (spot, span) = (self.spot(base)?, base.span);
            let whole = self.resolve(&base.ty, span)?;
            for (ty, index) in self.solver().fields(&whole, 0, span)?.iter().zip(0..) {
                if let Entry::Vacant(field) = fields.entry(index) {
                    let place = self.step(spot.clone(), 0, Step::Field(index)).place(span)?;
                    field.insert(self.read(place, ty, span)?);
                }
            }
        }
        Ok(fields.into_values().collect())
    }

    fn assignment(&mut self, place: &Expr, value: &Expr, span: Span) -> Result<()> {
        let is_simple = match &*place.kind {
            Kind::Index(base, index) => is_immediate(base) && is_immediate(index),
            _ => is_immediate(place),
        };
        let direct = if is_simple && !self.is_checked() { self.rvalue(value)? } else { None };
        let value = match direct {
            Some(value) => value,
            None => Rvalue::Use(self.operands([value], Some(place))?.remove(0)),
        };
        let place = self.place(place)?;
        self.assign(place, value, span);
        Ok(())
    }

    /// Casts an enum without fields to the integer in `to`.
    fn discriminant(&mut self, value: &Expr, to: Place, span: Span) -> Result<()> {
        let subject = self.settled_place(value)?;
        let (Head::Adt(id), &Type::Int(integer)) = (self.resolve(&value.ty, span)?.head, to.ty())
        else {
            unreachable!("what is cast is a scalar or an enum, and an enum becomes an integer");
        };
        let numbers = self.items.discriminants(id)?;
        if !numbers.is_empty() && numbers.iter().zip(0..).all(|(&number, index)| number == index) {
            let index = self.hold(Type::Int(Integer::Isize), Rvalue::Discriminant(subject), span);
            self.assign(to, Rvalue::Cast(Operand::Move(index)), span);
            return Ok(());
        }
        let mut arms = Vec::new();
        for (&number, variant) in numbers.iter().zip(0..) {
            let number = Operand::Constant(integer.wrap(number), Type::Int(integer));
            self.out.open();
            self.assign(to.clone(), Rvalue::Use(number), span);
            arms.push((vec![Test::Variant(variant)], self.out.close(span)));
        }
        self.out.push(Statement::Switch(subject, arms, None), span);
        Ok(())
    }

    /// A place that holds the value of `expr`, which later statements cannot change.
    pub(super) fn settled_place(&mut self, expr: &Expr) -> Result<Place> {
        Ok(match self.settled(expr)? {
            Operand::Move(place) => place,
            other => self.hold(other.ty().clone(), Rvalue::Use(other), expr.span),
        })
    }
}
