//! S-expressions. Neither reading nor dropping them recurses.

use std::ops::Range;

use midspan::{Diagnostic, FileId, InputLimits, Span};

use crate::error::{Problem, Result};

pub(crate) struct Sexp<'a> {
    pub(crate) kind: Kind<'a>,
    pub(crate) span: Span,
}

pub(crate) enum Kind<'a> {
    Atom(&'a str),
    /// A variable, without its `$`.
    Var(&'a str),
    String(Vec<u8>),
    List(Vec<Sexp<'a>>),
}

impl<'a> Sexp<'a> {
    pub(crate) fn atom(&self) -> Option<&'a str> {
        if let Kind::Atom(text) = self.kind { Some(text) } else { None }
    }

    pub(crate) fn var(&self) -> Option<&'a str> {
        if let Kind::Var(name) = self.kind { Some(name) } else { None }
    }

    pub(crate) fn list(&self) -> Option<&[Self]> {
        if let Kind::List(items) = &self.kind { Some(items) } else { None }
    }

    /// The head and the rest of a list that starts with an atom.
    pub(crate) fn form(&self) -> Option<(&'a str, &[Self])> {
        let (head, rest) = self.list()?.split_first()?;
        Some((head.atom()?, rest))
    }

    /// Whether `atom` occurs anywhere in this.
    pub(crate) fn mentions(&self, atom: &str) -> bool {
        let mut pending = vec![self];
        while let Some(next) = pending.pop() {
            if next.atom() == Some(atom) {
                return true;
            }
            pending.extend(next.list().unwrap_or_default());
        }
        false
    }

    /// The refusal of this, where `what` should have stood.
    pub(crate) fn expected(&self, what: &'static str) -> Diagnostic {
        Problem::Expected(what).at(self.span)
    }
}

impl Drop for Sexp<'_> {
    fn drop(&mut self) {
        let Kind::List(pending) = &mut self.kind else { return };
        while let Some(mut item) = pending.pop() {
            if let Kind::List(items) = &mut item.kind {
                pending.append(items);
            }
        }
    }
}

/// The one s-expression of `text`. Without a `file`, it has no spans.
pub(crate) fn parse(text: &str, file: Option<FileId>, limits: InputLimits) -> Result<Sexp<'_>> {
    let mut reader = Reader { text, file, limits, at: 0 };
    if reader.skip_blanks().is_none() {
        return Err(Problem::Empty.at(reader.span(0..0)));
    }
    let sexp = reader.sexp()?;
    match reader.skip_blanks() {
        None => Ok(sexp),
        Some(_) => Err(Problem::Second.at(reader.sexp()?.span)),
    }
}

fn is_in_atom(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.&|+/-!@#%^*~?{}<>=".contains(character)
}

struct Reader<'a> {
    text: &'a str,
    file: Option<FileId>,
    limits: InputLimits,
    at: usize,
}

impl<'a> Reader<'a> {
    fn span(&self, bytes: Range<usize>) -> Span {
        self.file.map_or(Span::NONE, |file| Span::new(file, bytes))
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|character| self.at += character.len_utf8())
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|character| !wanted(character)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Passes white space and comments, and gives the offset of what follows, if anything does.
    fn skip_blanks(&mut self) -> Option<usize> {
        loop {
            self.take_while(|character| character.is_ascii_whitespace());
            if self.rest().chars().next()? != ';' {
                return Some(self.at);
            }
            self.take_while(|character| !matches!(character, '\n' | '\r'));
        }
    }

    fn sexp(&mut self) -> Result<Sexp<'a>> {
        let mut open: Vec<(usize, Vec<Sexp<'a>>)> = Vec::new();
        loop {
            let (Some(mut start), Some(first)) = (self.skip_blanks(), self.next()) else {
                let start = open.last().map_or(self.at, |&(start, _)| start);
                return Err(Problem::Unclosed.at(self.span(start..start + 1)));
            };
            let kind = match first {
                '(' => {
                    open.push((start, Vec::new()));
                    self.limits.check_nesting(open.len(), self.span(start..self.at))?;
                    continue;
                }
                ')' => {
                    let unopened = || Problem::Unopened.at(self.span(start..self.at));
                    let (opening, items) = open.pop().ok_or_else(unopened)?;
                    start = opening;
                    Kind::List(items)
                }
                '"' => Kind::String(self.string(start)?),
                '$' => match self.take_while(|next| next == '$' || is_in_atom(next)) {
                    "" => {
                        let problem = Problem::Expected("a name after `$`");
                        return Err(problem.at(self.span(start..self.at)));
                    }
                    name => Kind::Var(name),
                },
                _ if is_in_atom(first) => {
                    self.take_while(is_in_atom);
                    Kind::Atom(&self.text[start..self.at])
                }
                _ => return Err(Problem::Character(first).at(self.span(start..self.at))),
            };
            let sexp = Sexp { kind, span: self.span(start..self.at) };
            match open.last_mut() {
                Some((_, items)) => items.push(sexp),
                None => return Ok(sexp),
            }
        }
    }

    /// The rest of the string whose quote is at `start`.
    fn string(&mut self, start: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            bytes.extend(self.take_while(|next| !matches!(next, '"' | '\\' | '\r')).as_bytes());
            let at = self.at;
            match self.next() {
                Some('"') => return Ok(bytes),
                Some('\r') if self.rest().starts_with('\n') => {}
                Some('\r') => bytes.push(b'\r'),
                Some(_) if self.rest().starts_with('\n') || self.rest().starts_with("\r\n") => {
                    self.take_while(|next| next == '\r');
                    self.next();
                    self.take_while(|next| matches!(next, ' ' | '\t'));
                }
                Some(_) => match self.escape() {
                    Some(byte) => bytes.push(byte),
                    None => return Err(Problem::Escape.at(self.span(at..self.at))),
                },
                None => return Err(Problem::EndlessString.at(self.span(start..start + 1))),
            }
        }
    }

    /// The byte that the text after a backslash stands for.
    fn escape(&mut self) -> Option<u8> {
        let (mut code, radix) = match self.next()? {
            'n' => return Some(b'\n'),
            't' => return Some(b'\t'),
            'b' => return Some(8),
            'r' => return Some(b'\r'),
            itself @ ('\\' | '"' | '\'') => return Some(itself as u8),
            'x' => (0, 16),
            hundreds => (hundreds.to_digit(10)?, 10),
        };
        for _ in 0..2 {
            code = code * radix + self.next()?.to_digit(radix)?;
        }
        u8::try_from(code).ok()
    }
}
