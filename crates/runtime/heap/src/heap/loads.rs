//! The compilations that have been loaded, and the exports of their units.
//!
//! A **load** is the code and the static data of one compilation. It never moves. It lives while its
//! units are running, and afterwards for as long as the program can reach it: through a pointer into
//! its data, or a closure or a frame of its code. A major collection frees the data of a load that is
//! not reached, and the engine frees the code the next time that it is idle.
//!
//! An export is not part of its load, so a unit whose value is an int leaves nothing else behind. It
//! lives until another unit takes its name, and afterwards as long as a load whose functions read it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use midspan_base::{Name, Tag};
use rustc_hash::FxHashMap;

use super::Heap;
use crate::{Engine, FaultKind, Header, Word};

/// Where a unit's value is kept. Code reads it as a block of one field, but no value points at it.
#[derive(Clone, Debug)]
pub(crate) struct Export(Rc<[Cell<Word>; 2]>);

impl Export {
    pub(crate) fn new() -> Self {
        Self(Rc::new([Word(Header::block(Tag(0), 1).0), Word::UNIT].map(Cell::new)))
    }

    pub(crate) fn address(&self) -> Word {
        Word::pointer(self.0.as_ptr())
    }

    pub(crate) fn value(&self) -> Word {
        self.0[1].get()
    }

    pub(super) fn slot(&self) -> *mut Word {
        self.0[1].as_ptr()
    }
}

/// One compilation, as one runtime has linked it.
#[derive(Debug)]
pub(crate) struct Load {
    /// Static objects, end to end. There is at least one, so that no two loads have one address.
    data: Vec<Cell<Word>>,
    pub(super) code: Range<usize>,
    /// The exports that its code may still read.
    pub(crate) exports: Vec<Export>,
}

impl Load {
    /// A load of a copy of `objects`, which reads no exports yet.
    pub(crate) fn new(objects: &[u64], code: Range<usize>) -> Result<Self, FaultKind> {
        let mut data = Vec::new();
        data.try_reserve_exact(objects.len() + 1).map_err(|_| FaultKind::OutOfMemory)?;
        let words = objects.iter().copied().chain([Header::block(Tag(0), 0).0]);
        data.extend(words.map(|word| Cell::new(Word(word))));
        Ok(Self { data, code, exports: Vec::new() })
    }

    pub(crate) fn data(&self) -> Range<*mut Word> {
        let Range { start, end } = self.data.as_ptr_range();
        start.cast_mut().cast()..end.cast_mut().cast()
    }

    /// Roughly the memory that it keeps, with the engine's tables and the compiled module.
    fn bytes(&self) -> usize {
        (8 << 10) + 4 * self.code.len() + 2 * size_of_val(&self.data[..])
    }
}

#[derive(Debug, Default)]
pub(super) struct Loads {
    /// By the address of their data.
    pub(super) all: BTreeMap<*mut Word, Load>,
    /// The one whose units are running.
    pub(super) running: Option<*mut Word>,
    pub(super) exports: FxHashMap<Name, Export>,
    /// The exports that have been set since the last collection.
    pub(super) young: Vec<Export>,
    /// Roughly the memory that the loads keep.
    pub(super) bytes: usize,
    /// Where the code of each freed load starts, until the engine is told.
    freed_code: Vec<usize>,
}

impl Loads {
    pub(super) fn contains(&self, object: Word) -> bool {
        let last = self.all.range(..=object.address()).next_back();
        last.is_some_and(|(_, load)| load.data().contains(&object.address()))
    }

    pub(super) fn data_words(&self) -> usize {
        self.all.values().map(|load| load.data.len()).sum()
    }

    pub(super) fn free(&mut self, data: *mut Word) {
        let load = self.all.remove(&data).expect("a load is freed once");
        self.bytes -= load.bytes();
        self.freed_code.push(load.code.start);
        // A stale pointer to a constant is then as easy to notice as one into the heap.
        if cfg!(debug_assertions) {
            load.data.iter().for_each(|word| word.set(super::space::POISON));
        }
    }
}

impl Heap {
    /// The export of `unit`, if that has run.
    pub(crate) fn export(&self, unit: &str) -> Option<&Export> {
        self.loads.exports.get(unit)
    }

    /// Gives `export` its value, and the name by which later loads find it, if it has one.
    ///
    /// # Safety
    /// `value` is a live value of this heap.
    pub(crate) unsafe fn set_export(&mut self, name: Option<Name>, export: Export, value: Word) {
        export.0[1].set(value);
        if self.is_young(value) {
            self.loads.young.push(export.clone());
        }
        self.loads.exports.extend(name.map(|name| (name, export)));
    }

    /// Takes the name `unit` from its export. False if no export has it.
    pub(crate) fn forget_export(&mut self, unit: &str) -> bool {
        self.loads.exports.remove(unit).is_some()
    }

    /// Adds a load whose units are about to run. If earlier loads have piled up, they are collected.
    ///
    /// # Safety
    /// Its data is a run of whole objects. Only its code knows where they are, and that code reads
    /// no exports but the load's. `engine` runs on this heap, and is idle.
    pub(crate) unsafe fn start_load(&mut self, load: Load, engine: &mut dyn Engine) {
        let is_due = self.is_collection_due();
        self.loads.bytes += load.bytes();
        self.loads.running = Some(load.data().start);
        self.loads.all.insert(load.data().start, load);
        if is_due {
            // SAFETY: an idle engine's roots are ready.
            unsafe { self.collect_unasked(engine) };
        }
    }

    /// Ends the run of the newest load. From now on its code reads only the exports `lasting`.
    pub(crate) fn end_load(&mut self, lasting: Vec<Export>) {
        let running = self.loads.running.take().and_then(|data| self.loads.all.get_mut(&data));
        running.expect("a load was started").exports = lasting;
    }

    /// Tidies up now that no code is running: the engine frees the code of dead loads, and what
    /// was allocated as local outside any region becomes the collector's.
    ///
    /// # Safety
    /// `engine` runs on this heap, and is idle.
    #[inline]
    pub(crate) unsafe fn rest(&mut self, engine: &mut dyn Engine) {
        self.regions.keep_all();
        if !self.loads.freed_code.is_empty() {
            // SAFETY: nothing reaches that code, and the engine is idle.
            unsafe { engine.unload(&std::mem::take(&mut self.loads.freed_code)) };
        }
    }
}
