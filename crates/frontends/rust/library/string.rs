//! Growable text. Comparison, indexing and formatting are in `str/traits.rs`.

use crate::borrow::Cow;
use crate::fmt::{self, Display, Formatter};
use crate::intrinsics;
use crate::ops::{Add, AddAssign, Deref, DerefMut, RangeBounds};
use crate::slice::index::checked_span;
use crate::str::{encode, from_utf8, trusted, Utf8Error};
use crate::vec;

#[derive(Clone, Default)]
pub struct String {
    bytes: Vec<u8>,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct FromUtf8Error {
    bytes: Vec<u8>,
    error: Utf8Error,
}

impl String {
    pub fn new() -> String {
        String { bytes: Vec::new() }
    }

    pub fn with_capacity(capacity: usize) -> String {
        String { bytes: Vec::with_capacity(capacity) }
    }

    pub fn from_utf8(bytes: Vec<u8>) -> Result<String, FromUtf8Error> {
        let error = from_utf8(bytes.as_slice()).err();
        match error {
            None => Ok(String { bytes }),
            Some(error) => Err(FromUtf8Error { bytes, error }),
        }
    }

    pub fn as_str(&self) -> &str {
        trusted(self.bytes.as_slice())
    }

    pub fn as_mut_str(&mut self) -> &mut str {
        intrinsics::transmute::<&mut [u8], &mut str>(self.bytes.as_mut_slice())
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.as_slice()
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn reserve(&mut self, additional: usize) {
        self.bytes.reserve(additional)
    }

    pub fn clear(&mut self) {
        self.bytes.clear()
    }

    pub fn push(&mut self, c: char) {
        encode(c, &mut self.bytes)
    }

    pub fn push_str(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes())
    }

    pub fn pop(&mut self) -> Option<char> {
        let c = self.chars().next_back()?;
        let len = self.len() - c.len_utf8();
        self.bytes.truncate(len);
        Some(c)
    }

    pub fn truncate(&mut self, new_len: usize) {
        if new_len < self.len() {
            assert!(self.is_char_boundary(new_len));
            self.bytes.truncate(new_len);
        }
    }

    pub fn split_off(&mut self, at: usize) -> String {
        assert!(self.is_char_boundary(at));
        String { bytes: self.bytes.split_off(at) }
    }

    pub fn insert(&mut self, index: usize, c: char) {
        self.insert_str(index, String::from(c).as_str())
    }

    pub fn insert_str(&mut self, index: usize, text: &str) {
        let tail = self.split_off(index);
        self.push_str(text);
        self.push_str(tail.as_str());
    }

    pub fn remove(&mut self, index: usize) -> char {
        let c =
            self[index..].chars().next().expect("cannot remove a char from the end of a string");
        self.bytes.drain(index..index + c.len_utf8());
        c
    }

    pub fn retain<F: FnMut(char) -> bool>(&mut self, mut keep: F) {
        let kept: String = self.chars().filter(|c| keep(*c)).collect();
        *self = kept;
    }

    pub fn drain<R: RangeBounds<usize>>(&mut self, range: R) -> Drain<'_> {
        let (start, end) = checked_span(&range, self.len());
        let removed = Vec::from_iter(self[start..end].chars());
        self.bytes.drain(start..end);
        vec::Drain::of(removed)
    }

    pub fn replace_range<R: RangeBounds<usize>>(&mut self, range: R, text: &str) {
        let (start, end) = checked_span(&range, self.len());
        assert!(self.is_char_boundary(start) && self.is_char_boundary(end));
        self.bytes.splice(start..end, text.bytes());
    }

    pub fn capacity(&self) -> usize {
        self.bytes.capacity()
    }

    pub fn shrink_to_fit(&mut self) {
        self.bytes.shrink_to_fit()
    }

