//! Reads numbers, characters and strings, which a dump spells as OCaml's source does.

use midspan::lambda::{Boxed, IntType};

use super::cursor::Cursor;
use super::{Constant, Problem, ReadError};

impl<'a> Cursor<'a> {
    /// A number of any type.
    pub(super) fn number(&mut self) -> Result<Constant, ReadError> {
        let start = self.offset();
        let text = self.numeral();
        number(text).ok_or_else(|| Problem::BadNumber.at(self.span_from(start)))
    }

    /// The elements of a float array, after its `[|`.
    pub(super) fn floats(&mut self) -> Result<Constant, ReadError> {
        let mut elements = Vec::new();
        while !self.eat("|]") {
            let start = self.offset();
            let text = self.numeral();
            if text.is_empty() {
                return Err(self.expected("a float or `|]`"));
            }
            elements.push(float(text).ok_or_else(|| Problem::BadNumber.at(self.span_from(start)))?);
        }
        Ok(Constant::Floats(elements.into()))
    }

    /// A character literal, as its code.
    pub(super) fn character(&mut self) -> Result<Constant, ReadError> {
        let span = self.span_ahead(0, 1);
        match *self.quoted(b'\'')? {
            [code] => Ok(Constant::Int(code.into())),
            _ => Err(Problem::Expected("one byte between these quotes").at(span)),
        }
    }

    /// The bytes between the `quote` that comes next and its partner.
    pub(super) fn quoted(&mut self, quote: u8) -> Result<Box<[u8]>, ReadError> {
        let source = self.bytes();
        let mut contents = Vec::new();
        let mut at = 1;
        loop {
            let (byte, length) = match source[at..] {
                [] => return Err(Problem::Truncated("a closing quote").at(self.span_ahead(0, 1))),
                [byte, ..] if byte == quote => break,
                [b'\\', ..] => escape(&source[at + 1..])
                    .ok_or_else(|| Problem::BadEscape.at(self.span_ahead(at, 2)))?,
                [byte, ..] => (byte, 1),
            };
            contents.push(byte);
            at += length;
        }
        self.take(at + 1);
        Ok(contents.into())
    }

    fn numeral(&mut self) -> &'a str {
        let belongs = |byte: &&u8| byte.is_ascii_alphanumeric() || b"._+-".contains(byte);
        self.take(self.bytes().iter().take_while(belongs).count())
    }
}

/// The byte that follows a backslash, and the length of the whole sequence.
fn escape(after: &[u8]) -> Option<(u8, usize)> {
    let byte = match *after.first()? {
        b'n' => b'\n',
        b't' => b'\t',
        b'r' => b'\r',
        b'b' => 8,
        itself @ (b'\\' | b'"' | b'\'') => itself,
        b'0'..=b'2' => return Some((str::from_utf8(after.get(..3)?).ok()?.parse().ok()?, 4)),
        _ => return None,
    };
    Some((byte, 2))
}

fn number(text: &str) -> Option<Constant> {
    let (digits, suffix) = text.split_at_checked(text.len().checked_sub(1)?)?;
    Some(match suffix {
        "l" => Constant::Number(Boxed::I32, digits.parse::<i32>().ok()?.into()),
        "L" => Constant::Number(Boxed::I64, digits.parse().ok()?),
        "n" => Constant::Number(Boxed::Size, digits.parse().ok()?),
        _ if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') => {
            Constant::Int(text.parse().ok().filter(|&int| IntType::Int.wrap(int) == int)?)
        }
        _ => Constant::Number(Boxed::F64, float(text)?.to_bits() as i64),
    })
}

/// A float is printed as the source had it, and means what `float_of_string` makes of that.
fn float(text: &str) -> Option<f64> {
    midspan_numerics::numerals::float(text.as_bytes())
}
