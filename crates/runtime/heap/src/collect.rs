//! The collector: two generations, both copied.
//!
//! A minor collection empties the nursery into the old space. A major one copies both into a new
//! old space. Each takes all the memory it could need before it moves anything, so running out is
//! a clean fault. The nursery grows with the roots, which keeps a deep stack's cost linear.

use crate::allocate::LARGE;
use crate::copier::Copier;
use crate::pressure::Allowance;
use crate::{FaultKind, Heap, Roots, Space, Word, memcheck};

/// The nursery starts small, so that a runtime is cheap, and grows each time it fills.
const FIRST_NURSERY: usize = 32 << 10;
const FULL_NURSERY: usize = 512 << 10;
/// The least that the old space may grow by between major collections.
const MIN_OLD_GROWTH: usize = 1 << 20;
/// A larger old space goes back to the system once it has been copied.
const MAX_SPARE: usize = 3 << 20;
/// Under stress, the words of collecting that each allocation pays for.
const STRESS_CREDIT: isize = 64;

/// When to collect.
#[derive(Debug)]
pub(crate) struct Schedule {
    /// A major collection comes before the old space passes this size.
    old_limit: usize,
    /// The roots that the last collection visited.
    pub(crate) roots: usize,
    pub(crate) allowance: Allowance,
    stress: Option<Stress>,
}

/// Work that stress has yet to pay for, by generation. It collects when it owes nothing.
#[derive(Debug, Default)]
struct Stress {
    minor_debt: isize,
    major_debt: isize,
}

impl Schedule {
    pub(crate) fn new(stress: bool) -> Self {
        let stress = stress.then(Stress::default);
        Self { old_limit: 0, roots: 0, allowance: Allowance::FIRST, stress }
    }
}

