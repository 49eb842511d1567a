//! The common traits for slices, and those behind `concat` and `join`.

use crate::cmp::Ordering;
use crate::fmt::{self, Debug, Formatter};
use crate::hash::{Hash, Hasher};
use crate::slice::{Iter, IterMut};

impl<T: PartialEq<U>, U> PartialEq<[U]> for [T] {
    fn eq(&self, other: &[U]) -> bool {
        crate::slice::equal::<T, U>(self, other)
    }
}

impl<T: Eq> Eq for [T] {}

impl<T: PartialOrd> PartialOrd for [T] {
    fn partial_cmp(&self, other: &[T]) -> Option<Ordering> {
        for i in 0..self.len().min(other.len()) {
            match T::partial_cmp(&self[i], &other[i]) {
                Some(Ordering::Equal) => {}
                order => return order,
            }
        }
        Some(Ord::cmp(&self.len(), &other.len()))
    }
}

impl<T: Ord> Ord for [T] {
    fn cmp(&self, other: &[T]) -> Ordering {
        for i in 0..self.len().min(other.len()) {
            match T::cmp(&self[i], &other[i]) {
                Ordering::Equal => {}
                order => return order,
            }
        }
        Ord::cmp(&self.len(), &other.len())
    }
}

impl<T: Hash> Hash for [T] {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.len());
        for item in self {
            T::hash(item, state);
        }
    }
}

impl<T: Debug> Debug for [T] {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<'a, T> Default for &'a [T] {
    fn default() -> &'a [T] {
        &[]
    }
}

impl<'a, T> Default for &'a mut [T] {
    fn default() -> &'a mut [T] {
        &mut []
    }
}

impl<T> AsRef<[T]> for [T] {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> AsMut<[T]> for [T] {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<'a, T> IntoIterator for &'a [T] {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut [T] {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;
    fn into_iter(self) -> IterMut<'a, T> {
        self.iter_mut()
    }
}

/// An element of a slice that can be concatenated.
pub trait Piece {
    type Whole: Default;
    fn add_to(piece: &Self, whole: &mut Self::Whole);
}

impl Piece for String {
    type Whole = String;
    fn add_to(piece: &Self, whole: &mut String) {
        whole.push_str(piece.as_str())
    }
}

impl<'a> Piece for &'a str {
    type Whole = String;
    fn add_to(piece: &Self, whole: &mut String) {
        whole.push_str(*piece)
    }
}

impl<'a> Piece for &'a String {
    type Whole = String;
    fn add_to(piece: &Self, whole: &mut String) {
        whole.push_str(piece.as_str())
    }
}

impl<T: Clone> Piece for Vec<T> {
    type Whole = Vec<T>;
    fn add_to(piece: &Self, whole: &mut Vec<T>) {
        whole.extend_from_slice(piece.as_slice())
    }
}

impl<'a, T: Clone> Piece for &'a [T] {
    type Whole = Vec<T>;
    fn add_to(piece: &Self, whole: &mut Vec<T>) {
        whole.extend_from_slice(*piece)
    }
}

impl<'a, T: Clone> Piece for &'a mut [T] {
    type Whole = Vec<T>;
    fn add_to(piece: &Self, whole: &mut Vec<T>) {
        whole.extend_from_slice(piece)
    }
}

impl<T: Clone, const N: usize> Piece for [T; N] {
    type Whole = Vec<T>;
    fn add_to(piece: &Self, whole: &mut Vec<T>) {
        whole.extend_from_slice(piece.as_slice())
    }
}

/// A separator for the pieces of a `W`.
pub trait Join<W> {
    fn separate(separator: &Self, whole: &mut W);
}

impl<'a> Join<String> for &'a str {
    fn separate(separator: &Self, whole: &mut String) {
        whole.push_str(*separator)
    }
}

impl<'a> Join<String> for &'a String {
    fn separate(separator: &Self, whole: &mut String) {
        whole.push_str(separator.as_str())
    }
}

impl<'a, T: Clone> Join<Vec<T>> for &'a T {
    fn separate(separator: &Self, whole: &mut Vec<T>) {
        whole.push(T::clone(*separator))
    }
}

impl<'a, T: Clone> Join<Vec<T>> for &'a [T] {
    fn separate(separator: &Self, whole: &mut Vec<T>) {
        whole.extend_from_slice(*separator)
    }
}
