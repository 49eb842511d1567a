//! The interpreter's loop, as threaded code.
//!
//! Each opcode has a function that ends by calling the next opcode's. An optimising compiler turns
//! that call into a jump, so every instruction has a dispatch of its own, which predicts well. Rust
//! does not promise the jump, so a chain of them returns after [`CHAIN`] instructions.
//!
//! Those functions do only the common case. An instruction that faults, or needs a collection or more
//! stack, gives up before it has changed anything, and [`step`] runs it again in full. Fuel and the
//! observer use `step` for every instruction.

#![allow(unsafe_op_in_unsafe_fn)]

use midspan_exec::{Exit, SigId};
use midspan_heap::{Heap, Word};

use super::cpu::{Cpu, Flow, Stop};
use super::{Machine, stubs, watch};
use crate::bytecode::{Opcode, Pc, dispatch, for_each_opcode};

/// How many instructions may run before their functions return. Unoptimised frames are large.
const CHAIN: u32 = if cfg!(unoptimised) { 16 } else { 512 };

/// Runs the instruction at `pc` in the frame `fp`, and at most `left` more.
type Handler = unsafe fn(pc: Pc, fp: *mut Word, &mut Machine, &mut Heap, left: u32, Handlers);

/// A handler for each opcode. It is passed along so that it stays in a register.
#[derive(Clone, Copy)]
struct Handlers(&'static [Handler; Opcode::COUNT]);

macro_rules! handlers {
    ($([$($part:ident)+])+) => {
        [$(|pc, fp, machine, heap, left, handlers| {
            let mut cpu = Cpu::<CHECKED, true> { machine, heap, fp, pc };
            // SAFETY: each instruction leaves a frame and an instruction for it.
            unsafe {
                'run: {$(
                    let start = (cpu.fp, cpu.pc);
                    cpu.pc = cpu.pc.offset(1);
                    match cpu.execute::<{ Opcode::$part as usize }>() {
                        Ok(Flow::Next) => {}
                        Ok(Flow::Branched) => break 'run,
                        Ok(Flow::Halted) | Err(Stop::Retry) => return cpu.give_up(start),
                        Err(Stop::Exit(exit)) => return cpu.exit(exit),
                        Err(Stop::Apply(callee, signature)) => {
                            cpu.save();
                            return apply::<CHECKED>(callee, signature, machine, heap, left, handlers);
                        }
                    }
                )+}
                handlers.dispatch(cpu, left)
            }
        }),+]
    };
}

impl Handlers {
    fn new<const CHECKED: bool>() -> Self {
        Self(const { &for_each_opcode!(handlers) })
    }

    #[inline(always)]
    unsafe fn dispatch<const CHECKED: bool>(self, mut cpu: Cpu<'_, CHECKED, true>, left: u32) {
        let left = left - 1;
        if left == 0 {
            std::hint::cold_path();
            return cpu.save();
        }
        let handler = self.0.get_unchecked({ cpu.pc }.read::<Opcode>() as usize);
        handler(cpu.pc, cpu.fp, cpu.machine, cpu.heap, left, self)
    }
}

impl<const CHECKED: bool> Cpu<'_, CHECKED, true> {
    /// Leaves the instruction at `start` to [`step`].
    #[inline(always)]
    fn give_up(mut self, start: (*mut Word, Pc)) {
        std::hint::cold_path();
        (self.fp, self.pc) = start;
        self.save();
    }

    #[inline(always)]
    fn exit(self, exit: Exit) {
        // It replaces `None`, and the code to drop anything else would cost a stack frame.
        std::mem::forget(self.machine.engine.exit.replace(exit));
    }
}

/// Finishes a call that cannot jump straight in. As a link of the chain, it spares the call's own
/// function a stack frame.
#[inline(never)]
unsafe fn apply<const CHECKED: bool>(
    callee: Word,
    signature: SigId,
    machine: &mut Machine,
    heap: &mut Heap,
    left: u32,
    handlers: Handlers,
) {
    let outcome = super::apply::apply(machine, heap, callee, signature);
    let cpu = Cpu::<CHECKED, true>::new(machine, heap);
    match outcome {
        Ok(()) => handlers.dispatch(cpu, left),
        Err(exit) => cpu.exit(exit),
    }
}

/// Runs the machine's next instruction alone, and tells whether it halts.
#[inline(never)]
unsafe fn step<const CHECKED: bool>(machine: &mut Machine, heap: &mut Heap) -> Result<bool, Exit> {
    let mut cpu = Cpu::<CHECKED, false>::new(machine, heap);
    macro_rules! execute {
        ($opcode:ident) => {
            cpu.execute::<{ Opcode::$opcode as usize }>()
        };
    }
    match dispatch!(cpu.pc.read::<Opcode>().plain(), execute) {
        Ok(flow) => {
            cpu.save();
            Ok(flow == Flow::Halted)
        }
        Err(Stop::Exit(exit)) => Err(exit),
        Err(Stop::Retry | Stop::Apply(..)) => unreachable!("a full step never gives up"),
    }
}

/// Runs from where the stack is stopped until the activation halts or needs the core.
///
/// # Safety
/// The stack is stopped at an instruction, and `heap` is the core's. Unless `CHECKED`, the program has
/// no undefined behaviour.
pub(super) unsafe fn interpret<const CHECKED: bool>(
    core: &mut Machine,
    heap: &mut Heap,
) -> Result<Word, Exit> {
    let watched = super::watch::is_on(core, heap);
    loop {
        if watched {
            watch::before_step(core, heap)?;
        } else {
            Handlers::new::<CHECKED>().dispatch(Cpu::<CHECKED, true>::new(core, heap), CHAIN);
            core.engine.exit.take().map_or(Ok(()), Err)?;
        }
        if step::<CHECKED>(core, heap)? {
            core.fiber.stack.pc = stubs::halt();
            return Ok(*core.fiber.stack.fp);
        }
    }
}
