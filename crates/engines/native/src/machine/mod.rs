//! The Rust side of running native code, and how the host enters it.
//!
//! Each entry from the host starts an activation: a run of frames on the program's stack, below
//! those of the activation that called the host. While Rust runs, the state's `stop` is the
//! innermost frame. Nothing unwinds through generated code: a service ends the activation instead.

mod apply;
mod frames;
mod load;
mod services;
mod stack;
mod unwind;

use std::any::Any;
use std::collections::BTreeMap;
use std::mem::{MaybeUninit, offset_of};
use std::ptr::NonNull;
use std::rc::Rc;

use midspan_base::Shape;
use midspan_runtime::{Engine, Fault, FaultKind, Heap, Hosts, Limit, ThunkState, Unwind, Word};

use crate::convention::{Lent, SigId, State, Stop};
use crate::target;
use apply::Signatures;
use frames::Sites;
use load::{Image, Stubs};
use stack::Stack;
use unwind::Trace;

pub(crate) struct Machine {
    /// Owned, but only ever reached through this pointer, since generated code shares it.
    state: NonNull<State>,
    stack: Stack,
    /// Where each outer activation stopped.
    suspended: Vec<Stop>,
    sites: Sites,
    /// By the address of their code.
    images: BTreeMap<usize, Image>,
    /// The stubs that Rust uses. They are those of the first image, which is therefore never freed.
    stubs: Option<Stubs>,
    signatures: Signatures,
    hosts: Rc<Hosts>,
    /// Roots that a service holds while the front-end's hook runs.
    held: Vec<Word>,
    trace: Trace,
    /// Why the innermost activation has just ended without a result.
    ending: Option<Ending>,
    /// The front-end is making its exception for a stack overflow.
    overflowing: bool,
}

enum Ending {
    Unwind(Unwind),
    Panic(Box<dyn Any + Send>),
}

impl Machine {
    pub(crate) fn new(hosts: Hosts) -> Self {
        let state = NonNull::from(Box::leak(Box::<State>::new_uninit())).cast::<State>();
        // SAFETY: the room is new, and zeros will do for every field. The words stay untouched,
        // and so take no memory yet.
        unsafe {
            state.cast::<u8>().write_bytes(0, offset_of!(State, words));
            (*state.as_ptr()).no_header = u64::MAX;
        }
        Self {
            state,
            stack: Stack::default(),
            suspended: Vec::new(),
            sites: Sites::new(),
            images: BTreeMap::new(),
            stubs: None,
            signatures: Signatures::new(),
            hosts: Rc::new(hosts),
            held: Vec::new(),
            trace: Trace::new(),
            ending: None,
            overflowing: false,
        }
    }

    fn state(&self) -> *mut State {
        self.state.as_ptr()
    }

    /// The state's words.
    fn words(&self) -> *mut Word {
        // SAFETY: the state lives as long as the machine.
        unsafe { (&raw mut (*self.state()).words).cast() }
    }

    fn stop(&self) -> Stop {
        // SAFETY: the state lives as long as the machine.
        unsafe { (*self.state()).stop }
    }

    fn set_stop(&mut self, stop: Stop) {
        // SAFETY: the state lives as long as the machine.
        unsafe { (*self.state()).stop = stop };
    }

    /// Runs `code` in a new activation.
    ///
    /// # Safety
    /// `heap` is this machine's, and the machine is idle or stopped in a service. `code` gives one
    /// value, and takes only values, which are in their places among the state's words.
    unsafe fn activate(&mut self, heap: &mut Heap, code: Word) -> Result<Word, Unwind> {
        if heap.limits.fuel.is_some() {
            return Err(Fault::new("native code cannot count fuel; the VM can").into());
        }
        if self.suspended.len() > heap.limits.callbacks {
            return Err(FaultKind::Limit(Limit::Callbacks(heap.limits.callbacks)).into());
        }
        // SAFETY: the caller's promises are passed on.
        let sp = unsafe { self.start_of_activation(heap) }?;
        let (outer, held, regions) = (self.stop(), self.held.len(), heap.begin_region());
        self.suspended.push(outer);
        let state = self.state();
        // SAFETY: the stack has room at `sp`. The services reach the machine and the heap through
        // the state, and neither is used here until they are done.
        let result = unsafe {
            let lent = (*state).lent;
            (*state).lent = Lent { machine: self, heap };
            let result = midspan_base::descend(|| target::enter(state, code, sp));
            (*state).lent = lent;
            result
        };
        self.suspended.pop();
        self.set_stop(outer);
        if self.suspended.is_empty() {
            // No handler is left that could raise it again.
            self.trace.clear();
        }
        let Some(ending) = self.ending.take() else { return Ok(result) };
        self.held.truncate(held);
        // SAFETY: the activation's frames are gone, and with them all that used its regions.
        unsafe { heap.end_region(regions) };
        match ending {
            Ending::Unwind(unwind) => Err(unwind),
            Ending::Panic(payload) => std::panic::resume_unwind(payload),
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: the state came from such a box, and no code is running.
        drop(unsafe { Box::from_raw(self.state().cast::<MaybeUninit<State>>()) });
    }
}

impl Engine for Machine {
    unsafe fn call(
        &mut self,
        heap: &mut Heap,
        callee: Word,
        args: &[Word],
    ) -> Result<Word, Unwind> {
        // SAFETY: the callee and the arguments are live values, and the code is made for them.
        unsafe {
            // Before any code is loaded there are no closures, so no call can end in one.
            let Stubs { generic, .. } =
                self.stubs.ok_or_else(|| FaultKind::NotCallable(callee.shape()))?;
            let signature = self.signatures.uniform(args.len());
            let code = self.prepare(generic, callee, signature, args);
            self.activate(heap, code)
        }
    }

    unsafe fn force(&mut self, heap: &mut Heap, value: Word) -> Result<Word, Unwind> {
        // SAFETY: the value is live, only loaded code makes thunks, and the stub takes one.
        unsafe {
            if !value.is(Shape::Thunk) {
                return Ok(value);
            }
            if value.header().thunk_state() == ThunkState::Done {
                return Ok(value.field(0));
            }
            self.words().write(value);
            self.activate(heap, self.stubs().force)
        }
    }

    unsafe fn initialise(&mut self, heap: &mut Heap, entry: Word) -> Result<Word, Unwind> {
        // SAFETY: the code takes no values.
        unsafe { self.activate(heap, entry) }
    }

    unsafe fn unload(&mut self, starts: &[usize]) {
        self.remove_images(starts);
    }
}

/// The signature of a closure.
///
/// # Safety
/// `closure` is a live closure.
unsafe fn signature_of(closure: Word) -> SigId {
    // SAFETY: a closure starts with its code, which follows its signature.
    SigId(unsafe { closure.field(0).address().sub(1).read().0 })
}
