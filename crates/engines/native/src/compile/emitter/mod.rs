//! Writes the CLIF of one routine: its blocks, its frame, and the addresses that it names.

mod linkage;

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{
    self, AbiParam, Block, BlockArg, DataFlowGraph, ExtFuncData, ExternalName, FuncRef,
    GlobalValue, GlobalValueData, Inst, InstBuilder, InstBuilderBase, InstructionData,
    MemFlagsData, StackSlot, StackSlotData, StackSlotKind, Type, UserExternalName, Value,
};
use cranelift_codegen::isa::CallConv;
use midspan_base::{Id, Kind};
use midspan_flambda::{Origin, RootMap, RootNode};
use midspan_heap::Word;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Target;
use crate::convention::{Context, Places, REGISTERS};

pub(super) type Values = SmallVec<[Value; 6]>;

pub(super) const WORD: i32 = size_of::<Word>() as i32;
/// Whatever code loads or stores is there. Neither processor minds how it is aligned.
pub(super) const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();

/// The type that holds a word of `kind`. An `i32` is kept sign-extended, as the runtime has it.
pub(super) fn type_of(kind: Kind) -> Type {
    if kind.is_float() { F64 } else { I64 }
}

/// A routine's CLIF.
pub(super) struct Clif {
    pub(super) function: ir::Function,
    /// What each external name stands for.
    pub(super) targets: Vec<Target>,
    /// A call's source location is its index here.
    pub(super) safepoints: Vec<Safepoint>,
    /// The routine's link of the chain of handlers, if it makes calls that have one.
    pub(super) link: StackSlot,
    /// The words of the frame that a safepoint can name one by one.
    pub(super) slots: StackSlot,
    /// The words of the frame that a safepoint names by a root map.
    pub(super) spills: StackSlot,
    pub(super) root_maps: Vec<RootNode>,
}

impl Clif {
    /// The source location of another instruction is this plus the index of its origin, if it has any.
    pub(super) const FIRST_PLACE: u32 = 1 << 29;
    /// The source location of a return or a tail call is at least this.
    pub(super) const FIRST_EXIT: u32 = 1 << 30;
}

/// What is known of a call's site before there is code.
#[derive(Clone, Copy)]
pub(super) struct Safepoint {
    /// Which slots are roots.
    pub(super) roots: u64,
    /// Which words of the spill area are, if any.
    pub(super) spills: Option<RootMap>,
    pub(super) purpose: Purpose,
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(super) enum Purpose {
    Source(Origin),
    Stub,
    Forcing,
}

impl Safepoint {
    /// One at which a collection has no use for the frame.
    pub(super) fn dead(purpose: Purpose) -> Self {
        Self { roots: 0, spills: None, purpose }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Callee {
    Known(Target),
    At(Value),
}

pub(super) struct Emitter {
    pub(super) clif: Clif,
    /// The block that instructions go to the end of.
    pub(super) block: Block,
    /// Whether new blocks are rarely reached.
    pub(super) cold: bool,
    results: SmallVec<[Type; 2]>,
    functions: FxHashMap<Target, FuncRef>,
    globals: FxHashMap<Target, GlobalValue>,
}

/// Appends one instruction.
pub(super) struct Append<'a>(&'a mut ir::Function, Block);

impl<'a> InstBuilderBase<'a> for Append<'a> {
    fn data_flow_graph(&self) -> &DataFlowGraph {
        &self.0.dfg
    }

    fn data_flow_graph_mut(&mut self) -> &mut DataFlowGraph {
        &mut self.0.dfg
    }

    fn build(mut self, data: InstructionData, ty: Type) -> (Inst, &'a mut DataFlowGraph) {
        (self.build_aux_inst(data, ty), &mut self.0.dfg)
    }

    fn build_aux_inst(&mut self, data: InstructionData, ty: Type) -> Inst {
        let inst = self.0.dfg.make_inst(data);
        self.0.dfg.make_inst_results(inst, ty);
        self.0.layout.append_inst(inst, self.1);
        inst
    }
}

/// The types among `types` that get a register.
fn in_registers(types: &[Type]) -> Vec<AbiParam> {
    let mut places = Places::default();
    types
        .iter()
        .filter(|&&ty| places.next(ty == F64) < REGISTERS)
        .map(|&ty| AbiParam::new(ty))
        .collect()
}

fn signature(params: &[Type], results: &[Type]) -> ir::Signature {
    let (params, returns) = (in_registers(params), in_registers(results));
    ir::Signature { params, returns, call_conv: CallConv::Tail }
}

impl Emitter {
    /// Notes that the instructions from `first` on come from `origin`, and gives the next one's number.
    pub(super) fn attribute(&mut self, first: usize, origin: Origin) -> usize {
        let (function, place) =
            (&mut self.clif.function, Clif::FIRST_PLACE + origin.index() as u32);
        let end = function.dfg.num_insts();
        for inst in (first..end).map(|it| Inst::from_u32(it as u32)) {
            if origin != Origin::NONE && function.srcloc(inst).is_default() {
                function.set_srcloc(inst, ir::SourceLoc::new(place));
            }
        }
        end
    }

    /// Starts a routine, and gives its parameters.
    pub(super) fn new(params: &[Type], results: &[Type]) -> (Self, Values) {
        let mut function = ir::Function::new();
        function.signature = signature(params, results);
        let block = function.dfg.make_block();
        function.layout.append_block(block);
        let [link, slots, spills] = [(); 3].map(|()| Self::area(&mut function));
        let (targets, safepoints, root_maps) = Default::default();
        let clif = Clif { function, targets, safepoints, link, slots, spills, root_maps };
        let (functions, globals) = Default::default();
        let mut this =
            Self { clif, block, cold: false, results: results.into(), functions, globals };
        let received = in_registers(params).into_iter();
        let received = received.map(|param| this.param(block, param.value_type)).collect();
        let params = this.receive(params, received);
        (this, params)
    }

