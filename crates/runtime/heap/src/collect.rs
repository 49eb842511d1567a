//! A pause of the program: a minor collection, and then as much of a major one as is due.
//!
//! The old space always has room reserved for the whole nursery. So running out of memory is a clean
//! fault, and the collection that would free some can still run.

use midspan_base::Stopwatch;

use crate::schedule::{FIRST_NURSERY, Phase, Request};
use crate::{FaultKind, Heap, Roots, Space, Word};

impl Heap {
    /// Makes room for `words` in the nursery.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    pub(crate) unsafe fn make_room(
        &mut self,
        words: usize,
        roots: &mut dyn Roots,
    ) -> Result<(), FaultKind> {
        let full = self.nursery.used() + words > self.nursery.capacity();
        let usual = (full && self.nursery.used() > 0).then_some(Request::Minor);
        // SAFETY: the caller vouches for the roots.
        unsafe {
            if let Some(request) = usual.max(self.schedule.stress_request()) {
                self.pause(request, 0, roots)?;
            }
            if full {
                self.grow_nursery()?;
            }
            if self.old.pages.is_mapped() {
                self.reserve_old(0, roots)?;
            }
        }
        self.nursery.free.limit = self.nursery.start.wrapping_add(self.nursery.capacity());
        Ok(())
    }

    /// Makes room for an object of `words` in the old space.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    pub(crate) unsafe fn make_old_room(
        &mut self,
        words: usize,
        request: Option<Request>,
        roots: &mut dyn Roots,
    ) -> Result<(), FaultKind> {
        self.schedule.unpaid += words;
        let is_due = self.old.words + words > self.old_limit()
            || self.schedule.short_pauses && self.schedule.unpaid > FIRST_NURSERY;
        let request = request.max(is_due.then_some(Request::Minor));
        // SAFETY: the caller vouches for the roots.
        unsafe {
            if let Some(request) = request.max(self.schedule.stress_request()) {
                self.pause(request, words, roots)?;
            }
            self.reserve_old(words, roots)
        }
    }

    /// Reserves room in the old space for an object of `words` and for a full nursery.
    unsafe fn reserve_old(&mut self, words: usize, roots: &mut dyn Roots) -> Result<(), FaultKind> {
        self.old.reserve(words, self.nursery.capacity()).or_else(|_| {
            // SAFETY: the caller vouches for the roots.
            unsafe { self.pause(Request::Major, words, roots) }?;
            self.old.reserve(words, self.nursery.capacity())
        })
    }

    /// Under stress, sends the allocation after the next `words` down the slow path.
    pub(crate) fn arm_stress(&mut self, words: usize) {
        if self.schedule.is_stressed() {
            self.nursery.free.limit = self.nursery.free.top.wrapping_add(words);
        }
    }

    /// Replaces the nursery, which is empty, if one of another size is due.
    fn grow_nursery(&mut self) -> Result<(), FaultKind> {
        let capacity = self.nursery.capacity();
        let affordable = (self.limit_words() / 8).max(FIRST_NURSERY);
        let wanted = self.schedule.nursery_after(capacity).min(affordable);
        if wanted > capacity || wanted < capacity / 4 {
            match Space::new(wanted) {
                Ok(nursery) => self.nursery = nursery,
                Err(error) if capacity == 0 => return Err(error),
                Err(_) => {}
            }
            self.nursery.free.limit = self.nursery.start;
            self.watch();
        }
        Ok(())
    }

    /// Collects the nursery, or the whole heap if `major`.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    pub unsafe fn collect(&mut self, major: bool, roots: &mut dyn Roots) -> Result<(), FaultKind> {
        // SAFETY: the caller vouches for the roots.
        unsafe { self.pause(if major { Request::Major } else { Request::Minor }, 0, roots) }
    }

    /// Collects. An object of `coming` words is about to enter the old space.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    pub(crate) unsafe fn pause(
        &mut self,
        request: Request,
        coming: usize,
        roots: &mut dyn Roots,
    ) -> Result<(), FaultKind> {
        let (start, majors) = (Stopwatch::start(), self.statistics.major_collections);
        // SAFETY: the caller vouches for the roots, and a minor collection empties the nursery.
        let outcome = unsafe {
            self.minor(roots)?;
            // The next allocation comes to `make_room`, which reserves for the next minor collection.
            self.nursery.free.limit = self.nursery.start;
            self.advance(request.max(self.request_of_stacks()), coming, roots)
        };
        let statistics = &mut self.statistics;
        statistics.minor_collections += u64::from(statistics.major_collections == majors);
        statistics.longest_pause = statistics.longest_pause.max(start.elapsed());
        self.objects.drop_dead();
        outcome.and_then(|()| self.check_stack_room())
    }

    /// Does what is due of a major collection. The nursery is empty.
    unsafe fn advance(
        &mut self,
        request: Request,
        coming: usize,
        roots: &mut dyn Roots,
    ) -> Result<(), FaultKind> {
        let size = self.old.words + coming;
        if request == Request::Major || size > self.old_limit_at_worst() {
            // SAFETY: the caller vouches for the roots.
            unsafe { self.major(roots) }?;
            let stacks = self.continuations.bytes() / size_of::<Word>();
            let fits = self.old.words + stacks + coming <= self.limit_words();
            return if fits { Ok(()) } else { Err(self.over_limit()) };
        }
        if self.schedule.phase == Phase::Idle {
            self.schedule.unpaid = 0;
            // Slices begin halfway, so that they end in time.
            let halfway = self.schedule.live.midpoint(self.old_limit());
            if request == Request::Minor && (!self.schedule.short_pauses || size <= halfway) {
                return Ok(());
            }
            self.begin_marking();
        }
        let budget = self.schedule.take_budget();
        // SAFETY: the caller vouches for the roots.
        unsafe { self.slice(budget, roots) };
        Ok(())
    }

    pub(crate) fn limit_words(&self) -> usize {
        self.limits.heap / size_of::<Word>()
    }

    /// The size of the old space by which a major collection should have ended.
    pub(crate) fn old_limit(&self) -> usize {
        (self.schedule.live + self.schedule.growth()).min(self.limit_words() / 8 * 9)
    }

    /// Past this size, slices have fallen too far behind, and the whole heap is collected at once.
    fn old_limit_at_worst(&self) -> usize {
        let slack = if self.schedule.short_pauses { 3 * self.schedule.growth() } else { 0 };
        (self.old_limit() + slack).min(self.limit_words() / 8 * 9)
    }
}
