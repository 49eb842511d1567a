//! Size classes, and finding the free cells of a span.

use super::pages::GRAIN;
use crate::Word;
use crate::space::Bump;

/// The words of a span that is cut into cells.
pub(crate) const SPAN: usize = 4 << 10;
/// The mark bits of such a span.
pub(crate) type SpanMarks = [u64; SPAN / GRAIN];

/// The size of a cell. Each size up to 16 words has a class, and after that each doubling has eight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Class(u8);

impl Class {
    const EXACT: usize = 16;
    /// The words of the largest cell.
    pub(crate) const MAX_WORDS: usize = 512;
    pub(crate) const COUNT: usize = Self::of(Self::MAX_WORDS).index() + 1;

    /// The smallest class that holds `words`, which is at most [`Class::MAX_WORDS`].
    #[inline(always)]
    pub(crate) const fn of(words: usize) -> Self {
        if words <= Self::EXACT {
            return Self(words as u8);
        }
        let step = (words - 1).ilog2() as usize - 3;
        Self((words.div_ceil(1 << step) + 8 * step) as u8)
    }

    #[inline(always)]
    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub(crate) const fn words(self) -> usize {
        if self.index() <= Self::EXACT {
            return self.index();
        }
        let step = (self.index() - 9) / 8;
        (self.index() - 8 * step) << step
    }
}

/// A span with free cells among its live ones. It has its own copy of the marks that say which, so
/// it can be filled while the next collection is marking.
#[derive(Debug)]
pub(crate) struct Gaps {
    start: *mut Word,
    /// The cells before this word have been given out.
    next: usize,
    live: SpanMarks,
}

impl Gaps {
    pub(crate) fn new(start: Word, live: SpanMarks) -> Box<Self> {
        Box::new(Self { start: start.address(), next: 0, live })
    }

    /// Takes back the end of the last run.
    pub(crate) fn give_back(&mut self, rest: Bump) {
        self.next = (rest.top as usize - self.start as usize) / size_of::<Word>();
    }

    /// The next run of free cells.
    #[inline]
    pub(crate) fn next(&mut self, class: Class) -> Option<Bump> {
        let (words, mut first) = (class.words(), self.next);
        let from = |at: usize| self.live[at / GRAIN] >> (at % GRAIN);
        while first + words <= SPAN && from(first) & 1 == 1 {
            first += words;
        }
        if first + words > SPAN {
            return None;
        }
        let mut end = first;
        while end < SPAN && from(end) == 0 {
            end = (end + 1).next_multiple_of(GRAIN);
        }
        if end < SPAN {
            end += from(end).trailing_zeros() as usize;
        }
        self.next = end;
        Some(Bump { top: self.start.wrapping_add(first), limit: self.start.wrapping_add(end) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_wastes_at_most_an_eighth() {
        for words in 1..=Class::MAX_WORDS {
            let class = Class::of(words);
            assert!((words..=words + words / 8).contains(&class.words()), "{words}");
            assert_eq!(Class::of(class.words()), class);
        }
    }

    #[test]
    fn the_gaps_are_the_cells_that_are_not_live() {
        let (class, mut live) = (Class::of(3), [0; _]);
        for word in [0, 3, 9, 300, 4092] {
            live[word / GRAIN] |= 1 << (word % GRAIN);
        }
        let mut gaps = Gaps::new(Word(0), live);
        let word = |address: *mut Word| address as usize / size_of::<Word>();
        let runs = std::iter::from_fn(|| gaps.next(class)).map(|it| word(it.top)..word(it.limit));
        assert_eq!(runs.collect::<Vec<_>>(), [6..9, 12..300, 303..4092]);
    }
}
