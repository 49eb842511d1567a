//! The names of attributes, as numbers, and the shapes that list them.
//!
//! A **shape** is a byte string of 64-bit keys in ascending order. A key holds a symbol in its high
//! half, and in its low half the place where the attribute was defined.

use indexmap::IndexSet;
use midspan::Span;
use rustc_hash::FxBuildHasher;

/// A name. Symbols are ordered by when they were first met, not by their text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Symbol(pub(crate) u32);

/// A symbol, and where an attribute of that name was defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(u64);

/// A key as a shape holds it.
pub(crate) type Stored = [u8; 8];

impl Key {
    pub(crate) fn read(stored: Stored) -> Self {
        Self(u64::from_ne_bytes(stored))
    }

    pub(crate) fn symbol(self) -> Symbol {
        Symbol((self.0 >> 32) as u32)
    }
}

impl From<Symbol> for Key {
    /// A key with no place.
    fn from(symbol: Symbol) -> Self {
        Self(u64::from(symbol.0) << 32)
    }
}

/// The shape of `keys`, which ascend.
pub(crate) fn shape(keys: impl IntoIterator<Item = Key>) -> Vec<u8> {
    keys.into_iter().map(|key| key.0.to_ne_bytes()).collect::<Vec<_>>().into_flattened()
}

/// Where `symbol` is among `keys`, or else where it would go.
#[inline]
pub(crate) fn search(keys: &[Stored], symbol: Symbol) -> Result<usize, usize> {
    keys.binary_search_by_key(&symbol, |&key| Key::read(key).symbol())
}

/// The parameters of a function that takes a set.
pub(crate) struct Formals {
    /// In ascending order, each with whether it has a default.
    pub(crate) keys: Vec<(Key, bool)>,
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
    pub(crate) formals: Vec<Formals>,
}

impl Default for Symbols {
    /// Attributes are compared and forced in the order of their symbols, and Nix knows these first.
    fn default() -> Self {
        let first = ["outPath", "drvPath", "type", "meta", "name", "value", "system"];
        let names = first.into_iter().map(|name| name.as_bytes().into()).collect();
        Self { names, places: Vec::new(), formals: Vec::new() }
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

    /// The key of an attribute that is defined at `span`.
    pub(crate) fn key(&mut self, symbol: Symbol, span: Span) -> Key {
        self.places.push(span);
        Key(Key::from(symbol).0 | u64::from(self.places.len() as u32))
    }

    pub(crate) fn place(&self, key: Key) -> Option<Span> {
        Some(self.places[(key.0 as u32).checked_sub(1)? as usize])
    }

    /// The symbols of `keys` in the order of their names, each with its index in `keys`.
    pub(crate) fn alphabetical(&self, keys: &[Stored]) -> Vec<(usize, Symbol)> {
        let mut symbols: Vec<_> =
            keys.iter().map(|&key| Key::read(key).symbol()).enumerate().collect();
        symbols.sort_by_key(|&(_, symbol)| self.name(symbol));
        symbols
    }
}
