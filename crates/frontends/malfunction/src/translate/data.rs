//! Blocks, vectors and strings.

use midspan::lambda::{
    Builder, Direction, Elements, Expr, IntOp, IntType, Layout, Mutability, Prim, Tag, Width,
};

use super::operand::{LAST_TAG, Operand, Rep};
use super::{Form, Translator};
use crate::error::Result;
use crate::numeral::{self, Type};
use crate::sexp::{Kind, Sexp};

fn natural<T: TryFrom<i64>>(sexp: &Sexp) -> Option<T> {
    numeral::integer(sexp.atom()?, IntType::Int).ok()?.try_into().ok()
}

/// Reads `(tag N)`.
pub(super) fn tag(sexp: &Sexp) -> Result<Tag> {
    let Some(("tag", [number])) = sexp.form() else { return Err(sexp.expected("`(tag N)`")) };
    let tag = natural(number).map(Tag).filter(|&tag| tag <= LAST_TAG);
    tag.ok_or_else(|| number.expected("a tag from 0 to 199"))
}

impl<'a> Translator<'a> {
    pub(super) fn string(&mut self, b: &Builder, bytes: &[u8]) -> Operand {
        if self.source.copies_strings {
            Operand::value(b.apply(b.get(self.helper("Bytes.copy")), [b.bytes(bytes)]))
        } else {
            Operand::Constant(b.bytes(bytes))
        }
    }

    pub(super) fn tagged_block(&mut self, form: &Form<'a>) -> Result<Operand> {
        let (first, fields) =
            form.rest.split_first().ok_or_else(|| form.sexp.expected("`(tag N)` and fields"))?;
        self.block(&form.b, tag(first)?, fields)
    }

    pub(super) fn block(&mut self, b: &Builder, tag: Tag, of: &'a [Sexp<'a>]) -> Result<Operand> {
        let (mut fields, mut is_constant) = (Vec::new(), true);
        for sexp in of {
            let field = self.operand(sexp, Some(Rep::Value))?;
            is_constant &= !matches!(field, Operand::Computed(..));
            fields.push(field.coerce(&b.at(sexp.span), Rep::Value));
        }
        Ok(if is_constant {
            Operand::Constant(b.constant_block(tag, fields))
        } else {
            Operand::value(b.prim(Prim::MakeBlock(tag, Mutability::Immutable), fields))
        })
    }

    pub(super) fn field(&mut self, form: &Form<'a>) -> Result<Expr> {
        let [index, block] = form.operands()?;
        let index = natural(index).ok_or_else(|| index.expected("a field's number, from 0"))?;
        Ok(form.b.prim(Prim::Field(index, Mutability::Immutable), [self.value(block)?]))
    }

    pub(super) fn vector(&mut self, form: &Form<'a>) -> Result<Operand> {
        let of = Elements::Values;
        let (prim, operands, rep): (_, &[_], _) = match form.head {
            "makevec" => (Prim::NewArray(of), form.operands::<2>()?, Rep::Value),
            "load" => (Prim::Get(of, Mutability::Mutable), form.operands::<2>()?, Rep::Value),
            "store" => (Prim::Set(of), form.operands::<3>()?, Rep::INT),
            _ => (Prim::Length, form.operands::<1>()?, Rep::INT),
        };
        Ok(Operand::Computed(form.b.prim(prim, self.values(operands)?), rep))
    }

    pub(super) fn byte_vector(&mut self, form: &Form<'a>) -> Result<Operand> {
        let b = &form.b;
        let int = match form.head {
            "makevec.byte" => return self.new_bytes(form).map(Operand::value),
            "load.byte" => {
                let [bytes, index] = form.operands()?;
                b.prim(Prim::BytesGet(Width::U8), [self.read_only(bytes)?, self.value(index)?])
            }
            "store.byte" => {
                let [bytes, index, byte] = form.operands()?;
                let operands = [self.value(bytes)?, self.value(index)?, self.byte(byte)?];
                b.prim(Prim::BytesSet(Width::U8), operands)
            }
            _ => b.prim(Prim::BytesLength, [self.read_only(&form.operands::<1>()?[0])?]),
        };
        Ok(Operand::bare(int, Type::INT))
    }

    /// A byte vector that nothing can store to, so that a literal needs no copy.
    fn read_only(&mut self, sexp: &'a Sexp<'a>) -> Result<Expr> {
        match &sexp.kind {
            Kind::String(bytes) => Ok(self.builder.at(sexp.span).bytes(bytes)),
            _ => self.value(sexp),
        }
    }

    fn byte(&mut self, sexp: &'a Sexp<'a>) -> Result<Expr> {
        Ok(self.operand(sexp, Some(Rep::INT))?.below(&self.builder.at(sexp.span), 256, "a byte"))
    }

    fn new_bytes(&mut self, form: &Form<'a>) -> Result<Expr> {
        let (b, [length, byte]) = (&form.b, form.operands()?);
        let [count, fill, bytes, index] = [(); 4].map(|()| b.temporary(Layout::VALUE));
        let last = b.prim(Prim::Int(IntType::Int, IntOp::Sub), [b.get(count), b.int(1)]);
        let store = b.prim(Prim::BytesSet(Width::U8), [bytes, index, fill].map(|var| b.get(var)));
        let each = b.for_loop(index, b.int(0), Direction::Up, last, store);
        // New bytes are all zero already.
        let filled = b.seq(b.if_else(b.get(fill), each, b.int(0)), b.get(bytes));
        let made = b.let_in(bytes, b.prim(Prim::NewBytes, [b.get(count)]), filled);
        Ok(b.let_in(count, self.value(length)?, b.let_in(fill, self.byte(byte)?, made)))
    }
}
