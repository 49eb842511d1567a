//! The scraps of bytecode that the VM writes for itself.

use midspan_exec::SigId;
use midspan_heap::ThunkState;

use crate::assembler::Operand::{self, Sig, Small};
use crate::assembler::{Assembler, Reg};
use crate::bytecode::{CallSite, Opcode, Pc};

/// The frame that halts: a register for the result, and the callee's return address.
pub(super) const HALT_FRAME: usize = 2;
/// A function of up to this many values is applied to too few or too many without the core.
pub(super) const MAX_SHORT: usize = 16;

/// The return address of an activation's outermost frame.
#[inline(always)]
pub(super) fn halt() -> Pc {
    #[repr(C)]
    struct Stub(CallSite, Opcode);
    static STUB: Stub =
        Stub(CallSite { result: 0, frame: HALT_FRAME as u32, handler: 0 }, Opcode::Halt);
    Pc((&raw const STUB.1).cast())
}

pub(super) struct Stubs {
    /// Evaluates the thunk in register 0 by applying register 2 to register 1. It ends before `resume`.
    pub(super) evaluate: Pc,
    /// The return address into a frame whose register 0 has arguments that wait.
    pub(super) resume: Pc,
    /// The code of the partial applications that only the core can apply. It is never run.
    pub(super) general: Pc,
    /// The code of a partial application that takes this many more values.
    pub(super) partial: [Pc; MAX_SHORT + 1],
    /// The return address into a frame that applies the result to this many of its registers.
    pub(super) apply: [Pc; MAX_SHORT + 1],
    _code: Vec<u16>,
}

impl Stubs {
    pub(super) fn new() -> Self {
        let (mut asm, reg) = (Assembler::default(), |number| Operand::Reg(Reg(number)));
        let site = |roots, handler| Operand::Site { result: Reg(roots), frame: roots + 2, handler };
        let (evaluate, raised) = (asm.offset(), asm.label());
        asm.emit(Opcode::Apply1, &[reg(1), reg(2), site(1, Some(raised))]);
        asm.emit(Opcode::SetThunk, &[reg(0), reg(1), Small(ThunkState::Done as u16)]);
        asm.emit(Opcode::Return, &[reg(1)]);
        asm.place(raised);
        asm.emit(Opcode::Catch, &[reg(1)]);
        asm.emit(Opcode::SetThunk, &[reg(0), reg(1), Small(ThunkState::Raised as u16)]);
        asm.emit(Opcode::Reraise, &[reg(1)]);
        let mut stub = |before, opcode, operands: &[Operand<'_>]| {
            asm.data(before);
            let start = asm.offset();
            asm.emit(opcode, operands);
            start
        };
        let resume = stub(site(1, None), Opcode::Resume, &[reg(0), reg(1)]);
        let general = stub(Sig(SigId::NONE), Opcode::NoCase, &[]);
        let counts = std::array::from_fn(|count| (count as u32, Sig(SigId::uniform(count))));
        let partial = counts.map(|(count, sig)| stub(sig, Opcode::Unpack, &[reg(count)]));
        let apply = counts
            .map(|(count, sig)| stub(site(count, None), Opcode::TailApply, &[sig, reg(count)]));
        let (code, _) = asm.finish();
        let at = |offset: u32| Pc(code.as_ptr()).offset(offset as i32);
        let [evaluate, resume, general] = [evaluate, resume, general].map(at);
        let (partial, apply) = (partial.map(at), apply.map(at));
        Self { evaluate, resume, general, partial, apply, _code: code }
    }
}

/// The roots of a stub's frame, which are the registers before the one that gets the result.
///
/// # Safety
/// `pc` is a return address into a stub.
pub(super) unsafe fn roots(pc: Pc) -> impl Iterator<Item = Reg> {
    // SAFETY: a return address follows a call site.
    (0..unsafe { pc.site() }.result.into()).map(Reg)
}
