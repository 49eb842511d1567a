//! Gets dumps out of the installed OCaml.

pub(crate) mod library;
pub(crate) mod ocamlc;
pub(crate) mod scratch;
#[cfg(test)]
#[cfg(unix)]
mod tests;
pub(crate) mod version;
