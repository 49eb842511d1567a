//! The methods and traits of arrays.

use crate::cmp::Ordering;
use crate::fmt::{self, Debug, Formatter};
use crate::hash::{Hash, Hasher};
use crate::intrinsics;
use crate::slice::{Iter, IterMut};
use crate::vec;

pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut f: F) -> [T; N] {
    let mut elements = intrinsics::allocate::<T>(N);
    let mut i: usize = 0;
    while i < N {
        elements[i] = f(i);
        i += 1;
    }
    intrinsics::array::<T, N>(elements)
}

impl<T, const N: usize> [T; N] {
    pub fn as_slice(&self) -> &[T] {
        self
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }

    pub fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] {
        let mut items = Vec::<T>::from(self).into_iter();
        from_fn(|_| f(items.next().unwrap()))
    }

    pub fn each_ref(&self) -> [&T; N] {
        from_fn(|i: usize| &self[i])
    }
}

impl<T: Clone, const N: usize> Clone for [T; N] {
    fn clone(&self) -> [T; N] {
        from_fn(|i: usize| T::clone(&self[i]))
    }
}

impl<T: Default, const N: usize> Default for [T; N] {
    fn default() -> [T; N] {
        from_fn(|_| T::default())
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<[U; N]> for [T; N] {
    fn eq(&self, other: &[U; N]) -> bool {
        crate::slice::equal::<T, U>(self, other)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<[U]> for [T; N] {
    fn eq(&self, other: &[U]) -> bool {
        crate::slice::equal::<T, U>(self, other)
    }
}

impl<'a, T: PartialEq<U>, U, const N: usize> PartialEq<&'a [U]> for [T; N] {
    fn eq(&self, other: &&'a [U]) -> bool {
        crate::slice::equal::<T, U>(self, *other)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<[U; N]> for [T] {
    fn eq(&self, other: &[U; N]) -> bool {
        crate::slice::equal::<T, U>(self, other)
    }
}

impl<'a, T: PartialEq<U>, U, const N: usize> PartialEq<[U; N]> for &'a [T] {
    fn eq(&self, other: &[U; N]) -> bool {
        crate::slice::equal::<T, U>(*self, other)
    }
}

impl<'a, T: PartialEq<U>, U, const N: usize> PartialEq<[U; N]> for &'a mut [T] {
    fn eq(&self, other: &[U; N]) -> bool {
        crate::slice::equal::<T, U>(&**self, other)
    }
}

impl<T: Eq, const N: usize> Eq for [T; N] {}

impl<T: PartialOrd, const N: usize> PartialOrd for [T; N] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        <[T] as PartialOrd>::partial_cmp(self.as_slice(), other.as_slice())
    }
}

impl<T: Ord, const N: usize> Ord for [T; N] {
    fn cmp(&self, other: &Self) -> Ordering {
        <[T] as Ord>::cmp(self.as_slice(), other.as_slice())
    }
}

impl<T: Hash, const N: usize> Hash for [T; N] {
    fn hash<H: Hasher>(&self, state: &mut H) {
        <[T] as Hash>::hash(self.as_slice(), state)
    }
}

impl<T: Debug, const N: usize> Debug for [T; N] {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <[T] as Debug>::fmt(self.as_slice(), f)
    }
}

impl<T, const N: usize> AsRef<[T]> for [T; N] {
    fn as_ref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T, const N: usize> AsMut<[T]> for [T; N] {
    fn as_mut(&mut self) -> &mut [T] {
        self.as_mut_slice()
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a [T; N] {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;
    fn into_iter(self) -> Iter<'a, T> {
        self.as_slice().iter()
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a mut [T; N] {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;
    fn into_iter(self) -> IterMut<'a, T> {
        self.as_mut_slice().iter_mut()
    }
}

pub type IntoIter<T, const N: usize> = vec::IntoIter<T>;

impl<T, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = vec::IntoIter<T>;
    fn into_iter(self) -> vec::IntoIter<T> {
        Vec::<T>::from(self).into_iter()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TryFromSliceError(());

impl<'a, T: Copy, const N: usize> TryFrom<&'a [T]> for [T; N] {
    type Error = TryFromSliceError;
    fn try_from(items: &'a [T]) -> Result<[T; N], TryFromSliceError> {
        if items.len() != N {
            return Err(TryFromSliceError(()));
        }
        Ok(from_fn(|i: usize| items[i]))
    }
}

impl<T, const N: usize> TryFrom<Vec<T>> for [T; N] {
    type Error = Vec<T>;
    fn try_from(items: Vec<T>) -> Result<[T; N], Vec<T>> {
        if items.len() != N {
            return Err(items);
        }
        Ok(intrinsics::array::<T, N>(items.into_boxed_slice()))
    }
}

impl fmt::Display for TryFromSliceError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad("could not convert slice to array")
    }
}

impl crate::error::Error for TryFromSliceError {}

impl<T> From<(T, T)> for [T; 2] {
    fn from((a, b): (T, T)) -> [T; 2] {
        [a, b]
    }
}

impl<T> From<[T; 2]> for (T, T) {
    fn from([a, b]: [T; 2]) -> (T, T) {
        (a, b)
    }
}
