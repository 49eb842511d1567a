//! Reads the words of a dump.
//!
//! How text splits into words depends on the context: `*` may be a primitive, a shape or part of a
//! name. So the parser asks for the sort of word that it expects. Between calls, the cursor is at
//! the start of a word or at the end of the text.

use std::str::FromStr;

use midspan::{FileId, Span};

use super::{Problem, ReadError};

/// The type checker's name for a method that keeps the type of `self` open.
const NAME_WITH_A_BLANK: &[u8] = b"*dummy method*";

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    file: FileId,
    text: &'a str,
    at: usize,
    /// Where the last word ended.
    end: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(file: FileId, text: &'a str, at: usize) -> Self {
        Self { file, text, at, end: at }
    }

    pub(super) fn offset(&self) -> usize {
        self.at
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub(super) fn bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// From `start` to the end of the last word taken.
    pub(super) fn span_from(&self, start: usize) -> Span {
        Span::new(self.file, start..self.end)
    }

    /// `length` bytes, from `ahead` bytes past the cursor.
    pub(super) fn span_ahead(&self, ahead: usize, length: usize) -> Span {
        Span::new(self.file, self.at + ahead..self.at + ahead + length)
    }

    /// Moves past `length` bytes and the blanks after them.
    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let taken = &self.rest()[..length];
        self.end = self.at + length;
        let mut after = &self.text.as_bytes()[self.end..];
        // Most of a dump is indentation.
        while let [first, rest @ ..] = after
            && first.is_ascii_whitespace()
        {
            after = rest;
            while let Some(rest) = after.strip_prefix(b"        ") {
                after = rest;
            }
        }
        self.at = self.text.len() - after.len();
        taken
    }

    /// Takes `symbol` if it comes next.
    #[inline]
    pub(super) fn eat(&mut self, symbol: &str) -> bool {
        let found = self.bytes().starts_with(symbol.as_bytes());
        if found {
            self.take(symbol.len());
        }
        found
    }

    /// Takes `keyword` if it comes next, and is not just the start of a name.
    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.peek_word() == keyword && self.eat(keyword)
    }

    pub(super) fn keyword(&mut self, keyword: &str, what: &'static str) -> Result<(), ReadError> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.expected(what)) }
    }

    pub(super) fn open(&mut self) -> Result<(), ReadError> {
        if self.eat("(") { Ok(()) } else { Err(self.expected("`(`")) }
    }

    pub(super) fn close(&mut self) -> Result<(), ReadError> {
        if self.eat(")") { Ok(()) } else { Err(self.expected("`)`")) }
    }

    pub(super) fn at_close(&self) -> bool {
        self.bytes().first() == Some(&b')')
    }

    /// The text up to a blank or an unmatched `)`.
    pub(super) fn peek_word(&self) -> &'a str {
        let mut depth = 0_usize;
        let length = self.bytes().iter().position(|&byte| {
            match byte {
                b'(' => depth += 1,
                b')' if depth == 0 => return true,
                b')' => depth -= 1,
                _ => {}
            }
            byte.is_ascii_whitespace()
        });
        &self.rest()[..length.unwrap_or(self.bytes().len())]
    }

    pub(super) fn word(&mut self) -> &'a str {
        self.take(self.peek_word().len())
    }

    /// The length of the name and stamp that come next. A name may hold any symbol, `/` and
    /// brackets included, but no operator holds a digit.
    pub(super) fn peek_ident(&self) -> Option<usize> {
        let bytes = self.bytes();
        let known = if bytes.starts_with(NAME_WITH_A_BLANK) { NAME_WITH_A_BLANK.len() } else { 0 };
        for (at, &byte) in bytes.iter().enumerate().skip(known) {
            if byte.is_ascii_whitespace() || bytes[0] == b')' {
                break;
            }
            if byte == b'/' && at > 0 {
                let digits = bytes[at + 1..].iter().take_while(|b| b.is_ascii_digit()).count();
                if digits > 0 {
                    return Some(at + 1 + digits);
                }
            }
        }
        None
    }

    /// A decimal integer.
    pub(super) fn integer<T: FromStr>(&mut self) -> Result<T, ReadError> {
        let length = self.bytes().iter().take_while(|&&b| b.is_ascii_digit() || b == b'-').count();
        if length == 0 {
            return Err(self.expected("a number"));
        }
        let span = self.span_ahead(0, length);
        self.take(length).parse().map_err(|_| Problem::BadNumber.at(span))
    }

    /// The error for finding something else than `what` here.
    #[cold]
    pub(super) fn expected(&self, what: &'static str) -> ReadError {
        if self.bytes().is_empty() {
            return Problem::Truncated(what).at(self.span_from(self.end));
        }
        Problem::Expected(what).at(self.span_ahead(0, self.peek_word().len().max(1)))
    }
}
