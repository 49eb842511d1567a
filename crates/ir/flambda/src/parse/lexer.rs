//! Tokens, and a cursor that reads them a line at a time.

use logos::Logos;
use midspan_base::text::{self, TextError};
use midspan_base::{Diagnostic, FileId, Literal, Name, Span};

use crate::FORMAT_VERSION;

/// Why a file is not well-formed text.
#[derive(Debug, thiserror::Error)]
pub(super) enum SyntaxError {
    #[error("expected {0}, found {1}")]
    Expected(String, String),
    #[error("unexpected character {0:?}")]
    Character(char),
    #[error("this file has format version {0}, but the newest known is {FORMAT_VERSION}")]
    NewerVersion(i64),
    #[error("a file in the {0} phase cannot be linked with code in the {1} phase")]
    MixedPhases(&'static str, &'static str),
    #[error("`{0}` is defined twice")]
    Redefined(String),
    #[error("`{0}` is never defined")]
    Undefined(String),
    #[error("this function is never closed")]
    Unclosed,
}

impl SyntaxError {
    pub(super) fn at(self, span: Span) -> Diagnostic {
        Diagnostic::new(self, span)
    }
}

pub(super) type Parsed<T = ()> = Result<T, Diagnostic>;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t]+", skip(r";[^\r\n]*", allow_greedy = true))]
#[logos(subpattern string = r#""([^"\\\n]|\\[^\n])*"(\.[0-9]+)?"#)]
#[logos(subpattern label = r"[A-Za-z0-9_'.]+|(?&string)")]
pub(super) enum Sort {
    /// A keyword, an operation, a continuation or a named variable.
    #[regex(r"[A-Za-z_][A-Za-z0-9_'.]*")]
    Word,
    /// Bytes, or a name that cannot be a word.
    #[regex(r"(?&string)")]
    String,
    #[regex(r"-?[0-9]([0-9A-Za-z_.]|[eE][+-])*|-inf")]
    Number,
    #[regex(r"%(?&label)")]
    Temporary,
    #[regex(r"@(?&label)")]
    Function,
    #[regex(r"&(?&label)")]
    Group,
    #[regex(r"\$(?&label)")]
    Symbol,
    #[regex(r"\^(?&label)")]
    Export,
    #[regex(r"[()\[\]{},:=]|->")]
    Punctuation,
    #[regex(r"\r\n?|\n")]
    EndOfLine,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) sort: Sort,
    pub(super) text: &'a str,
    pub(super) span: Span,
}

impl Token<'_> {
    /// The error for finding this in place of `what`.
    pub(super) fn expected(self, what: &str) -> Diagnostic {
        const SHOWN: usize = 40;
        let found = match self.sort {
            Sort::EndOfLine => "the end of the line".to_owned(),
            _ if self.text.len() > SHOWN => {
                format!("`{}...`", &self.text[..self.text.floor_char_boundary(SHOWN)])
            }
            _ => format!("`{}`", self.text),
        };
        SyntaxError::Expected(what.to_owned(), found).at(self.span)
    }

    pub(super) fn literal(self) -> Parsed<Literal> {
        text::parse_literal(self.text).map_err(|error| error.at(self.span))
    }

    pub(super) fn bytes(self) -> Parsed<Vec<u8>> {
        text::parse_string(self.text).map_err(|error| error.at(self.span))
    }

    /// The name that this spells after its sigil.
    pub(super) fn name(self) -> Parsed<Name> {
        self.name_before(self.text.len())
    }

    /// The user's name in a label: what is left without the sigil and the number.
    pub(super) fn label_name(self) -> Parsed<Option<Name>> {
        let stem = self.text.trim_end_matches(|c: char| c.is_ascii_digit());
        if self.sort == Sort::Temporary || stem.len() == self.sigil_len() {
            return Ok(None);
        }
        self.name_before(stem.strip_suffix('.').unwrap_or(self.text).len()).map(Some)
    }

    fn name_before(self, end: usize) -> Parsed<Name> {
        let (start, bytes) = (self.sigil_len(), self.span.range());
        let span = self.span.file().map(|file| Span::new(file, bytes.start + start..bytes.end));
        text::parse_name(&self.text[start..end]).map_err(|error| error.at(span.unwrap_or_default()))
    }

    fn sigil_len(self) -> usize {
        usize::from(!matches!(self.sort, Sort::Word | Sort::String))
    }
}

