//! The program's stack: set aside whole, and opened as it is needed.
//!
//! Code tests the stack only before it calls, when its own frame is already there. So a margin
//! below the limit holds the largest frame, and whatever a trampoline or a signal handler pushes.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use midspan_runtime::{FaultKind, Heap, Limit, Unwind};

use super::Machine;
use crate::target::Reservation;

const FIRST_BYTES: usize = 64 << 10;
const SLACK: usize = 64 << 10;
/// A larger limit is taken as this one, so that there are addresses for it.
const MAX_BYTES: usize = 1 << 40;

#[derive(Default)]
pub(super) struct Stack {
    memory: Option<Reservation>,
    /// The limit that the memory was set aside for.
    limit: usize,
    /// How much was set aside, besides the margin.
    room: usize,
    /// How much of it code may use so far.
    open: usize,
    largest_frame: usize,
}

impl Stack {
    /// Widens the margin if need be. Nothing is running.
    pub(super) fn allow_frame(&mut self, bytes: usize) {
        if bytes > self.largest_frame {
            *self = Self { largest_frame: bytes, ..Self::default() };
        }
    }

    fn margin(&self) -> usize {
        self.largest_frame + SLACK
    }

    /// Where the empty stack starts. Nothing is running.
    fn top(&mut self, limit: usize) -> Result<usize, FaultKind> {
        let limit = limit.min(MAX_BYTES);
        if self.limit != limit {
            self.memory = None;
        }
        if let Some(memory) = &self.memory {
            return Ok(memory.end());
        }
        // Where addresses are rationed, the stack leaves most of them to the heap.
        let sizes = std::iter::successors(Some(limit), |size| {
            Some(size / 2).filter(|&half| half >= FIRST_BYTES)
        });
        let fits = |&size: &usize| Reservation::new(4 * size + self.margin()).is_ok();
        self.room = sizes.clone().find(fits).or(sizes.last()).unwrap_or(limit);
        let memory =
            Reservation::new(self.room + self.margin()).map_err(|_| FaultKind::OutOfMemory)?;
        (self.limit, self.open) = (limit, 0);
        Ok(self.memory.insert(memory).end())
    }

    /// The lowest stack pointer that needs no more stack, once `sp` needs none. `None` if `sp` is
    /// past the limit.
    fn reach(&mut self, sp: usize) -> Result<Option<usize>, FaultKind> {
        let margin = self.margin();
        let memory = self.memory.as_mut().expect("code runs on the stack");
        let used = memory.end() - sp;
        if used >= self.limit {
            return Ok(None);
        }
        if used >= self.room {
            return Err(FaultKind::OutOfMemory);
        }
        if used >= self.open {
            let open = (used * 2).max(FIRST_BYTES).min(self.room);
            memory.open(open + margin).map_err(|_| FaultKind::OutOfMemory)?;
            self.open = open;
        }
        Ok(Some(memory.end() - self.open))
    }
}

impl Machine {
    /// The stack pointer for a new activation.
    ///
    /// # Safety
    /// `heap` is this machine's, and the machine is idle or stopped in a service.
    pub(super) unsafe fn start_of_activation(&mut self, heap: &mut Heap) -> Result<usize, Unwind> {
        let idle = self.suspended.is_empty();
        let sp = if idle { self.stack.top(heap.limits.stack)? } else { self.stop().sp & !15 };
        // SAFETY: the caller's promises are passed on.
        unsafe { self.grow_stack(heap, sp) }.map(|()| sp)
    }

    /// Lets code call from `sp`, or gives what a stack overflow becomes.
    ///
    /// # Safety
    /// As for [`Machine::start_of_activation`].
    pub(super) unsafe fn grow_stack(&mut self, heap: &mut Heap, sp: usize) -> Result<(), Unwind> {
        if let Some(limit) = self.stack.reach(sp)? {
            // SAFETY: the state lives as long as the machine.
            unsafe { (*self.state()).stack_limit = limit };
            return Ok(());
        }
        if std::mem::replace(&mut self.overflowing, true) {
            return Err(FaultKind::Limit(Limit::Stack(heap.limits.stack)).into());
        }
        // SAFETY: the roots are ready while the machine is idle or stopped.
        let hook = || unsafe { Rc::clone(&self.hosts).stack_overflow(heap, self) };
        let outcome = catch_unwind(AssertUnwindSafe(hook));
        self.overflowing = false;
        Err(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
