//! The least and greatest int that a primitive can give, whatever path led to it.

use midspan_base::{IntOp, IntType, Prim, Width};

/// Wide enough that sums and products of ints do not overflow.
pub(super) type Number = i128;

#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub(super) low: Number,
    pub(super) high: Number,
}

/// No object has this many fields or bytes.
const MAX_LENGTH: Number = 1 << 48;

impl Interval {
    pub(super) const ANY: Self = Self { low: -(1 << 62), high: (1 << 62) - 1 };

    pub(super) fn exactly(number: Number) -> Self {
        Self { low: number, high: number }
    }

    fn up_to(high: Number) -> Self {
        Self { low: 0, high }
    }

    /// The interval from the least to the greatest of `ends`, unless one of them would wrap.
    pub(super) fn spanning<const N: usize>(ends: [Number; N]) -> Option<Self> {
        let (low, high) = (ends.into_iter().min()?, ends.into_iter().max()?);
        (Self::ANY.low <= low && high <= Self::ANY.high).then_some(Self { low, high })
    }

    /// Of the result of `prim`, whose first and last operands lie in `a` and `b`.
    pub(super) fn of(prim: Prim, a: Self, b: Self) -> Option<Self> {
        match prim {
            Prim::Int(IntType::Int, op) => Self::of_arithmetic(op, a, b),
            Prim::Length | Prim::BytesLength | Prim::FindKey => Some(Self::up_to(MAX_LENGTH)),
            Prim::BytesGet(Width::U8) => Some(Self::up_to(u8::MAX.into())),
            Prim::BytesGet(Width::U16) | Prim::Tag => Some(Self::up_to(u16::MAX.into())),
            Prim::CountBits(ty, _) => Some(Self::up_to(ty.bits().into())),
            Prim::Compare(..) | Prim::Same | Prim::Is(_) | Prim::Overflows(..) => {
                Some(Self::up_to(1))
            }
            Prim::Order(_) | Prim::BytesOrder => Self::spanning([-1, 1]),
            _ => None,
        }
    }

    fn of_arithmetic(op: IntOp, a: Self, b: Self) -> Option<Self> {
        let count = Some(b.low).filter(|&count| count == b.high && (0..63).contains(&count));
        let natural = |it: Self| (it.low >= 0).then_some(it.high);
        match op {
            IntOp::Add => Self::spanning([a.low + b.low, a.high + b.high]),
            IntOp::Sub => Self::spanning([a.low - b.high, a.high - b.low]),
            IntOp::Mul => {
                Self::spanning([a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high])
            }
            IntOp::Div if b.low > 0 => Self::spanning([a.low / b.low, a.high / b.low, 0]),
            IntOp::Rem if b.low >= 0 && b.high > 0 => {
                Self::spanning([if a.low < 0 { 1 - b.high } else { 0 }, b.high - 1])
            }
            IntOp::And => natural(a).into_iter().chain(natural(b)).min().map(Self::up_to),
            IntOp::Or | IntOp::Xor => {
                let widest = natural(a)?.max(natural(b)?).cast_unsigned();
                Some(Self::up_to((widest + 1).next_power_of_two().cast_signed() - 1))
            }
            IntOp::Shl => Self::spanning([a.low << count?, a.high << count?]),
            IntOp::UShr if a.low < 0 => Self::spanning([0, ((1 << 63) - 1) >> count?]),
            IntOp::Shr | IntOp::UShr => Self::spanning([a.low >> count?, a.high >> count?]),
            IntOp::Div | IntOp::Rem | IntOp::UDiv | IntOp::URem => None,
        }
    }
}
