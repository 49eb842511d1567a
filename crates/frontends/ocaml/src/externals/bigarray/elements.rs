//! The kinds of a big array's elements. An element is one number or two, in little-endian bytes.

use half::f16;
use midspan::host::{Context, Fault, Handle};
use smallvec::SmallVec;

use crate::externals::table::Result;

/// The bytes of one element.
pub(super) type Encoded = SmallVec<[u8; 16]>;

/// The constructors of `Bigarray.kind`, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Float32,
    Float64,
    Signed8,
    Unsigned8,
    Signed16,
    Unsigned16,
    Int32,
    Int64,
    Int,
    Nativeint,
    Complex32,
    Complex64,
    Char,
    Float16,
}

impl Kind {
    pub(crate) fn numbered(number: i64) -> Option<Self> {
        use Kind::*;
        #[rustfmt::skip]
        let all = [
            Float32, Float64, Signed8, Unsigned8, Signed16, Unsigned16, Int32, Int64, Int,
            Nativeint, Complex32, Complex64, Char, Float16,
        ];
        all.get(usize::try_from(number).ok()?).copied()
    }

    /// The bytes of one number.
    pub(crate) fn width(self) -> usize {
        match self {
            Self::Signed8 | Self::Unsigned8 | Self::Char => 1,
            Self::Signed16 | Self::Unsigned16 | Self::Float16 => 2,
            Self::Float32 | Self::Complex32 | Self::Int32 => 4,
            Self::Float64 | Self::Complex64 | Self::Int64 | Self::Int | Self::Nativeint => 8,
        }
    }

    /// The bytes of one element.
    pub(super) fn size(self) -> usize {
        self.width() << u8::from(self.is_complex())
    }

    fn is_complex(self) -> bool {
        matches!(self, Self::Complex32 | Self::Complex64)
    }

    pub(super) fn has_floats(self) -> bool {
        self.is_complex() || matches!(self, Self::Float16 | Self::Float32 | Self::Float64)
    }

    /// The numbers in `bytes` as integers. A float gives its bits.
    pub(crate) fn integers(self, bytes: &[u8]) -> impl Iterator<Item = i64> {
        let is_unsigned = matches!(self, Self::Unsigned8 | Self::Unsigned16 | Self::Char);
        bytes.chunks_exact(self.width()).map(move |number| {
            let is_negative = !is_unsigned && number[number.len() - 1].cast_signed() < 0;
            number.iter().rfold(-i64::from(is_negative), |high, &byte| high << 8 | i64::from(byte))
        })
    }

    pub(super) fn floats(self, bytes: &[u8]) -> impl Iterator<Item = f64> {
        self.integers(bytes).map(move |bits| match self.width() {
            2 => f16::from_bits(bits as u16).into(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits.cast_unsigned()),
        })
    }

    pub(super) fn decode<'c>(self, cx: &mut Context<'c>, element: &[u8]) -> Result<Handle<'c>> {
        let integer = || self.integers(element).next().unwrap_or_default();
        Ok(match self {
            Self::Complex32 | Self::Complex64 => {
                let pair = cx.new_filled_floats(2, 0.0)?;
                let parts = cx.floats_mut(pair)?.iter_mut().zip(self.floats(element));
                parts.for_each(|(part, float)| *part = float);
                pair
            }
            Self::Float16 | Self::Float32 | Self::Float64 => {
                cx.new_f64(self.floats(element).next().unwrap_or_default())?
            }
            Self::Int32 => cx.new_i32(integer() as i32)?,
            Self::Int64 => cx.new_i64(integer())?,
            Self::Nativeint => cx.new_size(integer())?,
            _ => Handle::int(integer() << 1 >> 1),
        })
    }

    pub(super) fn encode(self, cx: &Context<'_>, element: Handle<'_>) -> Result<Encoded> {
        let bits = |float: f64| match self.width() {
            // OCaml rounds twice too.
            2 => f16::from_f32(float as f32).to_bits().into(),
            4 => (float as f32).to_bits().into(),
            _ => float.to_bits().cast_signed(),
        };
        let numbers = match self {
            Self::Complex32 | Self::Complex64 => {
                let parts = <[f64; 2]>::try_from(cx.floats(element)?);
                parts.map_err(|_| Fault::new("expected a complex number"))?.map(bits)
            }
            Self::Float16 | Self::Float32 | Self::Float64 => [bits(cx.f64(element)?), 0],
            Self::Int32 => [cx.i32(element)?.into(), 0],
            Self::Int64 => [cx.i64(element)?, 0],
            Self::Nativeint => [cx.size(element)?, 0],
            _ => [cx.int(element)?, 0],
        };
        let bytes =
            numbers.into_iter().flat_map(|it| it.to_le_bytes().into_iter().take(self.width()));
        Ok(bytes.take(self.size()).collect())
    }
}
