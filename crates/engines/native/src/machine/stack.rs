//! The stacks of fibers.
//!
//! A fiber with a handler has a block of memory, and moves to a larger one when it needs more. Like
//! the [base](super::base), the block has a wide margin below its limit, which costs only addresses
//! until it is touched. A stack that is not running needs no margin, so it can be packed into a block
//! that just holds its frames.
//!
//! The only addresses of a stack that its frames hold are the saved frame pointers.

use std::mem::{MaybeUninit, offset_of};

use midspan_exec::Exit;
use midspan_heap::FaultKind;

use super::base::{Base, SLACK};
use crate::convention::{Handler, Stop, Trampolines};
use crate::target::SAVED_REGISTERS;

/// The room that a new fiber has above its margin.
const FIRST_ROOM: usize = 2 << 10;
/// A stack is packed only if its frames take at most this.
const MAX_PACKED: usize = FIRST_ROOM;
/// How much of a margin counts as memory.
const TOUCHED_MARGIN: usize = 4 << 10;
/// How many blocks are kept for new fibers.
const MAX_POOLED: usize = 512;
/// The link that is at the top of every fiber, rounded up to the alignment of frames.
const OUTERMOST: usize = size_of::<Handler>().next_multiple_of(16);

/// Memory for frames, aligned as they must be. All of it is in the vector's spare capacity.
#[derive(Default)]
struct Block(Vec<MaybeUninit<u128>>);

impl Block {
    const UNIT: usize = size_of::<u128>();

    fn new(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes.div_ceil(Self::UNIT)))
    }

    #[inline(always)]
    fn bytes(&self) -> usize {
        self.0.capacity() * Self::UNIT
    }

    #[inline(always)]
    fn top(&self) -> usize {
        self.0.as_ptr() as usize + self.bytes()
    }
}

/// A stack for generated code.
#[derive(Default)]
pub struct Stack {
    /// The base's memory, once an activation has begun on it. No other stack has any.
    base: Option<Box<Base>>,
    block: Block,
    /// The bytes at the bottom of the block that are its margin. A packed stack has none.
    margin: usize,
    /// The block that it had when it was last packed.
    small: Block,
    /// Where it is stopped, unless it is the stack that runs.
    pub(super) parked: Option<Stop>,
}

/// Writes the handler of last resort at `link`. It has a frame pointer of 0.
///
/// # Safety
/// A link can be written there.
pub(super) unsafe fn write_outermost(link: usize, trampolines: &Trampolines) {
    let handler = Handler { outer: 0, code: trampolines.uncaught, fp: link.wrapping_neg() };
    // SAFETY: the caller vouches for the place.
    unsafe { (link as *mut Handler).write(handler) };
}

impl Stack {
    /// The memory of the base, which this is.
    pub(super) fn base(&mut self) -> &mut Base {
        self.base.get_or_insert_default()
    }

    /// Where it starts, and the lowest stack pointer from which code can call.
    #[inline(always)]
    pub(super) fn bounds(&self) -> (usize, usize) {
        match &self.base {
            Some(base) => base.bounds(),
            None => (self.block.top(), self.block.0.as_ptr() as usize + self.margin),
        }
    }

    #[inline(always)]
    pub(super) fn owned_bytes(&self) -> usize {
        let touched_margin = self.margin.min(TOUCHED_MARGIN);
        self.block.bytes() - self.margin + touched_margin + self.small.bytes()
    }

    /// Lets code call from `stop`, which may have to move. Gives the new limit of the stack pointer.
    ///
    /// # Safety
    /// The stack is stopped there.
    pub(super) unsafe fn grow(&mut self, stop: &mut Stop, limit: usize) -> Result<usize, Exit> {
        if let Some(base) = &mut self.base {
            return base.reach(stop.sp);
        }
        let used = self.block.top() - stop.sp;
        if used >= limit {
            return Err(Exit::Overflow);
        }
        let (mut block, bytes) = (Block::default(), self.margin + (2 * used).min(limit));
        block
            .0
            .try_reserve_exact(bytes.div_ceil(Block::UNIT))
            .map_err(|_| FaultKind::OutOfMemory)?;
        // SAFETY: the block has room for the frames.
        drop(unsafe { self.move_to(block, stop) });
        Ok(self.bounds().1)
    }

    /// Moves to a block with room for twice the frames.
    ///
    /// # Safety
    /// The stack is parked.
    #[cold]
    pub(super) unsafe fn trim(&mut self) {
        let Some(mut stop) = self.parked else { return };
        let room = (2 * (self.block.top() - stop.sp)).max(FIRST_ROOM);
        // SAFETY: the block has room for the frames.
        unsafe { self.move_to(Block::new(self.margin + room), &mut stop) };
        self.parked = Some(stop);
    }

