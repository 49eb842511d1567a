//! Entering the program from Rust, and leaving it with a result, an exception, a fault or a panic.
//!
//! Each entry starts an **activation**: a run of frames on the base fiber's stack, on top of the
//! activation whose host function called back. An exception that the program catches never comes here.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::sync::Arc;

use midspan_base::{Diagnostic, EffectOp, Signature};
use midspan_heap::{FaultKind, Header, Heap, Limit, RegionMark, ThunkState, Word};
use midspan_host::{Backtrace, Callbacks, Caller, Unwind};

use crate::effects::Ending;
use crate::fiber::Parents;
use crate::{Core, Engine, Exit, Interrupted, Resume, SigId, Step};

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
                while core.is_handled() {
                    core.finish(self.heap);
                }
                self.heap.end_region(mark);
            }
        }
        core.held.truncate(self.held);
        let Interrupted { stop, chain } = core.interrupted.pop().expect("the activation began");
        if core.interrupted.is_empty() {
            core.trace.clear();
        }
        core.engine.end(&mut core.fiber.stack, stop);
        // SAFETY: the base is stopped where it was when the activation began.
        unsafe { core.take_up(chain) };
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
        if self.interrupted.len() > heap.limits.callbacks {
            return Err(FaultKind::Limit(Limit::Callbacks(heap.limits.callbacks)).into());
        }
        let mut chain = std::mem::take(&mut self.fibers.parents);
        // SAFETY: the caller's promises are passed on.
        unsafe {
            self.exchange(&mut chain);
            self.publish();
            let stop = self.engine.stop(&self.fiber.stack);
            if let Err(exit) = E::begin(self, heap) {
                self.take_up(chain);
                return Err(self.unwind_of(heap, exit));
            }
            self.interrupted.push(Interrupted { stop, chain });
        }
        let (regions, held) = (Some(heap.begin_region()), self.held.len());
        let mut activation = Activation { core: self, heap, regions, held };
        // SAFETY: the activation has just begun.
        let run = || unsafe { activation.core.run(activation.heap, start) };
        let outcome = midspan_base::descend(run);
        if matches!(outcome, Ok(_) | Err(Unwind::Raise(_))) {
            activation.regions = None;
        }
        outcome
    }

    /// Goes back from the base to the `chain` that an activation interrupted.
    unsafe fn take_up(&mut self, mut chain: Parents<E>) {
        // SAFETY: the engine is stopped.
        unsafe { self.exchange(&mut chain) };
        self.fibers.parents = chain;
        self.publish();
    }

    /// Runs the innermost activation to its end. An exception from Rust goes to the program's handler.
    unsafe fn run(&mut self, heap: &mut Heap, mut resume: Resume) -> Result<Word, Unwind> {
        // SAFETY: the engine is stopped after each exit, and at a call if there is an exception.
        unsafe {
            let mut unwind = loop {
                let (outcome, is_base) = (E::run(self, heap, resume), !self.is_handled());
                let sequel = match outcome {
                    Ok(result) if is_base => return Ok(result),
                    Err(Exit::Uncaught) if is_base => {
                        return Err(self.unwind_of(heap, Exit::Uncaught));
                    }
                    Ok(result) => self.end_fiber(heap, Ending::Returned(result)),
                    Err(Exit::Uncaught) => {
                        self.end_fiber(heap, Ending::Raised(self.trace.exception))
                    }
                    Err(exit) => Err(exit),
                };
                let unwind = match sequel {
                    Ok(sequel) => {
                        resume = Resume::Sequel(sequel);
                        continue;
                    }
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
    pub(crate) unsafe fn unwind_of(&mut self, heap: &mut Heap, exit: Exit) -> Unwind {
        match exit {
            Exit::Unwind(unwind) => unwind,
            // SAFETY: nothing has been allocated since the raise.
            Exit::Uncaught => unsafe {
                Unwind::uncaught(heap, self.trace.exception, self.last_raise())
            },
            // An overflow inside the front-end's own hook is always a fault.
            Exit::Overflow if self.overflowing => {
                FaultKind::Limit(Limit::Stack(heap.limits.stack)).into()
            }
            Exit::Overflow => {
                self.overflowing = true;
                // SAFETY: the roots are ready while the engine is stopped.
                let hook = || unsafe { Rc::clone(&self.hosts).stack_overflow(heap, self) };
                let outcome = catch_unwind(AssertUnwindSafe(hook));
                self.overflowing = false;
                outcome.unwrap_or_else(|panic| resume_unwind(panic))
            }
        }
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
        unsafe { self.activate(heap, Resume::Call(callee, SigId::uniform(args.len()), args)) }
    }

    unsafe fn call_as(
        &mut self,
        heap: &mut Heap,
        callee: Word,
        signature: &Signature,
        args: &[Word],
    ) -> Result<Word, Unwind> {
        // SAFETY: as for `call`. The program that names the signature has added it to the core's.
        let word =
            unsafe { self.activate(heap, Resume::Call(callee, SigId::new(signature), args))? };
        Ok(if signature.results()[0].is_float() { self.engine.float_result(word) } else { word })
    }

    fn callbacks(&mut self) -> &mut Callbacks {
        &mut self.callbacks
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

    unsafe fn drive(
        &mut self,
        heap: &mut Heap,
        op: EffectOp,
        target: Word,
        value: Word,
    ) -> Result<Word, Unwind> {
        // SAFETY: as for `call`.
        unsafe {
            let operands = self.under_host(heap, op, target, value)?;
            self.activate(heap, Resume::Effect(op, operands))
        }
    }

    unsafe fn run_module(
        &mut self,
        heap: &mut Heap,
        module: &dyn Any,
        is_metered: bool,
    ) -> Option<Result<Result<(), Unwind>, Diagnostic>> {
        let module =
            module.downcast_ref::<Arc<E::Module>>().filter(|it| self.engine.accepts(it))?;
        // SAFETY: as for `call`.
        Some(unsafe { self.load(heap, module, is_metered) })
    }

    fn definition(&self, code: Word) -> Option<midspan_host::Frame> {
        self.images.definition(code.0 as usize)
    }

    fn backtrace(&self) -> Backtrace {
        // SAFETY: Rust has a context only while every activation is stopped.
        let frames = unsafe { self.all_frames() };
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