/// The tokens of the current line, the last of which is always [`Sort::EndOfLine`].
pub(super) struct Cursor<'a> {
    file: FileId,
    lexer: logos::Lexer<'a, Sort>,
    line: Vec<Token<'a>>,
    next: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(file: FileId, text: &'a str) -> Self {
        Self { file, lexer: Sort::lexer(text), line: Vec::new(), next: 0 }
    }

    /// Moves to the next line that is not blank, if there is one. The current one must be used up.
    pub(super) fn next_line(&mut self) -> Parsed<bool> {
        if !self.line.is_empty() {
            self.take(Sort::EndOfLine, "the end of the line")?;
        }
        self.line.clear();
        self.next = 0;
        while let Some(sort) = self.lexer.next() {
            let (text, span) = (self.lexer.slice(), Span::new(self.file, self.lexer.span()));
            match sort {
                Ok(Sort::EndOfLine) if self.line.is_empty() => {}
                Ok(Sort::EndOfLine) => break,
                Ok(Sort::Word) if text::looks_like_literal(text) => {
                    self.line.push(Token { sort: Sort::Number, text, span });
                }
                Ok(sort) => self.line.push(Token { sort, text, span }),
                Err(()) if text.contains('"') => return Err(TextError::Unquoted.at(span)),
                Err(()) => {
                    let character = text.chars().next().unwrap_or_default();
                    return Err(SyntaxError::Character(character).at(span));
                }
            }
        }
        let Some(end) = self.line.last().map(|last| last.span.range().end) else {
            return Ok(false);
        };
        self.line.push(Token {
            sort: Sort::EndOfLine,
            text: "",
            span: Span::new(self.file, end..end),
        });
        Ok(true)
    }

    pub(super) fn line_span(&self) -> Span {
        self.line[0].span.to(self.peek_at(usize::MAX).span)
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.peek_at(self.next)
    }

    /// The token at `index` in the line, or else the line's end.
    pub(super) fn peek_at(&self, index: usize) -> Token<'a> {
        self.line[index.min(self.line.len() - 1)]
    }

    pub(super) fn line_ends_with(&self, text: &str) -> bool {
        self.line[self.line.len() - 2].text == text
    }

    pub(super) fn advance(&mut self) -> Token<'a> {
        self.next += 1;
        self.peek_at(self.next - 1)
    }

    /// Takes a keyword or a punctuation mark, if it comes next.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.next += usize::from(found);
        found
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed {
        if self.eat(text) { Ok(()) } else { Err(self.peek().expected(&format!("`{text}`"))) }
    }

    pub(super) fn take(&mut self, sort: Sort, what: &str) -> Parsed<Token<'a>> {
        self.choose(what, |token| (token.sort == sort).then_some(token))
    }

    /// Takes a token that `meaning` accepts.
    pub(super) fn choose<T>(
        &mut self,
        what: &str,
        meaning: impl FnOnce(Token<'a>) -> Option<T>,
    ) -> Parsed<T> {
        let token = self.advance();
        meaning(token).ok_or_else(|| token.expected(what))
    }

    /// Takes a literal that `meaning` accepts.
    pub(super) fn number<T>(
        &mut self,
        what: &str,
        meaning: impl FnOnce(Literal) -> Option<T>,
    ) -> Parsed<T> {
        let token = self.take(Sort::Number, what)?;
        meaning(token.literal()?).ok_or_else(|| token.expected(what))
    }

    pub(super) fn int(&mut self) -> Parsed<i64> {
        self.number("an int", |number| matches!(number, Literal::Int(_)).then(|| number.bits()))
    }
}

/// Lists, for whatever reads through a cursor.
pub(super) trait Reader<'a>: Sized {
    fn cursor(&mut self) -> &mut Cursor<'a>;

    /// One or more items, with commas between them.
    fn separated<T, C: FromIterator<T>>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<C> {
        let mut is_first = true;
        std::iter::from_fn(|| {
            (std::mem::take(&mut is_first) || self.cursor().eat(",")).then(|| item(self))
        })
        .fuse()
        .collect()
    }

    fn parenthesised<T, C: FromIterator<T> + Default>(
        &mut self,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<C> {
        self.cursor().expect("(")?;
        if self.cursor().eat(")") {
            return Ok(C::default());
        }
        let items = self.separated(item)?;
        self.cursor().choose("`,` or `)`", |token| (token.text == ")").then_some(items))
    }

    /// A list whose parentheses may be left out when it is empty.
    fn optional_list<T, C: FromIterator<T> + Default>(
        &mut self,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<C> {
        if self.cursor().peek().text == "(" { self.parenthesised(item) } else { Ok(C::default()) }
    }

    /// An item after `keyword`, if that comes next.
    fn clause<T>(
        &mut self,
        keyword: &str,
        item: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.cursor().eat(keyword).then(|| item(self)).transpose()
    }

    /// An item after `keyword`, which must come next.
    fn after<T>(&mut self, keyword: &str, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.cursor().expect(keyword)?;
        item(self)
    }
}
