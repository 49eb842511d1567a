//! The memory of the old space: arenas from the system, and the free runs in them.
//!
//! An **arena** is one mapping, with a mark bit for each of its words. Its pages are taken only when
//! they are touched, so each arena can be many times as large as the last, and there are only a few.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::memory::{HUGE_PAGE, Memory, PageSize};
use crate::{FaultKind, Word};

/// Runs start and end on multiples of this many words, which share one `u64` of mark bits.
pub(crate) const GRAIN: usize = u64::BITS as usize;
const WORD: usize = size_of::<Word>();
/// This many bytes at the start of an arena are on small pages, so that a small heap stays small.
const SMALL_START: usize = 512 << 10;
/// Memory is given back in multiples of the largest page that a system may use.
const RELEASE_ALIGNMENT: usize = 64 << 10;

/// The addresses of an arena's objects, and their mark bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marks {
    start: usize,
    bytes: usize,
    bits: *mut u64,
}

impl Marks {
    pub(crate) const NONE: Self = Self { start: 0, bytes: 0, bits: std::ptr::null_mut() };

    /// Whether `address` is in the arena. An int may look as if it were.
    #[inline(always)]
    pub(crate) fn contains(self, address: Word) -> bool {
        (address.0 as usize).wrapping_sub(self.start) < self.bytes
    }

    /// The bits of the grain that holds `object`, and the one among them that is the object's.
    #[inline(always)]
    pub(crate) fn bit(self, object: Word) -> (*mut u64, u64) {
        let word = (object.0 as usize - self.start) / WORD;
        (self.bits.wrapping_add(word / GRAIN), 1 << (word % GRAIN))
    }

    /// Marks `object`. False if it was marked already.
    ///
    /// # Safety
    /// The object is in the arena.
    #[inline(always)]
    pub(crate) unsafe fn set(self, object: Word) -> bool {
        let (bits, bit) = self.bit(object);
        // SAFETY: each word of the arena has a bit.
        unsafe { bits.replace(*bits | bit) & bit == 0 }
    }
}

#[derive(Debug)]
struct Arena {
    marks: Marks,
    memory: Memory,
}

impl Arena {
    /// The bits follow the objects, so the runs of two arenas never touch.
    fn new(bytes: usize, pages: PageSize) -> Option<Self> {
        let mut memory = Memory::reserve(HUGE_PAGE + bytes + bytes / GRAIN)?;
        let base = memory.start() as usize;
        let start = (base + SMALL_START).next_multiple_of(HUGE_PAGE) - SMALL_START;
        memory.prefer(pages, start + SMALL_START..start + bytes);
        Some(Self { marks: Marks { start, bytes, bits: (start + bytes) as *mut u64 }, memory })
    }
}

/// Free runs of addresses. Two that touch are one.
#[derive(Debug, Default)]
struct Runs {
    /// The end of each, by its start.
    ends: BTreeMap<usize, usize>,
    /// The length and the start of each.
    by_length: BTreeSet<(usize, usize)>,
    bytes: usize,
}

impl Runs {
    fn longest(&self) -> usize {
        self.by_length.last().map_or(0, |&(length, _)| length)
    }

    fn remove(&mut self, start: usize) -> Option<usize> {
        let end = self.ends.remove(&start)?;
        self.by_length.remove(&(end - start, start));
        self.bytes -= end - start;
        Some(end)
    }

    /// Adds `run`, and gives the whole run that it has become part of.
    fn insert(&mut self, mut run: Range<usize>) -> Range<usize> {
        run.end = self.remove(run.end).unwrap_or(run.end);
        if let Some((&start, &end)) = self.ends.range(..run.start).next_back()
            && end == run.start
        {
            self.remove(start);
            run.start = start;
        }
        self.ends.insert(run.start, run.end);
        self.by_length.insert((run.len(), run.start));
        self.bytes += run.len();
        run
    }

    /// Takes `bytes` from the start of the shortest run that has them.
    fn take(&mut self, bytes: usize) -> Option<usize> {
        let &(_, start) = self.by_length.range((bytes, 0)..).next()?;
        let end = self.remove(start)?;
        if start + bytes < end {
            self.insert(start + bytes..end);
        }
        Some(start)
    }
}

/// The arenas of one heap. A free run is **warm** while it still takes memory, and otherwise **cold**.
#[derive(Debug)]
pub(crate) struct Pages {
    size: PageSize,
    arenas: Vec<Arena>,
    warm: Runs,
    cold: Runs,
    /// The bytes that have been taken and not freed.
    taken: usize,
}

impl Pages {
    pub(crate) fn new(size: PageSize) -> Self {
        Self { size, arenas: Vec::new(), warm: Runs::default(), cold: Runs::default(), taken: 0 }
    }

    pub(crate) fn is_mapped(&self) -> bool {
        !self.arenas.is_empty()
    }

