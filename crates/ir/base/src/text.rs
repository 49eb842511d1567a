//! The tokens that the `.lam` and `.fl` formats share: numbers, byte strings and names.
//!
//! Whatever a `write_` function writes, its `parse_` function reads back exactly.

use std::fmt::{self, Write};
use std::num::IntErrorKind;
use std::ops::Range;

use crate::{Diagnostic, IntType, Literal, Name, Span};

/// The bits of the float that is spelt `nan`.
const NAN: u64 = 0x7ff8_0000_0000_0000;

/// Why a token could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TextError {
    /// It is not spelt as a number.
    #[error("malformed number")]
    MalformedNumber,
    /// It is an integer that its type cannot hold.
    #[error("this number does not fit in {} bits", .0.bits())]
    OutOfRange(IntType),
    /// It lacks a quotation mark at one end.
    #[error("this string is never closed")]
    Unquoted,
    /// These bytes of the token start with a backslash, and are no escape.
    #[error(r#"unknown escape; there are \n \r \t \0 \\ \" \xNN and \u{{N}}"#)]
    BadEscape(Range<usize>),
    /// It stands for a name, and its bytes are not UTF-8.
    #[error("a name must be valid UTF-8")]
    NotUtf8,
}

impl TextError {
    /// The diagnostic for this error in the token at `token`.
    pub fn at(&self, token: Span) -> Diagnostic {
        let start = token.range().start;
        match (self, token.file()) {
            (Self::BadEscape(bytes), Some(file)) => {
                Diagnostic::new(self, Span::new(file, start + bytes.start..start + bytes.end))
            }
            _ => Diagnostic::new(self, token),
        }
    }
}

/// Writes `42`, `42i32`, `42i64`, `1.5`, `1e100`, `inf`, `-inf` or `nan`. Any other NaN is
/// written with all its bits, as in `nan.0xfff8000000000000`.
pub fn write_literal(out: &mut impl Write, literal: Literal) -> fmt::Result {
    match literal {
        Literal::Int(number) => write!(out, "{number}"),
        Literal::I32(number) => write!(out, "{number}i32"),
        Literal::I64(number) => write!(out, "{number}i64"),
        Literal::F64(NAN) => out.write_str("nan"),
        Literal::F64(bits) if f64::from_bits(bits).is_nan() => write!(out, "nan.{bits:#x}"),
        Literal::F64(bits) => write!(out, "{:?}", f64::from_bits(bits)),
    }
}

/// Whether `token` starts like a number. Such a token is either a literal or an error, never a
/// name.
pub fn looks_like_literal(token: &str) -> bool {
    token.strip_prefix('-').unwrap_or(token).starts_with(|c: char| c.is_ascii_digit())
        || matches!(token, "inf" | "-inf" | "nan")
        || token.starts_with("nan.")
}

/// Reads a whole token as a number.
///
/// ```
/// use midspan_base::{Literal, text::parse_literal};
///
/// assert_eq!(parse_literal("-7i32"), Ok(Literal::I32(-7)));
/// assert_eq!(parse_literal("1e3"), Ok(Literal::float(1000.0)));
/// assert!(parse_literal("4611686018427387904").is_err());
/// ```
pub fn parse_literal(token: &str) -> Result<Literal, TextError> {
    if !looks_like_literal(token) {
        Err(TextError::MalformedNumber)
    } else if token == "nan" {
        Ok(Literal::F64(NAN))
    } else if let Some(digits) = token.strip_prefix("nan.0x") {
        let bits = parse_hex(digits).filter(|&bits| f64::from_bits(bits).is_nan());
        bits.map(Literal::F64).ok_or(TextError::MalformedNumber)
    } else if let Some(digits) = token.strip_suffix("i32") {
        parse_integer(IntType::I32, digits)
    } else if let Some(digits) = token.strip_suffix("i64") {
        parse_integer(IntType::I64, digits)
    } else if token.contains(['.', 'e', 'E']) || token.ends_with("inf") {
        token.parse().map(Literal::float).map_err(|_| TextError::MalformedNumber)
    } else {
        parse_integer(IntType::Int, token)
    }
}

