//! The interpreter's loop.

use midspan_runtime::{Heap, Unwind, Word};

use super::Machine;
use super::checks::fault;
use crate::bytecode::{Opcode, dispatch};

/// Where control goes after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    /// To `pc`, which for all but a call or a jump is the next instruction.
    Next,
    /// To the target of a conditional branch, and so out of any run.
    Branched,
    Halted,
}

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
        let mut at = (self.fp, self.pc);
        macro_rules! run {
            ($last:ident) => {
                self.execute::<{ Opcode::$last as usize }, CHECKED>(heap, &mut at)?
            };
            ($first:ident $($rest:ident)+) => {
                match run!($first) {
                    Flow::Next if !WATCHED => {
                        at.1 = at.1.offset(1);
                        run!($($rest)+)
                    }
                    flow => flow,
                }
            };
        }
        // SAFETY: each instruction leaves a frame and an instruction for it.
        unsafe {
            loop {
                let start = at.1;
                let opcode = at.1.read::<Opcode>();
                if WATCHED && let Err(kind) = self.step(heap, at.0, start, opcode.plain()) {
                    (self.fp, self.pc) = at;
                    return Err(fault(kind));
                }
                if dispatch!(opcode, run) == Flow::Halted {
                    return Ok(*at.0);
                }
            }
        }
    }
}
