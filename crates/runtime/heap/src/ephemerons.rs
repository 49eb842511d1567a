//! Ephemerons: objects that hold keys weakly, and a datum for as long as all their keys are live.
//!
//! An ephemeron is made in the old space. No field of it is scanned: the first is the datum, the rest
//! are the keys, and an empty one holds 0. When a key dies, the collector empties the key and the datum.

use crate::mark::Marker;
use crate::minor::Promoter;
use crate::old::Old;
use crate::{FaultKind, Header, Heap, Roots, Word};

const EMPTY: Word = Word(0);

/// An ephemeron, for as long as it is live.
#[derive(Clone, Copy, Debug)]
pub struct Ephemeron(Word);

/// A field of an ephemeron.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// What the ephemeron keeps alive while its keys live.
    Data,
    /// A key, counted from 0.
    Key(usize),
}

impl Ephemeron {
    /// `value`, if it is an ephemeron.
    ///
    /// # Safety
    /// The value is live, and stays so while the result is used.
    #[inline(always)]
    pub unsafe fn of(value: Word) -> Option<Self> {
        // SAFETY: what is not an int is an object.
        (!value.is_int() && unsafe { value.header() }.is_ephemeron()).then_some(Self(value))
    }

    /// How many keys it has room for.
    pub fn keys(self) -> usize {
        // SAFETY: it is live.
        unsafe { self.0.header() }.fields() - 1
    }

    fn slot(self, entry: Entry) -> *mut Word {
        match entry {
            Entry::Data => self.0.slot(0),
            Entry::Key(index) => {
                assert!(index < self.keys(), "the ephemeron has the key");
                self.0.slot(index + 1)
            }
        }
    }

    /// What an entry holds, unless it is empty.
    pub fn get(self, entry: Entry) -> Option<Word> {
        // SAFETY: it is live, and has the entry.
        Some(unsafe { *self.slot(entry) }).filter(|&value| value != EMPTY)
    }

    /// Empties a key that has died, and the datum with it.
    fn lose(self, key: usize) {
        // SAFETY: it has not been freed, and has the entries.
        [Entry::Key(key), Entry::Data].iter().for_each(|&it| unsafe { *self.slot(it) = EMPTY });
    }

    /// Marks the datum if the keys from `first` on are marked, or else waits for the first that is not.
    /// Gives the work that this took.
    ///
    /// # Safety
    /// The nursery is empty.
    pub(crate) unsafe fn mark(self, first: usize, marker: &mut Marker<'_>) -> usize {
        let key = |index| self.slot(Entry::Key(index));
        // SAFETY: an entry holds a value or 0.
        unsafe {
            // A key outside the old space is static or local, and has no mark to lose.
            for index in (0..self.keys()).take_while(|_| first == 0) {
                if *key(index) != EMPTY && !marker.old.contains(*key(index)) {
                    marker.slot(key(index));
                }
            }
            let mut rest = (first..self.keys()).filter(|_| self.get(Entry::Data).is_some());
            let unmarked = rest.find(|&index| marker.old.is_unmarked(*key(index)));
            match unmarked {
                Some(at) => marker.work.waiting.entry(*key(at)).or_default().push((self, at + 1)),
                None => marker.slot(self.slot(Entry::Data)),
            }
        }
        1
    }
}

#[derive(Debug, Default)]
pub(crate) struct Ephemerons {
    all: Vec<Ephemeron>,
    /// The entries that have been given a young value since the last minor collection.
    young: Vec<(Ephemeron, Entry)>,
}

impl Ephemerons {
    /// A minor collection keeps every datum, so only a major one has to wait for keys.
    pub(crate) unsafe fn promote_data(&self, promoter: &mut Promoter<'_>) {
        for (ephemeron, entry) in self.young.iter().filter(|it| it.1 == Entry::Data) {
            // SAFETY: an entry holds a value or 0.
            unsafe { promoter.forward(ephemeron.slot(*entry)) };
        }
    }

    /// Follows the young keys that have moved, and empties the others.
    pub(crate) unsafe fn follow_keys(&mut self, promoter: &Promoter<'_>) {
        for (ephemeron, entry) in self.young.drain(..) {
            let (Entry::Key(index), slot) = (entry, ephemeron.slot(entry)) else { continue };
            // SAFETY: an entry holds a value or 0.
            unsafe {
                match promoter.survivor(*slot) {
                    Some(key) => *slot = key,
                    None => ephemeron.lose(index),
                }
            }
        }
    }

    /// Has the marker look again at those that earlier slices marked, since no barrier guards their entries.
    pub(crate) fn list_marked(&self, marker: &mut Marker<'_>) {
        let marked = self.all.iter().filter(|it| !marker.old.is_unmarked(it.0));
        marker.work.waiting.clear();
        marker.work.ephemerons.extend(marked.map(|&ephemeron| (ephemeron, 0)));
    }

    /// Forgets the ephemerons that have no mark, and empties the keys that have none.
    pub(crate) unsafe fn clear_dead(&mut self, old: &Old) {
        self.all.retain(|ephemeron| !old.is_unmarked(ephemeron.0));
        for &ephemeron in &self.all {
            let is_dead =
                |&at: &usize| ephemeron.get(Entry::Key(at)).is_some_and(|it| old.is_unmarked(it));
            (0..ephemeron.keys()).filter(is_dead).for_each(|at| ephemeron.lose(at));
        }
    }
}

impl Heap {
    /// An ephemeron with room for `keys`, and nothing in it.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    pub unsafe fn new_ephemeron(
        &mut self,
        keys: usize,
        roots: &mut dyn Roots,
    ) -> Result<Word, FaultKind> {
        if keys >= Header::MAX_FIELDS {
            return Err(self.over_limit());
        }
        // SAFETY: the caller vouches for the roots, and the header gives the number of fields.
        unsafe {
            let object = self.allocate_old(Header::ephemeron(keys), None, roots)?;
            (0..=keys).for_each(|index| object.init(index, EMPTY));
            self.ephemerons.all.push(Ephemeron(object));
            Ok(object)
        }
    }

    /// Fills or empties an entry of an ephemeron.
    ///
    /// # Safety
    /// The ephemeron and the value are this heap's. The value is live, and has been [kept](Heap::keep).
    pub unsafe fn set_entry(&mut self, ephemeron: Ephemeron, entry: Entry, value: Option<Word>) {
        let value = value.unwrap_or(EMPTY);
        // SAFETY: the ephemeron is live, and has the entry.
        let before = unsafe { ephemeron.slot(entry).replace(value) };
        if self.is_young(value) && !self.is_young(before) {
            let young = &mut self.ephemerons.young;
            // A loop that never allocates could otherwise list one entry without end.
            if young.len() == young.capacity() && young.len() > self.nursery.capacity() {
                young.sort_unstable_by_key(|(it, entry)| it.slot(*entry));
                young.dedup_by_key(|(it, entry)| it.slot(*entry));
                young.reserve(young.len());
            }
            young.push((ephemeron, entry));
        }
    }
}
