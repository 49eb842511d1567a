//! Values and the memory that holds them: a nursery, an old space, the region stack and static data.
//!
//! This crate is for the rest of the runtime and for the engines, and much of it is `unsafe`. It knows
//! no IR, and finds an engine's frames only through [`Roots`].
//!
//! Invariants between collections:
//! - A field outside the nursery that points into it is in a region, in `remembered`, in an
//!   object of `fresh`, or in a young export.
//! - A scanned field holds an int or a pointer to a live object, or to a closed region if the
//!   field is dead. The collector follows pointers by address alone, so it never reads the latter.

#![allow(unsafe_code)]

mod allocate;
mod collect;
mod copier;
mod fault;
mod limits;
mod loads;
mod memcheck;
mod objects;
mod pressure;
mod regions;
mod roots;
mod search;
mod space;
mod word;

use std::mem::offset_of;

use collect::Schedule;
pub use fault::{FaultKind, Limit};
pub use limits::Limits;
use loads::Loads;
pub use loads::{Export, Load, Part};
pub use objects::Objects;
pub use regions::RegionMark;
use regions::Regions;
use roots::Persistent;
pub use roots::{Root, Roots};
use space::Space;
pub use word::{Header, ThunkState, Word};

/// The memory of one runtime.
#[derive(Debug)]
pub struct Heap {
    nursery: Space,
    regions: Regions,
    old: Space,
    /// The other half of a small old space, kept to save mapping it again.
    spare: Space,
    loads: Loads,
    remembered: Vec<*mut Word>,
    /// Large objects allocated straight into the old space, whose fields have had no barrier.
    fresh: Vec<Word>,
    /// What host functions and engines hold across an allocation.
    pub handles: std::cell::RefCell<Vec<Word>>,
    persistent: Persistent,
    /// The Rust objects that the program can reach.
    pub objects: Objects,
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
    /// The most words that the heap has held at once, live or not, without a collection's copies.
    pub peak_heap_words: u64,
    /// Words that the nursery has left before its next collection.
    pub free_nursery_words: u64,
    /// Collections of the nursery alone.
    pub minor_collections: u64,
    /// Collections of the whole heap.
    pub major_collections: u64,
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
        region_top: offset_of!(Self, regions.current.space.free.top),
        region_limit: offset_of!(Self, regions.current.space.free.limit),
        region_bias: offset_of!(Self, regions.current.bias),
        region_low: offset_of!(Self, regions.low),
        region_words: offset_of!(Self, statistics.region_words),
    };

    /// An empty heap, which has taken no memory yet. With `stress`, it collects at every
    /// allocation while that is cheap, and poisons what it frees.
    pub fn new(limits: Limits, stress: bool) -> Self {
        Self {
            nursery: Space::EMPTY,
            regions: Regions::new(),
            old: Space::EMPTY,
            spare: Space::EMPTY,
            loads: Loads::default(),
            remembered: Vec::new(),
            fresh: Vec::new(),
            handles: Default::default(),
            persistent: Persistent::default(),
            objects: Objects::default(),
            schedule: Schedule::new(stress),
            statistics: Statistics::default(),
            limits,
        }
    }

    /// What has been allocated and collected.
    pub fn statistics(&self) -> Statistics {
        Statistics {
            heap_words: self.statistics.heap_words + self.nursery.used() as u64,
            old_words: self.old.used() as u64,
            peak_heap_words: self.peak_words(),
            free_nursery_words: (self.nursery.capacity() - self.nursery.used()) as u64,
            loaded_programs: self.loads.all.len() as u64,
            ..self.statistics
        }
    }

    /// The heap shrinks only in a collection, so each collection records this before it starts.
    fn peak_words(&self) -> u64 {
        self.statistics.peak_heap_words.max((self.old.used() + self.nursery.used()) as u64)
    }

    /// Stores a value in a field, with the write barrier.
    ///
    /// # Safety
    /// `object` is live and `index` is one of its scanned fields. `value` is a live value.
    #[inline(always)]
    pub unsafe fn store(&mut self, object: Word, index: usize, value: Word) {
        // SAFETY: the caller vouches for the field.
        let before = unsafe { object.slot(index).replace(value) };
        if self.is_young(value) && !self.nursery.contains(object) && !self.is_young(before) {
            // SAFETY: the object is live.
            unsafe { self.remember(object, index) };
        }
    }

    /// Whether `value` points into the nursery.
    #[inline(always)]
    pub fn is_young(&self, value: Word) -> bool {
        !value.is_int() && self.nursery.contains(value)
    }

    /// # Safety
    /// `object` is live.
    #[inline(never)]
    unsafe fn remember(&mut self, object: Word, index: usize) {
        // A region's words may be reused for unboxed data, and regions are scanned whole anyway.
        // SAFETY: the object is live.
        if unsafe { object.header() }.is_local() {
            return;
        }
        // A loop that never allocates could otherwise remember one field without end.
        let remembered = &mut self.remembered;
        if remembered.len() == remembered.capacity() && remembered.len() > self.nursery.capacity() {
            remembered.sort_unstable();
            remembered.dedup();
            remembered.reserve(remembered.len());
        }
        remembered.push(object.slot(index));
    }

    /// Whether `object` is in the nursery or the old space.
    #[inline(always)]
    fn is_movable(&self, object: Word) -> bool {
        self.nursery.contains(object) || self.old.contains(object)
    }

    /// Whether `value`, which is live in some heap, is live in this one.
    #[inline]
    pub fn owns(&self, value: Word) -> bool {
        value.is_int()
            || self.is_movable(value)
            || self.loads.contains(value)
            || self.regions.contains(value)
    }
}
