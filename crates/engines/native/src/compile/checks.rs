//! Checked code: the tests that go in front of each operation, which are those of the checked VM.
//!
//! Nothing is believed of the program but what the validator has seen, so hints count for nothing. A test
//! is left out only where a test or a definition that dominates it has proved as much.

use std::ops::Range;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use midspan_base::{Elements, Hint, IdMap, IntOp, IntType, Kind, NumType, Prim, Shape, Width};
use midspan_flambda::{Binding, Cont, Function, Op, Origin, Simple, Terminator, Var};
use midspan_heap::{Header, Word};
use rustc_hash::FxHashSet;

use super::Target;
use super::body::Body;
use super::emitter::Purpose;
use super::values::Operand;
use crate::convention::{Complaint, Service};

/// What is proved of a variable wherever a continuation dominates. No object changes its shape or size.
#[derive(Clone, Copy)]
struct Proof {
    from: Cont,
    shape: Shape,
    /// It has at least this many fields.
    fields: usize,
}

pub(super) struct Proofs<'a> {
    of: IdMap<Var, Option<Proof>>,
    /// The continuation that is being translated.
    here: Cont,
    /// The local objects that are proved to die with their regions.
    confined: &'a FxHashSet<Var>,
}

impl<'a> Proofs<'a> {
    pub(super) fn new(function: &Function, confined: &'a FxHashSet<Var>) -> Self {
        Self { of: IdMap::filled(function.vars.len(), None), here: Cont::ENTRY, confined }
    }
}

/// Which operands of `prim` must be ints, apart from an index.
#[deny(clippy::wildcard_enum_match_arm)]
fn int_operands(prim: Prim) -> Range<usize> {
    use Prim::*;
    match prim {
        Int(IntType::Int, _) | Overflows(IntType::Int, _) => 0..2,
        Int(_, op) if op.is_shift() => 1..2,
        SwapBytes(IntType::Int) | CountBits(IntType::Int, _) | Convert(NumType::Int, _) => 0..1,
        NewArray(_) | NewBytes => 0..1,
        FindKey => 1..2,
        BytesSet(width) if width.int_type() == IntType::Int => 2..3,
        MemorySet(width) if width.int_type() == IntType::Int => 1..2,
        MemoryGet(_) | MemorySet(_) => 0..0,
        // These give 0, 1 or -1 whatever the words are.
        Compare(..) | Order(_) | Same | Is(_) => 0..0,
        Int(..) | Overflows(..) | SwapBytes(_) | CountBits(..) | Convert(..) => 0..0,
        Float(_) | FloatUnary(_) | FloatToBits | FloatFromBits | SingleToBits | SingleFromBits => {
            0..0
        }
        Box(_) | Unbox(_) | Tag | MakeBlock(..) | Field(..) | SetField(_) | MakeFloats(_) => 0..0,
        Length | Get(..) | Set(_) | BytesLength | BytesGet(_) | BytesSet(_) | BytesOrder
        | Opaque(_) => 0..0,
    }
}

