//! A growable array.

mod iter;
mod traits;

pub use self::iter::{Drain, IntoIter};
use crate::intrinsics;
use crate::ops::RangeBounds;
use crate::slice::index::checked_span;

/// The elements of `buffer` from `len` on are unset.
pub struct Vec<T> {
    buffer: Box<[T]>,
    len: usize,
}

pub fn from_box<T>(buffer: Box<[T]>) -> Vec<T> {
    let len = intrinsics::length(&*buffer);
    Vec { buffer, len }
}

pub fn from_elem<T: Clone>(value: T, count: usize) -> Vec<T> {
    let mut items: Vec<T> = Vec::with_capacity(count);
    items.resize(count, value);
    items
}

/// Moves an element out, leaving it unset.
fn take_at<T>(buffer: &mut [T], index: usize) -> T {
    buffer[index]
}

/// Moves `count` elements to the start of a new buffer.
fn relocate<T>(buffer: &mut [T], start: usize, count: usize, capacity: usize) -> Box<[T]> {
    let mut moved = intrinsics::allocate::<T>(capacity);
    let mut i: usize = 0;
    while i < count {
        moved[i] = buffer[start + i];
        i += 1;
    }
    moved
}

/// Moves `count` elements within a buffer. The two stretches may overlap.
fn shift<T>(buffer: &mut [T], from: usize, to: usize, count: usize) {
    let mut i: usize = 0;
    while i < count && from != to {
        let offset = if to < from { i } else { count - 1 - i };
        buffer[to + offset] = buffer[from + offset];
        i += 1;
    }
}

impl<T> Vec<T> {
    pub fn new() -> Vec<T> {
        Vec { buffer: intrinsics::allocate::<T>(0), len: 0 }
    }

