//! Quotes the user's text safely in error messages.

use std::fmt;

/// The start of a name or a token, shown between backticks with control characters escaped.
#[derive(Debug)]
pub(crate) struct Excerpt(String);

impl Excerpt {
    pub(crate) fn new(text: &str) -> Self {
        const MAX_BYTES: usize = 60;
        let (shown, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
        let mut excerpt = String::new();
        for character in shown.chars() {
            match character {
                '"' | '\'' | '\\' => excerpt.push(character),
                _ => excerpt.extend(character.escape_debug()),
            }
        }
        Self(if rest.is_empty() { excerpt } else { excerpt + "..." })
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.0)
    }
}
