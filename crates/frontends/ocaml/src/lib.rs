//! OCaml as a Midspan front-end, for Unix.
//!
//! A stock `ocamlc` of release 4.13, 4.14 or 5.3 prints each unit's Lambda with `-dlambda`.
//! [`read_dump`] translates one such dump,
//! and a [`Loader`] gets the dumps of a whole program, its part of the standard library
//! included. The C functions that they call are host functions, which [`register`] supplies.
//!
//! This crate uses only what `midspan` makes public, as any front-end would.
//!
//! ```
//! use midspan::host::Hosts;
//! use midspan::{Compiler, Options, Runtime, RuntimeOptions, Sources};
//! use midspan_ocaml::Process;
//!
//! let mut sources = Sources::new();
//! let file = sources.add("main.dlambda", r#"(setglobal Main! (caml_int_of_string "0x2a"))"#);
//! let mut compiler = Compiler::new(Options::new());
//! compiler.add(&midspan_ocaml::predefined())?;
//! compiler.add(&midspan_ocaml::read_dump(&sources, file)?)?;
//!
//! let mut hosts = Hosts::new();
//! midspan_ocaml::register(&mut hosts, &Process::new(["main"]));
//! let options = RuntimeOptions::new().limits(midspan_ocaml::limits());
//! let mut runtime = Runtime::checked(hosts, options);
//! runtime.run(&compiler.compile()?)?;
//! assert_eq!(runtime.export::<i64>("Main")?, 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod dump;
mod error;
mod externals;
mod load;
mod lower;
mod predef;
mod stubs;
mod tags;
mod toolchain;
mod typing;

use midspan::lambda::{Mutability, Unit};
use midspan::{Diagnostic, FileId, Limits, Sources};

pub use error::LoadError;
pub use externals::{Process, register};
pub use load::{Loaded, Loader};
pub use predef::{PREDEFINED, predefined};
use typing::Typing;

/// Translates what `ocamlc -dlambda` printed for one unit. Warnings around it are skipped.
///
/// The unit keeps its OCaml name, and its spans point into the dump. It may import [`PREDEFINED`].
/// A dump does not show casts, so if the unit stores into any block, all its blocks except modules
/// are allocated as mutable. Another unit may store too, so only the fields of units are taken to be
/// immutable.
pub fn read_dump(sources: &Sources, file: FileId) -> Result<Unit, Diagnostic> {
    let typing = Typing::of(&[], [None], [sources.input(file)?]);
    let dump =
        dump::parse(file, sources.input(file)?, None, sources.limits(), Mutability::Mutable)?;
    lower::lower(&dump, typing, &Default::default()).map(|translation| translation.unit)
}

/// The limits to run an OCaml program under.
///
/// Programs overflow the stack on purpose and catch `Stack_overflow`, so the stack is smaller than
/// Midspan's default. It is still 64 times that of OCaml 4's `ocamlrun`.
pub fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.stack = 512 << 20;
    limits
}
