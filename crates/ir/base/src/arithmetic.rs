//! The meaning of every operation on numbers. Engines and the optimiser all compute through these.
//!
//! An integer of any type is passed as an `i64`, untagged and sign-extended from its width.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::{Kind, keywords};

keywords! {
    /// The integer types.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum IntType {
        /// The tagged 63-bit int.
        Int = "int",
        /// Unboxed, 32 bits.
        I32 = "i32",
        /// Unboxed, 64 bits.
        I64 = "i64",
    }

    /// The number types.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum NumType {
        /// The tagged 63-bit int.
        Int = "int",
        /// An unboxed 32-bit integer.
        I32 = "i32",
        /// An unboxed 64-bit integer.
        I64 = "i64",
        /// An unboxed float.
        F64 = "f64",
    }

    /// Binary integer operations. All wrap. A shift's count is a tagged int, taken modulo 64
    /// (32 for `i32`). Division by zero is undefined.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum IntOp {
        /// Sum.
        Add = "add",
        /// Difference.
        Sub = "sub",
        /// Product.
        Mul = "mul",
        /// Signed quotient, rounded towards zero.
        Div = "div",
        /// Signed remainder, with the sign of the dividend.
        Rem = "rem",
        /// Unsigned quotient.
        UDiv = "udiv",
        /// Unsigned remainder.
        URem = "urem",
        /// Bitwise and.
        And = "and",
        /// Bitwise or.
        Or = "or",
        /// Bitwise exclusive or.
        Xor = "xor",
        /// Left shift.
        Shl = "shl",
        /// Right shift that copies the sign.
        Shr = "shr",
        /// Right shift that brings in zeros.
        UShr = "ushr",
    }

    /// Tests of whether an operation's exact result does not fit its type.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum OverflowOp {
        /// Signed sum.
        Add = "add_overflows",
        /// Signed difference.
        Sub = "sub_overflows",
        /// Signed product.
        Mul = "mul_overflows",
        /// Unsigned sum.
        UAdd = "uadd_overflows",
        /// Unsigned difference.
        USub = "usub_overflows",
        /// Unsigned product.
        UMul = "umul_overflows",
    }

    /// Comparisons. On floats, an unsigned comparison is also true if an operand is a NaN. Of the
    /// other comparisons, only `Ne` is true for a NaN.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum Comparison {
        /// Equal.
        Eq = "eq",
        /// Not equal.
        Ne = "ne",
        /// Less.
        Lt = "lt",
        /// Less or equal.
        Le = "le",
        /// Greater.
        Gt = "gt",
        /// Greater or equal.
        Ge = "ge",
        /// Unsigned less.
        ULt = "ult",
        /// Unsigned less or equal.
        ULe = "ule",
        /// Unsigned greater.
        UGt = "ugt",
        /// Unsigned greater or equal.
        UGe = "uge",
    }

    /// Binary float operations, as in IEEE 754. If both operands are NaNs, the result comes from
    /// the first.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum FloatOp {
        /// Sum.
        Add = "add",
        /// Difference.
        Sub = "sub",
        /// Product.
        Mul = "mul",
        /// Quotient.
        Div = "div",
    }

    /// Unary float operations.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum FloatUnary {
        /// Flips the sign.
        Neg = "neg",
        /// Clears the sign.
        Abs = "abs",
        /// Square root.
        Sqrt = "sqrt",
        /// Rounds to the nearest 32-bit float.
        RoundToSingle = "round_to_f32",
    }

    /// What to count among the bits of an integer.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum BitCount {
        /// The bits that are 1.
        Ones = "count_ones",
        /// The zeros above the highest 1.
        LeadingZeros = "leading_zeros",
        /// The zeros below the lowest 1.
        TrailingZeros = "trailing_zeros",
    }
}

