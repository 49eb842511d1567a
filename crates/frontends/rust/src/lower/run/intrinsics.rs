//! The statements that stand for calls of the library's intrinsics.

use midspan::Span;
use midspan::borrows::{
    Binary, Body, Operand, Piece, Place, Position, Rvalue, Statement, Test, Type,
};

use super::Instances;
use super::calls::{hold, target};
use crate::items::Intrinsic;
use crate::lower::places::USIZE;
use crate::lower::{Call, unit};
use crate::types::{Head, Ty};
use crate::{Result, error};

/// The longest array whose elements are moved by one statement, and not by a loop.
const MAX_UNROLLED: u64 = 16;

impl Instances<'_, '_> {
    pub(super) fn intrinsic(
        &mut self,
        out: &mut Body,
        intrinsic: Intrinsic,
        args: &[Ty],
        Call { to, operands, span }: Call,
    ) -> Result<()> {
        let mut operands = operands.into_iter();
        let mut next = || operands.next().expect("a call has been checked against its signature");
        let subject = args.iter().map(|arg| arg.head).find(|it| !matches!(it, Head::Region(_)));
        let number = |number| Rvalue::Use(Operand::Constant(number, to.ty().clone()));
        let value = match (intrinsic, subject) {
            (Intrinsic::Allocate, _) => Rvalue::Allocate(next()),
            (Intrinsic::Boxed, _) => Rvalue::Aggregate(0, vec![next()]),
            (Intrinsic::Array, _) => array(target(out, next(), span), to.ty(), out, span),
            (Intrinsic::Length, _) => Rvalue::Length(target(out, next(), span)),
            (Intrinsic::Transmute, Some(Head::Int(_))) => Rvalue::Cast(next()),
            (Intrinsic::Transmute, _) => Rvalue::Use(next()),
            (Intrinsic::Discriminant, Some(Head::Adt(id)))
                if !self.items.adts[id].variants.is_empty() =>
            {
                Rvalue::Discriminant(target(out, next(), span))
            }
            (Intrinsic::Discriminant, _) => number(0),
            (Intrinsic::WrappingAdd, _) => Rvalue::Binary(Binary::WrappingAdd, next(), next()),
            (Intrinsic::WrappingSub, _) => Rvalue::Binary(Binary::WrappingSub, next(), next()),
            (Intrinsic::WrappingMul, _) => Rvalue::Binary(Binary::WrappingMul, next(), next()),
            (Intrinsic::Least, Some(Head::Int(integer))) => number(integer.least()),
            (Intrinsic::Greatest, Some(Head::Int(integer))) => number(integer.greatest()),
            (Intrinsic::Bits, Some(Head::Int(integer))) => number(integer.bits().into()),
            (Intrinsic::Least | Intrinsic::Greatest | Intrinsic::Bits, _) => {
                return error("this intrinsic needs an integer type", self.blame(span));
            }
            (Intrinsic::Swap, _) => {
                let (left, right) = (target(out, next(), span), target(out, next(), span));
                out.push(Statement::Swap(left, right), span);
                unit()
            }
            (Intrinsic::Print, _) => {
                out.push(Statement::Print(vec![Piece::Value(next())]), span);
                unit()
            }
            (Intrinsic::Panic, _) => {
                out.push(Statement::Panic(vec![Piece::Value(next())]), span);
                return Ok(());
            }
        };
        out.push(Statement::Assign(to, value), span);
        Ok(())
    }
}

/// An array of type `ty`, whose elements are moved out of `slice`.
fn array(slice: Place, ty: &Type, out: &mut Body, span: Span) -> Rvalue {
    let &Type::Array(_, length) = ty else { unreachable!("the intrinsic returns an array") };
    let mut element = |index| out.element(slice.clone(), Position::FromStart(index), index + 1);
    if length <= MAX_UNROLLED {
        return Rvalue::Aggregate(0, (0..length as u32).map(element).map(Operand::Move).collect());
    }
    // An array has no unset elements, so it starts as copies of its first.
    let first = Operand::Copy(element(0));
    let array = hold(out, ty.clone(), Rvalue::Repeat(first), span);
    let index = hold(out, USIZE, Rvalue::Use(Operand::Constant(0, USIZE)), span);
    let round = out.open();
    let (from, to) = (out.index(slice, &index), out.index(array.clone(), &index));
    out.push(Statement::Assign(to, Rvalue::Use(Operand::Move(from))), span);
    let next =
        Rvalue::Binary(Binary::Add, Operand::Copy(index.clone()), Operand::Constant(1, USIZE));
    out.push(Statement::Assign(index.clone(), next), span);
    out.open();
    out.push(Statement::Break(round), span);
    let last = (vec![Test::Range(length.into()..=length.into())], out.close(span));
    out.open();
    let others = out.close(span);
    out.push(Statement::Switch(index, vec![last], Some(others)), span);
    out.close(span);
    out.push(Statement::Loop(round), span);
    Rvalue::Use(Operand::Move(array))
}
