//! The methods of string slices, and the UTF-8 they are made of.

mod iter;
mod pattern;
mod traits;

pub use self::iter::{
    Bytes, CharIndices, Chars, Lines, MatchIndices, Matches, RSplitN, Split, SplitAsciiWhitespace,
    SplitInclusive, SplitN, SplitTerminator, SplitWhitespace,
};
pub use self::pattern::Pattern;
use self::pattern::Searcher;
pub use self::traits::ParseBoolError;
use crate::intrinsics;
use crate::iter::Rev;
use crate::ops::RangeBounds;

pub trait FromStr: Sized {
    type Err;
    fn from_str(text: &str) -> Result<Self, Self::Err>;
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Utf8Error {
    valid_up_to: usize,
}

impl Utf8Error {
    pub fn valid_up_to(&self) -> usize {
        self.valid_up_to
    }
}

pub fn from_utf8(bytes: &[u8]) -> Result<&str, Utf8Error> {
    let mut at: usize = 0;
    while at < bytes.len() {
        if !starts_well(&bytes[at..]) {
            return Err(Utf8Error { valid_up_to: at });
        }
        at += encoded_length(bytes[at]);
    }
    Ok(trusted(bytes))
}

fn starts_well(bytes: &[u8]) -> bool {
    let length = encoded_length(bytes[0]);
    if is_continuation(bytes[0]) || bytes[0] > 0xf4 || length > bytes.len() {
        return false;
    }
    (1..length).all(|i| is_continuation(bytes[i]))
        && crate::char::from_u32(code_at(bytes, 0)).is_some_and(|c| c.len_utf8() == length)
}

/// Views bytes that are known to be UTF-8 as text.
fn trusted(bytes: &[u8]) -> &str {
    intrinsics::transmute::<&[u8], &str>(bytes)
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

fn encoded_length(first: u8) -> usize {
    match first {
        0..=0x7f => 1,
        0x80..=0xdf => 2,
        0xe0..=0xef => 3,
        _ => 4,
    }
}

fn code_at(bytes: &[u8], at: usize) -> u32 {
    let first = bytes[at];
    if first < 0x80 {
        return first as u32;
    }
    let length = encoded_length(first);
    let mut code = first as u32 & (0x7fu32 >> length);
    for i in 1..length {
        code = (code << 6) | (bytes[at + i] & 0x3f) as u32;
    }
    code
}

fn char_at(bytes: &[u8], at: usize) -> char {
    intrinsics::transmute::<u32, char>(code_at(bytes, at))
}

/// Where the character that ends at `end` starts.
fn start_before(bytes: &[u8], end: usize) -> usize {
    let mut start = end - 1;
    while is_continuation(bytes[start]) {
        start -= 1;
    }
    start
}

fn encode(c: char, out: &mut Vec<u8>) {
    let code = c as u32;
    if code < 0x80 {
        return out.push(code as u8);
    }
    let mut left = c.len_utf8() - 1;
    out.push((0xff80u32 >> left) as u8 | (code >> (6 * left)) as u8);
    while left > 0 {
        left -= 1;
        out.push(0x80 | ((code >> (6 * left)) & 0x3f) as u8);
    }
}

/// `text[start..end]`, for positions that are known to be boundaries.
fn between(text: &str, start: usize, end: usize) -> &str {
    trusted(&text.as_bytes()[start..end])
}

impl str {
    pub fn as_bytes(&self) -> &[u8] {
        intrinsics::transmute::<&str, &[u8]>(self)
    }

    pub fn len(&self) -> usize {
        intrinsics::length(self.as_bytes())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_char_boundary(&self, index: usize) -> bool {
        index == self.len() || (index < self.len() && !is_continuation(self.as_bytes()[index]))
    }

    pub fn get<R: RangeBounds<usize>>(&self, range: R) -> Option<&str> {
        let (start, end) = crate::slice::index::fitting_span(&range, self.len())?;
        if self.is_char_boundary(start) && self.is_char_boundary(end) {
            Some(between(self, start, end))
        } else {
            None
        }
    }

    pub fn split_at(&self, mid: usize) -> (&str, &str) {
        (&self[..mid], &self[mid..])
    }

    pub fn split_at_checked(&self, mid: usize) -> Option<(&str, &str)> {
        Some((self.get(..mid)?, self.get(mid..)?))
    }

    pub fn from_utf8(bytes: &[u8]) -> Result<&str, Utf8Error> {
        from_utf8(bytes)
    }

    pub fn chars(&self) -> Chars<'_> {
        Chars { bytes: self.as_bytes(), front: 0, back: self.len() }
    }

    pub fn char_indices(&self) -> CharIndices<'_> {
        CharIndices { chars: self.chars() }
    }

    pub fn bytes(&self) -> Bytes<'_> {
        self.as_bytes().iter().copied()
    }

