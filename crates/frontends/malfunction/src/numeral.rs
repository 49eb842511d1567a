//! The types of number, and their literals. Before its suffix, a literal is spelled as OCaml's
//! `int_of_string` or `float_of_string` takes it.

use midspan::lambda::{IntType, Literal, NumType};
use midspan_numerics::numerals::{self, Digits};
use num_bigint::{BigInt, Sign};

/// Reading decimal digits takes quadratic time, so their number is limited.
const MAX_DIGITS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Fixed(NumType),
    Big,
}

impl Type {
    pub(crate) const INT: Self = Self::Fixed(NumType::Int);
    pub(crate) const I64: Self = Self::Fixed(NumType::I64);
    pub(crate) const F64: Self = Self::Fixed(NumType::F64);

    pub(crate) fn from_suffix(suffix: &str) -> Option<Self> {
        if suffix == "ibig" { Some(Self::Big) } else { NumType::from_name(suffix).map(Self::Fixed) }
    }

    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::Fixed(ty) => ty.name(),
            Self::Big => "ibig",
        }
    }

    /// `text` without its suffix, and the type that the suffix names.
    pub(crate) fn split(text: &str) -> Option<(&str, Self)> {
        let (stem, suffix) = text.rsplit_once('.')?;
        Some((stem, Self::from_suffix(suffix)?))
    }
}

#[derive(Debug)]
pub(crate) enum Number {
    Fixed(Literal),
    Big(BigInt),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum NumeralError {
    #[error("expected a number, a `$variable`, a string or a list")]
    NotANumber,
    #[error("this is not a literal of type {}", .0.suffix())]
    Malformed(Type),
    #[error("this literal does not fit in the {} bits of an {}", .0.bits(), .0)]
    Range(IntType),
    #[error("a literal has at most {MAX_DIGITS} digits")]
    TooLong,
}

/// The number that an atom spells.
pub(crate) fn literal(atom: &str) -> Result<Number, NumeralError> {
    let unsigned = atom.strip_prefix(['-', '+']).unwrap_or(atom);
    let is_numeric = unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    let (text, ty) = match Type::split(atom) {
        Some(suffixed) => suffixed,
        None if matches!(atom, "nan" | "infinity" | "neg_infinity") => (atom, Type::F64),
        None if !is_numeric => return Err(NumeralError::NotANumber),
        None if atom.contains('.') => (atom, Type::F64),
        None => (atom, Type::INT),
    };
    let Type::Fixed(fixed) = ty else { return big(digits(text, ty)?).map(Number::Big) };
    Ok(Number::Fixed(match fixed.as_int() {
        Some(int) => Literal::integer(int, integer(text, int)?),
        None if text == "neg_infinity" => Literal::float(f64::NEG_INFINITY),
        None => {
            Literal::float(numerals::float(text.as_bytes()).ok_or(NumeralError::Malformed(ty))?)
        }
    }))
}

fn digits(text: &str, ty: Type) -> Result<Digits<'_>, NumeralError> {
    Digits::new(text.as_bytes()).ok_or(NumeralError::Malformed(ty))
}

pub(crate) fn integer(text: &str, ty: IntType) -> Result<i64, NumeralError> {
    digits(text, Type::Fixed(ty.as_num()))?.fit(ty.bits()).ok_or(NumeralError::Range(ty))
}

fn big(digits: Digits<'_>) -> Result<BigInt, NumeralError> {
    let values: Vec<_> = digits.values().collect();
    if values.len() > MAX_DIGITS {
        return Err(NumeralError::TooLong);
    }
    let sign = if digits.negative { Sign::Minus } else { Sign::Plus };
    Ok(BigInt::from_radix_be(sign, &values, digits.radix).expect("these are digits"))
}
