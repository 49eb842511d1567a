//! Marking: finding the old objects, the parts of loads and the kept local objects that can be reached.
//!
//! The nursery is empty whenever the marker scans. An object waits in a short queue between the mark
//! stack and its scan, so that the processor fetches several objects at once (Cher, Hosking and
//! Vijaykumar, "Software Prefetching for Mark-Sweep Garbage Collection", 2004).

use std::ops::Range;

use midspan_base::Shape;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ephemerons::Ephemeron;
use crate::loads::{Loads, Part, Reached};
use crate::old::{Marks, Old};
use crate::space::objects;
use crate::{Header, Word};

const QUEUE: usize = 16;
/// An object with more fields is scanned this many at a time, which bounds a slice and the stack.
const CHUNK: usize = 256;

/// What one marking has yet to do. It lasts from slice to slice.
#[derive(Debug, Default)]
pub(crate) struct Work {
    /// Marked, and not yet scanned.
    objects: Vec<Word>,
    /// The fields of large objects that are not yet scanned.
    fields: Vec<Range<*mut Word>>,
    /// The parts of loads that are reached and not yet scanned.
    parts: Vec<(*mut Word, Part)>,
    /// Marked ephemerons, each with the first of its keys that is not known to be live.
    pub(crate) ephemerons: Vec<(Ephemeron, usize)>,
    /// Those that have met a key with no mark, by that key.
    pub(crate) waiting: FxHashMap<Word, SmallVec<[(Ephemeron, usize); 1]>>,
    /// Marked continuations whose stacks are not yet scanned.
    pub(crate) continuations: Vec<Word>,
    /// The kept local objects that are to be moved if they are reached, in order. A dead pointer may
    /// point into the middle of one.
    pub(crate) kept: Vec<*mut Word>,
    /// The words of the objects that have been scanned.
    pub(crate) live: usize,
}

pub(crate) struct Marker<'a> {
    pub(crate) old: &'a mut Old,
    pub(crate) loads: &'a mut Loads,
    pub(crate) work: &'a mut Work,
    /// The arena of the last object, which the next is likely to be in too.
    near: Marks,
}

impl<'a> Marker<'a> {
    pub(crate) fn new(old: &'a mut Old, loads: &'a mut Loads, work: &'a mut Work) -> Self {
        Self { old, loads, work, near: Marks::NONE }
    }

    /// Marks what `slot` points at. A young object is left to the minor collection that promotes it.
    ///
    /// # Safety
    /// `slot` holds a value or 0.
    #[inline(always)]
    pub(crate) unsafe fn slot(&mut self, slot: *mut Word) {
        // SAFETY: a value in an arena is an object.
        unsafe {
            let value = *slot;
            if value.is_int() {
            } else if !self.near.contains(value) {
                self.far(slot);
            } else if self.near.set(value) {
                self.work.objects.push(value);
            }
        }
    }

    #[inline(never)]
    unsafe fn far(&mut self, slot: *mut Word) {
        // SAFETY: a kept object is whole or has been moved, and room for them all has been reserved.
        unsafe {
            if self.work.kept.binary_search(&(*slot).address()).is_ok() {
                let (object, first) = (*slot, *(*slot).address());
                if first.is_int() {
                    let header = Header(first.0).not_local();
                    let copy = self.old.take(header.words());
                    copy.set_header(header);
                    copy.slot(0).copy_from_nonoverlapping(object.slot(0), header.fields());
                    *object.address() = copy;
                }
                *slot = *object.address();
            }
            let Some(marks) = self.old.pages.marks(*slot) else {
                return self.address((*slot).0 as usize);
            };
            self.near = marks;
            if marks.set(*slot) {
                self.work.objects.push(*slot);
            }
        }
    }

    /// Notes a pointer into the code or the data of a load, if that is what `address` is.
    #[inline]
    pub(crate) fn address(&mut self, address: usize) {
        self.work.parts.extend(self.loads.reach(address));
    }

