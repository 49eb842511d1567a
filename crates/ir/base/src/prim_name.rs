//! How the text formats spell primitives: words joined by dots.
//!
//! One table gives the printer, the parser and the list of all primitives. The printer is a `match`
//! on the table's rows, so a primitive without a row does not compile.

use std::fmt;

use crate::Mutability::{Immutable, Mutable};
use crate::{
    BitCount, Boxed, Comparison, Elements, FloatOp, FloatUnary, IntOp, IntType, Kind, NumType,
    OverflowOp, Prim, Shape, Tag, Width,
};

/// A part of a primitive that is spelled as one word.
trait Parameter: Sized {
    fn read(word: &str) -> Option<Self>;

    /// Every value, or 0 alone for a number.
    fn all() -> Vec<Self>;
}

macro_rules! keyword_parameters {
    ($($ty:ty),+) => {$(
        impl Parameter for $ty {
            fn read(word: &str) -> Option<Self> {
                Self::from_name(word)
            }

            fn all() -> Vec<Self> {
                Self::ALL.to_vec()
            }
        }
    )+};
}

keyword_parameters!(IntType, NumType, IntOp, OverflowOp, Comparison, FloatOp, FloatUnary);
keyword_parameters!(BitCount, Boxed, Elements, Shape, Width);

/// No primitive takes a region's token.
impl Parameter for Kind {
    fn read(word: &str) -> Option<Self> {
        Self::from_name(word).filter(|&kind| kind != Self::Region)
    }

    fn all() -> Vec<Self> {
        Self::ALL.iter().copied().filter(|&kind| kind != Self::Region).collect()
    }
}

impl Parameter for u32 {
    fn read(word: &str) -> Option<Self> {
        word.parse().ok()
    }

    fn all() -> Vec<Self> {
        vec![0]
    }
}

impl Parameter for Tag {
    fn read(word: &str) -> Option<Self> {
        word.parse().ok().map(Tag)
    }

    fn all() -> Vec<Self> {
        vec![Tag(0)]
    }
}

/// Takes the next of `$words`, which must be this text, or else the value of this parameter.
macro_rules! read_word {
    ($words:ident, $text:literal) => {
        $words.next().filter(|&&word| word == $text)?;
    };
    ($words:ident, $parameter:ident) => {
        let $parameter = Parameter::read($words.next()?)?;
    };
}

/// Runs `$body` for every combination of the parameters among the words.
macro_rules! for_all {
    ([] $body:expr) => { $body };
    ([$text:literal $($rest:tt)*] $body:expr) => { for_all!([$($rest)*] $body) };
    ([$parameter:ident $($rest:tt)*] $body:expr) => {
        for $parameter in Parameter::all() {
            for_all!([$($rest)*] $body);
        }
    };
}

/// The left side of a row serves both as a pattern and as an expression.
macro_rules! spellings {
    ($($variant:ident $(($($field:ident),+))? = [$($word:tt),+];)+) => {
        impl fmt::Display for Prim {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Self::$variant $(($($field),+))? => write_dotted(f, &[$(&$word),+]),)+
                }
            }
        }

        impl Prim {
            /// The primitive that `Display` spells as `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                let name: Vec<&str> = name.splitn(MAX_WORDS + 1, '.').collect();
                None$(.or_else(|| {
                    let mut words = name.iter();
                    $(read_word!(words, $word);)+
                    words.next().is_none().then_some(Self::$variant $(($($field),+))?)
                }))+
            }

            /// Every primitive, with tag 0 and index 0 standing for all tags and indices.
            #[doc(hidden)]
            pub fn all() -> Vec<Self> {
                let mut all = Vec::new();
                $(for_all!([$($word)+] all.push(Self::$variant $(($($field),+))?));)+
                all
            }
        }
    };
}

/// The most words in a row of the table.
const MAX_WORDS: usize = 4;

spellings! {
    Int(ty, op) = [ty, op];
    Overflows(ty, op) = [ty, op];
    Order(ty) = [ty, "order"];
    SwapBytes(ty) = [ty, "swap_bytes"];
    CountBits(ty, count) = [ty, count];
    Float(op) = ["f64", op];
    FloatUnary(op) = ["f64", op];
    Compare(ty, comparison) = [ty, comparison];
    Convert(from, to) = [from, "to", to];
    FloatToBits = ["f64", "to_bits"];
    FloatFromBits = ["f64", "from_bits"];
    SingleToBits = ["f32", "to_bits"];
    SingleFromBits = ["f32", "from_bits"];
    Box(boxed) = ["box", boxed];
    Unbox(boxed) = ["unbox", boxed];
    Same = ["same"];
    Is(shape) = ["is", shape];
    Tag = ["tag"];
    MakeBlock(tag, Immutable) = ["block", tag];
    MakeBlock(tag, Mutable) = ["block", "mut", tag];
    Field(index, Immutable) = ["field", index];
    Field(index, Mutable) = ["field", "mut", index];
    SetField(index) = ["set_field", index];
    MakeFloats(Immutable) = ["floats"];
    MakeFloats(Mutable) = ["floats", "mut"];
    NewArray(elements) = ["array", "new", elements];
    Length = ["array", "length"];
    Get(elements, Immutable) = ["array", "get", elements];
    Get(elements, Mutable) = ["array", "get", elements, "mut"];
    Set(elements) = ["array", "set", elements];
    NewBytes = ["bytes", "new"];
    BytesLength = ["bytes", "length"];
    BytesGet(width) = ["bytes", "get", width];
    BytesSet(width) = ["bytes", "set", width];
    BytesOrder = ["bytes", "order"];
    FindKey = ["keys", "find"];
    Opaque(kind) = ["opaque", kind];
    MemoryGet(width) = ["memory", "get", width];
    MemorySet(width) = ["memory", "set", width];
}

fn write_dotted(f: &mut fmt::Formatter<'_>, words: &[&dyn fmt::Display]) -> fmt::Result {
    let mut separator = "";
    words.iter().try_for_each(|word| write!(f, "{}{word}", std::mem::replace(&mut separator, ".")))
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
