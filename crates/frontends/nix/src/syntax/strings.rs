//! Turns strings and paths into terms.

use midspan::{Diagnostic, Span};
use rnix::ast::{self, AstToken, Attr, Expr, InterpolPart, PathContent};
use rowan::ast::AstNode;

use super::resolve::{Resolver, Result, bare};
use super::{Form, Items, Term};
use crate::builtins::operators;
use crate::symbols::{Keys, Symbol};
use crate::text;

/// The pieces of a string, with its escapes and its indentation gone.
fn pieces(string: &ast::Str) -> Vec<InterpolPart<String>> {
    if string.syntax().first_token().is_some_and(|quote| quote.text() == "''") {
        return string.normalized_parts();
    }
    let pieces = string.parts().map(|part| match part {
        InterpolPart::Literal(raw) => InterpolPart::Literal(unescape(raw.syntax().text())),
        InterpolPart::Interpolation(inner) => InterpolPart::Interpolation(inner),
    });
    pieces.collect()
}

/// Unlike `rnix`, this reads a line break of any system as `\n`, as Nix does.
fn unescape(raw: &str) -> String {
    let (mut text, mut rest) = (String::with_capacity(raw.len()), raw.chars().peekable());
    while let Some(next) = rest.next() {
        text.extend(match next {
            '\\' => rest.next().map(|escaped| match escaped {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            }),
            '\r' => rest.next_if_eq(&'\n').or(Some('\n')),
            other => Some(other),
        });
    }
    text
}

/// The text of `pieces`, if none is interpolated.
fn whole(pieces: &[InterpolPart<String>]) -> Option<String> {
    let texts = pieces.iter().map(|piece| match piece {
        InterpolPart::Literal(text) => Some(text.as_str()),
        InterpolPart::Interpolation(_) => None,
    });
    texts.collect()
}

impl Resolver<'_> {
    fn text(&mut self, text: impl Into<Vec<u8>>, span: Span) -> Term {
        self.tree.add(Form::String(text.into().into()), span)
    }

    fn parts(&mut self, pieces: Vec<InterpolPart<String>>, span: Span) -> Result<Term> {
        let parts = pieces.into_iter().map(|piece| match piece {
            InterpolPart::Literal(text) => Ok(self.text(text, span)),
            InterpolPart::Interpolation(inner) => self.child(inner.expr()),
        });
        let parts = parts.collect::<Result<_>>()?;
        Ok(self.tree.add(Form::Parts(parts), span))
    }

    pub(super) fn string(&mut self, string: &ast::Str) -> Result<Term> {
        let (pieces, span) = (pieces(string), self.span(string));
        if let Some(text) = whole(&pieces) {
            return Ok(self.text(text, span));
        }
        let parts = self.parts(pieces, span)?;
        Ok(self.call(&operators::INTERPOLATE, [parts], span))
    }

    /// The name of an attribute, or else the expression that computes it.
    pub(super) fn name(&mut self, attr: &Attr) -> Result<std::result::Result<Symbol, Expr>> {
        let expr = match attr {
            Attr::Ident(ident) => return self.symbol(ident).map(Ok),
            Attr::Str(string) => Expr::Str(string.clone()),
            Attr::Dynamic(dynamic) => bare(self.need(dynamic.expr())?),
        };
        let constant = if let Expr::Str(string) = &expr { whole(&pieces(string)) } else { None };
        Ok(constant.map(|name| self.symbols.intern(name)).ok_or(expr))
    }

    pub(super) fn path(
        &mut self,
        parts: Vec<InterpolPart<PathContent>>,
        span: Span,
    ) -> Result<Term> {
        let mut pieces: Vec<_> = (parts.into_iter())
            .map(|part| match part {
                InterpolPart::Literal(raw) => InterpolPart::Literal(raw.text().to_owned()),
                InterpolPart::Interpolation(inner) => InterpolPart::Interpolation(inner),
            })
            .collect();
        let InterpolPart::Literal(first) = pieces.remove(0) else { return self.need(None) };
        let start = match first.strip_prefix("~/") {
            Some(rest) => std::env::home_dir().map(|home| home.join(rest)),
            None => Some(self.folder.join(first)),
        };
        let start = start.ok_or_else(|| Diagnostic::new("this user has no home folder", span))?;
        if pieces.is_empty() {
            return Ok(self
                .tree
                .add(Form::Path(text::normalise(text::of_path(&start)).into()), span));
        }
        let (start, rest) = (self.text(text::of_path(&start), span), self.parts(pieces, span)?);
        Ok(self.call(&operators::EXTEND_PATH, [start, rest], span))
    }

    /// `<name>` is `__findFile __nixPath "name"`.
    pub(super) fn search(&mut self, path: &ast::PathSearch) -> Result<Term> {
        let (span, name) = (self.span(path), self.need(path.content())?);
        let [find, places] = ["__findFile", "__nixPath"].map(|name| self.symbols.intern(name));
        let (find, places) = (self.variable(find, span)?, self.variable(places, span)?);
        let name = self.text(name.text().trim_matches(['<', '>']), span);
        Ok(self.tree.add(Form::Apply(find, [places, name].into()), span))
    }

    /// `__curPos` is the position of an attribute that is defined here.
    pub(super) fn position(&mut self, span: Span) -> Term {
        let (name, symbol) = (self.text("", span), self.symbols.intern(""));
        let shape = Keys::encode([self.symbols.entry(symbol, span)]);
        let values = Items { terms: [name].into(), extent: name.0..self.tree.len() };
        let set = self.tree.add(Form::Set(shape.into(), values), span);
        self.call(&operators::POSITION, [name, set], span)
    }
}
