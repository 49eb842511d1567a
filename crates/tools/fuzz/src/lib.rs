//! Random programs, and the properties that Midspan must have on them.
//!
//! Each module's `check` takes a seed, and gives a report if Midspan fails on what it generates.
//! `docs/testing.md` describes them.

mod behaviour;
pub mod borrows;
pub mod bytes;
pub mod embedded;
mod generator;
pub mod good;
pub mod ill;
mod source;
pub mod stored;
mod trace;
mod tree;