    /// Marks what an object points at, and gives the work that this took.
    #[inline(always)]
    unsafe fn scan(&mut self, object: Word, header: Header) -> usize {
        let mut fields = 0..header.fields();
        // SAFETY: a closure starts with its code, and scanned fields hold values.
        unsafe {
            if !header.is(Shape::Block) {
                fields = header.scanned();
                if header.is(Shape::Closure) {
                    self.address(object.field(0).0 as usize);
                }
                self.work.ephemerons.extend(Ephemeron::of(object).map(|it| (it, 0)));
                self.work.continuations.extend((header == Header::CONTINUATION).then_some(object));
            }
            if fields.len() > CHUNK {
                self.work.fields.push(object.slot(fields.start)..object.slot(fields.end));
                return 1;
            }
            // The last field is taken last, so a list leaves nothing behind on the stack.
            for index in fields.clone().rev() {
                self.slot(object.slot(index));
            }
        }
        1 + fields.len()
    }

    /// Marks what some objects outside the old space point at.
    ///
    /// # Safety
    /// `run` is a run of whole objects.
    pub(crate) unsafe fn run(&mut self, run: Range<*mut Word>) {
        // SAFETY: a closure starts with its code, and scanned fields hold values.
        unsafe {
            for object in objects(run) {
                if object.is(Shape::Closure) {
                    self.address(object.field(0).0 as usize);
                }
                object.header().scanned().for_each(|index| self.slot(object.slot(index)));
            }
        }
    }

    /// Marks until nothing is left, which gives true, or until `budget` words have been scanned.
    ///
    /// # Safety
    /// The nursery is empty.
    pub(crate) unsafe fn drain(&mut self, budget: &mut isize) -> bool {
        let (mut queue, mut first, mut end) = ([Word::UNIT; QUEUE], 0usize, 0usize);
        let (mut left, mut live) = (*budget, 0);
        // SAFETY: a marked object is whole.
        let is_done = unsafe {
            loop {
                while end - first < QUEUE
                    && left > 0
                    && let Some(object) = self.work.objects.pop()
                {
                    object.prefetch();
                    // A small object often reaches into the next cache line.
                    Word::pointer(object.slot(2)).prefetch();
                    queue[end % QUEUE] = object;
                    end += 1;
                }
                if first < end {
                    let object = queue[first % QUEUE];
                    first += 1;
                    live += object.header().words();
                    left -= self.scan(object, object.header()) as isize;
                    if !self.work.waiting.is_empty() {
                        self.wake(object);
                    }
                } else if left <= 0 {
                    break false;
                } else if let Some(work) = self.other_work() {
                    left -= work as isize;
                } else {
                    break true;
                }
            }
        };
        (*budget, self.work.live) = (left, self.work.live + live);
        is_done
    }

    #[inline(never)]
    fn wake(&mut self, key: Word) {
        self.work.ephemerons.extend(self.work.waiting.remove(&key).unwrap_or_default());
    }

    /// Does one step that is not the scan of an object, if there is any, and gives the work that it took.
    #[inline(never)]
    unsafe fn other_work(&mut self) -> Option<usize> {
        // SAFETY: what is listed has been reached, and so is whole.
        unsafe {
            if let Some(Range { start, end }) = self.work.fields.pop() {
                let count = end.offset_from_unsigned(start).min(CHUNK);
                self.work.fields.extend(Some(start.add(count)..end).filter(|it| !it.is_empty()));
                (0..count).for_each(|at| self.slot(start.add(at)));
                return Some(count);
            }
            if let Some((load, part)) = self.work.parts.pop() {
                return Some(match self.loads.open(load, part, &mut self.work.parts) {
                    Reached::Function { uses } => 1 + uses,
                    Reached::Object(object) => self.scan(object, object.header()),
                    Reached::Export(slot) => {
                        self.slot(slot);
                        1
                    }
                });
            }
            let (ephemeron, key) = self.work.ephemerons.pop()?;
            Some(ephemeron.mark(key, self))
        }
    }
}
