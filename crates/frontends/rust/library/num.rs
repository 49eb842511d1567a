//! What the integer types share: conversions, parsing, and bit counting done once on `u64`.

mod nonzero;
mod wrapping;

pub use self::nonzero::*;
pub use self::wrapping::Wrapping;
use crate::error::Error;
use crate::fmt::{self, Display, Formatter};

trait Integer {
    /// Whether the value is negative, and its bits extended to 64.
    fn widen(self) -> (bool, u64);
}

/// What may stand to the right of `<<` and `>>`.
trait ShiftAmount {
    fn amount(self) -> u64;
}

impl<'a, T: ShiftAmount + Copy> ShiftAmount for &'a T {
    fn amount(self) -> u64 {
        T::amount(*self)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct TryFromIntError(());

impl Display for TryFromIntError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad("out of range integral type conversion attempted")
    }
}

impl Error for TryFromIntError {}

fn narrow(wide: (bool, u64), least: i64, greatest: u64) -> Result<u64, TryFromIntError> {
    let (negative, bits) = wide;
    let fits = if negative { bits as i64 >= least } else { bits <= greatest };
    if fits {
        Ok(bits)
    } else {
        Err(TryFromIntError(()))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum IntErrorKind {
    Empty,
    InvalidDigit,
    PosOverflow,
    NegOverflow,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ParseIntError {
    kind: IntErrorKind,
}

impl ParseIntError {
    pub fn kind(&self) -> &IntErrorKind {
        &self.kind
    }
}

impl Display for ParseIntError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self.kind {
            IntErrorKind::Empty => "cannot parse integer from empty string",
            IntErrorKind::InvalidDigit => "invalid digit found in string",
            IntErrorKind::PosOverflow => "number too large to fit in target type",
            IntErrorKind::NegOverflow => "number too small to fit in target type",
        })
    }
}

impl Error for ParseIntError {}

/// `below` and `above` are how far the type reaches on each side of zero.
fn parse(text: &str, radix: u32, below: u64, above: u64) -> Result<u64, ParseIntError> {
    let bytes = text.as_bytes();
    if bytes.is_empty() {
        return Err(ParseIntError { kind: IntErrorKind::Empty });
    }
    let negative = bytes[0] == b'-' && below > 0;
    let start: usize = if (negative || bytes[0] == b'+') && bytes.len() > 1 { 1 } else { 0 };
    let limit = if negative { below } else { above };
    let mut value: u64 = 0;
    for i in start..bytes.len() {
        let digit = match (bytes[i] as char).to_digit(radix) {
            Some(digit) => digit as u64,
            None => return Err(ParseIntError { kind: IntErrorKind::InvalidDigit }),
        };
        if value > (limit - digit) / radix as u64 {
            let kind = if negative { IntErrorKind::NegOverflow } else { IntErrorKind::PosOverflow };
            return Err(ParseIntError { kind });
        }
        value = value * radix as u64 + digit;
    }
    Ok(if negative { value.wrapping_neg() } else { value })
}

fn ones(mut bits: u64) -> u32 {
    let mut count: u32 = 0;
    while bits != 0 {
        bits &= bits - 1;
        count += 1;
    }
    count
}

/// The number of bits up to and including the highest one that is set.
fn width(mut bits: u64) -> u32 {
    let mut count: u32 = 0;
    let mut step: u32 = 32;
    while step > 0 {
        if bits >> step != 0 {
            bits >>= step;
            count += step;
        }
        step /= 2;
    }
    count + bits as u32
}

fn reverse_groups(mut bits: u64, total: u32, group: u32) -> u64 {
    let mask = (1u64 << group) - 1;
    let mut reversed: u64 = 0;
    for _ in 0..total / group {
        reversed = (reversed << group) | (bits & mask);
        bits >>= group;
    }
    reversed
}

fn square_root(value: u64) -> u64 {
    let mut root: u64 = 0;
    let mut bit = 1u64 << 31;
    while bit > 0 {
        if (root + bit) * (root + bit) <= value {
            root += bit;
        }
        bit >>= 1;
    }
    root
}

fn logarithm(positive: bool, mut value: u64, base: u64) -> u32 {
    assert!(positive, "argument of integer logarithm must be positive");
    let mut count: u32 = 0;
    while value >= base {
        value /= base;
        count += 1;
    }
    count
}

impl From<u8> for u16 {
    fn from(value: u8) -> u16 {
        value as u16
    }
}

impl From<u8> for u32 {
    fn from(value: u8) -> u32 {
        value as u32
    }
}

impl From<u8> for u64 {
    fn from(value: u8) -> u64 {
        value as u64
    }
}

impl From<u8> for usize {
    fn from(value: u8) -> usize {
        value as usize
    }
}

impl From<u8> for i16 {
    fn from(value: u8) -> i16 {
        value as i16
    }
}

impl From<u8> for i32 {
    fn from(value: u8) -> i32 {
        value as i32
    }
}

impl From<u8> for i64 {
    fn from(value: u8) -> i64 {
        value as i64
    }
}

impl From<u8> for isize {
    fn from(value: u8) -> isize {
        value as isize
    }
}

impl From<u16> for u32 {
    fn from(value: u16) -> u32 {
        value as u32
    }
}

impl From<u16> for u64 {
    fn from(value: u16) -> u64 {
        value as u64
    }
}

impl From<u16> for usize {
    fn from(value: u16) -> usize {
        value as usize
    }
}

impl From<u16> for i32 {
    fn from(value: u16) -> i32 {
        value as i32
    }
}

impl From<u16> for i64 {
    fn from(value: u16) -> i64 {
        value as i64
    }
}

impl From<u32> for u64 {
    fn from(value: u32) -> u64 {
        value as u64
    }
}

impl From<u32> for i64 {
    fn from(value: u32) -> i64 {
        value as i64
    }
}

impl From<i8> for i16 {
    fn from(value: i8) -> i16 {
        value as i16
    }
}

impl From<i8> for i32 {
    fn from(value: i8) -> i32 {
        value as i32
    }
}

impl From<i8> for i64 {
    fn from(value: i8) -> i64 {
        value as i64
    }
}

impl From<i8> for isize {
    fn from(value: i8) -> isize {
        value as isize
    }
}

impl From<i16> for i32 {
    fn from(value: i16) -> i32 {
        value as i32
    }
}

impl From<i16> for i64 {
    fn from(value: i16) -> i64 {
        value as i64
    }
}

impl From<i16> for isize {
    fn from(value: i16) -> isize {
        value as isize
    }
}

impl From<i32> for i64 {
    fn from(value: i32) -> i64 {
        value as i64
    }
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0u64, |value, byte| (value << 8) | *byte as u64)
}
