//! Unboxed products as trees of words. Lambda's checker bounds their depth, so walks recurse.

use std::rc::Rc;

use midspan_base::{Hint, Kind, Layout};
use midspan_flambda::{Simple, Simples};

use crate::Error;

/// What an expression gives. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value<W = Simple> {
    /// One word.
    Word(W),
    /// An unboxed product, which may be nested or empty.
    Product(Rc<[Value<W>]>),
}

impl<W: Copy> Value<W> {
    /// A value of `layout`, whose words `make` gives from left to right.
    pub fn of_layout(layout: &Layout, make: &mut impl FnMut(Kind, Hint) -> W) -> Self {
        if let Layout::Product(components) = layout {
            return Self::Product(components.iter().map(|c| Self::of_layout(c, make)).collect());
        }
        let mut word = None;
        layout.for_each_word(&mut |kind, hint| word = Some(make(kind, hint)));
        Self::Word(word.expect("any other layout is one word"))
    }

    /// The same shape, with each word changed, from left to right.
    pub fn map<V>(&self, change: &mut impl FnMut(W) -> V) -> Value<V> {
        match self {
            Self::Word(word) => Value::Word(change(*word)),
            Self::Product(parts) => Value::Product(parts.iter().map(|p| p.map(change)).collect()),
        }
    }

    /// Calls `visit` on each word, from left to right.
    pub fn for_each(&self, visit: &mut impl FnMut(W)) {
        match self {
            Self::Word(word) => visit(*word),
            Self::Product(parts) => parts.iter().for_each(|part| part.for_each(visit)),
        }
    }

    /// The one word that this is.
    pub fn word(&self) -> Result<W, Error> {
        if let Self::Word(word) = self { Ok(*word) } else { Err(Error::NotAWord) }
    }

    /// The component that is reached by taking each index of `path` in turn.
    pub fn project(&self, path: &[u32]) -> Result<&Self, Error> {
        path.iter().try_fold(self, |value, &index| {
            let parts = if let Self::Product(parts) = value { &parts[..] } else { &[] };
            parts.get(index as usize).ok_or(Error::NoComponent(index))
        })
    }
}

impl Value {
    /// The int 0.
    pub const UNIT: Self = Self::Word(Simple::UNIT);

    /// The words, from left to right.
    pub fn words(&self) -> Simples {
        let mut words = Simples::new();
        self.for_each(&mut |word| words.push(word));
        words
    }
}
