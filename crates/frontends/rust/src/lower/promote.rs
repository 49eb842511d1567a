//! Borrows of constant expressions, which rustc promotes to values that live for ever.

use midspan::borrows::{Binary, Borrow, Integer, Operand, Place, Rvalue, Statement, Type};
use midspan::descend;
use midspan::lambda::Mutability;

use super::{Lowering, Purpose};
use crate::Result;
use crate::tree::{Expr, Kind};
use crate::types::Head;

/// Whether `expr` can be computed before the program runs, without fail.
fn is_constant(expr: &Expr) -> bool {
    descend(|| match &*expr.kind {
        Kind::Scalar(_) | Kind::Bytes(_) | Kind::Generic(_) | Kind::Constant(..) => true,
        Kind::Name => true,
        Kind::Unary(_, part) | Kind::Cast(part) | Kind::Field(part, _) => is_constant(part),
        Kind::Extended(part) | Kind::Annotated(part, _) | Kind::Repeat(part) => is_constant(part),
        Kind::Unsize(part) | Kind::Reify(part) => is_constant(part),
        Kind::Borrow(Borrow::Shared, place) => match &*place.kind {
            Kind::Deref(pointer) => is_constant(pointer),
            _ => is_constant(place),
        },
        Kind::Binary(Binary::Div | Binary::Rem, left, right) => {
            let is_safe = |divisor| !matches!(divisor, 0 | -1);
            is_constant(left)
                && (matches!(*right.kind, Kind::Constant(..))
                    || matches!(*right.kind, Kind::Scalar(divisor) if is_safe(divisor)))
        }
        Kind::Binary(_, left, right) => is_constant(left) && is_constant(right),
        Kind::Index(base, index) => matches!(*index.kind, Kind::Scalar(_)) && is_constant(base),
        Kind::Aggregate(_, fields, base) => {
            fields.iter().map(|(_, field)| field).chain(base).all(is_constant)
        }
        Kind::Block(None, statements, Some(tail), _) => statements.is_empty() && is_constant(tail),
        _ => false,
    })
}

impl Lowering<'_, '_, '_> {
    /// Whether this borrow of `value`, or of a part of it, lives for ever. `value` is not a place.
    pub(super) fn is_promoted(&self, borrow: Borrow, value: &Expr) -> bool {
        match borrow {
            Borrow::Shared => self.is_constant || is_constant(value),
            Borrow::Mutable | Borrow::TwoPhase => {
                let is_empty =
                    value.ty.head == Head::Array && value.ty.args[1].head == Head::Const(0);
                is_empty && is_constant(value)
            }
            _ => false,
        }
    }

    /// The place of a promoted `value`.
    pub(super) fn promote(&mut self, borrow: Borrow, value: &Expr) -> Result<Place> {
        let (span, is_shared) = (value.span, borrow == Borrow::Shared);
        if is_shared && let Some(place) = self.stored(value)? {
            return Ok(place);
        }
        let mutability = if is_shared { Mutability::Immutable } else { Mutability::Mutable };
        let reference = value.ty.clone().reference(mutability);
        let ty = self.ty(&reference, span)?;
        let pointer = if let Purpose::Check(template) = &mut self.purpose {
            let pointer = self.out.local(self.home, ty, span);
            template.conjure(&mut self.out, &reference, pointer.clone(), span)?;
            if !is_constant(value) {
                self.lower(value, None)?;
            }
            pointer
        } else if is_shared {
            let operand = self.operand(value)?;
            self.hold(ty, Rvalue::Promote(operand), span)
        } else {
            // Only a shared reference can be promoted, but what a box holds lives long enough.
            let operand = self.operand(value)?;
            let ty = Type::Box(operand.ty().clone().into());
            self.hold(ty, Rvalue::Aggregate(0, vec![operand]), span)
        };
        Ok(self.out.deref(pointer))
    }

    /// The place of `value`, if it is a constant that a run computes once. It must not be changed
    /// or moved from.
    pub(super) fn stored(&mut self, value: &Expr) -> Result<Option<Place>> {
        let (Kind::Constant(id, args), Purpose::Run(instances), false) =
            (&*value.kind, &mut self.purpose, value.ty.head.is_scalar())
        else {
            return Ok(None);
        };
        let (span, reference) = (value.span, value.ty.clone().reference(Mutability::Immutable));
        let function = instances.stored(self.out.builder(), *id, args, &value.ty, span)?;
        let pointer = self.ty(&reference, span).map(|ty| self.temporary(ty, span))?;
        self.out.push(Statement::Call(pointer.clone(), function, Vec::new(), Vec::new()), span);
        Ok(Some(self.out.deref(pointer)))
    }

    /// Computes `whole`, which is a reference to an array of these bytes.
    pub(super) fn byte_array(&mut self, bytes: &[u8], whole: &Expr, to: Place) -> Result<()> {
        let byte = Type::Int(Integer::U8);
        let elements = bytes.iter().map(|&it| Operand::Constant(it.into(), byte.clone())).collect();
        let ty = Type::Array(byte.into(), bytes.len() as u64);
        let array = self.hold(ty, Rvalue::Aggregate(0, elements), whole.span);
        self.assign(to, Rvalue::Promote(Operand::Move(array)), whole.span);
        Ok(())
    }

    /// Computes `whole`, which is an array of copies of `element`.
    pub(super) fn repeat(&mut self, element: &Expr, whole: &Expr, to: Place) -> Result<()> {
        // A constant may be repeated even if its type cannot be copied.
        if let (Kind::Constant(..), Purpose::Check(template)) = (&*element.kind, &mut self.purpose)
        {
            return template.conjure(&mut self.out, &whole.ty, to, whole.span);
        }
        let operand = self.operand(element)?;
        self.assign(to, Rvalue::Repeat(operand), whole.span);
        Ok(())
    }
}
