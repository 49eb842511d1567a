//! Computes the right-hand sides of assignments, and messages.

use std::iter::repeat_with;
use std::sync::Arc;

use midspan_host::Limit;

use super::places::UNSET;
use super::value::{Location, Row, Value};
use super::{Failure, Machine, Outcome, past};
use crate::arithmetic::{CAPACITY_OVERFLOW, Operation, integer};
use crate::hosts::Notation;
use crate::{Operand, Piece, Place, Rvalue, Type};

fn compute(operation: Operation, left: i128, right: i128) -> Outcome<Value> {
    let result = operation.apply(left, right).map_err(|why| Failure::Panic(why.into()))?;
    Ok(Value::Scalar(result as i64))
}

impl Machine<'_> {
    /// The value of `rvalue`, whose type is `ty`.
    pub(super) fn rvalue(&mut self, rvalue: &Rvalue, ty: &Type) -> Outcome<Value> {
        Ok(match rvalue {
            Rvalue::Use(operand) | Rvalue::Unsize(operand) => self.operand(operand)?,
            Rvalue::Borrow(_, place) => Value::Reference(self.locate(place)?),
            Rvalue::Promote(operand) => Value::Reference(Location::holding(self.operand(operand)?)),
            Rvalue::Aggregate(variant, operands) => {
                Value::parts(*variant, self.operands(operands)?)
            }
            Rvalue::Discriminant(place) => Value::Scalar(self.case(place)? as i64),
            Rvalue::Unary(op, operand) => {
                let (operation, second) = Operation::unary(*op, operand.ty());
                compute(operation, self.number(operand)?, second.unwrap_or(0))?
            }
            Rvalue::Binary(op, left, right) => {
                let operation = Operation::Binary(*op, integer(left.ty()), integer(right.ty()));
                compute(operation, self.number(left)?, self.number(right)?)?
            }
            Rvalue::Cast(operand) => {
                let operation = Operation::Cast(integer(operand.ty()), integer(ty));
                compute(operation, self.number(operand)?, 0)?
            }
            Rvalue::Length(place) => {
                let (_, range) = self.elements(self.locate(place)?, place, place.path.len())?;
                Value::Scalar(range.len() as i64)
            }
            Rvalue::Repeat(operand) => {
                let Type::Array(_, length) = ty else { unreachable!("it is typed as an array") };
                let element = self.operand(operand)?;
                Value::Parts(0, self.filled(*length, || element.copy())?)
            }
            Rvalue::Allocate(length) => {
                let elements = self.filled(self.number(length)? as u64, || Value::Unset)?;
                Value::parts(0, vec![Value::Parts(0, elements)])
            }
            Rvalue::Bytes(bytes) => {
                let row = self.strings.entry(Arc::as_ptr(bytes)).or_insert_with(|| {
                    Row::new(bytes.iter().map(|&byte| Value::Scalar(byte.into())).collect())
                });
                Value::Reference(Location::Window(row.clone(), 0..row.len()))
            }
            Rvalue::Function(function, _) => Value::Function(*function),
        })
    }

    pub(super) fn operands(&self, operands: &[Operand]) -> Outcome<Vec<Value>> {
        operands.iter().map(|operand| self.operand(operand)).collect()
    }

    /// What a switch on `place` tests: its number, or the index of its variant.
    pub(super) fn case(&self, place: &Place) -> Outcome<i128> {
        match self.read(place)? {
            Value::Scalar(bits) => Ok(integer(&place.ty).wrap(bits.into())),
            Value::Parts(variant, _) => Ok(variant.into()),
            _ => Err(UNSET),
        }
    }

    /// A row of `length` elements. Each counts as one word against the limit of the heap.
    pub(super) fn filled(&self, length: u64, element: impl FnMut() -> Value) -> Outcome<Row> {
        let too_long = || Failure::Panic(CAPACITY_OVERFLOW.into());
        let length = u32::try_from(length).map_err(|_| too_long())? as usize;
        let heap = self.settings.limits.heap;
        if length > heap / size_of::<u64>() {
            return Err(past(Limit::Heap(heap)));
        }
        let mut elements = Vec::new();
        elements.try_reserve_exact(length).map_err(|_| too_long())?;
        elements.extend(repeat_with(element).take(length));
        Ok(Row::new(elements))
    }

    pub(super) fn message(&self, pieces: &[Piece]) -> Outcome<Vec<u8>> {
        let mut text = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Text(fixed) => text.extend(fixed.bytes()),
                Piece::Value(operand) => match self.operand(operand)? {
                    Value::Scalar(bits) => {
                        text.extend(Notation::of(operand.ty()).show(bits).bytes())
                    }
                    Value::Reference(slice) => append_bytes(&slice, &mut text)?,
                    _ => return Err(UNSET),
                },
            }
        }
        Ok(text)
    }
}

fn append_bytes(slice: &Location, text: &mut Vec<u8>) -> Outcome<()> {
    let Value::Parts(_, bytes) = slice.load() else { return Err(UNSET) };
    for index in 0..bytes.len() {
        let Value::Scalar(byte) = bytes.get(index) else { return Err(UNSET) };
        text.push(byte as u8);
    }
    Ok(())
}
