//! Byte strings: reading, writing, comparing and searching them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use midspan_base::{Entry, Width};
use midspan_flambda::{Binding, Simple};

use super::Target;
use super::body::Body;
use super::emitter::{Emitter, MEMORY, WORD};
use super::objects::Address;
use super::values::Operand;

impl Emitter {
    pub(super) fn byte_length(&mut self, bytes: Value) -> Value {
        let (fields, padding) = (self.fields(bytes), self.tag_of(bytes));
        let room = self.ins().ishl_imm_s(fields, i64::from(WORD.ilog2()));
        self.ins().isub(room, padding)
    }
}

impl Body<'_> {
    /// Compares a word at a time, which the zeros that pad a string allow. If no word differs, the
    /// lengths decide.
    pub(super) fn order_bytes(&mut self, args: &[Simple]) -> Operand {
        let (strings, out) = ([self.word(args[0]), self.word(args[1])], &mut self.out);
        let lengths = strings.map(|string| out.byte_length(string));
        let (common, start) = (out.ins().umin(lengths[0], lengths[1]), out.constant(0));
        let [round, same, decided] = [(); 3].map(|()| out.new_block());
        out.jump(round, &[start]);

        out.block = round;
        let at = out.param(round, I64);
        let at_end = out.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, at, common);
        out.leave_if(at_end, same);
        let words = strings.map(|string| {
            let address = out.ins().iadd(string, at);
            out.load(I64, address, WORD)
        });
        let (equal, differ) = (out.ins().icmp(IntCC::Equal, words[0], words[1]), out.new_block());
        let next = out.ins().iadd_imm_s(at, i64::from(WORD));
        out.ins().brif(equal, round, &[next.into()], differ, &[]);
        out.block = differ;
        let first_byte_highest = words.map(|word| out.ins().bswap(word));
        out.jump(decided, &first_byte_highest);
        out.block = same;
        out.jump(decided, &lengths);

        out.block = decided;
        let [a, b] = [(); 2].map(|()| out.param(decided, I64));
        self.order(IntCC::UnsignedGreaterThan, a, b)
    }

    /// Tries the entry that the inline cache names, and then makes a binary search.
    pub(super) fn find_key(&mut self, binding: &Binding) -> Operand {
        let (keys, wanted, out) =
            (self.word(binding.args[0]), self.untagged(binding.args[1]), &mut self.out);
        let key_at = |out: &mut Emitter, index| {
            let offset = out.ins().ishl_imm_s(index, i64::from(Entry::BYTES.ilog2()));
            let entry = out.ins().iadd(keys, offset);
            out.ins().uload32(MEMORY, entry, WORD + Entry::KEY_OFFSET as i32)
        };
        let [search, round, found, missing] = [(); 4].map(|()| out.cold_block());
        let (cache, count) = (out.address(Target::Cache(binding.var)), out.fields(keys));
        let guess = out.load(I64, cache, 0);
        let is_past = out.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, guess, count);
        out.leave_if(is_past, search);
        let (key, done) = (key_at(out, guess), out.new_block());
        let (is_hit, field) =
            (out.ins().icmp(IntCC::Equal, key, wanted), out.ins().iadd_imm_s(guess, 1));
        out.ins().brif(is_hit, done, &[field.into()], search, &[]);

        out.block = search;
        let (was_cold, zero) = (std::mem::replace(&mut out.cold, true), out.constant(0));
        out.jump(round, &[zero, count]);
        out.block = round;
        let [low, high] = [(); 2].map(|()| out.param(round, I64));
        let is_empty = out.ins().icmp(IntCC::Equal, low, high);
        out.leave_if(is_empty, missing);
        let sum = out.ins().iadd(low, high);
        let middle = out.ins().ushr_imm_s(sum, 1);
        let (key, next) = (key_at(out, middle), out.ins().iadd_imm_s(middle, 1));
        let is_found = out.ins().icmp(IntCC::Equal, key, wanted);
        out.leave_if(is_found, found);
        let is_later = out.ins().icmp(IntCC::SignedLessThan, key, wanted);
        let bounds = [(next, low), (high, middle)].map(|(a, b)| out.ins().select(is_later, a, b));
        out.jump(round, &bounds);
        out.block = found;
        out.store(middle, cache, 0);
        out.jump(done, &[next]);
        out.block = missing;
        out.jump(done, &[zero]);

        (out.block, out.cold) = (done, was_cold);
        let field = out.param(done, I64);
        self.small(field)
    }

    /// The address of a byte, from the first two operands.
    pub(super) fn byte(&mut self, args: &[Simple]) -> Address {
        let (bytes, index) = (self.word(args[0]), self.untagged(args[1]));
        (self.out.ins().iadd(bytes, index), WORD)
    }

    pub(super) fn get_bytes(&mut self, width: Width, (base, offset): Address) -> Operand {
        let ins = self.out.ins();
        let number = match width {
            Width::U8 => ins.uload8(I64, MEMORY, base, offset),
            Width::I8 => ins.sload8(I64, MEMORY, base, offset),
            Width::U16 => ins.uload16(I64, MEMORY, base, offset),
            Width::I16 => ins.sload16(I64, MEMORY, base, offset),
            Width::U32 => ins.uload32(MEMORY, base, offset),
            Width::I32 => return ins.sload32(MEMORY, base, offset).into(),
            Width::I64 => return ins.load(I64, MEMORY, base, offset).into(),
        };
        self.small(number)
    }

    pub(super) fn set_bytes(&mut self, width: Width, (base, offset): Address, stored: Simple) {
        let number = self.number(width.int_type(), stored);
        let ins = self.out.ins();
        match width {
            Width::U8 | Width::I8 => ins.istore8(MEMORY, number, base, offset),
            Width::U16 | Width::I16 => ins.istore16(MEMORY, number, base, offset),
            Width::U32 | Width::I32 => ins.istore32(MEMORY, number, base, offset),
            Width::I64 => ins.store(MEMORY, number, base, offset),
        };
    }
}