    /// The words that take memory, whether they are in use or free.
    pub(crate) fn resident_words(&self) -> usize {
        (self.taken + self.warm.bytes) / WORD
    }

    /// The marks of the arena that holds `address`.
    #[inline]
    pub(crate) fn marks(&self, address: Word) -> Option<Marks> {
        self.arenas.iter().rev().map(|arena| arena.marks).find(|marks| marks.contains(address))
    }

    /// Makes sure that runs of `words` in all can be taken.
    pub(crate) fn reserve(&mut self, words: usize) -> Result<(), FaultKind> {
        if self.cold.longest().max(self.warm.longest()) / WORD >= words {
            return Ok(());
        }
        // An arena's pages are not accounted for, so ask whether the system could supply these.
        let needed = words.saturating_mul(WORD).checked_next_multiple_of(HUGE_PAGE);
        let needed = needed.filter(|&it| Memory::may_have(it)).ok_or(FaultKind::OutOfMemory)?;
        let (first, growth) = Memory::ARENAS;
        let usual = self.arenas.last().map_or(first, |it| it.marks.bytes.saturating_mul(growth));
        // Where addresses are rationed, an arena leaves as many again to the rest of the process.
        let halves = std::iter::successors(Some(usual), |bytes| Some(bytes / 2));
        let mut larger = halves.take_while(|&bytes| bytes > needed);
        let bytes = larger.find(|it| Memory::may_reserve(it.saturating_mul(2))).unwrap_or(needed);
        let arena = Arena::new(bytes.next_multiple_of(HUGE_PAGE), self.size);
        let arena = arena.ok_or(FaultKind::OutOfMemory)?;
        self.cold.insert(arena.marks.start..arena.marks.start + arena.marks.bytes);
        self.arenas.push(arena);
        Ok(())
    }

    /// A run of `words`, a multiple of [`GRAIN`], for which room has been reserved.
    pub(crate) fn take(&mut self, words: usize) -> Word {
        let bytes = words * WORD;
        self.taken += bytes;
        let start = self.warm.take(bytes).or_else(|| {
            let start = self.cold.take(bytes);
            // The warm runs were too short, so as much of them goes back.
            self.release(bytes);
            start
        });
        Word(start.expect("room was reserved") as u64)
    }

    pub(crate) fn free(&mut self, start: Word, words: usize) {
        self.taken -= words * WORD;
        self.warm.insert(start.0 as usize..start.0 as usize + words * WORD);
    }

    /// Gives warm runs back to the system, until only `words` are resident or `budget` words have gone.
    /// True if no more needs to go.
    pub(crate) fn shrink_to(&mut self, words: usize, budget: usize) -> bool {
        let excess = self.resident_words().saturating_sub(words).min(self.warm.bytes / WORD);
        self.release(excess.min(budget).next_multiple_of(GRAIN) * WORD);
        excess <= budget
    }

    fn release(&mut self, mut bytes: usize) {
        while let length @ 1.. = self.warm.longest().min(bytes) {
            let start = self.warm.take(length).expect("the longest run has them");
            let whole = self.cold.insert(start..start + length);
            let down = |at: usize| at - at % RELEASE_ALIGNMENT;
            let up = |at: usize| at.next_multiple_of(RELEASE_ALIGNMENT);
            let pages = up(whole.start).max(down(start))..down(whole.end).min(up(start + length));
            let arena = self.arenas.iter().find(|it| it.marks.contains(Word(start as u64)));
            if let Some(arena) = arena.filter(|_| !pages.is_empty()) {
                // SAFETY: the run is free, and nothing reads a free word before writing it.
                unsafe { arena.memory.release(pages) };
            }
            bytes -= length;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_that_touch_are_joined_and_the_best_fit_is_taken() {
        let mut runs = Runs::default();
        for run in [0..10, 20..30, 100..112] {
            runs.insert(run);
        }
        assert_eq!(runs.insert(10..20), 0..30);
        assert_eq!((runs.take(11), runs.take(11), runs.take(20)), (Some(100), Some(0), None));
        assert_eq!((runs.bytes, runs.longest()), (20, 19));
    }

    #[test]
    fn freed_memory_is_used_again_until_it_is_given_back() {
        const WORDS: usize = 1 << 16;
        let mut pages = Pages::new(PageSize::Huge);
        pages.reserve(2 * WORDS).unwrap();
        let first = pages.take(WORDS);
        pages.take(WORDS);
        pages.free(first, WORDS);
        assert_eq!((pages.take(WORDS), pages.resident_words()), (first, 2 * WORDS));
        pages.free(first, WORDS);
        assert!(!pages.shrink_to(0, WORDS / 2));
        assert!(pages.shrink_to(0, WORDS / 2));
        assert_eq!(pages.resident_words(), WORDS);
    }
}
