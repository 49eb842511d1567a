//! The types of number, and their literals. Before its suffix, a literal is spelled as OCaml's
//! `int_of_string` or `float_of_string` takes it.

use midspan::lambda::{IntType, Literal, NumType};
use num_bigint::{BigInt, BigUint, Sign};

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
    let is_numeric = split_sign(atom).1.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    let (text, ty) = match Type::split(atom) {
        Some(suffixed) => suffixed,
        None if matches!(atom, "nan" | "infinity" | "neg_infinity") => (atom, Type::F64),
        None if !is_numeric => return Err(NumeralError::NotANumber),
        None if atom.contains('.') => (atom, Type::F64),
        None => (atom, Type::INT),
    };
    let Type::Fixed(fixed) = ty else { return big(text).map(Number::Big) };
    Ok(Number::Fixed(match fixed.as_int() {
        Some(int) => Literal::integer(int, integer(text, int)?),
        None if text == "neg_infinity" => Literal::float(f64::NEG_INFINITY),
        None => Literal::float(float(text).ok_or(NumeralError::Malformed(ty))?),
    }))
}

fn split_sign(text: &str) -> (Sign, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (Sign::Minus, rest),
        None => (Sign::Plus, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// An integer's spelling, taken apart.
struct Digits {
    sign: Sign,
    radix: u32,
    /// With a prefix, the digits may fill the sign bit.
    has_prefix: bool,
    digits: String,
}

impl Digits {
    fn new(text: &str, ty: Type) -> Result<Self, NumeralError> {
        let (sign, text) = split_sign(text);
        let (radix, rest) = match text.split_at_checked(2) {
            Some(("0x" | "0X", rest)) => (16, rest),
            Some(("0o" | "0O", rest)) => (8, rest),
            Some(("0b" | "0B", rest)) => (2, rest),
            Some(("0u" | "0U", rest)) => (10, rest),
            _ => (10, text),
        };
        let (digits, is_digit) = (rest.replace('_', ""), |c: char| c.is_digit(radix));
        if !rest.starts_with(is_digit) || !digits.chars().all(is_digit) {
            return Err(NumeralError::Malformed(ty));
        }
        Ok(Self { sign, radix, has_prefix: rest.len() < text.len(), digits })
    }
}

pub(crate) fn integer(text: &str, ty: IntType) -> Result<i64, NumeralError> {
    let Digits { sign, radix, has_prefix, digits } = Digits::new(text, Type::Fixed(ty.as_num()))?;
    let all_ones = u64::MAX >> (64 - ty.bits());
    let most = if has_prefix { all_ones } else { all_ones / 2 + u64::from(sign == Sign::Minus) };
    let magnitude = u64::from_str_radix(&digits, radix).ok().filter(|&it| it <= most);
    let bits = magnitude.ok_or(NumeralError::Range(ty))?.cast_signed();
    Ok(ty.wrap(if sign == Sign::Minus { bits.wrapping_neg() } else { bits }))
}

fn big(text: &str) -> Result<BigInt, NumeralError> {
    let Digits { sign, radix, digits, .. } = Digits::new(text, Type::Big)?;
    if digits.len() > MAX_DIGITS {
        return Err(NumeralError::TooLong);
    }
    let magnitude = BigUint::parse_bytes(digits.as_bytes(), radix).expect("these are digits");
    Ok(BigInt::from_biguint(sign, magnitude))
}

pub(crate) fn float(text: &str) -> Option<f64> {
    let text = text.replace('_', "").to_ascii_lowercase();
    let (sign, unsigned) = split_sign(&text);
    let Some(digits) = unsigned.strip_prefix("0x") else { return text.parse().ok() };
    hexadecimal(digits).map(|number| if sign == Sign::Minus { -number } else { number })
}

/// Respells the number exactly in decimal, and leaves the rounding to the standard library.
fn hexadecimal(text: &str) -> Option<f64> {
    /// Scaled by two to this power, any mantissa that is kept overflows or vanishes.
    const FAR: i64 = 1200;
    let (mantissa, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    let exact = BigUint::parse_bytes(digits.as_bytes(), 16)?;
    // Past 64 bits, rounding needs to know only whether any bit is set.
    let dropped = exact.bits().saturating_sub(64);
    let is_inexact = exact.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let kept = (exact >> dropped) | BigUint::from(is_inexact);
    let shift = dropped.cast_signed() - 4 * i64::try_from(fraction.len()).ok()?;
    let exponent = exponent.parse::<i64>().ok()?.saturating_add(shift).clamp(-FAR, FAR);
    let decimal = match u32::try_from(-exponent) {
        Ok(places) => format!("{}e{exponent}", kept * BigUint::from(5u8).pow(places)),
        Err(_) => (kept << exponent).to_string(),
    };
    decimal.parse().ok()
}
