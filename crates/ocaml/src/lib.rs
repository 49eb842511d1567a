//! OCaml as a Midspan front-end.
//!
//! A stock `ocamlc` prints each unit's Lambda with `-dlambda`. [`read_dump`] translates one such
//! dump, and a [`Loader`] gets the dumps of a whole program, its part of the standard library
//! included. The C functions that they call are the host functions of a [`Process`].
//!
//! This crate uses only what `midspan` makes public, as any front-end would.

#![forbid(unsafe_code)]

mod dump;
mod error;
mod externals;
mod load;
mod lower;
pub mod predef;
mod toolchain;

use midspan::lambda::Unit;
use midspan::{Diagnostic, FileId, Limits, Name, Sources};

pub use error::LoadError;
pub use externals::Process;
pub use load::{Loaded, Loader};

/// A translated dump.
#[derive(Debug)]
#[non_exhaustive]
pub struct OcamlUnit {
    /// The unit, under its name in OCaml, with spans into the dump.
    pub unit: Unit,
    /// The units that it imports, each once. [`predef::Predefined::UNIT`] may be among them.
    pub imports: Vec<Name>,
}

/// Translates what `ocamlc -dlambda` printed for one unit. Warnings around it are skipped.
///
/// ```
/// let mut sources = midspan::Sources::new();
/// let dump = "(setglobal Main! (makeblock 0 (field 0 (global Stdlib__List!))))";
/// let file = sources.add("main.dlambda", dump);
/// let main = midspan_ocaml::read_dump(&sources, file)?;
/// assert_eq!(&**main.unit.name(), "Main");
/// assert_eq!(main.imports, ["Stdlib__List".into()]);
/// # Ok::<(), midspan::Diagnostic>(())
/// ```
pub fn read_dump(sources: &Sources, file: FileId) -> Result<OcamlUnit, Diagnostic> {
    lower::lower(&dump::parse(file, sources.input(file)?, sources.limits())?)
}

/// The limits to run an OCaml program under.
///
/// Programs overflow the stack on purpose and catch `Stack_overflow`, so the stack is smaller than
/// Midspan's default. It is still 64 times `ocamlrun`'s.
pub fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.stack = 512 << 20;
    limits
}
