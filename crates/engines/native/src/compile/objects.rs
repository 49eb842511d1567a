//! Translates each binding. Reading and changing objects is here; the rest is handed on.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};
use midspan_base::{Boxed, Comparison, Elements, Literal, NumType, Prim, Shape};
use midspan_exec::{Chain, Fiber};
use midspan_flambda::{Binding, Code, Op, Simple};
use midspan_heap::{Header, Heap, ThunkState, Word};

use super::body::Body;
use super::emitter::{Emitter, MEMORY, Purpose, Safepoint, WORD, type_of};
use super::slots::SlotSet;
use super::values::Operand;
use super::{Routine, Target};
use crate::Native;
use crate::convention::{Context, Service};

/// A base and an offset. It does not outlast a collection.
pub(super) type Address = (Value, i32);

impl Emitter {
    /// The header of any value. An int's is of no shape.
    pub(super) fn header(&mut self, value: Value) -> Value {
        let context = self.context();
        let none = self.ins().iadd_imm_s(context, offset_of!(Context, no_header) as i64);
        let is_int = self.is_int(value);
        let object = self.ins().select(is_int, none, value);
        self.load(I64, object, 0)
    }

    pub(super) fn is_shape(&mut self, header: Value, shape: Shape) -> Value {
        let code = self.ins().ushr_imm_s(header, i64::from(Header::SHAPE_SHIFT));
        self.ins().icmp_imm_s(IntCC::Equal, code, Header::shape_code(shape) as i64)
    }

    pub(super) fn tag_of(&mut self, object: Value) -> Value {
        self.ins().uload16(I64, MEMORY, object, Header::TAG_SHIFT as i32 / 8)
    }

    /// The number of an object's fields.
    pub(super) fn fields(&mut self, object: Value) -> Value {
        self.ins().uload32(MEMORY, object, Header::SIZE_SHIFT as i32 / 8)
    }

    fn offset(&mut self, base: Value, bytes: i64) -> Address {
        i32::try_from(bytes)
            .map_or_else(|_| (self.ins().iadd_imm_s(base, bytes), 0), |near| (base, near))
    }

    fn field(&mut self, object: Value, index: i64) -> Address {
        self.offset(object, index.wrapping_add(1).wrapping_mul(WORD.into()))
    }

    fn load_at(&mut self, ty: Type, (base, offset): Address) -> Value {
        self.load(ty, base, offset)
    }

    /// Stores `value` in a field of `object`, with the barrier of `Heap::store`.
    pub(super) fn store_with_barrier(
        &mut self,
        object: Value,
        (base, offset): Address,
        value: Value,
        purpose: Purpose,
    ) {
        let (done, layout) = (self.new_block(), Heap::LAYOUT);
        let is_int = self.is_int(value);
        self.leave_if(is_int, done);
        let leave_if = |this: &mut Self, word, comparison, [start, bytes]: [Value; 2], to| {
            let offset = this.ins().isub(word, start);
            let holds = this.ins().icmp(comparison, offset, bytes);
            this.leave_if(holds, to);
        };
        let watched = [
            offset_of!(Context, nursery.watched_start),
            offset_of!(Context, nursery.watched_bytes),
        ];
        let watched = watched.map(|at| self.load_context(at));
        leave_if(self, value, IntCC::UnsignedGreaterThanOrEqual, watched, done);
        let heap = self.heap();
        let nursery =
            [layout.nursery_start, layout.nursery_bytes].map(|at| self.load(I64, heap, at));
        leave_if(self, object, IntCC::UnsignedLessThan, nursery, done);

        let (remember, full) = (self.cold_block(), self.cold_block());
        let before = self.load(I64, base, offset);
        let was_int = self.is_int(before);
        self.leave_if(was_int, remember);
        leave_if(self, before, IntCC::UnsignedGreaterThanOrEqual, nursery, remember);
        self.jump(done, &[]);

        self.block = remember;
        let was_cold = std::mem::replace(&mut self.cold, true);
        let header = self.load(I64, object, 0);
        let is_local = self.ins().band_imm_s(header, Header::LOCAL as i64);
        self.leave_if(is_local, done);
        let field = self.ins().iadd_imm_s(base, i64::from(offset));
        let [top, limit] =
            [layout.remembered_top, layout.remembered_limit].map(|at| self.load(I64, heap, at));
        let is_full = self.ins().icmp(IntCC::Equal, top, limit);
        self.leave_if(is_full, full);
        self.store(field, top, 0);
        let next = self.ins().iadd_imm_s(top, i64::from(WORD));
        self.store(next, heap, layout.remembered_top);
        self.jump(done, &[]);

        self.block = full;
        self.interlude(Service::Remember, &[field], Safepoint::dead(purpose));
        self.jump(done, &[]);
        (self.block, self.cold) = (done, was_cold);
        self.store(value, base, offset);
    }
}

