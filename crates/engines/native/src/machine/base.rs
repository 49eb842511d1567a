//! The stack of the base fiber: set aside whole, and opened as it is needed.
//!
//! Code tests the stack only before it calls, when its own frame is already there. So a margin
//! below the limit holds the largest frame, and whatever a trampoline or a signal handler pushes.

use midspan_exec::Exit;
use midspan_heap::FaultKind;

use crate::system::Mapping;

const FIRST_BYTES: usize = 64 << 10;
pub(super) const SLACK: usize = 64 << 10;
/// What a leaf call of C finds below the limit, which is the size of a usual main thread's stack.
const ROOM_FOR_C: usize = 8 << 20;
/// A larger limit is taken as this one, so that there are addresses for it.
const MAX_BYTES: usize = 1 << 40;

#[derive(Default)]
pub(super) struct Base {
    memory: Option<Mapping>,
    /// The limit that the memory was set aside for.
    limit: usize,
    margin: usize,
    /// How much of the margin is for C.
    for_c: usize,
    /// How much was set aside, besides the margin.
    room: usize,
    /// How much of it code may use so far.
    open: usize,
}

impl Base {
    /// Where it ends, and the lowest stack pointer from which code can call. It has memory.
    pub(super) fn bounds(&self) -> (usize, usize) {
        let top = self.memory.as_ref().map_or(0, |memory| memory.start() + memory.bytes());
        (top, top - self.open)
    }

    /// Where the stack starts. It is empty.
    pub(super) fn top(
        &mut self,
        limit: usize,
        largest_frame: usize,
        calls_c: bool,
    ) -> Result<usize, FaultKind> {
        let for_c = if calls_c { ROOM_FOR_C } else { 0 };
        let (limit, margin) = (limit.min(MAX_BYTES), largest_frame + SLACK + for_c);
        if let Some(memory) =
            self.memory.as_ref().filter(|_| margin <= self.margin && for_c == self.for_c)
        {
            return Ok(memory.start() + memory.bytes());
        }
        self.memory = None;
        // Where addresses are rationed, the stack leaves most of them to the heap.
        let sizes = std::iter::successors(Some(limit), |size| {
            Some(size / 2).filter(|&half| half >= FIRST_BYTES)
        });
        let fits = |&size: &usize| Mapping::reserve(4 * size + margin).is_ok();
        let room = sizes.clone().find(fits).or(sizes.last()).unwrap_or(limit);
        let memory = Mapping::reserve(room + margin).map_err(|_| FaultKind::OutOfMemory)?;
        let top = memory.start() + memory.bytes();
        *self = Self { memory: Some(memory), limit, margin, for_c, room, open: 0 };
        Ok(top)
    }

    /// Its start and its size, if C can run on it. Otherwise both are 0.
    pub(super) fn roomy(&self) -> (usize, usize) {
        self.memory
            .as_ref()
            .filter(|_| self.for_c > 0)
            .map_or((0, 0), |it| (it.start(), it.bytes()))
    }

    /// Widens the margin of a stack that is in use, for code that has been loaded meanwhile.
    pub(super) fn allow_frame(&mut self, largest_frame: usize) {
        if let Some(more @ 1..) = (largest_frame + SLACK + self.for_c).checked_sub(self.margin) {
            (self.margin, self.room, self.open) =
                (self.margin + more, self.room.saturating_sub(more), 0);
        }
    }

    /// Lets code call from `sp`, and gives the lowest stack pointer from which it now can.
    pub(super) fn reach(&mut self, sp: usize) -> Result<usize, Exit> {
        let memory = self.memory.as_ref().expect("code runs on the stack");
        let (bytes, top) = (memory.bytes(), memory.start() + memory.bytes());
        let used = top - sp;
        if used >= self.limit {
            return Err(Exit::Overflow);
        }
        if used >= self.room {
            return Err(FaultKind::OutOfMemory.into());
        }
        if used >= self.open {
            let open = (used * 2).max(FIRST_BYTES).min(self.room);
            memory.open(bytes - open - self.margin..bytes).map_err(|_| FaultKind::OutOfMemory)?;
            self.open = open;
        }
        Ok(top - self.open)
    }
}
