//! Reads a subset of Rust into the IR of [`midspan::borrows`].
//!
//! `items` gathers the declarations of the file and of a standard library that is written in the
//! subset, and `declare` works out their types. `check` infers the types of each body, with `solve`
//! for traits, and builds a `tree` in which every dereference and borrow is explicit. `lower` turns
//! that tree into statements over places. Nothing here checks moves or borrows, which is the job
//! of the IR's checker.

#![forbid(unsafe_code)]

mod check;
mod constant;
mod declare;
mod exhaustive;
mod ids;
mod items;
mod lower;
mod parse;
mod solve;
mod tree;
mod types;

use std::fmt::Display;
use std::{panic, thread};

use midspan::borrows::Program;
use midspan::{Diagnostic, FileId, Sources, Span};

use crate::items::{Items, Origin, Syntax};

type Result<T> = std::result::Result<T, Diagnostic>;

/// Enough for `syn` to parse and drop a tree of [`parse::MAX_DEPTH`]. Only what is used is mapped.
const STACK: usize = 1 << 30;

/// Reads a file, which need not have a `main`. The message for anything outside the subset starts
/// with `unsupported: `.
///
/// ```
/// let mut sources = midspan::Sources::new();
/// let file = sources.add("bump.rs", "fn bump(x: &mut i32) { *x += 1 }");
/// assert!(midspan_rust::read(&sources, file)?.to_string().contains("bump"));
/// # Ok::<(), midspan::Diagnostic>(())
/// ```
pub fn read(sources: &Sources, file: FileId) -> std::result::Result<Program, Diagnostic> {
    let (text, limits) = (sources.input(file)?, sources.limits());
    let stages = move || {
        let (written, syntax) = (parse::file(text, file, limits)?, Syntax::default());
        let items = Items::library(&syntax)?.with_file(&syntax, &written, file)?;
        items.validate()?;
        check_bodies(&items)?;
        lower::program(&items)
    };
    if cfg!(target_family = "wasm") {
        // There is no other thread to be had.
        return midspan::descend(stages);
    }
    // `proc-macro2` keeps a copy of every text until its thread ends.
    thread::scope(|scope| {
        let reader = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, stages);
        let reader = reader.or_else(|why| error(format!("cannot read Rust: {why}"), Span::NONE))?;
        reader.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

/// Checks every body that is not the library's, whether or not anything calls it.
fn check_bodies(items: &Items) -> Result<()> {
    for (id, function) in items.functions.iter() {
        if function.site.origin != Origin::Library && function.has_body() {
            items.body(id)?;
        }
    }
    check::impls(items)
}

/// Refuses what is not Rust.
fn error<T>(message: impl Display, span: Span) -> Result<T> {
    Err(Diagnostic::new(message, span))
}

/// Refuses what may be Rust, but is outside the subset.
fn unsupported<T>(what: impl Display, span: Span) -> Result<T> {
    error(format!("unsupported: {what}"), span)
}
