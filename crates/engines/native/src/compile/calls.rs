//! Calls: direct, unknown, of host functions, and forcing.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value};
use midspan_base::{EffectOp, Shape};
use midspan_exec::SigId;
use midspan_flambda::{self as flambda, Apply, Origin};
use midspan_heap::{Header, ThunkState};
use smallvec::SmallVec;

use super::body::Body;
use super::emitter::{Callee, Emitter, Purpose, Values, WORD, type_of};
use super::slots::SlotSet;
use super::stubs::Stub;
use super::{Routine, Target};
use crate::convention::{Context, MAX_SHORT, Service};

impl Emitter {
    /// Goes to `otherwise` unless `callee` is a closure, and gives its code and its signature.
    pub(super) fn open_closure(&mut self, callee: Value, otherwise: Block) -> (Value, Value) {
        let is_int = self.is_int(callee);
        self.leave_if(is_int, otherwise);
        // No closure is so large that its size reaches the last byte of its header.
        let last_byte = self.load(I8, callee, WORD - 1);
        let expected = (Header::shape_code(Shape::Closure) << Header::SHAPE_SHIFT) as i64 >> 56;
        let differs = self.ins().icmp_imm_s(IntCC::NotEqual, last_byte, expected);
        self.leave_if(differs, otherwise);
        let code = self.load(I64, callee, WORD);
        (code, self.load(I64, code, -WORD))
    }

    /// The code that takes an unknown call: the callee's own if its signature is the call's, and
    /// otherwise a stub's.
    pub(super) fn entry_of(&mut self, callee: Value, expected: SigId) -> Callee {
        let (slow, join) = (self.cold_block(), self.new_block());
        let (code, signature) = self.open_closure(callee, slow);
        let id = self.constant(expected.0);
        let fits = self.ins().icmp(IntCC::Equal, signature, id);
        self.ins().brif(fits, join, &[code.into()], slow, &[]);
        self.block = slow;
        let short = expected.arity(MAX_SHORT).filter(|&arity| arity > 0);
        let stub = short.map_or_else(|| self.announce(expected), Stub::Apply);
        let stub = self.code(stub.into());
        self.jump(join, &[stub]);
        self.block = join;
        Callee::At(self.param(join, I64))
    }

    /// Tells the generic stub the signature of the call that it is about to get, and gives that stub.
    pub(super) fn announce(&mut self, signature: SigId) -> Stub {
        let signature = self.constant(signature.0);
        self.store_context(signature, offset_of!(Context, signature));
        Stub::Generic
    }

    pub(super) fn has_header(&mut self, header: Value, expected: Header) -> Value {
        self.ins().icmp_imm_s(IntCC::Equal, header, expected.0 as i64)
    }
}

