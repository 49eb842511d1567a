//! What the subset cannot say for itself. The compiler replaces every call to these.

/// The elements start unset.
pub fn allocate<T>(count: usize) -> Box<[T]> {
    loop {}
}

/// There must be `N` elements.
pub fn array<T, const N: usize>(elements: Box<[T]>) -> [T; N] {
    loop {}
}

pub fn boxed<T>(value: T) -> Box<T> {
    loop {}
}

pub fn length<T>(slice: &[T]) -> usize {
    loop {}
}

/// Only between references or boxes of `str` and of `[u8]`, and from `u32` to `char`.
pub fn transmute<A, B>(value: A) -> B {
    loop {}
}

pub fn swap<T>(a: &mut T, b: &mut T) {
    loop {}
}

/// The index of the variant.
pub fn discriminant<T>(value: &T) -> isize {
    loop {}
}

pub fn wrapping_add<T>(a: T, b: T) -> T {
    loop {}
}

pub fn wrapping_sub<T>(a: T, b: T) -> T {
    loop {}
}

pub fn wrapping_mul<T>(a: T, b: T) -> T {
    loop {}
}

pub fn least<T>() -> T {
    loop {}
}

pub fn greatest<T>() -> T {
    loop {}
}

pub fn bits<T>() -> u32 {
    loop {}
}

pub fn print(text: &[u8]) {
    loop {}
}

pub fn panic(message: &[u8]) -> ! {
    loop {}
}
