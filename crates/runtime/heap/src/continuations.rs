//! Continuations, as the collector sees them.
//!
//! The stacks of a continuation belong to the execution core, which knows them by a [`Berth`]. The
//! heap has a small object that names the berth until the continuation is used. A stack never changes
//! while it has a berth, so a minor collection scans it once, and it needs no write barrier.

use midspan_base::{Id, define_id};

use crate::mark::Marker;
use crate::minor::Promoter;
use crate::old::Old;
use crate::{FaultKind, Header, Heap, Roots, Word};

define_id! {
    /// The place of a suspended computation's stacks. It is used again once they are resumed or freed.
    pub struct Berth;
}

/// The field of a continuation that has been used.
const USED: Word = Word(u64::MAX);
/// How often a minor collection looks for young continuations that others have turned out to reach.
/// After that it keeps them all, since a long chain would take quadratic time.
const MAX_PASSES: usize = 4;

#[derive(Debug, Default)]
struct Entry {
    /// The continuation, unless the berth is free. It does not count as a root.
    object: Option<Word>,
    bytes: usize,
    /// If the berth is free, the next free one.
    next: Option<Berth>,
    /// Whether the berth is in the list of young ones.
    is_listed: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Continuations {
    entries: Vec<Entry>,
    free: Option<Berth>,
    /// The berths that have been taken since the last collection.
    young: Vec<Berth>,
    /// The memory of their stacks, and of all other suspended stacks.
    pub(crate) young_bytes: usize,
    old_bytes: usize,
    /// The memory of the young stacks that survived the last collection.
    pub(crate) promoted_bytes: usize,
}

/// # Safety
/// `continuation` is a live continuation.
#[inline(always)]
unsafe fn berth_of(continuation: Word) -> Option<Berth> {
    // SAFETY: a continuation has one field.
    let field = unsafe { continuation.field(0) };
    (field != USED).then(|| Berth::new(field.0 as usize))
}

impl Continuations {
    /// The memory of all the suspended stacks.
    pub(crate) fn bytes(&self) -> usize {
        self.young_bytes + self.old_bytes
    }

    /// Frees `berth`, and gives its continuation and the memory of its stacks.
    #[inline(always)]
    fn vacate(&mut self, berth: Berth) -> (Option<Word>, usize) {
        let entry = &mut self.entries[berth.index()];
        *if entry.is_listed { &mut self.young_bytes } else { &mut self.old_bytes } -= entry.bytes;
        entry.next = self.free.replace(berth);
        (entry.object.take(), entry.bytes)
    }

    #[cold]
    fn add_berth(&mut self) -> Berth {
        self.entries.push(Entry::default());
        Berth::new(self.entries.len() - 1)
    }

    /// Promotes what the young continuations that survive hold, and frees the others. Gives the number
    /// of frames that it has read.
    ///
    /// # Safety
    /// `promoter` has copied all that the roots reach.
    pub(crate) unsafe fn promote(
        &mut self,
        promoter: &mut Promoter<'_>,
        roots: &mut dyn Roots,
    ) -> usize {
        let (mut young, mut frames) = (std::mem::take(&mut self.young), 0);
        for pass in 1.. {
            let mut is_complete = true;
            young.retain(|&berth| {
                let entry = &mut self.entries[berth.index()];
                if let Some(object) = &mut entry.object {
                    // SAFETY: the object was live when the collection began, and so were the words
                    // of its stacks.
                    unsafe {
                        if pass <= MAX_PASSES && promoter.survivor(*object).is_none() {
                            return true;
                        }
                        promoter.forward(object);
                        frames += roots.visit_berth(berth, &mut |root| promoter.forward(root));
                        promoter.finish();
                    }
                    is_complete = false;
                }
                entry.is_listed = false;
                false
            });
            if is_complete {
                break;
            }
        }
        for berth in young.drain(..) {
            self.vacate(berth);
            self.entries[berth.index()].is_listed = false;
            roots.free_berth(berth);
        }
        self.promoted_bytes = std::mem::take(&mut self.young_bytes);
        self.old_bytes += self.promoted_bytes;
        self.young = young;
        frames
    }

