//! The numbers that decide when to collect, and how much.

use crate::pressure::Allowance;

/// The nursery starts small, so that a runtime is cheap, and gets its full size when it first fills.
/// With short pauses it stays small.
pub(crate) const FIRST_NURSERY: usize = 16 << 10;
const FULL_NURSERY: usize = 256 << 10;
/// The least that the old space may grow by between major collections.
const MIN_GROWTH: usize = 2 << 20;
/// An old space of up to this many words may double. A much larger one may grow by a third.
const MAX_DOUBLING: usize = 4 << 20;
/// With short pauses, the words that are marked for each word that enters the old space.
const MARK_RATE: usize = 12;
const MIN_SLICE: usize = 16 << 10;
const MAX_SLICE: usize = MARK_RATE * FIRST_NURSERY;
/// Under stress, the words of collecting that each allocation pays for.
const STRESS_CREDIT: isize = 64;

/// How a heap collects.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// It collects at every allocation while that is cheap, and poisons what it frees.
    pub stress: bool,
    /// It keeps its nursery small, and spreads each major collection over many short slices.
    pub short_pauses: bool,
}

/// How far the major collection has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Idle,
    Marking,
    Sweeping,
}

/// How much of a collection is wanted, beyond what the growth of the old space calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Request {
    Minor,
    /// A major collection is to begin, unless one has.
    Sliced,
    Major,
}

#[derive(Debug)]
pub(crate) struct Schedule {
    pub(crate) phase: Phase,
    pub(crate) short_pauses: bool,
    /// The words that the last marking found.
    pub(crate) live: usize,
    /// The roots that the last minor collection visited.
    pub(crate) roots: usize,
    /// The words that have entered the old space, and that no slice has paid for.
    pub(crate) unpaid: usize,
    pub(crate) allowance: Allowance,
    stress: Option<Stress>,
}

/// Work that stress has yet to pay for, by generation. It collects when it owes nothing.
#[derive(Debug, Default)]
struct Stress {
    minor_debt: isize,
    major_debt: isize,
    /// Every other major collection is in slices, to test the barrier.
    slices: bool,
}

impl Schedule {
    pub(crate) fn new(Settings { stress, short_pauses }: Settings) -> Self {
        let (phase, allowance, stress) =
            (Phase::Idle, Allowance::FIRST, stress.then(Stress::default));
        Self { phase, short_pauses, live: 0, roots: 0, unpaid: 0, allowance, stress }
    }

    pub(crate) fn is_marking(&self) -> bool {
        self.phase == Phase::Marking
    }

    pub(crate) fn is_stressed(&self) -> bool {
        self.stress.is_some()
    }

    /// How much the old space may grow from one major collection to the next.
    pub(crate) fn growth(&self) -> usize {
        let work = self.live + self.roots;
        (work / 3).max(work.clamp(MIN_GROWTH, MAX_DOUBLING))
    }

    /// The words that a nursery of `capacity` should be replaced by. It grows with the roots, which
    /// keeps the cost of a deep stack linear.
    pub(crate) fn nursery_after(&self, capacity: usize) -> usize {
        let full = if self.short_pauses { FIRST_NURSERY } else { FULL_NURSERY };
        if capacity == 0 { FIRST_NURSERY } else { full }.max((self.roots * 2).next_power_of_two())
    }

    /// The collection that stress asks for at this allocation.
    pub(crate) fn stress_request(&mut self) -> Option<Request> {
        let stress = self.stress.as_mut()?;
        stress.minor_debt -= STRESS_CREDIT;
        stress.major_debt -= STRESS_CREDIT;
        if stress.major_debt > 0 || self.phase != Phase::Idle {
            return (stress.minor_debt <= 0).then_some(Request::Minor);
        }
        stress.slices = !stress.slices;
        Some(if stress.slices { Request::Sliced } else { Request::Major })
    }

    /// The words that the next slice is to mark.
    pub(crate) fn take_budget(&mut self) -> isize {
        let least = if self.is_stressed() { MARK_RATE + self.roots / 4 } else { MIN_SLICE };
        // A nursery that has grown with the roots brings more work with each slice.
        let budget = self
            .unpaid
            .saturating_mul(MARK_RATE)
            .min(MAX_SLICE + self.roots * MARK_RATE)
            .max(least);
        self.unpaid = self.unpaid.saturating_sub(budget / MARK_RATE);
        budget as isize
    }

    pub(crate) fn note_minor(&mut self, roots: usize, promoted: usize) {
        (self.roots, self.unpaid) = (roots, self.unpaid.saturating_add(promoted));
        if let Some(stress) = &mut self.stress {
            stress.minor_debt = (roots + promoted) as isize;
        }
    }

    pub(crate) fn note_marked(&mut self, live: usize, static_words: usize) {
        (self.live, self.phase) = (live, Phase::Sweeping);
        if let Some(stress) = &mut self.stress {
            stress.major_debt = (self.roots + static_words + live) as isize;
        }
    }
}
