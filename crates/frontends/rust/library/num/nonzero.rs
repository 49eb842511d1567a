//! Integers that are known not to be zero.

use crate::fmt::{self, Debug, Display, Formatter};
use crate::num::Integer;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NonZero<T>(T);

pub type NonZeroU8 = NonZero<u8>;
pub type NonZeroU16 = NonZero<u16>;
pub type NonZeroU32 = NonZero<u32>;
pub type NonZeroU64 = NonZero<u64>;
pub type NonZeroUsize = NonZero<usize>;
pub type NonZeroI8 = NonZero<i8>;
pub type NonZeroI16 = NonZero<i16>;
pub type NonZeroI32 = NonZero<i32>;
pub type NonZeroI64 = NonZero<i64>;
pub type NonZeroIsize = NonZero<isize>;

impl<T: Integer + Copy> NonZero<T> {
    pub fn new(value: T) -> Option<Self> {
        (value.widen().1 != 0).then_some(NonZero(value))
    }

    pub fn get(self) -> T {
        self.0
    }
}

impl<T: Debug> Debug for NonZero<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <T as Debug>::fmt(&self.0, f)
    }
}

impl<T: Display> Display for NonZero<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <T as Display>::fmt(&self.0, f)
    }
}
