//! Reads text as s-expressions.
//!
//! A tree is one vector in prefix order, so neither reading nor dropping it recurses.

use logos::{Lexer, Logos};
use midspan_base::text::TextError;
use midspan_base::{Diagnostic, FileId, InputLimits, Span};

use super::error::SyntaxError;
use crate::Excerpt;

#[derive(Clone, Copy, Logos)]
#[logos(skip r"\s+")]
#[logos(skip(r";[^\r\n]*", allow_greedy = true))]
#[logos(subpattern string = r#""([^"\\]|\\[\s\S])*""#)]
enum Token {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[regex(r#"[^\s\p{Cc}()";]+"#)]
    #[regex(r"(?&string)")]
    #[regex(r"\$(?&string)(/[0-9]+)?")]
    Atom,
}

/// An atom, or the start of a list.
pub(super) struct Entry<'a> {
    /// The atom as written, or `(`.
    text: &'a str,
    span: Span,
    /// How many of the entries that follow lie inside this one.
    descendants: usize,
}

/// Reads a file one top-level s-expression at a time.
pub(super) struct Reader<'a> {
    lexer: Lexer<'a, Token>,
    file: FileId,
    limits: InputLimits,
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: &'a str, file: FileId, limits: InputLimits) -> Self {
        Self { lexer: Token::lexer(text), file, limits }
    }

    /// The next s-expression, which has no entries at the end of the file.
    pub(super) fn read(&mut self) -> Result<Vec<Entry<'a>>, Diagnostic> {
        let mut entries: Vec<Entry<'a>> = Vec::new();
        let mut open = Vec::new();
        while let Some(token) = self.lexer.next() {
            let (text, span) = (self.lexer.slice(), Span::new(self.file, self.lexer.span()));
            match token {
                Ok(Token::Open) => {
                    open.push(entries.len());
                    self.limits.check_nesting(open.len(), span)?;
                    entries.push(Entry { text, span, descendants: 0 });
                }
                Ok(Token::Atom) => entries.push(Entry { text, span, descendants: 0 }),
                Ok(Token::Close) => {
                    let list = open.pop().ok_or_else(|| SyntaxError::Unopened.at(span))?;
                    entries[list].descendants = entries.len() - list - 1;
                    entries[list].span = entries[list].span.to(span);
                }
                Err(()) if text.contains('"') => return Err(TextError::Unquoted.at(span)),
                Err(()) => return Err(SyntaxError::Character(Excerpt::new(text)).at(span)),
            }
            if open.is_empty() {
                break;
            }
        }
        match open.last() {
            Some(&list) => Err(SyntaxError::Unclosed.at(entries[list].span)),
            None => Ok(entries),
        }
    }
}

/// An atom or a list.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    /// The atom as written, or `(` for a list.
    pub(super) text: &'a str,
    pub(super) span: Span,
    inside: &'a [Entry<'a>],
}

impl<'a> Item<'a> {
    /// The item that `entries` starts with.
    pub(super) fn first(entries: &'a [Entry<'a>]) -> Option<Self> {
        let (&Entry { text, span, descendants }, rest) = entries.split_first()?;
        Some(Self { text, span, inside: &rest[..descendants] })
    }

    /// The elements, if this is a list.
    pub(super) fn as_list(self) -> Option<List<'a>> {
        (self.text == "(").then_some(List { rest: self.inside, span: self.span })
    }

    /// The elements after the first, if this is a list that starts with `head`.
    pub(super) fn as_form(self, head: &str) -> Option<List<'a>> {
        let mut list = self.as_list()?;
        list.eat(head).then_some(list)
    }

    /// The error for finding this in place of `what`.
    pub(super) fn expected(self, what: &'static str) -> Diagnostic {
        let found = match Self::first(self.inside) {
            Some(head) => Excerpt::new(&format!("({}", head.text)),
            None if self.as_list().is_some() => Excerpt::new("()"),
            None => Excerpt::new(self.text),
        };
        SyntaxError::Expected(what, found).at(self.span)
    }
}

/// The elements of a list that are yet to be read.
#[derive(Clone)]
pub(super) struct List<'a> {
    rest: &'a [Entry<'a>],
    /// The whole list.
    pub(super) span: Span,
}

impl<'a> List<'a> {
    pub(super) fn peek(&self) -> Option<Item<'a>> {
        Item::first(self.rest)
    }

    /// Skips the next element if it is the atom `word`.
    pub(super) fn eat(&mut self, word: &str) -> bool {
        self.peek().is_some_and(|item| item.text == word) && self.next().is_some()
    }

    /// The next element, which the grammar calls `what`.
    pub(super) fn item(&mut self, what: &'static str) -> Result<Item<'a>, Diagnostic> {
        self.next().ok_or_else(|| {
            let end = self.span.range().end;
            let close = self.span.file().map_or(Span::NONE, |file| Span::new(file, end - 1..end));
            SyntaxError::Expected(what, Excerpt::new(")")).at(close)
        })
    }

    /// The next element, which `read` must accept.
    pub(super) fn read<T>(
        &mut self,
        what: &'static str,
        read: impl FnOnce(Item<'a>) -> Option<T>,
    ) -> Result<T, Diagnostic> {
        let item = self.item(what)?;
        read(item).ok_or_else(|| item.expected(what))
    }

    /// Refuses any further element.
    pub(super) fn end(&self) -> Result<(), Diagnostic> {
        self.peek().map_or(Ok(()), |extra| Err(extra.expected("`)`")))
    }
}

impl<'a> Iterator for List<'a> {
    type Item = Item<'a>;

    fn next(&mut self) -> Option<Item<'a>> {
        let item = self.peek()?;
        self.rest = &self.rest[1 + item.inside.len()..];
        Some(item)
    }
}
