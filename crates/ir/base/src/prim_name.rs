//! How the text formats spell primitives: words joined by dots.

use std::fmt;

use crate::{
    Boxed, Comparison, Elements, FloatOp, FloatUnary, IntOp, IntType, Kind, Mutability, NumType,
    OverflowOp, Prim, Shape, Tag, Width,
};

impl fmt::Display for Prim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = |mutability| if mutability == Mutability::Mutable { ".mut" } else { "" };
        match *self {
            Self::Int(ty, op) => write!(f, "{ty}.{op}"),
            Self::Overflows(ty, op) => write!(f, "{ty}.{op}"),
            Self::Order(ty) => write!(f, "{ty}.order"),
            Self::SwapBytes(ty) => write!(f, "{ty}.swap_bytes"),
            Self::Float(op) => write!(f, "f64.{op}"),
            Self::FloatUnary(op) => write!(f, "f64.{op}"),
            Self::Compare(ty, comparison) => write!(f, "{ty}.{comparison}"),
            Self::Convert(from, to) => write!(f, "{from}.to.{to}"),
            Self::FloatToBits => f.write_str("f64.to_bits"),
            Self::FloatFromBits => f.write_str("f64.from_bits"),
            Self::Box(boxed) => write!(f, "box.{boxed}"),
            Self::Unbox(boxed) => write!(f, "unbox.{boxed}"),
            Self::Same => f.write_str("same"),
            Self::Is(shape) => write!(f, "is.{shape}"),
            Self::Tag => f.write_str("tag"),
            Self::MakeBlock(Tag(tag), mutability) => write!(f, "block{}.{tag}", suffix(mutability)),
            Self::Field(index, mutability) => write!(f, "field{}.{index}", suffix(mutability)),
            Self::SetField(index) => write!(f, "set_field.{index}"),
            Self::MakeFloats(mutability) => write!(f, "floats{}", suffix(mutability)),
            Self::NewArray(elements) => write!(f, "array.new.{elements}"),
            Self::Length => f.write_str("array.length"),
            Self::Get(of, mutability) => write!(f, "array.get.{of}{}", suffix(mutability)),
            Self::Set(elements) => write!(f, "array.set.{elements}"),
            Self::NewBytes => f.write_str("bytes.new"),
            Self::BytesLength => f.write_str("bytes.length"),
            Self::BytesGet(width) => write!(f, "bytes.get.{width}"),
            Self::BytesSet(width) => write!(f, "bytes.set.{width}"),
            Self::BytesOrder => f.write_str("bytes.order"),
            Self::Opaque(kind) => write!(f, "opaque.{kind}"),
        }
    }
}

