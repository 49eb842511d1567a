//! The conversions of `char` that can fail.

use crate::error::Error;
use crate::fmt::{self, Display, Formatter};
use crate::str::FromStr;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct CharTryFromError(());

impl TryFrom<u32> for char {
    type Error = CharTryFromError;
    fn try_from(code: u32) -> Result<char, CharTryFromError> {
        char::from_u32(code).ok_or(CharTryFromError(()))
    }
}

impl Display for CharTryFromError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad("converted integer out of range for `char`")
    }
}

impl Error for CharTryFromError {}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct TryFromCharError(());

impl TryFrom<char> for u8 {
    type Error = TryFromCharError;
    fn try_from(c: char) -> Result<u8, TryFromCharError> {
        (c as u32 <= 0xff).then_some(c as u8).ok_or(TryFromCharError(()))
    }
}

impl Display for TryFromCharError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad("unicode code point out of range")
    }
}

impl Error for TryFromCharError {}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ParseCharError {
    kind: Fault,
}

#[derive(Clone, PartialEq, Eq, Debug)]
enum Fault {
    EmptyString,
    TooManyChars,
}

impl FromStr for char {
    type Err = ParseCharError;
    fn from_str(text: &str) -> Result<char, ParseCharError> {
        match text.chars().next() {
            Some(c) if c.len_utf8() == text.len() => Ok(c),
            Some(_) => Err(ParseCharError { kind: Fault::TooManyChars }),
            None => Err(ParseCharError { kind: Fault::EmptyString }),
        }
    }
}

impl Display for ParseCharError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self.kind {
            Fault::EmptyString => "cannot parse char from empty string",
            Fault::TooManyChars => "too many characters in string",
        })
    }
}

impl Error for ParseCharError {}
