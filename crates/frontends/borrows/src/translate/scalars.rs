//! Operations on scalars, and their panics. A scalar of up to 32 bits is a tagged int, and a wider
//! scalar is an unboxed `i64`.

use std::ops::RangeInclusive;

use midspan_base::{Comparison, IntOp, IntType, Literal, OverflowOp, Prim};
use midspan_lambda::{Builder, Expr};

use super::code::{Atom, Code};
use super::shapes::Word;
use crate::arithmetic::Operation;
use crate::{Binary, Integer};

fn is_wide(integer: Integer) -> bool {
    Word::of(integer) == Word::Wide
}

/// Whether `scalar` is in one of `ranges`, none of which is empty.
pub(super) fn is_among(
    code: &Code,
    scalar: Atom,
    integer: Integer,
    ranges: &[RangeInclusive<i128>],
) -> Expr {
    let (b, words) = (&code.b, Words { b: &code.b, integer });
    let tests = ranges.iter().map(|range| words.is_within(code.get(scalar), range));
    tests.reduce(|earlier, test| b.if_else(earlier, b.int(1), test)).unwrap_or_else(|| b.int(0))
}

/// The result of `operation`. An operation of one operand ignores `right`.
pub(super) fn compute(code: &mut Code, operation: Operation, left: Atom, right: Atom) -> Atom {
    let (operation, right) = without_division(operation, right).unwrap_or((operation, right));
    let result = expression(code, operation, &|| code.get(left), &|| code.get(right));
    code.bind(Word::of(operation.result()), result)
}

/// A shift or a mask for an unsigned division of 64 bits by a power of two. Lambda's optimiser does
/// this only for tagged ints.
fn without_division(operation: Operation, divisor: Atom) -> Option<(Operation, Atom)> {
    let (Operation::Binary(op, integer, _), Atom::Wide(divisor @ 1..)) = (operation, divisor)
    else {
        return None;
    };
    let (op, right) = match op {
        _ if integer.is_signed() || divisor.count_ones() != 1 => return None,
        Binary::Div => (Binary::Shr, divisor.trailing_zeros().into()),
        Binary::Rem => (Binary::And, divisor - 1),
        _ => return None,
    };
    Some((Operation::Binary(op, integer, integer), Atom::Wide(right)))
}

fn expression(code: &Code, operation: Operation, left: Input, right: Input) -> Expr {
    let b = &code.b;
    let (op, words, others) = match operation {
        Operation::Cast(from, to) => {
            let into = Words { b, integer: to };
            let number = Words { b, integer: from }.convert(left(), into.ty());
            let fits = to.least() <= from.least() && from.greatest() <= to.greatest();
            return if fits { number } else { into.wrap(number) };
        }
        Operation::Neg(integer) => {
            let words = Words { b, integer };
            return words.checked(operation, IntOp::Sub, &|| words.literal(0), left);
        }
        Operation::Binary(op, integer, second) => {
            (op, Words { b, integer }, Words { b, integer: second })
        }
    };
    if let Some(prim) = words.exact(op) {
        return b.prim(prim, [left(), right()]);
    }
    match words.int_op(op) {
        op if operation.overflow().is_none() => words.wrap(words.apply(op, left(), right())),
        op if op.is_shift() => {
            let shifted = words.apply(op, left(), others.convert(right(), IntType::Int));
            let is_long = others.compare(Comparison::UGe, right(), words.integer.bits().into());
            let result = if op == IntOp::Shl { words.wrap(shifted) } else { shifted };
            words.unless(is_long, operation.overflow(), result)
        }
        op if operation.by_zero().is_some() => words.divided(operation, op, left, right),
        op => words.checked(operation, op, left, right),
    }
}

/// Makes an operand, anew for each use.
type Input<'a> = &'a dyn Fn() -> Expr;

/// Builds operations on the numbers of one integer type.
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
        if range.start() == range.end() {
            return self.compare(Comparison::Eq, number, *range.start());
        }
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
    fn checked(&self, operation: Operation, op: IntOp, left: Input, right: Input) -> Expr {
        let overflows = self.overflows(op, left, right);
        self.unless(overflows, operation.overflow(), self.apply(op, left(), right()))
    }

    /// A quotient or a remainder, with the panics of `operation`.
    fn divided(&self, operation: Operation, op: IntOp, left: Input, right: Input) -> Expr {
        let mut result = self.apply(op, left(), right());
        if self.integer.is_signed() {
            let is_least = self.compare(Comparison::Eq, left(), self.integer.least());
            let is_minus_one = self.compare(Comparison::Eq, right(), -1);
            let overflows = self.b.if_else(is_least, is_minus_one, self.b.int(0));
            result = self.unless(overflows, operation.overflow(), result);
        }
        self.unless(self.compare(Comparison::Eq, right(), 0), operation.by_zero(), result)
    }

    /// Whether the exact sum, difference or product is outside the type.
    fn overflows(&self, op: IntOp, left: Input, right: Input) -> Expr {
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
