//! Iterators that move the elements out of a vector.

use crate::fmt::{self, Debug, Formatter};
use crate::iter::exactly;
use crate::marker::PhantomData;
use crate::vec::take_at;

pub struct IntoIter<T> {
    buffer: Box<[T]>,
    front: usize,
    back: usize,
}

impl<T> IntoIter<T> {
    pub fn as_slice(&self) -> &[T] {
        &self.buffer[self.front..self.back]
    }
}

impl<T: Clone> Clone for IntoIter<T> {
    fn clone(&self) -> IntoIter<T> {
        self.as_slice().to_vec().into_iter()
    }
}

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        if self.front == self.back {
            return None;
        }
        self.front += 1;
        Some(take_at(&mut *self.buffer, self.front - 1))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.back - self.front)
    }
}

impl<T> DoubleEndedIterator for IntoIter<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.front == self.back {
            return None;
        }
        self.back -= 1;
        Some(take_at(&mut *self.buffer, self.back))
    }
}

impl<T> ExactSizeIterator for IntoIter<T> {}

impl<T: Debug> Debug for IntoIter<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("IntoIter").field(&self.as_slice()).finish()
    }
}

/// What has been removed from a collection, which stays borrowed for `'a` as it does in Rust.
pub struct Drain<'a, T> {
    removed: IntoIter<T>,
    source: PhantomData<&'a ()>,
}

impl<'a, T> Drain<'a, T> {
    fn of(removed: Vec<T>) -> Self {
        Drain { removed: removed.into_iter(), source: PhantomData }
    }
}

impl<'a, T> Iterator for Drain<'a, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.removed.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.removed.size_hint()
    }
}

impl<'a, T> DoubleEndedIterator for Drain<'a, T> {
    fn next_back(&mut self) -> Option<T> {
        self.removed.next_back()
    }
}

impl<'a, T> ExactSizeIterator for Drain<'a, T> {}
