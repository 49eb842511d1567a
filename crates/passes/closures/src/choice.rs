//! How the closures of each group are represented, and why.

use std::fmt;

use midspan_base::{Name, Span};

/// How a function's closure is represented. Mutually recursive functions share a representation.
///
/// It displays as a sentence for people to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub(crate) name: Option<Name>,
    pub(crate) span: Span,
    pub(crate) representation: Representation,
}

impl Choice {
    /// The function's name, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Where the function is written.
    pub fn span(&self) -> Span {
        self.span
    }

    /// What was chosen.
    pub fn representation(&self) -> Representation {
        self.representation
    }
}

/// Where a closure's captures live, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Representation {
    /// The closure captures nothing, so it is static data.
    Static,
    /// The captures are passed as arguments, because every use of the closure is known.
    Unboxed,
    /// The captures are in a record, because the closure is stored, captured, or passed to unknown
    /// code.
    Escapes,
    /// The captures are in a record, because there are too many to pass as arguments.
    TooWide,
}

impl Representation {
    /// Whether making the closure allocates a record.
    pub fn is_boxed(self) -> bool {
        matches!(self, Self::Escapes | Self::TooWide)
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "the closure of `{}` is ", name.escape_debug())?,
            None => f.write_str("the closure of an anonymous function is ")?,
        }
        f.write_str(match self.representation {
            Representation::Static => "static: it captures nothing",
            Representation::Unboxed => "unboxed: every use of it is known",
            Representation::Escapes => "boxed: it escapes",
            Representation::TooWide => "boxed: it captures too much to pass",
        })
    }
}
