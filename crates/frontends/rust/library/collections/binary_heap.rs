//! A priority queue that gives out its greatest item first.

use crate::fmt::{self, Debug, Formatter};
use crate::slice::sort::sift_down;
use crate::slice::Iter;
use crate::vec::{Drain, IntoIter};

#[derive(Clone)]
pub struct BinaryHeap<T> {
    items: Vec<T>,
}

impl<T> BinaryHeap<T> {
    pub fn new() -> Self {
        BinaryHeap { items: Vec::new() }
    }

    pub fn with_capacity(capacity: usize) -> Self {
        BinaryHeap { items: Vec::with_capacity(capacity) }
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn clear(&mut self) {
        self.items.clear()
    }

    pub fn peek(&self) -> Option<&T> {
        self.items.first()
    }

    pub fn iter(&self) -> Iter<'_, T> {
        self.items.iter()
    }

    pub fn capacity(&self) -> usize {
        self.items.capacity()
    }

    pub fn reserve(&mut self, additional: usize) {
        self.items.reserve(additional)
    }

    pub fn drain(&mut self) -> Drain<'_, T> {
        self.items.drain(..)
    }

    pub fn into_vec(self) -> Vec<T> {
        self.items
    }
}

impl<T: Ord> BinaryHeap<T> {
    pub fn push(&mut self, item: T) {
        let mut at = self.items.len();
        self.items.push(item);
        let items = self.items.as_mut_slice();
        while at > 0 && items[(at - 1) / 2] < items[at] {
            items.swap(at, (at - 1) / 2);
            at = (at - 1) / 2;
        }
    }

    pub fn pop(&mut self) -> Option<T> {
        if self.items.is_empty() {
            return None;
        }
        let greatest = self.items.swap_remove(0);
        self.sink(0);
        Some(greatest)
    }

    pub fn into_sorted_vec(mut self) -> Vec<T> {
        self.items.sort_unstable();
        self.items
    }

    pub fn append(&mut self, other: &mut Self) {
        for item in other.drain() {
            self.push(item);
        }
    }

    pub fn retain<F: FnMut(&T) -> bool>(&mut self, keep: F) {
        self.items.retain(keep);
        *self = Self::from(crate::mem::take(&mut self.items));
    }

    fn sink(&mut self, root: usize) {
        let len = self.items.len();
        sift_down(self.items.as_mut_slice(), root, len, &mut |a: &T, b: &T| *a < *b);
    }
}

impl<T> Default for BinaryHeap<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Debug> Debug for BinaryHeap<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Debug::fmt(&self.items, f)
    }
}

impl<T: Ord> From<Vec<T>> for BinaryHeap<T> {
    fn from(items: Vec<T>) -> Self {
        let mut heap = BinaryHeap { items };
        for root in (0..heap.len() / 2).rev() {
            heap.sink(root);
        }
        heap
    }
}

impl<T: Ord> FromIterator<T> for BinaryHeap<T> {
    fn from_iter<I: IntoIterator<Item = T>>(iter: I) -> Self {
        Self::from(Vec::<T>::from_iter(iter))
    }
}

impl<T: Ord> Extend<T> for BinaryHeap<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, iter: I) {
        for item in iter {
            self.push(item);
        }
    }
}

impl<T: Ord, const N: usize> From<[T; N]> for BinaryHeap<T> {
    fn from(items: [T; N]) -> Self {
        Self::from_iter(items)
    }
}

impl<T> IntoIterator for BinaryHeap<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;
    fn into_iter(self) -> IntoIter<T> {
        self.items.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a BinaryHeap<T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<'a, T: Ord + Copy> Extend<&'a T> for BinaryHeap<T> {
    fn extend<I: IntoIterator<Item = &'a T>>(&mut self, iter: I) {
        for item in iter {
            self.push(*item);
        }
    }
}

impl<T> From<BinaryHeap<T>> for Vec<T> {
    fn from(heap: BinaryHeap<T>) -> Vec<T> {
        heap.items
    }
}
