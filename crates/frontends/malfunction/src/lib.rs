//! [Malfunction](https://github.com/stedolan/malfunction), an untyped target language for
//! functional compilers, as a front-end of Midspan.
//!
//! [`read`] translates a file to one self-contained Lambda unit. The unit calls only leaf host
//! functions, which [`register`] supplies, so it runs on every engine and on the evaluators.
//!
//! ```
//! use midspan::host::{Hosts, Output};
//! use midspan::{Compiler, Options, Runtime, Sources};
//! use midspan_malfunction::{Console, Globals};
//!
//! let mut sources = Sources::new();
//! let file = sources.add("big.mlf", "(block (tag 1) (<<.ibig 1.ibig 70) (/.f64 1. 4.))");
//! let unit = midspan_malfunction::read(&sources, file, "big", &Globals::new())?;
//! let mut compiler = Compiler::new(Options::new());
//! compiler.add(&unit)?;
//!
//! let (mut hosts, output) = (Hosts::new(), Output::captured());
//! midspan_malfunction::register(&mut hosts, &Console::new().output(&output));
//! Runtime::new(hosts).run(&compiler.compile()?)?;
//! assert_eq!(output.take(), b"(block (tag 1) 1180591620717411303424.ibig 0.25)\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod globals;
mod hosts;
mod numeral;
mod sexp;
mod translate;

use midspan::lambda::Unit;
use midspan::{Diagnostic, FileId, Name, Sources};

pub use globals::Globals;
pub use hosts::{Console, register};

/// Translates `file` into the unit called `name`.
///
/// A `module` exports a block of its exports. A bare expression prints its value, and exports it.
pub fn read(
    sources: &Sources,
    file: FileId,
    name: impl Into<Name>,
    globals: &Globals,
) -> Result<Unit, Diagnostic> {
    let document = sexp::parse(sources.input(file)?, Some(file), sources.limits())?;
    translate::unit(&document, name.into(), globals)
}
