//! Leaving frames without a result: exceptions, faults, and their backtraces.

use midspan_runtime::{Backtrace, Header, Heap, ThunkState, Unwind, Word};

use super::Machine;
use super::stack::{caller, frames};
use crate::bytecode::Pc;

/// The places that the last exception has passed through. Only an uncaught one turns them into names.
pub(super) struct Trace {
    places: [Pc; Self::CAPACITY],
    len: usize,
    /// The frames that it passed in inner activations.
    earlier: Option<Backtrace>,
}

impl Trace {
    /// Stubs take places too, and do not show.
    const CAPACITY: usize = 2 * Backtrace::MAX_FRAMES + 2;

    pub(super) fn new() -> Self {
        Self { places: [Pc(std::ptr::null()); Self::CAPACITY], len: 0, earlier: None }
    }

    /// Forgets the places, whose code may be freed.
    pub(super) fn clear(&mut self) {
        (self.len, self.earlier) = (0, None);
    }

    #[inline(always)]
    pub(super) fn restart(&mut self, pc: Pc) {
        (self.places[0], self.len) = (pc, 1);
        if self.earlier.is_some() {
            self.earlier = None;
        }
    }

    #[inline(always)]
    fn push(&mut self, pc: Pc) {
        if let Some(place) = self.places.get_mut(self.len) {
            *place = pc;
            self.len += 1;
        }
    }
}

impl Machine {
    /// The handler for an exception that leaves the frame at `fp`, if the activation has one.
    ///
    /// # Safety
    /// `fp` is a frame that was called.
    #[inline(always)]
    pub(super) unsafe fn find_handler(&mut self, mut fp: *mut Word) -> Option<(*mut Word, Pc)> {
        loop {
            let pc;
            // SAFETY: every frame but the one that halts was called.
            let handler = unsafe {
                (fp, pc) = caller(fp);
                pc.site().handler
            };
            self.trace.push(pc);
            if handler != 0 {
                return Some((fp, pc.offset(handler)));
            }
            if pc == self.stubs.halt {
                return None;
            }
        }
    }

    /// Ends the activation with the exception last raised.
    #[cold]
    pub(super) fn uncaught(&mut self, heap: &Heap) -> Unwind {
        let mut backtrace = self.trace.earlier.take().unwrap_or_default();
        self.describe(self.trace.places[..self.trace.len].iter().copied(), &mut backtrace);
        self.pc = self.stubs.halt;
        // SAFETY: nothing has been allocated since the raise.
        unsafe { heap.uncaught(self.exception, backtrace) }
    }

    /// Adds the source-level frames of `places` to `backtrace`.
    pub(super) fn describe(&self, places: impl Iterator<Item = Pc>, backtrace: &mut Backtrace) {
        let sites = places.filter_map(|pc| self.site(pc));
        backtrace.extend(sites.flat_map(|(module, site)| module.frames(site)));
    }

    /// Moves to the handler of an exception from outside the bytecode, or else ends the activation.
    ///
    /// # Safety
    /// The machine is stopped, and at a call site if this is an exception.
    #[cold]
    pub(super) unsafe fn recover(
        &mut self,
        heap: &mut Heap,
        mut unwind: Unwind,
    ) -> Result<(), Unwind> {
        if let Unwind::Raise(exception) = &unwind
            && self.pc != self.stubs.halt
        {
            match heap.rooted(exception.value()) {
                // SAFETY: the machine is stopped at a call site.
                Ok(value) => return unsafe { self.rethrow(heap, value, exception.backtrace()) },
                Err(foreign) => unwind = foreign.into(),
            }
        }
        if let Unwind::Fault(fault) = &mut unwind {
            // SAFETY: the machine is stopped.
            let places = unsafe { frames(self.fp, self.pc, self.stubs.halt) }.map(|(_, pc)| pc);
            self.describe(places, fault.backtrace_mut());
        }
        Err(unwind)
    }

    /// Lets the thunks that the activation was evaluating be forced again.
    ///
    /// # Safety
    /// The machine is stopped.
    pub(super) unsafe fn abandon_thunks(&self) {
        // SAFETY: a frame that evaluates a thunk has it in register 0.
        unsafe {
            for (fp, pc) in frames(self.fp, self.pc, self.stubs.halt) {
                if pc == self.stubs.evaluated {
                    (*fp).set_header(Header::thunk(ThunkState::Pending));
                }
            }
        }
    }

    unsafe fn rethrow(
        &mut self,
        heap: &Heap,
        exception: Word,
        earlier: &Backtrace,
    ) -> Result<(), Unwind> {
        self.exception = exception;
        self.trace.restart(self.pc);
        self.trace.earlier = Some(earlier.clone());
        // SAFETY: the machine is stopped at a call site, in a frame that was called.
        let found = unsafe {
            match self.pc.site().handler {
                0 => self.find_handler(self.fp),
                handler => Some((self.fp, self.pc.offset(handler))),
            }
        };
        (self.fp, self.pc) = found.ok_or_else(|| self.uncaught(heap))?;
        Ok(())
    }
}