impl IntType {
    /// The width.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Int => 63,
            Self::I32 => 32,
            Self::I64 => 64,
        }
    }

    /// The low bits of `number`, sign-extended.
    #[inline]
    pub const fn wrap(self, number: i64) -> i64 {
        let spare = 64 - self.bits();
        (number << spare) >> spare
    }

    /// The low bits of `number`, zero-extended.
    #[inline]
    #[doc(hidden)]
    pub const fn unsigned(self, number: i64) -> u64 {
        number as u64 & (u64::MAX >> (64 - self.bits()))
    }

    /// This type among the number types.
    pub const fn as_num(self) -> NumType {
        match self {
            Self::Int => NumType::Int,
            Self::I32 => NumType::I32,
            Self::I64 => NumType::I64,
        }
    }

    /// The kind of word that holds it.
    pub const fn kind(self) -> Kind {
        self.as_num().kind()
    }

    /// `number` with its bytes reversed. For the tagged int, that is its low two bytes alone.
    #[inline]
    #[doc(hidden)]
    pub const fn swap_bytes(self, number: i64) -> i64 {
        match self {
            Self::Int => (number as u16).swap_bytes() as i64,
            Self::I32 => (number as i32).swap_bytes() as i64,
            Self::I64 => number.swap_bytes(),
        }
    }
}

impl NumType {
    /// This type among the integer types.
    pub const fn as_int(self) -> Option<IntType> {
        match self {
            Self::Int => Some(IntType::Int),
            Self::I32 => Some(IntType::I32),
            Self::I64 => Some(IntType::I64),
            Self::F64 => None,
        }
    }

    /// The kind of word that holds it.
    pub const fn kind(self) -> Kind {
        match self {
            Self::Int => Kind::Value,
            Self::I32 => Kind::I32,
            Self::I64 => Kind::I64,
            Self::F64 => Kind::F64,
        }
    }

    /// Converts a number of this type, with floats as their bits. Integers wrap. A float is
    /// rounded towards zero and saturated to 64 bits (NaN gives 0), and then wraps.
    #[inline]
    #[doc(hidden)]
    pub const fn convert(self, to: Self, bits: i64) -> i64 {
        match (self.as_int(), to.as_int()) {
            (Some(_), Some(to)) => to.wrap(bits),
            (Some(_), None) => (bits as f64).to_bits() as i64,
            (None, Some(to)) => to.wrap(f64::from_bits(bits as u64) as i64),
            (None, None) => bits,
        }
    }
}

impl IntOp {
    /// Whether the second operand is a count of bits.
    pub const fn is_shift(self) -> bool {
        match self {
            Self::Shl | Self::Shr | Self::UShr => true,
            Self::Add | Self::Sub | Self::Mul | Self::And | Self::Or | Self::Xor => false,
            Self::Div | Self::Rem | Self::UDiv | Self::URem => false,
        }
    }

    /// Whether the operands may be exchanged.
    #[doc(hidden)]
    pub const fn commutes(self) -> bool {
        match self {
            Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor => true,
            Self::Sub | Self::Div | Self::Rem | Self::UDiv | Self::URem => false,
            Self::Shl | Self::Shr | Self::UShr => false,
        }
    }

    /// The result, or `None` for a division by zero.
    #[inline]
    #[doc(hidden)]
    pub const fn apply(self, ty: IntType, a: i64, b: i64) -> Option<i64> {
        let count = b as u32 % ty.bits().next_power_of_two();
        Some(ty.wrap(match self {
            Self::Div | Self::Rem | Self::UDiv | Self::URem if b == 0 => return None,
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div => a.wrapping_div(b),
            Self::Rem => a.wrapping_rem(b),
            Self::UDiv => (ty.unsigned(a) / ty.unsigned(b)) as i64,
            Self::URem => (ty.unsigned(a) % ty.unsigned(b)) as i64,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a << count,
            Self::Shr => a >> count,
            Self::UShr => (ty.unsigned(a) >> count) as i64,
        }))
    }
}

#[doc(hidden)]
impl OverflowOp {
    /// Whether the exact result is outside `ty`.
    #[inline]
    pub fn apply(self, ty: IntType, a: i64, b: i64) -> bool {
        let signed = |exact: Option<i64>| exact.is_none_or(|n| ty.wrap(n) != n);
        let unsigned = |exact: Option<u64>| exact.is_none_or(|n| ty.unsigned(n as i64) != n);
        match self {
            Self::Add => signed(a.checked_add(b)),
            Self::Sub => signed(a.checked_sub(b)),
            Self::Mul => signed(a.checked_mul(b)),
            Self::UAdd => unsigned(ty.unsigned(a).checked_add(ty.unsigned(b))),
            Self::USub => unsigned(ty.unsigned(a).checked_sub(ty.unsigned(b))),
            Self::UMul => unsigned(ty.unsigned(a).checked_mul(ty.unsigned(b))),
        }
    }
}

