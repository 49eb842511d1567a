//! The types of places, and the signatures of functions.

use std::sync::Arc;

use midspan_base::{Mutability, Name, Span, define_id, keywords};

define_id! {
    /// A struct or an enum of a program.
    pub struct DataId;
}

keywords! {
    /// The integer types.
    #[non_exhaustive]
    pub enum Integer {
        /// 8 bits, signed.
        I8 = "i8",
        /// 16 bits, signed.
        I16 = "i16",
        /// 32 bits, signed.
        I32 = "i32",
        /// 64 bits, signed.
        I64 = "i64",
        /// Like `i64`.
        Isize = "isize",
        /// 8 bits.
        U8 = "u8",
        /// 16 bits.
        U16 = "u16",
        /// 32 bits.
        U32 = "u32",
        /// 64 bits.
        U64 = "u64",
        /// Like `u64`.
        Usize = "usize",
    }
}

impl Integer {
    /// The width.
    pub const fn bits(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 => 16,
            Self::I32 | Self::U32 => 32,
            Self::I64 | Self::U64 | Self::Isize | Self::Usize => 64,
        }
    }

    /// Whether it has negative numbers.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::Isize)
    }

    /// The least number.
    pub const fn least(self) -> i128 {
        if self.is_signed() { -1 << (self.bits() - 1) } else { 0 }
    }

    /// The greatest number.
    pub const fn greatest(self) -> i128 {
        self.least() + (1 << self.bits()) - 1
    }

    /// The number of this type that has the low bits of `number`.
    pub const fn wrap(self, number: i128) -> i128 {
        (number.wrapping_sub(self.least()) & ((1 << self.bits()) - 1)) + self.least()
    }
}

/// How long a reference is valid. Lifetimes matter only in a [`Signature`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Lifetime {
    /// Not said, as in the type of a local.
    Erased,
    /// For ever.
    Static,
    /// One of the function's lifetime parameters, counted from 0.
    Param(u32),
}

/// A type, of at most 4,096 parts. Only tuples, options and references may hold references.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// An integer.
    Int(Integer),
    /// 0 or 1.
    Bool,
    /// A Unicode scalar value.
    Char,
    /// A tuple, which has one variant.
    Tuple(Arc<[Type]>),
    /// A struct or an enum, with its type arguments.
    Data(DataId, Arc<[Type]>),
    /// An owning pointer, which has one variant of one field.
    Box(Arc<Type>),
    /// Variant 0 has no field, and variant 1 has one.
    Option(Arc<Type>),
    /// A shared or a mutable reference.
    Ref(Lifetime, Mutability, Arc<Type>),
    /// A type parameter of the function or the data type, counted from 0.
    Param(u32),
}

impl Type {
    /// The empty tuple.
    pub fn unit() -> Self {
        Self::Tuple(Arc::default())
    }

    /// The types that this one is written with.
    pub(crate) fn parts(&self) -> &[Type] {
        match self {
            Self::Tuple(parts) | Self::Data(_, parts) => parts,
            Self::Box(part) | Self::Option(part) | Self::Ref(.., part) => {
                std::slice::from_ref(part)
            }
            Self::Int(_) | Self::Bool | Self::Char | Self::Param(_) => &[],
        }
    }

    /// This type and all that it is written with, outer ones first.
    pub(crate) fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|ty| pending.extend(ty.parts().iter().rev()))
        })
    }

    /// Whether a value of this type may hold a reference.
    pub(crate) fn holds_references(&self) -> bool {
        matches!(self, Self::Ref(..)) || self.parts().iter().any(Self::holds_references)
    }

    /// This type, with `args` for its parameters.
    pub(crate) fn substitute(&self, args: &[Type]) -> Self {
        let all = |parts: &[Type]| parts.iter().map(|part| part.substitute(args)).collect();
        match self {
            _ if args.is_empty() => self.clone(),
            Self::Param(index) => args.get(*index as usize).unwrap_or(self).clone(),
            Self::Tuple(parts) => Self::Tuple(all(parts)),
            Self::Data(id, parts) => Self::Data(*id, all(parts)),
            Self::Box(part) => Self::Box(part.substitute(args).into()),
            Self::Option(part) => Self::Option(part.substitute(args).into()),
            Self::Ref(lifetime, mutability, part) => {
                Self::Ref(*lifetime, *mutability, part.substitute(args).into())
            }
            Self::Int(_) | Self::Bool | Self::Char => self.clone(),
        }
    }

    /// Whether the two types are equal once lifetimes are ignored.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let heads_agree = match (self, other) {
            (Self::Tuple(_), Self::Tuple(_)) | (Self::Box(_), Self::Box(_)) => true,
            (Self::Option(_), Self::Option(_)) => true,
            (Self::Data(ours, _), Self::Data(theirs, _)) => ours == theirs,
            (Self::Ref(_, ours, _), Self::Ref(_, theirs, _)) => ours == theirs,
            _ => self == other,
        };
        let (ours, theirs) = (self.parts(), other.parts());
        heads_agree
            && ours.len() == theirs.len()
            && ours.iter().zip(theirs).all(|(a, b)| a.agrees_with(b))
    }

    /// The integer type that holds a scalar's numbers, if this is one.
    pub(crate) fn scalar(&self) -> Option<Integer> {
        match self {
            Self::Int(integer) => Some(*integer),
            Self::Bool => Some(Integer::U8),
            Self::Char => Some(Integer::U32),
            _ => None,
        }
    }
}

/// A struct, which has one variant, or an enum.
#[derive(Clone, Debug)]
pub(crate) struct Data {
    pub(crate) name: Name,
    pub(crate) span: Span,
    pub(crate) variants: Vec<Variant>,
}

/// One shape of a struct or an enum.
#[derive(Clone, Debug)]
pub struct Variant {
    pub(crate) name: Name,
    pub(crate) fields: Vec<(Name, Type)>,
}

impl Variant {
    /// A variant with these fields. The names are for messages and the printer.
    pub fn new(name: impl Into<Name>, fields: impl IntoIterator<Item = (Name, Type)>) -> Self {
        Self { name: name.into(), fields: fields.into_iter().collect() }
    }
}

/// All that a caller knows of a function.
#[derive(Clone, Debug)]
pub struct Signature {
    pub(crate) params: Vec<Type>,
    pub(crate) result: Type,
    /// Pairs of lifetimes, the first of which lasts at least as long as the second.
    pub(crate) bounds: Vec<(Lifetime, Lifetime)>,
}

impl Signature {
    /// A signature in which every lifetime is a parameter or static.
    pub fn new(params: impl IntoIterator<Item = Type>, result: Type) -> Self {
        Self { params: params.into_iter().collect(), result, bounds: Vec::new() }
    }

    /// The types of the parameters, and then of the result.
    pub(crate) fn types(&self) -> impl Iterator<Item = &Type> {
        self.params.iter().chain([&self.result])
    }

    /// Adds the bound `longer: shorter`. A bound that is implied by a reference to a reference need
    /// not be added.
    #[must_use]
    pub fn outlives(mut self, longer: Lifetime, shorter: Lifetime) -> Self {
        self.bounds.push((longer, shorter));
        self
    }
}
