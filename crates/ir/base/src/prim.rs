//! The primitives of both IRs, each with its name, kinds and effects.
//!
//! A primitive gives one word and never raises. Used on the wrong sort of value or out of bounds,
//! it is undefined behaviour, which the checked VM turns into a fault.
//!
//! [`Prim`] and the enums inside it are exhaustive, and a match that gives a primitive its meaning
//! names every variant. So the compiler lists the stages that a new primitive has yet to reach.

#![deny(clippy::wildcard_enum_match_arm)]

use std::fmt;

use crate::{
    BitCount, Boxed, Comparison, FloatOp, FloatUnary, Hint, IntOp, IntType, Kind, Literal, NumType,
    OverflowOp, Shape, keywords, single_from_bits, single_to_bits,
};

/// The number in a block's header, which usually says which variant of a type the block is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tag(pub u16);

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Whether something can change after it is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Mutability {
    /// It never changes.
    Immutable,
    /// It may change.
    Mutable,
}

/// When the body of a thunk may be evaluated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Timing {
    /// When the thunk is first forced.
    #[default]
    OnDemand,
    /// Also when the thunk would be made, if that is cheap. The value then stands in for the thunk.
    Speculative,
}

keywords! {
    /// What an operation does besides computing its result, ordered from the weakest effect to the
    /// strongest.
    pub enum Effects {
        /// Nothing: it may be shared, moved or dropped.
        Pure = "pure",
        /// It makes a new object, and may be dropped.
        Allocates = "allocates",
        /// It depends on mutable state, and may be dropped.
        Reads = "reads",
        /// Anything: it stays where it is.
        Writes = "writes",
    }

    /// A front-end's wish about inlining a function or a call.
    #[derive(Default)]
    #[non_exhaustive]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum Inline {
        /// The optimiser decides.
        #[default]
        Auto = "auto",
        /// Inline whenever the code is known.
        Always = "always",
        /// Keep the call.
        Never = "never",
    }

    /// What an array holds.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum Elements {
        /// Values: the array is a block.
        Values = "value",
        /// Unboxed floats: the array is a float array.
        Floats = "f64",
        /// Values or floats, whichever the array holds at run time. Floats are passed in and out as
        /// boxes.
        Either = "either",
    }

    /// How much of a byte string, or of raw memory, one access covers. All are little-endian and may be unaligned.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum Width {
        /// One byte, as an int from 0 to 255.
        U8 = "u8",
        /// One byte, as an int from -128 to 127.
        I8 = "i8",
        /// Two bytes, as an int from 0 to 65535.
        U16 = "u16",
        /// Two bytes, as an int from -32768 to 32767.
        I16 = "i16",
        /// Four bytes, as an int that is not negative.
        U32 = "u32",
        /// Four bytes, as an `i32`.
        I32 = "i32",
        /// Eight bytes, as an `i64`.
        I64 = "i64",
    }
}

impl Width {
    /// The number of bytes.
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 => 4,
            Self::I64 => 8,
        }
    }

    /// The number that a load gives, if it finds the low bytes of `bits`.
    #[doc(hidden)]
    pub const fn extend(self, bits: u64) -> i64 {
        let spare = 64 - 8 * self.bytes();
        match self {
            Self::U8 | Self::U16 | Self::U32 => (bits << spare >> spare) as i64,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => (bits << spare) as i64 >> spare,
        }
    }

    /// The type of the number loaded or stored.
    #[doc(hidden)]
    pub const fn int_type(self) -> IntType {
        match self {
            Self::U8 | Self::I8 | Self::U16 | Self::I16 | Self::U32 => IntType::Int,
            Self::I32 => IntType::I32,
            Self::I64 => IntType::I64,
        }
    }
}

#[doc(hidden)]
impl Elements {
    /// The kind in which an element is loaded and stored.
    pub const fn kind(self) -> Kind {
        match self {
            Self::Floats => Kind::F64,
            Self::Values | Self::Either => Kind::Value,
        }
    }
}

