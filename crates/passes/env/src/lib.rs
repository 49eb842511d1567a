//! The environment of the conversion from Lambda to Flambda: what is known at each point of the
//! program. This crate emits no code.
//!
//! An [`Env`] maps Lambda variables to Flambda words, tracks the current value of each mutable
//! variable, and keeps the stack of open traps and regions. For a jump, it says which mutables must
//! be passed, and which traps and regions must be left on the way.
//!
//! Conversion has to save and restore this state at every branch, so the state is never copied. A
//! [`Point`] names a state, and returning to a point costs only the assignments made in between.

#![forbid(unsafe_code)]

mod env;
mod error;
mod store;
#[cfg(test)]
mod tests;
mod value;

pub use env::{Catcher, Crossing, Depth, Env, Extent, Meaning, Meeting, Point, Target};
pub use error::Error;
pub use store::Cell;
pub use value::Value;
