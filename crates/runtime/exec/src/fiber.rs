//! Fibers: the stacks that run under handlers, and the ones that wait in continuations.
//!
//! The fibers that are running form a chain. Each but the first has a handler, and each but the last
//! is stopped at the call that started or resumed the next. The first is the **base**, on which every
//! activation begins. It has no handler, so no effect crosses the frame of a host function.

use midspan_base::Id;
use midspan_heap::{Berth, Heap, Word};
use smallvec::SmallVec;

use crate::{Core, Engine, Exit};

/// How many fibers that are not running may keep their spare room. Any others are packed.
const MAX_ROOMY: usize = 256;

/// A stack, and the handler that it runs under.
pub struct Fiber<E: Engine> {
    /// The frames, in the engine's own layout.
    pub stack: E::Stack,
    pub(crate) handler: Handler,
    /// While it is not running, the bytes of its frames and of this record.
    depth: usize,
    /// It counts toward [`MAX_ROOMY`].
    is_roomy: bool,
}

/// The functions for a result, an exception and an effect.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Handler(pub(crate) [Word; 3]);

impl Handler {
    /// Rust is the handler. The collector ignores 0, and no program can make it.
    pub(crate) const HOST: Self = Self([Word(0), Word(0), Word::UNIT]);
}

/// The fibers of one continuation, from the innermost to the outermost.
pub(crate) struct Segment<E: Engine> {
    pub(crate) fibers: SmallVec<[Fiber<E>; 1]>,
    /// The memory that they take.
    pub(crate) bytes: usize,
}

impl<E: Engine> Default for Segment<E> {
    fn default() -> Self {
        Self { fibers: SmallVec::new(), bytes: 0 }
    }
}

/// All the fibers but the one that runs.
pub(crate) struct Fibers<E: Engine> {
    /// The rest of the chain, from the base up.
    pub(crate) parents: Vec<Fiber<E>>,
    berths: Vec<Segment<E>>,
    /// The depth of the fibers that are in a chain and not running.
    depth: usize,
    roomy: usize,
}

impl<E: Engine> Default for Fibers<E> {
    fn default() -> Self {
        Self { parents: Vec::new(), berths: Vec::new(), depth: 0, roomy: 0 }
    }
}

impl<E: Engine> Fibers<E> {
    pub(crate) fn berth(&self, berth: Berth) -> &Segment<E> {
        &self.berths[berth.index()]
    }

    #[inline(always)]
    pub(crate) fn berth_mut(&mut self, berth: Berth) -> &mut Segment<E> {
        if berth.index() == self.berths.len() {
            self.berths.push(Segment::default());
        }
        &mut self.berths[berth.index()]
    }
}

impl<E: Engine> Fiber<E> {
    pub(crate) fn new(stack: E::Stack, handler: Handler) -> Self {
        Self { stack, handler, depth: 0, is_roomy: false }
    }

    /// Its handler's function for effects, or the int 0.
    #[inline(always)]
    pub fn performed(&self) -> &Word {
        &self.handler.0[2]
    }
}

impl<E: Engine> Core<E> {
    /// Makes `next` the fiber that runs, and gives the one that did.
    ///
    /// # Safety
    /// The engine is stopped.
    #[inline(always)]
    unsafe fn switch(&mut self, heap: &Heap, mut next: Fiber<E>) -> Fiber<E> {
        heap.keep_regions();
        self.fibers.roomy -= usize::from(std::mem::take(&mut next.is_roomy));
        // SAFETY: both stacks are stopped.
        unsafe { self.engine.switch(&mut self.fiber.stack, &mut next.stack, self.fibers.depth) };
        std::mem::replace(&mut self.fiber, next)
    }