/// A primitive operation. Tests give the int 1 or 0, and stores give 0.
///
/// Later releases add primitives, so end a `match` on one with a wildcard arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Prim {
    /// `int.add a b`, and so on.
    Int(IntType, IntOp),
    /// `int.add_overflows a b`, and so on.
    Overflows(IntType, OverflowOp),
    /// `int.order a b`: -1, 0 or 1.
    Order(IntType),
    /// `i32.swap_bytes a`.
    SwapBytes(IntType),
    /// `i32.count_ones a`, and so on. The count is an int.
    CountBits(IntType, BitCount),
    /// `f64.add a b`, and so on.
    Float(FloatOp),
    /// `f64.neg a`, and so on.
    FloatUnary(FloatUnary),
    /// `int.lt a b`, and so on.
    Compare(NumType, Comparison),
    /// `int.to.f64 a`: from the first type to the second.
    Convert(NumType, NumType),
    /// `f64.to_bits a`.
    FloatToBits,
    /// `f64.from_bits a`.
    FloatFromBits,
    /// `f32.to_bits a`: the `i32` that encodes the nearest 32-bit float to an `f64`.
    SingleToBits,
    /// `f32.from_bits a`: the 32-bit float that an `i32` encodes, as an `f64`.
    SingleFromBits,
    /// `box.f64 a`.
    Box(Boxed),
    /// `unbox.f64 a`.
    Unbox(Boxed),
    /// `same a b`: the same int or the same object. Immutable objects may be shared or copied.
    Same,
    /// `is.int a`, and so on.
    Is(Shape),
    /// `tag block`.
    Tag,
    /// `block.TAG fields...`, or `block.mut.TAG`.
    MakeBlock(Tag, Mutability),
    /// `field.INDEX block`, or `field.mut.INDEX` if the field can change.
    Field(u32, Mutability),
    /// `set_field.INDEX block value`.
    SetField(u32),
    /// `floats elements...`, or `floats.mut`.
    MakeFloats(Mutability),
    /// `array.new.value length element`: a mutable array, with tag 0 if it is a block. With
    /// [`Elements::Either`], a float array if the element is a boxed float and the length is not 0.
    NewArray(Elements),
    /// `array.length array`, of a block or a float array.
    Length,
    /// `array.get.value array index`, or `array.get.value.mut` if the element can change.
    Get(Elements, Mutability),
    /// `array.set.value array index element`.
    Set(Elements),
    /// `bytes.new length`: mutable, and all zero.
    NewBytes,
    /// `bytes.length bytes`.
    BytesLength,
    /// `bytes.get.u8 bytes offset`.
    BytesGet(Width),
    /// `bytes.set.u8 bytes offset number`.
    BytesSet(Width),
    /// `bytes.order a b`: -1, 0 or 1, in dictionary order.
    BytesOrder,
    /// `keys.find keys key`: the index of a record's field, given its [key list](crate::Keys), or 0 if
    /// it has no such field. Each use remembers where it last found its key.
    FindKey,
    /// `opaque.value a`: returns its operand, but the optimiser assumes nothing about the result.
    Opaque(Kind),
    /// `memory.get.u8 address`: reads the memory of C. The address is an `i64`.
    MemoryGet(Width),
    /// `memory.set.u8 address number`.
    MemorySet(Width),
}

/// The object that a primitive makes. A collection can happen only at a primitive that makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocation {
    /// It makes no object.
    Nothing,
    /// A box that holds the operand.
    Box(Boxed),
    /// A block whose fields are the operands.
    Block(Tag),
    /// A float array whose elements are the operands.
    Floats,
    /// The operands' values decide how large the object is, or whether there is one.
    Dynamic,
}

/// The operands that a primitive takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operands {
    /// Exactly one.
    One([Kind; 1]),
    /// Exactly two.
    Two([Kind; 2]),
    /// Exactly three.
    Three([Kind; 3]),
    /// Any number, all of one kind.
    Many(Kind),
}

impl Operands {
    /// How many there must be, if that is fixed.
    pub const fn count(self) -> Option<usize> {
        match self {
            Self::One(_) => Some(1),
            Self::Two(_) => Some(2),
            Self::Three(_) => Some(3),
            Self::Many(_) => None,
        }
    }

    /// The kind of operand `index`, if there is such an operand.
    pub fn kind(self, index: usize) -> Option<Kind> {
        match self {
            Self::One(kinds) => kinds.get(index).copied(),
            Self::Two(kinds) => kinds.get(index).copied(),
            Self::Three(kinds) => kinds.get(index).copied(),
            Self::Many(kind) => Some(kind),
        }
    }
}

impl Prim {
    /// How many operands it takes, unless it takes any number.
    pub const fn arity(self) -> Option<usize> {
        self.operands().count()
    }

    /// The kind of operand `index`, if it has such an operand.
    pub fn operand(self, index: usize) -> Option<Kind> {
        self.operands().kind(index)
    }

