//! Machine code, with what loading, collecting, raising and reporting need to know of it.

use std::num::NonZeroU32;

use midspan_base::{Diagnostic, Name, Signature, Sources, Span};
use midspan_runtime::{Frame, Manifest};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::convention::Service;

/// A number of bytes from the start of some code.
pub(crate) type Offset = u32;

/// The machine code and static data of a group of units. It holds no address, so any number of
/// runtimes on any threads can load it.
#[derive(Debug)]
pub struct Module {
    pub(crate) code: Vec<u8>,
    pub(crate) tables: Tables,
    pub(crate) calls: Calls,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tables {
    pub(crate) manifest: Manifest,
    /// Where each function starts.
    pub(crate) entries: Vec<Offset>,
    /// Where the stubs that Rust calls start.
    pub(crate) generic: Offset,
    pub(crate) force: Offset,
    /// The words of the code that depend on the runtime.
    pub(crate) relocations: Vec<(Offset, Relocation)>,
    /// The gaps where the runtime writes its veneers.
    pub(crate) veneers: Vec<(Offset, Service)>,
    pub(crate) signatures: Vec<Signature>,
    /// By return address.
    pub(crate) sites: Vec<(Offset, Site)>,
    /// The size of the largest frame, in bytes.
    pub(crate) largest_frame: u32,
}

/// A word that a runtime fills in. The numbers are the indices of ids.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Relocation {
    State,
    Heap,
    Static(u32),
    Signature(u32),
    Host(u32),
}

/// A frame that is stopped at a call. Distances are in bytes, down from its frame pointer.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    /// Which of the words at `slots` are roots.
    pub(crate) roots: u64,
    pub(crate) slots: u32,
    /// Further words.
    pub(crate) crowd: u32,
    /// How far after the return address their root map is, if any of them is a root.
    pub(crate) crowd_roots: Option<NonZeroU32>,
    /// The stack pointer.
    pub(crate) size: u32,
    /// How far the exception handler is from the return address.
    pub(crate) handler: Option<i32>,
    pub(crate) role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    /// A function's frame, with the index of the innermost of its [`Calls`].
    Function(u32),
    /// A stub's frame, which backtraces leave out.
    Stub,
    /// A stub's frame, whose first slot is the thunk that it is evaluating.
    Forcing,
}

/// The source-level calls that sites stand for. One site stands for several after inlining.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Calls {
    pub(crate) names: Vec<Name>,
    pub(crate) calls: Vec<Call>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Call {
    /// Among the names.
    pub(crate) function: Option<u32>,
    #[serde(skip)]
    pub(crate) span: Span,
    /// What a stored module has for a span: a name, a line and a column.
    pub(crate) location: Option<(u32, usize, usize)>,
    /// The call that this one was inlined at.
    pub(crate) outer: Option<u32>,
}

impl Calls {
    /// The frames of a site, innermost first.
    pub(crate) fn frames(&self, innermost: u32) -> impl Iterator<Item = Frame> {
        let call = |index: u32| self.calls[index as usize];
        let name = |index: u32| self.names[index as usize].clone();
        std::iter::successors(Some(call(innermost)), move |inner| inner.outer.map(call)).map(
            move |call| {
                let mut frame = Frame::new(call.function.map(name), call.span);
                let spell = |(file, line, column)| format!("{}:{line}:{column}", name(file));
                frame.location = call.location.map(spell);
                frame
            },
        )
    }

    /// These calls, with a location for each span.
    fn located(&self, sources: &Sources) -> Self {
        let Self { mut names, mut calls } = self.clone();
        let mut files = FxHashMap::default();
        for call in &mut calls {
            let Some(location) = sources.locate(call.span) else { continue };
            let file = *files.entry(location.file).or_insert_with(|| {
                names.push(location.file.into());
                names.len() as u32 - 1
            });
            call.location = Some((file, location.line, location.column));
        }
        Self { names, calls }
    }
}

impl Module {
    /// All of the module but its code.
    pub fn manifest(&self) -> &Manifest {
        &self.tables.manifest
    }

    /// The module as bytes, which only the same build of Midspan can read. They hold no source
    /// text: backtraces give the lines and columns that spans have in `sources`.
    pub fn to_bytes(&self, sources: &Sources) -> Vec<u8> {
        let tables = (&self.tables, self.calls.located(sources));
        let mut bytes = postcard::to_stdvec(&tables).expect("tables are plain data");
        bytes.extend_from_slice(&self.code);
        bytes
    }

    /// Reads what [`Module::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Diagnostic> {
        crate::supported()?;
        let ((tables, calls), code) = postcard::take_from_bytes(bytes).map_err(|error| {
            Diagnostic::new(format!("the stored native code is damaged: {error}"), Span::NONE)
        })?;
        Ok(Self { code: code.to_vec(), tables, calls })
    }
}
