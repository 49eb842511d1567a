//! Passing words by the calling convention: calls, returns and services, each call with its site.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{
    self, Block, BlockArg, BlockCall, ExceptionTableData, ExceptionTableItem, Inst, InstBuilder,
    SigRef, SourceLoc, Type, Value,
};
use cranelift_codegen::isa::CallConv;
use midspan_flambda::{NameId, Origin};
use smallvec::SmallVec;

use super::{Callee, Clif, Emitter, Purpose, Safepoint, Values, WORD, signature, word};
use crate::compile::Target;
use crate::convention::{Context, Handler, Places, REGISTERS, Service};

fn field(offset: usize) -> u32 {
    offset as u32 / WORD as u32
}

impl Emitter {
    /// Stores the words that get no register, and gives the others.
    fn send(&mut self, words: &[Value]) -> Values {
        let (mut places, mut sent) = (Places::default(), Values::new());
        for &value in words {
            match places.next(self.type_of(value) == F64) {
                ..REGISTERS => sent.push(value),
                place => self.store_context(value, word(place)),
            }
        }
        sent
    }

    /// Words of `types`, given those of them that came in registers.
    pub(super) fn receive(&mut self, types: &[Type], registers: Values) -> Values {
        let (mut places, mut registers) = (Places::default(), registers.into_iter());
        let receive = |&ty: &Type| match places.next(ty == F64) {
            ..REGISTERS => registers.next().expect("the signature has this register"),
            place => {
                let context = self.context();
                self.load(ty, context, word(place))
            }
        };
        types.iter().map(receive).collect()
    }

    pub(in crate::compile) fn give_back(&mut self, results: &[Value]) {
        let results = self.send(results);
        let exit = self.ins().return_(&results);
        self.mark_exit(exit);
    }

    fn mark_exit(&mut self, exit: Inst) {
        self.clif.function.set_srcloc(exit, SourceLoc::new(Clif::FIRST_EXIT + exit.as_u32()));
    }

    fn signature_of(&self, args: &[Value], results: &[Type]) -> ir::Signature {
        let params: SmallVec<[_; 8]> = args.iter().map(|&arg| self.type_of(arg)).collect();
        signature(&params, results)
    }

    pub(in crate::compile) fn tail_call(&mut self, callee: Callee, args: &[Value]) {
        let args = self.send(args);
        let signature = self.signature_of(&args, &self.results);
        let exit = match callee {
            Callee::Known(target) => {
                let function = self.function(target, signature);
                self.ins().return_call(function, &args)
            }
            Callee::At(code) => {
                let signature = self.clif.function.import_signature(signature);
                self.ins().return_call_indirect(signature, code, &args)
            }
        };
        self.mark_exit(exit);
    }

    /// Fills in the routine's link of the chain of handlers, but for the code. It comes before any call
    /// that has a handler.
    pub(in crate::compile) fn prepare_handlers(&mut self) {
        let outer = self.load_context(offset_of!(Context, stop.handler));
        let (fp, link) = (self.ins().get_frame_pointer(I64), self.ins().get_stack_pointer(I64));
        for (place, at) in [(outer, offset_of!(Handler, outer)), (fp, offset_of!(Handler, fp))] {
            let distance = self.ins().isub(place, link);
            self.store_frame(distance, self.clif.link, field(at));
        }
    }

    /// A call. An exception goes to `handler`, whose one parameter it is.
    pub(in crate::compile) fn call(
        &mut self,
        callee: Callee,
        (args, results): (&[Value], &[Type]),
        safepoint: Safepoint,
        handler: Option<Block>,
    ) -> Values {
        let args = self.send(args);
        let signature = self.signature_of(&args, results);
        let next = handler.map(|handler| (self.new_block(), handler));
        let link = handler.map(|_| self.clif.link);
        if let Some(link) = link {
            let block = self.block;
            let code = self.ins().get_exception_handler_address(I64, block, 0);
            self.store_frame(code, link, field(offset_of!(Handler, code)));
            let link = self.ins().get_stack_pointer(I64);
            self.store_context(link, offset_of!(Context, stop.handler));
        }
        let inst = match callee {
            Callee::Known(target) => {
                let function = self.function(target, signature);
                let signature = self.clif.function.dfg.ext_funcs[function].signature;
                match next.map(|blocks| self.exits(signature, blocks)) {
                    Some(exits) => self.ins().try_call(function, &args, exits),
                    None => self.ins().call(function, &args),
                }
            }
            Callee::At(code) => {
                let signature = self.clif.function.import_signature(signature);
                match next.map(|blocks| self.exits(signature, blocks)) {
                    Some(exits) => self.ins().try_call_indirect(code, &args, exits),
                    None => self.ins().call_indirect(signature, code, &args),
                }
            }
        };
        self.mark(inst, safepoint);
        let dfg = &self.clif.function.dfg;
        let received =
            next.map_or(dfg.inst_results(inst), |(next, _)| dfg.block_params(next)).into();
        self.block = next.map_or(self.block, |(next, _)| next);
        // A raise takes the link out of the chain by itself.
        if let Some(link) = link {
            let distance = self.load_frame(I64, link, field(offset_of!(Handler, outer)));
            let link = self.ins().get_stack_pointer(I64);
            let outer = self.ins().iadd(link, distance);
            self.store_context(outer, offset_of!(Context, stop.handler));
        }
        self.receive(results, received)
    }

