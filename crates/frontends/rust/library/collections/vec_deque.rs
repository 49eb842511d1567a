//! A queue that is open at both ends, in a ring buffer.

use crate::cmp::Ordering;
use crate::fmt::{self, Debug, Formatter};
use crate::hash::{Hash, Hasher};
use crate::intrinsics;
use crate::iter::{Chain, Skip, Take};
use crate::ops::{Index, IndexMut, RangeBounds};
use crate::slice;
use crate::vec::{self, take_at};

/// The `len` elements from `head` on, wrapping around, are set.
pub struct VecDeque<T> {
    buffer: Box<[T]>,
    head: usize,
    len: usize,
}

pub type Iter<'a, T> = Ring<slice::Iter<'a, T>>;
pub type IterMut<'a, T> = Ring<slice::IterMut<'a, T>>;
pub type IntoIter<T> = vec::IntoIter<T>;

impl<T> VecDeque<T> {
    pub fn new() -> Self {
        Self::with_capacity(0)
    }

    pub fn with_capacity(capacity: usize) -> Self {
        VecDeque { buffer: intrinsics::allocate::<T>(capacity), head: 0, len: 0 }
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

    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        if index < self.len {
            Some(&self.buffer[self.slot(index)])
        } else {
            None
        }
    }

    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        if index >= self.len {
            return None;
        }
        let slot = self.slot(index);
        Some(&mut self.buffer[slot])
    }

    pub fn front(&self) -> Option<&T> {
        self.get(0)
    }

    pub fn front_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }

    pub fn back(&self) -> Option<&T> {
        self.get(self.len.checked_sub(1)?)
    }

    pub fn back_mut(&mut self) -> Option<&mut T> {
        let last = self.len.checked_sub(1)?;
        self.get_mut(last)
    }

    pub fn push_back(&mut self, value: T) {
        self.make_room();
        let slot = self.slot(self.len);
        self.buffer[slot] = value;
        self.len += 1;
    }

    pub fn push_front(&mut self, value: T) {
        self.make_room();
        self.head = self.slot(self.capacity() - 1);
        self.buffer[self.head] = value;
        self.len += 1;
    }

    pub fn pop_back(&mut self) -> Option<T> {
        if self.len == 0 {
            return None;
        }
        self.len -= 1;
        let slot = self.slot(self.len);
        Some(take_at(&mut *self.buffer, slot))
    }

    pub fn pop_front(&mut self) -> Option<T> {
        if self.len == 0 {
            return None;
        }
        let slot = self.head;
        self.head = self.slot(1);
        self.len -= 1;
        Some(take_at(&mut *self.buffer, slot))
    }

    pub fn swap(&mut self, i: usize, j: usize) {
        assert!(i < self.len() && j < self.len());
        let (a, b) = (self.slot(i), self.slot(j));
        self.buffer.swap(a, b);
    }

    pub fn insert(&mut self, index: usize, value: T) {
        assert!(index <= self.len, "index out of bounds");
        self.push_front(value);
        for i in 0..index {
            self.swap(i, i + 1);
        }
    }

    pub fn remove(&mut self, index: usize) -> Option<T> {
        if index >= self.len {
            return None;
        }
        for i in (0..index).rev() {
            self.swap(i, i + 1);
        }
        self.pop_front()
    }

    pub fn rotate_left(&mut self, n: usize) {
        assert!(n <= self.len());
        for _ in 0..n {
            let item = self.pop_front().unwrap();
            self.push_back(item);
        }
    }

    pub fn rotate_right(&mut self, n: usize) {
        assert!(n <= self.len());
        for _ in 0..n {
            let item = self.pop_back().unwrap();
            self.push_front(item);
        }
    }

    pub fn retain<F: FnMut(&T) -> bool>(&mut self, mut keep: F) {
        self.retain_mut(|item: &mut T| keep(&*item))
    }

    pub fn drain<R: RangeBounds<usize>>(&mut self, range: R) -> vec::Drain<'_, T> {
        let (start, end) = slice::index::checked_span(&range, self.len);
        self.rotate_left(start);
        let mut removed: Vec<T> = Vec::new();
        for _ in start..end {
            removed.push(self.pop_front().unwrap());
        }
        self.rotate_right(start);
        vec::Drain::of(removed)
    }

    pub fn append(&mut self, other: &mut Self) {
        while let Some(item) = other.pop_front() {
            self.push_back(item);
        }
    }

    pub fn split_off(&mut self, at: usize) -> Self {
        self.drain(at..).collect()
    }

    pub fn resize(&mut self, len: usize, value: T)
    where
        T: Clone,
    {
        self.truncate(len);
        while self.len < len {
            self.push_back(value.clone());
        }
    }

    pub fn reserve(&mut self, additional: usize) {
        if self.len + additional > self.capacity() {
            self.relocate(self.len + additional.max(self.len));
        }
    }

    pub fn range<R: RangeBounds<usize>>(&self, range: R) -> Take<Skip<Iter<'_, T>>> {
        let (start, end) = slice::index::checked_span(&range, self.len);
        self.iter().skip(start).take(end - start)
    }

    pub fn retain_mut<F: FnMut(&mut T) -> bool>(&mut self, mut keep: F) {
        for _ in 0..self.len {
            let mut item = self.pop_front().unwrap();
            if keep(&mut item) {
                self.push_back(item);
            }
        }
    }

    pub fn partition_point<P: FnMut(&T) -> bool>(&self, mut predicate: P) -> usize {
        let (front, back) = self.as_slices();
        let count = front.partition_point(|item| predicate(item));
        if count < front.len() {
            count
        } else {
            count + back.partition_point(predicate)
        }
    }

    pub fn binary_search(&self, value: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        let end = self.partition_point(|item| *item <= *value);
        if end > 0 && self[end - 1] == *value {
            Ok(end - 1)
        } else {
            Err(end)
        }
    }

    pub fn contains(&self, value: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|item| *item == *value)
    }

    pub fn as_slices(&self) -> (&[T], &[T]) {
        let wrapped = self.wrapped();
        (&self.buffer[self.head..self.head + self.len - wrapped], &self.buffer[..wrapped])
    }

    pub fn as_mut_slices(&mut self) -> (&mut [T], &mut [T]) {
        let wrapped = self.wrapped();
        let (start, end) = (self.head, self.head + self.len - wrapped);
        (&mut self.buffer[start..end], &mut self.buffer[..wrapped])
    }

    pub fn make_contiguous(&mut self) -> &mut [T] {
        if self.wrapped() > 0 {
            let capacity = self.capacity();
            self.relocate(capacity);
        }
        self.as_mut_slices().0
    }

    pub fn iter(&self) -> Iter<'_, T> {
        let (front, back) = self.as_slices();
        Ring { iter: front.iter().chain(back.iter()) }
    }

    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        let (front, back) = self.as_mut_slices();
        Ring { iter: front.iter_mut().chain(back.iter_mut()) }
    }

    fn slot(&self, index: usize) -> usize {
        let slot = self.head + index;
        let capacity = intrinsics::length(&*self.buffer);
        if slot < capacity {
            slot
        } else {
            slot - capacity
        }
    }

    /// How many elements have wrapped around to the start of the buffer.
    fn wrapped(&self) -> usize {
        (self.head + self.len).saturating_sub(self.capacity())
    }

    fn make_room(&mut self) {
        if self.len == self.capacity() {
            let capacity = (2 * self.len).max(4);
            self.relocate(capacity);
        }
    }

    fn relocate(&mut self, capacity: usize) {
        let mut moved = intrinsics::allocate::<T>(capacity);
        for i in 0..self.len {
            let slot = self.slot(i);
            moved[i] = take_at(&mut *self.buffer, slot);
        }
        self.buffer = moved;
        self.head = 0;
    }
}

