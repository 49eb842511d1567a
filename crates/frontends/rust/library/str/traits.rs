//! The traits of `str`, and those that `String` takes from it.

use crate::cmp::Ordering;
use crate::fmt::{self, Debug, Display, Formatter};
use crate::hash::{Hash, Hasher};
use crate::intrinsics;
use crate::ops::{Index, IndexMut, RangeBounds};
use crate::str::{between, char_at, start_before, FromStr};

fn checked_span<R: RangeBounds<usize>>(text: &str, range: &R) -> (usize, usize) {
    let (start, end) = crate::slice::index::span(range, text.len());
    if start > end || !text.is_char_boundary(start) || !text.is_char_boundary(end) {
        bad_span(text, start, end);
    }
    (start, end)
}

fn bad_span(text: &str, start: usize, end: usize) -> ! {
    assert!(start <= text.len(), "start byte index {} is out of bounds of `{}`", start, text);
    assert!(end <= text.len(), "end byte index {} is out of bounds of `{}`", end, text);
    assert!(start <= end, "begin > end ({} > {}) when slicing `{}`", start, end, text);
    let (which, index) = if text.is_char_boundary(start) { ("end", end) } else { ("start", start) };
    let first = start_before(text.as_bytes(), index);
    let c = char_at(text.as_bytes(), first);
    let bytes = first..first + c.len_utf8();
    panic!(
        "{} byte index {} is not a char boundary; it is inside {:?} (bytes {:?}) of `{}`",
        which, index, c, bytes, text
    )
}

impl<R: RangeBounds<usize>> IndexMut<R> for str {
    fn index_mut(&mut self, range: R) -> &mut str {
        let (start, end) = checked_span(self, &range);
        let bytes = intrinsics::transmute::<&mut str, &mut [u8]>(self);
        intrinsics::transmute::<&mut [u8], &mut str>(&mut bytes[start..end])
    }
}

impl<R: RangeBounds<usize>> IndexMut<R> for String {
    fn index_mut(&mut self, range: R) -> &mut str {
        <str as IndexMut<R>>::index_mut(self.as_mut_str(), range)
    }
}

impl<'a> Default for &'a str {
    fn default() -> &'a str {
        ""
    }
}

impl<R: RangeBounds<usize>> Index<R> for str {
    type Output = str;
    fn index(&self, range: R) -> &str {
        let (start, end) = checked_span(self, &range);
        between(self, start, end)
    }
}

impl Eq for str {}

impl PartialOrd for str {
    fn partial_cmp(&self, other: &str) -> Option<Ordering> {
        Some(<str as Ord>::cmp(self, other))
    }
}

impl Ord for str {
    fn cmp(&self, other: &str) -> Ordering {
        <[u8] as Ord>::cmp(self.as_bytes(), other.as_bytes())
    }
}

impl Hash for str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.as_bytes());
        state.write_u8(0xff);
    }
}

impl Display for str {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl Debug for str {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.text("\"");
        for c in self.chars() {
            crate::char::escape(c, '"', f);
        }
        f.write_str("\"")
    }
}

impl AsRef<str> for str {
    fn as_ref(&self) -> &str {
        self
    }
}

impl AsRef<[u8]> for str {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl<R: RangeBounds<usize>> Index<R> for String {
    type Output = str;
    fn index(&self, range: R) -> &str {
        let (start, end) = checked_span(self.as_str(), &range);
        between(self.as_str(), start, end)
    }
}

impl Eq for String {}

impl PartialOrd for String {
    fn partial_cmp(&self, other: &String) -> Option<Ordering> {
        Some(<String as Ord>::cmp(self, other))
    }
}

impl Ord for String {
    fn cmp(&self, other: &String) -> Ordering {
        <[u8] as Ord>::cmp(self.as_bytes(), other.as_bytes())
    }
}

impl Hash for String {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.as_bytes());
        state.write_u8(0xff);
    }
}

impl Display for String {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Debug for String {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        <str as Debug>::fmt(self.as_str(), f)
    }
}

impl AsRef<str> for String {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<[u8]> for String {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl PartialEq<str> for str {
    fn eq(&self, other: &str) -> bool {
        crate::slice::equal(self.as_bytes(), other.as_bytes())
    }
}

impl PartialEq<String> for String {
    fn eq(&self, other: &String) -> bool {
        crate::slice::equal(self.as_bytes(), other.as_bytes())
    }
}

impl PartialEq<str> for String {
    fn eq(&self, other: &str) -> bool {
        crate::slice::equal(self.as_bytes(), other.as_bytes())
    }
}

impl<'a> PartialEq<&'a str> for String {
    fn eq(&self, other: &&'a str) -> bool {
        crate::slice::equal(self.as_bytes(), other.as_bytes())
    }
}

impl PartialEq<String> for str {
    fn eq(&self, other: &String) -> bool {
        crate::slice::equal(self.as_bytes(), other.as_bytes())
    }
}

impl<'a> PartialEq<String> for &'a str {
    fn eq(&self, other: &String) -> bool {
        crate::slice::equal(self.as_bytes(), other.as_bytes())
    }
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ParseBoolError;

impl FromStr for bool {
    type Err = ParseBoolError;
    fn from_str(text: &str) -> Result<bool, ParseBoolError> {
        if text == "true" || text == "false" {
            Ok(text == "true")
        } else {
            Err(ParseBoolError)
        }
    }
}

impl FromStr for String {
    type Err = crate::convert::Infallible;
    fn from_str(text: &str) -> Result<String, crate::convert::Infallible> {
        Ok(String::from(text))
    }
}

impl Display for ParseBoolError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad("provided string was not `true` or `false`")
    }
}

impl crate::error::Error for ParseBoolError {}

impl Display for crate::str::Utf8Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "invalid utf-8 sequence from index {}", self.valid_up_to)
    }
}

impl crate::error::Error for crate::str::Utf8Error {}