    /// Frees the continuations that a marking has not reached.
    pub(crate) fn free_dead(&mut self, old: &Old, roots: &mut dyn Roots) {
        let is_dead = |entry: &Entry| entry.object.is_some_and(|object| old.is_unmarked(object));
        let dead = self.entries.iter().enumerate().filter(|(_, entry)| is_dead(entry));
        for berth in dead.map(|(index, _)| Berth::new(index)).collect::<Vec<_>>() {
            self.vacate(berth);
            roots.free_berth(berth);
        }
    }
}

impl Marker<'_> {
    /// Like [`Marker::drain`], but also marks from the stacks of the continuations that it reaches.
    ///
    /// # Safety
    /// The nursery is empty.
    pub(crate) unsafe fn drain_all(&mut self, budget: &mut isize, roots: &mut dyn Roots) -> bool {
        // SAFETY: a marked continuation is whole, and the words of its stacks hold values.
        unsafe {
            while self.drain(budget) {
                let Some(continuation) = self.work.continuations.pop() else { return true };
                if let Some(berth) = berth_of(continuation) {
                    *budget -= roots.visit_berth(berth, &mut |root| self.slot(root)) as isize;
                    if self.loads.any_may_die() {
                        roots.visit_berth_code(berth, &mut |address| self.address(address));
                    }
                }
            }
        }
        false
    }
}

impl Heap {
    /// A continuation that has no berth yet, after any collection that is due. The values in `keep`
    /// survive.
    ///
    /// # Safety
    /// `roots` and `keep` hold only live values, and between them all that will be used again.
    #[inline(always)]
    pub unsafe fn new_continuation(
        &mut self,
        roots: &mut dyn Roots,
        keep: &mut [Word],
    ) -> Result<Word, FaultKind> {
        // SAFETY: the caller vouches for the roots, and the one field is not scanned.
        unsafe {
            self.collect_stacks(roots, keep)?;
            self.allocate(Header::CONTINUATION, roots, keep).inspect(|it| it.init(0, USED))
        }
    }

    /// Gives a berth to `continuation`, for stacks that take `bytes` of memory.
    ///
    /// # Safety
    /// It has just come from [`Heap::new_continuation`].
    #[inline(always)]
    pub unsafe fn suspend(&mut self, continuation: Word, bytes: usize) -> Berth {
        let all = &mut self.continuations;
        let berth = all.free.unwrap_or_else(|| all.add_berth());
        let entry = &mut all.entries[berth.index()];
        (all.free, entry.object, entry.bytes) = (entry.next, Some(continuation), bytes);
        if !entry.is_listed {
            entry.is_listed = true;
            all.young.push(berth);
        }
        all.young_bytes += bytes;
        // SAFETY: a continuation has one field.
        unsafe { continuation.init(0, Word(berth.index() as u64)) };
        berth
    }

    /// The berth of a continuation, unless that has been used.
    ///
    /// # Safety
    /// `value` is a live value of this heap.
    #[inline(always)]
    pub unsafe fn berth(&self, value: Word) -> Result<Option<Berth>, FaultKind> {
        // SAFETY: the value is live.
        unsafe {
            match !value.is_int() && value.header() == Header::CONTINUATION {
                true => Ok(berth_of(value)),
                false => Err(FaultKind::NotContinuation(value.shape())),
            }
        }
    }

    /// Uses up the continuation that has `berth`, and gives the memory of its stacks. The caller takes
    /// them away.
    #[inline(always)]
    pub fn vacate(&mut self, berth: Berth) -> usize {
        let (object, bytes) = self.continuations.vacate(berth);
        if let Some(continuation) = object {
            // SAFETY: a collection frees a continuation together with its berth.
            unsafe { continuation.init(0, USED) };
        }
        bytes
    }
}
