//! What each operation on scalars gives, when it panics, and the messages of failed bounds checks.

use crate::{Binary, Integer, Type, Unary};

/// An operation, with the types that it works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Operation {
    Binary(Binary, Integer, Integer),
    Neg(Integer),
    Cast(Integer, Integer),
}

/// The integer type that holds a scalar of type `ty`.
pub(crate) fn integer(ty: &Type) -> Integer {
    ty.scalar().expect("the operands are typed as scalars")
}

impl Binary {
    /// What it gives for a first operand of type `ty`, so that a front-end can compute constants.
    /// It is `None` if a run would panic, or an operand is out of range. A `bool` is 0 or 1.
    ///
    /// ```
    /// use midspan::borrows::{Binary, Integer};
    ///
    /// assert_eq!(Binary::WrappingAdd.apply(Integer::U8, 200, 100), Some(44));
    /// assert_eq!(Binary::Add.apply(Integer::U8, 200, 100), None);
    /// ```
    pub fn apply(self, ty: Integer, left: i128, right: i128) -> Option<i128> {
        if ty.wrap(left) != left || ty.wrap(right) != right {
            return None;
        }
        Operation::Binary(self, ty, ty).apply(left, right).ok()
    }
}

impl Operation {
    /// The operation that `op` is on `ty`, and its second operand if it has one.
    pub(crate) fn unary(op: Unary, ty: &Type) -> (Self, Option<i128>) {
        let of = integer(ty);
        match op {
            Unary::Neg => (Self::Neg(of), None),
            Unary::Not => (
                Self::Binary(Binary::Xor, of, of),
                Some(if *ty == Type::Bool { 1 } else { of.wrap(-1) }),
            ),
        }
    }

    pub(crate) fn result(self) -> Integer {
        match self {
            Self::Binary(op, ..) if op.compares() => Integer::U8,
            Self::Binary(_, result, _) | Self::Neg(result) | Self::Cast(_, result) => result,
        }
    }

    /// The message of its panic on overflow, if it has one.
    pub(crate) fn overflow(self) -> Option<&'static str> {
        Some(match self {
            Self::Neg(_) => "attempt to negate with overflow",
            Self::Binary(Binary::Add, ..) => "attempt to add with overflow",
            Self::Binary(Binary::Sub, ..) => "attempt to subtract with overflow",
            Self::Binary(Binary::Mul, ..) => "attempt to multiply with overflow",
            Self::Binary(Binary::Div, ..) => "attempt to divide with overflow",
            Self::Binary(Binary::Rem, ..) => "attempt to calculate the remainder with overflow",
            Self::Binary(Binary::Shl, ..) => "attempt to shift left with overflow",
            Self::Binary(Binary::Shr, ..) => "attempt to shift right with overflow",
            _ => return None,
        })
    }

    /// The message of its panic for a second operand of 0, if it has one.
    pub(crate) fn by_zero(self) -> Option<&'static str> {
        match self {
            Self::Binary(Binary::Div, ..) => Some("attempt to divide by zero"),
            Self::Binary(Binary::Rem, ..) => {
                Some("attempt to calculate the remainder with a divisor of zero")
            }
            _ => None,
        }
    }

    /// The result, or the message of the panic. An operation of one operand ignores `b`.
    pub(crate) fn apply(self, a: i128, b: i128) -> Result<i128, &'static str> {
        if let Some(message) = self.by_zero().filter(|_| b == 0) {
            return Err(message);
        }
        let ty = self.result();
        let fitting = |exact: i128| Some(exact).filter(|&exact| ty.wrap(exact) == exact);
        let count = || u32::try_from(b).ok().filter(|&count| count < ty.bits());
        let result = match self {
            Self::Neg(_) => fitting(-a),
            Self::Cast(..) => Some(ty.wrap(a)),
            Self::Binary(op, ..) => match op {
                Binary::Add => fitting(a + b),
                Binary::Sub => fitting(a - b),
                Binary::Mul => a.checked_mul(b).and_then(fitting),
                Binary::Div => fitting(a / b),
                Binary::Rem => fitting(a / b).map(|_| a % b),
                Binary::WrappingAdd => Some(ty.wrap(a + b)),
                Binary::WrappingSub => Some(ty.wrap(a - b)),
                Binary::WrappingMul => Some(ty.wrap(a.wrapping_mul(b))),
                Binary::And => Some(a & b),
                Binary::Or => Some(a | b),
                Binary::Xor => Some(a ^ b),
                Binary::Shl => count().map(|count| ty.wrap(a << count)),
                Binary::Shr => count().map(|count| a >> count),
                Binary::Eq => Some((a == b).into()),
                Binary::Ne => Some((a != b).into()),
                Binary::Lt => Some((a < b).into()),
                Binary::Le => Some((a <= b).into()),
                Binary::Gt => Some((a > b).into()),
                Binary::Ge => Some((a >= b).into()),
            },
        };
        result.ok_or_else(|| self.overflow().expect("only such an operation can fail"))
    }
}

/// The message of the panic for an array or a slice that is too long to be made.
pub(crate) const CAPACITY_OVERFLOW: &str = "capacity overflow";

/// The ways to miss the elements of an array or a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bounds {
    /// The message has the length and the index.
    Index,
    /// It has the start of the range, and the length.
    Start,
    /// It has the end of the range, and the length.
    End,
    /// It has the start and the end.
    Order,
}

impl Bounds {
    /// The text before each of the two numbers of the message.
    pub(crate) fn texts(self) -> [&'static str; 2] {
        match self {
            Self::Index => ["index out of bounds: the len is ", " but the index is "],
            Self::Start => ["range start index ", " out of range for slice of length "],
            Self::End => ["range end index ", " out of range for slice of length "],
            Self::Order => ["slice index starts at ", " but ends at "],
        }
    }

    pub(crate) fn message(self, first: u64, second: u64) -> String {
        let [before, between] = self.texts();
        format!("{before}{first}{between}{second}")
    }
}
