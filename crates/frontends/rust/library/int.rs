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
}

fn quotient_overflows(dividend: Int, divisor: Int) -> bool {
    MIN != 0 && dividend == MIN && !divisor == 0
}

impl Clone for Int {
    fn clone(&self) -> Int {
        *self
    }
}

impl PartialEq for Int {
    fn eq(&self, other: &Int) -> bool {
        *self == *other
    }
}

impl Eq for Int {}

impl PartialOrd for Int {
    fn partial_cmp(&self, other: &Int) -> Option<Ordering> {
        Some(Ord::cmp(self, other))
    }

    fn lt(&self, other: &Int) -> bool {
        *self < *other
    }

    fn le(&self, other: &Int) -> bool {
        *self <= *other
    }

    fn gt(&self, other: &Int) -> bool {
        *self > *other
    }

    fn ge(&self, other: &Int) -> bool {
        *self >= *other
    }
}

impl Ord for Int {
    fn cmp(&self, other: &Int) -> Ordering {
        if *self < *other {
            Ordering::Less
        } else if *self == *other {
            Ordering::Equal
        } else {
            Ordering::Greater
        }
    }
}

impl Default for Int {
    fn default() -> Int {
        0
    }
}

impl Hash for Int {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(*self as u64)
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.decimal(*self < 0, *self as u64)
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.decimal(*self < 0, *self as u64)
    }
}

impl fmt::LowerHex for Int {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.bit_groups(*self as Unsigned as u64, 4, "0x", b'a')
    }
}

impl fmt::UpperHex for Int {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.bit_groups(*self as Unsigned as u64, 4, "0x", b'A')
    }
}

impl fmt::Binary for Int {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.bit_groups(*self as Unsigned as u64, 1, "0b", b'a')
    }
}

impl fmt::Octal for Int {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.bit_groups(*self as Unsigned as u64, 3, "0o", b'a')
    }
}

impl crate::str::FromStr for Int {
    type Err = ParseIntError;
    fn from_str(text: &str) -> Result<Int, ParseIntError> {
        Int::from_str_radix(text, 10)
    }
}

impl From<bool> for Int {
    fn from(value: bool) -> Int {
        value as Int
    }
}

impl Integer for Int {
    fn widen(self) -> (bool, u64) {
        (self < 0, self as u64)
    }
}

impl<A: Integer> TryFrom<A> for Int {
    type Error = TryFromIntError;
    fn try_from(value: A) -> Result<Int, TryFromIntError> {
        Ok(num::narrow(value.widen(), MIN as i64, MAX as u64)? as Int)
    }
}

impl Step for Int {
    fn ordinal(value: Int) -> u64 {
        intrinsics::wrapping_sub(value as u64, MIN as u64)
    }

    fn from_ordinal(ordinal: u64) -> Int {
        intrinsics::wrapping_add(ordinal, MIN as u64) as Int
    }

    fn successor(value: Int) -> Int {
        value + 1
    }

    fn predecessor(value: Int) -> Int {
        value - 1
    }

    fn take_first(range: &mut Range<Int>) -> Option<Int> {
        let first = range.start;
        if first >= range.end {
            return None;
        }
        range.start = first + 1;
        Some(first)
    }
}

impl Sum<Int> for Int {
    fn sum<I: Iterator<Item = Int>>(iter: I) -> Int {
        iter.fold(0 as Int, |total: Int, item: Int| total + item)
    }
}

impl<'a> Sum<&'a Int> for Int {
    fn sum<I: Iterator<Item = &'a Int>>(iter: I) -> Int {
        iter.fold(0 as Int, |total: Int, item: &'a Int| total + *item)
    }
}

impl Product<Int> for Int {
    fn product<I: Iterator<Item = Int>>(iter: I) -> Int {
        iter.fold(1 as Int, |total: Int, item: Int| total * item)
    }
}

impl<'a> Product<&'a Int> for Int {
    fn product<I: Iterator<Item = &'a Int>>(iter: I) -> Int {
        iter.fold(1 as Int, |total: Int, item: &'a Int| total * *item)
    }
}

impl Not for Int {
    type Output = Int;
    fn not(self) -> Int {
        !self
    }
}

impl<'a> Not for &'a Int {
    type Output = Int;
    fn not(self) -> Int {
        !*self
    }
}

impl Add for Int {
    type Output = Int;
    fn add(self, rhs: Int) -> Int {
        self + rhs
    }
}