    /// Where a call goes on: to `next`, which gets a parameter for each result, or to `handler`.
    fn exits(&mut self, signature: SigRef, (next, handler): (Block, Block)) -> ir::ExceptionTable {
        let dfg = &mut self.clif.function.dfg;
        let results = dfg.signatures[signature].returns.clone();
        for result in &results {
            dfg.append_block_param(next, result.value_type);
        }
        let results = (0..results.len() as u32).map(BlockArg::TryCallRet);
        let next = BlockCall::new(next, results, &mut dfg.value_lists);
        let handler = BlockCall::new(handler, [BlockArg::TryCallExn(0)], &mut dfg.value_lists);
        let handlers = [ExceptionTableItem::Default(handler)];
        dfg.exception_tables.push(ExceptionTableData::new(signature, next, handlers))
    }

    fn mark(&mut self, call: Inst, safepoint: Safepoint) {
        self.clif.function.set_srcloc(call, SourceLoc::new(self.clif.safepoints.len() as u32));
        self.clif.safepoints.push(safepoint);
    }

    /// Calls the C function at `code`, which gives one word. Nothing is collected or raised meanwhile.
    pub(in crate::compile) fn call_c(
        &mut self,
        signature: ir::Signature,
        code: Value,
        args: &[Value],
    ) -> Value {
        let signature = self.clif.function.import_signature(signature);
        let call = self.ins().call_indirect(signature, code, args);
        self.clif.function.dfg.first_result(call)
    }

    /// Calls a service that gives a word.
    pub(in crate::compile) fn service(
        &mut self,
        service: Service,
        args: &[Value],
        at: Safepoint,
    ) -> Value {
        self.call(Callee::Known(Target::Service(service)), (args, &[I64]), at, None)[0]
    }

    /// Makes a call that does not come back.
    pub(in crate::compile) fn fail(&mut self, callee: Target, args: &[Value], purpose: Purpose) {
        self.call(Callee::Known(callee), (args, &[]), Safepoint::dead(purpose), None);
        self.ins().trap(ir::TrapCode::unwrap_user(1));
    }

    /// Raises `exception` out of the routine, `again` if a handler here has caught it.
    pub(in crate::compile) fn raise(&mut self, exception: Value, again: bool, purpose: Purpose) {
        self.fail(Target::Raise { again }, &[exception], purpose);
    }

    /// Ends the run with the fault of `invalid`.
    pub(in crate::compile) fn invalid(&mut self, message: Option<NameId>, origin: Origin) {
        let message = match message {
            Some(message) => self.address(Target::Message(message)),
            None => self.constant(u64::MAX),
        };
        self.fail(Target::Service(Service::Invalid), &[message], Purpose::Source(origin));
    }

    /// Calls a service that keeps all registers.
    pub(in crate::compile) fn interlude(
        &mut self,
        service: Service,
        operands: &[Value],
        at: Safepoint,
    ) {
        self.store_words(operands);
        let signature = ir::Signature::new(CallConv::PreserveAll);
        let function = self.function(Target::Service(service), signature);
        let call = self.ins().call(function, &[]);
        self.mark(call, at);
    }

    /// Makes sure of the stack for calls. An overflow leaves the routine, whatever handlers it has.
    pub(in crate::compile) fn check_stack(&mut self, purpose: Purpose) {
        let sp = self.ins().get_stack_pointer(I64);
        let limit = self.load_context(offset_of!(Context, stack_limit));
        let short = self.ins().icmp(IntCC::UnsignedLessThan, sp, limit);
        self.rarely(short, |this| {
            this.interlude(Service::GrowStack, &[], Safepoint::dead(purpose))
        });
    }
}
