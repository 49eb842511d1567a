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

/// The parts that each function of a load names in its code. Few runs ever ask.
pub trait Uses: std::fmt::Debug {
    /// Those of one function.
    fn of(&self, function: usize) -> &[Part];
}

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
    pub uses: Box<dyn Uses>,
}

impl Load {
    fn functions(&self) -> usize {
        self.entries.len() - 1
    }

    fn parts(&self) -> usize {
        self.functions() + self.words() + self.exports.len()
    }

    /// The function or the word at an address of its code or its data. A stub is no part.
    fn part_at(&self, address: usize) -> Option<Part> {
        if !self.code.contains(&address) {
            let word = (address - self.data.start as usize) / size_of::<Word>();
            return Some((self.functions() + word) as Part);
        }
        let function = self.entries.partition_point(|&entry| entry <= address).checked_sub(1)?;
        (function < self.functions()).then_some(function as Part)
    }

    fn words(&self) -> usize {
        (self.data.end as usize - self.data.start as usize) / size_of::<Word>()
    }

    /// Roughly the memory that it keeps, with the engine's tables and the compiled module.
    fn bytes(&self) -> usize {
        (8 << 10) + 4 * self.code.len() + 2 * self.words() * size_of::<Word>()
    }
}

/// A load, and what the marking that is under way has found of it.
#[derive(Debug)]
struct Loaded {
    load: Load,
    /// It has run during the marking, so all of it is live.
    is_root: bool,
    /// Which of its parts have been reached. This is empty until the load is.
    reached: Vec<bool>,
}

/// What a part of a load is.
pub(crate) enum Reached {
    Function { uses: usize },
    Object(Word),
    Export(*mut Word),
}

#[derive(Debug, Default)]
pub(crate) struct Loads {
    /// By the address of their data.
    all: BTreeMap<*mut Word, Loaded>,
    /// The address of each one's data, by the address of its code.
    by_code: BTreeMap<usize, *mut Word>,
    /// The data and the code of the one whose units are running, and last began to.
    running: [Range<usize>; 2],
    /// Likewise, of those whose units have called the host functions that loaded it.
    waiting: Vec<[Range<usize>; 2]>,
    pub(crate) exports: FxHashMap<Name, Export>,
    /// The exports that have been set since the last collection.
    pub(crate) young: Vec<Export>,
    /// Roughly the memory that the loads keep.
    pub(crate) bytes: usize,
    /// Where the code of each freed load starts, until the engine is told.
    freed_code: Vec<usize>,
}

impl Loads {
    pub(crate) fn count(&self) -> usize {
        self.all.len()
    }

    pub(crate) fn contains(&self, object: Word) -> bool {
        let last = self.all.range(..=object.address()).next_back();
        last.is_some_and(|(_, it)| it.load.data.contains(&object.address()))
    }

    pub(crate) fn data_words(&self) -> usize {
        self.all.values().map(|it| it.load.words()).sum()
    }

    pub(crate) fn begin_marking(&mut self) {
        for loaded in self.all.values_mut() {
            (loaded.is_root, loaded.reached) = (false, Vec::new());
        }
        for [data, _] in self.waiting.iter().chain([&self.running]) {
            self.all.entry(data.start as *mut Word).and_modify(|loaded| loaded.is_root = true);
        }
    }

    /// Whether some load lives only if the marking reaches it.
    pub(crate) fn any_may_die(&self) -> bool {
        self.all.values().any(|it| !it.is_root)
    }

    /// The static objects and the exports that are live whatever points at them.
    pub(crate) fn roots(&self) -> (Vec<Range<*mut Word>>, Vec<*mut Word>) {
        let loads = || self.all.values().filter(|it| it.is_root).map(|it| &it.load);
        let exports = loads().flat_map(|load| load.exports.iter().flatten());
        let exports = exports.chain(self.exports.values()).map(Export::slot).collect();
        (loads().map(|load| load.data.clone()).collect(), exports)
    }

    /// Notes a pointer to `address`. If that is the first to some part, gives its load's data and the part.
    #[inline(always)]
    pub(crate) fn reach(&mut self, address: usize) -> Option<(*mut Word, Part)> {
        let is_running = self.running.iter().any(|range| range.contains(&address));
        if is_running { None } else { self.reach_other(address) }
    }

    #[inline(never)]
    fn reach_other(&mut self, address: usize) -> Option<(*mut Word, Part)> {
        let by_data = self.all.range(..=address as *mut Word).next_back();
        let by_data = by_data.filter(|(_, it)| it.load.data.contains(&(address as *mut Word)));
        let by_code = || {
            let (_, data) = self.by_code.range(..=address).next_back()?;
            self.all[data].load.code.contains(&address).then_some(*data)
        };
        let data = by_data.map(|(&data, _)| data).or_else(by_code)?;
        let Loaded { load, reached, .. } = self.all.get_mut(&data).filter(|it| !it.is_root)?;
        reached.resize(load.parts(), false);
        let part = load.part_at(address)?;
        (!std::mem::replace(&mut reached[part as usize], true)).then_some((data, part))
    }

    /// Says what a reached part is. The parts that a function's code names are added to `unread`, so a
    /// cell keeps its value only while some function that reads it can still be called.
    pub(crate) fn open(
        &mut self,
        data: *mut Word,
        part: Part,
        unread: &mut Vec<(*mut Word, Part)>,
    ) -> Reached {
        let Loaded { load, reached, .. } = self.all.get_mut(&data).expect("the load was reached");
        let Some(word) = (part as usize).checked_sub(load.functions()) else {
            let uses = load.uses.of(part as usize);
            let is_new = |&&used: &&Part| !std::mem::replace(&mut reached[used as usize], true);
            unread.extend(uses.iter().filter(is_new).map(|&used| (data, used)));
            return Reached::Function { uses: uses.len() };
        };
        match word.checked_sub(load.words()) {
            Some(link) => Reached::Export(load.exports[link].as_ref().expect("it is used").slot()),
            None => Reached::Object(Word::pointer(data.wrapping_add(word))),
        }
    }

    pub(crate) fn free_unreached(&mut self) {
        for (_, Loaded { load, .. }) in
            self.all.extract_if(.., |_, it| !it.is_root && it.reached.is_empty())
        {
            self.bytes -= load.bytes();
            self.by_code.remove(&load.code.start);
            self.freed_code.push(load.code.start);
            // A stale pointer to a constant is then as easy to notice as one into the heap.
            if cfg!(debug_assertions) {
                // SAFETY: the engine keeps the memory until it is told.
                unsafe { load.data.start.write_bytes(crate::space::POISON.0 as u8, load.words()) };
            }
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
        let running = [load.data.start as usize..load.data.end as usize, load.code.clone()];
        self.loads.waiting.push(std::mem::replace(&mut self.loads.running, running));
        self.loads.by_code.insert(load.code.start, load.data.start);
        self.loads.all.insert(load.data.start, Loaded { load, is_root: true, reached: Vec::new() });
        if is_due {
            // SAFETY: the caller vouches for the roots.
            unsafe { self.collect_unasked(roots) };
        }
    }

    /// Ends the run of the newest load, which from now on lives only as far as it is reached.
    pub fn end_load(&mut self) {
        self.loads.running = self.loads.waiting.pop().unwrap_or_default();
    }

    /// Tidies up now that no code is running. What was allocated as local outside any region becomes
    /// the collector's. Gives the start of the code of each load that can now be unmapped.
    #[inline]
    pub fn rest(&mut self) -> Vec<usize> {
        self.regions.keep_all();
        std::mem::take(&mut self.loads.freed_code)
    }
}
