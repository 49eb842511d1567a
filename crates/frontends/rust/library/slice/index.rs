//! Indexing slices and vectors by a position or by any kind of range.

use crate::ops::{
    Bound, Index, IndexMut, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo,
    RangeToInclusive,
};

/// The start and the end of `range` in something of length `len`, whether or not they fit.
fn span<R: RangeBounds<usize>>(range: &R, len: usize) -> (usize, usize) {
    let start = match range.start_bound() {
        Bound::Included(start) => *start,
        Bound::Excluded(start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(end) => end.saturating_add(1),
        Bound::Excluded(end) => *end,
        Bound::Unbounded => len,
    };
    (start, end)
}

fn fitting_span<R: RangeBounds<usize>>(range: &R, len: usize) -> Option<(usize, usize)> {
    let (start, end) = span(range, len);
    (start <= end && end <= len).then_some((start, end))
}

fn checked_span<R: RangeBounds<usize>>(range: &R, len: usize) -> (usize, usize) {
    let (start, end) = span(range, len);
    if start > end || end > len {
        bad_span(start, end, len);
    }
    (start, end)
}

fn bad_span(start: usize, end: usize, len: usize) -> ! {
    if start > len {
        panic!("range start index {} out of range for slice of length {}", start, len);
    }
    if end > len {
        panic!("range end index {} out of range for slice of length {}", end, len);
    }
    panic!("slice index starts at {} but ends at {}", start, end)
}

fn part<T, R: RangeBounds<usize>>(items: &[T], range: R) -> &[T] {
    let (start, end) = checked_span(&range, items.len());
    &items[start..end]
}

fn part_mut<T, R: RangeBounds<usize>>(items: &mut [T], range: R) -> &mut [T] {
    let (start, end) = checked_span(&range, items.len());
    &mut items[start..end]
}

pub trait SliceIndex<S: ?Sized> {
    type Output: ?Sized;
    fn look_up(index: Self, items: &S) -> Option<&Self::Output>;
    fn look_up_mut(index: Self, items: &mut S) -> Option<&mut Self::Output>;
}

impl<T> SliceIndex<[T]> for usize {
    type Output = T;

    fn look_up(index: usize, items: &[T]) -> Option<&T> {
        if index < items.len() {
            Some(&items[index])
        } else {
            None
        }
    }

    fn look_up_mut(index: usize, items: &mut [T]) -> Option<&mut T> {
        if index < items.len() {
            Some(&mut items[index])
        } else {
            None
        }
    }
}

impl<T> Index<usize> for [T] {
    type Output = T;
    fn index(&self, index: usize) -> &T {
        &self[index]
    }
}

impl<T> IndexMut<usize> for [T] {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self[index]
    }
}

impl<T> SliceIndex<[T]> for Range<usize> {
    type Output = [T];

    fn look_up(range: Self, items: &[T]) -> Option<&[T]> {
        let (start, end) = fitting_span(&range, items.len())?;
        Some(&items[start..end])
    }

    fn look_up_mut(range: Self, items: &mut [T]) -> Option<&mut [T]> {
        let (start, end) = fitting_span(&range, items.len())?;
        Some(&mut items[start..end])
    }
}

impl<T> Index<Range<usize>> for [T] {
    type Output = [T];
    fn index(&self, range: Range<usize>) -> &[T] {
        part(self, range)
    }
}

impl<T> IndexMut<Range<usize>> for [T] {
    fn index_mut(&mut self, range: Range<usize>) -> &mut [T] {
        part_mut(self, range)
    }
}

impl<T> Index<Range<usize>> for Vec<T> {
    type Output = [T];
    fn index(&self, range: Range<usize>) -> &[T] {
        part(self.as_slice(), range)
    }
}

impl<T> IndexMut<Range<usize>> for Vec<T> {
    fn index_mut(&mut self, range: Range<usize>) -> &mut [T] {
        part_mut(self.as_mut_slice(), range)
    }
}

impl<T> SliceIndex<[T]> for RangeInclusive<usize> {
    type Output = [T];

    fn look_up(range: Self, items: &[T]) -> Option<&[T]> {
        let (start, end) = fitting_span(&range, items.len())?;
        Some(&items[start..end])
    }

    fn look_up_mut(range: Self, items: &mut [T]) -> Option<&mut [T]> {
        let (start, end) = fitting_span(&range, items.len())?;
        Some(&mut items[start..end])
    }
}

impl<T> Index<RangeInclusive<usize>> for [T] {
    type Output = [T];
    fn index(&self, range: RangeInclusive<usize>) -> &[T] {
        part(self, range)
    }
}

impl<T> IndexMut<RangeInclusive<usize>> for [T] {
    fn index_mut(&mut self, range: RangeInclusive<usize>) -> &mut [T] {
        part_mut(self, range)
    }
}

impl<T> Index<RangeInclusive<usize>> for Vec<T> {
    type Output = [T];
    fn index(&self, range: RangeInclusive<usize>) -> &[T] {
        part(self.as_slice(), range)
    }
}

impl<T> IndexMut<RangeInclusive<usize>> for Vec<T> {
    fn index_mut(&mut self, range: RangeInclusive<usize>) -> &mut [T] {
        part_mut(self.as_mut_slice(), range)
    }
}

impl<T> SliceIndex<[T]> for RangeFrom<usize> {
    type Output = [T];

    fn look_up(range: Self, items: &[T]) -> Option<&[T]> {
        let (start, end) = fitting_span(&range, items.len())?;
        Some(&items[start..end])
    }

    fn look_up_mut(range: Self, items: &mut [T]) -> Option<&mut [T]> {
        let (start, end) = fitting_span(&range, items.len())?;
        Some(&mut items[start..end])
    }
}