/// What is proved.
impl Body<'_> {
    fn proof(&self, value: Simple) -> Option<Proof> {
        let proofs = self.proofs.as_ref()?;
        proofs.of[value.as_var()?].filter(|proof| self.cfg.dominates(proof.from, proofs.here))
    }

    fn is_proved(&self, value: Simple, shape: Shape) -> bool {
        matches!(value, Simple::Literal(_)) && shape == Shape::Int
            || self.proof(value).is_some_and(|proof| proof.shape == shape)
    }

    fn prove(&mut self, value: Simple, shape: Shape, fields: usize) {
        if let (Some(proofs), Simple::Var(var)) = (&mut self.proofs, value) {
            proofs.of[var] = Some(Proof { from: proofs.here, shape, fields });
        }
    }

    /// Starts `cont`. If it `has_one_edge`, the program's own test may have proved something.
    pub(super) fn learn_on_entry(&mut self, cont: Cont, has_one_edge: bool) {
        let Some(proofs) = &mut self.proofs else { return };
        proofs.here = cont;
        if let Some(from) =
            self.cfg.idom(cont).filter(|_| has_one_edge).map(|it| &self.function[it])
            && let Terminator::If(condition, then, otherwise) = from.terminator
            && let Some(&Binding { var, op: Op::Prim(Prim::Is(shape)), ref args, .. }) =
                from.bindings.last()
            && (condition, then) == (var.into(), cont)
            && otherwise != cont
            && !self.is_proved(args[0], shape)
        {
            self.prove(args[0], shape, 0);
        }
    }

    /// Whether the object of `binding` goes in a region. One that might dangle there goes to the heap.
    pub(super) fn is_local(&self, binding: &Binding) -> bool {
        binding.region.is_some()
            && self.proofs.as_ref().is_none_or(|it| it.confined.contains(&binding.var))
    }

    /// Notes what is certain of the `result` of `binding`.
    pub(super) fn checked_result(&mut self, binding: &Binding, result: Operand) -> Operand {
        if self.proofs.is_none() {
            return result;
        }
        if let Some(header) = self.header_of(binding) {
            self.prove(binding.var.into(), header.shape(), header.fields());
        } else if binding.op.result().1 == Hint::Int {
            self.prove(binding.var.into(), Shape::Int, 0);
        }
        // A closure does not say which kind of number a word is, and a division relies on that.
        match binding.op {
            Op::Word(_, Kind::I32) => self.out.wrap_i32(result.word).into(),
            _ => result,
        }
    }
}

