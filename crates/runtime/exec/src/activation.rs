//! Entering the program from Rust, and leaving it with a result, an exception, a fault or a panic.
//!
//! Each entry starts an **activation**: a run of frames on the fiber's stack, on top of the
//! activation whose host function called back. An exception that the program catches never comes here.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use midspan_heap::{FaultKind, Header, Heap, Limit, RegionMark, Roots, ThunkState, Word};
use midspan_host::{Backtrace, Caller, Unwind};

use crate::{Core, Engine, Exit, Frame, Resume, Step};

/// Ends an activation, even when a host function panics.
struct Activation<'a, E: Engine> {
    core: &'a mut Core<E>,
    heap: &'a mut Heap,
    /// The regions to close, unless the program has left its frames in good order.
    regions: Option<RegionMark>,
    held: usize,
}

impl<E: Engine> Drop for Activation<'_, E> {
    fn drop(&mut self) {
        let core = &mut *self.core;
        if let Some(mark) = self.regions {
            // SAFETY: the engine is stopped, and its frames and their regions are not used again.
            unsafe {
                // The thunks that were being evaluated can be forced again.
                let thunks = core.frames().filter_map(|frame| E::thunk(core, frame));
                for thunk in thunks.filter(|it| it.header().thunk_state() == ThunkState::Running) {
                    thunk.set_header(Header::thunk(ThunkState::Pending));
                }
                self.heap.end_region(mark);
            }
        }
        core.fiber.held.truncate(self.held);
        let outer = core.fiber.suspended.pop().expect("the activation began");
        if core.fiber.suspended.is_empty() {
            core.trace.clear();
        }
        core.engine.end(&mut core.fiber.stack, outer);
    }
}

impl<E: Engine> Core<E> {
    /// Runs a new activation from `start`.
    ///
    /// # Safety
    /// `heap` is the core's, the engine is stopped at a call or has no activation, and what `start`
    /// holds is live.
    pub(crate) unsafe fn activate(
        &mut self,
        heap: &mut Heap,
        start: Resume,
    ) -> Result<Word, Unwind> {
        if self.fiber.suspended.len() > heap.limits.callbacks {
            return Err(FaultKind::Limit(Limit::Callbacks(heap.limits.callbacks)).into());
        }
        let outer = self.engine.stop(&self.fiber.stack);
        // SAFETY: the caller's promises are passed on.
        unsafe { E::begin(self, heap).map_err(|exit| self.unwind_of(heap, exit)) }?;
        self.fiber.suspended.push(outer);
        let (regions, held) = (Some(heap.begin_region()), self.fiber.held.len());
        let mut activation = Activation { core: self, heap, regions, held };
        // SAFETY: the activation has just begun.
        let run = || unsafe { activation.core.run(activation.heap, start) };
        let outcome = midspan_base::descend(run);
        if matches!(outcome, Ok(_) | Err(Unwind::Raise(_))) {
            activation.regions = None;
        }
        outcome
    }

    /// Runs the innermost activation to its end. An exception from Rust goes to the program's handler.
    unsafe fn run(&mut self, heap: &mut Heap, mut resume: Resume) -> Result<Word, Unwind> {
        // SAFETY: the engine is stopped after each exit, and at a call if there is an exception.
        unsafe {
            let mut unwind = loop {
                let unwind = match E::run(self, heap, resume) {
                    Ok(result) => return Ok(result),
                    Err(Exit::Uncaught) => return Err(self.unwind_of(heap, Exit::Uncaught)),
                    Err(exit) => self.unwind_of(heap, exit),
                };
                let Unwind::Raise(exception) = &unwind else { break unwind };
                match heap.rooted(exception.value()) {
                    Ok(value) => self.trace.raise_from_rust(value, exception.backtrace()),
                    Err(foreign) => break foreign.into(),
                }
                let innermost = self.frames().next();
                innermost.into_iter().for_each(|frame| self.trace.push(frame.pc));
                resume = Resume::Raise;
            };
            if let Unwind::Fault(fault) = &mut unwind {
                self.images.describe(self.frames().map(|frame| frame.pc), fault.backtrace_mut());
            }
            Err(unwind)
        }
    }

