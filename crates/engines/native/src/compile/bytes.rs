//! Byte strings: reading, writing and comparing them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use midspan_base::Width;
use midspan_flambda::Simple;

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

    /// The address of a byte, from the first two operands.
    fn byte(&mut self, args: &[Simple]) -> Address {
        let (bytes, index) = (self.word(args[0]), self.untagged(args[1]));
        (self.out.ins().iadd(bytes, index), WORD)
    }

    pub(super) fn get_bytes(&mut self, width: Width, args: &[Simple]) -> Operand {
        let (base, offset) = self.byte(args);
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

    pub(super) fn set_bytes(&mut self, width: Width, args: &[Simple]) {
        let (base, offset) = self.byte(args);
        let number = self.number(width.int_type(), args[2]);
        let ins = self.out.ins();
        match width {
            Width::U8 | Width::I8 => ins.istore8(MEMORY, number, base, offset),
            Width::U16 | Width::I16 => ins.istore16(MEMORY, number, base, offset),
            Width::U32 | Width::I32 => ins.istore32(MEMORY, number, base, offset),
            Width::I64 => ins.store(MEMORY, number, base, offset),
        };
    }
}
