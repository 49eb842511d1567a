//! Values and the memory that holds them: a nursery, an old space, the region stack and static data.
//!
//! This crate is for the rest of the runtime and for the engines, and much of it is `unsafe`. It knows
//! no IR, and finds an engine's frames only through [`Roots`].
//!
//! Invariants between collections:
//! - A field outside the nursery that points into it is in a region, in `remembered`, in an
//!   object of `fresh`, in a young export, or among the young entries of ephemerons, finalisers and
//!   continuations.
//! - A scanned field holds an int or a pointer to a live object, or to a closed region if the
//!   field is dead. The collector follows pointers by address alone, so it never reads the latter.
//! - While a marking is under way, a scanned object points at an object with no mark only through a
//!   field that is in `remembered`.

#![allow(unsafe_code)]

mod allocate;
mod barrier;
mod collect;
mod continuations;
mod ephemerons;
mod fault;
mod finalisers;
mod limits;
mod loads;
mod major;
mod mark;
mod memcheck;
mod memory;
mod minor;
mod objects;
mod old;
mod pressure;
mod regions;
mod roots;
mod schedule;
mod space;
mod word;

use std::mem::offset_of;
use std::time::Duration;

use barrier::{Remembered, Watched};
pub use continuations::Berth;
use continuations::Continuations;
use ephemerons::Ephemerons;
pub use ephemerons::{Entry, Ephemeron};
pub use fault::{FaultKind, Limit};
pub use finalisers::{Finalise, Finalisers};
pub use limits::Limits;
use loads::Loads;
pub use loads::{Export, Load, Part, Uses};
pub use objects::Objects;
use old::Old;
pub use regions::RegionMark;
use regions::Regions;
use roots::Persistent;
pub use roots::{Root, Roots};
use schedule::Schedule;
pub use schedule::Settings;
use space::Space;
pub use word::{Header, ThunkState, Word};

/// The memory of one runtime.
#[derive(Debug)]
pub struct Heap {
    nursery: Space,
    watched: Watched,
    remembered: Remembered,
    regions: Regions,
    old: Old,
    work: mark::Work,
    loads: Loads,
    /// Large objects allocated straight into the old space, whose fields have had no barrier.
    fresh: Vec<Word>,
    /// What host functions and engines hold across an allocation.
    pub handles: std::cell::RefCell<Vec<Word>>,
    persistent: Persistent,
    /// The Rust objects that the program can reach.
    pub objects: Objects,
    ephemerons: Ephemerons,
    continuations: Continuations,
    /// The functions that wait for a value to die, or for their turn.
    pub finalisers: Finalisers,
    schedule: Schedule,
    statistics: Statistics,
    /// What the program may use.
    pub limits: Limits,
}

/// What a runtime has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Words allocated on the heap, headers included.
    pub heap_words: u64,
    /// Words allocated in regions, headers included.
    pub region_words: u64,
    /// Words that went into the old space: survivors of the nursery, and large objects.
    pub promoted_words: u64,
    /// Words in the old space now, live or not.
    pub old_words: u64,
    /// Words of memory that the old space has from the system now, with the gaps between objects.
    pub resident_words: u64,
    /// The most words that the heap has held at once, live or not.
    pub peak_heap_words: u64,
    /// Words that the nursery has left before its next collection.
    pub free_nursery_words: u64,
    /// Collections of the nursery alone.
    pub minor_collections: u64,
    /// Collections of the whole heap.
    pub major_collections: u64,
    /// The longest that one collection, or one slice of it, has stopped the program.
    pub longest_pause: Duration,
    /// Programs whose code and constants are in memory now, whether or not they can be reached.
    pub loaded_programs: u64,
}

/// Where generated code finds the words of a [`Heap`] that it uses, in bytes from its start.
#[derive(Clone, Copy, Debug)]
pub struct HeapLayout {
    /// The nursery's first free word.
    pub nursery_top: usize,
    /// Where its free words end.
    pub nursery_limit: usize,
    /// Its first word.
    pub nursery_start: usize,
    /// Its size in bytes.
    pub nursery_bytes: usize,
    /// The first address that the write barrier watches.
    pub watched_start: usize,
    /// How many bytes it watches.
    pub watched_bytes: usize,
    /// Where the address of the next remembered field goes.
    pub remembered_top: usize,
    /// Where the room for those addresses ends.
    pub remembered_limit: usize,
    /// The first free word of the newest part of the region stack.
    pub region_top: usize,
    /// Where the free words of that part end.
    pub region_limit: usize,
    /// What is added to an address in that part to make a [`RegionMark`].
    pub region_bias: usize,
    /// The lowest mark that needs only that first free word moved back to it.
    pub region_low: usize,
    /// [`Statistics::region_words`].
    pub region_words: usize,
}

impl Heap {
    /// Its layout.
    pub const LAYOUT: HeapLayout = HeapLayout {
        nursery_top: offset_of!(Self, nursery.free.top),
        nursery_limit: offset_of!(Self, nursery.free.limit),
        nursery_start: offset_of!(Self, nursery.start),
        nursery_bytes: offset_of!(Self, nursery.bytes),
        watched_start: offset_of!(Self, watched.start),
        watched_bytes: offset_of!(Self, watched.bytes),
        remembered_top: offset_of!(Self, remembered.top),
        remembered_limit: offset_of!(Self, remembered.limit),
        region_top: offset_of!(Self, regions.current.space.free.top),
        region_limit: offset_of!(Self, regions.current.space.free.limit),
        region_bias: offset_of!(Self, regions.current.bias),
        region_low: offset_of!(Self, regions.low),
        region_words: offset_of!(Self, statistics.region_words),
    };

    /// An empty heap, which has taken no memory yet.
    pub fn new(limits: Limits, settings: Settings) -> Self {
        Self {
            nursery: Space::EMPTY,
            watched: Watched { start: 0, bytes: 0 },
            remembered: Remembered::new(Vec::new()),
            regions: Regions::new(),
            old: Old::new(settings),
            work: mark::Work::default(),
            loads: Loads::default(),
            fresh: Vec::new(),
            handles: Default::default(),
            persistent: Persistent::default(),
            objects: Objects::default(),
            ephemerons: Ephemerons::default(),
            continuations: Continuations::default(),
            finalisers: Finalisers::default(),
            schedule: Schedule::new(settings),
            statistics: Statistics::default(),
            limits,
        }
    }

    /// What has been allocated and collected.
    pub fn statistics(&self) -> Statistics {
        Statistics {
            heap_words: self.statistics.heap_words + self.nursery.used() as u64,
            old_words: self.old.words as u64,
            resident_words: self.old.pages.resident_words() as u64,
            peak_heap_words: self.peak_words(),
            free_nursery_words: (self.nursery.capacity() - self.nursery.used()) as u64,
            loaded_programs: self.loads.count() as u64,
            ..self.statistics
        }
    }

    /// The heap shrinks only in a collection, so each collection records this before it starts.
    fn peak_words(&self) -> u64 {
        self.statistics.peak_heap_words.max((self.old.words + self.nursery.used()) as u64)
    }

    /// Whether `object` is in the nursery or the old space.
    #[inline(always)]
    fn is_collected(&self, object: Word) -> bool {
        self.nursery.contains(object) || self.old.contains(object)
    }

    /// Whether `value`, which is live in some heap, is live in this one.
    #[inline]
    pub fn owns(&self, value: Word) -> bool {
        value.is_int()
            || self.is_collected(value)
            || self.loads.contains(value)
            || self.regions.contains(value)
    }
}
