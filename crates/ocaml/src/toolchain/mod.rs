//! Gets dumps out of the installed OCaml.

pub(crate) mod library;
pub(crate) mod ocamlc;
pub(crate) mod scratch;
#[cfg(all(test, unix))]
mod tests;
pub(crate) mod version;
