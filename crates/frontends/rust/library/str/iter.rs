//! Iterators over the characters and the parts of a string.

use crate::fmt::{self, Debug, Formatter};
use crate::str::pattern::{Pattern, Searcher};
use crate::str::{between, char_at, encoded_length, start_before, trusted};

pub type Bytes<'a> = crate::iter::Copied<crate::slice::Iter<'a, u8>>;

#[derive(Clone)]
pub struct Chars<'a> {
    bytes: &'a [u8],
    front: usize,
    back: usize,
}

impl<'a> Chars<'a> {
    pub fn as_str(&self) -> &'a str {
        trusted(&self.bytes[self.front..self.back])
    }
}

impl<'a> Debug for Chars<'a> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Chars({:?})", Vec::from_iter(self.clone()))
    }
}

impl<'a> Iterator for Chars<'a> {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        let at = self.front;
        if at == self.back {
            return None;
        }
        self.front = at + encoded_length(self.bytes[at]);
        Some(char_at(self.bytes, at))
    }

fn size_hint(&self) -> (usize, Option<usize>) { let bytes = self.back - self.front; (bytes.div_ceil(4), Some(bytes)) }
}

impl<'a> DoubleEndedIterator for Chars<'a> {
    fn next_back(&mut self) -> Option<char> {
        if self.front == self.back {
            return None;
        }
        self.back = start_before(self.bytes, self.back);
        Some(char_at(self.bytes, self.back))
    }
}

#[derive(Clone, Debug)]
pub struct CharIndices<'a> {
    chars: Chars<'a>,
}

impl<'a> CharIndices<'a> {
    pub fn as_str(&self) -> &'a str {
        self.chars.as_str()
    }

    pub fn offset(&self) -> usize {
        self.chars.front
    }
}

impl<'a> Iterator for CharIndices<'a> {
    type Item = (usize, char);

    fn next(&mut self) -> Option<(usize, char)> {
        let at = self.chars.front;
        Some((at, self.chars.next()?))
    }
}

impl<'a> DoubleEndedIterator for CharIndices<'a> {
    fn next_back(&mut self) -> Option<(usize, char)> {
        let c = self.chars.next_back()?;
        Some((self.chars.back, c))
    }
}

#[derive(Clone)]
pub struct Split<'a, P> {
    searcher: Searcher<'a, P>,
    start: usize,
    end: usize,
    done: bool,
}

impl<'a, P> Split<'a, P> {
    fn last_piece(&mut self) -> Option<&'a str> {
        if self.done {
            return None;
        }
        self.done = true;
        Some(between(self.searcher.text, self.start, self.end))
    }
}

impl<'a, P: Pattern> Iterator for Split<'a, P> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        match self.searcher.forward() {
            Some((start, end)) => {
                let piece = between(self.searcher.text, self.start, start);
                self.start = end;
                Some(piece)
            }
            None => self.last_piece(),
        }
    }
}

impl<'a, P: Pattern> DoubleEndedIterator for Split<'a, P> {
    fn next_back(&mut self) -> Option<&'a str> {
        match self.searcher.backward() {
            Some((start, end)) => {
                let piece = between(self.searcher.text, end, self.end);
                self.end = start;
                Some(piece)
            }
            None => self.last_piece(),
        }
    }
}

pub struct SplitN<'a, P> {
    split: Split<'a, P>,
    left: usize,
}

impl<'a, P: Pattern> Iterator for SplitN<'a, P> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        self.left = self.left.checked_sub(1)?;
        if self.left == 0 {
            self.split.last_piece()
        } else {
            self.split.next()
        }
    }
}

pub struct RSplitN<'a, P> {
    split: Split<'a, P>,
    left: usize,
}

impl<'a, P: Pattern> Iterator for RSplitN<'a, P> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        self.left = self.left.checked_sub(1)?;
        if self.left == 0 {
            self.split.last_piece()
        } else {
            self.split.next_back()
        }
    }
}

pub struct SplitTerminator<'a, P> {
    split: Split<'a, P>,
}

impl<'a, P: Pattern> Iterator for SplitTerminator<'a, P> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let piece = self.split.next()?;
        (!self.split.done || !piece.is_empty()).then_some(piece)
    }
}

pub struct SplitInclusive<'a, P> {
    split: Split<'a, P>,
}

impl<'a, P: Pattern> Iterator for SplitInclusive<'a, P> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let start = self.split.start;
        let piece = self.split.next()?;
        if self.split.done {
            return (!piece.is_empty()).then_some(piece);
        }
        Some(between(self.split.searcher.text, start, self.split.start))
    }
}

pub struct MatchIndices<'a, P> {
    searcher: Searcher<'a, P>,
}

impl<'a, P: Pattern> Iterator for MatchIndices<'a, P> {
    type Item = (usize, &'a str);

    fn next(&mut self) -> Option<(usize, &'a str)> {
        let (start, end) = self.searcher.forward()?;
        Some((start, between(self.searcher.text, start, end)))
    }
}

pub struct Matches<'a, P> {
    searcher: Searcher<'a, P>,
}

impl<'a, P: Pattern> Iterator for Matches<'a, P> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let (start, end) = self.searcher.forward()?;
        Some(between(self.searcher.text, start, end))
    }
}

#[derive(Clone)]
pub struct SplitWhitespace<'a> {
    rest: &'a str,
    is_ascii: bool,
}

pub type SplitAsciiWhitespace<'a> = SplitWhitespace<'a>;

impl<'a> SplitWhitespace<'a> {
    fn is_space(&self, c: char) -> bool {
        if self.is_ascii {
            c.is_ascii_whitespace()
        } else {
            c.is_whitespace()
        }
    }
}

impl<'a> Iterator for SplitWhitespace<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = self.rest.trim_start_matches(|c: char| self.is_space(c));
        let (word, rest) = text.split_once(|c: char| self.is_space(c)).unwrap_or((text, ""));
        self.rest = rest;
        (!word.is_empty()).then_some(word)
    }
}

impl<'a> DoubleEndedIterator for SplitWhitespace<'a> {
    fn next_back(&mut self) -> Option<&'a str> {
        let text = self.rest.trim_end_matches(|c: char| self.is_space(c));
        let (rest, word) = text.rsplit_once(|c: char| self.is_space(c)).unwrap_or(("", text));
        self.rest = rest;
        (!word.is_empty()).then_some(word)
    }
}

#[derive(Clone)]
pub struct Lines<'a> {
    rest: &'a str,
}

fn without_ending(line: &str) -> &str {
    match line.strip_suffix('\n') {
        Some(line) => line.strip_suffix('\r').unwrap_or(line),
        None => line,
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let last = self.rest.len().checked_sub(1)?;
        let (line, rest) = self.rest.split_at(self.rest.find('\n').unwrap_or(last) + 1);
        self.rest = rest;
        Some(without_ending(line))
    }
}

impl<'a> DoubleEndedIterator for Lines<'a> {
    fn next_back(&mut self) -> Option<&'a str> {
        let mut start = self.rest.len().checked_sub(1)?;
        while start > 0 && self.rest.as_bytes()[start - 1] != b'\n' {
            start -= 1;
        }
        let (rest, line) = self.rest.split_at(start);
        self.rest = rest;
        Some(without_ending(line))
    }
}
