//! The types that keep generated programs well behaved.

use std::rc::Rc;

use midspan::lambda::{Boxed, Kind, Mutability, NumType};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ty {
    Number(NumType),
    Boxed(Boxed),
    /// Any value. Only its shape is ever looked at.
    Any,
    /// An immutable byte string of any length, or a mutable one of at least [`MIN_BUFFER`] bytes.
    Bytes(Mutability),
    /// A block with this tag, and at least one field.
    Block(u16, Mutability, Rc<[Ty]>),
    /// At least [`MIN_ARRAY`] elements: a float array if they are `f64`, and otherwise a block.
    Array(Mutability, Rc<Ty>),
    /// An int below the count, or one of the blocks.
    Variant(u32, Rc<[Ty]>),
    /// The int 0, or a block of an element and a list. It may be cyclic.
    List(Rc<Ty>),
    Function(Rc<Arrow>),
    Lazy(Rc<Ty>),
    Product(Rc<[Ty]>),
    /// A Rust object whose death the host sees.
    Ballast,
    /// A mutable place of the host's, which holds a value.
    Held(Holder, Rc<Ty>),
}

/// Where the host keeps a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Holder {
    /// In a Rust object on the heap.
    Object,
    /// In a table of roots, to which the program has an int as a key.
    Table,
}

impl Holder {
    /// The host function that makes one. Those that read and write it add `_get` and `_set`.
    pub(super) fn host(self) -> &'static str {
        if self == Self::Object { "cell" } else { "keep" }
    }
}

/// One parameter of a curried function. How many a closure takes at once is no part of its type.
#[derive(Debug, PartialEq)]
pub(super) struct Arrow {
    pub(super) param: Ty,
    /// Whether the argument may lie in a region.
    pub(super) local_param: bool,
    pub(super) result: Ty,
    /// Whether the call may allocate in its caller's region, and its result lie in any.
    pub(super) local_result: bool,
}

pub(super) const MIN_ARRAY: u32 = 2;
pub(super) const MIN_BUFFER: u32 = 10;
pub(super) const INT: Ty = Ty::Number(NumType::Int);
pub(super) const FLOAT: Ty = Ty::Number(NumType::F64);
pub(super) const STRING: Ty = Ty::Bytes(Mutability::Immutable);
pub(super) const BUFFER: Ty = Ty::Bytes(Mutability::Mutable);

impl Ty {
    /// What programs raise.
    pub(super) fn exception() -> Self {
        let blocks = [Self::tuple(0, [INT]), Self::tuple(1, [STRING, Self::Boxed(Boxed::F64)])];
        Self::Variant(3, blocks.into())
    }

    pub(super) fn tuple(tag: u16, fields: impl IntoIterator<Item = Self>) -> Self {
        Self::Block(tag, Mutability::Immutable, fields.into_iter().collect())
    }

    /// The numbers that a word of `kind` holds.
    pub(super) fn number(kind: Kind) -> Self {
        Self::Number(*NumType::ALL.iter().find(|ty| ty.kind() == kind).expect("it is no token"))
    }

    /// The kind of its one word, unless it is a product.
    pub(super) fn kind(&self) -> Option<Kind> {
        match self {
            Self::Number(ty) => Some(ty.kind()),
            Self::Product(_) => None,
            _ => Some(Kind::Value),
        }
    }

    pub(super) fn is_value(&self) -> bool {
        self.kind() == Some(Kind::Value)
    }

    /// Whether it can never point into a region.
    pub(super) fn ignores_regions(&self) -> bool {
        match self {
            Self::Number(_) | Self::Bytes(_) | Self::Ballast | Self::Held(..) => true,
            Self::Product(components) => components.iter().all(Self::ignores_regions),
            _ => false,
        }
    }

    /// Whether it holds nothing that can be run.
    pub(super) fn is_inert(&self) -> bool {
        match self {
            Self::Number(_) | Self::Boxed(_) | Self::Any | Self::Bytes(_) | Self::Ballast => true,
            Self::Block(.., all) | Self::Variant(_, all) | Self::Product(all) => {
                all.iter().all(Self::is_inert)
            }
            Self::Array(_, it) | Self::List(it) | Self::Held(_, it) => it.is_inert(),
            Self::Function(_) | Self::Lazy(_) => false,
        }
    }

    /// Whether it always displays the same.
    pub(super) fn is_frozen(&self) -> bool {
        match self {
            Self::Any | Self::Lazy(_) => false,
            _ if self.is_mutable() => false,
            Self::Block(.., all) | Self::Variant(_, all) => all.iter().all(Self::is_frozen),
            Self::Array(_, element) | Self::List(element) => element.is_frozen(),
            _ => true,
        }
    }

    /// Whether it is a value whose shape may be tested. The model of a Rust object has another.
    pub(super) fn shows_shape(&self) -> bool {
        self.is_value() && !matches!(self, Self::Ballast | Self::Held(Holder::Object, _))
    }

    /// Whether it is a mutable object, and so has an identity.
    pub(super) fn is_mutable(&self) -> bool {
        use Mutability::Mutable;
        matches!(self, Self::Block(_, Mutable, _) | Self::Array(Mutable, _) | Self::Bytes(Mutable))
            || matches!(self, Self::Held(..))
    }

    /// The count of ints and the blocks that a variant or a list can be.
    pub(super) fn cases(&self) -> Option<(u32, Rc<[Self]>)> {
        match self {
            Self::Variant(ints, blocks) => Some((*ints, blocks.clone())),
            Self::List(head) => {
                Some((1, [Self::tuple(0, [(**head).clone(), self.clone()])].into()))
            }
            _ => None,
        }
    }
}
