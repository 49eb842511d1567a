//! Places, operands, and the expressions that end in one assignment or call.

use std::collections::BTreeMap;

use midspan::borrows::{Binary, Borrow, Label, Operand, Place, Rvalue, Statement, Type, Unary};
use midspan::{Span, descend};

use super::{Dest, Lowering};
use crate::items::{Role, Trait};
use crate::tree::{Expr, Kind};
use crate::ty::{Head, Ty};
use crate::{Result, error};

/// Whether `expr` needs no statement.
pub(super) fn is_direct(expr: &Expr) -> bool {
    match &*expr.kind {
        Kind::Field(base, _) | Kind::Deref(base) => is_direct(base),
        kind => matches!(kind, Kind::Var(_) | Kind::Scalar(_)),
    }
}

pub(super) fn is_scalar(ty: &Type) -> bool {
    matches!(ty, Type::Int(_) | Type::Bool | Type::Char)
}

impl Lowering<'_> {
    /// The place that `expr` denotes, or else a temporary that holds its value. The temporary
    /// belongs to the block `extends`, if that is given.
    pub(super) fn place(&mut self, expr: &Expr, extends: Option<Label>) -> Result<Place> {
        self.place_in(expr, extends, extends)
    }

    /// Like `place`, for a temporary of `block` whose own borrows are kept alive by `extends`.
    pub(super) fn place_in(
        &mut self,
        expr: &Expr,
        block: Option<Label>,
        extends: Option<Label>,
    ) -> Result<Place> {
        let place = match &*expr.kind {
            Kind::Var(var) => self.vars[var].clone(),
            Kind::Field(base, index) => {
                let base = descend(|| self.place_in(base, block, extends))?;
                self.out.field(base, 0, *index)
            }
            Kind::Deref(base) => {
                let base = descend(|| self.place_in(base, block, extends))?;
                self.out.deref(base)
            }
            _ => {
                let place = self.temporary(self.ty(&expr.ty), block, expr.span);
                self.store(expr, place.clone(), extends)?;
                place
            }
        };
        Ok(place.at(expr.span))
    }

    pub(super) fn has(&self, ty: &Ty, what: Trait) -> bool {
        self.items.implements(ty, what, &|ty| self.tree.types.known(ty))
    }

    /// Copies or moves out of `place`, as `ty` says.
    pub(super) fn read(&self, place: Place, ty: &Ty) -> Operand {
        if self.has(ty, Trait::Copy) { Operand::Copy(place) } else { Operand::Move(place) }
    }

    pub(super) fn operand(&mut self, expr: &Expr, extends: Option<Label>) -> Result<Operand> {
        if let Kind::Scalar(value) = *expr.kind {
            return Ok(Operand::Constant(value, self.ty(&expr.ty)));
        }
        if expr.is_place() {
            return self.place(expr, None).map(|place| self.read(place, &expr.ty));
        }
        self.place_in(expr, None, extends).map(Operand::Move)
    }

    /// An operand whose value later statements cannot change.
    fn settled_operand(&mut self, expr: &Expr, extends: Option<Label>) -> Result<Operand> {
        let operand = self.operand(expr, extends)?;
        if !expr.is_place() {
            return Ok(operand);
        }
        Ok(Operand::Move(self.hold(operand.ty().clone(), Rvalue::Use(operand), expr.span)))
    }

    /// Operands for `exprs`, evaluated in order. Each keeps its value even if `then` is evaluated
    /// before the operand is used.
    fn operands(
        &mut self,
        exprs: &[&Expr],
        then: Option<&Expr>,
        extends: Option<Label>,
    ) -> Result<Vec<Operand>> {
        let all: Vec<_> = exprs.iter().copied().chain(then).collect();
        // Even to read a place may end a borrow that an earlier operand goes through.
        let last = all.iter().rposition(|expr| !matches!(*expr.kind, Kind::Scalar(_))).unwrap_or(0);
        let operand = |(index, expr): (usize, &&Expr)| match index < last {
            true => self.settled_operand(expr, extends),
            false => self.operand(expr, extends),
        };
        exprs.iter().enumerate().map(operand).collect()
    }

    fn pair(&mut self, first: &Expr, second: &Expr) -> Result<[Operand; 2]> {
        Ok(self.operands(&[first, second], None, None)?.try_into().expect("there are two"))
    }

    /// Lowers an expression that has no control flow of its own.
    pub(super) fn compute(&mut self, expr: &Expr, dest: &Dest) -> Result<()> {
        let span = expr.span;
        let value = match &*expr.kind {
            Kind::Assign(place, value) => return self.assignment(place, value, span),
            Kind::Update(op, place, value) => {
                let [value] = self.operands(&[value], Some(place), None)?.try_into().expect("one");
                let place = self.place(place, None)?;
                self.assign(place.clone(), Rvalue::Binary(*op, Operand::Copy(place), value), span);
                return Ok(());
            }
            Kind::Swap(left, right) => {
                let [left, right] = self.pair(left, right)?.map(|it| self.target(it, span));
                self.out.push(Statement::Swap(left, right), span);
                return Ok(());
            }
            Kind::Call(id, types, args) => {
                let args = self.operands(&args.iter().collect::<Vec<_>>(), None, None)?;
                let types = types.iter().map(|ty| self.ty(ty)).collect();
                let callee = self.ids.functions[id.0].expect("what is called has a body");
                let call = Statement::Call(self.destination(expr, dest), callee, types, args);
                self.out.push(call, span);
                return Ok(());
            }
            Kind::Aggregate(_, fields, None) if fields.is_empty() && dest.place.is_none() => {
                return Ok(());
            }
            _ => self.rvalue(expr, dest.extends)?,
        };
        let place = self.destination(expr, dest);
        self.assign(place, value, span);
        Ok(())
    }

    fn destination(&mut self, expr: &Expr, dest: &Dest) -> Place {
        dest.place.clone().unwrap_or_else(|| self.temporary(self.ty(&expr.ty), None, expr.span))
    }

    fn rvalue(&mut self, expr: &Expr, extends: Option<Label>) -> Result<Rvalue> {
        Ok(match &*expr.kind {
            Kind::Borrow(Borrow::Shared, value) if self.is_constant(value) => {
                Rvalue::Promote(self.operand(value, None)?)
            }
            Kind::Borrow(borrow, place) => Rvalue::Borrow(*borrow, self.place(place, extends)?),
            Kind::Clone(place) => Rvalue::Use(Operand::Copy(self.place(place, None)?)),
            Kind::Aggregate(variant, fields, base) => {
                Rvalue::Aggregate(*variant, self.fields(fields, base.as_ref(), extends)?)
            }
            Kind::Unary(op, operand) => {
                if *op == Unary::Neg
                    && matches!(self.ty(&expr.ty), Type::Int(it) if !it.is_signed())
                {
                    return error("an unsigned number cannot be negated", expr.span);
                }
                Rvalue::Unary(*op, self.operand(operand, None)?)
            }
            Kind::Binary(op, left, right) if !is_scalar(&self.ty(&left.ty)) => {
                self.comparison(*op, left, right, expr.span)?
            }
            Kind::Binary(op, left, right) => {
                let [left, right] = self.pair(left, right)?;
                Rvalue::Binary(*op, left, right)
            }
            Kind::Cast(operand) => Rvalue::Cast(self.operand(operand, None)?),
            Kind::Replace(target, value) => {
                let [target, value] = self.pair(target, value)?;
                let value = self.hold(value.ty().clone(), Rvalue::Use(value), expr.span);
                let target = self.target(target, expr.span);
                self.out.push(Statement::Swap(target, value.clone()), expr.span);
                Rvalue::Use(Operand::Move(value))
            }
            _ => Rvalue::Use(self.operand(expr, None)?),
        })
    }

    /// What a mutable reference points to, once it has been handed over as to a function.
    fn target(&mut self, reference: Operand, span: Span) -> Place {
        let reference = self.hold(reference.ty().clone(), Rvalue::Use(reference), span);
        self.out.deref(reference)
    }

    fn fields(
        &mut self,
        given: &[(u32, Expr)],
        base: Option<&Expr>,
        extends: Option<Label>,
    ) -> Result<Vec<Operand>> {
        let exprs: Vec<_> = given.iter().map(|(_, expr)| expr).collect();
        let operands = self.operands(&exprs, base, extends)?;
        let mut fields: BTreeMap<_, _> =
            given.iter().map(|&(index, _)| index).zip(operands).collect();
        if let Some(base) = base
            && let ty = self.tree.types.known(&base.ty)
            && let Head::Data(id) = ty.head
        {
            let base = self.place(base, None)?;
            for (index, (_, field)) in (0..).zip(&self.items.data[id.0].variants[0].fields) {
                let place = self.out.field(base.clone(), 0, index);
                fields
                    .entry(index)
                    .or_insert_with(|| self.read(place, &field.substitute(&ty.args)));
            }
        }
        Ok(fields.into_values().collect())
    }

    fn assignment(&mut self, place: &Expr, value: &Expr, span: Span) -> Result<()> {
        let is_one_step = !matches!(
            *value.kind,
            Kind::Block(..) | Kind::If(..) | Kind::Match(..) | Kind::Loop(..)
        );
        if is_one_step && is_direct(place) {
            let place = self.place(place, None)?;
            return self.store(value, place, None);
        }
        let value = self.settled_operand(value, None)?;
        let place = self.place(place, None)?;
        self.assign(place, Rvalue::Use(value), span);
        Ok(())
    }

    /// Whether rustc would promote a shared borrow of `expr`.
    fn is_constant(&self, expr: &Expr) -> bool {
        match &*expr.kind {
            Kind::Scalar(_) => true,
            Kind::Call(id, ..) => self.items.functions[id.0].role == Role::Constant,
            Kind::Unary(_, part)
            | Kind::Cast(part)
            | Kind::Field(part, _)
            | Kind::Borrow(Borrow::Shared, part) => self.is_constant(part),
            Kind::Binary(Binary::Div | Binary::Rem, left, right) => {
                self.is_constant(left) && matches!(*right.kind, Kind::Scalar(_))
            }
            Kind::Binary(_, left, right) => self.is_constant(left) && self.is_constant(right),
            Kind::Aggregate(_, fields, None) => {
                self.tree.types.known(&expr.ty).head != Head::Box
                    && fields.iter().all(|(_, field)| self.is_constant(field))
            }
            _ => false,
        }
    }
}