    /// A part of the frame, which grows as it is used.
    fn area(function: &mut ir::Function) -> StackSlot {
        function.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 3))
    }

    pub(super) fn ins(&mut self) -> Append<'_> {
        Append(&mut self.clif.function, self.block)
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.clif.function.dfg.value_type(value)
    }

    pub(super) fn constant(&mut self, word: u64) -> Value {
        self.ins().iconst(I64, word as i64)
    }

    pub(super) fn load(&mut self, ty: Type, base: Value, offset: impl TryInto<i32>) -> Value {
        self.ins().load(ty, MEMORY, base, offset.try_into().ok().expect("the offset is small"))
    }

    pub(super) fn store(&mut self, value: Value, base: Value, offset: impl TryInto<i32>) {
        self.ins().store(MEMORY, value, base, offset.try_into().ok().expect("the offset is small"));
    }

    pub(super) fn load_frame(&mut self, ty: Type, area: StackSlot, index: u32) -> Value {
        self.ins().stack_load(I64, ty, area, index as i32 * WORD)
    }

    pub(super) fn store_frame(&mut self, value: Value, area: StackSlot, index: u32) {
        self.widen(area, index + 1);
        self.ins().stack_store(I64, value, area, index as i32 * WORD);
    }

    fn widen(&mut self, area: StackSlot, words: u32) {
        let size = &mut self.clif.function.sized_stack_slots[area].size;
        *size = (*size).max(words * WORD as u32);
    }

    /// Stores `values` in the context's words, from the first on.
    pub(super) fn store_words(&mut self, values: &[Value]) {
        values.iter().enumerate().for_each(|(at, &value)| self.store_context(value, word(at)));
    }

    pub(super) fn new_block(&mut self) -> Block {
        let block = self.clif.function.dfg.make_block();
        self.clif.function.layout.append_block(block);
        if self.cold {
            self.clif.function.layout.set_cold(block);
        }
        block
    }

    pub(super) fn cold_block(&mut self) -> Block {
        let block = self.new_block();
        self.clif.function.layout.set_cold(block);
        block
    }

    pub(super) fn param(&mut self, block: Block, ty: Type) -> Value {
        self.clif.function.dfg.append_block_param(block, ty)
    }

    pub(super) fn jump(&mut self, to: Block, args: &[Value]) {
        let args: SmallVec<[_; 8]> = args.iter().map(|&arg| BlockArg::Value(arg)).collect();
        self.ins().jump(to, &args);
    }

    /// Goes to `away` if `condition` holds, and otherwise on in a new block.
    pub(super) fn leave_if(&mut self, condition: Value, away: Block) {
        let next = self.new_block();
        self.ins().brif(condition, away, &[], next, &[]);
        self.block = next;
    }

    /// Runs `rare` in a cold block if `condition` holds, and goes on either way.
    pub(super) fn rarely(&mut self, condition: Value, rare: impl FnOnce(&mut Self)) {
        let away = self.cold_block();
        self.leave_if(condition, away);
        let next = std::mem::replace(&mut self.block, away);
        rare(self);
        self.jump(next, &[]);
        self.block = next;
    }

    pub(super) fn is_int(&mut self, value: Value) -> Value {
        let bit = self.ins().band_imm_s(value, 1);
        self.ins().icmp_imm_s(IntCC::NotEqual, bit, 0)
    }

    fn name(&mut self, target: Target) -> ExternalName {
        let name = UserExternalName::new(0, self.clif.targets.len() as u32);
        self.clif.targets.push(target);
        ExternalName::user(self.clif.function.declare_imported_user_function(name))
    }

    pub(super) fn context(&mut self) -> Value {
        self.ins().get_pinned_reg(I64)
    }

    /// The word at `offset` in the context.
    pub(super) fn load_context(&mut self, offset: usize) -> Value {
        let context = self.context();
        self.load(I64, context, offset)
    }

    pub(super) fn store_context(&mut self, value: Value, offset: usize) {
        let context = self.context();
        self.store(value, context, offset);
    }

    pub(super) fn heap(&mut self) -> Value {
        self.load_context(offset_of!(Context, lent.heap))
    }

    /// The address of `target` in the module's data, or the number of a message.
    pub(super) fn address(&mut self, target: Target) -> Value {
        let global = self.globals.get(&target).copied().unwrap_or_else(|| {
            let (name, colocated) = (self.name(target), !matches!(target, Target::Message(_)));
            let data = GlobalValueData::Symbol { name, offset: 0.into(), colocated, tls: false };
            self.clif.function.create_global_value(data)
        });
        self.globals.insert(target, global);
        self.ins().symbol_value(I64, global)
    }

    /// The address of a routine.
    pub(super) fn code(&mut self, target: Target) -> Value {
        let function = self.function(target, signature(&[], &[]));
        self.ins().func_addr(I64, function)
    }

    fn function(&mut self, target: Target, signature: ir::Signature) -> FuncRef {
        let dfg = &self.clif.function.dfg;
        let fits = |known: &&FuncRef| dfg.signatures[dfg.ext_funcs[**known].signature] == signature;
        if let Some(&known) = self.functions.get(&target).filter(fits) {
            return known;
        }
        let (name, signature) = (self.name(target), self.clif.function.import_signature(signature));
        let data = ExtFuncData { name, signature, colocated: true, patchable: false };
        let function = self.clif.function.import_function(data);
        self.functions.insert(target, function);
        function
    }
}

/// Where one of the context's words is.
pub(super) fn word(index: usize) -> usize {
    offset_of!(Context, words) + index * WORD as usize
}
