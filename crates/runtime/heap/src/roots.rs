//! What keeps values alive: an engine's frames, and the roots that Rust holds.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Berth, FaultKind, Word};

/// Something that holds values: an engine's stack, say.
pub trait Roots {
    /// Shows `visit` every word that holds a value, and returns roughly how many further steps
    /// it took to find them.
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Word)) -> usize;

    /// Shows `visit` an address in the code of each call that is in progress.
    fn visit_code(&self, visit: &mut dyn FnMut(usize));

    /// A word that follows its object when that moves, but does not keep it alive. Once the object
    /// is freed, the word is 0, which is no value.
    fn weak(&mut self) -> &mut Word;

    /// Like [`Roots::visit`], for the stacks of one continuation.
    fn visit_berth(&mut self, berth: Berth, visit: &mut dyn FnMut(&mut Word)) -> usize;

    /// Like [`Roots::visit_code`], for those stacks.
    fn visit_berth_code(&self, berth: Berth, visit: &mut dyn FnMut(usize));

    /// Drops those stacks, whose continuation has died.
    fn free_berth(&mut self, berth: Berth);
}

impl Roots for (&mut dyn Roots, &mut [Word]) {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Word)) -> usize {
        self.1.iter_mut().for_each(&mut *visit);
        self.0.visit(visit)
    }

    fn visit_code(&self, visit: &mut dyn FnMut(usize)) {
        self.0.visit_code(visit);
    }

    fn weak(&mut self) -> &mut Word {
        self.0.weak()
    }

    fn visit_berth(&mut self, berth: Berth, visit: &mut dyn FnMut(&mut Word)) -> usize {
        self.0.visit_berth(berth, visit)
    }

    fn visit_berth_code(&self, berth: Berth, visit: &mut dyn FnMut(usize)) {
        self.0.visit_berth_code(berth, visit);
    }

    fn free_berth(&mut self, berth: Berth) {
        self.0.free_berth(berth);
    }
}

/// Keeps a value alive for as long as it or a clone exists, across calls and collections.
///
/// It may be sent to any thread and dropped there, but only its own runtime can give the value.
#[derive(Clone, Debug)]
pub struct Root(
    /// Its place in its heap's table. Another heap finds another root there, or none.
    Arc<AtomicUsize>,
);

impl Root {
    /// Whether the heap's own copy is the last.
    fn is_dropped(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

/// The roots that a heap has given out, with their values.
#[derive(Debug, Default)]
pub(crate) struct Persistent(RefCell<Vec<(Root, Word)>>);

fn remove_dropped(table: &mut Vec<(Root, Word)>) {
    table.retain(|(root, _)| !root.is_dropped());
    table.iter().enumerate().for_each(|(place, (root, _))| root.0.store(place, Relaxed));
}

impl Persistent {
    /// Like [`Roots::visit`], and also shows `visit` the `handles` and the roots that Rust holds.
    pub(crate) fn visit(
        &mut self,
        handles: &mut [Word],
        roots: &mut dyn Roots,
        visit: &mut impl FnMut(&mut Word),
    ) -> usize {
        let steps = roots.visit(visit);
        handles.iter_mut().for_each(&mut *visit);
        let table = self.0.get_mut();
        remove_dropped(table);
        table.iter_mut().for_each(|(_, value)| visit(value));
        steps
    }
}

impl crate::Heap {
    /// Roots `value`.
    ///
    /// # Safety
    /// `value` is a live value of this heap.
    pub unsafe fn root(&self, value: Word) -> Root {
        // SAFETY: the value is live.
        unsafe { self.keep(value) };
        let mut table = self.persistent.0.borrow_mut();
        // Most roots last for one call of a host function, and the next call can use them again.
        if let Some((root, old)) = table.iter_mut().rev().take(4).find(|it| it.0.is_dropped()) {
            *old = value;
            return root.clone();
        }
        if table.len() == table.capacity() {
            remove_dropped(&mut table);
            let live = table.len();
            table.reserve(live);
        }
        let root = Root(Arc::new(table.len().into()));
        table.push((root.clone(), value));
        root
    }

    /// The value that `root` keeps, if it is this heap's.
    pub fn rooted(&self, root: &Root) -> Result<Word, FaultKind> {
        match self.persistent.0.borrow().get(root.0.load(Relaxed)) {
            Some((ours, value)) if Arc::ptr_eq(&ours.0, &root.0) => Ok(*value),
            _ => Err(FaultKind::ForeignValue),
        }
    }
}