    /// Copies the frames to `block`, and gives the block that held them.
    ///
    /// # Safety
    /// The stack is stopped at `stop`, and the block has room for its frames.
    #[inline]
    unsafe fn move_to(&mut self, block: Block, stop: &mut Stop) -> Block {
        let (used, shift) =
            (self.block.top() - stop.sp, block.top().wrapping_sub(self.block.top()));
        let (from, link) = (stop.sp as *const u8, block.top() - OUTERMOST);
        (stop.sp, stop.handler) = (stop.sp.wrapping_add(shift), stop.handler.wrapping_add(shift));
        // SAFETY: a frame starts with its caller's frame pointer, which is 0 in the outermost.
        unsafe {
            (stop.sp as *mut u8).copy_from_nonoverlapping(from, used);
            *((link + offset_of!(Handler, fp)) as *mut usize) = link.wrapping_neg();
            let mut fp = &raw mut stop.fp;
            while *fp != 0 {
                *fp = (*fp).wrapping_add(shift);
                fp = *fp as *mut usize;
            }
        }
        std::mem::replace(&mut self.block, block)
    }
}

/// Blocks for new fibers.
pub(super) struct Pool {
    blocks: Vec<Block>,
    /// The margin that a stack needs to run the code that is loaded.
    margin: usize,
}

impl Pool {
    pub(super) fn new() -> Self {
        Self { blocks: Vec::new(), margin: SLACK }
    }

    /// Makes every margin from now on hold a frame of `bytes`.
    pub(super) fn allow_frame(&mut self, bytes: usize) {
        if self.margin < bytes + SLACK {
            *self =
                Self { blocks: Vec::new(), margin: (bytes + SLACK).next_multiple_of(Block::UNIT) };
        }
    }

    #[inline]
    fn take(&mut self, used: usize) -> Block {
        let pooled = if used <= FIRST_ROOM { self.blocks.pop() } else { None };
        pooled.unwrap_or_else(|| Block::new(self.margin + used.max(FIRST_ROOM)))
    }

    #[inline]
    fn give(&mut self, block: Block) {
        if block.bytes() == self.margin + FIRST_ROOM && self.blocks.len() < MAX_POOLED {
            self.blocks.push(block);
        }
    }

    /// A stack that is stopped as if at an effect's call, from which it returns to Rust.
    pub(super) fn new_stack(&mut self, trampolines: &Trampolines) -> Stack {
        let block = self.take(0);
        let link = block.top() - OUTERMOST;
        let return_address = (link as *mut usize).wrapping_sub(1);
        // SAFETY: the block has room for both.
        unsafe {
            write_outermost(link, trampolines);
            return_address.write(trampolines.returned);
        }
        let sp = return_address.wrapping_sub(SAVED_REGISTERS) as usize;
        let parked = Some(Stop { pc: 0, fp: 0, sp, handler: link });
        Stack { block, margin: self.margin, parked, ..Stack::default() }
    }

    pub(super) fn recycle(&mut self, stack: Stack) {
        self.give(stack.block);
    }

    /// # Safety
    /// The stack is stopped where it is parked.
    pub(super) unsafe fn pack(&mut self, stack: &mut Stack) {
        let Some(mut stop) = stack.parked.filter(|_| stack.base.is_none()) else { return };
        let used = stack.block.top() - stop.sp;
        if used <= MAX_PACKED {
            let small = Some(std::mem::take(&mut stack.small)).filter(|it| it.bytes() >= used);
            // SAFETY: the block has room for the frames.
            self.give(unsafe {
                stack.move_to(small.unwrap_or_else(|| Block::new(used)), &mut stop)
            });
            (stack.parked, stack.margin) = (Some(stop), 0);
        }
    }

    /// Gives `stack` the margin that it needs to run.
    ///
    /// # Safety
    /// It is parked.
    #[inline(always)]
    pub(super) unsafe fn unpack(&mut self, stack: &mut Stack) {
        if stack.margin < self.margin && stack.base.is_none() {
            // SAFETY: the caller's promise is passed on.
            unsafe { self.widen(stack) }
        }
    }

    #[inline(never)]
    unsafe fn widen(&mut self, stack: &mut Stack) {
        let Some(mut stop) = stack.parked else { return };
        let block = self.take(stack.block.top() - stop.sp);
        // SAFETY: the block has room for the frames.
        let old = unsafe { stack.move_to(block, &mut stop) };
        stack.parked = Some(stop);
        if std::mem::replace(&mut stack.margin, self.margin) == 0 {
            stack.small = old;
        }
    }
}
