//! Parses a dump by recursive descent, into a table of terms that each know their effects.

mod forms;
mod names;

use midspan::host::Effects;
use midspan::lambda::Tag;
use midspan::{FileId, InputLimits, Span, descend};
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::{Binding, Constant, Dump, Form, Ident, IdentInfo, Problem, ReadError, Term, TermId};

type Result<T> = std::result::Result<T, ReadError>;

const OPENING: &str = "(setglobal";

/// Parses the one unit in `text`. Warnings may stand before and after it.
pub(crate) fn parse(file: FileId, text: &str, limits: InputLimits) -> Result<Dump<'_>> {
    let whole = Span::new(file, 0..0);
    let start = find_unit(text).ok_or_else(|| Problem::NoUnit.at(whole))?;
    let mut parser = Parser {
        cursor: Cursor::new(file, text, start),
        terms: Vec::new(),
        idents: Vec::new(),
        spellings: FxHashMap::default(),
        limits,
        depth: 1,
    };
    parser.cursor.take(OPENING.len());
    let unit = parser.unit_name()?;
    let body = parser.term()?;
    parser.cursor.close()?;
    if let Some(second) = find_unit(parser.cursor.rest()) {
        return Err(Problem::SecondUnit.at(parser.cursor.span_ahead(second, OPENING.len())));
    }
    let sets_tags = text.contains("(caml_obj_set_tag");
    Ok(Dump { unit, body, sets_tags, terms: parser.terms, idents: parser.idents })
}

fn find_unit(text: &str) -> Option<usize> {
    let mut openings = text.match_indices(OPENING).map(|(at, _)| at);
    let before = |at: usize| text[..at].trim_end_matches([' ', '\t']).bytes().last();
    openings.find(|&at| matches!(before(at), None | Some(b'\n')))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    terms: Vec<Term<'a>>,
    idents: Vec<IdentInfo<'a>>,
    spellings: FxHashMap<&'a str, Ident>,
    limits: InputLimits,
    /// The brackets that are open.
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Reads what the bracket at the cursor opens.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let bracket = self.cursor.span_ahead(0, 1);
        self.limits
            .check_nesting(self.depth, bracket)
            .map_err(|past| Problem::Limit(past).at(bracket))?;
        let inside = descend(|| read(self));
        self.depth -= 1;
        inside
    }

    fn term(&mut self) -> Result<TermId> {
        let start = self.cursor.offset();
        let form = match self.cursor.bytes() {
            // An exception may be called `()` or `[]`.
            [b'(', b')', ..] | [b'[', b']', ..] => self.variable()?,
            [b'(', ..] => self.nested(Self::compound)?,
            _ => match self.constant()? {
                Some(constant) => Form::Constant(constant),
                None => self.variable()?,
            },
        };
        Ok(self.add(form, start))
    }

    fn add(&mut self, form: Form<'a>, start: usize) -> TermId {
        let effects = self.effects(&form);
        self.terms.push(Term { form, span: self.cursor.span_from(start), effects });
        TermId(self.terms.len() as u32 - 1)
    }

    fn effects(&self, form: &Form<'a>) -> Effects {
        let of = |term: &TermId| self.terms[term.0 as usize].effects;
        match form {
            Form::Var(ident) if self.idents[ident.index()].binding == Binding::Mutable => {
                Effects::Reads
            }
            Form::Var(_) | Form::Constant(_) | Form::Global(_) | Form::Exception(_) => {
                Effects::Pure
            }
            Form::Function(_) => Effects::Allocates,
            Form::Primitive(primitive, operands) => {
                operands.iter().map(of).fold(primitive.effects(), Effects::max)
            }
            Form::Let(bindings, body) => {
                bindings.iter().map(|(_, value)| of(value)).fold(of(body), Effects::max)
            }
            Form::If(condition, then, otherwise) => of(condition).max(of(then)).max(of(otherwise)),
            _ => Effects::Writes,
        }
    }

    /// Terms up to a closing parenthesis.
    fn terms(&mut self) -> Result<Vec<TermId>> {
        let mut terms = Vec::new();
        while !self.cursor.at_close() {
            terms.push(self.term()?);
        }
        Ok(terms)
    }

    fn constant(&mut self) -> Result<Option<Constant>> {
        let cursor = &mut self.cursor;
        Ok(Some(match cursor.bytes() {
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => cursor.number()?,
            [b'\'', ..] => cursor.character()?,
            [b'"', ..] | [b'#', b'"', ..] => {
                cursor.eat("#");
                Constant::String(cursor.quoted(b'"')?)
            }
            [b'[', b'|', ..] => {
                cursor.take(2);
                cursor.floats()?
            }
            [b'[', ..] => self.nested(Self::constant_block)?,
            _ => return Ok(None),
        }))
    }

    fn constant_block(&mut self) -> Result<Constant> {
        self.cursor.take(1);
        let tag = Tag(self.cursor.integer()?);
        self.cursor.eat(":");
        let mut fields = Vec::new();
        while !self.cursor.eat("]") {
            let start = self.cursor.offset();
            let field =
                self.constant()?.ok_or_else(|| self.cursor.expected("a constant or `]`"))?;
            fields.push(self.add(Form::Constant(field), start));
        }
        Ok(Constant::Block(tag, fields.into()))
    }
}
