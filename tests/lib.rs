//! Makes tests of the Rust code in the manual.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
pub struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
pub struct Embedding;
