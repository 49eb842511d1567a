//! A template for every integer type: `Int` is the type and `Unsigned` its unsigned twin.

use crate::cmp::Ordering;
use crate::fmt::{self, Formatter};
use crate::hash::{Hash, Hasher};
use crate::intrinsics;
use crate::iter::{Product, Step, Sum};
use crate::num::{self, Integer, ParseIntError, ShiftAmount, TryFromIntError};
use crate::ops::*;

pub const MIN: Int = intrinsics::least::<Int>();
pub const MAX: Int = intrinsics::greatest::<Int>();
const BYTES: usize = intrinsics::bits::<Int>() as usize / 8;

impl Int {
    pub const MIN: Int = intrinsics::least::<Int>();
    pub const MAX: Int = intrinsics::greatest::<Int>();
    pub const BITS: u32 = intrinsics::bits::<Int>();

    pub fn wrapping_add(self, rhs: Int) -> Int {
        intrinsics::wrapping_add(self, rhs)
    }

    pub fn checked_add(self, rhs: Int) -> Option<Int> {
        let (value, overflowed) = self.overflowing_add(rhs);
        if overflowed {
            None
        } else {
            Some(value)
        }
    }

    pub fn wrapping_sub(self, rhs: Int) -> Int {
        intrinsics::wrapping_sub(self, rhs)
    }

    pub fn checked_sub(self, rhs: Int) -> Option<Int> {
        let (value, overflowed) = self.overflowing_sub(rhs);
        if overflowed {
            None
        } else {
            Some(value)
        }
    }

    pub fn wrapping_mul(self, rhs: Int) -> Int {
        intrinsics::wrapping_mul(self, rhs)
    }

    pub fn checked_mul(self, rhs: Int) -> Option<Int> {
        let (value, overflowed) = self.overflowing_mul(rhs);
        if overflowed {
            None
        } else {
            Some(value)
        }
    }

    pub fn overflowing_add(self, rhs: Int) -> (Int, bool) {
        let sum = intrinsics::wrapping_add(self, rhs);
        (sum, (sum < self) != (rhs < 0))
    }

    pub fn overflowing_sub(self, rhs: Int) -> (Int, bool) {
        let difference = intrinsics::wrapping_sub(self, rhs);
        (difference, (difference > self) != (rhs < 0))
    }

    pub fn overflowing_mul(self, rhs: Int) -> (Int, bool) {
        let product = intrinsics::wrapping_mul(self, rhs);
        (product, rhs != 0 && (quotient_overflows(product, rhs) || product / rhs != self))
    }

    pub fn saturating_add(self, rhs: Int) -> Int {
        self.checked_add(rhs).unwrap_or(if rhs < 0 { MIN } else { MAX })
    }

    pub fn saturating_sub(self, rhs: Int) -> Int {
        self.checked_sub(rhs).unwrap_or(if rhs < 0 { MAX } else { MIN })
    }

    pub fn saturating_mul(self, rhs: Int) -> Int {
        self.checked_mul(rhs).unwrap_or(if (self < 0) != (rhs < 0) { MIN } else { MAX })
    }

    pub fn checked_div(self, rhs: Int) -> Option<Int> {
        if rhs == 0 || quotient_overflows(self, rhs) {
            None
        } else {
            Some(self / rhs)
        }
    }

    pub fn checked_rem(self, rhs: Int) -> Option<Int> {
        if rhs == 0 || quotient_overflows(self, rhs) {
            None
        } else {
            Some(self % rhs)
        }
    }

    pub fn checked_neg(self) -> Option<Int> {
        Int::checked_sub(0, self)
    }

    pub fn wrapping_neg(self) -> Int {
        Int::wrapping_sub(0, self)
    }

    pub fn wrapping_shl(self, rhs: u32) -> Int {
        self << (rhs % Int::BITS)
    }

    pub fn wrapping_shr(self, rhs: u32) -> Int {
        self >> (rhs % Int::BITS)
    }

    pub fn checked_shl(self, rhs: u32) -> Option<Int> {
        (rhs < Int::BITS).then_some(self.wrapping_shl(rhs))
    }

    pub fn checked_shr(self, rhs: u32) -> Option<Int> {
        (rhs < Int::BITS).then_some(self.wrapping_shr(rhs))
    }

    pub fn overflowing_pow(self, mut exp: u32) -> (Int, bool) {
        let mut result: (Int, bool) = (1, false);
        let mut base = self;
        while exp > 0 {
            if exp & 1 == 1 {
                let (product, overflowed) = result.0.overflowing_mul(base);
                result = (product, result.1 || overflowed);
            }
            exp >>= 1;
            let (square, overflowed) = base.overflowing_mul(base);
            base = square;
            result.1 = result.1 || (overflowed && exp > 0);
        }
        result
    }

    pub fn checked_pow(self, exp: u32) -> Option<Int> {
        let (value, overflowed) = self.overflowing_pow(exp);
        (!overflowed).then_some(value)
    }

    pub fn wrapping_pow(self, exp: u32) -> Int {
        self.overflowing_pow(exp).0
    }

    pub fn saturating_pow(self, exp: u32) -> Int {
        self.checked_pow(exp).unwrap_or(if self < 0 && exp & 1 == 1 { MIN } else { MAX })
    }

    pub fn pow(self, exp: u32) -> Int {
        self.checked_pow(exp).expect("attempt to multiply with overflow")
    }

