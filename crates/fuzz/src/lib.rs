//! Random programs, and the properties that Midspan must have on them.
//!
//! Each module's `check` takes a seed, and gives a report if Midspan fails on what it generates.
//! `docs/testing.md` describes them.

pub mod borrows;
pub mod bytes;
mod generator;
pub mod good;
pub mod ill;
mod source;
mod trace;

use generator::Choices;

/// The `.lam` text of a well-behaved unit called `main`, which imports nothing.
///
/// ```
/// assert!(midspan_fuzz::generate(1).starts_with("(unit main"));
/// ```
pub fn generate(seed: u64) -> String {
    generator::units(Choices::new(seed, &[true]), false).concat()
}
