//! Leaving frames without a result: exceptions, faults and panics, and their backtraces.

use midspan_runtime::{Backtrace, Header, Heap, ThunkState, Unwind, Word};

use super::frames::frames;
use super::{Ending, Machine};
use crate::convention::{Reply, Stop};
use crate::module::Role;
use crate::target;

/// The places that the last exception has passed through. Only an uncaught one turns them into names.
pub(super) struct Trace {
    /// A root, so that it is known when it is raised again.
    pub(super) exception: Word,
    /// Return addresses. Only the first `len` count, and any after the last go in the last.
    places: [usize; Self::CAPACITY + 1],
    len: usize,
    /// The frames that it passed in inner activations.
    earlier: Option<Backtrace>,
}

impl Trace {
    /// Stubs take places too, and do not show.
    const CAPACITY: usize = 2 * Backtrace::MAX_FRAMES + 2;

    pub(super) fn new() -> Self {
        Self { exception: Word::UNIT, places: [0; _], len: 0, earlier: None }
    }

    /// Forgets the exception, and the places, whose code may be freed.
    pub(super) fn clear(&mut self) {
        self.exception = Word::UNIT;
        self.restart();
    }

    #[inline(always)]
    fn restart(&mut self) {
        self.len = 0;
        if self.earlier.is_some() {
            self.earlier = None;
        }
    }
}

impl Machine {
    /// Diverts the code to the handler of `exception`. With `again`, the innermost frame caught it.
    ///
    /// # Safety
    /// The machine is stopped in a service, and `exception` is a live value of `heap`.
    #[inline(always)]
    pub(super) unsafe fn raise(&mut self, heap: &Heap, exception: Word, again: bool) -> Reply {
        let goes_on = again && self.trace.exception == exception;
        if !goes_on {
            self.trace.restart();
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { self.throw(heap, exception, goes_on) }
    }

    /// With `traced`, the trace already has the innermost frame.
    #[inline(always)]
    unsafe fn throw(&mut self, heap: &Heap, exception: Word, mut traced: bool) -> Reply {
        self.trace.exception = exception;
        let mut len = self.trace.len;
        // SAFETY: the machine is stopped, and a handler takes the exception from the reply.
        unsafe {
            for frame in frames(&self.sites, self.stop()) {
                self.trace.places[len.min(Trace::CAPACITY)] = frame.pc;
                len += usize::from(!std::mem::take(&mut traced));
                self.trace.len = len;
                if let Some(handler) = frame.site.handler {
                    let pc = frame.pc.wrapping_add_signed(handler as isize);
                    (*self.state.as_ptr()).stop =
                        Stop { pc, fp: frame.fp, sp: frame.word(frame.site.size) as usize };
                    return Reply { word: exception, diverted: 1 };
                }
            }
            self.uncaught(heap, exception)
        }
    }

    #[cold]
    unsafe fn uncaught(&mut self, heap: &Heap, exception: Word) -> Reply {
        let mut backtrace = self.trace.earlier.take().unwrap_or_default();
        let places = &self.trace.places[..self.trace.len.min(Trace::CAPACITY)];
        self.describe(places.iter().copied(), &mut backtrace);
        // SAFETY: nothing has been allocated since the raise, and the machine is stopped.
        unsafe { self.end(Ending::Unwind(heap.uncaught(exception, backtrace))) }
    }

    /// Adds the source-level frames of the return addresses `places` to `backtrace`.
    fn describe(&self, places: impl Iterator<Item = usize>, backtrace: &mut Backtrace) {
        let frames = places.filter_map(|pc| match self.sites.get(pc)?.role {
            Role::Function(call) => Some(self.module_at(pc).calls.frames(call)),
            Role::Stub | Role::Forcing => None,
        });
        backtrace.extend(frames.flatten());
    }

    /// Diverts the code to the handler of an exception from Rust, or else ends the activation.
    ///
    /// # Safety
    /// The machine is stopped in a service.
    #[cold]
    pub(super) unsafe fn recover(&mut self, heap: &Heap, mut unwind: Unwind) -> Reply {
        // SAFETY: the machine is stopped, and what a root holds is live.
        unsafe {
            if let Unwind::Raise(exception) = &unwind {
                match heap.rooted(exception.value()) {
                    Ok(value) => {
                        (self.trace.len, self.trace.earlier) =
                            (0, Some(exception.backtrace().clone()));
                        return self.throw(heap, value, false);
                    }
                    Err(foreign) => unwind = foreign.into(),
                }
            }
            if let Unwind::Fault(fault) = &mut unwind {
                let places = frames(&self.sites, self.stop()).map(|frame| frame.pc);
                self.describe(places, fault.backtrace_mut());
            }
            self.end(Ending::Unwind(unwind))
        }
    }

    /// Drops the activation's frames. The thunks that it was evaluating can be forced again.
    ///
    /// # Safety
    /// The machine is stopped in a service.
    #[cold]
    pub(super) unsafe fn end(&mut self, ending: Ending) -> Reply {
        // SAFETY: the machine is stopped, and a frame in that role has a thunk in its first slot.
        unsafe {
            for frame in frames(&self.sites, self.stop()) {
                if frame.site.role == Role::Forcing {
                    (*frame.word(frame.site.slots)).set_header(Header::thunk(ThunkState::Pending));
                }
            }
        }
        self.ending = Some(ending);
        self.set_stop(target::way_out(self.stop()));
        Reply { word: Word::UNIT, diverted: 1 }
    }
}
