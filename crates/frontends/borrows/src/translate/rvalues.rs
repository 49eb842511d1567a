//! The right-hand sides of assignments.

use std::rc::Rc;

use midspan_base::{Comparison, IntOp, Mutability, Tag};
use smallvec::smallvec;

use super::body::Body;
use super::code::{Atom, Atoms};
use super::memory::Address;
use super::places::Home;
use super::shapes::{Parts, Shape, Word};
use super::{Outcome, scalars};
use crate::arithmetic::{CAPACITY_OVERFLOW, Operation, integer};
use crate::{Operand, Rvalue, Type};

impl Body<'_, '_> {
    /// The value of `rvalue`, whose type is `ty`.
    pub(super) fn rvalue(&mut self, rvalue: &Rvalue, ty: &Type) -> Outcome<Atoms> {
        let shape = self.shape(ty)?;
        Ok(match rvalue {
            Rvalue::Use(operand) => self.operand(operand)?,
            Rvalue::Borrow(_, place) => {
                let site = self.locate(place)?;
                let mut words: Atoms =
                    smallvec![site.address().block, self.unit.code.slot(site.address())];
                if let Home::Slice(_, length) = site.home {
                    words.push(length);
                }
                words
            }
            Rvalue::Promote(operand) => {
                let (value, shape) = (self.operand(operand)?, self.shape(operand.ty())?);
                smallvec![self.unit.code.spill(&shape, &value, Mutability::Immutable), Atom::Int(0)]
            }
            Rvalue::Aggregate(variant, operands) => self.aggregate(&shape, *variant, operands)?,
            Rvalue::Discriminant(place) => {
                let site = self.locate(place)?;
                let tag = self.case(&site);
                smallvec![self.unit.code.widen(tag)]
            }
            Rvalue::Unary(op, operand) => {
                let (operation, second) = Operation::unary(*op, operand.ty());
                let second = Operand::Constant(second.unwrap_or(0), operand.ty().clone());
                self.compute(operation, operand, Some(&second))?
            }
            Rvalue::Binary(op, left, right) => {
                let operation = Operation::Binary(*op, integer(left.ty()), integer(right.ty()));
                self.compute(operation, left, Some(right))?
            }
            Rvalue::Cast(operand) => {
                self.compute(Operation::Cast(integer(operand.ty()), integer(ty)), operand, None)?
            }
            Rvalue::Length(place) => {
                let length = self.locate(place)?.length();
                smallvec![self.unit.code.widen(length)]
            }
            Rvalue::Repeat(operand) => self.repeat(&shape, operand)?,
            Rvalue::Unsize(operand) => self.unsize(&shape, operand)?,
            Rvalue::Allocate(count) => self.allocate(&shape, count)?,
            Rvalue::Bytes(bytes) => {
                let code = &mut self.unit.code;
                let slots = bytes.iter().map(|&byte| code.b.int(byte.into()));
                let block = code.bind(Word::Pointer, code.b.constant_block(Tag(0), slots));
                smallvec![block, Atom::Int(0), Atom::Int(bytes.len() as i64)]
            }
            Rvalue::Function(function, types) => smallvec![self.unit.instance(*function, types)?],
        })
    }

    fn compute(
        &mut self,
        op: Operation,
        left: &Operand,
        right: Option<&Operand>,
    ) -> Outcome<Atoms> {
        let left = self.operand(left)?[0];
        let right = right.map_or(Ok(left), |right| Ok(self.operand(right)?[0]))?;
        Ok(smallvec![scalars::compute(&mut self.unit.code, op, left, right)])
    }

    fn aggregate(&mut self, shape: &Shape, variant: u32, operands: &[Operand]) -> Outcome<Atoms> {
        let values: Vec<_> = operands.iter().map(|it| self.operand(it)).collect::<Outcome<_>>()?;
        // Each part's shape, first word and first slot.
        let parts: Vec<(&Rc<Shape>, usize, u32)> = match &shape.parts {
            Parts::None => {
                let contents = self.unit.shapes.target(shape)?;
                let block = self.unit.code.spill(&contents, &values[0], Mutability::Mutable);
                return Ok(smallvec![block]);
            }
            Parts::Variants(_) => {
                shape.fields(variant).iter().map(|it| (&it.shape, it.word, it.slot)).collect()
            }
            Parts::Elements(element) => (0..values.len())
                .map(|at| (element, at * element.passed().len(), at as u32 * element.slots))
                .collect(),
        };
        let (mut whole, tag) = (self.unit.code.blank(shape), Atom::Int(variant.into()));
        for ((part, word, slot), value) in parts.into_iter().zip(&values) {
            if shape.is_large() {
                self.unit.store(Address::start(whole[0]).plus(slot), part, value);
            } else {
                whole[word..][..value.len()].copy_from_slice(value);
            }
        }
        match (shape.has_tag(), shape.is_large()) {
            (true, true) => {
                self.unit.code.store_slot(Address::start(whole[0]), self.unit.code.get(tag))
            }
            (true, false) => whole[0] = tag,
            (false, _) => {}
        }
        Ok(whole)
    }

    fn repeat(&mut self, shape: &Shape, operand: &Operand) -> Outcome<Atoms> {
        let (value, element) = (self.operand(operand)?, shape.element());
        let code = &mut self.unit.code;
        if let Some(words) = shape.words.as_ref().filter(|_| !shape.owns) {
            return Ok(value.iter().copied().cycle().take(words.len()).collect());
        }
        let block = code.allocate(Atom::Int(shape.slots.into()));
        if !value.iter().all(|atom| matches!(atom, Atom::Int(0) | Atom::Wide(0))) {
            let counter = code.counter();
            let address = code.element(Address::start(block), Atom::Var(counter.0), element);
            self.unit.store(address, element, &value);
            self.unit.unshare(address, element)?;
            self.unit.code.repeat(counter, Atom::Int(length(&shape.ty)));
        }
        let is_large = shape.is_large();
        Ok(if is_large { smallvec![block] } else { self.unit.load(Address::start(block), shape) })
    }

    fn unsize(&mut self, shape: &Shape, operand: &Operand) -> Outcome<Atoms> {
        let (mut words, array) = (self.operand(operand)?, self.shape(&operand.ty().parts()[0])?);
        let count = Atom::Int(length(&array.ty));
        if shape.owns && self.unit.shapes.target(shape)?.is_packed() {
            words[0] = self.unit.code.pack(Address::start(words[0]), count, array.element());
        }
        words.push(count);
        Ok(words)
    }

    fn allocate(&mut self, shape: &Shape, count: &Operand) -> Outcome<Atoms> {
        let (count, slice) = (self.operand(count)?[0], self.unit.shapes.target(shape)?);
        let stride = slice.element().slots;
        let (code, most) = (&mut self.unit.code, Atom::Wide((u32::MAX / stride.max(1)).into()));
        code.guard(code.wide_test(Comparison::UGt, count, most), code.b.bytes(CAPACITY_OVERFLOW));
        let count = code.narrow(count);
        if slice.is_packed() {
            return Ok(smallvec![code.allocate_packed(count), count]);
        }
        let slots = code.offset(IntOp::Mul, count, Atom::Int(stride.into()));
        Ok(smallvec![code.allocate(slots), count])
    }
}

/// The length of an array type. Its shape has been worked out, so the length fits.
fn length(array: &Type) -> i64 {
    let Type::Array(_, length) = array else { unreachable!("it is typed as an array") };
    *length as i64
}
