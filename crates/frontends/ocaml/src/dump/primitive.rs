//! What an OCaml primitive does, in Midspan's terms.

use midspan::host::Effects;
use midspan::lambda::{Boxed, Comparison, Hint, IntOp, IntType, Kind, Mutability, Prim, Tag};

use super::Access;

/// How an OCaml value is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Repr {
    /// As OCaml has it.
    Value,
    /// As the contents of such a box.
    Unboxed(Boxed),
}

impl Repr {
    pub(crate) const FLOAT: Self = Self::Unboxed(Boxed::F64);

    /// What a word of `kind` stands for, where an `i64` belongs in a `wide` box.
    fn of(kind: Kind, wide: Boxed) -> Self {
        match kind {
            Kind::F64 => Self::FLOAT,
            Kind::I32 => Self::Unboxed(Boxed::I32),
            Kind::I64 => Self::Unboxed(wide),
            _ => Self::Value,
        }
    }
}

/// An action, with the representations in which it takes and gives.
#[derive(Clone, Copy)]
pub(crate) struct Primitive<'a> {
    pub(crate) action: Action<'a>,
    /// The last of these also stands for any further operand.
    takes: [Repr; 5],
    arity: Option<u8>,
    pub(crate) gives: Repr,
    /// If it makes a mutable record, what the first field holds.
    pub(super) contents: Option<Hint>,
}

#[derive(Clone, Copy)]
pub(crate) enum Action<'a> {
    /// Midspan has the very thing.
    Prim(Prim),
    /// An access to an array or a string that raises if the index is out of bounds.
    Checked(Prim),
    /// An access to a float record, whose index is not among the operands.
    FloatField(Prim, u32),
    /// A division that raises if the divisor is zero.
    Divide(IntType, IntOp),
    Identity,
    /// Drops its operand.
    Constant(i64),
    Not,
    NotSame,
    And,
    Or,
    Raise,
    Negate(IntType),
    /// Adds a constant.
    Offset(i64),
    /// Adds a constant to the contents of a reference.
    OffsetRef(i64),
    /// The total order of floats, in which NaN comes first.
    OrderFloats,
    CompareBytes(Comparison),
    /// The whole part of a float.
    Truncate(IntType),
    /// The length or an unchecked element of a generic array, which is also how `Obj` reads.
    Generic(Prim),
    /// Makes a float array if the elements are floats, and a block if not.
    MakeGenericArray,
    /// A shallow copy of a record.
    CopyRecord(Record),
    Bigarray(Access),
    /// The length of a big array in a dimension, counted from 0.
    Dimension(u8),
    /// An operation on the reference that is the first operand.
    Atomic(Atomic),
    /// An operation on the reference that holds the array of `Domain.DLS`.
    DomainState(Atomic),
    Effect(Effect),
    /// A call of a host function.
    External(&'a str),
    /// A fault that names the primitive.
    Unsupported(&'a str),
}

/// An operation on a reference. With one domain, nothing can come between its load and its store.
#[derive(Clone, Copy)]
pub(crate) enum Atomic {
    Get,
    Set,
    /// Stores, and gives the old contents.
    Exchange,
    /// Stores the second value if the contents are the first, and says whether it did.
    CompareAndSet,
    /// Adds, and gives the old contents.
    FetchAndAdd,
}

/// A primitive of OCaml 5's effect handlers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// `perform effect`.
    Perform,
    /// `resume stack function argument last_fiber`.
    Resume,
    /// `runstack stack function argument`.
    RunStack,
    /// `reperform effect continuation last_fiber`.
    Reperform,
    /// Gives the stack of a continuation, under the handler that the other three operands make.
    Rehandle,
}

/// How a record is laid out.
#[derive(Clone, Copy)]
pub(crate) enum Record {
    /// A block with this tag and this many fields.
    Block(Tag, u32),
    /// A float array of this length.
    Floats(u32),
}

impl<'a> Primitive<'a> {
    pub(super) fn new(action: Action<'a>, takes: &[Repr], gives: Repr) -> Self {
        let operand = |index: usize| takes.get(index).copied().unwrap_or(Repr::Value);
        Self {
            action,
            takes: std::array::from_fn(operand),
            arity: Some(takes.len() as u8),
            gives,
            contents: None,
        }
    }

    /// From any number of values to a value.
    pub(super) fn variadic(action: Action<'a>) -> Self {
        Self { arity: None, ..Self::on_values(action, 0) }
    }

    /// From `arity` values to a value.
    pub(super) fn on_values(action: Action<'a>, arity: usize) -> Self {
        Self::new(action, &[Repr::Value; 4][..arity], Repr::Value)
    }

    /// A host function that takes and gives words of these kinds.
    pub(super) fn unboxed_external(name: &'a str, takes: &[Kind], gives: Kind) -> Self {
        let takes: Vec<_> = takes.iter().map(|&kind| Repr::of(kind, Boxed::I64)).collect();
        Self::new(Action::External(name), &takes, Repr::of(gives, Boxed::I64))
    }

    /// `prim`, where an `i64` stands for the contents of a `wide` box.
    pub(super) fn with_box(prim: Prim, wide: Boxed) -> Self {
        let operand = |index| Repr::of(prim.operand(index).unwrap_or(Kind::Value), wide);
        Self {
            action: Action::Prim(prim),
            takes: std::array::from_fn(operand),
            arity: prim.arity().map(|count| count as u8),
            gives: Repr::of(prim.result().0, wide),
            contents: None,
        }
    }

    /// `action`, with the operands and the result of this primitive.
    pub(crate) fn doing(self, action: Action<'a>) -> Self {
        Self { action, ..self }
    }

    /// This primitive, with `mutability` if it loads a field.
    pub(super) fn loading(self, mutability: Mutability) -> Self {
        match self.action {
            Action::Prim(Prim::Field(index, _)) => Prim::Field(index, mutability).into(),
            _ => self,
        }
    }

    /// This primitive, which makes a mutable record whose first field holds `contents`.
    pub(super) fn holding(self, contents: Hint) -> Self {
        Self { contents: Some(contents), ..self }
    }

    /// How many operands there must be, if that is fixed.
    pub(super) fn arity(&self) -> Option<usize> {
        self.arity.map(usize::from)
    }

    /// How operand `index` is taken.
    pub(crate) fn takes(&self, index: usize) -> Repr {
        self.takes[index.min(self.takes.len() - 1)]
    }

    pub(super) fn effects(&self) -> Effects {
        use Action::*;
        match self.action {
            Prim(prim) | Generic(prim) | FloatField(prim, _) => prim.effects(),
            Identity | Constant(_) | Not | NotSame | And | Or => Effects::Pure,
            Negate(_) | Offset(_) | OrderFloats | Truncate(_) | Dimension(_) => Effects::Pure,
            MakeGenericArray => Effects::Allocates,
            CompareBytes(_) | CopyRecord(_) => Effects::Reads,
            Checked(_) | Divide(..) | Raise | OffsetRef(_) | Bigarray(_) => Effects::Writes,
            Atomic(_) | DomainState(_) | Effect(_) | External(_) | Unsupported(_) => {
                Effects::Writes
            }
        }
    }
}

impl From<Prim> for Primitive<'_> {
    fn from(prim: Prim) -> Self {
        Self::with_box(prim, Boxed::I64)
    }
}

impl Action<'_> {
    /// The host function that makes a shallow, mutable copy.
    pub(crate) const COPY: Self = Self::External("caml_obj_dup");
}
