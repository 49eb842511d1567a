//! The methods and traits of `char`.

mod ascii;
mod convert;
mod letters;

pub use self::convert::{CharTryFromError, ParseCharError, TryFromCharError};
pub use self::letters::{ToLowercase, ToUppercase};
use crate::cmp::Ordering;
use crate::fmt::{self, Debug, Display, Formatter};
use crate::hash::{Hash, Hasher};
use crate::intrinsics;

pub const MAX: char = '\u{10ffff}';

pub fn from_u32(code: u32) -> Option<char> {
    if code > 0x10ffff || (code >= 0xd800 && code < 0xe000) {
        return None;
    }
    Some(intrinsics::transmute::<u32, char>(code))
}

pub fn from_digit(digit: u32, radix: u32) -> Option<char> {
    assert!(radix <= 36, "from_digit: radix is too high (maximum 36)");
    if digit >= radix {
        return None;
    }
    let digit = digit as u8;
    Some((if digit < 10 { b'0' + digit } else { b'a' + (digit - 10) }) as char)
}

impl char {
    pub const MIN: char = '\0';
    pub const MAX: char = '\u{10ffff}';
    pub const REPLACEMENT_CHARACTER: char = '\u{fffd}';

    pub fn from_u32(code: u32) -> Option<char> {
        from_u32(code)
    }

    pub fn from_digit(digit: u32, radix: u32) -> Option<char> {
        from_digit(digit, radix)
    }

    pub fn to_digit(self, radix: u32) -> Option<u32> {
        assert!(
            radix >= 2 && radix <= 36,
            "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive"
        );
        let digit = match self {
            '0'..='9' => self as u32 - '0' as u32,
            'a'..='z' => self as u32 - 'a' as u32 + 10,
            'A'..='Z' => self as u32 - 'A' as u32 + 10,
            _ => return None,
        };
        (digit < radix).then_some(digit)
    }

    pub fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }

    pub fn len_utf8(self) -> usize {
        match self as u32 {
            0..=0x7f => 1,
            0x80..=0x7ff => 2,
            0x800..=0xffff => 3,
            _ => 4,
        }
    }

    pub fn encode_utf8(self, buffer: &mut [u8]) -> &mut str {
        let bytes = &mut buffer[..self.len_utf8()];
        bytes.copy_from_slice(String::from(self).as_bytes());
        intrinsics::transmute::<&mut [u8], &mut str>(bytes)
    }

    pub fn is_whitespace(self) -> bool {
        matches!(self as u32, 9..=13 | 0x20 | 0x85 | 0xa0 | 0x1680 | 0x2000..=0x200a)
            || matches!(self as u32, 0x2028 | 0x2029 | 0x202f | 0x205f | 0x3000)
    }

    pub fn is_control(self) -> bool {
        matches!(self as u32, 0..=0x1f | 0x7f..=0x9f)
    }
}

impl Clone for char {
    fn clone(&self) -> char {
        *self
    }
}

impl PartialEq for char {
    fn eq(&self, other: &char) -> bool {
        *self == *other
    }
}

impl Eq for char {}

impl PartialOrd for char {
    fn partial_cmp(&self, other: &char) -> Option<Ordering> {
        Some(Ord::cmp(self, other))
    }
}

impl Ord for char {
    fn cmp(&self, other: &char) -> Ordering {
        Ord::cmp(&(*self as u32), &(*other as u32))
    }
}

impl Default for char {
    fn default() -> char {
        '\0'
    }
}

impl Hash for char {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_integer(*self as u64, 4)
    }
}

impl From<u8> for char {
    fn from(byte: u8) -> char {
        byte as char
    }
}

impl From<char> for u32 {
    fn from(c: char) -> u32 {
        c as u32
    }
}

impl From<char> for u64 {
    fn from(c: char) -> u64 {
        c as u64
    }
}

impl Display for char {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(String::from(*self).as_str())
    }
}

impl Debug for char {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.text("'");
        escape(*self, '\'', f);
        f.write_str("'")
    }
}

/// Writes `c` as it would stand in a literal between two of `quote`.
fn escape(c: char, quote: char, f: &mut Formatter<'_>) {
    match c {
        '\0' => f.text("\\0"),
        '\t' => f.text("\\t"),
        '\n' => f.text("\\n"),
        '\r' => f.text("\\r"),
        _ if c == quote || c == '\\' => {
            f.text("\\");
            f.repeat(c, 1);
        }
        _ if is_invisible(c) => f.text(format!("\\u{{{:x}}}", c as u32).as_str()),
        _ => f.repeat(c, 1),
    }
}

fn is_invisible(c: char) -> bool {
    c.is_control()
        || (c.is_whitespace() && c != ' ')
        || matches!(c as u32, 0xad | 0x300..=0x36f | 0x200b..=0x200f | 0xfe00..=0xfe0f | 0xfeff)
}