impl Heap {
    /// Makes room for an object of `words` in the space where it belongs.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    pub(crate) unsafe fn make_room(
        &mut self,
        words: usize,
        roots: &mut dyn Roots,
    ) -> Result<(), FaultKind> {
        let large = if words > LARGE { words } else { 0 };
        let mut major = large > 0 && self.old.used() + large > self.schedule.old_limit;
        let full = large == 0 && self.nursery.used() + words > self.nursery.capacity();
        let mut minor = full && self.nursery.used() > 0;
        if let Some(stress) = &mut self.schedule.stress {
            stress.minor_debt -= STRESS_CREDIT;
            stress.major_debt -= STRESS_CREDIT;
            major |= stress.major_debt <= 0;
            minor |= stress.minor_debt <= 0;
        }
        // SAFETY: the caller vouches for the roots.
        unsafe {
            if major {
                self.major(large, roots)?;
            } else if minor {
                self.minor(large, roots)?;
            }
        }
        if full {
            self.grow_nursery()?;
        }
        self.nursery.free.limit = self.nursery.start.wrapping_add(self.nursery.capacity());
        Ok(())
    }

    /// Under stress, sends the allocation after the next `words` down the slow path.
    pub(crate) fn arm_stress(&mut self, words: usize) {
        if self.schedule.stress.is_some() {
            self.nursery.free.limit = self.nursery.free.top.wrapping_add(words);
        }
    }

    /// Replaces the nursery, which is empty, if a larger one is due.
    fn grow_nursery(&mut self) -> Result<(), FaultKind> {
        let capacity = self.nursery.capacity();
        let usual = (capacity * 4).clamp(FIRST_NURSERY, FULL_NURSERY);
        let affordable = (self.limits.heap / size_of::<Word>() / 8).max(FIRST_NURSERY);
        let wanted = usual.max((self.schedule.roots * 2).next_power_of_two()).min(affordable);
        if wanted > capacity || wanted < capacity / 4 {
            match Space::new(wanted) {
                Ok(nursery) => self.nursery = nursery,
                Err(error) if capacity == 0 => return Err(error),
                Err(_) => {}
            }
        }
        Ok(())
    }

    /// Collects the nursery, or the whole heap if `major`.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    pub unsafe fn collect(&mut self, major: bool, roots: &mut dyn Roots) -> Result<(), FaultKind> {
        // SAFETY: the caller vouches for the roots.
        unsafe { if major { self.major(0, roots) } else { self.minor(0, roots) } }
    }

    /// Empties the nursery, and leaves `reserve` words free in the old space.
    unsafe fn minor(&mut self, reserve: usize, roots: &mut dyn Roots) -> Result<(), FaultKind> {
        self.statistics.peak_heap_words = self.peak_words();
        let before = self.old.used();
        if before + self.nursery.used() + reserve > self.schedule.old_limit {
            // SAFETY: the caller vouches for the roots.
            return unsafe { self.major(reserve, roots) };
        }
        let mut copier = Copier::new(&self.nursery, &Space::EMPTY, &self.old);
        // SAFETY: the old space has room for the whole nursery; remembered fields and fresh
        // objects are in spaces that only a major collection frees.
        unsafe {
            self.remembered.iter().for_each(|&slot| copier.forward(slot));
            self.fresh.iter().for_each(|&object| copier.scan_object(object));
            self.loads.young.iter().for_each(|export| copier.forward(export.slot()));
            self.regions.kept().for_each(|run| copier.scan_run(run));
            self.trace(&mut copier, roots);
            self.sweep(false, &copier, roots);
        }
        self.old.free.top = copier.top;
        self.schedule.roots += self.regions.kept_words();
        let promoted = self.old.used() - before;
        self.statistics.promoted_words += promoted as u64;
        self.statistics.minor_collections += 1;
        if let Some(stress) = &mut self.schedule.stress {
            stress.minor_debt = (self.schedule.roots + promoted) as isize;
        }
        self.empty_nursery();
        Ok(())
    }

    /// Copies all that is live, and leaves `reserve` words free in the old space.
    unsafe fn major(&mut self, reserve: usize, roots: &mut dyn Roots) -> Result<(), FaultKind> {
        self.statistics.peak_heap_words = self.peak_words();
        let worst = self.old.used() + self.nursery.used() + self.regions.kept_words() + reserve;
        let mut to = std::mem::replace(&mut self.spare, Space::EMPTY);
        let tight = worst + worst / 8 + self.nursery.capacity();
        if to.capacity() < tight {
            drop(to);
            to = Space::new(self.old_limit_for(worst).max(tight)).or_else(|_| Space::new(tight))?;
        }
        to.clear();
        let mut copier = Copier::new(&self.nursery, &self.old, &to);
        // SAFETY: the new space has room for everything, and static data is well formed.
        unsafe {
            self.loads.running.iter().for_each(|data| copier.scan_load(&self.loads.all[data]));
            self.loads.exports.values().for_each(|export| copier.forward(export.slot()));
            self.trace(&mut copier, roots);
            self.search(&mut copier, roots);
            self.sweep(true, &copier, roots);
        }
        to.free.top = copier.top;
        let mut from = std::mem::replace(&mut self.old, to);
        let live = self.old.used();
        self.statistics.promoted_words += live.saturating_sub(from.used()) as u64;
        self.statistics.major_collections += 1;
        if let Some(stress) = &mut self.schedule.stress {
            stress.major_debt = (self.schedule.roots + self.loads.data_words() + live) as isize;
            from.poison();
        }
        if from.used() <= MAX_SPARE {
            memcheck::forbidden(from.objects());
            self.spare = from;
        }
        self.schedule.old_limit = self.old_limit_for(live + reserve).min(self.old.capacity());
        self.schedule.allowance = self.allowance(self.schedule.roots);
        self.empty_nursery();
        if live + reserve > self.limits.heap / size_of::<Word>() {
            return Err(self.over_limit());
        }
        Ok(())
    }

    /// How large an old space that holds `live` words may get before it is collected again.
    fn old_limit_for(&self, live: usize) -> usize {
        let limit = self.limits.heap / size_of::<Word>();
        let growth = (live + self.schedule.roots).max(MIN_OLD_GROWTH);
        (live + growth).min(limit.saturating_add(limit / 8)) + self.nursery.capacity()
    }

    /// Copies what the roots reach.
    unsafe fn trace(&mut self, copier: &mut Copier, roots: &mut dyn Roots) {
        let mut count = self.regions.open_words();
        let mut visit = |root: &mut Word| {
            count += 1;
            // SAFETY: roots hold live values.
            unsafe { copier.forward(root) }
        };
        let overhead = self.visit_roots(roots, &mut visit);
        self.schedule.roots = count + overhead;
        // SAFETY: regions hold whole objects, and so does what has been copied.
        unsafe {
            self.regions.open().for_each(|run| copier.scan_run(run));
            copier.scan_copies();
        }
    }

    /// Updates what points at objects without keeping them alive, once all that lives is copied.
    unsafe fn sweep(&mut self, major: bool, copier: &Copier, roots: &mut dyn Roots) {
        // SAFETY: the spaces that were copied from are still mapped.
        unsafe {
            self.objects.sweep(major, |object| copier.survivor(object));
            let weak = roots.weak();
            *weak = copier.survivor(*weak).unwrap_or(Word(0));
        }
    }

    fn empty_nursery(&mut self) {
        self.statistics.heap_words += self.nursery.used() as u64;
        self.remembered.clear();
        self.fresh.clear();
        self.loads.young.clear();
        if self.schedule.stress.is_some() {
            self.nursery.poison();
        }
        self.nursery.clear();
        self.arm_stress(0);
        self.objects.drop_dead();
    }
}
