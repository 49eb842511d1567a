//! The traits of `Vec`. Indexing by a range is in `slice/index.rs`.

use crate::cmp::Ordering;
use crate::fmt::{self, Debug, Formatter};
use crate::hash::{Hash, Hasher};
use crate::intrinsics;
use crate::ops::{Deref, DerefMut, Index, IndexMut};
use crate::slice::{out_of_bounds, Iter, IterMut};
use crate::vec::{from_box, IntoIter};

impl<T> Deref for Vec<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.buffer[..self.len]
    }
}

impl<T> DerefMut for Vec<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.buffer[..self.len]
    }
}

impl<T> Index<usize> for Vec<T> {
    type Output = T;
    fn index(&self, index: usize) -> &T {
        if index >= self.len {
            out_of_bounds(index, self.len);
        }
        &self.buffer[index]
    }
}

impl<T> IndexMut<usize> for Vec<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        if index >= self.len {
            out_of_bounds(index, self.len);
        }
        &mut self.buffer[index]
    }
}

impl<T: Clone> Clone for Vec<T> {
    fn clone(&self) -> Vec<T> {
        self.as_slice().to_vec()
    }
}

impl<T> Default for Vec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: PartialEq<U>, U> PartialEq<Vec<U>> for Vec<T> {
    fn eq(&self, other: &Vec<U>) -> bool {
        crate::slice::equal::<T, U>(self.as_slice(), other.as_slice())
    }
}

impl<T: PartialEq<U>, U> PartialEq<[U]> for Vec<T> {
    fn eq(&self, other: &[U]) -> bool {
        crate::slice::equal::<T, U>(self.as_slice(), other)
    }
}

impl<'a, T: PartialEq<U>, U> PartialEq<&'a [U]> for Vec<T> {
    fn eq(&self, other: &&'a [U]) -> bool {
        crate::slice::equal::<T, U>(self.as_slice(), *other)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<[U; N]> for Vec<T> {
    fn eq(&self, other: &[U; N]) -> bool {
        crate::slice::equal::<T, U>(self.as_slice(), other)
    }
}

impl<'a, T: PartialEq<U>, U, const N: usize> PartialEq<&'a [U; N]> for Vec<T> {
    fn eq(&self, other: &&'a [U; N]) -> bool {
        crate::slice::equal::<T, U>(self.as_slice(), *other)
    }
}

impl<T: PartialEq<U>, U> PartialEq<Vec<U>> for [T] {
    fn eq(&self, other: &Vec<U>) -> bool {
        crate::slice::equal::<T, U>(self, other.as_slice())
    }
}

impl<'a, T: PartialEq<U>, U> PartialEq<Vec<U>> for &'a [T] {
    fn eq(&self, other: &Vec<U>) -> bool {
        crate::slice::equal::<T, U>(*self, other.as_slice())
    }
}

impl<T: Eq> Eq for Vec<T> {}

impl<T: PartialOrd> PartialOrd for Vec<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        <[T] as PartialOrd>::partial_cmp(self.as_slice(), other.as_slice())
    }
}

impl<T: Ord> Ord for Vec<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        <[T] as Ord>::cmp(self.as_slice(), other.as_slice())
    }
}

impl<T: Hash> Hash for Vec<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        <[T] as Hash>::hash(self.as_slice(), state)
    }
}

impl<T: Debug> Debug for Vec<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <[T] as Debug>::fmt(self.as_slice(), f)
    }
}

impl<T> AsRef<[T]> for Vec<T> {
    fn as_ref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T> AsMut<[T]> for Vec<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self.as_mut_slice()
    }
}

impl<'a, T> IntoIterator for &'a Vec<T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;
    fn into_iter(self) -> Iter<'a, T> {
        self.as_slice().iter()
    }
}

impl<'a, T> IntoIterator for &'a mut Vec<T> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;
    fn into_iter(self) -> IterMut<'a, T> {
        self.as_mut_slice().iter_mut()
    }
}

impl<T> IntoIterator for Vec<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;
    fn into_iter(self) -> IntoIter<T> {
        IntoIter { front: 0, back: self.len, buffer: self.buffer }
    }
}

impl<T> Extend<T> for Vec<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, iter: I) {
        for item in iter {
            self.push(item);
        }
    }
}

impl<T> FromIterator<T> for Vec<T> {
    fn from_iter<I: IntoIterator<Item = T>>(iter: I) -> Self {
        let mut all = Self::new();
        for item in iter {
            all.push(item);
        }
        all
    }
}

impl<'a, T: Copy> Extend<&'a T> for Vec<T> {
    fn extend<I: IntoIterator<Item = &'a T>>(&mut self, iter: I) {
        for item in iter {
            self.push(*item);
        }
    }
}

impl<T, const N: usize> From<[T; N]> for Vec<T> {
    fn from(items: [T; N]) -> Vec<T> {
        let boxed: Box<[T; N]> = intrinsics::boxed(items);
        from_box::<T>(boxed)
    }
}

impl<'a, T: Clone> From<&'a [T]> for Vec<T> {
    fn from(items: &'a [T]) -> Vec<T> {
        items.to_vec()
    }
}

impl<T> From<Box<[T]>> for Vec<T> {
    fn from(items: Box<[T]>) -> Vec<T> {
        from_box(items)
    }
}

impl<'a, T: Clone> From<&'a mut [T]> for Vec<T> {
    fn from(items: &'a mut [T]) -> Vec<T> {
        items.to_vec()
    }
}

impl<'a, T: Clone, const N: usize> From<&'a [T; N]> for Vec<T> {
    fn from(items: &'a [T; N]) -> Vec<T> {
        items.to_vec()
    }
}

impl<'a> From<&'a str> for Vec<u8> {
    fn from(text: &'a str) -> Vec<u8> {
        text.as_bytes().to_vec()
    }
}

impl From<String> for Vec<u8> {
    fn from(text: String) -> Vec<u8> {
        text.into_bytes()
    }
}

impl<T> AsRef<Vec<T>> for Vec<T> {
    fn as_ref(&self) -> &Vec<T> {
        self
    }
}

impl<'a, T: PartialEq<U>, U> PartialEq<&'a mut [U]> for Vec<T> {
    fn eq(&self, other: &&'a mut [U]) -> bool {
        crate::slice::equal::<T, U>(self, other)
    }
}

impl<'a, T: PartialEq<U>, U> PartialEq<Vec<U>> for &'a mut [T] {
    fn eq(&self, other: &Vec<U>) -> bool {
        crate::slice::equal::<T, U>(self, other)
    }
}
