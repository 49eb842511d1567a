//! Parses a dump by recursive descent, into a table of terms that each know their effects.

mod events;
mod forms;
mod names;
mod placeholders;

use midspan::lambda::{Mutability, Tag};
use midspan::{FileId, InputLimits, Span, descend};
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::{Action, Constant, Dump, Form, Ident, Problem, ReadError, Term, TermId};

type Result<T> = std::result::Result<T, ReadError>;

const OPENING: &str = "(setglobal";

/// Parses the one unit in `text`. Warnings may stand before and after it.
///
/// Errors point into `text`, as the text of `file`. So do the terms, unless they are to point into
/// the unit's `source`. A field that the dump calls immutable is loaded as `immutable_loads` says.
pub(crate) fn parse(
    file: FileId,
    text: &str,
    source: Option<FileId>,
    limits: InputLimits,
    immutable_loads: Mutability,
) -> Result<Dump<'_>> {
    let whole = Span::new(file, 0..0);
    let start = find_unit(text).ok_or_else(|| Problem::NoUnit.at(whole))?;
    let (unit, sets_tags, reads_backtraces, sets_callbacks, terms, idents) = Default::default();
    let mut parser = Parser {
        cursor: Cursor::new(file, text, start),
        dump: Dump {
            unit,
            body: TermId(0),
            sets_tags,
            reads_backtraces,
            sets_callbacks,
            watches_objects: false,
            series: None,
            terms,
            idents,
        },
        spellings: FxHashMap::default(),
        limits,
        immutable_loads,
        placeholders: FxHashMap::default(),
        parameter: None,
        depth: 1,
        source,
        place: Span::NONE,
        function: None,
        has_events: false,
    };
    parser.cursor.take(OPENING.len());
    parser.dump.unit = parser.unit_name()?;
    parser.dump.body = parser.term()?;
    parser.cursor.close()?;
    if let Some(second) = find_unit(parser.cursor.rest()) {
        return Err(Problem::SecondUnit.at(parser.cursor.span_ahead(second, OPENING.len())));
    }
    if parser.has_events {
        parser.dump.tidy();
    }
    Ok(parser.dump)
}

fn find_unit(text: &str) -> Option<usize> {
    let mut openings = text.match_indices(OPENING).map(|(at, _)| at);
    let before = |at: usize| text[..at].trim_end_matches([' ', '\t']).bytes().last();
    openings.find(|&at| matches!(before(at), None | Some(b'\n')))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    dump: Dump<'a>,
    spellings: FxHashMap<&'a str, Ident>,
    limits: InputLimits,
    immutable_loads: Mutability,
    /// The terms that allocate the blocks of a `let rec` of OCaml 5, until each block is filled.
    placeholders: FxHashMap<Ident, TermId>,
    /// The first parameter of the innermost function.
    parameter: Option<Ident>,
    /// The brackets that are open.
    depth: usize,
    source: Option<FileId>,
    /// The place in that source of the innermost event.
    place: Span,
    /// The name and the place of a function, if the event that has just ended was its body.
    function: Option<(&'a str, Span)>,
    has_events: bool,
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
            [b'(', ..] if self.at_event() => return self.nested(Self::event),
            [b'(', ..] => self.nested(Self::compound)?,
            _ => match self.constant()? {
                Some(constant) => Form::Constant(constant),
                None => self.variable()?,
            },
        };
        Ok(self.add(form, start))
    }

    /// The span of what has been read since `start`.
    fn span_from(&self, start: usize) -> Span {
        if self.source.is_some() { self.place } else { self.cursor.span_from(start) }
    }

    fn add(&mut self, form: Form<'a>, start: usize) -> TermId {
        let span = match (&form, self.function.take()) {
            _ if self.source.is_none() => self.span_from(start),
            (Form::Function(_), Some((_, place))) => place,
            // The event of a raise is around its operand.
            (Form::Primitive(it, operands), _) if matches!(it.action, Action::Raise) => {
                self.dump[operands[0]].span
            }
            _ => self.place,
        };
        let effects = self.dump.effects(&form);
        self.dump.terms.push(Term { form, span, effects });
        TermId(self.dump.terms.len() as u32 - 1)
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
