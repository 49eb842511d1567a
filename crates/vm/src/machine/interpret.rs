//! The interpreter's loop.

use midspan_runtime::{Heap, Unwind, Word};

use super::Machine;
use super::checks::fault;
use super::cpu::{Cpu, Flow};
use crate::bytecode::{Opcode, dispatch};

impl Machine {
    /// Runs from `self.fp` and `self.pc` until the activation halts or cannot go on. `WATCHED`
    /// takes each instruction alone, past the fuel and the observer.
    ///
    /// # Safety
    /// They are a frame and an instruction for it, and `heap` is this machine's. Unless `CHECKED`,
    /// the program has no undefined behaviour.
    #[inline(never)]
    pub(super) unsafe fn interpret<const CHECKED: bool, const WATCHED: bool>(
        &mut self,
        heap: &mut Heap,
    ) -> Result<Word, Unwind> {
        let mut cpu = Cpu::<CHECKED> { fp: self.fp, pc: self.pc, machine: self, heap };
        macro_rules! run {
            ($last:ident) => {
                cpu.execute::<{ Opcode::$last as usize }>()?
            };
            ($first:ident $($rest:ident)+) => {
                match run!($first) {
                    Flow::Next if !WATCHED => {
                        cpu.pc = cpu.pc.offset(1);
                        run!($($rest)+)
                    }
                    flow => flow,
                }
            };
        }
        // Tested in each arm, where it is a constant, so that no test stands before the dispatch.
        macro_rules! arm {
            ($($opcode:ident)+) => {
                if run!($($opcode)+) == Flow::Halted {
                    return Ok(*cpu.fp);
                }
            };
        }
        // SAFETY: each instruction leaves a frame and an instruction for it.
        unsafe {
            loop {
                let start = cpu.pc;
                let opcode = cpu.pc.read::<Opcode>();
                if WATCHED
                    && let Err(kind) = cpu.machine.step(cpu.heap, cpu.fp, start, opcode.plain())
                {
                    return cpu.fail(fault(kind));
                }
                dispatch!(opcode, arm);
            }
        }
    }
}