impl<'a> Add<&'a Int> for Int {
    type Output = Int;
    fn add(self, rhs: &'a Int) -> Int {
        self + *rhs
    }
}

impl<'a> Add<Int> for &'a Int {
    type Output = Int;
    fn add(self, rhs: Int) -> Int {
        *self + rhs
    }
}

impl<'a, 'b> Add<&'b Int> for &'a Int {
    type Output = Int;
    fn add(self, rhs: &'b Int) -> Int {
        *self + *rhs
    }
}

impl AddAssign for Int {
    fn add_assign(&mut self, rhs: Int) {
        *self = *self + rhs;
    }
}

impl<'a> AddAssign<&'a Int> for Int {
    fn add_assign(&mut self, rhs: &'a Int) {
        *self = *self + *rhs;
    }
}

impl Sub for Int {
    type Output = Int;
    fn sub(self, rhs: Int) -> Int {
        self - rhs
    }
}

impl<'a> Sub<&'a Int> for Int {
    type Output = Int;
    fn sub(self, rhs: &'a Int) -> Int {
        self - *rhs
    }
}

impl<'a> Sub<Int> for &'a Int {
    type Output = Int;
    fn sub(self, rhs: Int) -> Int {
        *self - rhs
    }
}

impl<'a, 'b> Sub<&'b Int> for &'a Int {
    type Output = Int;
    fn sub(self, rhs: &'b Int) -> Int {
        *self - *rhs
    }
}

impl SubAssign for Int {
    fn sub_assign(&mut self, rhs: Int) {
        *self = *self - rhs;
    }
}

impl<'a> SubAssign<&'a Int> for Int {
    fn sub_assign(&mut self, rhs: &'a Int) {
        *self = *self - *rhs;
    }
}

impl Mul for Int {
    type Output = Int;
    fn mul(self, rhs: Int) -> Int {
        self * rhs
    }
}

impl<'a> Mul<&'a Int> for Int {
    type Output = Int;
    fn mul(self, rhs: &'a Int) -> Int {
        self * *rhs
    }
}

impl<'a> Mul<Int> for &'a Int {
    type Output = Int;
    fn mul(self, rhs: Int) -> Int {
        *self * rhs
    }
}

impl<'a, 'b> Mul<&'b Int> for &'a Int {
    type Output = Int;
    fn mul(self, rhs: &'b Int) -> Int {
        *self * *rhs
    }
}

impl MulAssign for Int {
    fn mul_assign(&mut self, rhs: Int) {
        *self = *self * rhs;
    }
}

impl<'a> MulAssign<&'a Int> for Int {
    fn mul_assign(&mut self, rhs: &'a Int) {
        *self = *self * *rhs;
    }
}

impl Div for Int {
    type Output = Int;
    fn div(self, rhs: Int) -> Int {
        self / rhs
    }
}

impl<'a> Div<&'a Int> for Int {
    type Output = Int;
    fn div(self, rhs: &'a Int) -> Int {
        self / *rhs
    }
}

impl<'a> Div<Int> for &'a Int {
    type Output = Int;
    fn div(self, rhs: Int) -> Int {
        *self / rhs
    }
}

impl<'a, 'b> Div<&'b Int> for &'a Int {
    type Output = Int;
    fn div(self, rhs: &'b Int) -> Int {
        *self / *rhs
    }
}

impl DivAssign for Int {
    fn div_assign(&mut self, rhs: Int) {
        *self = *self / rhs;
    }
}

impl<'a> DivAssign<&'a Int> for Int {
    fn div_assign(&mut self, rhs: &'a Int) {
        *self = *self / *rhs;
    }
}

impl Rem for Int {
    type Output = Int;
    fn rem(self, rhs: Int) -> Int {
        self % rhs
    }
}

impl<'a> Rem<&'a Int> for Int {
    type Output = Int;
    fn rem(self, rhs: &'a Int) -> Int {
        self % *rhs
    }
}

impl<'a> Rem<Int> for &'a Int {
    type Output = Int;
    fn rem(self, rhs: Int) -> Int {
        *self % rhs
    }
}

impl<'a, 'b> Rem<&'b Int> for &'a Int {
    type Output = Int;
    fn rem(self, rhs: &'b Int) -> Int {
        *self % *rhs
    }
}

impl RemAssign for Int {
    fn rem_assign(&mut self, rhs: Int) {
        *self = *self % rhs;
    }
}

