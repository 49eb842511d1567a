//! Machine code, with what loading, collecting and reporting need to know of it.
//!
//! A stored module is an [`Image`]. Its tables are its static objects, the tables that few runs need, its other
//! tables, and where the first two end. Only those other tables are read at the start.

use std::fs::File;
use std::io;
use std::mem::take;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use midspan_base::Sources;
use midspan_exec::manifest::Manifest;
use midspan_exec::{CallId, Calls};
use midspan_heap::{Part, Word};
use serde::{Deserialize, Serialize};

use crate::convention::MAX_SHORT;
use crate::sites::{Offset, Role, Sites};
use crate::symbols::Symbols;
use crate::target;

/// The machine code and static data of a group of units. The code runs as it is, at any address,
/// given that its data starts on the next page.
#[derive(Debug)]
pub struct Module {
    pub(crate) code: Code,
    pub(crate) tables: Tables,
    pub(crate) manifest: Manifest,
    /// A stored module has none.
    pub(crate) symbols: Symbols,
}

/// The parts of a module that an executable holds. Only the same build of Midspan can read them.
#[derive(Debug)]
pub struct Image<'a> {
    /// It must start on a multiple of [`Module::ALIGNMENT`].
    pub code: &'a [u8],
    /// The bytes of zeros that must follow the code, from the next such multiple.
    pub data: usize,
    /// They can be anywhere.
    pub tables: Vec<u8>,
}

#[derive(Debug)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) enum Code {
    Compiled {
        bytes: Vec<u8>,
        /// It runs on any processor of its kind.
        is_portable: bool,
        sharing: Sharing,
    },
    Stored {
        /// Room for its data follows it.
        bytes: &'static [u8],
        tables: &'static [u8],
        /// Where the static objects end among the tables.
        objects: usize,
        rare: OnceLock<Rare>,
    },
}

/// The tables that few runs need.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Rare {
    calls: Calls,
    uses: Vec<Vec<Part>>,
}

/// What lets the runtimes that load a module map the same pages.
#[derive(Debug, Default)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Sharing {
    /// The first runtime takes a copy, so a program that is run once needs no file.
    pub(crate) was_loaded: AtomicBool,
    pub(crate) file: OnceLock<Option<File>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tables {
    /// Where each function starts, and then each stub.
    pub(crate) entries: Vec<Offset>,
    pub(crate) stubs: Stubs,
    pub(crate) sites: Sites,
    /// The size of the largest frame, in bytes.
    pub(crate) largest_frame: u32,
    /// Whether the code tests each value before it relies on it.
    pub(crate) is_checked: bool,
}

/// Where the stubs that Rust uses start.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stubs {
    pub(crate) generic: Offset,
    pub(crate) force: Offset,
    /// By the values that the partial application holds, and those that it takes.
    pub(crate) partial: [[Offset; MAX_SHORT]; MAX_SHORT],
}

impl Code {
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Compiled { bytes, .. } => bytes,
            Self::Stored { bytes, .. } => bytes,
        }
    }

    fn rare(&self) -> Option<&Rare> {
        let Self::Stored { tables, objects, rare, .. } = self else { return None };
        Some(
            rare.get_or_init(|| {
                postcard::from_bytes(&tables[*objects..]).expect("the image is whole")
            }),
        )
    }
}

impl Module {
    /// The size of the largest page that a system may have.
    pub const ALIGNMENT: usize = target::MAX_PAGE;

    /// Whether its code tests each value before it relies on it.
    pub fn is_checked(&self) -> bool {
        self.tables.is_checked
    }

    pub(crate) fn data_offset(&self) -> usize {
        self.code.bytes().len().next_multiple_of(target::MAX_PAGE)
    }

    /// What a debugger or a profiler needs to know of the code.
    pub fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    /// The module's image. It holds no source text: backtraces give the lines and columns that spans have
    /// in `sources`. A module that was compiled for this processor alone has none.
    pub fn image(&self, sources: &Sources) -> Option<Image<'_>> {
        fn append(image: Vec<u8>, part: &impl Serialize) -> Vec<u8> {
            postcard::to_extend(part, image).expect("it is plain data")
        }
        let (code, data) =
            (self.code.bytes(), midspan_exec::Module::words(self) * size_of::<Word>());
        match &self.code {
            Code::Compiled { is_portable, .. } => is_portable.then_some(())?,
            Code::Stored { tables, .. } => {
                return Some(Image { code, data, tables: tables.to_vec() });
            }
        };
        let mut manifest = self.manifest.clone();
        let objects = take(&mut manifest.objects).into_flattened();
        let mut rare = Rare { calls: take(&mut manifest.calls), uses: take(&mut manifest.uses) };
        rare.calls.locate(sources);
        let (first_end, tables) = (objects.len(), append(objects, &rare));
        let ends = [first_end, tables.len()].map(|end| (end as u64).to_le_bytes());
        let mut tables = append(tables, &(&self.tables, manifest));
        tables.extend(ends.as_flattened());
        Some(Image { code, data, tables })
    }

    /// The module of an image that the system has loaded with this process.
    ///
    /// # Safety
    /// These are parts of an [`Image`] from this build, and the code is in its place before its zeros.
    pub unsafe fn open(code: &'static [u8], stored: &'static [u8]) -> io::Result<Self> {
        let [.., objects, rare] = *stored.as_rchunks().1 else {
            return Err(io::ErrorKind::UnexpectedEof.into());
        };
        let [objects, rare] = [objects, rare].map(|end| u64::from_le_bytes(end) as usize);
        let (tables, manifest) = postcard::from_bytes(&stored[rare..]).map_err(io::Error::other)?;
        let code = Code::Stored { bytes: code, tables: stored, objects, rare: OnceLock::new() };
        Ok(Self { code, tables, manifest, symbols: Symbols::default() })
    }
}

impl midspan_exec::Module for Module {
    fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    fn objects(&self) -> &[u8] {
        match &self.code {
            Code::Compiled { .. } => self.manifest.objects.as_flattened(),
            Code::Stored { tables, objects, .. } => &tables[..*objects],
        }
    }

    fn uses(&self) -> &[Vec<Part>] {
        self.code.rare().map_or(&self.manifest.uses, |rare| &rare.uses)
    }

    fn calls(&self) -> &Calls {
        self.code.rare().map_or(&self.manifest.calls, |rare| &rare.calls)
    }

    fn entry(&self, function: usize) -> usize {
        self.tables.entries[function] as usize
    }

    fn call_at(&self, offset: usize) -> Option<CallId> {
        match self.tables.sites.at(self.code.bytes(), offset)?.1 {
            Role::Function(call) => Some(call),
            Role::Stub | Role::Forcing => None,
        }
    }
}
