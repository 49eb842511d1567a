//! Splits a phrase into words, numbers, strings and symbols.

use midspan::{Diagnostic, FileId, Span};

const PAIRS: [&str; 2] = ["->", ":="];
const KEYWORDS: [&str; 18] = [
    "def", "type", "let", "var", "in", "fun", "if", "then", "else", "match", "with", "when", "end",
    "try", "raise", "while", "do", "done",
];

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

/// The text of a phrase that is still to be read.
pub(crate) struct Tokens<'s> {
    file: FileId,
    text: &'s str,
    at: usize,
}

impl<'s> Tokens<'s> {
    pub(crate) fn new(file: FileId, text: &'s str) -> Self {
        Self { file, text, at: 0 }
    }

    /// The next token, which is empty at the end.
    pub(crate) fn peek(&self) -> (&'s str, Span) {
        let rest = self.text[self.at..].trim_start();
        let length = match rest.chars().next() {
            Some('"') => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
            Some(first) if is_wordy(first) => {
                rest.find(|next| !is_wordy(next)).unwrap_or(rest.len())
            }
            _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => 2,
            first => first.map_or(0, char::len_utf8),
        };
        let start = self.text.len() - rest.len();
        (&rest[..length], Span::new(self.file, start..start + length))
    }

    pub(crate) fn next(&mut self) -> (&'s str, Span) {
        let (token, span) = self.peek();
        self.at = span.range().end;
        (token, span)
    }

    pub(crate) fn eat(&mut self, token: &str) -> bool {
        (self.peek().0 == token).then(|| self.next()).is_some()
    }

    pub(crate) fn expect(&mut self, token: &str) -> Result<()> {
        let wanted = if token.is_empty() { "the end".into() } else { format!("`{token}`") };
        self.eat(token).then_some(()).ok_or_else(|| self.expected(&wanted))
    }

    pub(crate) fn expected(&self, what: &str) -> Diagnostic {
        Diagnostic::new(format!("expected {what}"), self.peek().1)
    }

    pub(crate) fn name(&mut self) -> Result<&'s str> {
        if is_name(self.peek().0) { Ok(self.next().0) } else { Err(self.expected("a name")) }
    }
}

fn is_wordy(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub(crate) fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| is_wordy(first) && !first.is_numeric())
        && !KEYWORDS.contains(&token)
}

/// The text of a string token.
pub(crate) fn string(token: &str) -> Option<&str> {
    token.strip_prefix('"')?.strip_suffix('"')
}
