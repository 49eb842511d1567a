//! Constants that fit in one word.

use crate::{IntType, Kind, NumType};

/// A number. Floats are held as bits, so that literals compare and hash exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Literal {
    /// A tagged int, within 63 bits.
    Int(i64),
    /// An unboxed 32-bit integer.
    I32(i32),
    /// An unboxed 64-bit integer.
    I64(i64),
    /// The bits of an unboxed float.
    F64(u64),
}

impl Literal {
    /// The int 0. It stands for false, and is the result of an operation that has only an effect.
    pub const UNIT: Self = Self::Int(0);

    /// An unboxed float.
    pub const fn float(number: f64) -> Self {
        Self::F64(number.to_bits())
    }

    /// The int 1 or 0.
    pub const fn bool(truth: bool) -> Self {
        Self::Int(truth as i64)
    }

    /// `number`, wrapped to the width of `ty`.
    pub const fn integer(ty: IntType, number: i64) -> Self {
        match ty {
            IntType::Int => Self::Int(ty.wrap(number)),
            IntType::I32 => Self::I32(number as i32),
            IntType::I64 => Self::I64(number),
        }
    }

    /// The literal of type `ty` whose [`Literal::bits`] are `bits`.
    #[doc(hidden)]
    pub const fn from_bits(ty: NumType, bits: i64) -> Self {
        match ty.as_int() {
            Some(ty) => Self::integer(ty, bits),
            None => Self::F64(bits as u64),
        }
    }

    /// An integer sign-extended and untagged, or the bits of a float.
    pub const fn bits(self) -> i64 {
        match self {
            Self::Int(number) | Self::I64(number) => number,
            Self::I32(number) => number as i64,
            Self::F64(bits) => bits as i64,
        }
    }

    /// The type of the number.
    pub const fn num_type(self) -> NumType {
        match self {
            Self::Int(_) => NumType::Int,
            Self::I32(_) => NumType::I32,
            Self::I64(_) => NumType::I64,
            Self::F64(_) => NumType::F64,
        }
    }

    /// The kind of word that holds it.
    pub const fn kind(self) -> Kind {
        self.num_type().kind()
    }
}
