//! Fibers: the stacks that run under handlers, and the ones that wait in continuations.
//!
//! The fibers that are running form a chain. Each but the first has a handler, and each but the last
//! is stopped at the call that started or resumed the next. The first is the **base**, on which every
//! activation begins. It has no handler, so no effect crosses the frame of a host function.
//!
//! The fibers of a continuation are a list, from the outermost in. So to suspend one more fiber takes
//! constant time.

use std::mem::{offset_of, replace, take};

use midspan_base::Id;
use midspan_heap::{Berth, Heap, Word};

use crate::{Core, Engine, Exit};

/// How many fibers that are not running may keep their spare room. Any others are packed.
const MAX_ROOMY: usize = 256;
/// The spare room that such a fiber may have, beyond a few times the size of its frames.
const MAX_SLACK: usize = 16 << 10;

/// A stack, and the handler that it runs under.
pub struct Fiber<E: Engine> {
    /// The frames, in the engine's own layout.
    pub stack: E::Stack,
    pub(crate) handler: Handler,
    /// In a continuation, the fibers inside it.
    link: Link<E>,
    /// While it is not running, the bytes of its frames and of this record.
    depth: usize,
    /// It counts toward [`MAX_ROOMY`].
    is_roomy: bool,
}

/// The functions for a result, an exception and an effect.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(crate) struct Handler(pub(crate) [Word; 3]);

impl Handler {
    /// Rust is the handler. The collector ignores 0, and no program can make it.
    pub(crate) const HOST: Self = Self([Word(0), Word(0), Word::UNIT]);
}

/// A list of fibers.
pub(crate) struct Link<E: Engine>(pub(crate) Option<Box<Fiber<E>>>);

impl<E: Engine> Link<E> {
    pub(crate) fn fibers(&self) -> impl Iterator<Item = &Fiber<E>> {
        std::iter::successors(self.0.as_deref(), |fiber| fiber.link.0.as_deref())
    }

    pub(crate) fn for_each(&mut self, mut visit: impl FnMut(&mut Fiber<E>)) {
        let mut next = self.0.as_deref_mut();
        while let Some(fiber) = next {
            visit(fiber);
            next = fiber.link.0.as_deref_mut();
        }
    }

    fn pop(&mut self) -> Option<Box<Fiber<E>>> {
        self.0.take().map(|mut first| {
            self.0 = first.link.0.take();
            first
        })
    }

    /// Fills a link that is empty. An assignment would have code to drop what was there.
    #[inline(always)]
    pub(crate) fn fill(&mut self, fiber: Option<Box<Fiber<E>>>) {
        debug_assert!(self.0.is_none());
        std::mem::forget(replace(&mut self.0, fiber));
    }
}

impl<E: Engine> Drop for Link<E> {
    /// A long list would overflow Rust's stack if it were dropped recursively.
    fn drop(&mut self) {
        while self.pop().is_some() {}
    }
}

/// Fibers that are running, but for the last of their chain. They are boxed so that a switch moves little.
#[allow(clippy::vec_box)]
pub(crate) type Parents<E> = Vec<Box<Fiber<E>>>;

/// The chain, in a form that machine code can read. It is right whenever the engine runs.
#[repr(C)]
pub struct Chain {
    /// The address of the fiber that runs.
    pub running: usize,
    /// The address of a table of the addresses of the others, from the base up.
    pub parents: usize,
    /// The length of that table.
    pub count: usize,
}

/// All the fibers but the one that runs.
pub(crate) struct Fibers<E: Engine> {
    /// The rest of the chain, from the base up.
    pub(crate) parents: Parents<E>,
    /// The fibers of each continuation.
    berths: Vec<Link<E>>,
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
    pub(crate) fn berth(&self, berth: Berth) -> &Link<E> {
        &self.berths[berth.index()]
    }

    #[inline(always)]
    pub(crate) fn berth_mut(&mut self, berth: Berth) -> &mut Link<E> {
        if berth.index() == self.berths.len() {
            std::hint::cold_path();
            self.berths.push(Link(None));
        }
        &mut self.berths[berth.index()]
    }
}

impl<E: Engine> Fiber<E> {
    /// The offset of its handler's function for effects.
    pub const PERFORMED: usize = offset_of!(Self, handler) + 2 * size_of::<Word>();

    pub(crate) fn new(stack: E::Stack, handler: Handler) -> Box<Self> {
        Box::new(Self { stack, handler, link: Link(None), depth: 0, is_roomy: false })
    }
}

impl<E: Engine> Core<E> {
    /// Whether the fiber that runs has a handler.
    #[inline(always)]
    pub(crate) fn is_handled(&self) -> bool {
        !self.fibers.parents.is_empty()
    }

    /// The function for effects of the handler that has `distance` others inside it, or the int 0.
    #[inline(always)]
    pub fn performed(&self, distance: usize) -> Word {
        let parents = &self.fibers.parents;
        let fiber = parents.get(parents.len().saturating_sub(distance)).unwrap_or(&self.fiber);
        fiber.handler.0[2]
    }

    /// Brings [`Core::chain`] up to date.
    #[inline(always)]
    pub(crate) fn publish(&mut self) {
        let parents = &self.fibers.parents;
        let running = &raw const *self.fiber as usize;
        self.chain = Chain { running, parents: parents.as_ptr() as usize, count: parents.len() };
    }

