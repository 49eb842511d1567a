//! Memory that only a collection frees, but that is not allocated in the heap's own spaces: Rust
//! objects, suspended stacks, loaded code, and local objects that have been kept.
//!
//! Each sort may grow by about as much as a major collection has to read, and then one is due. So the
//! garbage stays in proportion to what is live, and the cost of collecting it stays linear.

use crate::schedule::Request;
use crate::{FaultKind, Heap, Roots, Word};

/// The least that each sort may grow by between collections.
const MIN_BYTES: usize = 2 << 20;
/// An object may own any amount of memory that it does not declare, so objects are counted too.
const MIN_OBJECTS: usize = 64;
/// The words that a collection may read for each of those.
const WORDS_PER_OBJECT: usize = 64;

/// How much there may be before a major collection.
#[derive(Debug)]
pub(crate) struct Allowance {
    old_objects: usize,
    old_object_bytes: usize,
    stack_bytes: usize,
    load_bytes: usize,
    kept_words: usize,
}

impl Allowance {
    pub(crate) const FIRST: Self = Self {
        old_objects: MIN_OBJECTS,
        old_object_bytes: MIN_BYTES,
        stack_bytes: MIN_BYTES,
        load_bytes: MIN_BYTES,
        kept_words: MIN_BYTES / size_of::<Word>(),
    };
}

impl Heap {
    /// The allowance after a major collection that visited `roots`.
    pub(crate) fn allowance(&self, roots: usize) -> Allowance {
        // An export is found through a table, which costs about as much as marking several words.
        let words = self.old.words + roots + 16 * self.loads.exports.len();
        let stacks = self.continuations.bytes();
        let bytes = (words * size_of::<Word>() + self.loads.bytes + stacks).max(MIN_BYTES);
        let objects = self.objects.old();
        Allowance {
            old_objects: 2 * objects.count + MIN_OBJECTS + words / WORDS_PER_OBJECT,
            old_object_bytes: objects.bytes.saturating_mul(2).saturating_add(bytes),
            stack_bytes: (stacks + bytes)
                .min(self.limits.heap.saturating_add(self.limits.heap / 8)),
            load_bytes: self.loads.bytes + bytes,
            kept_words: bytes / size_of::<Word>(),
        }
    }

    /// Collects if the Rust objects have outgrown their allowance.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    pub unsafe fn collect_objects(&mut self, roots: &mut dyn Roots) -> Result<(), FaultKind> {
        let (young, work) = (self.objects.young(), self.schedule.roots);
        // SAFETY: the caller vouches for the roots.
        unsafe {
            if young.count >= MIN_OBJECTS + work / WORDS_PER_OBJECT
                || young.bytes > MIN_BYTES + work * size_of::<Word>()
            {
                self.collect(false, roots)?;
            }
            let (old, allowed) = (self.objects.old(), &self.schedule.allowance);
            if old.count > allowed.old_objects || old.bytes > allowed.old_object_bytes {
                self.pause(self.major_request(), 0, roots)?;
            }
        }
        Ok(())
    }

    /// How much memory the stacks that have been suspended since the last collection may take. A
    /// stack counts again each time that it is suspended, so this allows for those that last survived.
    #[inline(always)]
    fn young_stack_allowance(&self) -> usize {
        MIN_BYTES + self.schedule.roots * size_of::<Word>() + 2 * self.continuations.promoted_bytes
    }

    /// Collects if switches of stacks have left too many stacks or local objects behind. The values in
    /// `keep` survive.
    ///
    /// # Safety
    /// `roots` and `keep` hold only live values, and between them all that will be used again.
    #[inline(always)]
    pub unsafe fn collect_stacks(
        &mut self,
        roots: &mut dyn Roots,
        keep: &mut [Word],
    ) -> Result<(), FaultKind> {
        if self.continuations.young_bytes > self.young_stack_allowance() || self.has_kept_too_much()
        {
            // SAFETY: the caller vouches for the roots.
            unsafe { self.collect(self.has_kept_too_much(), &mut (roots, keep)) }?;
        }
        Ok(())
    }

    /// Fails if the system is about to refuse memory for stacks. A switch cannot fail halfway, so a
    /// collection asks beforehand for as much as the stacks and their tables may take until the next.
    pub(crate) fn check_stack_room(&self) -> Result<(), FaultKind> {
        let stacks = self.continuations.bytes();
        let coming = if stacks > MIN_BYTES { self.young_stack_allowance() + stacks / 2 } else { 0 };
        let mut trial = Vec::<u8>::new();
        std::hint::black_box(&mut trial)
            .try_reserve_exact(coming)
            .map_err(|_| FaultKind::OutOfMemory)
    }

    /// What a pause must do at least, given the stacks that have survived its minor collection.
    pub(crate) fn request_of_stacks(&self) -> Request {
        let bytes = self.continuations.bytes();
        match bytes > self.schedule.allowance.stack_bytes {
            true if bytes > self.limits.heap => Request::Major,
            true => self.major_request(),
            false => Request::Minor,
        }
    }

    /// Whether the kept local objects have outgrown their allowance.
    #[inline(always)]
    pub fn has_kept_too_much(&self) -> bool {
        self.regions.kept_words() > self.schedule.allowance.kept_words
    }

    /// Whether they or the loads have.
    #[inline]
    pub fn is_collection_due(&self) -> bool {
        self.has_kept_too_much() || self.loads.bytes > self.schedule.allowance.load_bytes
    }

    /// A major collection before code is entered. A heap that is too full is no reason to refuse
    /// code that might empty it, so the fault waits for a collection that the code needs.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    #[cold]
    pub unsafe fn collect_unasked(&mut self, roots: &mut dyn Roots) {
        // SAFETY: the caller vouches for the roots.
        let _ = unsafe { self.pause(self.major_request(), 0, roots) };
    }

    /// Kept local objects can be moved only while the program stays stopped.
    fn major_request(&self) -> Request {
        let slices = self.schedule.short_pauses && !self.has_kept_too_much();
        if slices { Request::Sliced } else { Request::Major }
    }
}
