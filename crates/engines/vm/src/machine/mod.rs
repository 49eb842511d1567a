//! The state of a VM, apart from its heap, and how the host enters it.
//!
//! Outside the interpreter's loop, `fp` and `pc` are the innermost frame and the end of the
//! instruction that it stopped at. Each entry from the host starts an activation, whose outermost
//! frame returns to a stub that halts.

mod apply;
mod checks;
mod cpu;
mod execute;
mod interpret;
mod load;
mod stack;
mod stubs;
mod unwind;
mod watch;

use std::collections::BTreeMap;
use std::rc::Rc;

use midspan_runtime::{
    BoundHost, Engine, FaultKind, Heap, HostUse, Hosts, Limit, RegionMark, Unwind, Word,
};
use rustc_hash::FxHashMap;

use crate::bytecode::Pc;
use load::Image;
use stack::{RootMaps, Stack};
use stubs::Stubs;
use unwind::Trace;
use watch::Watch;

/// Whether the interpreter checks each operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Checked,
    Unchecked,
}

pub(crate) struct Machine {
    fp: *mut Word,
    pc: Pc,
    stack: Stack,
    /// Where each outer activation stopped: the offset of its frame, and its `pc`.
    suspended: Vec<(usize, Pc)>,
    /// The exception last raised. It is a root, so that it is known when it is raised again.
    exception: Word,
    trace: Trace,
    /// Why the last chain of instructions ended, if it is to unwind.
    unwinding: Option<Unwind>,
    /// The results of a call that has several.
    results: Vec<Word>,
    stubs: Stubs,
    /// By the address of their code.
    images: BTreeMap<usize, Image>,
    root_maps: RootMaps,
    /// The host functions, by the number that code has for them. All modules share them.
    linked: Vec<BoundHost>,
    host_numbers: FxHashMap<HostUse, u32>,
    hosts: Rc<Hosts>,
    /// The front-end is making its exception for a stack overflow.
    overflowing: bool,
    mode: Mode,
    pub(crate) watch: Watch,
}

/// Ends an activation, even when a host function panics.
struct Activation<'a> {
    machine: &'a mut Machine,
    heap: &'a mut Heap,
    /// The regions to close, unless it ends in a way that leaves them in order.
    regions: Option<RegionMark>,
}

impl Drop for Activation<'_> {
    fn drop(&mut self) {
        let machine = &mut *self.machine;
        if let Some(mark) = self.regions {
            // SAFETY: the machine is stopped, and its frames and their regions are not used again.
            unsafe {
                machine.abandon_thunks();
                self.heap.end_region(mark);
            }
        }
        if let Some((offset, pc)) = machine.suspended.pop() {
            (machine.fp, machine.pc) = (machine.stack.at(offset), pc);
            machine.watch.leave_above(offset);
        }
        if machine.suspended.is_empty() {
            // No handler is left that could raise it again.
            machine.exception = Word::UNIT;
            machine.trace.clear();
        }
    }
}

impl Machine {
    pub(crate) fn new(hosts: Hosts, mode: Mode) -> Self {
        let (stack, stubs) = (Stack::new(), Stubs::new());
        Self {
            fp: stack.at(0),
            pc: stubs.halt,
            stack,
            suspended: Vec::new(),
            exception: Word::UNIT,
            trace: Trace::new(),
            unwinding: None,
            results: Vec::new(),
            stubs,
            images: BTreeMap::new(),
            root_maps: RootMaps::default(),
            linked: Vec::new(),
            host_numbers: FxHashMap::default(),
            hosts: Rc::new(hosts),
            overflowing: false,
            mode,
            watch: Watch::default(),
        }
    }

