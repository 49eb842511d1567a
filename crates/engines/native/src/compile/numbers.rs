//! Arithmetic, as `midspan_base` defines it. Ints are worked on with their tags where that is shorter.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, InstructionData, MemFlagsData, Opcode, Type, Value};
use midspan_base::{
    BitCount, Comparison, FloatOp, FloatUnary, IntOp, IntType, NumType, OverflowOp,
};
use midspan_flambda::Simple;

use super::body::Body;
use super::emitter::Emitter;
use super::values::{Form, Operand};

fn literal(simple: Simple) -> Option<i64> {
    if let Simple::Literal(literal) = simple { Some(literal.bits()) } else { None }
}

fn conditions(comparison: Comparison) -> (IntCC, FloatCC) {
    match comparison {
        Comparison::Eq => (IntCC::Equal, FloatCC::Equal),
        Comparison::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
        Comparison::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
        Comparison::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Comparison::Gt => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Comparison::Ge => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        Comparison::ULt => (IntCC::UnsignedLessThan, FloatCC::UnorderedOrLessThan),
        Comparison::ULe => (IntCC::UnsignedLessThanOrEqual, FloatCC::UnorderedOrLessThanOrEqual),
        Comparison::UGt => (IntCC::UnsignedGreaterThan, FloatCC::UnorderedOrGreaterThan),
        Comparison::UGe => {
            (IntCC::UnsignedGreaterThanOrEqual, FloatCC::UnorderedOrGreaterThanOrEqual)
        }
    }
}

impl Emitter {
    /// The opposite of a comparison of integers.
    pub(super) fn negation(&mut self, truth: Value) -> Option<Value> {
        let dfg = &self.clif.function.dfg;
        let InstructionData::IntCompare { cond, args: [a, b], .. } =
            dfg.insts[dfg.value_def(truth).inst()?]
        else {
            return None;
        };
        Some(self.ins().icmp(cond.complement(), a, b))
    }

    /// `word` as the sum of another word and a constant, if it was made so.
    fn without_offset(&self, word: Value) -> (Value, i64) {
        let dfg = &self.clif.function.dfg;
        let made = |value| Some(dfg.insts[dfg.value_def(value).inst()?]);
        match made(word) {
            Some(InstructionData::Binary { opcode: Opcode::Iadd, args: [base, offset] })
                if let Some(InstructionData::UnaryImm { imm, .. }) = made(offset) =>
            {
                (base, imm.bits())
            }
            _ => (word, 0),
        }
    }

    /// `word + offset`. In a chain of operations on ints, the offsets for their tags are added once.
    fn plus(&mut self, word: Value, offset: i64) -> Value {
        let (base, earlier) = self.without_offset(word);
        match offset.wrapping_add(earlier) {
            0 => base,
            sum => self.ins().iadd_imm_s(base, sum),
        }
    }

    /// The low half of `number`, sign-extended.
    pub(super) fn wrap_i32(&mut self, number: Value) -> Value {
        let low = self.ins().ireduce(I32, number);
        self.ins().sextend(I64, low)
    }

    /// The quotient of `number`, which fits in 63 bits, by a positive constant.
    ///
    /// It multiplies by a reciprocal (Granlund and Montgomery, "Division by Invariant Integers using
    /// Multiplication", 1994), for which the spare bit leaves room in one word.
    fn divide(&mut self, number: Value, divisor: u64) -> Value {
        let bits = i64::from(divisor.next_power_of_two().ilog2());
        if bits == 0 {
            return number;
        }
        let sign = self.ins().sshr_imm_s(number, 63);
        if divisor.is_power_of_two() {
            let bias = self.ins().ushr_imm_s(sign, 64 - bits);
            let biased = self.ins().iadd(number, bias);
            return self.ins().sshr_imm_s(biased, bits);
        }
        let reciprocal = self.constant(((1u128 << (62 + bits)) / u128::from(divisor)) as u64 + 1);
        let high = self.ins().smulhi(number, reciprocal);
        let floor = self.ins().sshr_imm_s(high, bits - 2);
        self.ins().isub(floor, sign)
    }

    /// Many processors divide 32-bit numbers several times as fast, so this does that when both fit.
    fn divide_by_variable(&mut self, op: IntOp, dividend: Value, divisor: Value) -> Value {
        let (wide, join) = (self.cold_block(), self.new_block());
        let either = self.ins().bor(dividend, divisor);
        let high = self.ins().ushr_imm_s(either, 32);
        self.leave_if(high, wide);
        let [a, b] = [dividend, divisor].map(|number| self.ins().ireduce(I32, number));
        let result = self.plain(if op == IntOp::Div { IntOp::UDiv } else { IntOp::URem }, a, b);
        let result = self.ins().uextend(I64, result);
        self.jump(join, &[result]);
        self.block = wide;
        let result = self.plain(op, dividend, divisor);
        self.jump(join, &[result]);
        self.block = join;
        self.param(join, I64)
    }

