//! The names of attributes, as the keys of records. A key's note is the place where it was defined.

use indexmap::{IndexMap, IndexSet};
use midspan::Span;
/// A symbol is a name. Symbols are ordered by when they were first met, not by their text.
pub(crate) use midspan::record::{Entry, Key as Symbol, Keys};
use rustc_hash::FxBuildHasher;

/// The parameters of a function that takes a set.
pub(crate) struct Formals {
    /// In ascending order, each with whether it has a default.
    pub(crate) keys: Vec<(Entry, bool)>,
    pub(crate) has_ellipsis: bool,
    /// The name of the whole set, before or after `@`.
    pub(crate) whole: Option<Symbol>,
}

/// The number of a [`Formals`].
#[derive(Clone, Copy)]
pub(crate) struct FormalsId(pub(crate) usize);

pub(crate) struct Symbols {
    names: IndexSet<Box<[u8]>, FxBuildHasher>,
    places: Vec<Span>,
    /// By the span of their function.
    pub(crate) formals: IndexMap<Span, Formals, FxBuildHasher>,
}

impl Default for Symbols {
    /// Attributes are compared and forced in the order of their symbols, and Nix knows these first.
    fn default() -> Self {
        let first = ["outPath", "drvPath", "type", "meta", "name", "value", "system"];
        let names = first.into_iter().map(|name| name.as_bytes().into()).collect();
        Self { names, places: Vec::new(), formals: IndexMap::default() }
    }
}

impl Symbols {
    pub(crate) fn intern(&mut self, name: impl AsRef<[u8]>) -> Symbol {
        let known = self.names.get_index_of(name.as_ref());
        Symbol(known.unwrap_or_else(|| self.names.insert_full(name.as_ref().into()).0) as u32)
    }

    pub(crate) fn name(&self, symbol: Symbol) -> &[u8] {
        &self.names[symbol.0 as usize]
    }

    /// The name, for a message.
    pub(crate) fn show(&self, symbol: Symbol) -> String {
        String::from_utf8_lossy(self.name(symbol)).into()
    }

    /// The entry of an attribute that is defined at `span`.
    pub(crate) fn entry(&mut self, key: Symbol, span: Span) -> Entry {
        self.places.push(span);
        Entry { key, note: self.places.len() as u32 }
    }

    pub(crate) fn place(&self, entry: Entry) -> Option<Span> {
        Some(self.places[entry.note.checked_sub(1)? as usize])
    }

    /// The symbols of `keys` in the order of their names, each with its index in `keys`.
    pub(crate) fn alphabetical(&self, keys: Keys<'_>) -> Vec<(usize, Symbol)> {
        let mut symbols: Vec<_> = keys.iter().map(|entry| entry.key).enumerate().collect();
        symbols.sort_by_key(|&(_, symbol)| self.name(symbol));
        symbols
    }
}
