//! The methods and traits of `bool`.

use crate::cmp::Ordering;
use crate::fmt::{self, Debug, Display, Formatter};
use crate::hash::{Hash, Hasher};
use crate::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};

impl bool {
    pub fn then<T, F: FnOnce() -> T>(self, f: F) -> Option<T> {
        if self {
            Some(f())
        } else {
            None
        }
    }

    pub fn then_some<T>(self, value: T) -> Option<T> {
        if self {
            Some(value)
        } else {
            None
        }
    }
}

impl Clone for bool {
    fn clone(&self) -> bool {
        *self
    }
}

impl PartialEq for bool {
    fn eq(&self, other: &bool) -> bool {
        *self == *other
    }
}

impl Eq for bool {}

impl PartialOrd for bool {
    fn partial_cmp(&self, other: &bool) -> Option<Ordering> {
        Some(Ord::cmp(self, other))
    }
}

impl Ord for bool {
    fn cmp(&self, other: &bool) -> Ordering {
        Ord::cmp(&(*self as u8), &(*other as u8))
    }
}

impl Default for bool {
    fn default() -> bool {
        false
    }
}

impl Hash for bool {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u8(*self as u8)
    }
}

impl Display for bool {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(if *self { "true" } else { "false" })
    }
}

impl Debug for bool {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl Not for bool {
    type Output = bool;
    fn not(self) -> bool {
        !self
    }
}

impl<'a> Not for &'a bool {
    type Output = bool;
    fn not(self) -> bool {
        !*self
    }
}

impl BitAnd for bool {
    type Output = bool;
    fn bitand(self, rhs: bool) -> bool {
        self & rhs
    }
}

impl BitAndAssign for bool {
    fn bitand_assign(&mut self, rhs: bool) {
        *self = *self & rhs;
    }
}

impl BitOr for bool {
    type Output = bool;
    fn bitor(self, rhs: bool) -> bool {
        self | rhs
    }
}

impl BitOrAssign for bool {
    fn bitor_assign(&mut self, rhs: bool) {
        *self = *self | rhs;
    }
}

impl BitXor for bool {
    type Output = bool;
    fn bitxor(self, rhs: bool) -> bool {
        self ^ rhs
    }
}

impl BitXorAssign for bool {
    fn bitxor_assign(&mut self, rhs: bool) {
        *self = *self ^ rhs;
    }
}

impl<'a> BitAnd<&'a bool> for bool {
    type Output = bool;
    fn bitand(self, rhs: &'a bool) -> bool {
        self & *rhs
    }
}

impl<'a> BitAndAssign<&'a bool> for bool {
    fn bitand_assign(&mut self, rhs: &'a bool) {
        *self &= *rhs;
    }
}

impl<'a> BitOr<&'a bool> for bool {
    type Output = bool;
    fn bitor(self, rhs: &'a bool) -> bool {
        self | *rhs
    }
}

impl<'a> BitOrAssign<&'a bool> for bool {
    fn bitor_assign(&mut self, rhs: &'a bool) {
        *self |= *rhs;
    }
}

impl<'a> BitXor<&'a bool> for bool {
    type Output = bool;
    fn bitxor(self, rhs: &'a bool) -> bool {
        self ^ *rhs
    }
}

impl<'a> BitXorAssign<&'a bool> for bool {
    fn bitxor_assign(&mut self, rhs: &'a bool) {
        *self ^= *rhs;
    }
}
