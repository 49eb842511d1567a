//! The `.lam` format, whose grammar is in `docs/lambda.md`.
//!
//! Printed text parses back to the same unit, except for spans and the numbering of ids.

mod error;
mod parse;
mod print;
mod reader;
mod scope;
mod terminals;
mod writer;

pub use parse::parse;

/// The newest version of the format, which the printer writes.
const VERSION: u32 = 1;

/// In a `let`, stands in place of a variable to evaluate an expression for its effects.
const DISCARD: &str = "_";
