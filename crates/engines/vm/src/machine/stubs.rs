//! The signatures that a VM knows, and the scraps of bytecode that it writes for itself.

use std::rc::Rc;

use indexmap::IndexSet;
use midspan_base::{Kind, Signature};
use midspan_runtime::ThunkState;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::assembler::Operand::{self, Imm, Small};
use crate::assembler::{Assembler, Reg};
use crate::bytecode::{Opcode, Pc, SigId};

/// The frame that halts: a register for the result, and the callee's return address.
pub(super) const HALT_FRAME: usize = 2;

/// The code for one signature.
#[derive(Clone, Copy)]
pub(super) struct SignatureStubs {
    /// The entry of a partial application that still needs these arguments.
    pub(super) partial: Pc,
    /// Applies the register after these arguments to them. It is also a return address, for a
    /// frame that holds the rest of an over-application.
    pub(super) apply: Pc,
}

pub(super) struct Stubs {
    /// The return address of an activation's outermost frame.
    pub(super) halt: Pc,
    /// Forces register 0.
    pub(super) force: Pc,
    /// Evaluates the thunk in register 0 by applying register 2 to register 1.
    pub(super) evaluate: Pc,
    /// The return address into that frame.
    pub(super) evaluated: Pc,
    signatures: IndexSet<Rc<Signature>, FxBuildHasher>,
    by_signature: Vec<Option<SignatureStubs>>,
    roots: FxHashMap<Pc, Box<[Reg]>>,
    code: Vec<Vec<u16>>,
}

fn reg(number: u32) -> Operand<'static> {
    Operand::Reg(Reg(number))
}

impl Stubs {
    pub(super) fn new() -> Self {
        let mut asm = Assembler::default();
        asm.data(Operand::Site { result: Reg(0), frame: HALT_FRAME as u32, handler: None });
        let halt = asm.offset();
        asm.emit(Opcode::Halt, &[]);
        let force = asm.offset();
        asm.emit(Opcode::TailForce, &[reg(0)]);
        let (evaluate, raised) = (asm.offset(), asm.label());
        let site = Operand::Site { result: Reg(1), frame: 3, handler: Some(raised) };
        asm.emit(Opcode::Apply1, &[reg(1), reg(2), site]);
        let evaluated = asm.offset();
        asm.emit(Opcode::SetThunk, &[reg(0), reg(1), Small(ThunkState::Done as u16)]);
        asm.emit(Opcode::Return, &[reg(1)]);
        asm.place(raised);
        asm.emit(Opcode::Catch, &[reg(1)]);
        asm.emit(Opcode::SetThunk, &[reg(0), reg(1), Small(ThunkState::Raised as u16)]);
        asm.emit(Opcode::Reraise, &[reg(1)]);
        let (code, _) = asm.finish();
        let [halt, force, evaluate, evaluated] = [halt, force, evaluate, evaluated]
            .map(|offset| Pc(code.as_ptr()).offset(offset as i32));
        let uniform = (0..=SigId::MAX_UNIFORM).map(|arity| Rc::new(Signature::uniform(arity)));
        Self {
            halt,
            force,
            evaluate,
            evaluated,
            signatures: uniform.collect(),
            by_signature: vec![None; SigId::MAX_UNIFORM + 1],
            roots: FxHashMap::from_iter([(evaluated, [Reg(0)].into())]),
            code: vec![code],
        }
    }

    pub(super) fn intern(&mut self, signature: &Signature) -> SigId {
        let index = self.signatures.get_index_of(signature).unwrap_or_else(|| {
            self.by_signature.push(None);
            self.signatures.insert_full(Rc::new(signature.clone())).0
        });
        SigId(index as u32)
    }

    /// The signature from `arity` values to a value.
    pub(super) fn uniform(&mut self, arity: usize) -> SigId {
        if arity <= SigId::MAX_UNIFORM {
            SigId(arity as u32)
        } else {
            self.intern(&Signature::uniform(arity))
        }
    }

    pub(super) fn signature(&self, id: SigId) -> Rc<Signature> {
        Rc::clone(&self.signatures[id.0 as usize])
    }

    #[inline(always)]
    pub(super) fn of(&mut self, id: SigId) -> SignatureStubs {
        self.by_signature[id.0 as usize].unwrap_or_else(|| self.write(id))
    }

    #[cold]
    #[inline(never)]
    fn write(&mut self, id: SigId) -> SignatureStubs {
        let signature = self.signature(id);
        let words = signature.words().len() as u32;
        let mut asm = Assembler::default();
        asm.data(Imm(id.0 as i32));
        let partial = asm.offset();
        asm.emit(Opcode::Unpack, &[reg(words)]);
        asm.data(Operand::Site { result: Reg(words), frame: words + 2, handler: None });
        let apply = asm.offset();
        asm.emit(Opcode::TailApply, &[Imm(id.0 as i32), reg(words)]);
        let (code, _) = asm.finish();
        let [partial, apply] =
            [partial, apply].map(|offset| Pc(code.as_ptr()).offset(offset as i32));
        self.code.push(code);
        let values = (0..).zip(signature.words()).filter(|&(_, &kind)| kind == Kind::Value);
        self.roots.insert(apply, values.map(|(index, _)| Reg(index)).collect());
        *self.by_signature[id.0 as usize].insert(SignatureStubs { partial, apply })
    }

    /// The root registers of a stub's frame that is stopped at `pc`.
    pub(super) fn roots(&self, pc: Pc) -> &[Reg] {
        &self.roots[&pc]
    }
}
