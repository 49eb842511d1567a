//! Describes an immutable object by its *parts*: the words that it is built from, which can be
//! passed instead of the object.

use midspan_base::{Boxed, Elements, Kind, Mutability, Prim, Tag};
use midspan_flambda::{Binding, Cont, Function, Op, Simple, Simples};

/// The shape of an immutable object, with its length.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Parts {
    Boxed(Boxed),
    Floats(usize),
    Block(Tag, usize),
}

impl Parts {
    /// The parts of the object that `binding` builds, if it builds an immutable object from its
    /// operands.
    pub(crate) fn made_by(binding: &Binding) -> Option<Self> {
        let count = binding.args.len();
        match binding.op {
            Op::Prim(Prim::Box(boxed)) => Some(Self::Boxed(boxed)),
            Op::Prim(Prim::MakeFloats(Mutability::Immutable)) => Some(Self::Floats(count)),
            Op::Prim(Prim::MakeBlock(tag, Mutability::Immutable)) => Some(Self::Block(tag, count)),
            _ => None,
        }
    }

    /// The kind of each part.
    pub(crate) fn kinds(self) -> std::iter::RepeatN<Kind> {
        match self {
            Self::Boxed(boxed) => std::iter::repeat_n(boxed.kind(), 1),
            Self::Floats(count) => std::iter::repeat_n(Kind::F64, count),
            Self::Block(_, count) => std::iter::repeat_n(Kind::Value, count),
        }
    }

    /// The primitive that makes the object from its parts.
    pub(crate) fn make(self) -> Prim {
        match self {
            Self::Boxed(boxed) => Prim::Box(boxed),
            Self::Floats(_) => Prim::MakeFloats(Mutability::Immutable),
            Self::Block(tag, _) => Prim::MakeBlock(tag, Mutability::Immutable),
        }
    }

    /// Makes the object at the end of `cont`.
    pub(crate) fn assemble(self, function: &mut Function, cont: Cont, parts: Simples) -> Simple {
        function.append(cont, Op::Prim(self.make()), parts).into()
    }

    /// Loads each part of `whole` at the end of `cont`.
    pub(crate) fn take_apart(self, function: &mut Function, cont: Cont, whole: Simple) -> Simples {
        let load = |(index, _): (u32, Kind)| {
            let (prim, operands): (_, &[Simple]) = match self {
                Self::Boxed(boxed) => (Prim::Unbox(boxed), &[whole]),
                Self::Floats(_) => (
                    Prim::Get(Elements::Floats, Mutability::Immutable),
                    &[whole, Simple::int(index.into())],
                ),
                Self::Block(..) => (Prim::Field(index, Mutability::Immutable), &[whole]),
            };
            Simple::Var(function.append(cont, Op::Prim(prim), operands.into()))
        };
        (0..).zip(self.kinds()).map(load).collect()
    }
}

/// The most parts that an object may have for a worker to take or return it unboxed.
pub(crate) const MAX_PARTS: usize = 4;

/// Which of a function's arguments and result a worker takes or returns as parts.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Plan {
    pub(crate) args: Box<[Option<Parts>]>,
    pub(crate) result: Option<Parts>,
}

/// The object that `binding` makes, if it is on the heap and small enough to pass as its parts.
pub(crate) fn passable(binding: &Binding) -> Option<Parts> {
    Parts::made_by(binding).filter(|_| binding.args.len() <= MAX_PARTS && binding.region.is_none())
}
