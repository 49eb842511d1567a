//! The stack: growing it, and pushing and leaving its frames.

use std::alloc::{self, Layout};

use midspan_exec::{Exit, Trace};
use midspan_heap::{FaultKind, Heap, Word};

use super::stubs::halt;
use crate::bytecode::{GUARANTEED_WORDS, Pc};

/// Frames hold no address of the stack, so it can move when it grows.
pub struct Stack {
    pub(super) fp: *mut Word,
    pub(super) pc: Pc,
    /// A frame that starts at or below this has its guaranteed words.
    pub(super) limit: *mut Word,
    start: *mut Word,
    layout: Layout,
}

impl Default for Stack {
    fn default() -> Self {
        let layout = Layout::new::<[Word; GUARANTEED_WORDS]>();
        // SAFETY: the layout is not empty.
        let start = unsafe { alloc::alloc(layout) }.cast::<Word>();
        if start.is_null() {
            alloc::handle_alloc_error(layout);
        }
        Self { fp: start, pc: halt(), limit: start, start, layout }
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: the block was allocated with this layout.
        unsafe { alloc::dealloc(self.start.cast(), self.layout) }
    }
}

impl Stack {
    pub(super) fn at(&self, offset: usize) -> *mut Word {
        self.start.wrapping_add(offset)
    }

    pub(super) fn offset(&self, fp: *mut Word) -> usize {
        (fp as usize - self.start as usize) / size_of::<Word>()
    }

    /// Makes room for a frame `words` above `fp`.
    pub(super) fn reserve(&mut self, heap: &Heap, words: usize) -> Result<(), Exit> {
        let (offset, size) = (self.offset(self.fp), self.offset(self.limit));
        let (needed, most) = (offset + words, heap.limits.stack / size_of::<Word>());
        if needed > size.max(most) {
            return Err(Exit::Overflow);
        }
        if needed > size {
            // Starting small means that every program, and so every test, moves its stack.
            self.grow((size * 2).max(needed).min(most)).ok_or(FaultKind::OutOfMemory)?;
            self.fp = self.at(offset);
        }
        Ok(())
    }

    /// Moves the limit up to `words`.
    fn grow(&mut self, words: usize) -> Option<()> {
        let layout = Layout::array::<Word>(words + GUARANTEED_WORDS).ok()?;
        // SAFETY: the block was allocated with the old layout, and the new one is not empty.
        let start = unsafe { alloc::realloc(self.start.cast(), self.layout, layout.size()) };
        self.start = std::ptr::NonNull::new(start)?.as_ptr().cast();
        (self.limit, self.layout) = (self.at(words), layout);
        Some(())
    }

    /// Makes room for `words` in the frame that has just been called, or else drops that frame.
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn reserve_frame(&mut self, heap: &Heap, words: usize) -> Result<(), Exit> {
        // SAFETY: the frame was called.
        self.reserve(heap, words).inspect_err(|_| unsafe { self.pop_frame() })
    }

    /// Calls `entry` from the call site that the stack is stopped at, with these first registers.
    #[inline]
    pub(super) unsafe fn call(
        &mut self,
        heap: &Heap,
        entry: Pc,
        words: &[Word],
    ) -> Result<(), Exit> {
        // SAFETY: the site gives the size of the frame, and the new one is filled once it has room.
        unsafe {
            self.fp = self.fp.add(self.pc.site().frame as usize);
            self.fp.sub(1).write(self.pc.to_word());
            if self.fp.wrapping_add(words.len()) > self.limit {
                self.reserve_frame(heap, words.len())?;
            }
            self.fp.copy_from_nonoverlapping(words.as_ptr(), words.len());
        }
        self.pc = entry;
        Ok(())
    }

    /// Drops the innermost frame, which was called. That leaves its caller stopped at the call site.
    pub(super) unsafe fn pop_frame(&mut self) {
        // SAFETY: the frame was called.
        (self.fp, self.pc) = unsafe { caller(self.fp) };
    }

    /// Gives the result of the call that the stack is stopped at.
    pub(super) unsafe fn deliver(&mut self, result: Word) {
        // SAFETY: the site names a register of the frame.
        unsafe { self.fp.add(self.pc.site().result.into()).write(result) };
    }

    /// Drops the activation's frames, none of which has a handler.
    pub(super) fn uncaught(&mut self) -> Exit {
        self.pc = halt();
        Exit::Uncaught
    }
}

/// The frame below `fp`, and the return address into it.
///
/// # Safety
/// `fp` is a frame that was called.
#[inline(always)]
pub(super) unsafe fn caller(fp: *mut Word) -> (*mut Word, Pc) {
    // SAFETY: the return address is just below a frame, and follows a call site.
    unsafe {
        let pc = Pc::from_word(*fp.sub(1));
        (fp.sub(pc.site().frame as usize), pc)
    }
}

/// The frame and the code of the handler for an exception from a call, if the activation has one.
///
/// # Safety
/// `fp` is a frame that is stopped at the call site before `pc`, which `trace` already has.
#[inline(always)]
pub(super) unsafe fn find_handler(
    mut fp: *mut Word,
    mut pc: Pc,
    trace: &mut Trace,
) -> Option<(*mut Word, Pc)> {
    // SAFETY: every frame but the one that halts was called.
    unsafe {
        while pc.site().handler == 0 {
            if pc == halt() {
                return None;
            }
            (fp, pc) = caller(fp);
            trace.push(pc.address());
        }
        Some((fp, pc.offset(pc.site().handler)))
    }
}
