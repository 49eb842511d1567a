//! Which mutable memory an operation reads and writes. A store of a number cannot change what a load
//! of a value gives, nor the other way round.

use bitflags::bitflags;
use midspan_base::{Effects, Elements, Prim};
use midspan_flambda::Op;

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Touched: u8 {
        /// Fields, cells and frame variables.
        const VALUES = 1;
        /// Float arrays, byte strings and raw memory.
        const NUMBERS = 2;
    }
}

impl Touched {
    fn by(op: Op) -> Self {
        use Prim::*;
        match op {
            Op::Prim(
                Field(..) | SetField(_) | Get(Elements::Values, _) | Set(Elements::Values),
            ) => Self::VALUES,
            Op::Prim(Get(Elements::Floats, _) | Set(Elements::Floats)) => Self::NUMBERS,
            Op::Prim(BytesGet(_) | BytesSet(_) | BytesOrder | MemoryGet(_) | MemorySet(_)) => {
                Self::NUMBERS
            }
            _ => Self::all(),
        }
    }

    pub(crate) fn read_by(op: Op) -> Self {
        if op.effects() == Effects::Reads { Self::by(op) } else { Self::empty() }
    }

    pub(crate) fn written_by(op: Op) -> Self {
        if op.effects() == Effects::Writes { Self::by(op) } else { Self::empty() }
    }
}

/// A state of all that is mutable. Each half gets a new number whenever it may have changed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Memory {
    values: u32,
    numbers: u32,
}

impl Memory {
    /// This state with the `touched` halves numbered `version`.
    pub(crate) fn with(self, touched: Touched, version: u32) -> Self {
        let half = |which, old| if touched.contains(which) { version } else { old };
        Self {
            values: half(Touched::VALUES, self.values),
            numbers: half(Touched::NUMBERS, self.numbers),
        }
    }

    /// As much of this state as `op` depends on.
    pub(crate) fn seen_by(self, op: Op) -> Self {
        self.with(!Touched::read_by(op), 0)
    }

    /// The halves in which two states differ.
    pub(crate) fn difference(self, other: Self) -> Touched {
        let mut touched = Touched::empty();
        touched.set(Touched::VALUES, self.values != other.values);
        touched.set(Touched::NUMBERS, self.numbers != other.numbers);
        touched
    }
}