impl<T> Index<RangeFrom<usize>> for [T] {
    type Output = [T];
    fn index(&self, range: RangeFrom<usize>) -> &[T] {
        part(self, range)
    }
}

impl<T> IndexMut<RangeFrom<usize>> for [T] {
    fn index_mut(&mut self, range: RangeFrom<usize>) -> &mut [T] {
        part_mut(self, range)
    }
}

impl<T> Index<RangeFrom<usize>> for Vec<T> {
    type Output = [T];
    fn index(&self, range: RangeFrom<usize>) -> &[T] {
        part(self.as_slice(), range)
    }
}

impl<T> IndexMut<RangeFrom<usize>> for Vec<T> {
    fn index_mut(&mut self, range: RangeFrom<usize>) -> &mut [T] {
        part_mut(self.as_mut_slice(), range)
    }
}

impl<T> SliceIndex<[T]> for RangeTo<usize> {
    type Output = [T];

    fn look_up(range: Self, items: &[T]) -> Option<&[T]> {
        let (start, end) = fitting_span(&range, items.len())?;
        Some(&items[start..end])
    }

    fn look_up_mut(range: Self, items: &mut [T]) -> Option<&mut [T]> {
        let (start, end) = fitting_span(&range, items.len())?;
        Some(&mut items[start..end])
    }
}

impl<T> Index<RangeTo<usize>> for [T] {
    type Output = [T];
    fn index(&self, range: RangeTo<usize>) -> &[T] {
        part(self, range)
    }
}

impl<T> IndexMut<RangeTo<usize>> for [T] {
    fn index_mut(&mut self, range: RangeTo<usize>) -> &mut [T] {
        part_mut(self, range)
    }
}

impl<T> Index<RangeTo<usize>> for Vec<T> {
    type Output = [T];
    fn index(&self, range: RangeTo<usize>) -> &[T] {
        part(self.as_slice(), range)
    }
}

impl<T> IndexMut<RangeTo<usize>> for Vec<T> {
    fn index_mut(&mut self, range: RangeTo<usize>) -> &mut [T] {
        part_mut(self.as_mut_slice(), range)
    }
}

impl<T> SliceIndex<[T]> for RangeToInclusive<usize> {
    type Output = [T];

    fn look_up(range: Self, items: &[T]) -> Option<&[T]> {
        let (start, end) = fitting_span(&range, items.len())?;
        Some(&items[start..end])
    }

    fn look_up_mut(range: Self, items: &mut [T]) -> Option<&mut [T]> {
        let (start, end) = fitting_span(&range, items.len())?;
        Some(&mut items[start..end])
    }
}

impl<T> Index<RangeToInclusive<usize>> for [T] {
    type Output = [T];
    fn index(&self, range: RangeToInclusive<usize>) -> &[T] {
        part(self, range)
    }
}

impl<T> IndexMut<RangeToInclusive<usize>> for [T] {
    fn index_mut(&mut self, range: RangeToInclusive<usize>) -> &mut [T] {
        part_mut(self, range)
    }
}

impl<T> Index<RangeToInclusive<usize>> for Vec<T> {
    type Output = [T];
    fn index(&self, range: RangeToInclusive<usize>) -> &[T] {
        part(self.as_slice(), range)
    }
}

impl<T> IndexMut<RangeToInclusive<usize>> for Vec<T> {
    fn index_mut(&mut self, range: RangeToInclusive<usize>) -> &mut [T] {
        part_mut(self.as_mut_slice(), range)
    }
}

impl<T> SliceIndex<[T]> for RangeFull {
    type Output = [T];

    fn look_up(range: Self, items: &[T]) -> Option<&[T]> {
        let (start, end) = fitting_span(&range, items.len())?;
        Some(&items[start..end])
    }

    fn look_up_mut(range: Self, items: &mut [T]) -> Option<&mut [T]> {
        let (start, end) = fitting_span(&range, items.len())?;
        Some(&mut items[start..end])
    }
}

impl<T> Index<RangeFull> for [T] {
    type Output = [T];
    fn index(&self, range: RangeFull) -> &[T] {
        part(self, range)
    }
}

impl<T> IndexMut<RangeFull> for [T] {
    fn index_mut(&mut self, range: RangeFull) -> &mut [T] {
        part_mut(self, range)
    }
}

impl<T> Index<RangeFull> for Vec<T> {
    type Output = [T];
    fn index(&self, range: RangeFull) -> &[T] {
        part(self.as_slice(), range)
    }
}

impl<T> IndexMut<RangeFull> for Vec<T> {
    fn index_mut(&mut self, range: RangeFull) -> &mut [T] {
        part_mut(self.as_mut_slice(), range)
    }
}

// These serve generic code while it is checked. Each instance then finds an `impl` above.
#[fallback]
impl<T, I: SliceIndex<[T]>> Index<I> for [T] {
    type Output = I::Output;
    fn index(&self, index: I) -> &I::Output {
        I::look_up(index, self).expect("index out of bounds")
    }
}

#[fallback]
impl<T, I: SliceIndex<[T]>> IndexMut<I> for [T] {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        I::look_up_mut(index, self).expect("index out of bounds")
    }
}

#[fallback]
impl<T, I: SliceIndex<[T]>> Index<I> for Vec<T> {
    type Output = I::Output;
    fn index(&self, index: I) -> &I::Output {
        I::look_up(index, self).expect("index out of bounds")
    }
}

#[fallback]
impl<T, I: SliceIndex<[T]>> IndexMut<I> for Vec<T> {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        I::look_up_mut(index, self).expect("index out of bounds")
    }
}