impl<'a> RemAssign<&'a Int> for Int {
    fn rem_assign(&mut self, rhs: &'a Int) {
        *self = *self % *rhs;
    }
}

impl BitAnd for Int {
    type Output = Int;
    fn bitand(self, rhs: Int) -> Int {
        self & rhs
    }
}

impl<'a> BitAnd<&'a Int> for Int {
    type Output = Int;
    fn bitand(self, rhs: &'a Int) -> Int {
        self & *rhs
    }
}

impl<'a> BitAnd<Int> for &'a Int {
    type Output = Int;
    fn bitand(self, rhs: Int) -> Int {
        *self & rhs
    }
}

impl<'a, 'b> BitAnd<&'b Int> for &'a Int {
    type Output = Int;
    fn bitand(self, rhs: &'b Int) -> Int {
        *self & *rhs
    }
}

impl BitAndAssign for Int {
    fn bitand_assign(&mut self, rhs: Int) {
        *self = *self & rhs;
    }
}

impl<'a> BitAndAssign<&'a Int> for Int {
    fn bitand_assign(&mut self, rhs: &'a Int) {
        *self = *self & *rhs;
    }
}

impl BitOr for Int {
    type Output = Int;
    fn bitor(self, rhs: Int) -> Int {
        self | rhs
    }
}

impl<'a> BitOr<&'a Int> for Int {
    type Output = Int;
    fn bitor(self, rhs: &'a Int) -> Int {
        self | *rhs
    }
}

impl<'a> BitOr<Int> for &'a Int {
    type Output = Int;
    fn bitor(self, rhs: Int) -> Int {
        *self | rhs
    }
}

impl<'a, 'b> BitOr<&'b Int> for &'a Int {
    type Output = Int;
    fn bitor(self, rhs: &'b Int) -> Int {
        *self | *rhs
    }
}

impl BitOrAssign for Int {
    fn bitor_assign(&mut self, rhs: Int) {
        *self = *self | rhs;
    }
}

impl<'a> BitOrAssign<&'a Int> for Int {
    fn bitor_assign(&mut self, rhs: &'a Int) {
        *self = *self | *rhs;
    }
}

impl BitXor for Int {
    type Output = Int;
    fn bitxor(self, rhs: Int) -> Int {
        self ^ rhs
    }
}

impl<'a> BitXor<&'a Int> for Int {
    type Output = Int;
    fn bitxor(self, rhs: &'a Int) -> Int {
        self ^ *rhs
    }
}

impl<'a> BitXor<Int> for &'a Int {
    type Output = Int;
    fn bitxor(self, rhs: Int) -> Int {
        *self ^ rhs
    }
}

impl<'a, 'b> BitXor<&'b Int> for &'a Int {
    type Output = Int;
    fn bitxor(self, rhs: &'b Int) -> Int {
        *self ^ *rhs
    }
}

impl BitXorAssign for Int {
    fn bitxor_assign(&mut self, rhs: Int) {
        *self = *self ^ rhs;
    }
}

impl<'a> BitXorAssign<&'a Int> for Int {
    fn bitxor_assign(&mut self, rhs: &'a Int) {
        *self = *self ^ *rhs;
    }
}

impl ShiftAmount for Int {
    fn amount(self) -> u64 {
        self as u64
    }
}

impl<R: ShiftAmount> Shl<R> for Int {
    type Output = Int;
    fn shl(self, rhs: R) -> Int {
        self << rhs.amount()
    }
}

impl<'a, R: ShiftAmount> Shl<R> for &'a Int {
    type Output = Int;
    fn shl(self, rhs: R) -> Int {
        *self << rhs.amount()
    }
}

impl<R: ShiftAmount> ShlAssign<R> for Int {
    fn shl_assign(&mut self, rhs: R) {
        *self = *self << rhs.amount();
    }
}

impl<R: ShiftAmount> Shr<R> for Int {
    type Output = Int;
    fn shr(self, rhs: R) -> Int {
        self >> rhs.amount()
    }
}

impl<'a, R: ShiftAmount> Shr<R> for &'a Int {
    type Output = Int;
    fn shr(self, rhs: R) -> Int {
        *self >> rhs.amount()
    }
}

impl<R: ShiftAmount> ShrAssign<R> for Int {
    fn shr_assign(&mut self, rhs: R) {
        *self = *self >> rhs.amount();
    }
}
