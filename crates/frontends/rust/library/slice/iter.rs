//! Iterators over the elements and the parts of a slice.

use crate::fmt::{self, Debug, Formatter};
use crate::iter::exactly;

pub struct Iter<'a, T> {
    items: &'a [T],
    front: usize,
    back: usize,
}

impl<'a, T> Iter<'a, T> {
    pub fn as_slice(&self) -> &'a [T] {
        &self.items[self.front..self.back]
    }
}

impl<'a, T> Clone for Iter<'a, T> {
    fn clone(&self) -> Self {
        Iter { items: self.items, front: self.front, back: self.back }
    }
}

impl<'a, T> Iterator for Iter<'a, T> {
    type Item = &'a T;

    fn next(&mut self) -> Option<&'a T> {
        let at = self.front;
        if at == self.back {
            return None;
        }
        self.front = at + 1;
        Some(&self.items[at])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.back - self.front)
    }

    fn nth(&mut self, n: usize) -> Option<&'a T> {
        self.front += n.min(self.back - self.front);
        self.next()
    }
}

impl<'a, T> DoubleEndedIterator for Iter<'a, T> {
    fn next_back(&mut self) -> Option<&'a T> {
        if self.front == self.back {
            return None;
        }
        self.back -= 1;
        Some(&self.items[self.back])
    }
}

impl<'a, T> ExactSizeIterator for Iter<'a, T> {}

/// Each element is lent once and `items` is never borrowed whole, so the loans are disjoint.
pub struct IterMut<'a, T> {
    items: &'a mut [T],
    front: usize,
    back: usize,
}

impl<'a, T> Iterator for IterMut<'a, T> {
    type Item = &'a mut T;

    fn next(&mut self) -> Option<&'a mut T> {
        let at = self.front;
        if at == self.back {
            return None;
        }
        self.front = at + 1;
        Some(&mut self.items[at])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.back - self.front)
    }
}

impl<'a, T> DoubleEndedIterator for IterMut<'a, T> {
    fn next_back(&mut self) -> Option<&'a mut T> {
        if self.front == self.back {
            return None;
        }
        self.back -= 1;
        Some(&mut self.items[self.back])
    }
}

impl<'a, T> ExactSizeIterator for IterMut<'a, T> {}

pub struct Windows<'a, T> {
    rest: &'a [T],
    size: usize,
}

impl<'a, T> Iterator for Windows<'a, T> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        let rest = self.rest;
        if rest.len() < self.size {
            return None;
        }
        self.rest = &rest[1..];
        Some(&rest[..self.size])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.rest.len().saturating_sub(self.size - 1))
    }
}

impl<'a, T> DoubleEndedIterator for Windows<'a, T> {
    fn next_back(&mut self) -> Option<&'a [T]> {
        let rest = self.rest;
        let start = rest.len().checked_sub(self.size)?;
        self.rest = &rest[..rest.len() - 1];
        Some(&rest[start..])
    }
}

impl<'a, T> ExactSizeIterator for Windows<'a, T> {}

pub struct Chunks<'a, T> {
    rest: &'a [T],
    size: usize,
    remainder: &'a [T],
}

impl<'a, T> Chunks<'a, T> {
    pub fn remainder(&self) -> &'a [T] {
        self.remainder
    }
}

impl<'a, T> Iterator for Chunks<'a, T> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        if self.rest.is_empty() {
            return None;
        }
        let (chunk, rest) = self.rest.split_at(self.size.min(self.rest.len()));
        self.rest = rest;
        Some(chunk)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.rest.len().div_ceil(self.size))
    }
}

impl<'a, T> DoubleEndedIterator for Chunks<'a, T> {
    fn next_back(&mut self) -> Option<&'a [T]> {
        let last = self.rest.len().checked_sub(1)?;
        let (rest, chunk) = self.rest.split_at(last - last % self.size);
        self.rest = rest;
        Some(chunk)
    }
}

impl<'a, T> ExactSizeIterator for Chunks<'a, T> {}

pub struct ChunksMut<'a, T> {
    rest: Option<&'a mut [T]>,
    size: usize,
}

impl<'a, T> Iterator for ChunksMut<'a, T> {
    type Item = &'a mut [T];

    fn next(&mut self) -> Option<&'a mut [T]> {
        let items = self.rest.take()?;
        let last = items.len().checked_sub(1)?;
        let (chunk, rest) = items.split_at_mut(self.size.min(last + 1));
        self.rest = Some(rest);
        Some(chunk)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match &self.rest {
            Some(rest) => exactly(rest.len().div_ceil(self.size)),
            None => exactly(0),
        }
    }
}

impl<'a, T> ExactSizeIterator for ChunksMut<'a, T> {}

impl<'a, T> DoubleEndedIterator for ChunksMut<'a, T> {
    fn next_back(&mut self) -> Option<&'a mut [T]> {
        let items = self.rest.take()?;
        let last = items.len().checked_sub(1)?;
        let (rest, chunk) = items.split_at_mut(last - last % self.size);
        self.rest = Some(rest);
        Some(chunk)
    }
}

pub type ChunksExact<'a, T> = Chunks<'a, T>;
pub type ChunksExactMut<'a, T> = ChunksMut<'a, T>;

pub struct RChunks<'a, T> {
    rest: &'a [T],
    size: usize,
}

impl<'a, T> Iterator for RChunks<'a, T> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        let (rest, chunk) = self.rest.split_at(self.rest.len().saturating_sub(self.size));
        self.rest = rest;
        (!chunk.is_empty()).then_some(chunk)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.rest.len().div_ceil(self.size))
    }
}

impl<'a, T> DoubleEndedIterator for RChunks<'a, T> {
    fn next_back(&mut self) -> Option<&'a [T]> {
        let last = self.rest.len().checked_sub(1)?;
        let (chunk, rest) = self.rest.split_at(last % self.size + 1);
        self.rest = rest;
        Some(chunk)
    }
}

impl<'a, T> ExactSizeIterator for RChunks<'a, T> {}

impl<'a, T> Clone for Windows<'a, T> {
    fn clone(&self) -> Self {
        Windows { rest: self.rest, size: self.size }
    }
}

impl<'a, T> Clone for Chunks<'a, T> {
    fn clone(&self) -> Self {
        Chunks { rest: self.rest, size: self.size, remainder: self.remainder }
    }
}

impl<'a, T: Debug> Debug for Iter<'a, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Iter").field(&self.as_slice()).finish()
    }
}