impl Comparison {
    /// Whether this is one of the four unsigned comparisons.
    #[doc(hidden)]
    pub const fn is_unsigned(self) -> bool {
        match self {
            Self::ULt | Self::ULe | Self::UGt | Self::UGe => true,
            Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge => false,
        }
    }

    /// Compares numbers of type `ty`, with floats as their bits.
    #[inline]
    #[doc(hidden)]
    pub fn apply(self, ty: NumType, a: i64, b: i64) -> bool {
        let unsigned = self.is_unsigned();
        // Sign extension keeps the unsigned order, so the width does not matter.
        let order = match ty {
            NumType::F64 => f64::from_bits(a as u64).partial_cmp(&f64::from_bits(b as u64)),
            NumType::Int | NumType::I32 | NumType::I64 => {
                Some(if unsigned { (a as u64).cmp(&(b as u64)) } else { a.cmp(&b) })
            }
        };
        let Some(order) = order else { return unsigned || self == Self::Ne };
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt | Self::ULt => order.is_lt(),
            Self::Le | Self::ULe => order.is_le(),
            Self::Gt | Self::UGt => order.is_gt(),
            Self::Ge | Self::UGe => order.is_ge(),
        }
    }

    /// The comparison that gives the same answer with its operands exchanged.
    #[must_use]
    pub const fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            Self::ULt => Self::UGt,
            Self::ULe => Self::UGe,
            Self::UGt => Self::ULt,
            Self::UGe => Self::ULe,
        }
    }

    /// The comparison that gives the opposite answer on numbers of type `ty`.
    #[must_use]
    pub const fn negated(self, ty: NumType) -> Self {
        let (on_integers, on_floats) = match self {
            Self::Eq => (Self::Ne, Self::Ne),
            Self::Ne => (Self::Eq, Self::Eq),
            Self::Lt => (Self::Ge, Self::UGe),
            Self::Le => (Self::Gt, Self::UGt),
            Self::Gt => (Self::Le, Self::ULe),
            Self::Ge => (Self::Lt, Self::ULt),
            Self::ULt => (Self::UGe, Self::Ge),
            Self::ULe => (Self::UGt, Self::Gt),
            Self::UGt => (Self::ULe, Self::Le),
            Self::UGe => (Self::ULt, Self::Lt),
        };
        if ty.as_int().is_some() { on_integers } else { on_floats }
    }
}

#[doc(hidden)]
impl FloatOp {
    /// The result.
    #[inline]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            // Rust may exchange these operands, and the processor keeps the first of two NaNs.
            Self::Add | Self::Mul if a.is_nan() => {
                const QUIET: u64 = 1 << 51;
                std::hint::cold_path();
                let signals = |it: f64| it.is_nan() && it.to_bits() & QUIET == 0;
                let takes_second = cfg!(target_arch = "aarch64") && signals(b) && !signals(a);
                f64::from_bits(if takes_second { b } else { a }.to_bits() | QUIET)
            }
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
        }
    }
}

#[doc(hidden)]
impl FloatUnary {
    /// The result.
    #[inline]
    pub fn apply(self, a: f64) -> f64 {
        match self {
            Self::Neg => -a,
            Self::Abs => a.abs(),
            Self::Sqrt => a.sqrt(),
            Self::RoundToSingle => (a as f32).into(),
        }
    }
}

impl BitCount {
    /// The count for an integer of type `ty`.
    #[inline]
    pub fn apply(self, ty: IntType, a: i64) -> i64 {
        let bits = ty.unsigned(a);
        i64::from(match self {
            Self::Ones => bits.count_ones(),
            Self::LeadingZeros => bits.leading_zeros() - (64 - ty.bits()),
            Self::TrailingZeros => bits.trailing_zeros().min(ty.bits()),
        })
    }
}

/// The encoding of the 32-bit float that is nearest to `number`.
#[inline(always)]
pub fn single_to_bits(number: f64) -> i32 {
    (number as f32).to_bits().cast_signed()
}

/// The 32-bit float that `bits` encode.
#[inline(always)]
pub fn single_from_bits(bits: i32) -> f64 {
    f32::from_bits(bits.cast_unsigned()).into()
}
