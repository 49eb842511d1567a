//! OCaml as a Midspan front-end.

#![forbid(unsafe_code)]

pub mod predef;
