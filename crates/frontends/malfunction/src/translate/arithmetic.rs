//! Operators and conversions. They become primitives, except that bigints and the remainder of
//! floats need host functions.

use midspan::lambda::{
    Builder, Comparison, Expr, FloatOp, FloatUnary, IntOp, IntType, Layout, Literal, NumType, Prim,
};

use super::operand::{Operand, Rep};
use super::{Form, Translator};
use crate::error::Result;
use crate::hosts;
use crate::numeral::Type;

#[derive(Clone, Copy)]
enum Operator {
    Neg,
    Not,
    Binary(IntOp),
    Compare(Comparison),
    /// From this type.
    Convert(Type),
}

impl Operator {
    /// The operator that `name` spells, and the type in its suffix.
    fn parse(name: &str) -> Option<(Self, Type)> {
        if let Some(types) = name.strip_prefix("convert.") {
            let (from, to) = Type::split(types)?;
            return Some((Self::Convert(Type::from_suffix(from)?), to));
        }
        let (stem, ty) = Type::split(name).unwrap_or((name, Type::INT));
        let operator = match stem {
            "neg" => Self::Neg,
            "+" => Self::Binary(IntOp::Add),
            "-" => Self::Binary(IntOp::Sub),
            "*" => Self::Binary(IntOp::Mul),
            "/" => Self::Binary(IntOp::Div),
            "%" => Self::Binary(IntOp::Rem),
            "<" => Self::Compare(Comparison::Lt),
            ">" => Self::Compare(Comparison::Gt),
            "<=" => Self::Compare(Comparison::Le),
            ">=" => Self::Compare(Comparison::Ge),
            "==" => Self::Compare(Comparison::Eq),
            _ if ty == Type::F64 => return None,
            "not" => Self::Not,
            "&" => Self::Binary(IntOp::And),
            "|" => Self::Binary(IntOp::Or),
            "^" => Self::Binary(IntOp::Xor),
            "<<" => Self::Binary(IntOp::Shl),
            // A bigint has no top bit to shift zeros into.
            ">>" if ty != Type::Big => Self::Binary(IntOp::UShr),
            ">>" | "a>>" => Self::Binary(IntOp::Shr),
            _ => return None,
        };
        Some((operator, ty))
    }
}

fn as_int(ty: Type) -> Option<IntType> {
    if let Type::Fixed(ty) = ty { ty.as_int() } else { None }
}

fn call<const N: usize>(b: &Builder, name: &str, args: [Expr; N], result: Type) -> Expr {
    b.host(hosts::name(name), args, Rep::Bare(result).layout())
}

impl<'a> Translator<'a> {
    pub(super) fn arithmetic(&mut self, form: &Form<'a>) -> Result<Operand> {
        let Some((operator, ty)) = Operator::parse(form.head) else { return form.unknown() };
        let b = &form.b;
        let result = match operator {
            Operator::Neg => negate(b, ty, self.only(form, ty)?),
            Operator::Not => invert(b, ty, self.only(form, ty)?),
            Operator::Convert(from) => convert(b, from, ty, self.only(form, from)?),
            Operator::Binary(op) if op.is_shift() => binary(b, ty, op, self.shifted(form, ty)?),
            Operator::Binary(op) => binary(b, ty, op, self.both(form, ty)?),
            Operator::Compare(comparison) => {
                let test = compare(b, ty, comparison, self.both(form, ty)?);
                return Ok(Operand::bare(test, Type::INT));
            }
        };
        Ok(Operand::bare(result, ty))
    }

    fn only(&mut self, form: &Form<'a>, ty: Type) -> Result<Expr> {
        let [operand] = form.operands()?;
        self.expr(operand, ty)
    }

    fn both(&mut self, form: &Form<'a>, ty: Type) -> Result<[Expr; 2]> {
        let [left, right] = form.operands()?;
        Ok([self.expr(left, ty)?, self.expr(right, ty)?])
    }

