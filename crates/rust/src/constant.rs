//! Computes the scalar constants that patterns and discriminants need.

use midspan::borrows::{Binary, Integer, Unary};

use crate::tree::{Expr, Kind};
use crate::ty::{Head, Inference};
use crate::{Result, error};

/// The value of `expr`, if it is made of operators and scalars alone.
pub(crate) fn evaluate(expr: &Expr, types: &Inference) -> Result<Option<i128>> {
    let integer = match types.known(&expr.ty).head {
        Head::Int(integer) => integer,
        Head::Bool | Head::Char => Integer::U32,
        _ => return Ok(None),
    };
    let is_bool = |expr: &Expr| types.known(&expr.ty).head == Head::Bool;
    macro_rules! value {
        ($operand:expr) => {
            match evaluate($operand, types)? {
                Some(value) => value,
                None => return Ok(None),
            }
        };
    }
    let value = match &*expr.kind {
        Kind::Scalar(value) => Some(*value),
        Kind::Block(_, statements, Some(tail)) if statements.is_empty() => Some(value!(tail)),
        Kind::If(test, then, other) => Some(value!(if value!(test) == 1 { then } else { other })),
        Kind::Cast(operand) if !is_bool(expr) => Some(integer.wrap(value!(operand))),
        Kind::Unary(Unary::Neg, operand) => Some(-value!(operand)),
        Kind::Unary(_, operand) if is_bool(operand) => Some(1 - value!(operand)),
        Kind::Unary(_, operand) => Some(integer.wrap(!value!(operand))),
        Kind::Binary(op, left, right) => binary(*op, value!(left), value!(right), integer),
        _ => return Ok(None),
    };
    match value.filter(|&value| integer.wrap(value) == value) {
        None => error("this constant overflows, or divides by zero", expr.span),
        value => Ok(value),
    }
}

fn binary(op: Binary, left: i128, right: i128, integer: Integer) -> Option<i128> {
    let count = u32::try_from(right).ok().filter(|&count| count < integer.bits());
    Some(match op {
        Binary::Add => left + right,
        Binary::Sub => left - right,
        Binary::Mul => left.checked_mul(right)?,
        Binary::Div => left.checked_div(right)?,
        Binary::Rem => left.checked_rem(right)?,
        Binary::WrappingAdd => integer.wrap(left + right),
        Binary::WrappingSub => integer.wrap(left - right),
        Binary::WrappingMul => integer.wrap(left.wrapping_mul(right)),
        Binary::And => left & right,
        Binary::Or => left | right,
        Binary::Xor => left ^ right,
        Binary::Shl => integer.wrap(left << count?),
        Binary::Shr => left >> count?,
        Binary::Eq => (left == right).into(),
        Binary::Ne => (left != right).into(),
        Binary::Lt => (left < right).into(),
        Binary::Le => (left <= right).into(),
        Binary::Gt => (left > right).into(),
        Binary::Ge => (left >= right).into(),
        _ => return None,
    })
}
