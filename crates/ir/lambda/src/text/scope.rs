//! Lexical scope: which variable or label an identifier stands for.

use std::borrow::Cow;

use midspan_base::{Diagnostic, Name, text};
use rustc_hash::FxHashMap;

use super::reader::Item;

/// How a variable or a label is spelt: `x`, `x/2`, `$"any name"`, `$"any name"/2` or `%1`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Identifier<'a> {
    /// A name from the source, and the suffix that distinguishes it from others with that name.
    Named(Cow<'a, str>, &'a str),
    Temporary(&'a str),
}

impl<'a> Identifier<'a> {
    /// Reads `item`, which the grammar calls `what`.
    pub(super) fn read(item: Item<'a>, what: &'static str) -> Result<Self, Diagnostic> {
        if item.text.starts_with(['(', '"', ':']) || text::looks_like_literal(item.text) {
            return Err(item.expected(what));
        } else if item.text.starts_with('%') {
            return Ok(Self::Temporary(item.text));
        }
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
        let suffixed = item.text.rsplit_once('/').filter(|(_, suffix)| is_number(suffix));
        let (name, suffix) = suffixed.unwrap_or((item.text, ""));
        if !name.starts_with("$\"") {
            return Ok(Self::Named(name.into(), suffix));
        }
        let name = text::parse_name(&name[1..]).map_err(|error| Diagnostic::new(error, item.span));
        Ok(Self::Named(name?.to_string().into(), suffix))
    }

    /// The user's name, unless this is a temporary.
    pub(super) fn name(&self) -> Option<Name> {
        match self {
            Self::Named(name, _) => Some(Name::from(&**name)),
            Self::Temporary(_) => None,
        }
    }
}

/// The bindings in force, and how to undo them.
pub(super) struct Scope<'a, T> {
    visible: FxHashMap<Identifier<'a>, T>,
    shadowed: Vec<(Identifier<'a>, Option<T>)>,
}

impl<'a, T: Copy> Scope<'a, T> {
    pub(super) fn new() -> Self {
        Self { visible: FxHashMap::default(), shadowed: Vec::new() }
    }

    pub(super) fn get(&self, identifier: &Identifier<'a>) -> Option<T> {
        self.visible.get(identifier).copied()
    }

    /// Binds `identifier`, and gives what it stood for until now.
    pub(super) fn bind(&mut self, identifier: Identifier<'a>, meaning: T) -> Option<T> {
        let previous = self.visible.insert(identifier.clone(), meaning);
        self.shadowed.push((identifier, previous));
        previous
    }

    /// The point that [`Scope::leave`] can return to.
    pub(super) fn mark(&self) -> usize {
        self.shadowed.len()
    }

    /// Undoes every binding since `mark`.
    pub(super) fn leave(&mut self, mark: usize) {
        for (identifier, previous) in self.shadowed.drain(mark..).rev() {
            match previous {
                Some(meaning) => self.visible.insert(identifier, meaning),
                None => self.visible.remove(&identifier),
            };
        }
    }
}
