//! The compilations that have been loaded, and the exports of their units.
//!
//! A **load** is the code and the static data of one compilation. It never moves. It lives while its
//! units are running, and afterwards for as long as the program can reach it: through a pointer into
//! its data, or a closure or a frame of its code. A major collection forgets a load that is not
//! reached. Its memory belongs to the engine, which frees it the next time that no code is running.
//!
//! An export is not part of its load, so a unit whose value is an int leaves nothing else behind. It
//! lives until another unit takes its name, and afterwards as long as a function that reads it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use midspan_base::{Name, Tag};
use rustc_hash::FxHashMap;

use crate::{Header, Heap, Roots, Word};

/// Where a unit's value is kept. Code reads it as a block of one field, but no value points at it.
#[derive(Clone, Debug)]
pub struct Export(Rc<[Cell<Word>; 2]>);

impl Default for Export {
    fn default() -> Self {
        Self(Rc::new([Word(Header::block(Tag(0), 1).0), Word::UNIT].map(Cell::new)))
    }
}

impl Export {
    /// What code reads it through.
    pub fn address(&self) -> Word {
        Word::pointer(self.0.as_ptr())
    }

    /// The unit's value, or the int 0 until the unit has run.
    pub fn value(&self) -> Word {
        self.0[1].get()
    }

    pub(crate) fn slot(&self) -> *mut Word {
        self.0[1].as_ptr()
    }
}

/// A part of a load. The numbers count its functions, then the words of its data, and then its links.
pub type Part = u32;

/// One compilation, as one runtime has linked it.
#[derive(Debug)]
pub struct Load {
    /// Static objects, end to end. There is at least one, so that no two loads have one address.
    pub data: Range<*mut Word>,
    /// The addresses of its code.
    pub code: Range<usize>,
    /// The export that each word of its link table points to, if that is an export.
    pub exports: Vec<Option<Export>>,
    /// The address of each function, in ascending order, and then where the last one ends.
    pub entries: Vec<usize>,
    /// The parts that each function's code names.
    pub uses: Arc<[Vec<Part>]>,
}

impl Load {
    pub(crate) fn parts(&self) -> usize {
        self.uses.len() + self.words() + self.exports.len()
    }

    /// The function or the word at an address of its code or its data. A stub is no part.
    pub(crate) fn part_at(&self, address: usize) -> Option<Part> {
        if !self.code.contains(&address) {
            let word = (address - self.data.start as usize) / size_of::<Word>();
            return Some((self.uses.len() + word) as Part);
        }
        let function = self.entries.partition_point(|&entry| entry <= address).checked_sub(1)?;
        (function < self.uses.len()).then_some(function as Part)
    }

    pub(crate) fn words(&self) -> usize {
        (self.data.end as usize - self.data.start as usize) / size_of::<Word>()
    }

    /// Roughly the memory that it keeps, with the engine's tables and the compiled module.
    fn bytes(&self) -> usize {
        (8 << 10) + 4 * self.code.len() + 2 * self.words() * size_of::<Word>()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Loads {
    /// By the address of their data.
    pub(crate) all: BTreeMap<*mut Word, Load>,
    /// The one whose units are running.
    pub(crate) running: Option<*mut Word>,
    pub(crate) exports: FxHashMap<Name, Export>,
    /// The exports that have been set since the last collection.
    pub(crate) young: Vec<Export>,
    /// Roughly the memory that the loads keep.
    pub(crate) bytes: usize,
    /// Where the code of each freed load starts, until the engine is told.
    freed_code: Vec<usize>,
}

impl Loads {
    pub(crate) fn contains(&self, object: Word) -> bool {
        let last = self.all.range(..=object.address()).next_back();
        last.is_some_and(|(_, load)| load.data.contains(&object.address()))
    }

    pub(crate) fn data_words(&self) -> usize {
        self.all.values().map(Load::words).sum()
    }

    pub(crate) fn free(&mut self, data: *mut Word) {
        let load = self.all.remove(&data).expect("a load is freed once");
        self.bytes -= load.bytes();
        self.freed_code.push(load.code.start);
        // A stale pointer to a constant is then as easy to notice as one into the heap.
        if cfg!(debug_assertions) {
            // SAFETY: the engine keeps the memory until it is told.
            unsafe { load.data.start.write_bytes(crate::space::POISON.0 as u8, load.words()) };
        }
    }
}

impl Heap {
    /// The export of `unit`, if that has run.
    pub fn export(&self, unit: &str) -> Option<&Export> {
        self.loads.exports.get(unit)
    }

    /// Gives `export` its value, and the name by which later loads find it, if it has one.
    ///
    /// # Safety
    /// `value` is a live value of this heap.
    pub unsafe fn set_export(&mut self, name: Option<Name>, export: Export, value: Word) {
        export.0[1].set(value);
        if self.is_young(value) {
            self.loads.young.push(export.clone());
        }
        self.loads.exports.extend(name.map(|name| (name, export)));
    }

    /// Takes the name `unit` from its export. False if no export has it.
    pub fn forget_export(&mut self, unit: &str) -> bool {
        self.loads.exports.remove(unit).is_some()
    }

    /// Adds a load whose units are about to run. If earlier loads have piled up, they are collected.
    ///
    /// # Safety
    /// Its data is a run of whole objects, which stay where they are until [`Heap::rest`] gives up
    /// the load. Only its code knows where they are, and its `uses` are all that the code names.
    /// `roots` holds only live values, and all that will be used again.
    pub unsafe fn start_load(&mut self, load: Load, roots: &mut dyn Roots) {
        let is_due = self.is_collection_due();
        self.loads.bytes += load.bytes();
        self.loads.running = Some(load.data.start);
        self.loads.all.insert(load.data.start, load);
        if is_due {
            // SAFETY: the caller vouches for the roots.
            unsafe { self.collect_unasked(roots) };
        }
    }

    /// Ends the run of the newest load, which from now on lives only as far as it is reached.
    pub fn end_load(&mut self) {
        self.loads.running = None;
    }

    /// Tidies up now that no code is running. What was allocated as local outside any region becomes
    /// the collector's. Gives the start of the code of each load that can now be unmapped.
    #[inline]
    pub fn rest(&mut self) -> Vec<usize> {
        self.regions.keep_all();
        std::mem::take(&mut self.loads.freed_code)
    }
}