impl Body<'_> {
    pub(super) fn check_stack(&mut self, origin: Origin) {
        if !std::mem::replace(&mut self.now.stack_checked, true) {
            self.out.check_stack(Purpose::Source(origin));
        }
    }

    /// Makes a call. The slots that are `live` outlast it.
    pub(super) fn apply(&mut self, apply: &Apply, live: SlotSet) {
        if apply.callee == flambda::Callee::Force {
            self.skip_forcing(apply);
        }
        self.call_c_in_place(apply);
        let is_host = matches!(apply.callee, flambda::Callee::Host(..));
        if apply.returns.is_some() && !is_host {
            self.check_stack(apply.origin);
        }
        self.save(live);
        let (callee, args) = self.callee_and_arguments(apply);
        if apply.returns.is_none() && !is_host {
            return self.out.tail_call(callee, &args);
        }
        let kinds = self.program[apply.signature].results();
        let types: SmallVec<[_; 2]> = kinds.iter().map(|&kind| type_of(kind)).collect();
        let results = if is_host {
            // A service gives its word in an integer register.
            let word = self.call(apply, callee, (&args, &[I64]), live)[0];
            let cast = types[0] != I64;
            Values::from_elem(
                if cast {
                    self.out.ins().bitcast(types[0], MemFlagsData::new(), word)
                } else {
                    word
                },
                1,
            )
        } else {
            self.call(apply, callee, (&args, &types), live)
        };
        self.deliver(apply, &results);
    }

    fn callee_and_arguments(&mut self, apply: &Apply) -> (Callee, Values) {
        let mut args = self.words(&apply.args);
        let callee = match apply.callee {
            flambda::Callee::Direct(code, closure) => {
                args.extend(closure.map(|closure| self.word(closure)));
                Callee::Known(Target::Routine(Routine::Function(code)))
            }
            flambda::Callee::Indirect(callee) if self.proofs.is_none() => {
                let callee = self.word(callee);
                args.push(callee);
                Callee::At(self.out.load(I64, callee, WORD))
            }
            flambda::Callee::Unknown(callee) | flambda::Callee::Indirect(callee) => {
                let callee = self.word(callee);
                args.push(callee);
                self.out.entry_of(callee, SigId::new(&self.program[apply.signature]))
            }
            flambda::Callee::Host(callee, hint) => {
                self.out.store_words(&args);
                let link =
                    self.out.address(Target::Host((callee, hint), apply.signature, apply.origin));
                args = Values::from_elem(self.out.load(I64, link, 0), 1);
                Callee::Known(Target::Service(Service::Host))
            }
            flambda::Callee::Force => Callee::Known(Stub::Force.into()),
            flambda::Callee::Effect(EffectOp::Step) => Callee::Known(Stub::Step.into()),
            flambda::Callee::Effect(op) => {
                args.insert(0, self.out.constant(op as u64));
                Callee::Known(Target::Service(Service::Effect))
            }
        };
        (callee, args)
    }

    fn call(
        &mut self,
        apply: &Apply,
        callee: Callee,
        words: (&[Value], &[Type]),
        live: SlotSet,
    ) -> Values {
        let safepoint = self.before_call(live, apply.origin);
        let Some(unwind) = &apply.unwind else {
            return self.out.call(callee, words, safepoint, None);
        };
        let pad = self.out.cold_block();
        let exception = self.out.param(pad, I64);
        let results = self.out.call(callee, words, safepoint, Some(pad));
        let returned = (std::mem::replace(&mut self.out.block, pad), self.now.clone());
        let extra: Vec<_> = unwind.extra.iter().map(|&extra| self.operand(extra)).collect();
        self.go_to(unwind.handler, [exception.into()].into_iter().chain(extra));
        (self.out.block, self.now) = returned;
        results
    }

    pub(super) fn deliver(&mut self, apply: &Apply, results: &[Value]) {
        match apply.returns {
            Some(returns) => self.go_to(returns, results.iter().map(|&result| result.into())),
            None => self.out.give_back(results),
        }
    }

    pub(super) fn peek(&mut self, value: flambda::Simple) -> Value {
        let (value, out) = (self.word(value), &mut self.out);
        let (done, join, header) = (out.new_block(), out.new_block(), out.header(value));
        let is_done = out.has_header(header, Header::thunk(ThunkState::Done));
        out.ins().brif(is_done, done, &[], join, &[value.into()]);
        out.block = done;
        let result = out.load(I64, value, WORD);
        out.jump(join, &[result]);
        out.block = join;
        out.param(join, I64)
    }

    /// Gives the result of forcing what needs no evaluation, and goes on with any other thunk.
    fn skip_forcing(&mut self, apply: &Apply) {
        let (value, out) = (self.word(apply.args[0]), &mut self.out);
        let (ready, other) = (out.new_block(), out.new_block());
        let result = out.param(ready, I64);
        let header = out.header(value);
        let is_done = out.has_header(header, Header::thunk(ThunkState::Done));
        let done = out.new_block();
        out.ins().brif(is_done, done, &[], other, &[]);
        out.block = done;
        let memo = out.load(I64, value, WORD);
        out.jump(ready, &[memo]);
        out.block = other;
        let (is_thunk, pending) = (out.is_shape(header, Shape::Thunk), out.new_block());
        out.ins().brif(is_thunk, pending, &[], ready, &[value.into()]);
        out.block = ready;
        let before = self.now.clone();
        self.deliver(apply, &[result]);
        (self.out.block, self.now) = (pending, before);
    }
}
