//! Letters, digits and cases. They are known for Latin-1, for the plain Greek, Cyrillic, Chinese,
//! Japanese and Korean letters, and for common symbols. To ask about another character panics.

use crate::fmt::{self, Display, Formatter};

enum Class {
    Upper,
    Lower,
    Caseless,
    Number,
    Other,
}

fn class(c: char) -> Class {
    match c as u32 {
        0x61..=0x7a | 0xaa | 0xb5 | 0xba | 0xdf..=0xf6 | 0xf8..=0xff => Class::Lower,
        0x41..=0x5a | 0xc0..=0xd6 | 0xd8..=0xde => Class::Upper,
        0x30..=0x39 | 0xb2 | 0xb3 | 0xb9 | 0xbc..=0xbe => Class::Number,
        0..=0xff => Class::Other,
        0x3b1..=0x3c9 | 0x430..=0x45f => Class::Lower,
        0x391..=0x3a1 | 0x3a3..=0x3a9 | 0x400..=0x42f => Class::Upper,
        0x3041..=0x3096 | 0x30a1..=0x30fa | 0x30fc | 0x4e00..=0x9fff | 0xac00..=0xd7a3 => {
            Class::Caseless
        }
        0x2000..=0x206f | 0x20a0..=0x20cf | 0x2190..=0x245f | 0x2500..=0x2775 => Class::Other,
        0x3000..=0x3004 | 0xfe00..=0xfe0f | 0xfffd | 0x1f300..=0x1faff => Class::Other,
        _ => panic!("this library does not know the class and case of {:?}", c),
    }
}

impl char {
    pub fn is_uppercase(self) -> bool {
        matches!(class(self), Class::Upper)
    }

    pub fn is_lowercase(self) -> bool {
        matches!(class(self), Class::Lower)
    }

    pub fn is_alphabetic(self) -> bool {
        matches!(class(self), Class::Upper | Class::Lower | Class::Caseless)
    }

    pub fn is_numeric(self) -> bool {
        matches!(class(self), Class::Number)
    }

    pub fn is_alphanumeric(self) -> bool {
        !matches!(class(self), Class::Other)
    }

    pub fn to_lowercase(self) -> ToLowercase {
        Recased::one(match self as u32 {
            code @ 0x400..=0x40f => code + 0x50,
            code if self.is_uppercase() => code + 0x20,
            code => code,
        })
    }

    pub fn to_uppercase(self) -> ToUppercase {
        Recased::one(match self as u32 {
            0xdf => return Recased { letter: 'S', count: 2 },
            0xb5 => 0x39c,
            0xff => 0x178,
            0x3c2 => 0x3a3,
            code @ (0xaa | 0xba) => code,
            code @ 0x450..=0x45f => code - 0x50,
            code if self.is_lowercase() => code - 0x20,
            code => code,
        })
    }
}

/// A capital sigma has a small form of its own when it ends a word.
fn ends_word(before: &str, after: &str) -> bool {
    let counts = |c: &char| !matches!(*c, '\'' | '.' | ':' | '^' | '`' | '\u{2019}');
    let has_case = |c: char| c.is_lowercase() || c.is_uppercase();
    before.chars().rfind(counts).is_some_and(has_case)
        && !after.chars().find(counts).is_some_and(has_case)
}

impl str {
    pub fn to_lowercase(&self) -> String {
        let mut lowered = String::with_capacity(self.len());
        for (at, c) in self.char_indices() {
            if c == '\u{3a3}' && ends_word(&self[..at], &self[at + c.len_utf8()..]) {
                lowered.push('\u{3c2}');
            } else {
                lowered.extend(c.to_lowercase());
            }
        }
        lowered
    }

    pub fn to_uppercase(&self) -> String {
        self.chars().flat_map(|c| c.to_uppercase()).collect()
    }
}

#[derive(Clone)]
pub struct Recased {
    letter: char,
    count: usize,
}

pub type ToLowercase = Recased;
pub type ToUppercase = Recased;

impl Recased {
    fn one(code: u32) -> Recased {
        Recased { letter: crate::intrinsics::transmute::<u32, char>(code), count: 1 }
    }
}

impl Iterator for Recased {
    type Item = char;
    fn next(&mut self) -> Option<char> {
        self.count = self.count.checked_sub(1)?;
        Some(self.letter)
    }
}

impl DoubleEndedIterator for Recased {
    fn next_back(&mut self) -> Option<char> {
        self.next()
    }
}

impl Display for Recased {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.repeat(self.letter, self.count);
        Ok(())
    }
}