    /// Runs the code at `entry` in a new activation, with `registers` as its first registers.
    ///
    /// # Safety
    /// `heap` is this machine's, the machine is idle or stopped at a call, and `entry` expects
    /// those registers and returns one value.
    unsafe fn activate(
        &mut self,
        heap: &mut Heap,
        entry: Pc,
        registers: &[&[Word]],
    ) -> Result<Word, Unwind> {
        if self.suspended.len() > heap.limits.callbacks {
            return Err(FaultKind::Limit(Limit::Callbacks(heap.limits.callbacks)).into());
        }
        let count: usize = registers.iter().map(|part| part.len()).sum();
        // SAFETY: the machine is stopped at a call site, and the frames are made before they are
        // used. The region that is closed is no newer than any that is still in use.
        unsafe {
            let base = self.pc.site().frame as usize;
            if !self.reserve(heap, base + stubs::HALT_FRAME + count)? {
                return Err(self.overflow(heap));
            }
            self.suspended.push((self.stack.offset(self.fp), self.pc));
            let regions = Some(heap.begin_region());
            let mut activation = Activation { machine: self, heap, regions };
            let this = &mut *activation.machine;
            (this.fp, this.pc) = (this.fp.add(base), this.stubs.halt);
            this.push_frame();
            for (index, &word) in registers.iter().copied().flatten().enumerate() {
                this.fp.add(index).write(word);
            }
            this.pc = entry;
            let outcome = midspan_base::descend(|| this.run(activation.heap));
            if matches!(outcome, Ok(_) | Err(Unwind::Raise(_))) {
                activation.regions = None;
            }
            outcome
        }
    }

    /// Interprets until the activation halts, sending exceptions from the host to their handlers.
    unsafe fn run(&mut self, heap: &mut Heap) -> Result<Word, Unwind> {
        loop {
            // SAFETY: `fp` and `pc` are at an instruction of a frame that is set up for it.
            unsafe {
                let stopped = match self.mode {
                    Mode::Checked => self.interpret::<true>(heap),
                    Mode::Unchecked => self.interpret::<false>(heap),
                };
                match stopped {
                    Ok(result) => return Ok(result),
                    Err(unwind) => self.recover(heap, unwind)?,
                }
            }
        }
    }

    /// Starts a callee's frame for the call site at `pc`.
    unsafe fn push_frame(&mut self) {
        // SAFETY: the site gives the size of a frame that the stack has room for.
        unsafe {
            self.fp = self.fp.add(self.pc.site().frame as usize);
            self.fp.sub(1).write(self.pc.to_word());
        }
    }

    /// Drops the innermost frame, which leaves its caller stopped at the call site.
    unsafe fn pop_frame(&mut self) {
        // SAFETY: a frame has a return address below it.
        (self.fp, self.pc) = unsafe { stack::caller(self.fp) };
    }

    /// Gives the result of the call that the machine is stopped at.
    unsafe fn deliver(&mut self, result: Word) {
        // SAFETY: the site names a register of the frame.
        unsafe { self.fp.add(self.pc.site().result.into()).write(result) };
    }
}

impl Engine for Machine {
    unsafe fn call(
        &mut self,
        heap: &mut Heap,
        callee: Word,
        args: &[Word],
    ) -> Result<Word, Unwind> {
        let signature = self.stubs.uniform(args.len());
        let entry = self.stubs.of(signature).apply;
        // SAFETY: the stub applies the register after the arguments to them.
        unsafe { self.activate(heap, entry, &[args, &[callee]]) }
    }

    unsafe fn force(&mut self, heap: &mut Heap, value: Word) -> Result<Word, Unwind> {
        // SAFETY: the stub forces its first register.
        unsafe { self.activate(heap, self.stubs.force, &[&[value]]) }
    }

    unsafe fn initialise(&mut self, heap: &mut Heap, entry: Word) -> Result<Word, Unwind> {
        // SAFETY: the code expects no registers.
        unsafe { self.activate(heap, Pc::from_word(entry), &[]) }
    }

    unsafe fn unload(&mut self, starts: &[usize]) {
        starts.iter().for_each(|start| drop(self.images.remove(start)));
        // Other code may come to have those addresses.
        self.root_maps = RootMaps::default();
    }
}
