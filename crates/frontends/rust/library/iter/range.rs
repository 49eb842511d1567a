//! Iteration over ranges of integers and of characters.

use crate::intrinsics;
use crate::iter::exactly;
use crate::ops::{Range, RangeFrom, RangeInclusive};

pub trait Step: Copy + PartialOrd {
    /// How many values of the type are less than this one.
    fn ordinal(value: Self) -> u64;
    fn from_ordinal(ordinal: u64) -> Self;

    fn successor(value: Self) -> Self {
        Self::from_ordinal(Self::ordinal(value) + 1)
    }

    fn predecessor(value: Self) -> Self {
        Self::from_ordinal(Self::ordinal(value) - 1)
    }

    /// Integers override this, so that a `for` loop over them makes no further call.
    fn take_first(range: &mut Range<Self>) -> Option<Self> {
        let first = range.start;
        if first >= range.end {
            return None;
        }
        range.start = Self::successor(first);
        Some(first)
    }
}

// The 0x800 surrogates, from 0xd800, are not characters.
impl Step for char {
    fn ordinal(value: char) -> u64 {
        let code = value as u64;
        if code < 0xd800 {
            code
        } else {
            code - 0x800
        }
    }

    fn from_ordinal(ordinal: u64) -> char {
        assert!(ordinal < 0x110000 - 0x800, "overflow in `Step::forward`");
        let code = if ordinal < 0xd800 { ordinal } else { ordinal + 0x800 };
        intrinsics::transmute::<u32, char>(code as u32)
    }
}

fn distance<A: Step>(start: A, end: A) -> usize {
    if start < end {
        (A::ordinal(end) - A::ordinal(start)) as usize
    } else {
        0
    }
}

fn forward<A: Step>(start: A, count: usize) -> A {
    A::from_ordinal(A::ordinal(start) + count as u64)
}

impl<A: Step> Iterator for Range<A> {
    type Item = A;

    fn next(&mut self) -> Option<A> {
        A::take_first(self)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(distance(self.start, self.end))
    }

    fn nth(&mut self, n: usize) -> Option<A> {
        self.start = forward(self.start, n.min(distance(self.start, self.end)));
        A::take_first(self)
    }
}

impl<A: Step> DoubleEndedIterator for Range<A> {
    fn next_back(&mut self) -> Option<A> {
        if self.start >= self.end {
            return None;
        }
        self.end = A::predecessor(self.end);
        Some(self.end)
    }
}

impl<A: Step> ExactSizeIterator for Range<A> {}

impl<A: Step> Iterator for RangeInclusive<A> {
    type Item = A;

    fn next(&mut self) -> Option<A> {
        if self.exhausted || self.start > self.end {
            return None;
        }
        let item = self.start;
        if self.start < self.end {
            self.start = A::successor(item);
        } else {
            self.exhausted = true;
        }
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.is_empty() {
            return exactly(0);
        }
        let steps = distance(self.start, self.end);
        (steps.saturating_add(1), steps.checked_add(1))
    }

    fn nth(&mut self, n: usize) -> Option<A> {
        if n > distance(self.start, self.end) {
            self.exhausted = true;
            return None;
        }
        self.start = forward(self.start, n);
        self.next()
    }
}

impl<A: Step> DoubleEndedIterator for RangeInclusive<A> {
    fn next_back(&mut self) -> Option<A> {
        if self.exhausted || self.start > self.end {
            return None;
        }
        let item = self.end;
        if self.start < self.end {
            self.end = A::predecessor(item);
        } else {
            self.exhausted = true;
        }
        Some(item)
    }
}

impl<A: Step> ExactSizeIterator for RangeInclusive<A> {}

impl<A: Step> Iterator for RangeFrom<A> {
    type Item = A;

    fn next(&mut self) -> Option<A> {
        let item = self.start;
        self.start = A::successor(item);
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}