    /// The operands of a shift. A count that Lambda would wrap is undefined in Malfunction.
    fn shifted(&mut self, form: &Form<'a>, ty: Type) -> Result<[Expr; 2]> {
        let (b, [number, count]) = (&form.b, form.operands()?);
        let (number, count) = (self.expr(number, ty)?, self.operand(count, Some(Rep::INT))?);
        let count = match as_int(ty) {
            Some(int) => count.below(b, int.bits().into(), "the count of this shift"),
            None => convert(b, Type::INT, Type::I64, count.coerce(b, Rep::INT)),
        };
        Ok([number, count])
    }
}

fn negate(b: &Builder, ty: Type, number: Expr) -> Expr {
    match as_int(ty) {
        Some(int) => binary(b, ty, IntOp::Sub, [b.literal(Literal::integer(int, 0)), number]),
        None if ty == Type::Big => call(b, "ibig.neg", [number], ty),
        None => b.prim(Prim::FloatUnary(FloatUnary::Neg), [number]),
    }
}

fn invert(b: &Builder, ty: Type, number: Expr) -> Expr {
    match as_int(ty) {
        Some(int) => binary(b, ty, IntOp::Xor, [number, b.literal(Literal::integer(int, -1))]),
        None => call(b, "ibig.not", [number], ty),
    }
}

fn binary(b: &Builder, ty: Type, op: IntOp, operands: [Expr; 2]) -> Expr {
    let prim = match (as_int(ty), ty, op) {
        (Some(int), ..) => Prim::Int(int, op),
        (_, Type::F64, IntOp::Add) => Prim::Float(FloatOp::Add),
        (_, Type::F64, IntOp::Sub) => Prim::Float(FloatOp::Sub),
        (_, Type::F64, IntOp::Mul) => Prim::Float(FloatOp::Mul),
        (_, Type::F64, IntOp::Div) => Prim::Float(FloatOp::Div),
        _ => return call(b, &format!("{}.{op}", ty.suffix()), operands, ty),
    };
    b.prim(prim, operands)
}

fn compare(b: &Builder, ty: Type, comparison: Comparison, operands: [Expr; 2]) -> Expr {
    match ty {
        Type::Fixed(ty) => b.prim(Prim::Compare(ty, comparison), operands),
        Type::Big => {
            let order = call(b, "ibig.order", operands, Type::INT);
            compare(b, Type::INT, comparison, [order, b.int(0)])
        }
    }
}

fn convert(b: &Builder, from: Type, to: Type, number: Expr) -> Expr {
    match (from, to) {
        // Nothing has checked yet that this is an int.
        (Type::INT, Type::INT) => binary(b, to, IntOp::Or, [number, b.int(0)]),
        _ if from == to => number,
        (Type::F64, Type::Big) => call(b, "ibig.of_f64", [number], to),
        (Type::Big, Type::F64) => call(b, "ibig.to_f64", [number], to),
        (_, Type::Big) => call(b, "ibig.of_i64", [convert(b, from, Type::I64, number)], to),
        (Type::Big, _) => convert(b, Type::I64, to, call(b, "ibig.to_i64", [number], Type::I64)),
        (Type::F64, Type::Fixed(to)) => truncate(b, to, number),
        (Type::Fixed(from), Type::Fixed(to)) => b.prim(Prim::Convert(from, to), [number]),
    }
}

/// A float's whole part. One that does not fit is undefined, where Lambda would wrap it.
fn truncate(b: &Builder, to: NumType, number: Expr) -> Expr {
    let bits = to.as_int().expect("a float converts to itself unchanged").bits();
    let above = (1u64 << (bits - 1)) as f64;
    let below = (-above - 1.0).min((-above).next_down());
    let float = b.temporary(Layout::F64);
    let is = |comparison, bound| {
        compare(b, Type::F64, comparison, [b.get(float), b.literal(Literal::float(bound))])
    };
    let fits = b.if_else(is(Comparison::Gt, below), is(Comparison::Lt, above), b.int(0));
    let whole = b.prim(Prim::Convert(NumType::F64, to), [b.get(float)]);
    let fault = b.invalid(format!("this float does not fit in an {to}"));
    b.let_in(float, number, b.if_else(fits, whole, fault))
}
