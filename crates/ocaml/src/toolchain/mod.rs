//! Gets dumps out of the installed OCaml.

pub(crate) mod library;
pub(crate) mod ocamlc;
pub(crate) mod scratch;
pub(crate) mod version;
