//! The tokens that the text formats share.

#![cfg(test)]

use midspan_base::text::{self, TextError};
use midspan_base::{IntType, Literal};

fn spell(literal: Literal) -> String {
    let mut token = String::new();
    text::write_literal(&mut token, literal).unwrap();
    assert_eq!(text::parse_literal(&token), Ok(literal), "{token}");
    token
}

fn quote(bytes: &[u8]) -> String {
    let mut token = String::new();
    text::write_string(&mut token, bytes).unwrap();
    assert_eq!(text::parse_string(&token).as_deref(), Ok(bytes), "{token}");
    assert!(!token.contains(char::is_control), "{token:?}");
    token
}

#[test]
fn numbers_read_back_exactly() {
    let floats = [1.0, -0.0, 1e100, 5e-324, f64::NEG_INFINITY].map(Literal::float);
    assert_eq!(floats.map(spell), ["1.0", "-0.0", "1e100", "5e-324", "-inf"]);
    let integers = [Literal::Int(i64::MIN >> 1), Literal::I32(-1), Literal::I64(i64::MAX)];
    assert_eq!(integers.map(spell), ["-4611686018427387904", "-1i32", "9223372036854775807i64"]);
    for sign_and_exponent in 0..1 << 12 {
        for fraction in [0, 1, 1 << 51, 0x5_5555_5555_5555, (1 << 52) - 1] {
            spell(Literal::F64(sign_and_exponent << 52 | fraction));
        }
    }
}

#[test]
fn bad_numbers_are_refused() {
    for token in ["", "-", "+1", ".5", "1_0", "0x1", "1.5i32", "1e", "1inf", "NaN", "nan.0x0"] {
        assert_eq!(text::parse_literal(token), Err(TextError::MalformedNumber), "{token}");
    }
    for (token, ty) in [
        ("-4611686018427387905", IntType::Int),
        ("2147483648i32", IntType::I32),
        ("9223372036854775808i64", IntType::I64),
    ] {
        assert_eq!(text::parse_literal(token), Err(TextError::OutOfRange(ty)));
    }
}

#[test]
fn strings_read_back_exactly() {
    assert_eq!(quote("it's हिन्दी 語".as_bytes()), "\"it's हिन्दी 語\"");
    assert_eq!(quote(b"\"\\\r\n\x1b\xff\xe2\x80\xae"), r#""\"\\\r\n\u{1b}\xff\u{202e}""#);
    (0..=u16::MAX).for_each(|pair| _ = quote(&pair.to_le_bytes()));
}

#[test]
fn only_a_raw_crlf_loses_its_carriage_return() {
    assert_eq!(text::parse_string("\"a\r\nb\rc\\r\n\"").unwrap(), b"a\nb\rc\r\n");
}

#[test]
fn bad_strings_are_refused() {
    assert_eq!(text::parse_string("\""), Err(TextError::Unquoted));
    assert_eq!(text::parse_string(r#""é\é""#), Err(TextError::BadEscape(3..6)));
    for escape in [r"\", r"\x1", r"\x+1", r"\xé", r"\u{}", r"\u{1", r"\u{110000}"] {
        let parsed = text::parse_string(&format!("\"{escape}\""));
        assert!(matches!(parsed, Err(TextError::BadEscape(_))), "{escape}");
    }
}

#[test]
fn names_are_bare_only_where_that_is_safe() {
    for (name, expected) in [("x_1'", "x_1'"), ("", "\"\""), ("1x", "\"1x\""), ("inf", "\"inf\"")] {
        let mut token = String::new();
        text::write_name(&mut token, name).unwrap();
        assert_eq!(token, expected);
        assert_eq!(text::parse_name(&token), Ok(name.into()));
    }
}
