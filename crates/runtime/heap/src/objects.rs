//! The Rust objects on the heap. Each has a stand-in there, whose field is its place in a table.

use std::any::Any;

use crate::Word;

/// The table of Rust objects.
#[derive(Debug, Default)]
pub struct Objects {
    entries: Vec<Entry>,
    /// The first entries, which are older than the last collection.
    old: Tally,
    /// The size of the others.
    young_bytes: usize,
    /// Dropped once the heap is whole again, since a destructor may panic.
    dead: Vec<Box<dyn Any>>,
}

#[derive(Debug)]
struct Entry {
    stand_in: Word,
    object: Box<dyn Any>,
    bytes: usize,
}

/// Some objects, and the memory that they are known to own.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) count: usize,
    pub(crate) bytes: usize,
}

impl Objects {
    /// Adds an object that owns `bytes` of memory.
    ///
    /// # Safety
    /// `stand_in` was just allocated with the header of a Rust object.
    pub unsafe fn insert(&mut self, stand_in: Word, object: Box<dyn Any>, bytes: usize) {
        // SAFETY: a stand-in has one unscanned field.
        unsafe { stand_in.init(0, Word(self.entries.len() as u64)) };
        self.young_bytes = self.young_bytes.saturating_add(bytes);
        self.entries.push(Entry { stand_in, object, bytes });
    }

    /// The object whose stand-in holds `place`.
    #[inline]
    pub fn get(&self, place: Word) -> &dyn Any {
        &*self.entries[place.0 as usize].object
    }

    /// Likewise, to change it.
    #[inline]
    pub fn get_mut(&mut self, place: Word) -> &mut dyn Any {
        &mut *self.entries[place.0 as usize].object
    }

    pub(crate) fn old(&self) -> Tally {
        self.old
    }

    pub(crate) fn young(&self) -> Tally {
        Tally { count: self.entries.len() - self.old.count, bytes: self.young_bytes }
    }

    /// Follows the stand-ins that moved, and sets aside the objects of those that died.
    ///
    /// # Safety
    /// `survivor` gives a stand-in's present address.
    pub(crate) unsafe fn sweep(&mut self, major: bool, survivor: impl Fn(Word) -> Option<Word>) {
        let stays = if major { Tally::default() } else { self.old };
        self.young_bytes = 0;
        for Entry { stand_in, object, bytes } in self.entries.split_off(stays.count) {
            match survivor(stand_in) {
                // SAFETY: the copy has the stand-in's header.
                Some(moved) => unsafe { self.insert(moved, object, bytes) },
                None => self.dead.push(object),
            }
        }
        let bytes = stays.bytes.saturating_add(std::mem::take(&mut self.young_bytes));
        self.old = Tally { count: self.entries.len(), bytes };
    }

    pub(crate) fn drop_dead(&mut self) {
        self.dead.clear();
    }
}
