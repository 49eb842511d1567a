//! OCaml's operations on numbers: printing, parsing, mathematical functions and conversions.
//!
//! The OCaml front-end's externals and Malfunction's `Stdlib` globals are both made of these, so
//! the two agree. The crate is internal to those front-ends.

pub mod maths;
pub mod numerals;
pub mod printf;

use midspan::lambda::{Builder, Comparison, Expr, IntType, Layout, Literal, NumType, Prim};

/// The whole part of the unboxed `float`, as an integer of type `to`.
///
/// OCaml does not specify the result for a NaN or an out-of-range float. This gives OCaml's result
/// on x86-64: the most negative integer of the machine's type, which is 0 as a 63-bit int.
pub fn truncate(b: &Builder, float: Expr, to: IntType) -> Expr {
    let x = b.temporary(Layout::F64);
    let least = if to == IntType::I32 { i32::MIN.into() } else { i64::MIN };
    let bound = |test, bound: f64| {
        b.prim(Prim::Compare(NumType::F64, test), [b.get(x), b.literal(Literal::float(bound))])
    };
    let mut fits = bound(Comparison::Lt, -(least as f64));
    // Lambda's conversion saturates to 64 bits, which is already right below the wider types.
    if to == IntType::I32 {
        fits = b.if_else(fits, bound(Comparison::Gt, least as f64), b.int(0));
    }
    let whole = b.prim(Prim::Convert(NumType::F64, to.as_num()), [b.get(x)]);
    b.let_in(x, float, b.if_else(fits, whole, b.literal(Literal::integer(to, to.wrap(least)))))
}
