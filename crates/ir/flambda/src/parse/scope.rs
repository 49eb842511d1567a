//! Labels, which may be used before they are defined, and the map from the IR back to the text.

use indexmap::IndexMap;
use midspan_base::Span;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::lexer::{Parsed, SyntaxError, Token};
use crate::validate::{Entity, Legend, Place};
use crate::{Code, Cont, Group, Symbol, Var};

/// The labels of one sort of entity. Each gets its id at its first mention.
pub(super) struct Scope<'a, I> {
    labels: IndexMap<&'a str, Label<I>, FxBuildHasher>,
}

struct Label<I> {
    id: I,
    first_mention: Span,
    definition: Option<Span>,
}

impl<I> Default for Scope<'_, I> {
    fn default() -> Self {
        Self { labels: IndexMap::default() }
    }
}

impl<'a, I: Copy + Eq> Scope<'a, I> {
    pub(super) fn mention(&mut self, token: Token<'a>, allocate: impl FnOnce() -> I) -> I {
        let new = || Label { id: allocate(), first_mention: token.span, definition: None };
        self.labels.entry(token.text).or_insert_with(new).id
    }

    /// Marks a label that has been mentioned as defined by `token`.
    pub(super) fn define(&mut self, token: Token<'a>) -> Parsed {
        let label = self.labels.get_mut(token.text).expect("the label has been mentioned");
        let Some(first) = label.definition.replace(token.span) else { return Ok(()) };
        let error = SyntaxError::Redefined(token.text.to_owned()).at(token.span);
        Err(error.with_label(first, "first defined here"))
    }

    /// Notes the spelling of something that needs no definition.
    pub(super) fn predefined(&mut self, token: Token<'a>, id: I) -> I {
        let label = Label { id, first_mention: token.span, definition: Some(token.span) };
        self.labels.insert(token.text, label);
        id
    }

    pub(super) fn check_all_defined(&self) -> Parsed {
        match self.labels.iter().find(|(_, label)| label.definition.is_none()) {
            Some((&text, label)) => {
                Err(SyntaxError::Undefined(text.into()).at(label.first_mention))
            }
            None => Ok(()),
        }
    }

    fn spelling(&self, id: I) -> Option<&'a str> {
        self.labels.iter().find(|(_, label)| label.id == id).map(|(&text, _)| text)
    }
}

/// The labels of a function.
#[derive(Default)]
pub(super) struct Locals<'a> {
    pub(super) vars: Scope<'a, Var>,
    pub(super) conts: Scope<'a, Cont>,
}

/// The labels of a file, and the lines of those parts that have no origin.
#[derive(Default)]
pub(super) struct Labels<'a> {
    pub(super) functions: Scope<'a, Code>,
    pub(super) groups: Scope<'a, Group>,
    pub(super) symbols: Scope<'a, Symbol>,
    pub(super) locals: FxHashMap<Code, Locals<'a>>,
    pub(super) lines: Vec<(Place, Span)>,
}

impl Legend for Labels<'_> {
    fn spelling(&self, entity: Entity) -> Option<&str> {
        match entity {
            Entity::Code(code) => self.functions.spelling(code),
            Entity::Group(group) => self.groups.spelling(group),
            Entity::Symbol(symbol) => self.symbols.spelling(symbol),
            Entity::Cont(code, cont) => self.locals.get(&code)?.conts.spelling(cont),
            Entity::Var(code, var) => self.locals.get(&code)?.vars.spelling(var),
        }
    }

    fn span(&self, place: Place) -> Option<Span> {
        self.lines.iter().find(|&&(known, _)| known == place).map(|&(_, span)| span)
    }
}
