//! Finds the location that a place stands for, and reads operands.

use std::ops::Range;

use midspan_base::Id;

use super::value::{Location, Row, Value};
use super::{Failure, Machine, Outcome};
use crate::arithmetic::{Bounds, integer};
use crate::ir::Projection;
use crate::{Local, Operand, Place, Position, Type};

pub(super) const UNSET: Failure = Failure::Invalid("an unset value was read");
const OTHER_VARIANT: Failure = Failure::Invalid("a field of another variant was used");

pub(super) fn slot(local: Local) -> u32 {
    local.index() as u32
}

impl Machine<'_> {
    pub(super) fn locate(&self, place: &Place) -> Outcome<Location> {
        let mut at = Location::Slot(self.frame.locals.clone(), slot(place.local));
        for (depth, &projection) in place.path.iter().enumerate() {
            at = match projection {
                Projection::Deref => match at.load() {
                    Value::Reference(target) => target,
                    _ => return Err(UNSET),
                },
                Projection::Field(step) => match at.load() {
                    Value::Parts(variant, row) if variant == step.form.variant() => {
                        Location::Slot(row, step.index)
                    }
                    Value::Parts(..) => return Err(OTHER_VARIANT),
                    _ => return Err(UNSET),
                },
                _ => self.select(self.elements(at, place, depth)?, projection)?,
            };
        }
        Ok(at)
    }

    /// The elements at `at`, where the first `depth` projections of `place` lead.
    pub(super) fn elements(
        &self,
        at: Location,
        place: &Place,
        depth: usize,
    ) -> Outcome<(Row, Range<u32>)> {
        if let Location::Window(row, range) = at {
            return Ok((row, range));
        }
        let row = match at.load() {
            Value::Parts(_, row) => row,
            // An unset array may be filled one element at a time.
            _ => {
                let whole = self.frame.function.locals[place.local].ty.clone();
                let mut path = place.path[..depth].iter();
                let ty = path.try_fold(whole, |ty, &it| self.settings.program.project(&ty, it));
                let Some(Type::Array(_, length)) = ty else { return Err(UNSET) };
                let row = self.filled(length, || Value::Unset)?;
                at.store(Value::Parts(0, row.clone()));
                row
            }
        };
        let length = row.len();
        Ok((row, 0..length))
    }

    fn select(&self, (row, all): (Row, Range<u32>), projection: Projection) -> Outcome<Location> {
        let length = all.len() as u64;
        let at = |index: u64| all.start + index as u32;
        let element = |row, index| match index < length {
            true => Ok(Location::Slot(row, at(index))),
            false => Err(Failure::Panic(Bounds::Index.message(length, index))),
        };
        let window = |row, start, end| {
            let message = match () {
                () if start > length => Bounds::Start.message(start, length),
                () if end > length => Bounds::End.message(end, length),
                () if start > end => Bounds::Order.message(start, end),
                () => return Ok(Location::Window(row, at(start)..at(end))),
            };
            Err(Failure::Panic(message))
        };
        match projection {
            Projection::Index(index) => element(row, self.index(index)?),
            Projection::Element(Position::FromStart(before), _) => element(row, before.into()),
            Projection::Element(Position::FromEnd(after), _) => {
                element(row, length.wrapping_sub(u64::from(after) + 1))
            }
            Projection::Range(start, end) => window(row, self.index(start)?, self.index(end)?),
            Projection::Rest(before, after) => {
                window(row, before.into(), length.wrapping_sub(after.into()))
            }
            Projection::Deref | Projection::Field(_) => unreachable!("it selects no elements"),
        }
    }

    fn index(&self, local: Local) -> Outcome<u64> {
        match self.frame.locals.get(slot(local)) {
            Value::Scalar(bits) => Ok(bits as u64),
            _ => Err(UNSET),
        }
    }

    /// The value of `place`, which keeps it.
    pub(super) fn read(&self, place: &Place) -> Outcome<Value> {
        let value = match place.path.is_empty() {
            true => self.frame.locals.get(slot(place.local)),
            false => self.locate(place)?.load(),
        };
        require_set(value, &place.ty)
    }

    pub(super) fn write(&self, place: &Place, value: Value) -> Outcome<()> {
        if self.settings.checks_invariants {
            let fits = value.fits(&place.ty, self.settings.program);
            assert!(
                fits,
                "`{}` stores a value that is no {:?}",
                self.frame.function.name, place.ty
            );
        }
        match place.path.is_empty() {
            true => self.frame.locals.set(slot(place.local), value),
            false => self.locate(place)?.store(value),
        }
        Ok(())
    }

    pub(super) fn operand(&self, operand: &Operand) -> Outcome<Value> {
        match operand {
            Operand::Copy(place) => Ok(self.read(place)?.copy()),
            Operand::Move(place) => self.read(place),
            Operand::Constant(number, _) => Ok(Value::Scalar(*number as i64)),
        }
    }

    pub(super) fn number(&self, operand: &Operand) -> Outcome<i128> {
        match self.operand(operand)? {
            Value::Scalar(bits) => Ok(integer(operand.ty()).wrap(bits.into())),
            _ => Err(UNSET),
        }
    }
}

/// `value`, unless it is unset. The unit has one value, so it need not be set.
pub(super) fn require_set(value: Value, ty: &Type) -> Outcome<Value> {
    match (value, ty) {
        (Value::Unset, Type::Tuple(parts)) if parts.is_empty() => Ok(Value::parts(0, Vec::new())),
        (Value::Unset, _) => Err(UNSET),
        (value, _) => Ok(value),
    }
}
