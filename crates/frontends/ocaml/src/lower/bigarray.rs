//! Translates the accesses to a `Bigarray` whose kind and layout are known, into accesses to its bytes.

use midspan::lambda::{Builder, Comparison, Expr, IntOp, Mutability, NumType, Prim};

use super::Lowering;
use super::operands::Atom;
use crate::dump::{Access, Element, Indexing};
use crate::externals::bigarray::{DATA, DIMENSIONS, OFFSET};
use crate::predef::{Helper, compare_ints, on_ints};

fn field(b: &Builder, array: Expr, index: usize) -> Expr {
    b.prim(Prim::Field(index as u32, Mutability::Immutable), [array])
}

pub(super) fn dimension(b: &Builder, array: Expr, index: usize) -> Expr {
    field(b, array, DIMENSIONS + index)
}

impl Lowering<'_, '_> {
    pub(super) fn bigarray(&mut self, b: &Builder, access: Access, atoms: &[Atom]) -> Expr {
        let Access { element, indexing, stores, is_checked } = access;
        let (array, indices) = (atoms[0], &atoms[1..atoms.len() - usize::from(stores)]);
        let (width, size) = (element.width(), element.width().bytes() as i64);
        let first = i64::from(indexing == Indexing::Fortran);
        let index = |at: usize| on_ints(b, IntOp::Sub, indices[at].get(b), b.int(first));
        let length = |at| dimension(b, array.get(b), at);

        let mut order: Vec<_> = (0..indices.len()).collect();
        if indexing == Indexing::Fortran {
            order.reverse();
        }
        let place = order[1..].iter().fold(index(order[0]), |outer, &at| {
            on_ints(b, IntOp::Add, on_ints(b, IntOp::Mul, outer, length(at)), index(at))
        });
        let stride = if indexing == Indexing::Bytes { 1 } else { size };
        let byte = on_ints(b, IntOp::Mul, place, b.int(stride));
        let byte = on_ints(b, IntOp::Add, field(b, array.get(b), OFFSET), byte);
        let data = field(b, array.get(b), DATA);
        let result = match atoms.last().filter(|_| stores) {
            Some(new) => {
                b.prim(Prim::BytesSet(width), [data, byte, encode(b, element, new.get(b))])
            }
            None => decode(b, element, b.prim(Prim::BytesGet(width), [data, byte])),
        };
        if !is_checked {
            return result;
        }
        let last_byte =
            (stride < size).then(|| (on_ints(b, IntOp::Add, index(0), b.int(size - 1)), 0));
        let tests = order.iter().map(|&at| (index(at), at)).chain(last_byte);
        let inside = tests.rfold(b.int(1), |rest, (index, at)| {
            b.if_else(compare_ints(b, Comparison::ULt, index, length(at)), rest, b.int(0))
        });
        let error = self.predefined(b, Helper::IndexError.index());
        b.if_else(inside, result, self.raise(b, error))
    }
}

fn decode(b: &Builder, element: Element, bits: Expr) -> Expr {
    match element {
        Element::Float32 => b.prim(Prim::SingleFromBits, [bits]),
        Element::Float64 => b.prim(Prim::FloatFromBits, [bits]),
        Element::Int => b.prim(Prim::Convert(NumType::I64, NumType::Int), [bits]),
        Element::Narrow(_) | Element::Boxed(_) => bits,
    }
}

fn encode(b: &Builder, element: Element, value: Expr) -> Expr {
    match element {
        Element::Float32 => b.prim(Prim::SingleToBits, [value]),
        Element::Float64 => b.prim(Prim::FloatToBits, [value]),
        Element::Int => b.prim(Prim::Convert(NumType::Int, NumType::I64), [value]),
        Element::Narrow(_) | Element::Boxed(_) => value,
    }
}
