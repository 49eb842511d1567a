//! Chooses the instruction for each operation.

use midspan_base::{
    Comparison, Elements, FloatOp, FloatUnary, IntOp, IntType, Literal, NumType, Prim, Tag, Width,
};
use midspan_flambda::{Binding, Code, Op, Simple};
use midspan_heap::{Header, ThunkState};
use smallvec::SmallVec;

use super::emitter::Emitter;
use crate::assembler::Operand::{self, Imm, Small};
use crate::bytecode::{Opcode, Outcomes};

/// A tagged int that an `Imm` holds, with room to negate it.
pub(super) fn small_int(operand: Simple) -> Option<i32> {
    let Simple::Literal(Literal::Int(number)) = operand else { return None };
    i32::try_from(number).ok().filter(|&number| number != i32::MIN)
}

impl Emitter<'_, '_> {
    pub(super) fn binding(&mut self, binding: &Binding) {
        let args = &binding.args[..];
        match binding.op {
            Op::Prim(prim) => self.prim(prim, binding),
            Op::BeginRegion => self.compute(Opcode::BeginRegion, binding, &[], &[]),
            Op::Handler => self.compute(Opcode::Handler, binding, args, &[]),
            Op::EndRegion => self.perform(Opcode::EndRegion, binding, &[]),
            Op::Peek => self.compute(Opcode::Peek, binding, args, &[]),
            Op::MakeThunk(_) => self.allocate(Header::thunk(ThunkState::Pending), binding),
            Op::InitThunk => {
                self.perform(Opcode::SetThunk, binding, &[Small(ThunkState::Pending as u16)])
            }
            Op::Load(cell) => self.compute(Opcode::LoadCell, binding, &[], &[self.symbol(cell)]),
            Op::Store(cell) => {
                let value = self.source(args[0]);
                self.emit(Opcode::StoreCell, &[self.symbol(cell), value]);
                self.give_unit(binding);
            }
            Op::Variable(_) | Op::Read(_) => self.compute(Opcode::Move, binding, args, &[]),
            Op::Write => {
                let variable = args[0].as_var().expect("the program is valid");
                self.load(self.register(variable), args[1]);
                self.give_unit(binding);
            }
            Op::Environment => self.allocate(Header::block(Tag(0), args.len()), binding),
            Op::HasCode(code) => {
                let code = Operand::Target(self.out.entries[code]);
                self.compute(Opcode::HasCode, binding, args, &[code]);
            }
            Op::Record(code) => self.record(code, binding),
            Op::Word(index, kind) => {
                let opcode =
                    if kind.is_scanned() { Opcode::Captured } else { Opcode::CapturedUnboxed };
                self.compute(opcode, binding, args, &[Imm(index.saturating_add(1) as i32)]);
            }
            Op::InitWord(index) => {
                self.store(Opcode::SetCaptured, index.saturating_add(1), binding)
            }
            Op::Closures(_) | Op::Sibling(..) | Op::Slot(..) => {
                unreachable!("closures are lowered")
            }
        }
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn prim(&mut self, prim: Prim, binding: &Binding) {
        let args = &binding.args[..];
        let by = |this: &mut Self, opcode, selectors: &[Operand<'_>]| {
            this.compute(opcode, binding, args, selectors)
        };
        match prim {
            Prim::Int(IntType::Int, op) => self.tagged(op, binding),
            Prim::Int(ty, op) => by(self, Opcode::Integer, &[Small(ty as u16), Small(op as u16)]),
            Prim::Overflows(ty, op) => {
                by(self, Opcode::Overflows, &[Small(ty as u16), Small(op as u16)])
            }
            Prim::Order(_) => by(self, Opcode::Order, &[]),
            Prim::SwapBytes(ty) => by(self, Opcode::SwapBytes, &[Small(ty as u16)]),
            Prim::Float(FloatOp::Add) => by(self, Opcode::FloatAdd, &[]),
            Prim::Float(FloatOp::Sub) => by(self, Opcode::FloatSub, &[]),
            Prim::Float(FloatOp::Mul) => by(self, Opcode::FloatMul, &[]),
            Prim::Float(FloatOp::Div) => by(self, Opcode::FloatDiv, &[]),
            Prim::CountBits(ty, count) => {
                by(self, Opcode::CountBits, &[Small(ty as u16), Small(count as u16)])
            }
            Prim::SingleToBits => by(self, Opcode::SingleToBits, &[]),
            Prim::SingleFromBits => by(self, Opcode::SingleFromBits, &[]),
            Prim::FloatUnary(FloatUnary::RoundToSingle) => by(self, Opcode::RoundToSingle, &[]),
            Prim::FloatUnary(FloatUnary::Neg) => by(self, Opcode::FloatNeg, &[]),
            Prim::FloatUnary(FloatUnary::Abs) => by(self, Opcode::FloatAbs, &[]),
            Prim::FloatUnary(FloatUnary::Sqrt) => by(self, Opcode::FloatSqrt, &[]),
            Prim::Compare(ty, comparison) => self.compare(ty, comparison, binding),
            Prim::Same => self.compare(NumType::Int, Comparison::Eq, binding),
            Prim::Convert(NumType::Int, NumType::F64) => by(self, Opcode::IntToFloat, &[]),
            Prim::Convert(from, to) => {
                by(self, Opcode::Convert, &[Small(from as u16), Small(to as u16)])
            }
            Prim::FloatToBits | Prim::FloatFromBits | Prim::Opaque(_) => {
                by(self, Opcode::Move, &[])
            }
            Prim::Box(boxed) => self.allocate(Header::boxed(boxed), binding),
            Prim::Unbox(boxed) => by(self, Opcode::Unbox, &[Small(boxed.shape() as u16)]),
            Prim::Is(shape) => by(self, Opcode::Is, &[Small(shape as u16)]),
            Prim::Tag => by(self, Opcode::Tag, &[]),
            Prim::MakeBlock(tag, _) => self.allocate(Header::block(tag, args.len()), binding),
            Prim::MakeFloats(_) => self.allocate(Header::floats(args.len()), binding),
            Prim::Field(index, _) => by(self, Opcode::Field, &[Imm(index as i32)]),
            Prim::SetField(index) => self.store(Opcode::SetField, index, binding),
            Prim::NewArray(elements) => by(self, Opcode::NewArray, &[Small(elements as u16)]),
            Prim::Length => by(self, Opcode::Length, &[]),
            Prim::Get(elements, _) => self.element(elements, binding),
            Prim::Set(Elements::Values) => self.perform(Opcode::Set, binding, &[]),
            Prim::Set(Elements::Floats) => self.perform(Opcode::SetFloat, binding, &[]),
            Prim::Set(Elements::Either) => self.perform(Opcode::SetEither, binding, &[]),
            Prim::NewBytes => by(self, Opcode::NewBytes, &[]),
            Prim::BytesLength => by(self, Opcode::BytesLength, &[]),
            Prim::BytesGet(Width::U8) => by(self, Opcode::GetByte, &[]),
            Prim::BytesGet(width) => by(self, Opcode::GetBytes, &[Small(width as u16)]),
            Prim::BytesSet(Width::U8) => self.perform(Opcode::SetByte, binding, &[]),
            Prim::BytesSet(width) => {
                self.perform(Opcode::SetBytes, binding, &[Small(width as u16)])
            }
            Prim::MemoryGet(width) => by(self, Opcode::GetMemory, &[Small(width as u16)]),
            Prim::MemorySet(width) => {
                self.perform(Opcode::SetMemory, binding, &[Small(width as u16)])
            }
            Prim::FindKey => {
                let cache = Operand::Address(self.out.manifest.cache());
                match small_int(args[1]) {
                    Some(key) => {
                        self.compute(Opcode::FindKeyImm, binding, &args[..1], &[Imm(key), cache])
                    }
                    None => by(self, Opcode::FindKey, &[cache]),
                }
            }
            Prim::BytesOrder => by(self, Opcode::OrderBytes, &[]),
        }
    }

    /// An instruction of the binding's result, `sources`, and `rest`.
    fn compute(
        &mut self,
        opcode: Opcode,
        binding: &Binding,
        sources: &[Simple],
        rest: &[Operand<'_>],
    ) {
        let mut operands = SmallVec::<[_; 8]>::new();
        operands.push(Operand::Reg(self.destination(Some(binding.var))));
        sources.iter().for_each(|&source| operands.push(self.source(source)));
        operands.extend_from_slice(rest);
        self.emit(opcode, &operands);
    }

    /// An instruction of the binding's operands and `rest`, which gives no result.
    fn perform(&mut self, opcode: Opcode, binding: &Binding, rest: &[Operand<'_>]) {
        let mut operands: SmallVec<[_; 6]> =
            binding.args.iter().map(|&arg| self.source(arg)).collect();
        operands.extend_from_slice(rest);
        self.emit(opcode, &operands);
        self.give_unit(binding);
    }

    fn store(&mut self, opcode: Opcode, index: u32, binding: &Binding) {
        let operands =
            [self.source(binding.args[0]), Imm(index as i32), self.source(binding.args[1])];
        self.emit(opcode, &operands);
        self.give_unit(binding);
    }

    fn give_unit(&mut self, binding: &Binding) {
        if let Some(reg) = self.registers.of[binding.var] {
            self.load(reg, Simple::UNIT);
        }
    }

    fn tagged(&mut self, op: IntOp, binding: &Binding) {
        let (mut a, mut b) = (binding.args[0], binding.args[1]);
        if op.commutes() && a.as_var().is_none() {
            (a, b) = (b, a);
        }
        let immediate = small_int(b).and_then(|number| match op {
            IntOp::Add => Some((Opcode::AddImm, number)),
            IntOp::Sub => Some((Opcode::AddImm, -number)),
            IntOp::Mul => Some((Opcode::MulImm, number)),
            IntOp::Div if number > 0 => Some((Opcode::DivImm, number)),
            IntOp::Rem if number > 0 => Some((Opcode::RemImm, number)),
            IntOp::And => Some((Opcode::AndImm, number)),
            IntOp::Shl => Some((Opcode::ShlImm, number)),
            IntOp::Shr => Some((Opcode::ShrImm, number)),
            IntOp::UShr => Some((Opcode::UShrImm, number)),
            _ => None,
        });
        if let Some((opcode, number)) = immediate {
            return self.compute(opcode, binding, &[a], &[Imm(number)]);
        }
        let opcode = match op {
            IntOp::Add => Opcode::Add,
            IntOp::Sub => Opcode::Sub,
            IntOp::Mul => Opcode::Mul,
            IntOp::Div => Opcode::Div,
            IntOp::Rem => Opcode::Rem,
            IntOp::And => Opcode::And,
            IntOp::Or => Opcode::Or,
            IntOp::Xor => Opcode::Xor,
            IntOp::Shl => Opcode::Shl,
            IntOp::Shr => Opcode::Shr,
            IntOp::UShr => Opcode::UShr,
            IntOp::UDiv | IntOp::URem => {
                let selectors = [Small(IntType::Int as u16), Small(op as u16)];
                return self.compute(Opcode::Integer, binding, &[a, b], &selectors);
            }
        };
        self.compute(opcode, binding, &[a, b], &[]);
    }

    fn compare(&mut self, ty: NumType, comparison: Comparison, binding: &Binding) {
        let opcode = match ty {
            NumType::F64 => Opcode::CompareFloats,
            NumType::Int | NumType::I32 | NumType::I64 => {
                if comparison.is_unsigned() {
                    Opcode::CompareUnsigned
                } else {
                    Opcode::Compare
                }
            }
        };
        self.compute(opcode, binding, &binding.args, &[Small(Outcomes::of(comparison, ty).0)]);
    }

    fn element(&mut self, elements: Elements, binding: &Binding) {
        let (indexed, fixed) = match elements {
            Elements::Values => (Opcode::Get, Some(Opcode::Field)),
            Elements::Floats => (Opcode::GetFloat, Some(Opcode::FloatField)),
            Elements::Either => (Opcode::GetEither, None),
        };
        match fixed.zip(small_int(binding.args[1]).filter(|&index| index >= 0)) {
            Some((opcode, index)) => {
                self.compute(opcode, binding, &binding.args[..1], &[Imm(index)])
            }
            None => self.compute(indexed, binding, &binding.args, &[]),
        }
    }

    fn allocate(&mut self, header: Header, binding: &Binding) {
        use Opcode::{Alloc, Alloc1, Alloc2, Alloc3, Alloc4, Alloc5, AllocLocal};
        let short = [Alloc1, Alloc2, Alloc3, Alloc4, Alloc5];
        self.object(&short, [Alloc, AllocLocal], &[Operand::Wide(header.0)], binding);
    }

    fn record(&mut self, code: Code, binding: &Binding) {
        use Opcode::{Closure, Closure1, Closure2, Closure3, ClosureLocal};
        let values =
            binding.args.iter().filter(|&&arg| self.function.kind(arg).is_scanned()).count();
        let unboxed =
            u16::try_from(binding.args.len() - values).expect("the validator limits unboxed words");
        let start = [
            Operand::Wide(Header::closure(unboxed, values).exact_if(self.program.is_exact(code)).0),
            Operand::Target(self.out.entries[code]),
        ];
        self.object(&[Closure1, Closure2, Closure3], [Closure, ClosureLocal], &start, binding);
    }

    /// Allocates with one of `short` if there are few enough fields, and else with a list of them.
    fn object(
        &mut self,
        short: &[Opcode],
        [heap, local]: [Opcode; 2],
        start: &[Operand<'static>],
        binding: &Binding,
    ) {
        let (list, fields) = (&mut SmallVec::new(), &binding.args[..]);
        let mut operands = SmallVec::<[_; 8]>::from_slice(start);
        let opcode = match short.get(fields.len().wrapping_sub(1)) {
            Some(&opcode) if binding.region.is_none() => {
                operands.extend(fields.iter().map(|&field| self.source(field)));
                opcode
            }
            _ => {
                *list = self.list(fields);
                operands.push(Operand::List(list));
                if binding.region.is_none() {
                    heap
                } else {
                    operands.insert(0, Small(self.confined.contains(&binding.var).into()));
                    local
                }
            }
        };
        self.compute(opcode, binding, &[], &operands);
    }
}
