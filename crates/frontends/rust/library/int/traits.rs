//! A template for the common traits of an integer type.
//! It is added to each module after `int.rs`, so it imports nothing.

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
        state.write_integer(*self as u64, BYTES)
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.decimal(*self < 0, *self as u64)
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match f.options.ten {
            Some(ten) => f.bit_groups(*self as Unsigned as u64, 4, "0x", ten),
            None => f.decimal(*self < 0, *self as u64),
        }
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

impl crate::mem::Measured for Int {
    const SIZE: usize = BYTES;
}