    /// What an exit means to Rust. The engine is stopped.
    #[cold]
    unsafe fn unwind_of(&mut self, heap: &mut Heap, exit: Exit) -> Unwind {
        match exit {
            Exit::Unwind(unwind) => unwind,
            // SAFETY: nothing has been allocated since the raise.
            Exit::Uncaught => unsafe {
                Unwind::uncaught(heap, self.trace.exception, self.last_raise())
            },
            // An overflow inside the front-end's own hook is always a fault.
            Exit::Overflow if self.fiber.overflowing => {
                FaultKind::Limit(Limit::Stack(heap.limits.stack)).into()
            }
            Exit::Overflow => {
                self.fiber.overflowing = true;
                // SAFETY: the roots are ready while the engine is stopped.
                let hook = || unsafe { Rc::clone(&self.hosts).stack_overflow(heap, self) };
                let outcome = catch_unwind(AssertUnwindSafe(hook));
                self.fiber.overflowing = false;
                outcome.unwrap_or_else(|panic| resume_unwind(panic))
            }
        }
    }

    /// The frames of the innermost activation, which stays stopped meanwhile.
    unsafe fn frames(&self) -> impl Iterator<Item = Frame> {
        // SAFETY: the caller's promise is passed on.
        unsafe { E::frames(&self.fiber.stack, self.engine.stop(&self.fiber.stack)) }
    }
}

impl<E: Engine> crate::Fiber<E> {
    /// The frames of every activation, given where the innermost is stopped.
    unsafe fn frames(&self, innermost: E::Stop) -> impl Iterator<Item = Frame> {
        let stops = self.suspended.iter().copied().chain([innermost]);
        // SAFETY: an outer activation is stopped for as long as an inner one lasts.
        stops.flat_map(|stop| unsafe { E::frames(&self.stack, stop) })
    }
}

impl<E: Engine> Roots for Core<E> {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Word)) -> usize {
        self.fiber.held.iter_mut().for_each(&mut *visit);
        // SAFETY: the collector runs only while the engine is stopped.
        unsafe {
            let frames = self.fiber.frames(self.engine.stop(&self.fiber.stack));
            frames.fold(0, |count, frame| {
                self.engine.visit_roots(&self.images, frame, visit);
                count + 1
            })
        }
    }

    fn visit_code(&self, visit: &mut dyn FnMut(usize)) {
        // SAFETY: the collector runs only while the engine is stopped.
        let frames = unsafe { self.fiber.frames(self.engine.stop(&self.fiber.stack)) };
        frames.for_each(|frame| visit(frame.pc - 1));
    }

    fn weak(&mut self) -> &mut Word {
        &mut self.trace.exception
    }
}

impl<E: Engine> Caller for Core<E> {
    unsafe fn call(
        &mut self,
        heap: &mut Heap,
        callee: Word,
        args: &[Word],
    ) -> Result<Word, Unwind> {
        // SAFETY: Rust has a context only while the engine is stopped at a call or has no activation.
        unsafe { self.activate(heap, Resume::Call(callee, args)) }
    }

    unsafe fn force(&mut self, heap: &mut Heap, value: Word) -> Result<Word, Unwind> {
        // SAFETY: as for `call`.
        unsafe {
            match Step::force(heap, value) {
                Ok(Step::Return(result)) => Ok(result),
                _ => self.activate(heap, Resume::Force(value)),
            }
        }
    }

    fn backtrace(&self) -> Backtrace {
        let stops = [self.engine.stop(&self.fiber.stack)].into_iter();
        let stops = stops.chain(self.fiber.suspended.iter().rev().copied());
        // SAFETY: Rust has a context only while every activation is stopped.
        let frames = stops.flat_map(|stop| unsafe { E::frames(&self.fiber.stack, stop) });
        let mut backtrace = Backtrace::default();
        self.images.describe(frames.map(|frame| frame.pc), &mut backtrace);
        backtrace
    }

    fn last_raise(&self) -> Backtrace {
        let (mut backtrace, places) = self.trace.path();
        self.images.describe(places.iter().copied(), &mut backtrace);
        if self.trace.is_full() {
            backtrace.cut_short();
        }
        backtrace
    }
}
