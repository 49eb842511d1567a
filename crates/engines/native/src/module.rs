//! Machine code, with what loading, collecting and reporting need to know of it.

use std::fs::File;
use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use midspan_base::{Diagnostic, Sources, Span};
use midspan_exec::CallId;
use midspan_exec::manifest::Manifest;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::convention::MAX_SHORT;
use crate::target;

/// A number of bytes from the start of some code.
pub(crate) type Offset = u32;

/// The machine code and static data of a group of units. The code runs as it is, at any address,
/// given that its data starts on the next page.
#[derive(Debug)]
pub struct Module {
    pub(crate) code: Vec<u8>,
    pub(crate) tables: Tables,
    pub(crate) manifest: Manifest,
    pub(crate) sharing: Sharing,
}

/// What lets the runtimes that load a module map the same pages.
#[derive(Debug, Default)]
pub(crate) struct Sharing {
    /// The first runtime takes a copy, so a program that is run once needs no file.
    pub(crate) was_loaded: AtomicBool,
    pub(crate) file: OnceLock<Option<File>>,
}

impl Sharing {
    /// Less code is copied, which spares a file descriptor.
    pub(crate) const MIN_BYTES: usize = 256 << 10;
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tables {
    /// Where each function starts, and then each stub.
    pub(crate) entries: Vec<Offset>,
    pub(crate) stubs: Stubs,
    /// By return address.
    pub(crate) sites: FxHashMap<Offset, Site>,
    /// The size of the largest frame, in bytes.
    pub(crate) largest_frame: u32,
}

/// Where the stubs that Rust uses start.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stubs {
    pub(crate) generic: Offset,
    pub(crate) force: Offset,
    /// By the values that the partial application holds, and those that it takes.
    pub(crate) partial: [[Offset; MAX_SHORT]; MAX_SHORT],
}

/// A frame that is stopped at a call. Distances are in bytes, down from its frame pointer.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    /// Which of the words at `slots` are roots.
    pub(crate) roots: u64,
    pub(crate) slots: u32,
    /// The spill area.
    pub(crate) spills: u32,
    /// How far after the return address its root map is, if any of its words is a root.
    pub(crate) spill_roots: Option<NonZeroU32>,
    pub(crate) role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    /// A function's frame, with its innermost source-level call.
    Function(CallId),
    /// A stub's frame, which backtraces leave out.
    Stub,
    /// A stub's frame, whose first slot is the thunk that it is evaluating.
    Forcing,
}

impl Module {
    pub(crate) fn data_offset(&self) -> usize {
        self.code.len().next_multiple_of(target::PAGE)
    }

    /// The module as bytes, which only the same build of Midspan can read. They hold no source
    /// text: backtraces give the lines and columns that spans have in `sources`.
    pub fn to_bytes(&self, sources: &Sources) -> Vec<u8> {
        let mut manifest = self.manifest.clone();
        manifest.calls.locate(sources);
        let mut bytes = postcard::to_stdvec(&(&self.tables, manifest)).expect("it is plain data");
        bytes.extend_from_slice(&self.code);
        bytes
    }

    /// Reads what [`Module::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Diagnostic> {
        crate::supported()?;
        let ((tables, manifest), code) = postcard::take_from_bytes(bytes).map_err(|error| {
            Diagnostic::new(format!("the stored native code is damaged: {error}"), Span::NONE)
        })?;
        Ok(Self { code: code.to_vec(), tables, manifest, sharing: Sharing::default() })
    }
}

impl midspan_exec::Module for Module {
    fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    fn entry(&self, function: usize) -> usize {
        self.tables.entries[function] as usize
    }

    fn call_at(&self, offset: usize) -> Option<CallId> {
        match self.tables.sites.get(&(offset as Offset))?.role {
            Role::Function(call) => Some(call),
            Role::Stub | Role::Forcing => None,
        }
    }
}
