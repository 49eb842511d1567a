//! OCaml as a Midspan front-end.

#![forbid(unsafe_code)]

mod externals;
pub mod predef;

pub use externals::Process;
