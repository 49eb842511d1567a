//! The region stack: local objects, which are freed last in, first out.
//!
//! A place in the stack is a **position**, the number of bytes that have been pushed before it. The
//! stack is made of several spaces, and their memory is used again, so an address would not do.
//!
//! Safe Rust may keep any value that it is shown, even a local one. When it does, the **floor** rises
//! to the top of the stack. Nothing below the floor is freed when a region closes, and a region that
//! began below the floor keeps all that it allocates later too, since a kept object may come to point
//! at that. The next major collection that is not in slices treats the objects below the floor as it treats the heap: it
//! moves those that can be reached to the old space, and frees the rest.

use std::cell::Cell;
use std::ops::Range;

use midspan_base::Shape;
use smallvec::{SmallVec, smallvec};

use crate::{FaultKind, Heap, Space, Word, memcheck};

/// The top of the region stack at some time, as a position.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct RegionMark(pub Word);

/// A space of the stack.
#[derive(Debug)]
pub(crate) struct Part {
    pub(crate) space: Space,
    /// What turns an address in it into a position, by wrapping addition.
    pub(crate) bias: u64,
}

impl Part {
    /// An empty part that starts at `position`.
    fn new(mut space: Space, position: u64) -> Self {
        space.clear();
        Self { bias: position.wrapping_sub(space.start as u64), space }
    }

    #[inline(always)]
    fn position(&self, address: *mut Word) -> u64 {
        (address as u64).wrapping_add(self.bias)
    }

    #[inline(always)]
    fn address(&self, position: u64) -> *mut Word {
        Word(position.wrapping_sub(self.bias)).address()
    }

    fn start(&self) -> u64 {
        self.position(self.space.start)
    }

    #[inline(always)]
    fn top(&self) -> u64 {
        self.position(self.space.free.top)
    }
}

#[derive(Debug)]
pub(crate) struct Regions {
    pub(crate) current: Part,
    /// A region that began here or higher is closed by moving the top of `current` down.
    pub(crate) low: Cell<u64>,
    floor: Cell<u64>,
    /// What lay below this has been moved to the heap, or freed.
    bottom: u64,
    full: Vec<Part>,
    /// Never unmapped: a dead pointer into one, which a frame may still hold, must not come to look
    /// like a pointer into the heap.
    emptied: Vec<Space>,
}

fn words(bytes: u64) -> usize {
    bytes as usize / size_of::<Word>()
}

impl Regions {
    const FIRST_SPACE: usize = 8 << 10;

    pub(crate) fn new() -> Self {
        Self {
            current: Part::new(Space::EMPTY, 0),
            low: Cell::new(0),
            floor: Cell::new(0),
            bottom: 0,
            full: Vec::new(),
            emptied: Vec::new(),
        }
    }

    /// Room for an object in a new part of the stack.
    pub(crate) fn grow(&mut self, words: usize) -> Result<Word, FaultKind> {
        let space = match self.emptied.iter().rposition(|space| space.capacity() >= words) {
            Some(roomy) => self.emptied.remove(roomy),
            None => Space::new(words.max(Self::FIRST_SPACE).max(self.all_words() / 2))?,
        };
        let next = Part::new(space, self.current.top());
        self.low.set(next.start());
        self.full.push(std::mem::replace(&mut self.current, next));
        self.current.space.free.take(words).ok_or(FaultKind::OutOfMemory)
    }

    #[inline(always)]
    fn cut(&mut self, mark: u64) {
        if mark < self.low.get() {
            return self.cut_far(mark);
        }
        let top = self.current.address(mark);
        memcheck::unwritten(top..self.current.space.free.top);
        self.current.space.free.top = top;
    }

    #[cold]
    fn cut_far(&mut self, mark: u64) {
        if mark < self.floor.get() {
            return self.keep_all();
        }
        while mark < self.current.start() {
            let below = self.full.pop().expect("a region's mark is in the region stack");
            memcheck::unwritten(self.current.space.objects());
            self.emptied.push(std::mem::replace(&mut self.current, below).space);
        }
        self.low.set(self.current.start().max(self.floor.get()));
        self.cut(mark);
    }

    /// Raises the floor to the top.
    pub(crate) fn keep_all(&self) {
        self.floor.set(self.current.top());
        self.low.set(self.current.top());
    }