impl Prim {
    /// The primitive that `Display` spells as `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        use Mutability::{Immutable, Mutable};
        let words: Vec<&str> = name.splitn(5, '.').collect();
        Some(match words[..] {
            ["same"] => Self::Same,
            ["tag"] => Self::Tag,
            ["is", shape] => Self::Is(Shape::from_name(shape)?),
            ["box", boxed] => Self::Box(Boxed::from_name(boxed)?),
            ["unbox", boxed] => Self::Unbox(Boxed::from_name(boxed)?),
            ["block", tag] => Self::MakeBlock(Tag(tag.parse().ok()?), Immutable),
            ["block", "mut", tag] => Self::MakeBlock(Tag(tag.parse().ok()?), Mutable),
            ["field", index] => Self::Field(index.parse().ok()?, Immutable),
            ["field", "mut", index] => Self::Field(index.parse().ok()?, Mutable),
            ["set_field", index] => Self::SetField(index.parse().ok()?),
            ["floats"] => Self::MakeFloats(Immutable),
            ["floats", "mut"] => Self::MakeFloats(Mutable),
            ["array", "length"] => Self::Length,
            ["array", "new", of] => Self::NewArray(Elements::from_name(of)?),
            ["array", "get", of] => Self::Get(Elements::from_name(of)?, Immutable),
            ["array", "get", of, "mut"] => Self::Get(Elements::from_name(of)?, Mutable),
            ["array", "set", of] => Self::Set(Elements::from_name(of)?),
            ["bytes", "new"] => Self::NewBytes,
            ["bytes", "length"] => Self::BytesLength,
            ["bytes", "order"] => Self::BytesOrder,
            ["bytes", "get", width] => Self::BytesGet(Width::from_name(width)?),
            ["bytes", "set", width] => Self::BytesSet(Width::from_name(width)?),
            ["opaque", kind] => Self::Opaque(Kind::from_name(kind).filter(|&k| k != Kind::Region)?),
            [from, "to", to] => Self::Convert(NumType::from_name(from)?, NumType::from_name(to)?),
            [ty, operation] => return Self::arithmetic(NumType::from_name(ty)?, operation),
            _ => return None,
        })
    }

    fn arithmetic(ty: NumType, operation: &str) -> Option<Self> {
        if let Some(comparison) = Comparison::from_name(operation) {
            return Some(Self::Compare(ty, comparison));
        }
        match (ty.as_int(), operation) {
            (Some(ty), "order") => Some(Self::Order(ty)),
            (Some(ty), "swap_bytes") => Some(Self::SwapBytes(ty)),
            (Some(ty), _) => (IntOp::from_name(operation).map(|op| Self::Int(ty, op)))
                .or(OverflowOp::from_name(operation).map(|op| Self::Overflows(ty, op))),
            (None, "to_bits") => Some(Self::FloatToBits),
            (None, "from_bits") => Some(Self::FloatFromBits),
            (None, _) => (FloatOp::from_name(operation).map(Self::Float))
                .or(FloatUnary::from_name(operation).map(Self::FloatUnary)),
        }
    }

    /// Every primitive, with tag 0 and index 0 standing for all tags and indices.
    #[doc(hidden)]
    pub fn all() -> Vec<Self> {
        let mut all = vec![Self::FloatToBits, Self::FloatFromBits, Self::Same, Self::Tag];
        all.extend([Self::SetField(0), Self::Length]);
        all.extend([Self::NewBytes, Self::BytesLength, Self::BytesOrder]);
        for &ty in IntType::ALL {
            all.extend(IntOp::ALL.iter().map(|&op| Self::Int(ty, op)));
            all.extend(OverflowOp::ALL.iter().map(|&op| Self::Overflows(ty, op)));
            all.extend([Self::Order(ty), Self::SwapBytes(ty)]);
        }
        for &ty in NumType::ALL {
            all.extend(Comparison::ALL.iter().map(|&comparison| Self::Compare(ty, comparison)));
            all.extend(NumType::ALL.iter().map(|&to| Self::Convert(ty, to)));
            all.push(Self::Opaque(ty.kind()));
        }
        for how in [Mutability::Immutable, Mutability::Mutable] {
            all.extend([Self::MakeBlock(Tag(0), how), Self::Field(0, how), Self::MakeFloats(how)]);
            all.extend(Elements::ALL.iter().map(|&of| Self::Get(of, how)));
        }
        all.extend(FloatOp::ALL.iter().map(|&op| Self::Float(op)));
        all.extend(FloatUnary::ALL.iter().map(|&op| Self::FloatUnary(op)));
        all.extend(Boxed::ALL.iter().flat_map(|&boxed| [Self::Box(boxed), Self::Unbox(boxed)]));
        all.extend(Shape::ALL.iter().map(|&shape| Self::Is(shape)));
        all.extend(Elements::ALL.iter().flat_map(|&of| [Self::NewArray(of), Self::Set(of)]));
        all.extend(Width::ALL.iter().flat_map(|&w| [Self::BytesGet(w), Self::BytesSet(w)]));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_reads_back() {
        for prim in Prim::all() {
            assert_eq!(Prim::from_name(&prim.to_string()), Some(prim));
        }
        for name in ["", "int", "f64.shl", "block.65536", "opaque.region", "array.get.f64.mut.1"] {
            assert_eq!(Prim::from_name(name), None, "{name}");
        }
    }
}
