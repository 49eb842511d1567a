//! What ties the heap to Rust: roots that keep values alive, and Rust objects that values keep.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use crate::{FaultKind, Word};

/// Something that holds values: an engine's stack, say.
pub trait Roots {
    /// Shows `visit` every word that holds a value, and returns roughly how many further steps
    /// it took to find them.
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Word)) -> usize;

    /// Shows `visit` an address in the code of each call that is in progress.
    fn visit_code(&self, visit: &mut dyn FnMut(usize));
}

impl Roots for (&mut dyn Roots, &mut [Word]) {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Word)) -> usize {
        self.1.iter_mut().for_each(&mut *visit);
        self.0.visit(visit)
    }

    fn visit_code(&self, visit: &mut dyn FnMut(usize)) {
        self.0.visit_code(visit);
    }
}

/// Keeps a value alive for as long as it or a clone exists, across calls and collections.
#[derive(Clone, Debug)]
pub struct Root(Rc<RootCell>);

#[derive(Debug)]
struct RootCell {
    value: Cell<Word>,
    owner: Rc<()>,
}

/// The roots that a heap has given out.
#[derive(Debug, Default)]
pub(crate) struct Persistent {
    identity: Rc<()>,
    cells: RefCell<Vec<Weak<RootCell>>>,
}

impl Persistent {
    fn visit(&mut self, visit: &mut impl FnMut(&mut Word)) {
        self.cells.get_mut().retain(|cell| {
            let Some(cell) = cell.upgrade() else { return false };
            let mut value = cell.value.get();
            visit(&mut value);
            cell.value.set(value);
            true
        });
    }
}

impl super::Heap {
    /// Like [`Roots::visit`], and also shows `visit` the values that the host holds.
    pub(super) fn visit_roots(
        &mut self,
        roots: &mut dyn Roots,
        visit: &mut impl FnMut(&mut Word),
    ) -> usize {
        let overhead = roots.visit(visit);
        self.handles.get_mut().iter_mut().for_each(&mut *visit);
        self.persistent.visit(visit);
        overhead
    }

    /// Roots `value`.
    ///
    /// # Safety
    /// `value` is a live value of this heap.
    pub unsafe fn root(&self, value: Word) -> Root {
        let owner = Rc::clone(&self.persistent.identity);
        let cell = Rc::new(RootCell { value: Cell::new(value), owner });
        let mut cells = self.persistent.cells.borrow_mut();
        if cells.len() == cells.capacity() {
            cells.retain(|cell| cell.strong_count() > 0);
            let live = cells.len();
            cells.reserve(live);
        }
        cells.push(Rc::downgrade(&cell));
        Root(cell)
    }

    /// The value that `root` keeps, if it is this heap's.
    pub fn rooted(&self, root: &Root) -> Result<Word, FaultKind> {
        let ours = Rc::ptr_eq(&root.0.owner, &self.persistent.identity);
        ours.then(|| root.0.value.get()).ok_or(FaultKind::ForeignValue)
    }
}

/// The Rust objects on the heap. Each has a stand-in there, whose field is its place here.
#[derive(Debug, Default)]
pub(crate) struct Objects {
    entries: Vec<(Word, Box<dyn Any>)>,
    /// How many entries are older than the last collection.
    old: usize,
    /// Dropped once the heap is whole again, since a destructor may panic.
    dead: Vec<Box<dyn Any>>,
}

impl Objects {
    /// # Safety
    /// `stand_in` was just allocated with the header of a Rust object.
    pub(crate) unsafe fn insert(&mut self, stand_in: Word, object: Box<dyn Any>) {
        // SAFETY: a stand-in has one unscanned field.
        unsafe { stand_in.init(0, Word(self.entries.len() as u64)) };
        self.entries.push((stand_in, object));
    }

    pub(crate) fn get(&self, place: Word) -> &dyn Any {
        &*self.entries[place.0 as usize].1
    }

    pub(crate) fn get_mut(&mut self, place: Word) -> &mut dyn Any {
        &mut *self.entries[place.0 as usize].1
    }

    /// Follows the stand-ins that moved, and sets aside the objects of those that died.
    ///
    /// # Safety
    /// `survivor` gives a stand-in's present address.
    pub(super) unsafe fn sweep(&mut self, major: bool, survivor: impl Fn(Word) -> Option<Word>) {
        for (stand_in, object) in self.entries.split_off(if major { 0 } else { self.old }) {
            match survivor(stand_in) {
                // SAFETY: the copy has the stand-in's header.
                Some(moved) => unsafe { self.insert(moved, object) },
                None => self.dead.push(object),
            }
        }
        self.old = self.entries.len();
    }

    pub(super) fn drop_dead(&mut self) {
        self.dead.clear();
    }
}
