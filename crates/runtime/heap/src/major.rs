//! A major collection: marking the old space and sweeping it, at once or in slices.
//!
//! Between slices the program runs, and its write barrier remembers each pointer that it stores. A
//! new object has no mark until it is reached. So a marking ends only in a slice that scans the roots
//! again and then runs out of work (an *incremental update* collector).

use crate::mark::{Marker, Work};
use crate::schedule::Phase;
use crate::space::objects;
use crate::{FaultKind, Heap, Roots, Word};

/// A span takes about as long to sweep as this many words take to mark.
const SWEEP_COST: usize = 256;
/// This many words are given back to the system in the time that one takes to mark.
const RELEASE_RATE: usize = 4;

impl Heap {
    /// Collects the whole heap at once, whatever slices have done so far. The nursery is empty.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    pub(crate) unsafe fn major(&mut self, roots: &mut dyn Roots) -> Result<(), FaultKind> {
        if self.regions.kept_words() > 0 {
            self.old.reserve(0, self.regions.kept_words())?;
        }
        self.old.sweep(usize::MAX);
        if self.schedule.is_marking() {
            self.old.clear_marks();
        }
        self.begin_marking();
        // SAFETY: regions hold whole objects, and the caller vouches for the roots.
        unsafe {
            let kept = self.regions.kept().flat_map(|run| objects(run));
            self.work.kept = kept.map(Word::address).collect();
            self.work.kept.sort();
            self.slice(isize::MAX, roots);
        }
        self.regions.free_kept();
        Ok(())
    }

    pub(crate) fn begin_marking(&mut self) {
        self.work = Work::default();
        self.loads.begin_marking();
        self.schedule.phase = Phase::Marking;
        self.watch();
    }

    /// Goes on with the collection that has begun, for about `budget` words of marking.
    ///
    /// # Safety
    /// The nursery is empty. `roots` holds only live values, and all that will be used again.
    pub(crate) unsafe fn slice(&mut self, mut budget: isize, roots: &mut dyn Roots) {
        // SAFETY: the caller's promises are passed on.
        if self.schedule.is_marking() && unsafe { self.mark(&mut budget, roots) } {
            // SAFETY: all that can be reached has its mark.
            unsafe { self.end_marking(roots) };
        }
        if self.schedule.phase == Phase::Sweeping {
            let budget = budget.max(0) as usize;
            let wanted = self.old_limit() + self.nursery.capacity();
            if self.old.sweep(1 + budget / SWEEP_COST)
                && self.old.pages.shrink_to(wanted, budget.saturating_mul(RELEASE_RATE))
            {
                self.schedule.phase = Phase::Idle;
            }
        }
    }

    /// Tells a marking that is under way what has been stored in `fields`.
    ///
    /// # Safety
    /// They hold values.
    pub(crate) unsafe fn shade(&mut self, fields: &[*mut Word]) {
        if self.schedule.is_marking() {
            let mut marker = Marker::new(&mut self.old, &mut self.loads, &mut self.work);
            // SAFETY: the caller vouches for the fields.
            fields.iter().for_each(|&field| unsafe { marker.slot(field) });
        }
    }

    /// True if the marking is complete.
    unsafe fn mark(&mut self, budget: &mut isize, roots: &mut dyn Roots) -> bool {
        let moves_kept = !self.work.kept.is_empty();
        let mut marker = Marker::new(&mut self.old, &mut self.loads, &mut self.work);
        // SAFETY: roots and exports hold values. Regions and loads are runs of objects.
        unsafe {
            // The program may have changed the keys that ephemerons were waiting for.
            marker.work.waiting.clear();
            if !marker.drain_all(budget, roots) {
                return false;
            }
            self.ephemerons.list_marked(&mut marker);
            self.persistent.visit(self.handles.get_mut(), roots, &mut |root| marker.slot(root));
            if marker.loads.any_may_die() {
                roots.visit_code(&mut |address| marker.address(address));
            }
            let (runs, exports) = marker.loads.roots();
            runs.into_iter().chain(self.regions.open()).for_each(|run| marker.run(run));
            exports.into_iter().for_each(|export| marker.slot(export));
            if !moves_kept {
                self.regions.kept().for_each(|run| marker.run(run));
            }
            self.finalisers.mark(&mut marker);
            marker.drain_all(budget, roots) && {
                self.finalisers.revive_dead(&mut marker);
                marker.drain_all(budget, roots)
            }
        }
    }

    /// Updates all that points at objects without keeping them alive, and begins the sweep.
    unsafe fn end_marking(&mut self, roots: &mut dyn Roots) {
        let old = &self.old;
        let survivor = |value| Some(value).filter(|&value| !old.is_unmarked(value));
        // SAFETY: no dead object has been freed yet.
        unsafe {
            self.ephemerons.clear_dead(old);
            self.objects.sweep(true, survivor);
        }
        self.finalisers.note_dead(old);
        self.continuations.free_dead(old, roots);
        let weak = roots.weak();
        *weak = survivor(*weak).unwrap_or(Word(0));
        self.loads.free_unreached();
        self.old.begin_sweep(std::mem::take(&mut self.work).live);
        self.statistics.major_collections += 1;
        self.schedule.note_marked(self.old.words, self.loads.data_words());
        self.schedule.allowance = self.allowance(self.schedule.roots);
        self.watch();
    }
}
