//! Gets dumps out of the installed OCaml.

pub(crate) mod library;
mod memo;
pub(crate) mod ocamlc;
pub(crate) mod scratch;
#[cfg(test)]
mod tests;
pub(crate) mod version;

use std::fs;
use std::path::Path;

use crate::error::Cause;

/// Reads a source or a dump as text. OCaml allows Latin-1, and its locations count bytes, so each byte
/// that is not UTF-8 becomes one `?`. That is harmless in a dump: names are told apart by their stamps,
/// and strings are escaped.
pub(crate) fn read_text(file: &Path) -> Result<String, Cause> {
    let bytes = fs::read(file).map_err(Cause::io("read", file))?;
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| {
        let chunks = error.as_bytes().utf8_chunks();
        chunks.map(|it| it.valid().to_owned() + &"?".repeat(it.invalid().len())).collect()
    }))
}

/// Most of a dump is indentation, which every run that finds it in a cache would have to read.
fn without_indentation(dump: &str) -> String {
    dump.split_inclusive('\n').map(str::trim_start).collect()
}
