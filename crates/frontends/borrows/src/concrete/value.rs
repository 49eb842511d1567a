//! Values, and the locations that hold them.
//!
//! The parts of a value are in a [`Row`] of their own. So a move copies one pointer, and leaves
//! references into the parts valid.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use midspan_base::descend;

use crate::{FunctionId, Program, Type};

/// `clone` is a move: the two values share their parts. [`Value::copy`] shares none.
#[derive(Clone, Default)]
pub(super) enum Value {
    #[default]
    Unset,
    /// The low bits of the number.
    Scalar(i64),
    /// A variant and its fields. An array or a slice is variant 0 and its elements.
    Parts(u32, Row),
    Reference(Location),
    Function(FunctionId),
}

/// The locals of a call, or the parts of a value.
#[derive(Clone)]
pub(super) struct Row(Rc<Slots>);

struct Slots(RefCell<Vec<Value>>);

/// What a place stands for.
#[derive(Clone)]
pub(super) enum Location {
    Slot(Row, u32),
    /// Some of the elements of an array or a slice.
    Window(Row, Range<u32>),
}

impl Value {
    pub(super) fn parts(variant: u32, parts: Vec<Self>) -> Self {
        Self::Parts(variant, Row::new(parts))
    }

    /// A copy of the value and of all that it owns.
    pub(super) fn copy(&self) -> Self {
        match self {
            Self::Parts(variant, row) => {
                let parts = descend(|| row.slots().borrow().iter().map(Self::copy).collect());
                Self::parts(*variant, parts)
            }
            other => other.clone(),
        }
    }

    /// Whether the value has the form of a `ty`. Its parts were checked when they were stored.
    pub(super) fn fits(&self, ty: &Type, program: &Program) -> bool {
        match (self, ty) {
            (_, Type::Param(_)) | (Self::Reference(_), Type::Ref(..)) => true,
            (Self::Function(_), Type::Function(_)) => true,
            (Self::Scalar(bits), Type::Bool) => matches!(bits, 0 | 1),
            (Self::Scalar(bits), _) => {
                ty.scalar().is_some_and(|integer| integer.wrap((*bits).into()) as i64 == *bits)
            }
            (Self::Parts(0, row), Type::Array(_, length)) => u64::from(row.len()) == *length,
            (Self::Parts(variant, row), _) => {
                program.form(ty, *variant).is_some_and(|form| form.fields() == row.len())
            }
            _ => false,
        }
    }
}

impl Row {
    /// There must be fewer than 2^32 values.
    pub(super) fn new(values: Vec<Value>) -> Self {
        Self(Rc::new(Slots(RefCell::new(values))))
    }

    fn slots(&self) -> &RefCell<Vec<Value>> {
        &self.0.0
    }

    pub(super) fn len(&self) -> u32 {
        self.slots().borrow().len() as u32
    }

    pub(super) fn get(&self, index: u32) -> Value {
        self.slots().borrow()[index as usize].clone()
    }

    pub(super) fn set(&self, index: u32, value: Value) {
        self.slots().borrow_mut()[index as usize] = value;
    }

    /// Unsets every slot, which frees a row that refers to itself.
    pub(super) fn clear(&self) {
        self.slots().borrow_mut().fill(Value::Unset);
    }
}

impl Drop for Slots {
    /// Takes over the values of each row that dies with this one, so that no drop is nested.
    fn drop(&mut self) {
        let pending = self.0.get_mut();
        while let Some(value) = pending.pop() {
            if let Value::Parts(_, mut row)
            | Value::Reference(Location::Slot(mut row, _) | Location::Window(mut row, _)) = value
                && let Some(slots) = Rc::get_mut(&mut row.0)
            {
                pending.append(slots.0.get_mut());
            }
        }
    }
}

impl Location {
    /// A new location that holds `value`.
    pub(super) fn holding(value: Value) -> Self {
        Self::Slot(Row::new(vec![value]), 0)
    }

    /// The value, as a move gives it. The location is unchanged.
    pub(super) fn load(&self) -> Value {
        match self {
            Self::Slot(row, index) => row.get(*index),
            Self::Window(row, range) => {
                Value::parts(0, range.clone().map(|index| row.get(index)).collect())
            }
        }
    }

    pub(super) fn store(&self, value: Value) {
        match (self, value) {
            (Self::Slot(row, index), value) => row.set(*index, value),
            (Self::Window(row, range), Value::Parts(_, elements)) => {
                range.clone().zip(0..elements.len()).for_each(|(to, from)| {
                    row.set(to, elements.get(from));
                });
            }
            (Self::Window(..), _) => unreachable!("only an array is stored in a window"),
        }
    }
}