/// The tests.
impl Body<'_> {
    /// In checked code, makes sure that `binding` is well defined.
    pub(super) fn check(&mut self, binding: &Binding) {
        let (args, origin) = (&binding.args[..], binding.origin);
        match binding.op {
            _ if self.proofs.is_none() => {}
            Op::Prim(prim) => self.check_prim(prim, args, origin),
            Op::InitThunk => self.check_shape(Shape::Thunk, args[0], origin),
            Op::HasCode(_) => self.check_shape(Shape::Closure, args[0], origin),
            Op::Word(index, kind) => _ = self.check_word(args[0], index, kind, origin),
            Op::InitWord(index) => {
                let (header, fault) = self.check_word(args[0], index, Kind::Value, origin);
                let is_partial = self.out.ins().band_imm_s(header, Header::PARTIAL as i64);
                self.forbid(is_partial, fault);
            }
            Op::MakeThunk(_) | Op::Peek | Op::Record(_) | Op::Environment | Op::Handler => {}
            Op::BeginRegion | Op::EndRegion | Op::Load(_) | Op::Store(_) => {}
            Op::Variable(_) | Op::Read(_) | Op::Write => {}
            Op::Closures(_) | Op::Sibling(..) | Op::Slot(..) => {
                unreachable!("closures are lowered")
            }
        }
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn check_prim(&mut self, prim: Prim, args: &[Simple], origin: Origin) {
        use Prim::*;
        args[int_operands(prim)].iter().for_each(|&arg| self.check_shape(Shape::Int, arg, origin));
        match prim {
            Unbox(boxed) => self.check_shape(boxed.shape(), args[0], origin),
            Tag => self.check_shape(Shape::Block, args[0], origin),
            BytesLength | FindKey => self.check_shape(Shape::Bytes, args[0], origin),
            BytesOrder => args.iter().for_each(|&arg| self.check_shape(Shape::Bytes, arg, origin)),
            Field(index, _) | SetField(index) => {
                self.check_index(Shape::Block, [args[0], Simple::int(index.into())], origin);
            }
            Get(Elements::Values, _) | Set(Elements::Values) => {
                self.check_index(Shape::Block, [args[0], args[1]], origin)
            }
            Get(Elements::Floats, _) | Set(Elements::Floats) => {
                self.check_index(Shape::Floats, [args[0], args[1]], origin)
            }
            Length | Get(Elements::Either, _) | Set(Elements::Either) => {
                self.check_either(args, origin)
            }
            BytesGet(width) | BytesSet(width) => self.check_bytes(width, args, origin),
            Int(..) | Overflows(..) | Order(_) | SwapBytes(_) | CountBits(..) | Compare(..) => {}
            Float(_) | FloatUnary(_) | FloatToBits | FloatFromBits | SingleToBits
            | SingleFromBits => {}
            Convert(..) | Box(_) | Same | Is(_) | MakeBlock(..) | MakeFloats(_) => {}
            NewArray(_) | NewBytes | Opaque(_) | MemoryGet(_) | MemorySet(_) => {}
        }
        if let Int(ty, IntOp::Div | IntOp::Rem | IntOp::UDiv | IntOp::URem) = prim
            && !matches!(args[1], Simple::Literal(divisor) if divisor.bits() != 0)
        {
            let (divisor, zero) =
                (self.word(args[1]), if ty == IntType::Int { Word::UNIT.0 } else { 0 });
            let fault = self.fault_block(Complaint::DivisionByZero, [divisor; 2], origin);
            let is_zero = self.out.ins().icmp_imm_s(IntCC::Equal, divisor, zero as i64);
            self.forbid(is_zero, fault);
        }
    }

    /// A block that ends the run with `complaint`.
    pub(super) fn fault_block(
        &mut self,
        complaint: Complaint,
        operands: [Value; 2],
        origin: Origin,
    ) -> Block {
        let (out, number) = (&mut self.out, Complaint::all().position(|it| it == complaint));
        let fault = out.cold_block();
        let before = std::mem::replace(&mut out.block, fault);
        let number = out.constant(number.expect("all are listed") as u64);
        out.store_words(&[number]);
        out.fail(Target::Service(Service::Fault), &operands, Purpose::Source(origin));
        out.block = before;
        fault
    }

    /// A fault is always a branch's second target, which Cranelift puts next. At the end of the function,
    /// it would keep its operands live until there for the single-pass allocator, at a quadratic cost.
    fn require(&mut self, holds: Value, fault: Block) {
        let next = self.out.new_block();
        self.out.ins().brif(holds, next, &[], fault, &[]);
        self.out.block = next;
    }

    fn forbid(&mut self, condition: Value, fault: Block) {
        let negation = self.out.negation(condition);
        let holds =
            negation.unwrap_or_else(|| self.out.ins().icmp_imm_s(IntCC::Equal, condition, 0));
        self.require(holds, fault);
    }

    /// Goes to `fault` unless `value` is of `shape`.
    fn require_shape(&mut self, shape: Shape, value: Simple, fault: Block) {
        if self.is_proved(value, shape) {
            return;
        }
        let word = self.word(value);
        let mut holds = self.out.is_int(word);
        if shape != Shape::Int {
            self.forbid(holds, fault);
            let header = self.out.load(I64, word, 0);
            holds = self.out.is_shape(header, shape);
        }
        self.require(holds, fault);
        self.prove(value, shape, 0);
    }

    /// In checked code, makes sure that `value` is of `shape`.
    pub(super) fn check_shape(&mut self, shape: Shape, value: Simple, origin: Origin) {
        if self.proofs.is_some() && !self.is_proved(value, shape) {
            let word = self.word(value);
            let fault = self.fault_block(Complaint::Access(shape), [word; 2], origin);
            self.require_shape(shape, value, fault);
        }
    }

    /// Goes to `fault` unless `index` is an int from 0 up to below `end`.
    fn require_below(&mut self, index: Simple, end: Value, fault: Block) {
        self.require_shape(Shape::Int, index, fault);
        let index = self.untagged(index);
        let is_inside = self.out.ins().icmp(IntCC::UnsignedLessThan, index, end);
        self.require(is_inside, fault);
    }

    fn check_index(
        &mut self,
        shape: Shape,
        operands @ [array, index]: [Simple; 2],
        origin: Origin,
    ) {
        let fixed =
            if let Simple::Literal(it) = index { usize::try_from(it.bits()).ok() } else { None };
        if self.proof(array).zip(fixed).is_some_and(|(it, at)| it.shape == shape && at < it.fields)
        {
            return;
        }
        let words = operands.map(|operand| self.word(operand));
        let fault = self.fault_block(Complaint::Access(shape), words, origin);
        self.require_shape(shape, array, fault);
        let length = self.out.fields(words[0]);
        self.require_below(index, length, fault);
        fixed.into_iter().for_each(|at| self.prove(array, shape, at + 1));
    }

    /// Checks a block or a float array, with the index and the new element if there are any.
    fn check_either(&mut self, args: &[Simple], origin: Origin) {
        let words = self.words(args);
        let (array, index) = (words[0], words[words.len().min(2) - 1]);
        let (header, done) = (self.out.header(array), self.out.new_block());
        for shape in [Shape::Floats, Shape::Block] {
            let fault = self.fault_block(Complaint::Access(shape), [array, index], origin);
            let other = if shape == Shape::Floats { self.out.new_block() } else { fault };
            let has_shape = self.out.is_shape(header, shape);
            self.require(has_shape, other);
            // Nothing is proved here, since the other shape does not pass this way.
            if let (Shape::Floats, Some(&element)) = (shape, words.get(2)) {
                let fault =
                    self.fault_block(Complaint::Access(Shape::BoxedF64), [element; 2], origin);
                let header = self.out.header(element);
                let is_float = self.out.is_shape(header, Shape::BoxedF64);
                self.require(is_float, fault);
            }
            if words.len() > 1 {
                let is_int = self.out.is_int(index);
                self.require(is_int, fault);
                let (index, length) = (self.out.ins().sshr_imm_s(index, 1), self.out.fields(array));
                let is_inside = self.out.ins().icmp(IntCC::UnsignedLessThan, index, length);
                self.require(is_inside, fault);
            }
            self.out.jump(done, &[]);
            self.out.block = other;
        }
        self.out.block = done;
    }

    fn check_bytes(&mut self, width: Width, args: &[Simple], origin: Origin) {
        let words = [self.word(args[0]), self.word(args[1])];
        let fault = self.fault_block(Complaint::Access(Shape::Bytes), words, origin);
        self.require_shape(Shape::Bytes, args[0], fault);
        let mut end = self.out.byte_length(words[0]);
        if width.bytes() > 1 {
            end = self.out.ins().iadd_imm_s(end, 1 - width.bytes() as i64);
            let is_short = self.out.ins().icmp_imm_s(IntCC::SignedLessThan, end, 0);
            self.forbid(is_short, fault);
        }
        self.require_below(args[1], end, fault);
    }

    /// Checks that `closure` has a word of `kind` at `index`. Gives its header, and the block for a fault.
    fn check_word(
        &mut self,
        closure: Simple,
        index: u32,
        kind: Kind,
        origin: Origin,
    ) -> (Value, Block) {
        let (word, at) = (self.word(closure), i64::from(index) + 1);
        let fault = self.fault_block(Complaint::WrongClosure, [word; 2], origin);
        self.require_shape(Shape::Closure, closure, fault);
        let first_value = self.out.tag_of(word);
        let side = if kind.is_scanned() {
            IntCC::UnsignedLessThanOrEqual
        } else {
            IntCC::UnsignedGreaterThan
        };
        let is_of_kind = self.out.ins().icmp_imm_s(side, first_value, at);
        self.require(is_of_kind, fault);
        let length = self.out.fields(word);
        self.require_below(Simple::int(at), length, fault);
        (self.out.load(I64, word, 0), fault)
    }
}
