//! Iterators over the characters and the parts of a string.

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

#[derive(Clone)]
pub struct CharIndices<'a> {
    chars: Chars<'a>,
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
}

impl<'a> Iterator for SplitWhitespace<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = self.rest.trim_start();
        let (word, rest) = text.split_once(|c: char| c.is_whitespace()).unwrap_or((text, ""));
        self.rest = rest;
        (!word.is_empty()).then_some(word)
    }
}

impl<'a> DoubleEndedIterator for SplitWhitespace<'a> {
    fn next_back(&mut self) -> Option<&'a str> {
        let text = self.rest.trim_end();
        let (rest, word) = text.rsplit_once(|c: char| c.is_whitespace()).unwrap_or(("", text));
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