    /// The kinds of the operands.
    #[doc(hidden)]
    pub const fn operands(self) -> Operands {
        use Kind::{F64, I64, Value};
        use Operands::{Many, One, Three, Two};
        match self {
            Self::Int(ty, op) if op.is_shift() => Two([ty.kind(), Value]),
            Self::Int(ty, _) | Self::Overflows(ty, _) | Self::Order(ty) => Two([ty.kind(); 2]),
            Self::SwapBytes(ty) | Self::CountBits(ty, _) => One([ty.kind()]),
            Self::Float(_) => Two([F64; 2]),
            Self::FloatUnary(_) | Self::FloatToBits | Self::SingleToBits => One([F64]),
            Self::SingleFromBits => One([Kind::I32]),
            Self::Compare(ty, _) => Two([ty.kind(); 2]),
            Self::Convert(from, _) => One([from.kind()]),
            Self::FloatFromBits => One([I64]),
            Self::Box(boxed) => One([boxed.kind()]),
            Self::Unbox(_) | Self::Is(_) | Self::Tag | Self::Field(..) => One([Value]),
            Self::Length | Self::NewBytes | Self::BytesLength => One([Value]),
            Self::Same | Self::SetField(_) | Self::Get(..) => Two([Value; 2]),
            Self::BytesGet(_) | Self::BytesOrder | Self::FindKey => Two([Value; 2]),
            Self::MakeBlock(..) => Many(Value),
            Self::MakeFloats(_) => Many(F64),
            Self::NewArray(elements) => Two([Value, elements.kind()]),
            Self::Set(elements) => Three([Value, Value, elements.kind()]),
            Self::BytesSet(width) => Three([Value, Value, width.int_type().kind()]),
            Self::Opaque(kind) => One([kind]),
            Self::MemoryGet(_) => One([I64]),
            Self::MemorySet(width) => Two([I64, width.int_type().kind()]),
        }
    }

    /// The kind of the result, and what is certain of it.
    pub const fn result(self) -> (Kind, Hint) {
        const fn number(ty: NumType) -> (Kind, Hint) {
            match ty {
                NumType::Int => (Kind::Value, Hint::Int),
                NumType::I32 | NumType::I64 | NumType::F64 => (ty.kind(), Hint::Any),
            }
        }
        match self {
            Self::Int(ty, _) | Self::SwapBytes(ty) => number(ty.as_num()),
            Self::Float(_) | Self::FloatUnary(_) | Self::FloatFromBits => number(NumType::F64),
            Self::Convert(_, to) => number(to),
            Self::FloatToBits => number(NumType::I64),
            Self::SingleToBits => number(NumType::I32),
            Self::SingleFromBits => number(NumType::F64),
            Self::BytesGet(width) | Self::MemoryGet(width) => number(width.int_type().as_num()),
            Self::Box(boxed) => (Kind::Value, Hint::Boxed(boxed)),
            Self::Unbox(boxed) => (boxed.kind(), Hint::Any),
            Self::Get(elements, _) => (elements.kind(), Hint::Any),
            Self::Opaque(kind) => (kind, Hint::Any),
            Self::MakeBlock(..) | Self::MakeFloats(_) | Self::Field(..) => (Kind::Value, Hint::Any),
            Self::NewArray(_) | Self::NewBytes => (Kind::Value, Hint::Any),
            Self::Overflows(..) | Self::Order(_) | Self::Compare(..) => number(NumType::Int),
            Self::Same | Self::Is(_) | Self::Tag | Self::Length | Self::FindKey => {
                number(NumType::Int)
            }
            Self::BytesLength | Self::BytesOrder | Self::CountBits(..) => number(NumType::Int),
            Self::SetField(_) | Self::Set(_) | Self::BytesSet(_) | Self::MemorySet(_) => {
                number(NumType::Int)
            }
        }
    }

    /// What it does besides giving its result.
    pub const fn effects(self) -> Effects {
        use Mutability::{Immutable, Mutable};
        use Prim::*;
        match self {
            SetField(_) | Set(_) | BytesSet(_) | MemorySet(_) | Opaque(_) => Effects::Writes,
            MemoryGet(_) => Effects::Reads,
            Field(_, Mutable) | Get(_, Mutable) | BytesGet(_) | BytesOrder => Effects::Reads,
            Box(_) | MakeBlock(..) | MakeFloats(_) | NewArray(_) | NewBytes => Effects::Allocates,
            Int(..) | Overflows(..) | Order(_) | SwapBytes(_) | Compare(..) => Effects::Pure,
            Float(_) | FloatUnary(_) | Convert(..) | FloatToBits | FloatFromBits => Effects::Pure,
            CountBits(..) | SingleToBits | SingleFromBits => Effects::Pure,
            Unbox(_) | Same | Is(_) | Tag | Length | BytesLength | FindKey => Effects::Pure,
            Field(_, Immutable) | Get(_, Immutable) => Effects::Pure,
        }
    }

