//! What text can be searched for, and the search.

use crate::str::{between, char_at, encoded_length, start_before};

/// Each function gives the length in bytes of a match at that end of `text`.
pub trait Pattern {
    fn prefix(pattern: &mut Self, text: &[u8]) -> Option<usize>;
    fn suffix(pattern: &mut Self, text: &[u8]) -> Option<usize>;
}

fn first_char<F: FnMut(char) -> bool>(text: &[u8], mut accept: F) -> Option<usize> {
    if !text.is_empty() && accept(char_at(text, 0)) {
        Some(encoded_length(text[0]))
    } else {
        None
    }
}

fn last_char<F: FnMut(char) -> bool>(text: &[u8], accept: F) -> Option<usize> {
    if text.is_empty() {
        return None;
    }
    first_char(&text[start_before(text, text.len())..], accept)
}

impl Pattern for char {
    fn prefix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        first_char(text, |c: char| c == *pattern)
    }

    fn suffix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        last_char(text, |c: char| c == *pattern)
    }
}

impl<F: FnMut(char) -> bool> Pattern for F {
    fn prefix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        first_char(text, |c: char| (*pattern)(c))
    }

    fn suffix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        last_char(text, |c: char| (*pattern)(c))
    }
}

impl<const N: usize> Pattern for [char; N] {
    fn prefix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        first_char(text, |c: char| pattern.contains(&c))
    }

    fn suffix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        last_char(text, |c: char| pattern.contains(&c))
    }
}

impl<'a, const N: usize> Pattern for &'a [char; N] {
    fn prefix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        first_char(text, |c: char| pattern.contains(&c))
    }

    fn suffix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        last_char(text, |c: char| pattern.contains(&c))
    }
}

impl<'a> Pattern for &'a [char] {
    fn prefix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        first_char(text, |c: char| pattern.contains(&c))
    }

    fn suffix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        last_char(text, |c: char| pattern.contains(&c))
    }
}

impl<'a> Pattern for &'a str {
    fn prefix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        text.starts_with(pattern.as_bytes()).then_some(pattern.len())
    }

    fn suffix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        text.ends_with(pattern.as_bytes()).then_some(pattern.len())
    }
}

impl<'a, 'b> Pattern for &'a &'b str {
    fn prefix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        text.starts_with(pattern.as_bytes()).then_some(pattern.len())
    }

    fn suffix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        text.ends_with(pattern.as_bytes()).then_some(pattern.len())
    }
}

impl<'a> Pattern for &'a String {
    fn prefix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        text.starts_with(pattern.as_bytes()).then_some(pattern.len())
    }

    fn suffix(pattern: &mut Self, text: &[u8]) -> Option<usize> {
        text.ends_with(pattern.as_bytes()).then_some(pattern.len())
    }
}

fn trim_start<'a, P: Pattern>(mut text: &'a str, pattern: &mut P) -> &'a str {
    loop {
        match P::prefix(pattern, text.as_bytes()) {
            Some(length) if length > 0 => text = between(text, length, text.len()),
            _ => return text,
        }
    }
}

fn trim_end<'a, P: Pattern>(mut text: &'a str, pattern: &mut P) -> &'a str {
    loop {
        match P::suffix(pattern, text.as_bytes()) {
            Some(length) if length > 0 => text = between(text, 0, text.len() - length),
            _ => return text,
        }
    }
}

/// The positions in `front..limit` are still to be tried. The end of the text is one of them,
/// because the empty pattern matches there.
#[derive(Clone)]
struct Searcher<'a, P> {
    text: &'a str,
    pattern: P,
    front: usize,
    limit: usize,
}

impl<'a, P: Pattern> Searcher<'a, P> {
    fn new(text: &'a str, pattern: P) -> Searcher<'a, P> {
        Searcher { text, pattern, front: 0, limit: text.len() + 1 }
    }

    fn forward(&mut self) -> Option<(usize, usize)> {
        while self.front < self.limit {
            let start = self.front;
            self.front += 1;
            if !self.text.is_char_boundary(start) {
                continue;
            }
            let rest = &self.text.as_bytes()[start..self.limit - 1];
            if let Some(length) = P::prefix(&mut self.pattern, rest) {
                self.front = start + length.max(1);
                return Some((start, start + length));
            }
        }
        None
    }

    fn backward(&mut self) -> Option<(usize, usize)> {
        while self.front < self.limit {
            self.limit -= 1;
            let end = self.limit;
            if !self.text.is_char_boundary(end) {
                continue;
            }
            let rest = &self.text.as_bytes()[self.front..end];
            if let Some(length) = P::suffix(&mut self.pattern, rest) {
                self.limit = end + 1 - length.max(1);
                return Some((end - length, end));
            }
        }
        None
    }
}