#[derive(Clone)]
pub struct Ring<I> {
    iter: Chain<I, I>,
}

impl<I: Iterator> Iterator for Ring<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.iter.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Ring<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.iter.next_back()
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Ring<I> {}

impl<T> Default for VecDeque<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Clone> Clone for VecDeque<T> {
    fn clone(&self) -> Self {
        Self::from_iter(self.iter().cloned())
    }
}

impl<T: PartialEq> PartialEq for VecDeque<T> {
    fn eq(&self, other: &Self) -> bool {
        Iterator::eq(self.iter(), other.iter())
    }
}

impl<T: PartialEq, const N: usize> PartialEq<[T; N]> for VecDeque<T> {
    fn eq(&self, other: &[T; N]) -> bool {
        Iterator::eq(self.iter(), other.iter())
    }
}

impl<T: Eq> Eq for VecDeque<T> {}

impl<T: Hash> Hash for VecDeque<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.len);
        for item in self.iter() {
            T::hash(item, state);
        }
    }
}

impl<T: Debug> Debug for VecDeque<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<T> Index<usize> for VecDeque<T> {
    type Output = T;
    fn index(&self, index: usize) -> &T {
        self.get(index).expect("Out of bounds access")
    }
}

impl<T> IndexMut<usize> for VecDeque<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.get_mut(index).expect("Out of bounds access")
    }
}

impl<T> From<Vec<T>> for VecDeque<T> {
    fn from(items: Vec<T>) -> Self {
        VecDeque { head: 0, len: items.len, buffer: items.buffer }
    }
}

impl<T> From<VecDeque<T>> for Vec<T> {
    fn from(mut queue: VecDeque<T>) -> Vec<T> {
        let len = queue.len;
        queue.relocate(len);
        vec::from_box(queue.buffer)
    }
}

impl<T> Extend<T> for VecDeque<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, iter: I) {
        for item in iter {
            self.push_back(item);
        }
    }
}

impl<T> FromIterator<T> for VecDeque<T> {
    fn from_iter<I: IntoIterator<Item = T>>(iter: I) -> Self {
        let mut all = Self::new();
        for item in iter {
            all.push_back(item);
        }
        all
    }
}

impl<T, const N: usize> From<[T; N]> for VecDeque<T> {
    fn from(items: [T; N]) -> Self {
        Self::from_iter(items)
    }
}

impl<T> IntoIterator for VecDeque<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;
    fn into_iter(self) -> IntoIter<T> {
        Vec::<T>::from(self).into_iter()
    }
}

impl<'a, T> IntoIterator for &'a VecDeque<T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut VecDeque<T> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;
    fn into_iter(self) -> IterMut<'a, T> {
        self.iter_mut()
    }
}

impl<'a, T: Copy> Extend<&'a T> for VecDeque<T> {
    fn extend<I: IntoIterator<Item = &'a T>>(&mut self, iter: I) {
        for item in iter {
            self.push_back(*item);
        }
    }
}

impl<T: PartialEq> PartialEq<Vec<T>> for VecDeque<T> {
    fn eq(&self, other: &Vec<T>) -> bool {
        Iterator::eq(self.iter(), other.iter())
    }
}

impl<T: PartialOrd> PartialOrd for VecDeque<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Iterator::partial_cmp(self.iter(), other.iter())
    }
}

impl<T: Ord> Ord for VecDeque<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        Iterator::cmp(self.iter(), other.iter())
    }
}