    /// Frees what is below the floor, which nothing points at any more.
    pub(crate) fn free_kept(&mut self) {
        self.kept().for_each(memcheck::unwritten);
        let floor = self.floor.get();
        self.bottom = floor;
        let freed = self.full.extract_if(.., |part| part.top() <= floor);
        self.emptied.extend(freed.map(|part| part.space).filter(|space| space.capacity() > 0));
        if self.current.top() == floor {
            let space = std::mem::replace(&mut self.current.space, Space::EMPTY);
            self.current = Part::new(space, floor);
        }
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.full.iter().chain([&self.current])
    }

    /// The runs of objects between two positions.
    fn between(&self, from: u64, to: u64) -> impl Iterator<Item = Range<*mut Word>> {
        self.parts().filter_map(move |part| {
            let (start, end) = (part.start().max(from), part.top().min(to));
            (start < end).then(|| part.address(start)..part.address(end))
        })
    }

    /// The objects below the floor.
    pub(crate) fn kept(&self) -> impl Iterator<Item = Range<*mut Word>> {
        self.between(self.bottom, self.floor.get())
    }

    /// The objects above the floor.
    pub(crate) fn open(&self) -> impl Iterator<Item = Range<*mut Word>> {
        self.between(self.floor.get(), u64::MAX)
    }

    #[inline(always)]
    pub(crate) fn kept_words(&self) -> usize {
        words(self.floor.get() - self.bottom)
    }

    #[inline(always)]
    pub(crate) fn open_words(&self) -> usize {
        words(self.current.top() - self.floor.get())
    }

    pub(crate) fn all_words(&self) -> usize {
        self.kept_words() + self.open_words()
    }

    /// Whether `object` is among the objects of the stack.
    pub(crate) fn contains(&self, object: Word) -> bool {
        self.between(self.bottom, u64::MAX).any(|run| run.contains(&object.address()))
    }

    fn is_closed(&self, object: Word) -> bool {
        let mut spaces = self.parts().map(|part| &part.space).chain(&self.emptied);
        spaces.any(|space| space.contains(object)) && !self.contains(object)
    }
}

impl Heap {
    /// Opens a region.
    #[inline(always)]
    pub fn begin_region(&self) -> RegionMark {
        RegionMark(Word(self.regions.current.top()))
    }

    /// Closes the region that `mark` opened, and any inside it.
    ///
    /// # Safety
    /// The region is open, and the program uses nothing in it again.
    #[inline(always)]
    pub unsafe fn end_region(&mut self, RegionMark(mark): RegionMark) {
        self.regions.cut(mark.0);
    }

    /// Leaves the objects of the open regions to the collector, because another stack is about to run.
    /// Regions are then no longer closed in the reverse of the order in which they were opened.
    #[inline(always)]
    pub fn keep_regions(&self) {
        if self.regions.open_words() > 0 {
            self.regions.keep_all();
        }
    }

    /// Lets `value` outlive the regions that are open. Rust calls this for each value that it puts
    /// where the program did not.
    ///
    /// # Safety
    /// `value` is a live value of this heap.
    #[inline(always)]
    pub unsafe fn keep(&self, value: Word) {
        if !value.is_int() && self.regions.open_words() > 0 {
            // SAFETY: the value is live.
            unsafe { self.keep_if_local(value) };
        }
    }

    /// A partial application is on the heap whatever it holds, so closures are looked into. Past
    /// a few of them it is cheaper to keep the regions than to look on.
    #[inline(never)]
    unsafe fn keep_if_local(&self, value: Word) {
        const MAX_WORDS: usize = 256;
        let (mut pending, mut words): (SmallVec<[Word; 16]>, _) = (smallvec![value], 0);
        while let Some(next) = pending.pop() {
            if !self.is_collected(next) {
                if self.regions.open().any(|run| run.contains(&next.address())) {
                    return self.regions.keep_all();
                }
                continue;
            }
            // SAFETY: a pointer into the nursery or the old space is never dead.
            unsafe {
                if next.is(Shape::Closure) {
                    words += next.header().words();
                    if words > MAX_WORDS {
                        return self.regions.keep_all();
                    }
                    let fields = next.header().scanned().map(|index| next.field(index));
                    pending.extend(fields.filter(|field| !field.is_int()));
                }
            }
        }
    }

    /// Refuses a value that the program has returned or raised to Rust out of its own region.
    /// That is undefined behaviour, but the most likely sort, and cheap to catch.
    #[inline]
    pub fn received(&self, value: Word) -> Result<Word, FaultKind> {
        if !value.is_int() && !self.is_collected(value) && self.regions.is_closed(value) {
            return Err(FaultKind::ClosedRegion);
        }
        Ok(value)
    }
}