impl Body<'_> {
    /// The result of `binding`. These slots are live before it, and must outlast it.
    pub(super) fn operation(
        &mut self,
        binding: &Binding,
        before: SlotSet,
        after: SlotSet,
    ) -> Operand {
        if let Some(header) = self.header_of(binding) {
            return self.object(binding, header, before).into();
        }
        let args = &binding.args[..];
        match binding.op {
            Op::Prim(prim) => return self.prim(prim, binding, after),
            Op::BeginRegion => return self.begin_region().into(),
            Op::Handler => return self.handler(args[0]).into(),
            Op::Peek => return self.peek(args[0]).into(),
            Op::Load(cell) => return self.get_field(I64, Simple::Symbol(cell), 0),
            Op::Word(index, kind) => {
                return self.get_field(type_of(kind), args[0], i64::from(index) + 1);
            }
            Op::HasCode(code) => return self.has_code(args[0], code),
            Op::EndRegion => {
                let mark = self.word(args[0]);
                self.end_region(mark, binding.origin);
            }
            Op::InitThunk => {
                let thunk = self.word(args[0]);
                self.out.set_header(thunk, Header::thunk(ThunkState::Pending));
                self.set_field(args[0], 0, binding);
            }
            Op::Store(cell) => self.set_field(Simple::Symbol(cell), 0, binding),
            Op::InitWord(index) => self.set_field(args[0], i64::from(index) + 1, binding),
            Op::Variable(_) | Op::Read(_) => return self.operand(args[0]),
            Op::Write => {
                let word = self.operand(args[1]);
                self.define(args[0].as_var().expect("the program is valid"), word);
            }
            Op::MakeThunk(_) | Op::Record(_) | Op::Environment => unreachable!("it has a header"),
            Op::Closures(_) | Op::Sibling(..) | Op::Slot(..) => {
                unreachable!("closures are lowered")
            }
        }
        self.out.constant(Word::UNIT.0).into()
    }

    /// The function for effects of the handler that has `distance` others inside it.
    fn handler(&mut self, distance: Simple) -> Value {
        let chain = self.out.load_context(offset_of!(Context, lent.chain));
        let mut place = self.out.ins().iadd_imm_s(chain, offset_of!(Chain, running) as i64);
        if distance != Simple::Literal(Literal::I64(0)) {
            let (distance, out) = (self.word(distance), &mut self.out);
            let [parents, count] = [offset_of!(Chain, parents), offset_of!(Chain, count)]
                .map(|offset| out.load(I64, chain, offset));
            let distance = out.ins().umin(distance, count);
            let index = out.ins().isub(count, distance);
            let offset = out.ins().imul_imm_s(index, size_of::<usize>() as i64);
            let parent = out.ins().iadd(parents, offset);
            place = out.ins().select(distance, parent, place);
        }
        let fiber = self.out.load(I64, place, 0);
        self.out.load(I64, fiber, Fiber::<Native>::PERFORMED)
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn prim(&mut self, prim: Prim, binding: &Binding, live: SlotSet) -> Operand {
        let args = &binding.args[..];
        match prim {
            Prim::Int(ty, op) => self.integer(ty, op, args[0], args[1]),
            Prim::Overflows(ty, op) => self.overflows(ty, op, args[0], args[1]),
            Prim::Order(_) => self.order_integers(args[0], args[1]),
            Prim::SwapBytes(ty) => self.swap_bytes(ty, args[0]),
            Prim::Float(op) => self.float(op, args[0], args[1]),
            Prim::FloatUnary(op) => self.float_unary(op, args[0]),
            Prim::Compare(ty, comparison) => self.compare(ty, comparison, args[0], args[1]),
            Prim::Same => self.compare(NumType::Int, Comparison::Eq, args[0], args[1]),
            Prim::Convert(from, to) => self.convert(from, to, args[0]),
            Prim::CountBits(ty, count) => self.count_bits(ty, count, args[0]),
            Prim::SingleToBits => self.single_to_bits(args[0]),
            Prim::SingleFromBits => self.single_of_bits(args[0]),
            Prim::FloatToBits => self.reinterpret(I64, args[0]),
            Prim::FloatFromBits => self.reinterpret(F64, args[0]),
            Prim::Opaque(_) => self.word(args[0]).into(),
            Prim::Unbox(boxed) => self.get_field(type_of(boxed.kind()), args[0], 0),
            Prim::Field(index, _) => self.get_field(I64, args[0], index.into()),
            Prim::Is(shape) => self.is(shape, args[0]),
            Prim::Tag => self.in_header(Emitter::tag_of, args[0]),
            Prim::Length => self.in_header(Emitter::fields, args[0]),
            Prim::BytesLength => self.in_header(Emitter::byte_length, args[0]),
            Prim::Get(Elements::Either, _) => self.get_either(binding, live),
            Prim::Get(elements @ (Elements::Values | Elements::Floats), _) => {
                let (_, element) = self.element(args);
                self.out.load_at(type_of(elements.kind()), element).into()
            }
            Prim::BytesGet(width) => {
                let address = self.byte(args);
                self.get_bytes(width, address)
            }
            Prim::MemoryGet(width) => {
                let address = self.word(args[0]);
                self.get_bytes(width, (address, 0))
            }
            Prim::NewArray(elements) => self.ask(Service::new_array(elements), binding, live),
            Prim::NewBytes => self.ask(Service::NewBytes, binding, live),
            Prim::FindKey => self.find_key(binding),
            Prim::BytesOrder => self.order_bytes(args),
            Prim::SetField(index) => self.effect(|it| it.set_field(args[0], index.into(), binding)),
            Prim::Set(elements) => self.effect(|it| it.set_element(elements, binding)),
            Prim::BytesSet(width) => self.effect(|it| {
                let address = it.byte(args);
                it.set_bytes(width, address, args[2]);
            }),
            Prim::MemorySet(width) => self.effect(|it| {
                let address = it.word(args[0]);
                it.set_bytes(width, (address, 0), args[1]);
            }),
            Prim::Box(_) | Prim::MakeBlock(..) | Prim::MakeFloats(_) => {
                unreachable!("it has a header")
            }
        }
    }

    /// Does a store, whose result is 0.
    fn effect(&mut self, store: impl FnOnce(&mut Self)) -> Operand {
        store(self);
        self.out.constant(Word::UNIT.0).into()
    }

    /// Has Rust do the operation.
    fn ask(&mut self, service: Service, binding: &Binding, live: SlotSet) -> Operand {
        let mut args = self.words(&binding.args);
        for arg in &mut args {
            if self.out.type_of(*arg) == F64 {
                *arg = self.out.ins().bitcast(I64, MemFlagsData::new(), *arg);
            }
        }
        let safepoint = self.before_call(live, binding.origin);
        self.out.service(service, &args, safepoint).into()
    }

    fn is(&mut self, shape: Shape, value: Simple) -> Operand {
        let value = self.word(value);
        let truth = if shape == Shape::Int {
            self.out.is_int(value)
        } else {
            let header = self.out.header(value);
            self.out.is_shape(header, shape)
        };
        self.boolean(truth)
    }

    fn has_code(&mut self, closure: Simple, code: Code) -> Operand {
        let found = self.get_field(I64, closure, 0).word;
        let expected = self.out.code(Target::Routine(Routine::Function(code)));
        let truth = self.out.ins().icmp(IntCC::Equal, found, expected);
        self.boolean(truth)
    }

    fn in_header(&mut self, read: fn(&mut Emitter, Value) -> Value, object: Simple) -> Operand {
        let object = self.word(object);
        let number = read(&mut self.out, object);
        self.small(number)
    }

    fn get_field(&mut self, ty: Type, object: Simple, index: i64) -> Operand {
        let object = self.word(object);
        let field = self.out.field(object, index);
        self.out.load_at(ty, field).into()
    }

    fn set_field(&mut self, object: Simple, index: i64, binding: &Binding) {
        let object = self.word(object);
        let field = self.out.field(object, index);
        self.set(object, field, binding);
    }

    /// Stores the last operand of `binding`.
    fn set(&mut self, object: Value, field: Address, binding: &Binding) {
        let stored = binding.args[binding.args.len() - 1];
        let value = self.word(stored);
        if stored.as_var().is_some_and(|var| self.slots.is_root[var]) {
            self.out.store_with_barrier(object, field, value, Purpose::Source(binding.origin));
        } else {
            self.out.store(value, field.0, field.1);
        }
    }

    /// An array and the address of an element, from the first two operands.
    fn element(&mut self, args: &[Simple]) -> (Value, Address) {
        let array = self.word(args[0]);
        if let Simple::Literal(index) = args[1] {
            return (array, self.out.field(array, index.bits()));
        }
        // A tagged index is twice the number and one.
        let index = self.word(args[1]);
        let scaled = self.out.ins().ishl_imm_s(index, i64::from(WORD.ilog2()) - 1);
        (array, (self.out.ins().iadd(array, scaled), WORD / 2))
    }

    /// Goes on if `array` is a block, and gives the block where it is a float array.
    fn if_floats(&mut self, array: Value) -> cranelift_codegen::ir::Block {
        let (header, floats) = (self.out.load(I64, array, 0), self.out.cold_block());
        let is_floats = self.out.ins().icmp_imm_s(IntCC::SignedLessThan, header, 0);
        self.out.leave_if(is_floats, floats);
        floats
    }

    fn get_either(&mut self, binding: &Binding, live: SlotSet) -> Operand {
        let (array, element) = self.element(&binding.args);
        let word = self.out.load_at(I64, element);
        let floats = self.if_floats(array);
        let plain = self.edge([word.into()]);
        self.out.block = floats;
        let was_cold = std::mem::replace(&mut self.out.cold, true);
        let header = Header::boxed(Boxed::F64);
        let boxed = self.take_nursery(header.words(), live, binding.origin);
        self.out.set_header(boxed, header);
        self.out.store(word, boxed, WORD);
        self.out.cold = was_cold;
        let boxed = self.edge([boxed.into()]);
        self.merge(vec![plain, boxed], live)[0]
    }

    fn set_element(&mut self, elements: Elements, binding: &Binding) {
        let (array, element) = self.element(&binding.args);
        match elements {
            Elements::Values | Elements::Floats => return self.set(array, element, binding),
            Elements::Either => {}
        }
        let value = self.word(binding.args[2]);
        let (floats, done) = (self.if_floats(array), self.out.new_block());
        self.set(array, element, binding);
        self.out.jump(done, &[]);
        self.out.block = floats;
        let number = self.out.load(I64, value, WORD);
        self.out.store(number, element.0, element.1);
        self.out.jump(done, &[]);
        self.out.block = done;
    }
}
