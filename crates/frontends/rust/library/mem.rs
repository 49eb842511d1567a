//! Moving values in and out of places, and what can be asked about their representation.

use crate::fmt::{self, Debug, Formatter};
use crate::hash::{Hash, Hasher};
use crate::intrinsics;
use crate::marker::PhantomData;

pub fn swap<T>(x: &mut T, y: &mut T) {
    intrinsics::swap(x, y)
}

pub fn replace<T>(dest: &mut T, src: T) -> T {
    let old = *dest;
    *dest = src;
    old
}

pub fn take<T: Default>(dest: &mut T) -> T {
    replace(dest, T::default())
}

pub fn drop<T>(_value: T) {}

pub fn forget<T>(_value: T) {}

/// A type whose size in bytes Rust fixes.
pub trait Measured {
    const SIZE: usize;
}

impl Measured for () {
    const SIZE: usize = 0;
}

impl Measured for bool {
    const SIZE: usize = 1;
}

impl Measured for char {
    const SIZE: usize = 4;
}

impl<T: Measured, const N: usize> Measured for [T; N] {
    const SIZE: usize = N * T::SIZE;
}

pub fn size_of<T: Measured>() -> usize {
    T::SIZE
}

pub fn size_of_val<T: Measured>(_value: &T) -> usize {
    T::SIZE
}

pub struct Discriminant<T>(isize, PhantomData<T>);

pub fn discriminant<T>(value: &T) -> Discriminant<T> {
    Discriminant(intrinsics::discriminant(value), PhantomData)
}

impl<T> Copy for Discriminant<T> {}

impl<T> Clone for Discriminant<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> PartialEq for Discriminant<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Discriminant<T> {}

impl<T> Hash for Discriminant<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_isize(self.0)
    }
}

impl<T> Debug for Discriminant<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Discriminant").field(&self.0).finish()
    }
}