    /// Like [`Core::switch`], if the fiber that ran is stopped at a call and will go on later.
    #[inline(always)]
    unsafe fn park(&mut self, heap: &Heap, next: Fiber<E>) -> Fiber<E> {
        // SAFETY: the caller's promises are passed on.
        unsafe {
            let mut fiber = self.switch(heap, next);
            fiber.is_roomy = self.fibers.roomy < MAX_ROOMY;
            match fiber.is_roomy {
                true => self.fibers.roomy += 1,
                false => self.engine.pack(&mut fiber.stack),
            }
            fiber
        }
    }

    /// Fails if the chain is as deep as the stack's limit allows.
    #[inline(always)]
    pub(crate) fn check_depth(&self, heap: &Heap) -> Result<(), Exit> {
        if self.fibers.depth < heap.limits.stack { Ok(()) } else { Err(Exit::Overflow) }
    }

    /// Adds `fibers` to the chain, the last one first, and runs the first.
    ///
    /// # Safety
    /// The engine is stopped at a call, and there is at least one fiber.
    #[inline(always)]
    pub(crate) unsafe fn attach(&mut self, heap: &Heap, mut fibers: SmallVec<[Fiber<E>; 1]>) {
        // SAFETY: the engine is stopped at a call.
        unsafe {
            let depth = self.engine.used_bytes(&self.fiber.stack) + size_of::<Fiber<E>>();
            (self.fiber.depth, self.fibers.depth) = (depth, self.fibers.depth + depth);
            let innermost = fibers.swap_remove(0);
            self.fibers.depth += fibers.iter().map(|fiber| fiber.depth).sum::<usize>();
            let parent = self.park(heap, innermost);
            self.fibers.parents.push(parent);
        }
        if !fibers.is_empty() {
            // The outermost has taken the place of the innermost.
            fibers[1..].reverse();
            self.fibers.parents.extend(fibers);
        }
    }

    fn pop_parent(&mut self) -> Fiber<E> {
        let parent = self.fibers.parents.pop().expect("a fiber with a handler has a parent");
        self.fibers.depth -= parent.depth;
        parent
    }

    /// Moves the running fiber to the end of `segment`, and runs its parent.
    ///
    /// # Safety
    /// The engine is stopped at a call.
    #[inline(always)]
    pub(crate) unsafe fn detach(&mut self, heap: &Heap, segment: &mut Segment<E>) {
        // SAFETY: the engine is stopped at a call.
        unsafe {
            self.fiber.depth = self.engine.used_bytes(&self.fiber.stack) + size_of::<Fiber<E>>();
            let parent = self.pop_parent();
            let fiber = self.park(heap, parent);
            segment.bytes += E::owned_bytes(&fiber.stack) + size_of::<Segment<E>>();
            segment.fibers.push(fiber);
        }
    }

    /// Drops the running fiber, runs its parent, and gives its handler.
    ///
    /// # Safety
    /// The engine is stopped.
    pub(crate) unsafe fn finish(&mut self, heap: &Heap) -> Handler {
        let parent = self.pop_parent();
        // SAFETY: the engine is stopped.
        let Fiber { stack, handler, .. } = unsafe { self.switch(heap, parent) };
        self.engine.recycle(stack);
        handler
    }

    /// Drops the fibers of a continuation that has died.
    pub(crate) fn release(&mut self, berth: Berth) {
        for fiber in std::mem::take(self.fibers.berth_mut(berth)).fibers {
            self.fibers.roomy -= usize::from(fiber.is_roomy);
            self.engine.recycle(fiber.stack);
        }
    }

    /// Exchanges the running fiber with the first of `chain`, if there is any. That takes a callback
    /// to the base, and back from there.
    ///
    /// # Safety
    /// The engine is stopped.
    pub(crate) unsafe fn exchange(&mut self, chain: &mut [Fiber<E>]) {
        if let Some(first) = chain.first_mut() {
            // SAFETY: both stacks are stopped.
            unsafe {
                self.engine.switch(&mut self.fiber.stack, &mut first.stack, self.fibers.depth)
            };
            std::mem::swap(&mut self.fiber.stack, &mut first.stack);
            std::mem::swap(&mut self.fiber.handler, &mut first.handler);
        }
    }
}
