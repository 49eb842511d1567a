//! Scalars in Lambda. A scalar of up to 32 bits is a tagged int, and a wider scalar is a boxed
//! `i64`.
//!
//! An operation that takes more than one primitive is a small function, which the optimiser inlines.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use midspan_base::{
    Boxed, Comparison, Inline, IntOp, IntType, Layout, Literal, OverflowOp, Prim, Span,
};
use midspan_lambda::{Builder, Expr, FunctionOptions, Var};

use crate::arithmetic::Operation;
use crate::{Binary, Integer};

pub(super) fn is_wide(integer: Integer) -> bool {
    integer.bits() > 32
}

pub(super) fn constant(b: &Builder, number: i128, integer: Integer) -> Expr {
    if is_wide(integer) { b.boxed_i64(number as i64) } else { b.int(number as i64) }
}

pub(super) fn is_within(
    b: &Builder,
    value: Expr,
    range: &RangeInclusive<i128>,
    integer: Integer,
) -> Expr {
    let words = Words { b, integer };
    if range.is_empty() { b.int(0) } else { words.is_within(words.unbox(value), range) }
}

/// The functions that a unit has needed so far.
#[derive(Default)]
pub(super) struct Library(BTreeMap<Operation, (Var, Expr)>);

impl Library {
    pub(super) fn bindings(self) -> impl Iterator<Item = (Var, Expr)> {
        self.0.into_values()
    }

    pub(super) fn compute(&mut self, b: &Builder, operation: Operation, args: &[Expr]) -> Expr {
        match operation {
            Operation::Binary(op, integer, _)
                if !is_wide(integer)
                    && let Some(prim) = (Words { b, integer }).exact(op) =>
            {
                b.prim(prim, args.iter().copied())
            }
            Operation::Cast(from, to)
                if is_wide(from) == is_wide(to) && (is_wide(to) || fits(from, to)) =>
            {
                args[0]
            }
            _ => {
                let function = self
                    .0
                    .entry(operation)
                    .or_insert_with(|| define(&b.at(Span::NONE), operation, args.len()))
                    .0;
                b.apply(b.get(function), args.iter().copied())
            }
        }
    }
}

fn fits(from: Integer, to: Integer) -> bool {
    to.least() <= from.least() && from.greatest() <= to.greatest()
}

fn define(b: &Builder, operation: Operation, arity: usize) -> (Var, Expr) {
    let (name, from, second) = match operation {
        Operation::Binary(op, left, right) => {
            (format!("{left}.{op:?}").to_lowercase(), left, right)
        }
        Operation::Neg(integer) => (format!("{integer}.neg"), integer, integer),
        Operation::Cast(from, to) => (format!("{from}.as.{to}"), from, from),
    };
    let params: Vec<_> =
        ["a", "b"][..arity].iter().map(|&name| b.var(name, Layout::VALUE)).collect();
    let (words, others) = (Words { b, integer: from }, Words { b, integer: second });
    let (left, right) =
        (|| words.unbox(b.get(params[0])), || others.unbox(b.get(params[arity - 1])));
    let body = match operation {
        Operation::Cast(_, to) => {
            let into = Words { b, integer: to };
            into.boxed(into.wrap(words.convert(left(), into.ty())))
        }
        Operation::Neg(_) => words.checked(operation, IntOp::Sub, &|| words.literal(0), &left),
        Operation::Binary(op, ..) if let Some(prim) = words.exact(op) => {
            let result = b.prim(prim, [left(), right()]);
            if op.compares() { result } else { words.boxed(result) }
        }
        Operation::Binary(op, ..) => match words.int_op(op) {
            op if operation.overflow().is_none() => {
                words.boxed(words.wrap(words.apply(op, left(), right())))
            }
            op if op.is_shift() => {
                let shifted = words.apply(op, left(), others.convert(right(), IntType::Int));
                let is_long = others.compare(Comparison::UGe, right(), from.bits().into());
                words.unless(is_long, operation.overflow(), words.boxed(words.wrap(shifted)))
            }
            op if operation.by_zero().is_some() => words.divided(operation, op, &left, &right),
            op => words.checked(operation, op, &left, &right),
        },
    };
    let options = FunctionOptions::new().name(&*name).inline(Inline::Always);
    (b.var(name, Layout::VALUE), b.function_with(options, params.iter().copied(), body))
}

/// Makes an unboxed operand, anew for each use.
type Word<'a> = &'a dyn Fn() -> Expr;

/// Builds operations on the unboxed numbers of one integer type.
struct Words<'a> {
    b: &'a Builder,
    integer: Integer,
}

