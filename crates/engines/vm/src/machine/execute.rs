//! What each instruction does, under the contract of [`Cpu`].

#![allow(unsafe_op_in_unsafe_fn)]

use midspan_base::{
    BitCount, Boxed, EffectOp, Elements, FloatOp, FloatUnary, IntOp, IntType, Keys, NumType,
    OverflowOp, Shape, Width, single_from_bits, single_to_bits,
};
use midspan_heap::{FaultKind, Header, RegionMark, ThunkState, Word};

use super::apply::unpack;
use super::checks::{bad_access, fault, load_bytes, number, store_bytes, word, wrong_shape};
use super::cpu::{Cpu, Flow, Step};
use crate::bytecode::{Opcode, Outcomes};

impl<const CHECKED: bool, const QUICK: bool> Cpu<'_, CHECKED, QUICK> {
    /// Runs the instruction `OPCODE`, whose fields are at `pc`.
    #[inline(always)]
    pub(super) unsafe fn execute<const OPCODE: usize>(&mut self) -> Step<Flow> {
        // Only the optimiser drops the other arms from each copy. Without it, all opcodes share one.
        if cfg!(unoptimised) {
            self.execute_in::<0>(Opcode::PLAIN[OPCODE])
        } else {
            self.execute_in::<OPCODE>(Opcode::PLAIN[OPCODE])
        }
    }

    /// `COPY` is the number of `opcode`, unless the build is unoptimised.
    #[cfg_attr(not(unoptimised), inline(always))]
    unsafe fn execute_in<const COPY: usize>(&mut self, opcode: Opcode) -> Step<Flow> {
        // The result's register comes first, so it is read before the expression is evaluated.
        macro_rules! set {
            ($result:expr) => {{
                let to = self.place();
                *to = $result;
            }};
        }
        macro_rules! jump_if {
            ($taken:expr) => {{
                let taken = $taken;
                return Ok(self.branch(taken));
            }};
        }
        match if cfg!(unoptimised) { opcode } else { const { Opcode::PLAIN[COPY] } } {
            Opcode::Move => set!(self.reg()),
            Opcode::Move2 => {
                set!(self.reg());
                set!(self.reg());
            }
            Opcode::MoveFar => self.far().write(*self.far()),
            Opcode::Small => set!(Word(self.imm() as u64)),
            Opcode::Constant => set!(self.pc.read()),
            Opcode::LoadCell => set!(self.pc.read::<Word>().field(0)),
            Opcode::StoreCell => {
                let (cell, value) = (self.pc.read(), self.reg());
                self.heap.store(cell, 0, value);
            }

            Opcode::Add => set!(self.on_words(|a, b| a.wrapping_add(b).wrapping_sub(1))?),
            Opcode::Sub => set!(self.on_words(|a, b| a.wrapping_sub(b).wrapping_add(1))?),
            Opcode::And => set!(self.on_words(|a, b| a & b)?),
            Opcode::Or => set!(self.on_words(|a, b| a | b)?),
            Opcode::Xor => set!(self.on_words(|a, b| a ^ b | 1)?),
            Opcode::Mul => set!(self.on_ints(IntOp::Mul)?),
            Opcode::Div => set!(self.on_ints(IntOp::Div)?),
            Opcode::Rem => set!(self.on_ints(IntOp::Rem)?),
            Opcode::Shl => set!(self.on_ints(IntOp::Shl)?),
            Opcode::Shr => set!(self.on_ints(IntOp::Shr)?),
            Opcode::UShr => set!(self.on_ints(IntOp::UShr)?),
            Opcode::AddImm => set!(self.with_imm(IntOp::Add)?),
            Opcode::AndImm => set!(self.with_imm(IntOp::And)?),
            Opcode::MulImm => set!(self.with_imm(IntOp::Mul)?),
            Opcode::DivImm => set!(self.with_imm(IntOp::Div)?),
            Opcode::RemImm => set!(self.with_imm(IntOp::Rem)?),
            Opcode::ShlImm => set!(self.with_imm(IntOp::Shl)?),
            Opcode::ShrImm => set!(self.with_imm(IntOp::Shr)?),
            Opcode::UShrImm => set!(self.with_imm(IntOp::UShr)?),
            Opcode::Integer => set!({
                let (words, ty, op) =
                    (self.regs(), self.select(IntType::ALL), self.select(IntOp::ALL));
                self.integer(ty, op, words)?
            }),
            Opcode::Overflows => set!({
                let (words, ty, op) =
                    (self.regs(), self.select(IntType::ALL), self.select(OverflowOp::ALL));
                let [a, b] = self.numbers(ty.as_num(), words)?;
                Word::int(op.apply(ty, a, b).into())
            }),
            Opcode::SwapBytes => set!({
                let (a, ty) = (self.reg(), self.select(IntType::ALL));
                word(ty.as_num(), ty.swap_bytes(self.numbers(ty.as_num(), [a, a])?[0]))
            }),
            Opcode::CountBits => set!({
                let (a, ty, count) =
                    (self.reg(), self.select(IntType::ALL), self.select(BitCount::ALL));
                Word::int(count.apply(ty, self.numbers(ty.as_num(), [a, a])?[0]))
            }),
            Opcode::RoundToSingle => {
                set!(Word::float(FloatUnary::RoundToSingle.apply(self.reg().as_float())))
            }
            Opcode::SingleToBits => {
                set!(Word(single_to_bits(self.reg().as_float()) as u64))
            }
            Opcode::SingleFromBits => set!(Word::float(single_from_bits(self.reg().0 as i32))),
            Opcode::FloatAdd => set!(self.on_floats(FloatOp::Add)),
            Opcode::FloatSub => set!(self.on_floats(FloatOp::Sub)),
            Opcode::FloatMul => set!(self.on_floats(FloatOp::Mul)),
            Opcode::FloatDiv => set!(self.on_floats(FloatOp::Div)),
            Opcode::FloatNeg => set!(Word::float(FloatUnary::Neg.apply(self.reg().as_float()))),
            Opcode::FloatAbs => set!(Word::float(FloatUnary::Abs.apply(self.reg().as_float()))),
            Opcode::FloatSqrt => set!(Word::float(FloatUnary::Sqrt.apply(self.reg().as_float()))),
            Opcode::IntToFloat => set!(Word::float(self.int()? as f64)),
            Opcode::Convert => set!({
                let (a, from, into) =
                    (self.reg(), self.select(NumType::ALL), self.select(NumType::ALL));
                word(into, from.convert(into, self.numbers(from, [a, a])?[0]))
            }),
            Opcode::Compare => set!(Word::int(self.compare(|word| word.0 as i64).into())),
            Opcode::CompareUnsigned => set!(Word::int(self.compare(|word| word.0).into())),
            Opcode::CompareFloats => set!(Word::int(self.compare(Word::as_float).into())),
            Opcode::Order => set!(Word::int(self.signed().cmp(&self.signed()) as i64)),
            Opcode::OrderBytes => set!({
                let (a, b) = (self.object(Shape::Bytes)?, self.object(Shape::Bytes)?);
                Word::int((*a.bytes()).cmp(&*b.bytes()) as i64)
            }),
            Opcode::Is => set!(Word::int((self.reg().shape() == self.select(Shape::ALL)).into())),
            Opcode::HasCode => set!(Word::int(self.has_code()?.into())),
            Opcode::FindKey => set!({
                let (keys, key) = (self.reg(), self.int()?);
                self.check(|| keys.is(Shape::Bytes), || wrong_shape(Shape::Bytes, keys))?;
                self.find_key(keys, key)
            }),
            Opcode::FindKeyImm => set!({
                let (keys, key) = (self.object(Shape::Bytes)?, self.imm());
                self.find_key(keys, key)
            }),
            Opcode::Peek => set!({
                let value = self.reg();
                let is_done = !value.is_int() && value.header() == Header::thunk(ThunkState::Done);
                if is_done { value.field(0) } else { value }
            }),
            Opcode::Unbox => set!({
                let (boxed, shape) = (self.reg(), self.select(Shape::ALL));
                self.check(|| boxed.is(shape), || wrong_shape(shape, boxed))?;
                boxed.field(0)
            }),

            Opcode::Alloc1 => set!(self.make::<1>(false)?),
            Opcode::Alloc2 => set!(self.make::<2>(false)?),
            Opcode::Alloc3 => set!(self.make::<3>(false)?),
            Opcode::Alloc4 => set!(self.make::<4>(false)?),
            Opcode::Alloc5 => set!(self.make::<5>(false)?),
            Opcode::Closure1 => set!(self.make::<2>(true)?),
            Opcode::Closure2 => set!(self.make::<3>(true)?),
            Opcode::Closure3 => set!(self.make::<4>(true)?),
            Opcode::Alloc => set!(self.allocate_list(false, false)?),
            Opcode::AllocLocal => set!(self.allocate_list(false, true)?),
            Opcode::Closure => set!(self.allocate_list(true, false)?),
            Opcode::ClosureLocal => set!(self.allocate_list(true, true)?),
            Opcode::NewArray => set!({
                let (length, element, elements) =
                    (self.int()?, self.reg(), self.select(Elements::ALL));
                self.save();
                self.heap.new_array(elements, length, element, self.machine)?
            }),
            Opcode::NewBytes => set!({
                let length = self.int()?;
                self.save();
                self.heap.new_bytes(length, self.machine)?
            }),
            Opcode::Handler => set!({
                let distance = self.reg().0 as usize;
                self.machine.performed(distance)
            }),
            Opcode::BeginRegion => set!(self.heap.begin_region().0),
            Opcode::EndRegion => {
                let mark = RegionMark(self.reg());
                self.heap.end_region(mark);
            }

            Opcode::Tag => set!(Word::int(self.tag()?.into())),
            Opcode::Length => set!(Word::int(self.length()? as i64)),
            Opcode::BytesLength => {
                set!(Word::int(self.object(Shape::Bytes)?.header().byte_length() as i64))
            }
            Opcode::Field => set!({
                let (block, at) = (self.reg(), self.pc.read::<u32>());
                let present = || !block.is_int() && block.header().has_block_field(at);
                self.check(present, || bad_access(Shape::Block, block, Word::int(at.into())))?;
                block.field(at as usize)
            }),
            Opcode::FloatField => set!({
                let (array, at) = (self.reg(), Word::int(self.index() as i64));
                array.field(self.element(array, Shape::Floats, at)?)
            }),
            Opcode::Captured => set!({
                let (closure, at) = self.captured(|header, at| header.scanned().contains(&at))?;
                closure.field(at)
            }),
            Opcode::CapturedUnboxed => set!({
                let (closure, at) = self.captured(|header, at| at < header.scanned().start)?;
                closure.field(at)
            }),
            Opcode::SetField => {
                let words = [self.reg(), Word::int(self.index() as i64), self.reg()];
                self.store(words)?;
            }
            Opcode::SetCaptured => {
                let (closure, at) = self.captured(|header, at| {
                    header.scanned().contains(&at) && !header.is_partial()
                })?;
                let value = self.reg();
                self.heap.store(closure, at, value);
            }
            Opcode::Get => set!({
                let [array, at] = self.regs();
                array.field(self.element(array, Shape::Block, at)?)
            }),
            Opcode::GetFloat => set!({
                let [array, at] = self.regs();
                array.field(self.element(array, Shape::Floats, at)?)
            }),
            Opcode::GetEither => set!({
                let [array, at] = self.regs();
                if array.is(Shape::Floats) {
                    let float = array.field(self.element(array, Shape::Floats, at)?);
                    self.allocate(Header::boxed(Boxed::F64), [float])?
                } else {
                    array.field(self.element(array, Shape::Block, at)?)
                }
            }),
            Opcode::Set => {
                let words = self.regs();
                self.store(words)?;
            }
            Opcode::SetFloat => {
                let [array, at, float] = self.regs();
                array.init(self.element(array, Shape::Floats, at)?, float);
            }
            Opcode::SetEither => {
                let words @ [array, at, value] = self.regs();
                if array.is(Shape::Floats) {
                    self.check(
                        || value.is(Shape::BoxedF64),
                        || wrong_shape(Shape::BoxedF64, value),
                    )?;
                    array.init(self.element(array, Shape::Floats, at)?, value.field(0));
                } else {
                    self.store(words)?;
                }
            }
            Opcode::GetByte => set!({
                let [bytes, at] = self.regs();
                Word::int((*self.bytes(bytes, at, Width::U8)?).into())
            }),
            Opcode::SetByte => {
                let [bytes, at] = self.regs();
                *self.bytes(bytes, at, Width::U8)? = self.int()? as u8;
            }
            Opcode::GetBytes => set!({
                let ([bytes, at], width) = (self.regs(), self.select(Width::ALL));
                load_bytes(self.bytes(bytes, at, width)?, width)
            }),
            Opcode::SetBytes => {
                let ([bytes, at, stored], width) = (self.regs(), self.select(Width::ALL));
                let [stored, _] = self.numbers(width.int_type().as_num(), [stored, stored])?;
                store_bytes(self.bytes(bytes, at, width)?, width, stored);
            }
            Opcode::GetMemory => set!(load_bytes(self.reg().0 as _, self.select(Width::ALL))),
            Opcode::SetMemory => {
                let ([address, stored], width) = (self.regs(), self.select(Width::ALL));
                let [stored, _] = self.numbers(width.int_type().as_num(), [stored, stored])?;
                store_bytes(address.0 as _, width, stored);
            }
            Opcode::SetThunk => {
                let (thunk, value) = (self.object(Shape::Thunk)?, self.reg());
                thunk.set_header(Header::thunk(self.select(ThunkState::ALL)));
                self.heap.store(thunk, 0, value);
            }

            Opcode::Jump | Opcode::TailCall => self.pc = self.pc.target(),
            Opcode::IfEq => jump_if!(self.reg() == self.reg()),
            Opcode::IfNe => jump_if!(self.reg() != self.reg()),
            Opcode::IfLt => jump_if!(self.signed() < self.signed()),
            Opcode::IfLe => jump_if!(self.signed() <= self.signed()),
            Opcode::IfULt => jump_if!(self.reg().0 < self.reg().0),
            Opcode::IfULe => jump_if!(self.reg().0 <= self.reg().0),
            Opcode::IfEqImm => jump_if!(self.signed() == self.imm()),
            Opcode::IfNeImm => jump_if!(self.signed() != self.imm()),
            Opcode::IfLtImm => jump_if!(self.signed() < self.imm()),
            Opcode::IfGtImm => jump_if!(self.signed() > self.imm()),
            Opcode::IfULtImm => jump_if!(self.reg().0 < self.imm() as u64),
            Opcode::IfUGtImm => jump_if!(self.reg().0 > self.imm() as u64),
            Opcode::IfFloats => jump_if!(self.compare(Word::as_float)),
            Opcode::IfInt => jump_if!(self.reg().is_int()),
            Opcode::IfNotInt => jump_if!(!self.reg().is_int()),
            Opcode::IfIs => jump_if!(self.is()),
            Opcode::IfIsNot => jump_if!(!self.is()),
            Opcode::IfAddOverflows => jump_if!(self.overflows(OverflowOp::Add)?),
            Opcode::IfSubOverflows => jump_if!(self.overflows(OverflowOp::Sub)?),
            Opcode::IfMulOverflows => jump_if!(self.overflows(OverflowOp::Mul)?),
            Opcode::IfAddImmOverflows => jump_if!({
                let (a, step) = (self.reg(), self.imm());
                self.ints(a, a)?;
                (a.0 as i64).checked_add(2 * step).is_none()
            }),
            Opcode::IfTag => jump_if!(self.tag()? == self.pc.read::<u16>()),
            Opcode::IfNotTag => jump_if!(self.tag()? != self.pc.read::<u16>()),
            Opcode::IfNotCode => jump_if!(!self.has_code()?),
            Opcode::IfOutside => jump_if!(self.length()? as u64 <= self.reg().untag() as u64),
            Opcode::Switch => self.int().map(|int| self.switch(int))?,
            Opcode::SwitchTag => self.tag().map(|tag| self.switch(tag.into()))?,

            Opcode::Call1 => self.call::<1>(false)?,
            Opcode::Call2 => self.call::<2>(false)?,
            Opcode::Call3 => self.call::<3>(false)?,
            Opcode::Call4 => self.call::<4>(false)?,
            Opcode::Call5 => self.call::<5>(false)?,
            Opcode::Call => {
                let (entry, _) = (self.pc.target(), self.pass_list());
                self.push_frame();
                self.reserve(0)?;
                self.pc = entry;
            }
            Opcode::TailCall1 => self.call::<1>(true)?,
            Opcode::TailCall2 => self.call::<2>(true)?,
            Opcode::TailCall3 => self.call::<3>(true)?,
            Opcode::TailCall4 => self.call::<4>(true)?,
            Opcode::Apply1 => self.apply::<2>(false)?,
            Opcode::Apply2 => self.apply::<3>(false)?,
            Opcode::Apply3 => self.apply::<4>(false)?,
            Opcode::Apply => {
                let (signature, words) = (self.pc.read(), self.pass_list());
                self.push_frame();
                self.reserve(0)?;
                self.enter(*self.fp.add(words.len() - 1), signature)?;
            }
            Opcode::TailApply1 => self.apply::<2>(true)?,
            Opcode::TailApply2 => self.apply::<3>(true)?,
            Opcode::TailApply3 => self.apply::<4>(true)?,
            Opcode::TailApply => {
                let (signature, callee) = (self.pc.read(), self.reg());
                self.enter(callee, signature)?;
            }
            Opcode::Host => self.call_host()?,
            Opcode::Force => self.force(false)?,
            Opcode::TailForce => self.force(true)?,
            Opcode::Effect => {
                let (op, _) = (self.select(EffectOp::ALL), self.pass_list());
                self.push_frame();
                self.outside(|machine, heap| super::apply::effect(machine, heap, op))?;
            }
            Opcode::TailEffect => {
                let op = self.select(EffectOp::ALL);
                self.outside(|machine, heap| super::apply::effect(machine, heap, op))?;
            }
            Opcode::Unpack => {
                let given = self.pc.read::<u16>().into();
                self.pc = unpack(self.fp, given);
            }
            Opcode::Resume => {
                let [waiting, callee] = self.regs();
                self.instead(|core, heap| core.resume(heap, callee, waiting))?;
            }
            Opcode::Reserve => {
                let words = self.index();
                self.reserve(words)?;
                let stack = &mut self.machine.fiber.stack;
                stack.reach = stack.reach.max(words);
            }

            Opcode::Return => {
                let result = self.reg();
                self.give_back(result);
            }
            Opcode::ReturnSmall => {
                let result = Word(self.imm() as u64);
                self.give_back(result);
            }
            Opcode::ReturnMany => {
                self.machine.engine.results.reserve({ self.pc }.read::<u32>() as usize);
                let results = self.machine.engine.results.as_mut_ptr();
                self.gather(results);
                (self.fp, self.pc) = super::stack::caller(self.fp);
            }
            Opcode::Results => {
                let results = self.machine.engine.results.as_ptr();
                (0..self.index()).for_each(|at| self.far().write_volatile(*results.add(at)));
            }
            Opcode::Raise => self.raise(false)?,
            Opcode::Reraise => self.raise(true)?,
            Opcode::Catch => set!(self.machine.trace.exception),
            Opcode::Invalid => {
                let message = self.imm();
                self.slowly()?;
                return Err(self.machine.images.invalid(self.pc.address(), message).into());
            }
            Opcode::NoCase => return self.fail(|| fault(FaultKind::NoCase)),
            Opcode::Halt => return Ok(Flow::Halted),
            _ => unreachable!("a run is executed one instruction at a time"),
        }
        Ok(Flow::Next)
    }

    /// An operation that works on tagged ints as they are.
    #[inline(always)]
    unsafe fn on_words(&mut self, operation: impl FnOnce(u64, u64) -> u64) -> Step<Word> {
        let [a, b] = self.regs();
        self.ints(a, b).map(|()| Word(operation(a.0, b.0)))
    }

    #[inline(always)]
    unsafe fn on_ints(&mut self, op: IntOp) -> Step<Word> {
        let words = self.regs();
        self.integer(IntType::Int, op, words)
    }

    #[inline(always)]
    unsafe fn with_imm(&mut self, op: IntOp) -> Step<Word> {
        let (a, b) = (self.reg(), self.imm());
        match op {
            IntOp::Add => self.ints(a, a).map(|()| Word(a.0.wrapping_add_signed(2 * b))),
            IntOp::And => self.ints(a, a).map(|()| Word(a.0 & Word::int(b).0)),
            // The divisor is positive, which spares the test for an overflow.
            IntOp::Div | IntOp::Rem => {
                self.integer(IntType::Int, op, [a, Word::int((b as u32).into())])
            }
            _ => self.integer(IntType::Int, op, [a, Word::int(b)]),
        }
    }

    /// An int overflows 63 bits just when its word overflows 64.
    #[inline(always)]
    unsafe fn overflows(&mut self, op: OverflowOp) -> Step<bool> {
        let [a, b] = self.regs();
        self.ints(a, b)?;
        let (word, twice) = (a.0 as i64, (b.0 as i64).wrapping_sub(1));
        Ok(match op {
            OverflowOp::Add => word.checked_add(twice).is_none(),
            OverflowOp::Sub => word.checked_sub(twice).is_none(),
            _ => op.apply(IntType::Int, a.untag(), b.untag()),
        })
    }

    /// Whether a register holds an object of the shape whose code follows.
    #[inline(always)]
    unsafe fn is(&mut self) -> bool {
        let (value, code) = (self.reg(), self.pc.read::<u16>());
        !value.is_int() && value.header().0 >> Header::SHAPE_SHIFT == u64::from(code)
    }

    #[inline(always)]
    unsafe fn find_key(&mut self, keys: Word, key: i64) -> Word {
        let cache = &mut *self.pc.read::<Word>().address().cast::<usize>();
        let entries = Keys::new(std::slice::from_raw_parts(
            keys.slot(0).cast(),
            keys.header().fields() * size_of::<Word>(),
        ));
        if entries.get(*cache).is_some_and(|entry| i64::from(entry.key.0) == key) {
            return Word::int(*cache as i64 + 1);
        }
        let field = entries.find(key);
        *cache = field.checked_sub(1).unwrap_or(*cache);
        Word::int(field as i64)
    }

    #[inline(always)]
    unsafe fn on_floats(&mut self, op: FloatOp) -> Word {
        let [a, b] = self.regs().map(Word::as_float);
        Word::float(op.apply(a, b))
    }

    #[inline(always)]
    unsafe fn numbers(&mut self, ty: NumType, words @ [a, b]: [Word; 2]) -> Step<[i64; 2]> {
        if ty == NumType::Int {
            self.ints(a, b)?;
        }
        Ok(words.map(|word| number(ty, word)))
    }

    #[inline(always)]
    unsafe fn compare<T: PartialOrd>(&mut self, number: impl Fn(Word) -> T) -> bool {
        let [a, b] = self.regs();
        Outcomes(self.pc.read()).test(number(a), number(b))
    }

    /// An object of a header and `N` fields: registers, after a code pointer if it is a `closure`.
    #[inline(always)]
    unsafe fn make<const N: usize>(&mut self, closure: bool) -> Step<Word> {
        let (header, mut fields) = (Header(self.pc.read()), [Word::UNIT; N]);
        for (at, field) in fields.iter_mut().enumerate() {
            *field = if closure && at == 0 { self.pc.target().to_word() } else { self.reg() };
        }
        self.allocate(header, fields)
    }

    #[inline(always)]
    unsafe fn store(&mut self, [block, index, value]: [Word; 3]) -> Step {
        let index = self.element(block, Shape::Block, index)?;
        self.heap.store(block, index, value);
        Ok(())
    }
}