    /// Leaves the running fiber to go on later. [`Core::enter`] must follow.
    ///
    /// # Safety
    /// The engine is stopped at a call.
    #[inline(always)]
    unsafe fn park(&mut self, heap: &Heap) {
        heap.keep_regions();
        let fiber = &mut *self.fiber;
        // SAFETY: the stack is stopped at a call.
        unsafe {
            fiber.depth = self.engine.used_bytes(&fiber.stack) + size_of::<Fiber<E>>();
            self.engine.leave(&mut fiber.stack);
            let is_loose = E::owned_bytes(&fiber.stack) > 4 * fiber.depth + MAX_SLACK;
            if is_loose && !self.fibers.parents.is_empty() {
                self.engine.trim(&mut fiber.stack);
            }
            fiber.is_roomy = self.fibers.roomy < MAX_ROOMY;
            match fiber.is_roomy {
                true => self.fibers.roomy += 1,
                false => self.engine.pack(&mut fiber.stack),
            }
        }
    }

    /// Gets ready to run the fiber that has just become the last of the chain.
    ///
    /// # Safety
    /// The engine has left the stack that it was running.
    #[inline(always)]
    unsafe fn enter(&mut self) {
        self.fibers.roomy -= usize::from(take(&mut self.fiber.is_roomy));
        self.publish();
        // SAFETY: the stack is stopped.
        unsafe { self.engine.enter(&mut self.fiber.stack, self.fibers.depth) }
    }

    /// Fails if the chain is as deep as the stack's limit allows.
    #[inline(always)]
    pub(crate) fn check_depth(&self, heap: &Heap) -> Result<(), Exit> {
        if self.fibers.depth < heap.limits.stack { Ok(()) } else { Err(Exit::Overflow) }
    }

    /// Adds the fibers of a continuation to the chain, and runs the innermost.
    ///
    /// # Safety
    /// The engine is stopped at a call.
    #[inline(always)]
    pub(crate) unsafe fn attach(&mut self, heap: &Heap, outermost: Box<Fiber<E>>) {
        // SAFETY: the engine is stopped at a call.
        unsafe { self.park(heap) };
        let mut next = Some(outermost);
        while let Some(mut fiber) = next {
            next = fiber.link.0.take();
            let parent = replace(&mut self.fiber, fiber);
            self.fibers.depth += parent.depth;
            self.fibers.parents.push(parent);
        }
        // SAFETY: the engine has left its stack.
        unsafe { self.enter() };
    }

    /// Takes the last fiber off the chain, and runs its parent.
    ///
    /// # Safety
    /// The engine has left its stack.
    #[inline(always)]
    unsafe fn pop_fiber(&mut self) -> Box<Fiber<E>> {
        let parent = self.fibers.parents.pop().expect("a fiber with a handler has a parent");
        let fiber = replace(&mut self.fiber, parent);
        self.fibers.depth -= self.fiber.depth;
        // SAFETY: the caller's promise is passed on.
        unsafe { self.enter() };
        fiber
    }

    /// Suspends the running fiber outside the fibers of `inner`, and runs its parent. Gives the
    /// fiber, and the memory that it takes.
    ///
    /// # Safety
    /// The engine is stopped at a call.
    #[inline(always)]
    pub(crate) unsafe fn detach(
        &mut self,
        heap: &Heap,
        inner: Option<Box<Fiber<E>>>,
    ) -> (Box<Fiber<E>>, usize) {
        // SAFETY: the engine is stopped at a call.
        let mut fiber = unsafe {
            self.park(heap);
            self.pop_fiber()
        };
        fiber.link.fill(inner);
        let bytes = E::owned_bytes(&fiber.stack) + size_of::<Fiber<E>>();
        (fiber, bytes)
    }

    /// Drops the running fiber, runs its parent, and gives its handler.
    ///
    /// # Safety
    /// The engine is stopped.
    pub(crate) unsafe fn finish(&mut self, heap: &Heap) -> Handler {
        heap.keep_regions();
        // SAFETY: the engine is stopped, and the stack that it runs is not used again.
        let Fiber { stack, handler, .. } = *unsafe { self.pop_fiber() };
        self.engine.recycle(stack);
        handler
    }

    /// Drops the fibers of a continuation that has died.
    pub(crate) fn release(&mut self, berth: Berth) {
        while let Some(fiber) = self.fibers.berth_mut(berth).pop() {
            self.fibers.roomy -= usize::from(fiber.is_roomy);
            self.engine.recycle(fiber.stack);
        }
    }

    /// Exchanges the running fiber with the first of `parents`, if there is any. That takes a callback
    /// to the base, and back from there.
    ///
    /// # Safety
    /// The engine is stopped.
    pub(crate) unsafe fn exchange(&mut self, parents: &mut Parents<E>) {
        if let Some(first) = parents.first_mut() {
            // SAFETY: both stacks are stopped.
            unsafe {
                self.engine.leave(&mut self.fiber.stack);
                self.engine.enter(&mut first.stack, self.fibers.depth);
            }
            std::mem::swap(&mut self.fiber, first);
            // These describe a place in the chain, and the base may be parked again meanwhile.
            std::mem::swap(&mut self.fiber.depth, &mut first.depth);
            std::mem::swap(&mut self.fiber.is_roomy, &mut first.is_roomy);
        }
    }
}
