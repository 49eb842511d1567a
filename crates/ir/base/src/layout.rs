//! How data is held: a [`Layout`] in Lambda, one [`Kind`] for each word in Flambda.

use std::fmt;
use std::sync::Arc;

use crate::keywords;

keywords! {
    /// What one machine word holds. The kind decides whether the word is a root for the collector,
    /// and whether storing it needs a write barrier.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[allow(clippy::manual_non_exhaustive, reason = "`Region` is a real kind that only the passes use")]
    pub enum Kind {
        /// A tagged int or a pointer that the collector knows.
        Value = "value",
        /// An unboxed 32-bit integer.
        I32 = "i32",
        /// An unboxed 64-bit integer.
        I64 = "i64",
        /// An unboxed float.
        F64 = "f64",
        /// The token of an open region. It is never passed or stored.
        #[doc(hidden)]
        Region = "region",
    }

    /// The sorts of boxed number.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum Boxed {
        /// Holds an `i32`.
        I32 = "i32",
        /// Holds an `i64`.
        I64 = "i64",
        /// Holds an `i64` that stands for a pointer-sized integer. A program can tell this box from
        /// an `I64` box.
        Size = "size",
        /// Holds an `f64`.
        F64 = "f64",
    }

    /// The sorts of value that a program can tell apart.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum Shape {
        /// A tagged int.
        Int = "int",
        /// A tag and fields.
        Block = "block",
        /// A byte string.
        Bytes = "bytes",
        /// An array of unboxed floats.
        Floats = "floats",
        /// A boxed `i32`.
        BoxedI32 = "boxed_i32",
        /// A boxed `i64`.
        BoxedI64 = "boxed_i64",
        /// A boxed pointer-sized integer.
        BoxedSize = "boxed_size",
        /// A boxed float.
        BoxedF64 = "boxed_f64",
        /// A function, perhaps partly applied.
        Closure = "closure",
        /// A lazy value, forced or not.
        Thunk = "thunk",
        /// A Rust object.
        Object = "object",
    }
}

#[doc(hidden)]
impl Kind {
    /// Whether the collector must look at a word of this kind.
    pub const fn is_scanned(self) -> bool {
        match self {
            Self::Value => true,
            Self::I32 | Self::I64 | Self::F64 | Self::Region => false,
        }
    }

    /// Whether a word of this kind belongs in a floating-point register.
    pub const fn is_float(self) -> bool {
        match self {
            Self::F64 => true,
            Self::Value | Self::I32 | Self::I64 | Self::Region => false,
        }
    }
}

impl Boxed {
    /// The kind of the number inside.
    pub const fn kind(self) -> Kind {
        match self {
            Self::I32 => Kind::I32,
            Self::I64 | Self::Size => Kind::I64,
            Self::F64 => Kind::F64,
        }
    }
}

#[doc(hidden)]
impl Boxed {
    /// The shape of such a box.
    pub const fn shape(self) -> Shape {
        match self {
            Self::I32 => Shape::BoxedI32,
            Self::I64 => Shape::BoxedI64,
            Self::Size => Shape::BoxedSize,
            Self::F64 => Shape::BoxedF64,
        }
    }
}

/// What a front-end promises about a value. A wrong hint is undefined behaviour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Hint {
    /// Nothing.
    #[default]
    Any,
    /// It is a tagged int.
    Int,
    /// It is a boxed number.
    Boxed(Boxed),
}

/// The only typing that Lambda has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// One word that the collector knows.
    Value(Hint),
    /// An unboxed 32-bit integer.
    I32,
    /// An unboxed 64-bit integer.
    I64,
    /// An unboxed float.
    F64,
    /// An unboxed product, which may be nested or empty.
    Product(Arc<[Layout]>),
}

impl Layout {
    /// Any value.
    pub const VALUE: Self = Self::Value(Hint::Any);
    /// A value that is a tagged int.
    pub const INT: Self = Self::Value(Hint::Int);
    /// How deep products may nest. Lambda's checker refuses more, so later passes may recurse.
    pub const MAX_DEPTH: usize = 64;
    /// How many components a product may have, counting those of nested products.
    pub const MAX_COMPONENTS: usize = 4096;

    /// The product of `components`.
    pub fn product(components: impl IntoIterator<Item = Layout>) -> Self {
        Self::Product(components.into_iter().collect())
    }

    /// Whether this keeps to [`Layout::MAX_DEPTH`] and [`Layout::MAX_COMPONENTS`].
    #[doc(hidden)]
    pub fn is_within_limits(&self) -> bool {
        fn visit(layout: &Layout, depth: usize, budget: &mut usize) -> bool {
            let Layout::Product(components) = layout else { return true };
            let Some(left) = budget.checked_sub(components.len()) else { return false };
            *budget = left;
            depth < Layout::MAX_DEPTH && components.iter().all(|c| visit(c, depth + 1, budget))
        }
        visit(self, 0, &mut { Self::MAX_COMPONENTS })
    }

    /// Whether the two layouts are equal once hints are ignored.
    #[doc(hidden)]
    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Value(_), Self::Value(_)) => true,
            (Self::Product(ours), Self::Product(theirs)) => {
                ours.len() == theirs.len()
                    && ours.iter().zip(theirs.iter()).all(|(a, b)| a.agrees_with(b))
            }
            _ => self == other,
        }
    }

    /// Calls `visit` for each word, from left to right.
    #[doc(hidden)]
    pub fn for_each_word(&self, visit: &mut impl FnMut(Kind, Hint)) {
        match self {
            Self::Value(hint) => visit(Kind::Value, *hint),
            Self::I32 => visit(Kind::I32, Hint::Any),
            Self::I64 => visit(Kind::I64, Hint::Any),
            Self::F64 => visit(Kind::F64, Hint::Any),
            Self::Product(components) => components.iter().for_each(|c| c.for_each_word(visit)),
        }
    }

    /// The layout of one word of `kind`. A region token has none.
    pub fn of_kind(kind: Kind) -> Option<Self> {
        match kind {
            Kind::Value => Some(Self::VALUE),
            Kind::I32 => Some(Self::I32),
            Kind::I64 => Some(Self::I64),
            Kind::F64 => Some(Self::F64),
            Kind::Region => None,
        }
    }
}

impl Default for Layout {
    fn default() -> Self {
        Self::VALUE
    }
}

#[doc(hidden)]
impl Hint {
    /// The shape that it promises, if any.
    pub fn shape(self) -> Option<Shape> {
        match self {
            Self::Any => None,
            Self::Int => Some(Shape::Int),
            Self::Boxed(boxed) => Some(boxed.shape()),
        }
    }

    /// The hint that `Display` spells as `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "value" => Some(Self::Any),
            "int" => Some(Self::Int),
            _ => name.strip_prefix("boxed.").and_then(Boxed::from_name).map(Self::Boxed),
        }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("value"),
            Self::Int => f.write_str("int"),
            Self::Boxed(boxed) => write!(f, "boxed.{boxed}"),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(hint) => hint.fmt(f),
            Self::I32 => Kind::I32.fmt(f),
            Self::I64 => Kind::I64.fmt(f),
            Self::F64 => Kind::F64.fmt(f),
            Self::Product(components) => {
                f.write_str("(product")?;
                components.iter().try_for_each(|component| write!(f, " {component}"))?;
                f.write_str(")")
            }
        }
    }
}