    /// An operation as the processor does it, on two numbers of one type.
    fn plain(&mut self, op: IntOp, a: Value, b: Value) -> Value {
        let ins = self.ins();
        match op {
            IntOp::Add => ins.iadd(a, b),
            IntOp::Sub => ins.isub(a, b),
            IntOp::Mul => ins.imul(a, b),
            IntOp::Div => ins.sdiv(a, b),
            IntOp::Rem => ins.srem(a, b),
            IntOp::UDiv => ins.udiv(a, b),
            IntOp::URem => ins.urem(a, b),
            IntOp::And => ins.band(a, b),
            IntOp::Or => ins.bor(a, b),
            IntOp::Xor => ins.bxor(a, b),
            IntOp::Shl => ins.ishl(a, b),
            IntOp::Shr => ins.sshr(a, b),
            IntOp::UShr => ins.ushr(a, b),
        }
    }
}

impl Body<'_> {
    pub(super) fn integer(&mut self, ty: IntType, op: IntOp, a: Simple, b: Simple) -> Operand {
        match (ty, op) {
            (_, IntOp::Div | IntOp::Rem) => self.division(ty, op, a, b),
            (IntType::Int, _) if op.commutes() && literal(a).is_some() => {
                self.tagged(op, b, a).into()
            }
            (IntType::Int, _) => self.tagged(op, a, b).into(),
            (IntType::I32 | IntType::I64, _) => self.unboxed(ty, op, a, b).into(),
        }
    }

    pub(super) fn order_integers(&mut self, a: Simple, b: Simple) -> Operand {
        let (a, b) = (self.word(a), self.word(b));
        self.order(IntCC::SignedGreaterThan, a, b)
    }

    /// The int -1, 0 or 1, where `greater` is the comparison that gives 1.
    pub(super) fn order(&mut self, greater: IntCC, a: Value, b: Value) -> Operand {
        let [above, below] = [(a, b), (b, a)].map(|(a, b)| self.out.ins().icmp(greater, a, b));
        let order = self.out.ins().isub(above, below);
        let order = self.out.ins().sextend(I64, order);
        self.small(order)
    }

    pub(super) fn float(&mut self, op: FloatOp, a: Simple, b: Simple) -> Operand {
        let (a, b) = (self.word(a), self.word(b));
        let a = match op {
            // Cranelift exchanges the operands if the first is a load, which would pick the other
            // of two NaNs. This cast hides the load, and makes no instruction.
            FloatOp::Add | FloatOp::Mul => self.out.ins().bitcast(F64, MemFlagsData::new(), a),
            FloatOp::Sub | FloatOp::Div => a,
        };
        let ins = self.out.ins();
        match op {
            FloatOp::Add => ins.fadd(a, b).into(),
            FloatOp::Sub => ins.fsub(a, b).into(),
            FloatOp::Mul => ins.fmul(a, b).into(),
            FloatOp::Div => ins.fdiv(a, b).into(),
        }
    }

    pub(super) fn float_unary(&mut self, op: FloatUnary, a: Simple) -> Operand {
        let (a, ins) = (self.word(a), self.out.ins());
        match op {
            FloatUnary::Neg => ins.fneg(a).into(),
            FloatUnary::Abs => ins.fabs(a).into(),
            FloatUnary::Sqrt => ins.sqrt(a).into(),
            FloatUnary::RoundToSingle => {
                let single = ins.fdemote(F32, a);
                self.out.ins().fpromote(F64, single).into()
            }
        }
    }

    pub(super) fn single_to_bits(&mut self, a: Simple) -> Operand {
        let (a, out) = (self.word(a), &mut self.out);
        let single = out.ins().fdemote(F32, a);
        let bits = out.ins().bitcast(I32, MemFlagsData::new(), single);
        out.ins().sextend(I64, bits).into()
    }

    pub(super) fn single_of_bits(&mut self, a: Simple) -> Operand {
        let (a, out) = (self.word(a), &mut self.out);
        let bits = out.ins().ireduce(I32, a);
        let single = out.ins().bitcast(F32, MemFlagsData::new(), bits);
        out.ins().fpromote(F64, single).into()
    }

    pub(super) fn count_bits(&mut self, ty: IntType, count: BitCount, a: Simple) -> Operand {
        let (number, out, mask) = (self.number(ty, a), &mut self.out, ty.unsigned(-1) as i64);
        // For trailing zeros, the spare bits are ones, which ends the count at the width.
        let bits = match count {
            BitCount::TrailingZeros => out.ins().bor_imm_s(number, !mask),
            BitCount::Ones | BitCount::LeadingZeros => out.ins().band_imm_s(number, mask),
        };
        let total = match count {
            BitCount::Ones => out.ins().popcnt(bits),
            BitCount::TrailingZeros => out.ins().ctz(bits),
            BitCount::LeadingZeros => {
                let zeros = out.ins().clz(bits);
                out.ins().iadd_imm_s(zeros, i64::from(ty.bits()) - 64)
            }
        };
        self.small(total)
    }

    /// The bits of `a`, as a word of type `ty`.
    pub(super) fn reinterpret(&mut self, ty: Type, a: Simple) -> Operand {
        let a = self.word(a);
        self.out.ins().bitcast(ty, MemFlagsData::new(), a).into()
    }

    /// An integer of type `ty`, untagged and sign-extended.
    pub(super) fn number(&mut self, ty: IntType, simple: Simple) -> Value {
        if ty == IntType::Int { self.untagged(simple) } else { self.word(simple) }
    }

    /// The integer of type `ty` that `number` wraps to.
    fn wrapped(&mut self, ty: IntType, number: Value) -> Value {
        match ty {
            IntType::Int => self.tag(number),
            IntType::I32 => self.out.wrap_i32(number),
            IntType::I64 => number,
        }
    }

    /// Twice the number in an int.
    fn doubled(&mut self, simple: Simple) -> Value {
        if let Some(number) = literal(simple) {
            return self.out.constant((number as u64) << 1);
        }
        let word = self.word(simple);
        self.out.plus(word, -1)
    }

    /// The 63 bits of an int, as an unsigned number.
    fn unsigned(&mut self, simple: Simple) -> Value {
        let word = self.word(simple);
        self.out.ins().ushr_imm_s(word, 1)
    }

    fn tagged(&mut self, op: IntOp, a: Simple, b: Simple) -> Value {
        let (a, b, then_add) = match (op, literal(b)) {
            (IntOp::Add | IntOp::Sub, Some(number)) => {
                let (a, step) = (self.word(a), if op == IntOp::Add { 2 } else { -2 });
                return self.out.plus(a, number.wrapping_mul(step));
            }
            (IntOp::Add | IntOp::Sub, None) => {
                let [(a, first), (b, second)] =
                    [self.word(a), self.word(b)].map(|word| self.out.without_offset(word));
                let second = second.wrapping_sub(1);
                let second = if op == IntOp::Add { second } else { second.wrapping_neg() };
                (a, b, first.wrapping_add(second))
            }
            (IntOp::Mul, Some(number @ 1..)) if number.count_ones() == 1 => {
                let word = self.word(a);
                let shifted = self.out.ins().ishl_imm_s(word, i64::from(number.ilog2()));
                return self.out.ins().iadd_imm_s(shifted, 1 - number);
            }
            (IntOp::Shl, Some(count @ 0..31)) => {
                return self.tagged(IntOp::Mul, a, Simple::int(1 << count));
            }
            (IntOp::Mul, Some(number)) => (self.word(a), self.untagged(b), 1 - number),
            (IntOp::Mul | IntOp::Shl, _) => (self.doubled(a), self.untagged(b), 1),
            (IntOp::And | IntOp::Or, _) => (self.word(a), self.word(b), 0),
            (IntOp::Xor, _) => (self.word(a), self.doubled(b), 0),
            (IntOp::Shr | IntOp::UShr, _) => {
                let (a, count) = (self.word(a), self.untagged(b));
                let shifted = self.out.plain(op, a, count);
                return self.out.ins().bor_imm_s(shifted, 1);
            }
            (IntOp::UDiv | IntOp::URem, _) => {
                let (a, b) = (self.unsigned(a), self.unsigned(b));
                let result = self.out.plain(op, a, b);
                return self.tag(result);
            }
            (IntOp::Div | IntOp::Rem, _) => unreachable!("it is a signed division"),
        };
        let result = self.out.plain(op, a, b);
        if then_add == 0 { result } else { self.out.ins().iadd_imm_s(result, then_add) }
    }

    fn unboxed(&mut self, ty: IntType, op: IntOp, a: Simple, b: Simple) -> Value {
        let (a, b) = (self.word(a), if op.is_shift() { self.untagged(b) } else { self.word(b) });
        if ty == IntType::I64 {
            return self.out.plain(op, a, b);
        }
        let [a, b] = [a, b].map(|number| self.out.ins().ireduce(I32, number));
        let result = self.out.plain(op, a, b);
        self.out.ins().sextend(I64, result)
    }

    fn division(&mut self, ty: IntType, op: IntOp, a: Simple, b: Simple) -> Operand {
        let (dividend, divisor) = (self.number(ty, a), self.number(ty, b));
        let out = &mut self.out;
        if let Some(constant) = literal(b).filter(|&constant| constant > 0 && ty != IntType::I64) {
            let mut result = out.divide(dividend, constant as u64);
            if op == IntOp::Rem {
                let whole = out.ins().imul(result, divisor);
                result = out.ins().isub(dividend, whole);
            }
            return if ty == IntType::Int { self.small(result) } else { result.into() };
        }
        if (ty, op) != (IntType::I64, IntOp::Div) {
            let result = out.divide_by_variable(op, dividend, divisor);
            return self.wrapped(ty, result).into();
        }
        // The processor traps on the one quotient that wraps, so -1 divides as 1 does and negates.
        let (negates, one) = (out.ins().icmp_imm_s(IntCC::Equal, divisor, -1), out.constant(1));
        let negated = out.ins().ineg(dividend);
        let dividend = out.ins().select(negates, negated, dividend);
        let divisor = out.ins().select(negates, one, divisor);
        out.ins().sdiv(dividend, divisor).into()
    }

    pub(super) fn overflows(
        &mut self,
        ty: IntType,
        op: OverflowOp,
        a: Simple,
        b: Simple,
    ) -> Operand {
        // An int's doubled number overflows 64 bits just when the number overflows 63.
        let (a, b) = match (ty, op) {
            (IntType::Int, OverflowOp::Mul) => (self.doubled(a), self.untagged(b)),
            (IntType::Int, OverflowOp::UMul) => (self.doubled(a), self.unsigned(b)),
            (IntType::Int, _) => (self.doubled(a), self.doubled(b)),
            (IntType::I32, _) => {
                let words = [self.word(a), self.word(b)];
                words.map(|number| self.out.ins().ireduce(I32, number)).into()
            }
            (IntType::I64, _) => (self.word(a), self.word(b)),
        };
        let ins = self.out.ins();
        let (_, overflowed) = match op {
            OverflowOp::Add => ins.sadd_overflow(a, b),
            OverflowOp::Sub => ins.ssub_overflow(a, b),
            OverflowOp::Mul => ins.smul_overflow(a, b),
            OverflowOp::UAdd => ins.uadd_overflow(a, b),
            OverflowOp::USub => ins.usub_overflow(a, b),
            OverflowOp::UMul => ins.umul_overflow(a, b),
        };
        self.boolean(overflowed)
    }

    pub(super) fn compare(
        &mut self,
        ty: NumType,
        comparison: Comparison,
        a: Simple,
        b: Simple,
    ) -> Operand {
        let (on_integers, on_floats) = conditions(comparison);
        let mut is_untagged = |simple| {
            literal(simple).is_some() || matches!(self.operand(simple).form, Form::Untagged(_))
        };
        let untagged = ty == NumType::Int && is_untagged(a) && is_untagged(b);
        let [a, b] =
            [a, b].map(|simple| if untagged { self.untagged(simple) } else { self.word(simple) });
        let ins = self.out.ins();
        let truth = if ty == NumType::F64 {
            ins.fcmp(on_floats, a, b)
        } else {
            ins.icmp(on_integers, a, b)
        };
        self.boolean(truth)
    }

    pub(super) fn swap_bytes(&mut self, ty: IntType, a: Simple) -> Operand {
        let (number, out) = (self.number(ty, a), &mut self.out);
        if ty == IntType::I64 {
            return out.ins().bswap(number).into();
        }
        let low = out.ins().ireduce(if ty == IntType::Int { I16 } else { I32 }, number);
        let swapped = out.ins().bswap(low);
        if ty == IntType::I32 {
            return out.ins().sextend(I64, swapped).into();
        }
        let swapped = out.ins().uextend(I64, swapped);
        self.small(swapped)
    }

    pub(super) fn convert(&mut self, from: NumType, to: NumType, a: Simple) -> Operand {
        let number = match from.as_int() {
            _ if from == to => return self.operand(a),
            Some(ty) => self.number(ty, a),
            None => {
                let float = self.word(a);
                self.out.ins().fcvt_to_sint_sat(I64, float)
            }
        };
        match to.as_int() {
            Some(ty) => self.wrapped(ty, number).into(),
            None => self.out.ins().fcvt_from_sint(F64, number).into(),
        }
    }
}
