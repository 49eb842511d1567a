//! Moving values in and out of places.

use crate::intrinsics;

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