impl Words<'_> {
    fn ty(&self) -> IntType {
        if is_wide(self.integer) { IntType::I64 } else { IntType::Int }
    }

    fn literal(&self, number: i128) -> Expr {
        self.b.literal(Literal::integer(self.ty(), number as i64))
    }

    fn unbox(&self, value: Expr) -> Expr {
        if is_wide(self.integer) { self.b.prim(Prim::Unbox(Boxed::I64), [value]) } else { value }
    }

    fn boxed(&self, number: Expr) -> Expr {
        if is_wide(self.integer) { self.b.prim(Prim::Box(Boxed::I64), [number]) } else { number }
    }

    fn convert(&self, number: Expr, to: IntType) -> Expr {
        if self.ty() == to {
            number
        } else {
            self.b.prim(Prim::Convert(self.ty().as_num(), to.as_num()), [number])
        }
    }

    fn apply(&self, op: IntOp, left: Expr, right: Expr) -> Expr {
        self.b.prim(Prim::Int(self.ty(), op), [left, right])
    }

    fn compare(&self, comparison: Comparison, left: Expr, right: i128) -> Expr {
        self.b.prim(Prim::Compare(self.ty().as_num(), comparison), [left, self.literal(right)])
    }

    fn is_within(&self, number: Expr, range: &RangeInclusive<i128>) -> Expr {
        let offset = self.apply(IntOp::Sub, number, self.literal(*range.start()));
        self.compare(Comparison::ULe, offset, range.end() - range.start())
    }

    /// The number of this type that has the low bits of `number`.
    fn wrap(&self, number: Expr) -> Expr {
        let spare = || self.literal((self.ty().bits() - self.integer.bits()).into());
        match (is_wide(self.integer), self.integer.is_signed()) {
            (true, _) => number,
            (false, true) => {
                self.apply(IntOp::Shr, self.apply(IntOp::Shl, number, spare()), spare())
            }
            (false, false) => self.apply(IntOp::And, number, self.literal(self.integer.greatest())),
        }
    }

    /// `result`, or a panic if `fails`.
    fn unless(&self, fails: Expr, message: Option<&str>, result: Expr) -> Expr {
        self.b.if_else(fails, self.b.raise(self.b.bytes(message.unwrap_or_default())), result)
    }

    /// A sum, a difference or a product, with the panic of `operation`.
    fn checked(&self, operation: Operation, op: IntOp, left: Word, right: Word) -> Expr {
        let overflows = self.overflows(op, left, right);
        self.unless(overflows, operation.overflow(), self.boxed(self.apply(op, left(), right())))
    }

    /// A quotient or a remainder, with the panics of `operation`.
    fn divided(&self, operation: Operation, op: IntOp, left: Word, right: Word) -> Expr {
        let mut result = self.boxed(self.apply(op, left(), right()));
        if self.integer.is_signed() {
            let is_least = self.compare(Comparison::Eq, left(), self.integer.least());
            let is_minus_one = self.compare(Comparison::Eq, right(), -1);
            let overflows = self.b.if_else(is_least, is_minus_one, self.b.int(0));
            result = self.unless(overflows, operation.overflow(), result);
        }
        self.unless(self.compare(Comparison::Eq, right(), 0), operation.by_zero(), result)
    }

    /// Whether the exact sum, difference or product is outside the type.
    fn overflows(&self, op: IntOp, left: Word, right: Word) -> Expr {
        let test = match (op, self.integer.is_signed()) {
            (IntOp::Add, true) => OverflowOp::Add,
            (IntOp::Add, false) => OverflowOp::UAdd,
            (IntOp::Sub, true) => OverflowOp::Sub,
            (IntOp::Sub, false) => OverflowOp::USub,
            (_, true) => OverflowOp::Mul,
            (_, false) => OverflowOp::UMul,
        };
        let whole_word = || self.b.prim(Prim::Overflows(self.ty(), test), [left(), right()]);
        if is_wide(self.integer) {
            return whole_word();
        }
        let (least, greatest) = (self.integer.least(), self.integer.greatest());
        let result = self.apply(op, left(), right());
        let offset =
            if least == 0 { result } else { self.apply(IntOp::Sub, result, self.literal(least)) };
        let outside = self.compare(Comparison::UGt, offset, greatest - least);
        // Only this product can wrap round a tagged int, and so seem to be in range.
        if (self.integer, op) == (Integer::U32, IntOp::Mul) {
            self.b.if_else(whole_word(), self.b.int(1), outside)
        } else {
            outside
        }
    }

    /// The primitive that `op` is, if that never fails and needs no wrapping.
    fn exact(&self, op: Binary) -> Option<Prim> {
        let is_unsigned = is_wide(self.integer) && !self.integer.is_signed();
        let ordered = |signed, unsigned| if is_unsigned { unsigned } else { signed };
        let comparison = match op {
            Binary::And => return Some(Prim::Int(self.ty(), IntOp::And)),
            Binary::Or => return Some(Prim::Int(self.ty(), IntOp::Or)),
            Binary::Xor => return Some(Prim::Int(self.ty(), IntOp::Xor)),
            Binary::Eq => Comparison::Eq,
            Binary::Ne => Comparison::Ne,
            Binary::Lt => ordered(Comparison::Lt, Comparison::ULt),
            Binary::Le => ordered(Comparison::Le, Comparison::ULe),
            Binary::Gt => ordered(Comparison::Gt, Comparison::UGt),
            Binary::Ge => ordered(Comparison::Ge, Comparison::UGe),
            _ => return None,
        };
        Some(Prim::Compare(self.ty().as_num(), comparison))
    }

    /// The operation at the heart of any other.
    fn int_op(&self, op: Binary) -> IntOp {
        let is_unsigned = is_wide(self.integer) && !self.integer.is_signed();
        match (op, is_unsigned) {
            (Binary::Add | Binary::WrappingAdd, _) => IntOp::Add,
            (Binary::Sub | Binary::WrappingSub, _) => IntOp::Sub,
            (Binary::Mul | Binary::WrappingMul, _) => IntOp::Mul,
            (Binary::Div, false) => IntOp::Div,
            (Binary::Div, true) => IntOp::UDiv,
            (Binary::Rem, false) => IntOp::Rem,
            (Binary::Rem, true) => IntOp::URem,
            (Binary::Shl, _) => IntOp::Shl,
            (Binary::Shr, false) => IntOp::Shr,
            (Binary::Shr, true) => IntOp::UShr,
            _ => unreachable!("`{op}` is exact"),
        }
    }
}