    pub fn rem_euclid(self, rhs: Int) -> Int {
        let rest = self % rhs;
        if rest >= 0 {
            rest
        } else if rhs < 0 {
            rest - rhs
        } else {
            rest + rhs
        }
    }

    pub fn div_euclid(self, rhs: Int) -> Int {
        let quotient = self / rhs;
        if self % rhs >= 0 {
            quotient
        } else if rhs < 0 {
            quotient + 1
        } else {
            quotient - 1
        }
    }

    pub fn div_ceil(self, rhs: Int) -> Int {
        self / rhs + (self % rhs != 0 && (self < 0) == (rhs < 0)) as Int
    }

    pub fn abs_diff(self, other: Int) -> Unsigned {
        let difference =
            if self < other { other.wrapping_sub(self) } else { self.wrapping_sub(other) };
        difference as Unsigned
    }

    pub fn is_multiple_of(self, rhs: Int) -> bool {
        self == 0 || (rhs != 0 && self % rhs == 0)
    }

    pub fn isqrt(self) -> Int {
        assert!(self >= 0, "argument of integer square root cannot be negative");
        num::square_root(self as u64) as Int
    }

    pub fn ilog2(self) -> u32 {
        num::logarithm(self > 0, self as u64, 2)
    }

    pub fn ilog10(self) -> u32 {
        num::logarithm(self > 0, self as u64, 10)
    }

    pub fn count_ones(self) -> u32 {
        num::ones(self as Unsigned as u64)
    }

    pub fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }

    pub fn leading_zeros(self) -> u32 {
        Int::BITS - num::width(self as Unsigned as u64)
    }

    pub fn trailing_zeros(self) -> u32 {
        (!self & self.wrapping_sub(1)).count_ones()
    }

    pub fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }

    pub fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    pub fn rotate_left(self, n: u32) -> Int {
        let bits = self as Unsigned;
        (bits.wrapping_shl(n) | bits.wrapping_shr(Int::BITS - n % Int::BITS)) as Int
    }

    pub fn rotate_right(self, n: u32) -> Int {
        self.rotate_left(Int::BITS - n % Int::BITS)
    }

    pub fn reverse_bits(self) -> Int {
        num::reverse_groups(self as u64, Int::BITS, 1) as Int
    }

    pub fn swap_bytes(self) -> Int {
        num::reverse_groups(self as u64, Int::BITS, 8) as Int
    }

    pub fn is_power_of_two(self) -> bool {
        self > 0 && self & (self - 1) == 0
    }

    pub fn next_power_of_two(self) -> Int {
        let mut power: Int = 1;
        while power < self {
            power += power;
        }
        power
    }

    pub fn from_str_radix(text: &str, radix: u32) -> Result<Int, ParseIntError> {
        Ok(num::parse(text, radix, MIN.abs_diff(0) as u64, MAX as u64)? as Int)
    }

    pub fn min_value() -> Int {
        MIN
    }

    pub fn max_value() -> Int {
        MAX
    }

    pub fn wrapping_div(self, rhs: Int) -> Int {
        if quotient_overflows(self, rhs) {
            self
        } else {
            self / rhs
        }
    }

    pub fn wrapping_rem(self, rhs: Int) -> Int {
        if quotient_overflows(self, rhs) {
            0
        } else {
            self % rhs
        }
    }

    pub fn checked_rem_euclid(self, rhs: Int) -> Option<Int> {
        self.checked_rem(rhs)?;
        Some(self.rem_euclid(rhs))
    }

    pub fn next_multiple_of(self, rhs: Int) -> Int {
        self.div_ceil(rhs) * rhs
    }

    pub fn midpoint(self, rhs: Int) -> Int {
        let below = (self & rhs) + ((self ^ rhs) >> 1);
        if below < 0 {
            below + ((self ^ rhs) & 1)
        } else {
            below
        }
    }

    pub fn ilog(self, base: Int) -> u32 {
        assert!(base >= 2, "base of integer logarithm must be at least 2");
        num::logarithm(self > 0, self as u64, base as u64)
    }

    pub fn checked_ilog2(self) -> Option<u32> {
        if self > 0 {
            Some(self.ilog2())
        } else {
            None
        }
    }

    pub fn checked_ilog10(self) -> Option<u32> {
        if self > 0 {
            Some(self.ilog10())
        } else {
            None
        }
    }

    pub fn to_le_bytes(self) -> [u8; BYTES] {
        crate::array::from_fn(|i: usize| (self >> (8 * i)) as u8)
    }

    pub fn to_be_bytes(self) -> [u8; BYTES] {
        self.swap_bytes().to_le_bytes()
    }

    pub fn to_ne_bytes(self) -> [u8; BYTES] {
        self.to_le_bytes()
    }

    pub fn from_le_bytes(bytes: [u8; BYTES]) -> Int {
        Int::from_be_bytes(bytes).swap_bytes()
    }

    pub fn from_be_bytes(bytes: [u8; BYTES]) -> Int {
        num::big_endian(&bytes) as Int
    }

    pub fn from_ne_bytes(bytes: [u8; BYTES]) -> Int {
        Int::from_le_bytes(bytes)
    }
}

fn quotient_overflows(dividend: Int, divisor: Int) -> bool {
    MIN != 0 && dividend == MIN && !divisor == 0
}