    /// The object that it makes.
    #[doc(hidden)]
    pub const fn allocation(self) -> Allocation {
        use Allocation::{Dynamic, Nothing};
        use Prim::*;
        match self {
            Box(boxed) => Allocation::Box(boxed),
            MakeBlock(tag, _) => Allocation::Block(tag),
            MakeFloats(_) => Allocation::Floats,
            // The load boxes its element if the array holds floats.
            NewArray(_) | NewBytes | Get(Elements::Either, _) => Dynamic,
            Int(..) | Overflows(..) | Order(_) | SwapBytes(_) | Compare(..) => Nothing,
            Float(_) | FloatUnary(_) | Convert(..) | FloatToBits | FloatFromBits => Nothing,
            Unbox(_) | Same | Is(_) | Tag | Length | BytesLength | BytesOrder => Nothing,
            Field(..) | Get(Elements::Values | Elements::Floats, _) | BytesGet(_) => Nothing,
            CountBits(..) | SingleToBits | SingleFromBits | FindKey => Nothing,
            SetField(_) | Set(_) | BytesSet(_) | Opaque(_) | MemoryGet(_) | MemorySet(_) => Nothing,
        }
    }

    /// Whether its result may be allocated in a region.
    #[doc(hidden)]
    pub const fn can_be_local(self) -> bool {
        match self.allocation() {
            Allocation::Box(_) | Allocation::Block(_) | Allocation::Floats => true,
            Allocation::Nothing | Allocation::Dynamic => false,
        }
    }

    /// The result of an operation on numbers alone. `None` for any other primitive, for operands
    /// of the wrong types, and for a division by zero.
    #[doc(hidden)]
    pub fn fold(self, operands: &[Literal]) -> Option<Literal> {
        let expected = self.operands();
        let fits =
            |(index, operand): (usize, &Literal)| expected.kind(index) == Some(operand.kind());
        if expected.count() != Some(operands.len()) || !operands.iter().enumerate().all(fits) {
            return None;
        }
        let a = operands.first()?.bits();
        let b = operands.last()?.bits();
        let float = |bits: i64| f64::from_bits(bits as u64);
        Some(match self {
            Self::Int(ty, op) => Literal::integer(ty, op.apply(ty, a, b)?),
            Self::Overflows(ty, op) => Literal::bool(op.apply(ty, a, b)),
            Self::Order(_) => Literal::Int(a.cmp(&b) as i64),
            Self::SwapBytes(ty) => Literal::integer(ty, ty.swap_bytes(a)),
            Self::Float(op) => Literal::float(op.apply(float(a), float(b))),
            Self::FloatUnary(op) => Literal::float(op.apply(float(a))),
            Self::Compare(ty, comparison) => Literal::bool(comparison.apply(ty, a, b)),
            Self::Convert(from, to) => Literal::from_bits(to, from.convert(to, a)),
            Self::FloatToBits => Literal::I64(a),
            Self::FloatFromBits => Literal::F64(a as u64),
            Self::CountBits(ty, count) => Literal::Int(count.apply(ty, a)),
            Self::SingleToBits => Literal::I32(single_to_bits(float(a))),
            Self::SingleFromBits => Literal::float(single_from_bits(a as i32)),
            Self::Same => Literal::bool(a == b),
            Self::Is(shape) => Literal::bool(shape == Shape::Int),
            Self::Box(_) | Self::Unbox(_) | Self::Tag | Self::Opaque(_) => return None,
            Self::MakeBlock(..) | Self::Field(..) | Self::SetField(_) => return None,
            Self::MemoryGet(_) | Self::MemorySet(_) => return None,
            Self::MakeFloats(_) | Self::NewArray(_) | Self::Length => return None,
            Self::Get(..) | Self::Set(_) | Self::NewBytes | Self::BytesLength => return None,
            Self::BytesGet(_) | Self::BytesSet(_) | Self::BytesOrder | Self::FindKey => {
                return None;
            }
        })
    }
}
