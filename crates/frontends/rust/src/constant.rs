//! Computes the scalar constants that patterns and discriminants need.

use midspan::borrows::{Integer, Unary};

use crate::tree::{Expr, Kind};
use crate::ty::{Head, Inference};
use crate::{Result, error};

/// The value of `expr`, if it is made of operators and scalars alone.
pub(crate) fn evaluate(expr: &Expr, types: &Inference) -> Result<Option<i128>> {
    let integer_of = |expr: &Expr| match types.known(&expr.ty).head {
        Head::Int(integer) => Some(integer),
        Head::Bool | Head::Char => Some(Integer::U32),
        _ => None,
    };
    let Some(integer) = integer_of(expr) else { return Ok(None) };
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
        Kind::Binary(op, left, right) if let Some(ty) = integer_of(left) => {
            op.apply(ty, value!(left), value!(right))
        }
        _ => return Ok(None),
    };
    match value.filter(|&value| integer.wrap(value) == value) {
        None => error("this constant overflows, or divides by zero", expr.span),
        value => Ok(value),
    }
}
