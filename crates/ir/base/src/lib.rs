//! The vocabulary that every Midspan crate shares: ids, names, spans, diagnostics, layouts,
//! signatures, and the primitives with their effects and arithmetic.
//!
//! Nothing here does I/O or holds global state. Front-ends reach these types through `midspan`.

#![forbid(unsafe_code)]

mod arithmetic;
mod diagnostic;
mod effect;
mod external;
mod id;
mod input;
mod keyword;
mod layout;
mod listing;
mod literal;
mod name;
mod prim;
mod prim_name;
mod record;
mod render;
mod signature;
mod source;
mod span;
mod stopwatch;
pub mod text;

pub use arithmetic::{
    BitCount, Comparison, FloatOp, FloatUnary, IntOp, IntType, NumType, OverflowOp,
    single_from_bits, single_to_bits,
};
pub use diagnostic::Diagnostic;
pub use effect::EffectOp;
pub use external::{External, MAX_C_FLOATS, MAX_C_INTEGERS, Misfit};
pub use id::{Arena, Id, IdMap};
pub use input::InputLimits;
pub use layout::{Boxed, Hint, Kind, Layout, Shape};
pub use listing::Listing;
pub use literal::Literal;
pub use name::Name;
pub use prim::{
    Allocation, Effects, Elements, Inline, Mutability, Operands, Prim, Tag, Timing, Width,
};
pub use record::{Entry, Key, Keys};
pub use signature::{Arity, Fit, Signature, WrongArity};
pub use source::{Location, Outline, Sources};
pub use span::{FileId, Span};
pub use stopwatch::Stopwatch;

/// Runs one level of a recursion, on a new stack segment if the current stack is nearly full. Wrap
/// each recursive call in this wherever the input decides the depth, as in a parser.
#[inline]
pub fn descend<T>(level: impl FnOnce() -> T) -> T {
    const RED_ZONE: usize = 128 << 10;
    const SEGMENT: usize = 4 << 20;
    stacker::maybe_grow(RED_ZONE, SEGMENT, level)
}
