//! The old space: objects that never move, in spans of equal cells.
//!
//! A **span** is a run of memory that holds either cells of one size class, or one larger object.
//! Marks are kept beside the objects, so a sweep reads only the marks: it frees each span that has
//! none, and notes the gaps in the others. Between a sweep and the next marking, no bit is set.

mod classes;
mod pages;

use crate::memory::PageSize;
use classes::{Class, Gaps, SPAN, SpanMarks};
pub(crate) use pages::Marks;
use pages::{GRAIN, Pages};

use crate::space::{Bump, POISON};
use crate::{FaultKind, Settings, Word, memcheck};

#[derive(Clone, Copy, Debug)]
struct Span {
    start: Word,
    holds: Contents,
}

#[derive(Clone, Copy, Debug)]
enum Contents {
    Cells(Class),
    /// One object, in this many words.
    Object(usize),
}

#[derive(Debug)]
pub(crate) struct Old {
    /// For each class, the run of cells that is being filled.
    free: [Bump; Class::COUNT],
    /// For each class, the swept spans that have more such runs.
    #[expect(clippy::vec_box, reason = "a sweep would otherwise copy them all as the list grows")]
    gaps: [Vec<Box<Gaps>>; Class::COUNT],
    spans: Vec<Span>,
    unswept: Vec<Span>,
    pub(crate) pages: Pages,
    /// The words of the objects that the last marking found, and of those that have come since.
    pub(crate) words: usize,
    /// Under stress, every object, so that the dead ones can be overwritten.
    tracked: Option<Vec<Word>>,
}

impl Old {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            free: [Bump::EMPTY; _],
            gaps: [const { Vec::new() }; _],
            spans: Vec::new(),
            unswept: Vec::new(),
            // To supply one huge page, the system may stop the program for many milliseconds.
            pages: Pages::new(if settings.short_pauses { PageSize::Small } else { PageSize::Huge }),
            words: 0,
            tracked: settings.stress.then(Vec::new),
        }
    }

    /// Whether `address` is in the space. An int may look as if it were.
    #[inline]
    pub(crate) fn contains(&self, address: Word) -> bool {
        self.pages.marks(address).is_some()
    }

    /// Whether `value` is an object of this space that has no mark.
    pub(crate) fn is_unmarked(&self, value: Word) -> bool {
        let marks = self.pages.marks(value).filter(|_| !value.is_int());
        // SAFETY: each word of an arena has a bit.
        marks.map(|marks| marks.bit(value)).is_some_and(|(bits, bit)| unsafe { *bits } & bit == 0)
    }

    /// Makes sure of room for one object of `large` words, and for `small` words of any objects.
    pub(crate) fn reserve(&mut self, large: usize, small: usize) -> Result<(), FaultKind> {
        self.pages.reserve(large + GRAIN + small + small / 2 + Class::COUNT * SPAN)
    }

    /// Room for an object, which has been reserved. The caller adds it to [`Old::words`].
    #[inline(always)]
    pub(crate) fn take(&mut self, words: usize) -> Word {
        if words <= Class::MAX_WORDS {
            let class = Class::of(words);
            if let Some(cell) = self.free[class.index()].take(class.words()) {
                return cell;
            }
        }
        self.take_slowly(words)
    }

    #[inline(never)]
    fn take_slowly(&mut self, words: usize) -> Word {
        if words > Class::MAX_WORDS {
            let words = words.next_multiple_of(GRAIN);
            let object = self.new_span(Contents::Object(words), words);
            self.tracked.iter_mut().for_each(|all| all.push(object));
            return object;
        }
        let class = Class::of(words);
        let mut run = self.next_run(class);
        let cell = run.take(class.words()).expect("a run has a cell");
        memcheck::unwritten(cell.address()..run.limit);
        // Under stress the run is not kept, so that every object comes this way.
        match &mut self.tracked {
            Some(all) => {
                all.push(cell);
                self.gaps[class.index()].last_mut().expect("it gave the run").give_back(run);
            }
            None => self.free[class.index()] = run,
        }
        cell
    }

    fn next_run(&mut self, class: Class) -> Bump {
        loop {
            let gaps = &mut self.gaps[class.index()];
            if let Some(run) = gaps.last_mut().and_then(|last| last.next(class)) {
                return run;
            }
            if gaps.pop().is_none() {
                let start = self.new_span(Contents::Cells(class), SPAN);
                self.gaps[class.index()].push(Gaps::new(start, [0; _]));
            }
        }
    }

    fn new_span(&mut self, holds: Contents, words: usize) -> Word {
        let start = self.pages.take(words);
        memcheck::unwritten(start.address()..start.address().wrapping_add(words));
        self.spans.push(Span { start, holds });
        start
    }

    /// The marks of a span, which are its own until it is freed.
    fn marks_of<T>(&self, span: Span) -> *mut T {
        self.pages.marks(span.start).expect("a span is in an arena").bit(span.start).0.cast()
    }

    /// Forgets a marking that is not going to be finished.
    pub(crate) fn clear_marks(&mut self) {
        for &span in &self.spans {
            let grains = if let Contents::Cells(_) = span.holds { SPAN / GRAIN } else { 1 };
            // SAFETY: the span has that many grains.
            unsafe { self.marks_of::<u64>(span).write_bytes(0, grains) };
        }
    }

    /// Takes every object with no mark as dead, and the others to be `live` words.
    pub(crate) fn begin_sweep(&mut self, live: usize) {
        self.words = live;
        self.free = [Bump::EMPTY; _];
        self.gaps.iter_mut().for_each(Vec::clear);
        self.unswept = std::mem::take(&mut self.spans);
        let Some(mut all) = self.tracked.take() else { return };
        for dead in all.extract_if(.., |&mut object| self.is_unmarked(object)) {
            // SAFETY: nothing has been put in its place yet.
            let words = unsafe { dead.header() }.words();
            // SAFETY: likewise.
            unsafe { dead.address().write_bytes(POISON.0 as u8, words) };
            memcheck::forbidden(dead.address()..dead.address().wrapping_add(words));
        }
        self.tracked = Some(all);
    }

    /// Sweeps at most `spans` spans. True if none is left.
    pub(crate) fn sweep(&mut self, spans: usize) -> bool {
        for _ in 0..spans.min(self.unswept.len()) {
            let span = self.unswept.pop().expect("they were counted");
            // SAFETY: a span of cells has that many marks, and any other has one grain's.
            let (is_live, words) = unsafe {
                match span.holds {
                    Contents::Object(words) => (self.marks_of::<u64>(span).replace(0) != 0, words),
                    Contents::Cells(class) => {
                        let marks = self.marks_of::<SpanMarks>(span).replace([0; _]);
                        (self.note_gaps(span, class, marks), SPAN)
                    }
                }
            };
            if is_live {
                self.spans.push(span);
            } else {
                memcheck::forbidden(span.start.address()..span.start.address().wrapping_add(words));
                self.pages.free(span.start, words);
            }
        }
        self.unswept.is_empty()
    }

    /// True if any cell is live. A span that is nearly full is not worth filling.
    fn note_gaps(&mut self, span: Span, class: Class, marks: SpanMarks) -> bool {
        let live = marks.iter().map(|bits| bits.count_ones() as usize).sum::<usize>();
        let cells = SPAN / class.words();
        if (1..cells - cells / 32).contains(&live) {
            self.gaps[class.index()].push(Gaps::new(span.start, marks));
        }
        live > 0
    }
}