fn parse_integer(ty: IntType, digits: &str) -> Result<Literal, TextError> {
    match digits.parse::<i64>().map_err(|error| *error.kind()) {
        Ok(number) if ty.wrap(number) == number => Ok(Literal::integer(ty, number)),
        Ok(_) | Err(IntErrorKind::PosOverflow | IntErrorKind::NegOverflow) => {
            Err(TextError::OutOfRange(ty))
        }
        Err(_) => Err(TextError::MalformedNumber),
    }
}

fn parse_hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// Writes `bytes` on one line between quotation marks. Printable UTF-8 stays as it is.
pub fn write_string(out: &mut impl Write, bytes: &[u8]) -> fmt::Result {
    out.write_char('"')?;
    for chunk in bytes.utf8_chunks() {
        // `escape_debug` would put a needless backslash before each apostrophe.
        for (index, piece) in chunk.valid().split('\'').enumerate() {
            write!(out, "{}{}", if index == 0 { "" } else { "'" }, piece.escape_debug())?;
        }
        chunk.invalid().iter().try_for_each(|byte| write!(out, "\\x{byte:02x}"))?;
    }
    out.write_char('"')
}

/// Reads a whole token, quotation marks included, as a byte string. A raw CRLF reads as LF.
///
/// ```
/// use midspan_base::text::parse_string;
///
/// assert_eq!(parse_string(r#""é\n\xff""#), Ok(b"\xc3\xa9\n\xff".to_vec()));
/// ```
pub fn parse_string(token: &str) -> Result<Vec<u8>, TextError> {
    let inside = token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let mut rest = inside.ok_or(TextError::Unquoted)?;
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(at) = rest.find(['\\', '\r']) {
        bytes.extend_from_slice(&rest.as_bytes()[..at]);
        rest = &rest[at..];
        if let Some(after) = rest.strip_prefix('\r') {
            bytes.extend((!after.starts_with('\n')).then_some(b'\r'));
            rest = after;
        } else {
            let start = token.len() - 1 - rest.len();
            rest = unescape(&rest[1..], &mut bytes)
                .ok_or_else(|| TextError::BadEscape(start..start + rest.ceil_char_boundary(2)))?;
        }
    }
    bytes.extend_from_slice(rest.as_bytes());
    Ok(bytes)
}

/// Appends what the escape at the start of `text` stands for, and gives the text after it.
fn unescape<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Option<&'a str> {
    let (letter, rest) = text.split_at_checked(1)?;
    let (byte, rest) = match letter {
        "n" => (b'\n', rest),
        "r" => (b'\r', rest),
        "t" => (b'\t', rest),
        "0" => (0, rest),
        "\\" | "\"" | "'" => (letter.as_bytes()[0], rest),
        "x" => {
            let (digits, rest) = rest.split_at_checked(2)?;
            (u8::try_from(parse_hex(digits)?).ok()?, rest)
        }
        "u" => {
            let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
            let character = char::from_u32(u32::try_from(parse_hex(digits)?).ok()?)?;
            bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Some(rest);
        }
        _ => return None,
    };
    bytes.push(byte);
    Some(rest)
}

/// Whether `name` needs no quotation marks: it matches `[A-Za-z_][A-Za-z0-9_']*`, and is neither
/// `inf` nor `nan`. A format that has keywords must also keep names apart from those.
pub fn is_bare_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '\''))
        && !looks_like_literal(name)
}

/// Writes `name` bare if [`is_bare_name`] allows, and otherwise as a string.
pub fn write_name(out: &mut impl Write, name: &str) -> fmt::Result {
    if is_bare_name(name) { out.write_str(name) } else { write_string(out, name.as_bytes()) }
}

/// Reads a whole token as a name: a string if it starts with a quotation mark, else as it stands.
pub fn parse_name(token: &str) -> Result<Name, TextError> {
    if !token.starts_with('"') {
        return Ok(token.into());
    }
    String::from_utf8(parse_string(token)?).map(Into::into).map_err(|_| TextError::NotUtf8)
}
