//! Reads a subset of Rust into the IR of [`midspan::borrows`].
//!
//! There are three steps. `collect` gathers the declarations into `items`. `check` infers the types
//! of each body, and builds a `tree` in which every dereference and borrow is explicit. `lower`
//! turns that tree into statements over places. Nothing here checks moves or borrows, which is the
//! interpreter's job.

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
        let _ = (text, limits);
        todo!()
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

/// Refuses what is not Rust.
fn error<T>(message: impl Display, span: Span) -> Result<T> {
    Err(Diagnostic::new(message, span))
}

/// Refuses what may be Rust, but is outside the subset.
fn unsupported<T>(what: impl Display, span: Span) -> Result<T> {
    error(format!("unsupported: {what}"), span)
}
