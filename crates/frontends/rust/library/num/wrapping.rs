//! Integers whose operators wrap around.

use crate::fmt::{self, Debug, Display, Formatter};
use crate::intrinsics;
use crate::num::Integer;
use crate::ops::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Hash)]
pub struct Wrapping<T>(pub T);

impl<T: Debug> Debug for Wrapping<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <T as Debug>::fmt(&self.0, f)
    }
}

impl<T: Display> Display for Wrapping<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <T as Display>::fmt(&self.0, f)
    }
}

impl<T: Integer + Copy> Add for Wrapping<T> {
    type Output = Self;
    fn add(self, rhs: Self) -> Self {
        Wrapping(intrinsics::wrapping_add(self.0, rhs.0))
    }
}

impl<T: Integer + Copy> AddAssign for Wrapping<T> {
    fn add_assign(&mut self, rhs: Self) {
        *self = Add::add(*self, rhs);
    }
}

impl<T: Integer + Copy> Sub for Wrapping<T> {
    type Output = Self;
    fn sub(self, rhs: Self) -> Self {
        Wrapping(intrinsics::wrapping_sub(self.0, rhs.0))
    }
}

impl<T: Integer + Copy> SubAssign for Wrapping<T> {
    fn sub_assign(&mut self, rhs: Self) {
        *self = Sub::sub(*self, rhs);
    }
}

impl<T: Integer + Copy> Mul for Wrapping<T> {
    type Output = Self;
    fn mul(self, rhs: Self) -> Self {
        Wrapping(intrinsics::wrapping_mul(self.0, rhs.0))
    }
}

impl<T: Integer + Copy> MulAssign for Wrapping<T> {
    fn mul_assign(&mut self, rhs: Self) {
        *self = Mul::mul(*self, rhs);
    }
}

impl<T: Integer + Copy + BitAnd<Output = T>> BitAnd for Wrapping<T> {
    type Output = Self;
    fn bitand(self, rhs: Self) -> Self {
        Wrapping(self.0 & rhs.0)
    }
}

impl<T: Integer + Copy + BitAnd<Output = T>> BitAndAssign for Wrapping<T> {
    fn bitand_assign(&mut self, rhs: Self) {
        *self = BitAnd::bitand(*self, rhs);
    }
}

impl<T: Integer + Copy + BitOr<Output = T>> BitOr for Wrapping<T> {
    type Output = Self;
    fn bitor(self, rhs: Self) -> Self {
        Wrapping(self.0 | rhs.0)
    }
}

impl<T: Integer + Copy + BitOr<Output = T>> BitOrAssign for Wrapping<T> {
    fn bitor_assign(&mut self, rhs: Self) {
        *self = BitOr::bitor(*self, rhs);
    }
}

impl<T: Integer + Copy + BitXor<Output = T>> BitXor for Wrapping<T> {
    type Output = Self;
    fn bitxor(self, rhs: Self) -> Self {
        Wrapping(self.0 ^ rhs.0)
    }
}

impl<T: Integer + Copy + BitXor<Output = T>> BitXorAssign for Wrapping<T> {
    fn bitxor_assign(&mut self, rhs: Self) {
        *self = BitXor::bitxor(*self, rhs);
    }
}

impl<T: Integer + Copy + Shl<usize, Output = T>> Shl<usize> for Wrapping<T> {
    type Output = Self;
    fn shl(self, rhs: usize) -> Self {
        Wrapping(self.0 << (rhs % intrinsics::bits::<T>() as usize))
    }
}

impl<T: Integer + Copy + Shl<usize, Output = T>> ShlAssign<usize> for Wrapping<T> {
    fn shl_assign(&mut self, rhs: usize) {
        *self = Shl::shl(*self, rhs);
    }
}

impl<T: Integer + Copy + Shr<usize, Output = T>> Shr<usize> for Wrapping<T> {
    type Output = Self;
    fn shr(self, rhs: usize) -> Self {
        Wrapping(self.0 >> (rhs % intrinsics::bits::<T>() as usize))
    }
}

impl<T: Integer + Copy + Shr<usize, Output = T>> ShrAssign<usize> for Wrapping<T> {
    fn shr_assign(&mut self, rhs: usize) {
        *self = Shr::shr(*self, rhs);
    }
}

impl<T: Not<Output = T>> Not for Wrapping<T> { type Output = Self; fn not(self) -> Self { Wrapping(!self.0) } }
