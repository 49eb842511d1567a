//! The stack: growing it, and pushing and leaving its frames.

use std::mem::MaybeUninit;

use midspan_exec::{Exit, Trace};
use midspan_heap::{FaultKind, Heap, Word};

use super::stubs::halt;
use crate::bytecode::{GUARANTEED_WORDS, Pc};

/// Where the limit of a new fiber's stack is.
const FIBER_WORDS: usize = 128;
/// A stack is packed only if its limit is at most here.
const MAX_PACKED_WORDS: usize = 8 * FIBER_WORDS;
/// How many blocks are kept for new fibers.
const MAX_POOLED: usize = 512;

/// Memory for frames. All of it is in the vector's spare capacity.
type Block = Vec<MaybeUninit<Word>>;

/// Frames hold no address of the stack, so it can move when it grows.
pub struct Stack {
    pub(super) fp: *mut Word,
    pub(super) pc: Pc,
    /// A frame that starts at or below this has its guaranteed words, unless the stack is packed.
    pub(super) limit: *mut Word,
    /// The most words that a frame on it has reserved below the limit.
    pub(super) reach: usize,
    start: *mut Word,
    block: Block,
    /// The block that it had when it was last packed. It is empty while the stack is packed.
    small: Block,
}

impl Default for Stack {
    fn default() -> Self {
        Self::new(Block::with_capacity(GUARANTEED_WORDS), 0)
    }
}

/// Blocks that are large enough for a new fiber.
#[derive(Default)]
pub(super) struct Pool(Vec<Block>);

impl Pool {
    #[inline]
    fn take(&mut self, words: usize) -> Block {
        let pooled = if words == FIBER_WORDS { self.0.pop() } else { None };
        pooled.unwrap_or_else(|| Block::with_capacity(words + GUARANTEED_WORDS))
    }

    #[inline]
    fn give(&mut self, block: Block) {
        if block.capacity() == FIBER_WORDS + GUARANTEED_WORDS && self.0.len() < MAX_POOLED {
            self.0.push(block);
        }
    }

    pub(super) fn new_stack(&mut self) -> Stack {
        Stack::new(self.take(FIBER_WORDS), FIBER_WORDS)
    }

    pub(super) fn recycle(&mut self, stack: Stack) {
        self.give(stack.block);
    }

    /// Moves the frames of `stack`, which is stopped at a call site, to a block that just holds them.
    pub(super) unsafe fn pack(&mut self, stack: &mut Stack) {
        if stack.offset(stack.limit) <= MAX_PACKED_WORDS {
            // SAFETY: the stack is stopped at a call site, and the block has room for its frames.
            unsafe {
                let mut small = std::mem::take(&mut stack.small);
                small.reserve_exact(stack.used_words());
                self.give(stack.move_to(small));
            }
        }
    }

    /// Gives `stack` its room back, if it is packed.
    #[inline(always)]
    pub(super) unsafe fn unpack(&mut self, stack: &mut Stack) {
        let words = stack.offset(stack.limit);
        if stack.block.capacity() < words + GUARANTEED_WORDS {
            // SAFETY: a packed stack is stopped at a call site.
            unsafe { self.widen(stack, words) };
        }
    }

    #[inline(never)]
    unsafe fn widen(&mut self, stack: &mut Stack, words: usize) {
        // SAFETY: the caller's promise is passed on.
        stack.small = unsafe { stack.move_to(self.take(words)) };
    }
}

impl Stack {
    fn new(mut block: Block, words: usize) -> Self {
        let start = block.as_mut_ptr().cast::<Word>();
        let limit = start.wrapping_add(words);
        Self { fp: start, pc: halt(), limit, reach: 0, start, block, small: Block::new() }
    }

    /// The words of its frames. It is stopped at a call site.
    #[inline]
    pub(super) unsafe fn used_words(&self) -> usize {
        // SAFETY: the site gives the size of the innermost frame.
        self.offset(self.fp) + unsafe { self.pc.site() }.frame as usize
    }

    pub(super) fn owned_bytes(&self) -> usize {
        (self.block.capacity() + self.small.capacity()) * size_of::<Word>()
    }

    /// Lowers the limit, if it is far above the frames. The stack is stopped at a call site.
    #[cold]
    pub(super) unsafe fn trim(&mut self) {
        // SAFETY: the new block has room for the frames, and for all that they have reserved.
        unsafe {
            let words = (2 * self.used_words() + self.reach).max(FIBER_WORDS);
            if words < self.offset(self.limit) {
                self.limit = self.at(words);
                self.move_to(Block::with_capacity(words + GUARANTEED_WORDS));
            }
        }
    }

    /// Copies the frames to `block`, which has room for them, and gives the block that held them.
    unsafe fn move_to(&mut self, mut block: Block) -> Block {
        let (start, [fp, limit]) =
            (block.as_mut_ptr(), [self.fp, self.limit].map(|it| self.offset(it)));
        // SAFETY: the stack is stopped at a call site.
        unsafe { start.copy_from_nonoverlapping(self.start.cast(), self.used_words()) };
        self.start = start.cast();
        (self.fp, self.limit) = (self.at(fp), self.at(limit));
        std::mem::replace(&mut self.block, block)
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
        // SAFETY: the words need not be initialised, and while they are counted a move keeps them.
        unsafe { self.block.set_len(self.block.capacity()) };
        let more = (words + GUARANTEED_WORDS).saturating_sub(self.block.len());
        let reserved = self.block.try_reserve_exact(more);
        self.block.clear();
        reserved.ok()?;
        self.start = self.block.as_mut_ptr().cast();
        self.limit = self.at(words);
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