    pub fn with_capacity(capacity: usize) -> Vec<T> {
        Vec { buffer: intrinsics::allocate::<T>(capacity), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn capacity(&self) -> usize {
        intrinsics::length(&*self.buffer)
    }

    pub fn as_slice(&self) -> &[T] {
        &self.buffer[..self.len]
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.buffer[..self.len]
    }

    pub fn reserve(&mut self, additional: usize) {
        let capacity = self.capacity();
        let needed = self.len + additional;
        if needed > capacity {
            let usual = if capacity < 2 { 4 } else { 2 * capacity };
            let capacity = if needed > usual { needed } else { usual };
            self.buffer = relocate(&mut *self.buffer, 0, self.len, capacity);
        }
    }

    pub fn shrink_to_fit(&mut self) {
        if self.len < self.capacity() {
            self.buffer = relocate(&mut *self.buffer, 0, self.len, self.len);
        }
    }

    pub fn into_boxed_slice(mut self) -> Box<[T]> {
        self.shrink_to_fit();
        self.buffer
    }

    pub fn push(&mut self, value: T) {
        let len = self.len;
        if len == intrinsics::length(&*self.buffer) {
            self.reserve(1);
        }
        self.buffer[len] = value;
        self.len = len + 1;
    }

    pub fn pop(&mut self) -> Option<T> {
        if self.len == 0 {
            return None;
        }
        self.len -= 1;
        Some(self.buffer[self.len])
    }

    pub fn insert(&mut self, index: usize, value: T) {
        let len = self.len;
        assert!(index <= len, "insertion index (is {}) should be <= len (is {})", index, len);
        self.reserve(1);
        shift(&mut *self.buffer, index, index + 1, len - index);
        self.buffer[index] = value;
        self.len = len + 1;
    }

    pub fn remove(&mut self, index: usize) -> T {
        let len = self.len;
        assert!(index < len, "removal index (is {}) should be < len (is {})", index, len);
        let value = take_at(&mut *self.buffer, index);
        shift(&mut *self.buffer, index + 1, index, len - index - 1);
        self.len = len - 1;
        value
    }

    pub fn swap_remove(&mut self, index: usize) -> T {
        let len = self.len;
        assert!(index < len, "swap_remove index (is {}) should be < len (is {})", index, len);
        self.as_mut_slice().swap(index, len - 1);
        self.len = len - 1;
        take_at(&mut *self.buffer, len - 1)
    }

    pub fn truncate(&mut self, len: usize) {
        if len < self.len {
            self.len = len;
        }
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn resize(&mut self, len: usize, value: T)
    where
        T: Clone,
    {
        self.reserve(len.saturating_sub(self.len));
        let mut i = self.len;
        while i + 1 < len {
            self.buffer[i] = T::clone(&value);
            i += 1;
        }
        if i < len {
            self.buffer[i] = value;
        }
        self.len = len;
    }

    pub fn resize_with<F: FnMut() -> T>(&mut self, len: usize, mut f: F) {
        self.truncate(len);
        while self.len < len {
            self.push(f());
        }
    }

    pub fn extend_from_slice(&mut self, other: &[T])
    where
        T: Clone,
    {
        let count = other.len();
        self.reserve(count);
        let mut i: usize = 0;
        while i < count {
            self.buffer[self.len + i] = T::clone(&other[i]);
            i += 1;
        }
        self.len += count;
    }

    pub fn append(&mut self, other: &mut Vec<T>) {
        for i in 0..other.len {
            self.push(take_at(&mut *other.buffer, i));
        }
        other.len = 0;
    }

    pub fn split_off(&mut self, at: usize) -> Vec<T> {
        let len = self.len;
        assert!(at <= len, "`at` split index (is {}) should be <= len (is {})", at, len);
        self.len = at;
        from_box(relocate(&mut *self.buffer, at, len - at, len - at))
    }

    // With no `Drop` to close the gap later, the elements are removed at once.
    pub fn drain<R: RangeBounds<usize>>(&mut self, range: R) -> Drain<'_, T> {
        let (start, end) = checked_span(&range, self.len);
        let count = end - start;
        let buffer = relocate(&mut *self.buffer, start, count, count);
        shift(&mut *self.buffer, end, start, self.len - end);
        self.len -= count;
        Drain::of(from_box(buffer))
    }

    pub fn splice<R: RangeBounds<usize>, I: IntoIterator<Item = T>>(
        &mut self,
        range: R,
        replacement: I,
    ) -> Drain<'_, T> {
        let (start, end) = checked_span(&range, self.len);
        let mut tail = self.split_off(end);
        let removed = self.split_off(start);
        self.extend(replacement);
        self.append(&mut tail);
        Drain::of(removed)
    }

    pub fn extend_from_within<R: RangeBounds<usize>>(&mut self, range: R)
    where
        T: Clone,
    {
        let (start, end) = checked_span(&range, self.len);
        for i in start..end {
            self.push(T::clone(&self.buffer[i]));
        }
    }

    pub fn pop_if<P: FnOnce(&mut T) -> bool>(&mut self, predicate: P) -> Option<T> {
        if predicate(self.last_mut()?) {
            self.pop()
        } else {
            None
        }
    }

    pub fn reserve_exact(&mut self, additional: usize) {
        self.reserve(additional)
    }

    pub fn retain<F: FnMut(&T) -> bool>(&mut self, mut keep: F) {
        self.retain_mut(|item: &mut T| keep(&*item))
    }

    pub fn retain_mut<F: FnMut(&mut T) -> bool>(&mut self, mut keep: F) {
        let len = self.len;
        self.len = 0;
        for i in 0..len {
            let mut item = take_at(&mut *self.buffer, i);
            if keep(&mut item) {
                self.push(item);
            }
        }
    }

    pub fn dedup(&mut self)
    where
        T: PartialEq,
    {
        self.dedup_by(|a: &mut T, b: &mut T| *a == *b)
    }

    pub fn dedup_by_key<F: FnMut(&mut T) -> K, K: PartialEq>(&mut self, mut key: F) {
        self.dedup_by(|a: &mut T, b: &mut T| key(a) == key(b))
    }

    pub fn dedup_by<F: FnMut(&mut T, &mut T) -> bool>(&mut self, mut same: F) {
        let len = self.len;
        self.truncate(1);
        for i in 1..len {
            let mut item = take_at(&mut *self.buffer, i);
            if !same(&mut item, &mut self.buffer[self.len - 1]) {
                self.push(item);
            }
        }
    }
}
