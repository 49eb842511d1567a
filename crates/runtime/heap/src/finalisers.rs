//! Finalisers: functions to call once a value cannot be reached. A collection only queues them.

use std::collections::VecDeque;

use crate::mark::Marker;
use crate::minor::Promoter;
use crate::old::Old;
use crate::{Heap, Word};

/// When a finaliser is due, and what it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finalise {
    /// When the value first cannot be reached. The function gets the value, which so lives on.
    Unreachable,
    /// When the value is freed. The function gets the int 0.
    Freed,
}

#[derive(Debug)]
struct Finaliser {
    function: Word,
    value: Word,
    when: Finalise,
}

/// The finalisers of one heap.
#[derive(Debug, Default)]
pub struct Finalisers {
    /// In the order in which they were added.
    waiting: Vec<Finaliser>,
    /// How many of those are older than the last minor collection.
    old: usize,
    /// Nothing in these is young.
    due: VecDeque<Finaliser>,
    /// A finaliser is running, so the next must wait.
    pub is_busy: bool,
}

impl Finalisers {
    /// Whether [`Finalisers::take_due`] would give one.
    #[inline(always)]
    pub fn any_due(&self) -> bool {
        !self.due.is_empty() && !self.is_busy
    }

    /// The next function to call, and its argument. They are no longer roots.
    pub fn take_due(&mut self) -> Option<[Word; 2]> {
        let next = self.any_due().then(|| self.due.pop_front())??;
        Some([next.function, next.value])
    }

    /// Queues those from `first` on that are due, the newest first.
    fn queue(&mut self, first: usize, is_due: impl FnMut(&mut Finaliser) -> bool) {
        let due: Vec<_> = self.waiting.extract_if(first.., is_due).collect();
        self.due.extend(due.into_iter().rev().map(|it| match it.when {
            Finalise::Unreachable => it,
            Finalise::Freed => Finaliser { value: Word::UNIT, ..it },
        }));
        self.old = self.waiting.len();
    }

    /// A value that its finaliser is to get is promoted, and left to a major collection.
    pub(crate) unsafe fn promote(&mut self, promoter: &mut Promoter<'_>) {
        for Finaliser { function, value, when } in &mut self.waiting[self.old..] {
            // SAFETY: both are values.
            unsafe {
                promoter.forward(function);
                if *when == Finalise::Unreachable {
                    promoter.forward(value);
                }
            }
        }
    }

    /// Follows the young values that have moved, and queues the finalisers of the others.
    pub(crate) unsafe fn follow(&mut self, promoter: &Promoter<'_>) {
        self.queue(self.old, |it| {
            // SAFETY: each value was live when the collection began.
            unsafe { promoter.survivor(it.value) }.map(|to| it.value = to).is_none()
        });
    }

    /// Marks the functions, and the values that are queued or that have no mark to lose.
    pub(crate) unsafe fn mark(&mut self, marker: &mut Marker<'_>) {
        let waiting = self.waiting.iter_mut().map(|it| (it, false));
        for (it, is_due) in waiting.chain(self.due.iter_mut().map(|it| (it, true))) {
            // SAFETY: both are values.
            unsafe {
                marker.slot(&mut it.function);
                if is_due || !marker.old.contains(it.value) {
                    marker.slot(&mut it.value);
                }
            }
        }
    }

    /// Queues the finalisers that are to get a value which has no mark, and marks those values.
    pub(crate) unsafe fn revive_dead(&mut self, marker: &mut Marker<'_>) {
        let first = self.due.len();
        self.queue(0, |it| it.when == Finalise::Unreachable && marker.old.is_unmarked(it.value));
        // SAFETY: no dead object has been freed yet.
        self.due.range_mut(first..).for_each(|it| unsafe { marker.slot(&mut it.value) });
    }

    /// Queues the finalisers of the values that are about to be freed.
    pub(crate) fn note_dead(&mut self, old: &Old) {
        self.queue(0, |it| old.is_unmarked(it.value));
    }
}

impl Heap {
    /// Adds a finaliser for `value`.
    ///
    /// # Safety
    /// Both are live values of this heap, and have been [kept](Heap::keep).
    pub unsafe fn add_finaliser(&mut self, value: Word, function: Word, when: Finalise) {
        // An int or a constant is never freed.
        if !value.is_int() && !self.loads.contains(value) {
            self.finalisers.waiting.push(Finaliser { function, value, when });
        }
    }
}
