//! Machine code, with what loading, collecting and reporting need to know of it.
//!
//! A stored module is an **image**: its code, its static objects, the tables that few runs need, its other
//! tables, and where the first three end. Only those other tables are read at the start. The rest is mapped.

use std::fs::File;
use std::io;
use std::mem::take;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use memmap2::{Mmap, MmapOptions};
use midspan_base::Sources;
use midspan_exec::manifest::Manifest;
use midspan_exec::{CallId, Calls};
use midspan_heap::Part;
use serde::{Deserialize, Serialize};

use crate::convention::MAX_SHORT;
use crate::sites::{Offset, Role, Sites};
use crate::target;

/// The machine code and static data of a group of units. The code runs as it is, at any address,
/// given that its data starts on the next page.
#[derive(Debug)]
pub struct Module {
    pub(crate) code: Code,
    pub(crate) tables: Tables,
    pub(crate) manifest: Manifest,
}

#[derive(Debug)]
pub(crate) enum Code {
    Compiled {
        bytes: Vec<u8>,
        /// It runs on any processor of its kind.
        is_portable: bool,
        sharing: Sharing,
    },
    Stored {
        file: File,
        /// Where the image starts in the file.
        start: u64,
        image: Mmap,
        /// Where the code ends, and the static objects.
        ends: [usize; 2],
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
            Self::Stored { image, ends, .. } => &image[..ends[0]],
        }
    }

    fn rare(&self) -> Option<&Rare> {
        let Self::Stored { image, ends, rare, .. } = self else { return None };
        Some(
            rare.get_or_init(|| {
                postcard::from_bytes(&image[ends[1]..]).expect("the image is whole")
            }),
        )
    }
}

impl Module {
    /// An image starts at a multiple of this many bytes in its file.
    pub const ALIGNMENT: u64 = target::MAX_PAGE as u64;

    /// Whether its code tests each value before it relies on it.
    pub fn is_checked(&self) -> bool {
        self.tables.is_checked
    }

    pub(crate) fn data_offset(&self) -> usize {
        self.code.bytes().len().next_multiple_of(target::MAX_PAGE)
    }

    /// The module's image, which only the same build of Midspan can read. It holds no source text:
    /// backtraces give the lines and columns that spans have in `sources`. A module that was compiled for
    /// this processor alone has none.
    pub fn image(&self, sources: &Sources) -> Option<Vec<u8>> {
        fn append(image: Vec<u8>, part: &impl Serialize) -> Vec<u8> {
            postcard::to_extend(part, image).expect("it is plain data")
        }
        let code = match &self.code {
            Code::Compiled { bytes, is_portable, .. } => is_portable.then_some(bytes)?,
            Code::Stored { image, .. } => return Some(image.to_vec()),
        };
        let mut manifest = self.manifest.clone();
        let objects = take(&mut manifest.objects);
        let mut rare = Rare { calls: take(&mut manifest.calls), uses: take(&mut manifest.uses) };
        rare.calls.locate(sources);
        let image = append([code, objects.as_flattened()].concat(), &rare);
        let ends = [code.len(), code.len() + objects.as_flattened().len(), image.len()];
        let ends = ends.map(|end| (end as u64).to_le_bytes());
        Some([&append(image, &(&self.tables, manifest)), ends.as_flattened()].concat())
    }

    /// Maps the image that is at `place` in `file`.
    ///
    /// # Safety
    /// [`Module::image`] of this build wrote those bytes, and they do not change while the module lasts.
    pub unsafe fn open(file: File, place: Range<u64>) -> io::Result<Self> {
        let mut options = MmapOptions::new();
        // SAFETY: the caller vouches for the file.
        let image =
            unsafe { options.offset(place.start).len((place.end - place.start) as _).map(&file) }?;
        let [.., code, objects, rare] = *image.as_rchunks().1 else {
            return Err(io::ErrorKind::UnexpectedEof.into());
        };
        let [ends @ .., tables] = [code, objects, rare].map(|end| u64::from_le_bytes(end) as usize);
        let (tables, manifest) =
            postcard::from_bytes(&image[tables..]).map_err(io::Error::other)?;
        let code = Code::Stored { file, start: place.start, image, ends, rare: OnceLock::new() };
        Ok(Self { code, tables, manifest })
    }
}

impl midspan_exec::Module for Module {
    fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    fn objects(&self) -> &[u8] {
        match &self.code {
            Code::Compiled { .. } => self.manifest.objects.as_flattened(),
            Code::Stored { image, ends, .. } => &image[ends[0]..ends[1]],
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