    pub fn lines(&self) -> Lines<'_> {
        Lines { rest: self }
    }

    pub fn split_whitespace(&self) -> SplitWhitespace<'_> {
        SplitWhitespace { rest: self, is_ascii: false }
    }

    pub fn split_ascii_whitespace(&self) -> SplitAsciiWhitespace<'_> {
        SplitWhitespace { rest: self, is_ascii: true }
    }

    pub fn split_terminator<P: Pattern>(&self, pattern: P) -> SplitTerminator<'_, P> {
        SplitTerminator { split: self.split(pattern) }
    }

    pub fn split_inclusive<P: Pattern>(&self, pattern: P) -> SplitInclusive<'_, P> {
        SplitInclusive { split: self.split(pattern) }
    }

    pub fn rsplitn<P: Pattern>(&self, n: usize, pattern: P) -> RSplitN<'_, P> {
        RSplitN { split: self.split(pattern), left: n }
    }

    pub fn match_indices<P: Pattern>(&self, pattern: P) -> MatchIndices<'_, P> {
        MatchIndices { searcher: Searcher::new(self, pattern) }
    }

    pub fn split<P: Pattern>(&self, pattern: P) -> Split<'_, P> {
        Split { searcher: Searcher::new(self, pattern), start: 0, end: self.len(), done: false }
    }

    pub fn rsplit<P: Pattern>(&self, pattern: P) -> Rev<Split<'_, P>> {
        self.split(pattern).rev()
    }

    pub fn splitn<P: Pattern>(&self, n: usize, pattern: P) -> SplitN<'_, P> {
        SplitN { split: self.split(pattern), left: n }
    }

    pub fn split_once<P: Pattern>(&self, pattern: P) -> Option<(&str, &str)> {
        let (start, end) = Searcher::new(self, pattern).forward()?;
        Some((between(self, 0, start), between(self, end, self.len())))
    }

    pub fn find<P: Pattern>(&self, pattern: P) -> Option<usize> {
        Some(Searcher::new(self, pattern).forward()?.0)
    }

    pub fn rsplit_once<P: Pattern>(&self, pattern: P) -> Option<(&str, &str)> {
        let (start, end) = Searcher::new(self, pattern).backward()?;
        Some((between(self, 0, start), between(self, end, self.len())))
    }

    pub fn rfind<P: Pattern>(&self, pattern: P) -> Option<usize> {
        Some(Searcher::new(self, pattern).backward()?.0)
    }

    pub fn matches<P: Pattern>(&self, pattern: P) -> Matches<'_, P> {
        Matches { searcher: Searcher::new(self, pattern) }
    }

    pub fn contains<P: Pattern>(&self, pattern: P) -> bool {
        self.find(pattern).is_some()
    }

    pub fn starts_with<P: Pattern>(&self, pattern: P) -> bool {
        self.strip_prefix(pattern).is_some()
    }

    pub fn ends_with<P: Pattern>(&self, pattern: P) -> bool {
        self.strip_suffix(pattern).is_some()
    }

    pub fn strip_prefix<P: Pattern>(&self, mut pattern: P) -> Option<&str> {
        Some(between(self, P::prefix(&mut pattern, self.as_bytes())?, self.len()))
    }

    pub fn strip_suffix<P: Pattern>(&self, mut pattern: P) -> Option<&str> {
        Some(between(self, 0, self.len() - P::suffix(&mut pattern, self.as_bytes())?))
    }

    pub fn trim(&self) -> &str {
        self.trim_start().trim_end()
    }

    pub fn trim_start(&self) -> &str {
        self.trim_start_matches(|c: char| c.is_whitespace())
    }

    pub fn trim_end(&self) -> &str {
        self.trim_end_matches(|c: char| c.is_whitespace())
    }

    pub fn trim_matches<P: Pattern>(&self, mut pattern: P) -> &str {
        pattern::trim_end(pattern::trim_start(self, &mut pattern), &mut pattern)
    }

    pub fn trim_start_matches<P: Pattern>(&self, mut pattern: P) -> &str {
        pattern::trim_start(self, &mut pattern)
    }

    pub fn trim_end_matches<P: Pattern>(&self, mut pattern: P) -> &str {
        pattern::trim_end(self, &mut pattern)
    }

    pub fn replace<P: Pattern>(&self, from: P, to: &str) -> String {
        self.replacen(from, to, usize::MAX)
    }

    pub fn replacen<P: Pattern>(&self, from: P, to: &str, count: usize) -> String {
        Vec::<&str>::from_iter(self.splitn(count.saturating_add(1), from)).join(to)
    }

    pub fn repeat(&self, n: usize) -> String {
        String { bytes: self.as_bytes().repeat(n) }
    }

    pub fn parse<F: FromStr>(&self) -> Result<F, F::Err> {
        F::from_str(self)
    }

    pub fn is_ascii(&self) -> bool {
        self.bytes().all(|byte| byte < 0x80)
    }

    pub fn eq_ignore_ascii_case(&self, other: &str) -> bool {
        self.to_ascii_lowercase() == other.to_ascii_lowercase()
    }

    pub fn to_ascii_lowercase(&self) -> String {
        String { bytes: self.bytes().map(|byte| byte.to_ascii_lowercase()).collect() }
    }

    pub fn to_ascii_uppercase(&self) -> String {
        String { bytes: self.bytes().map(|byte| byte.to_ascii_uppercase()).collect() }
    }

    pub fn make_ascii_lowercase(&mut self) {
        intrinsics::transmute::<&mut str, &mut [u8]>(self).make_ascii_lowercase()
    }

    pub fn make_ascii_uppercase(&mut self) {
        intrinsics::transmute::<&mut str, &mut [u8]>(self).make_ascii_uppercase()
    }
}