    pub fn from_utf8_lossy(mut bytes: &[u8]) -> Cow<'_, str> {
        let mut mended = String::new();
        loop {
            let valid = match from_utf8(bytes) {
                Ok(text) if mended.is_empty() => return Cow::Borrowed(text),
                Ok(text) => return Cow::Owned(mended + text),
                Err(error) => error.valid_up_to,
            };
            mended.push_str(trusted(&bytes[..valid]));
            mended.push(char::REPLACEMENT_CHARACTER);
            bytes = &bytes[valid + broken_length(&bytes[valid..])..];
        }
    }

    pub fn into_boxed_str(self) -> Box<str> {
        intrinsics::transmute::<Box<[u8]>, Box<str>>(self.bytes.into_boxed_slice())
    }
}

/// How many bytes of a faulty encoding could still have begun a character. It is at least one.
fn broken_length(bytes: &[u8]) -> usize {
    let second = match bytes[0] {
        0xe0 => 0xa0..0xc0,
        0xed => 0x80..0xa0,
        0xf0 => 0x90..0xc0,
        0xf4 => 0x80..0x90,
        0xe1..=0xf3 => 0x80..0xc0,
        _ => return 1,
    };
    match bytes {
        [0xf0..=0xf4, next, 0x80..=0xbf, ..] if second.contains(next) => 3,
        [_, next, ..] if second.contains(next) => 2,
        _ => 1,
    }
}

impl Display for FromUtf8Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.error, f)
    }
}

impl crate::error::Error for FromUtf8Error {}

pub type Drain<'a> = vec::Drain<'a, char>;

pub trait ToString {
    fn to_string(&self) -> String;
}

impl<T: Display + ?Sized> ToString for T {
    fn to_string(&self) -> String {
        let mut f = Formatter::new();
        f.display(self);
        f.finish()
    }
}

impl Deref for String {
    type Target = str;
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl DerefMut for String {
    fn deref_mut(&mut self) -> &mut str {
        self.as_mut_str()
    }
}

impl fmt::Write for String {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

impl<'a> Add<&'a str> for String {
    type Output = String;
    fn add(mut self, text: &'a str) -> String {
        self.push_str(text);
        self
    }
}

impl<'a> AddAssign<&'a str> for String {
    fn add_assign(&mut self, text: &'a str) {
        self.push_str(text)
    }
}

impl<'a> From<&'a str> for String {
    fn from(text: &'a str) -> String {
        String { bytes: text.as_bytes().to_vec() }
    }
}

impl<'a> From<&'a String> for String {
    fn from(text: &'a String) -> String {
        String::clone(text)
    }
}

impl From<char> for String {
    fn from(c: char) -> String {
        let mut text = String::new();
        text.push(c);
        text
    }
}

impl Extend<char> for String {
    fn extend<I: IntoIterator<Item = char>>(&mut self, iter: I) {
        for item in iter {
            self.push(item);
        }
    }
}

impl FromIterator<char> for String {
    fn from_iter<I: IntoIterator<Item = char>>(iter: I) -> Self {
        let mut all = Self::new();
        for item in iter {
            all.push(item);
        }
        all
    }
}

impl<'a> Extend<&'a char> for String {
    fn extend<I: IntoIterator<Item = &'a char>>(&mut self, iter: I) {
        for item in iter {
            self.push(*item);
        }
    }
}

impl<'a> FromIterator<&'a char> for String {
    fn from_iter<I: IntoIterator<Item = &'a char>>(iter: I) -> Self {
        let mut all = Self::new();
        for item in iter {
            all.push(*item);
        }
        all
    }
}

impl<'a> Extend<&'a str> for String {
    fn extend<I: IntoIterator<Item = &'a str>>(&mut self, iter: I) {
        for item in iter {
            self.push_str(item);
        }
    }
}

impl<'a> FromIterator<&'a str> for String {
    fn from_iter<I: IntoIterator<Item = &'a str>>(iter: I) -> Self {
        let mut all = Self::new();
        for item in iter {
            all.push_str(item);
        }
        all
    }
}

impl Extend<String> for String {
    fn extend<I: IntoIterator<Item = String>>(&mut self, iter: I) {
        for item in iter {
            self.push_str(item.as_str());
        }
    }
}

impl FromIterator<String> for String {
    fn from_iter<I: IntoIterator<Item = String>>(iter: I) -> Self {
        let mut all = Self::new();
        for item in iter {
            all.push_str(item.as_str());
        }
        all
    }
}
