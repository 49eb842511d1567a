//! The stack: growing it, walking it, and finding the roots in it.

use std::alloc::{self, Layout};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use midspan_runtime::{FaultKind, Heap, Limit, Roots, Unwind, Word};
use rustc_hash::FxHashMap;

use super::Machine;
use crate::assembler::Reg;
use crate::bytecode::{GUARANTEED_WORDS, Pc};

/// Frames hold no address of the stack, so it can move when it grows.
pub(super) struct Stack {
    /// A frame that starts at or below this has its guaranteed words.
    pub(super) limit: *mut Word,
    start: *mut Word,
    layout: Layout,
}

impl Stack {
    pub(super) fn new() -> Self {
        let layout = Layout::new::<[Word; GUARANTEED_WORDS]>();
        // SAFETY: the layout is not empty.
        let start = unsafe { alloc::alloc(layout) }.cast::<Word>();
        if start.is_null() {
            alloc::handle_alloc_error(layout);
        }
        Self { limit: start, start, layout }
    }

    pub(super) fn at(&self, offset: usize) -> *mut Word {
        self.start.wrapping_add(offset)
    }

    pub(super) fn offset(&self, fp: *mut Word) -> usize {
        (fp as usize - self.start as usize) / size_of::<Word>()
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
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: the block was allocated with this layout.
        unsafe { alloc::dealloc(self.start.cast(), self.layout) }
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

/// The frames of one activation, from `fp` and `pc` outwards.
///
/// # Safety
/// They are a frame and a place in its code, and the stack keeps its frames meanwhile.
pub(super) unsafe fn frames(
    fp: *mut Word,
    pc: Pc,
    halt: Pc,
) -> impl Iterator<Item = (*mut Word, Pc)> {
    // SAFETY: every frame but the one that halts was called.
    let outer = move |&(fp, pc): &(*mut Word, Pc)| (pc != halt).then(|| unsafe { caller(fp) });
    std::iter::successors(Some((fp, pc)), outer).take_while(move |&(_, pc)| pc != halt)
}

/// The root registers at each place where a frame has stopped, worked out when first needed.
#[derive(Default)]
pub(super) struct RootMaps {
    known: FxHashMap<Pc, Rc<[Reg]>>,
    size: usize,
}

impl Machine {
    /// Makes room for a frame `words` above `fp`. False if the stack limit forbids it.
    #[cold]
    pub(super) fn reserve(&mut self, heap: &Heap, words: usize) -> Result<bool, FaultKind> {
        let (offset, size) = (self.stack.offset(self.fp), self.stack.offset(self.stack.limit));
        let (needed, most) = (offset + words, heap.limits.stack / size_of::<Word>());
        if needed > size && needed <= most {
            let wanted = (size * 2).max(needed + 1024).min(most);
            self.stack.grow(wanted).ok_or(FaultKind::OutOfMemory)?;
            self.fp = self.stack.at(offset);
        }
        Ok(needed <= size.max(most))
    }

    /// Gives back the stack that has grown. The machine is idle.
    pub(crate) fn shrink_stack(&mut self) {
        self.stack = Stack::new();
        self.fp = self.stack.at(0);
    }

    /// Makes room for `words` in the frame just started at `fp`, or else abandons that frame.
    ///
    /// # Safety
    /// `fp` is a frame that was called.
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn reserve_frame(
        &mut self,
        heap: &mut Heap,
        words: usize,
    ) -> Result<(), Unwind> {
        let outcome = self.reserve(heap, words);
        if outcome == Ok(true) {
            return Ok(());
        }
        // SAFETY: without its callee, the caller is stopped at a call site.
        unsafe {
            self.pop_frame();
            outcome?;
            Err(self.overflow(heap))
        }
    }

    /// What a stack overflow becomes. One inside the front-end's hook is always a fault.
    ///
    /// # Safety
    /// The machine is idle or stopped at a call site.
    pub(super) unsafe fn overflow(&mut self, heap: &mut Heap) -> Unwind {
        if std::mem::replace(&mut self.overflowing, true) {
            return FaultKind::Limit(Limit::Stack(heap.limits.stack)).into();
        }
        // SAFETY: the roots are ready at a call site.
        let hook = || unsafe { Rc::clone(&self.hosts).stack_overflow(heap, self) };
        let outcome = catch_unwind(AssertUnwindSafe(hook));
        self.overflowing = false;
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Where an activation has stopped. The one after the suspended ones is the innermost.
    fn stop(&self, activation: usize) -> (*mut Word, Pc) {
        let suspended = self.suspended.get(activation);
        suspended.map_or((self.fp, self.pc), |&(at, pc)| (self.stack.at(at), pc))
    }

    /// The root registers at `pc`.
    fn root_map(&mut self, pc: Pc) -> Rc<[Reg]> {
        const MAX_CACHED: usize = 1 << 20;
        if let Some(known) = self.root_maps.known.get(&pc) {
            return Rc::clone(known);
        }
        let map: Rc<[Reg]> = match self.site(pc) {
            Some((module, site)) => module.roots(site).into(),
            None => self.stubs.roots(pc).into(),
        };
        if self.root_maps.size > MAX_CACHED {
            self.root_maps = RootMaps::default();
        }
        self.root_maps.size += map.len();
        self.root_maps.known.insert(pc, Rc::clone(&map));
        map
    }
}

impl Roots for Machine {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Word)) -> usize {
        visit(&mut self.exception);
        let mut count = 0;
        let mut last: Option<(Pc, Rc<[Reg]>)> = None;
        for activation in 0..=self.suspended.len() {
            let (fp, pc) = self.stop(activation);
            // SAFETY: the machine is stopped, and a root map names registers that hold values.
            unsafe {
                for (fp, pc) in frames(fp, pc, self.stubs.halt) {
                    last.take_if(|(at, _)| *at != pc);
                    let (_, map) = last.get_or_insert_with(|| (pc, self.root_map(pc)));
                    map.iter().for_each(|reg| visit(&mut *fp.add(reg.0 as usize)));
                    count += 1;
                }
            }
        }
        count
    }

    fn visit_code(&self, visit: &mut dyn FnMut(usize)) {
        for (fp, pc) in (0..=self.suspended.len()).map(|activation| self.stop(activation)) {
            // SAFETY: the machine is stopped.
            let frames = unsafe { frames(fp, pc, self.stubs.halt) };
            frames.for_each(|(_, pc)| visit(pc.offset(-1).0 as usize));
        }
    }
}
