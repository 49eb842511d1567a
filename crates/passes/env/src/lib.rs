//! What is known at each point while Lambda is converted to Flambda. It emits no code.
//!
//! An [`Env`] maps variables to words, follows the current value of each mutable, keeps the stack
//! of traps and regions, and says what a continuation must be passed and what is crossed on the
//! way there. Nothing is ever copied: a [`Point`] names a state, and going back to one costs only
//! the assignments in between.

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
