//! Gets dumps out of the installed OCaml.

pub(crate) mod library;
pub(crate) mod ocamlc;
pub(crate) mod scratch;
#[cfg(test)]
mod tests;
pub(crate) mod version;

use std::fs;
use std::path::Path;

use crate::error::Cause;

/// Reads a dump as text. OCaml allows Latin-1 in names, but a lossy reading is harmless: names are
/// told apart by their stamps, and strings are escaped.
pub(crate) fn read_text(file: &Path) -> Result<String, Cause> {
    let bytes = fs::read(file).map_err(Cause::io("read", file))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
