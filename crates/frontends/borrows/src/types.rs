//! The types of places, and the signatures of functions.

use std::slice::from_ref;
use std::sync::Arc;

use midspan_base::{Mutability, Name, Span, define_id, keywords};

use crate::FunctionId;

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

/// How long a reference is valid. Lifetimes matter in a [`Signature`], in a [`Variant`] and in
/// [`Statement::Ascribe`](crate::Statement::Ascribe). Everywhere else they are inferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Lifetime {
    /// Not said, as in the type of a local.
    Erased,
    /// For ever.
    Static,
    /// A lifetime parameter of the function or the data type, counted from 0.
    Param(u32),
    /// A lifetime of the innermost [`Type::Function`], which each call chooses anew.
    Bound(u32),
}

/// A type, of at most 4,096 parts.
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
    /// A struct or an enum, with its arguments. Those that are a [`Type::Lifetime`] stand for its
    /// lifetime parameters, in order, and the others for its type parameters.
    Data(DataId, Arc<[Type]>),
    /// An owning pointer, which has one variant of one field.
    Box(Arc<Type>),
    /// Variant 0 has no field, and variant 1 has one.
    Option(Arc<Type>),
    /// A shared or a mutable reference.
    Ref(Lifetime, Mutability, Arc<Type>),
    /// A type parameter of the function or the data type, counted from 0.
    Param(u32),
    /// A fixed number of elements.
    Array(Arc<Type>, u64),
    /// Any number of elements. It can only be what a reference or a box points to.
    Slice(Arc<Type>),
    /// A pointer to a function: the types of its parameters, and then of its result.
    Function(Arc<[Type]>),
    /// A lifetime argument of a [`Type::Data`]. No value has this type.
    Lifetime(Lifetime),
}

impl Type {
    /// The empty tuple.
    pub fn unit() -> Self {
        Self::Tuple(Arc::default())
    }

    /// The types that this one is written with.
    pub(crate) fn parts(&self) -> &[Type] {
        match self {
            Self::Tuple(parts) | Self::Data(_, parts) | Self::Function(parts) => parts,
            Self::Box(part) | Self::Option(part) | Self::Ref(.., part) => from_ref(part),
            Self::Array(part, _) | Self::Slice(part) => from_ref(part),
            Self::Int(_) | Self::Bool | Self::Char | Self::Param(_) | Self::Lifetime(_) => &[],
        }
    }

    /// This type, with `change` applied to each of its [parts](Self::parts).
    pub(crate) fn map(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Tuple(parts) => Self::Tuple(parts.iter().map(change).collect()),
            Self::Data(id, parts) => Self::Data(*id, parts.iter().map(change).collect()),
            Self::Function(parts) => Self::Function(parts.iter().map(change).collect()),
            Self::Box(part) => Self::Box(change(part).into()),
            Self::Option(part) => Self::Option(change(part).into()),
            Self::Array(part, length) => Self::Array(change(part).into(), *length),
            Self::Slice(part) => Self::Slice(change(part).into()),
            Self::Ref(lifetime, mutability, part) => {
                Self::Ref(*lifetime, *mutability, change(part).into())
            }
            Self::Int(_) | Self::Bool | Self::Char | Self::Param(_) | Self::Lifetime(_) => {
                self.clone()
            }
        }
    }

    /// This type and all that it is written with, outer ones first.
    pub(crate) fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|ty| pending.extend(ty.parts().iter().rev()))
        })
    }

    pub(crate) fn is_lifetime(&self) -> bool {
        matches!(self, Self::Lifetime(_))
    }

    /// The lifetimes that it is written with, from left to right.
    pub(crate) fn lifetimes(&self) -> impl Iterator<Item = Lifetime> {
        self.walk().filter_map(|ty| match ty {
            Self::Ref(lifetime, ..) | Self::Lifetime(lifetime) => Some(*lifetime),
            _ => None,
        })
    }

    /// Whether a value of this type may hold a reference.
    pub(crate) fn holds_references(&self) -> bool {
        self.walk().any(|ty| matches!(ty, Self::Ref(..) | Self::Lifetime(_)))
    }

    /// This type, with `args` for its type parameters, and for as many of its lifetime parameters
    /// as there are lifetimes in `args`.
    pub(crate) fn substitute(&self, args: &[Type]) -> Self {
        let lifetimes = args
            .iter()
            .filter_map(|arg| if let Self::Lifetime(it) = arg { Some(*it) } else { None });
        let given = |lifetime: &Lifetime| match *lifetime {
            Lifetime::Param(index) => lifetimes.clone().nth(index as usize).unwrap_or(*lifetime),
            other => other,
        };
        match self {
            _ if args.is_empty() => self.clone(),
            Self::Param(index) => {
                let mut types = args.iter().filter(|arg| !matches!(arg, Self::Lifetime(_)));
                types.nth(*index as usize).unwrap_or(self).clone()
            }
            Self::Lifetime(lifetime) => Self::Lifetime(given(lifetime)),
            Self::Ref(lifetime, mutability, part) => {
                Self::Ref(given(lifetime), *mutability, part.substitute(args).into())
            }
            _ => self.map(|part| part.substitute(args)),
        }
    }

    /// Whether the two types are equal once lifetimes are ignored.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let heads_agree = match (self, other) {
            (Self::Tuple(_), Self::Tuple(_)) | (Self::Box(_), Self::Box(_)) => true,
            (Self::Option(_), Self::Option(_)) | (Self::Slice(_), Self::Slice(_)) => true,
            (Self::Function(_), Self::Function(_)) | (Self::Lifetime(_), Self::Lifetime(_)) => true,
            (Self::Array(_, ours), Self::Array(_, theirs)) => ours == theirs,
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
    /// The function that is its code, if it is a closure.
    pub(crate) code: Option<FunctionId>,
}

impl Data {
    /// The types of the fields of all its variants.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &Type> {
        self.variants.iter().flat_map(|variant| &variant.fields).map(|(_, ty)| ty)
    }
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
    /// What an erased lifetime in the result may stand for, if the result hides any.
    pub(crate) hidden: Option<Vec<Lifetime>>,
}

impl Signature {
    /// A signature in which every lifetime is a parameter or static.
    pub fn new(params: impl IntoIterator<Item = Type>, result: Type) -> Self {
        Self { params: params.into_iter().collect(), result, bounds: Vec::new(), hidden: None }
    }

    /// The types of the parameters, and then of the result.
    pub(crate) fn types(&self) -> impl Iterator<Item = &Type> {
        self.params.iter().chain([&self.result])
    }

    /// The data type that the first parameter is or refers to, with its arguments.
    pub(crate) fn receiver(&self) -> Option<(DataId, &[Type])> {
        let first = self.params.first()?;
        match if let Type::Ref(.., target) = first { target } else { first } {
            Type::Data(id, args) => Some((*id, args)),
            _ => None,
        }
    }

    /// Adds the bound `longer: shorter`. A bound that is implied by a reference to a reference need
    /// not be added.
    #[must_use]
    pub fn outlives(mut self, longer: Lifetime, shorter: Lifetime) -> Self {
        self.bounds.push((longer, shorter));
        self
    }

    /// Lets the result have [erased](Lifetime::Erased) lifetimes, as the type behind Rust's
    /// `impl Trait` does. Each is inferred to be static or one of `choices`.
    #[must_use]
    pub fn hiding(self, choices: impl IntoIterator<Item = Lifetime>) -> Self {
        Self { hidden: Some(choices.into_iter().collect()), ..self }
    }
}
