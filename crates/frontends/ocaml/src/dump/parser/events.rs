//! Parses debugger events, which give the terms inside them their places in the source.

use std::ops::Range;

use midspan::Span;

use super::{Parser, Result};
use crate::dump::TermId;

const FUNCTION: &[u8] = b"(funct-body ";
const OTHERS: [&[u8]; 4] = [b"(before ", b"(after ", b"(pseudo ", b"(module-defn("];

/// The offsets in the last word of a location, such as `a.ml(3):10-14`. A ghost's may be negative.
fn offsets(word: &str) -> Option<Range<i64>> {
    let (_, range) = word.rsplit_once(':')?;
    let dash = 1 + range.get(1..)?.find('-')?;
    Some(range[..dash].parse().ok()?..range[dash + 1..].parse().ok()?)
}

impl<'a> Parser<'a> {
    pub(super) fn at_event(&self) -> bool {
        let rest = self.cursor.bytes();
        rest.starts_with(FUNCTION) || OTHERS.iter().any(|head| rest.starts_with(head))
    }

    fn location_word(&mut self) -> Result<&'a str> {
        let blank = self.cursor.bytes().iter().position(u8::is_ascii_whitespace);
        Ok(self.cursor.take(blank.ok_or_else(|| self.cursor.expected("a location"))?))
    }

    /// The term inside an event. The location holds an arbitrary file name, so it can be recognised
    /// only by how it ends.
    pub(super) fn event(&mut self) -> Result<TermId> {
        let is_function = self.cursor.bytes().starts_with(FUNCTION);
        self.location_word()?;
        let scope = self.location_word()?;
        let (mut word, outer) = (scope, self.place);
        while word != "location>" {
            if let Some(Range { start, end }) = offsets(word) {
                if let (Some(source), Ok(start), Ok(end)) =
                    (self.source, start.try_into(), end.try_into())
                {
                    self.place = Span::new(source, start..end);
                }
                break;
            }
            word = self.location_word()?;
        }
        self.has_events = true;
        let term = self.term()?;
        self.function = (is_function && word != "location>").then_some((scope, self.place));
        self.place = outer;
        self.cursor.close().map(|()| term)
    }
}
