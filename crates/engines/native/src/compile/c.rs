//! Leaf calls of C, made on the program's own stack.
//!
//! The base stack of a program that has such calls has room for C below its limit. A fiber's stack has
//! none, so there the call goes through the runtime, as any other call of C does.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, AbiParam, InstBuilder};
use cranelift_codegen::isa::CallConv;
use midspan_base::{External, Hint, Kind};
use midspan_flambda::{Apply, Callee};
use midspan_heap::Word;
use midspan_host::BoundHost;

use super::Target;
use super::body::Body;
use super::emitter::{WORD, type_of};
use crate::convention::Context;
use crate::target::INT_REGISTERS;

impl Body<'_> {
    /// If `apply` is such a call, makes it wherever the stack has room, and goes on where it has none.
    pub(super) fn call_c_in_place(&mut self, apply: &Apply) {
        let Callee::Host(callee @ External::CLeaf(_), hint @ (Hint::Any | Hint::Int)) =
            apply.callee
        else {
            return;
        };
        let (kinds, result) =
            (self.program[apply.signature].words(), self.program[apply.signature].results()[0]);
        let has_unproved_bytes = self.proofs.is_some() && kinds.contains(&Kind::Value);
        if has_unproved_bytes || kinds.iter().filter(|it| !it.is_float()).count() > INT_REGISTERS {
            return;
        }
        let (out, before) = (&mut self.out, self.now.clone());
        let (sp, elsewhere) = (out.ins().get_stack_pointer(I64), out.cold_block());
        let [start, bytes] = [offset_of!(Context, roomy_start), offset_of!(Context, roomy_bytes)]
            .map(|at| out.load_context(at));
        let height = out.ins().isub(sp, start);
        let is_cramped = out.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, height, bytes);
        out.leave_if(is_cramped, elsewhere);

        let (mut args, out) = (self.words(&apply.args), &mut self.out);
        let mut signature = ir::Signature::new(CallConv::SystemV);
        for (arg, &kind) in args.iter_mut().zip(kinds) {
            signature.params.push(AbiParam::new(type_of(kind)));
            if kind == Kind::Value {
                *arg = out.ins().iadd_imm_s(*arg, i64::from(WORD));
            }
        }
        signature.returns.push(AbiParam::new(if result == Kind::I32 {
            I32
        } else {
            type_of(result)
        }));
        let link = out.address(Target::Host((callee, hint), apply.signature, apply.origin));
        let host = out.load(I64, link, 0);
        let code = out.load(I64, host, BoundHost::C_FUNCTION);
        let word = out.call_c(signature, code, &args);
        let word = match result {
            Kind::I32 => out.ins().sextend(I64, word),
            Kind::Value => out.constant(Word::UNIT.0),
            Kind::I64 | Kind::F64 | Kind::Region => word,
        };
        self.deliver(apply, &[word]);
        (self.out.block, self.now) = (elsewhere, before);
    }
}
