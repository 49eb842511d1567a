//! Strings, and numbers to and from them. A program can change a string, so none of these is pure.

use midspan::host::{Effects, Fault, Hosts};
use midspan::lambda::IntType;
use midspan_numerics::numerals::{self, float};
use midspan_numerics::printf::string_of_float;

use super::name;

pub(super) fn register(hosts: &mut Hosts) {
    let int = |text: &[u8]| numerals::integer(text, IntType::Int.bits());
    let unreadable = || Fault::new("this string is not a number");
    hosts
        .leaf(name("append"), Effects::Reads, |a: &[u8], b: &[u8]| [a, b].concat())
        .leaf(name("slice"), Effects::Reads, slice)
        .leaf(name("quote"), Effects::Reads, quote)
        .leaf(name("decimal"), Effects::Allocates, |number: i64| number.to_string())
        .leaf(name("float_literal"), Effects::Allocates, float_literal)
        .leaf(name("string_of_float"), Effects::Allocates, string_of_float)
        .leaf(name("is_int"), Effects::Reads, move |text: &[u8]| int(text).is_some())
        .leaf(name("to_int"), Effects::Reads, move |text: &[u8]| int(text).ok_or_else(unreadable))
        .leaf(name("is_float"), Effects::Reads, |text: &[u8]| float(text).is_some())
        .leaf(name("to_float"), Effects::Reads, move |text: &[u8]| {
            float(text).ok_or_else(unreadable)
        });
}

fn slice(text: &[u8], start: i64, length: i64) -> Result<Vec<u8>, Fault> {
    let part = || text.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(length).ok()?);
    part().map(<[u8]>::to_vec).ok_or_else(|| Fault::new("this part lies outside the string"))
}

/// A literal, in ASCII, that reads back as `bytes`.
fn quote(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b'\'' => text.push('\''),
            _ => text.extend(byte.escape_ascii().map(char::from)),
        }
    }
    text + "\""
}

/// The literal with the fewest digits that reads back as `number`.
fn float_literal(number: f64) -> String {
    match format!("{number:?}") {
        _ if number.is_nan() => "nan".into(),
        _ if number == f64::INFINITY => "infinity".into(),
        _ if number == f64::NEG_INFINITY => "neg_infinity".into(),
        text if text.contains('.') => text,
        // Without a point, it would be taken for an int.
        text => text.replace('e', ".0e"),
    }
}
