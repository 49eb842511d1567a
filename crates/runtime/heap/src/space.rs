//! Contiguous memory for objects, as the nursery and the region stack have it.

use std::ops::Range;

use crate::memcheck;
use crate::memory::{HUGE_PAGE, Memory, PageSize};
use crate::{FaultKind, Word};

/// What freed objects are overwritten with. It is neither an int nor a valid address.
pub(crate) const POISON: Word = Word(0xdede_dede_dede_dede);

/// The free end of a space. Generated code allocates by moving `top` up, and not past `limit`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bump {
    /// The first free word.
    pub(crate) top: *mut Word,
    /// Where the free words end.
    pub(crate) limit: *mut Word,
}

impl Bump {
    pub(crate) const EMPTY: Self = Self { top: std::ptr::null_mut(), limit: std::ptr::null_mut() };

    /// Room for an object of `words`, if there is any.
    #[inline(always)]
    pub(crate) fn take(&mut self, words: usize) -> Option<Word> {
        let object = self.top;
        let top = object.wrapping_add(words);
        if top > self.limit || usize::BITS < 64 && top < object {
            return None;
        }
        self.top = top;
        Some(Word::pointer(object))
    }
}

/// A run of objects and the free words after it. Pages are only taken when they are touched.
#[derive(Debug)]
pub(crate) struct Space {
    pub(crate) free: Bump,
    pub(crate) start: *mut Word,
    /// The size in bytes, ready for [`Space::contains`].
    pub(crate) bytes: usize,
    memory: Option<Memory>,
}

impl Space {
    pub(crate) const EMPTY: Self =
        Self { free: Bump::EMPTY, start: std::ptr::null_mut(), bytes: 0, memory: None };

    pub(crate) fn new(words: usize) -> Result<Self, FaultKind> {
        let bytes = words * size_of::<Word>();
        // A large space starts on a huge page. The spare word keeps a full space's top from being the
        // start of another space.
        let alignment = if bytes >= HUGE_PAGE { HUGE_PAGE } else { size_of::<Word>() };
        let mut memory = Memory::new(bytes + alignment).ok_or(FaultKind::OutOfMemory)?;
        let start = memory.start().map_addr(|it| it.next_multiple_of(alignment)).cast::<Word>();
        if alignment == HUGE_PAGE {
            memory.prefer(PageSize::Huge, start.addr()..start.addr() + bytes);
        }
        let free = Bump { top: start, limit: start.wrapping_add(words) };
        Ok(Self { free, start, bytes, memory: Some(memory) })
    }

    pub(crate) fn capacity(&self) -> usize {
        self.bytes / size_of::<Word>()
    }

    pub(crate) fn used(&self) -> usize {
        (self.free.top as usize - self.start as usize) / size_of::<Word>()
    }

    /// The words that are used.
    pub(crate) fn objects(&self) -> Range<*mut Word> {
        self.start..self.free.top
    }

    /// Whether `address` is inside. An int may look as if it were.
    #[inline(always)]
    pub(crate) fn contains(&self, address: Word) -> bool {
        (address.0 as usize).wrapping_sub(self.start as usize) < self.bytes
    }

    pub(crate) fn clear(&mut self) {
        memcheck::unwritten(self.objects());
        self.free = Bump { top: self.start, limit: self.start.wrapping_add(self.capacity()) };
    }

    /// Overwrites the objects, so that a stale pointer to one cannot go unnoticed.
    pub(crate) fn poison(&mut self) {
        if self.memory.is_some() {
            // SAFETY: the used words are inside the mapping.
            unsafe { self.start.write_bytes(POISON.0 as u8, self.used()) };
        }
    }
}

/// Each object of `run`.
///
/// # Safety
/// It is a run of whole objects, which keep their headers meanwhile.
pub(crate) unsafe fn objects(mut run: Range<*mut Word>) -> impl Iterator<Item = Word> {
    std::iter::from_fn(move || {
        let object = (!run.is_empty()).then(|| Word::pointer(run.start))?;
        // SAFETY: an object starts there, and the next follows it.
        run.start = unsafe { run.start.add(object.header().words()) };
        Some(object)
    })
}
