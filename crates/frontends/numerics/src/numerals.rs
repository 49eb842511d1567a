//! Text as numbers, by the rules of `int_of_string` and `float_of_string`.

use std::num::IntErrorKind;

use crate::maths::ldexp;

/// What C skips before a number.
const BLANKS: [char; 6] = [' ', '\t', '\n', '\x0b', '\x0c', '\r'];

/// An integer's spelling, taken apart.
#[derive(Clone, Copy, Debug)]
pub struct Digits<'a> {
    /// Whether it has a minus sign.
    pub negative: bool,
    /// What its prefix says, or 10.
    pub radix: u32,
    has_prefix: bool,
    text: &'a [u8],
}

impl<'a> Digits<'a> {
    /// `None` if `text` is no integer of any size.
    pub fn new(text: &'a [u8]) -> Option<Self> {
        let (negative, unsigned) = split_sign(text);
        let (radix, text) = match unsigned {
            [b'0', b'x' | b'X', rest @ ..] => (16, rest),
            [b'0', b'o' | b'O', rest @ ..] => (8, rest),
            [b'0', b'b' | b'B', rest @ ..] => (2, rest),
            [b'0', b'u' | b'U', rest @ ..] => (10, rest),
            _ => (10, unsigned),
        };
        let is_digit = |&byte: &u8| char::from(byte).is_digit(radix);
        let is_spelled =
            is_digit(text.first()?) && text.iter().all(|it| *it == b'_' || is_digit(it));
        is_spelled.then_some(Self {
            negative,
            radix,
            has_prefix: text.len() < unsigned.len(),
            text,
        })
    }

    /// The value of each digit, the most significant first.
    pub fn values(self) -> impl Iterator<Item = u8> {
        self.text.iter().filter_map(move |&byte| Some(char::from(byte).to_digit(self.radix)? as u8))
    }

    /// The number, if it fits in `bits` bits. With a prefix such as `0x` or `0u` it may use all of
    /// them, and so wrap around.
    pub fn fit(self, bits: u32) -> Option<i64> {
        let all_ones = u64::MAX >> (64 - bits);
        let largest =
            if self.has_prefix { all_ones } else { all_ones / 2 + u64::from(self.negative) };
        let magnitude = self.values().try_fold(0u64, |sum, digit| {
            sum.checked_mul(self.radix.into())?.checked_add(digit.into())
        })?;
        let number = if self.negative { magnitude.wrapping_neg() } else { magnitude };
        (magnitude <= largest).then_some(number.cast_signed() << (64 - bits) >> (64 - bits))
    }
}

/// Reads an integer of `bits` bits.
pub fn integer(text: &[u8], bits: u32) -> Option<i64> {
    Digits::new(text)?.fit(bits)
}

/// Reads a decimal or hexadecimal float, with underscores anywhere.
pub fn float(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text).ok()?.replace('_', "").to_ascii_lowercase();
    let text = text.trim_start_matches(BLANKS);
    let (negative, unsigned) = split_sign(text.as_bytes());
    let magnitude = if let Some(digits) = unsigned.strip_prefix(b"0x") {
        hexadecimal(str::from_utf8(digits).ok()?)?
    } else if let Some(payload) = unsigned.strip_prefix(b"nan(") {
        nan(str::from_utf8(payload).ok()?.strip_suffix(')')?)?
    } else {
        return text.parse().ok();
    };
    Some(if negative { -magnitude } else { magnitude })
}

/// Reads what stands in `nan(...)`. If that is an integer of C, it gives the low bits.
fn nan(payload: &str) -> Option<f64> {
    const QUIET_NAN: u64 = 0x7ff8 << 48;
    let (radix, digits) = match payload.strip_prefix("0x") {
        Some(digits) => (16, digits),
        None => (if payload.starts_with('0') { 8 } else { 10 }, payload),
    };
    let bits = match u64::from_str_radix(digits, radix) {
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => u64::MAX,
        bits => bits.unwrap_or(0),
    };
    let is_spelled = payload.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_spelled.then(|| f64::from_bits(QUIET_NAN | (bits % (1 << 51))))
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// Reads what follows `0x`.
fn hexadecimal(text: &str) -> Option<f64> {
    /// Enough digits for a float's 53 bits and two more to round by.
    const KEPT: usize = 15;
    let (digits, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let exponent = match exponent.parse::<i32>().map_err(|error| *error.kind()) {
        Ok(exponent) => exponent,
        Err(IntErrorKind::PosOverflow) => i32::MAX,
        Err(IntErrorKind::NegOverflow) => i32::MIN,
        Err(_) => return None,
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = [whole, fraction].concat();
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let significant = digits.trim_start_matches('0');
    let (kept, dropped) = significant.split_at(significant.len().min(KEPT));
    // Of the dropped digits it matters only whether they break a tie.
    let sticky = u64::from(dropped.bytes().any(|byte| byte != b'0'));
    let significand = u64::from_str_radix(kept, 16).unwrap_or(0) | sticky;
    let scale = i64::from(exponent) + 4 * (dropped.len() as i64 - fraction.len() as i64);
    Some(ldexp(significand as f64, scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers() {
        for (text, bits, expected) in [
            ("+1_000_", 63, Some(1000)),
            ("-0b101", 63, Some(-5)),
            ("0O17", 63, Some(15)),
            ("4611686018427387903", 63, Some((1 << 62) - 1)),
            ("4611686018427387904", 63, None),
            ("-4611686018427387904", 63, Some(-1 << 62)),
            ("0x7fff_ffff_ffff_FFFF", 63, Some(-1)),
            ("0x8000000000000000", 63, None),
            ("-0xffffffff", 32, Some(1)),
            ("0u4294967296", 32, None),
            ("0u18446744073709551615", 64, Some(-1)),
            ("0u18446744073709551616", 64, None),
            ("-9223372036854775808", 64, Some(i64::MIN)),
        ] {
            assert_eq!(integer(text.as_bytes(), bits), expected, "{text}");
        }
        for text in ["", "-", "_1", "0x", "0x_1", "0b2", " 1", "1 ", "--1", "1\0", "1e3"] {
            assert_eq!(integer(text.as_bytes(), 63), None, "{text}");
        }
    }

    #[test]
    fn floats() {
        for (text, expected) in [
            ("_1_0.2_5e_1", 102.5),
            (" \t-.5", -0.5),
            ("1.", 1.0),
            ("-Infinity", f64::NEG_INFINITY),
            ("1e999", f64::INFINITY),
            ("-0x0", -0.0),
            ("0X1.8P+1", 3.0),
            ("0x.1", 0.0625),
            ("0x1p-1074", 5e-324),
            ("NaN()", f64::from_bits(0x7ff8 << 48)),
            ("-nan(0x1f)", f64::from_bits(0xfff8 << 48 | 31)),
            ("0x1.00000000000008", 1.0),
            ("0x1.000000000000080000001", 1.0 + f64::EPSILON),
            ("0x1p99999999999999999999", f64::INFINITY),
            ("0x1p-99999999999999999999", 0.0),
        ] {
            assert_eq!(float(text.as_bytes()).unwrap().to_bits(), expected.to_bits(), "{text}");
        }
        assert!(float(b"nan").unwrap().is_nan());
        for text in [
            "", "_", ".", "1 ", "1e", "0x", "0x.", "0x1p", "0x1.2.3", "0x-1", "nan(", "nan(-1)",
            "0xé",
        ] {
            assert_eq!(float(text.as_bytes()), None, "{text}");
        }
    }
}
