//! The standard library of the Rust subset, also reached as `core` and `alloc`.
//! The compiler adds a module for each integer type, made from `int.rs` and `signed.rs`.

pub mod array;
pub mod borrow;
pub mod boxed;
pub mod char;
pub mod clone;
pub mod cmp;
pub mod collections;
pub mod convert;
pub mod default;
pub mod error;
pub mod fmt;
pub mod hash;
pub mod hint;
pub mod intrinsics;
pub mod iter;
pub mod marker;
pub mod mem;
pub mod num;
pub mod ops;
pub mod option;
pub mod prelude;
pub mod result;
pub mod slice;
pub mod str;
pub mod string;
pub mod vec;

mod boolean;
mod reference;
mod tuple;
