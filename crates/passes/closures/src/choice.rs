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
    /// If it escapes: how, and the name of the function in which it does.
    pub(crate) escape: Option<(Escape, Option<Name>)>,
}

/// A use of a closure that needs it whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Escape {
    Stored,
    Captured,
    Inspected,
    Returned,
    Raised,
    PassedToUnknown,
    PassedToKnown,
    /// It shares a variable with other values.
    Mixed,
}

impl Escape {
    fn words(self) -> &'static str {
        match self {
            Self::Stored => "it is stored in an object or a variable",
            Self::Captured => "another closure or a lazy value captures it",
            Self::Inspected => "it is compared or tested",
            Self::Returned => "it is returned",
            Self::Raised => "it is raised",
            Self::PassedToUnknown => "it is passed to an unknown function or to the host",
            Self::PassedToKnown => "it is passed to a function that is not specialised on it",
            Self::Mixed => "it shares a variable with other values",
        }
    }
}

impl Choice {
    /// The choice for a closure that the optimiser has already unboxed.
    #[doc(hidden)]
    pub fn unboxed(name: Option<Name>, span: Span) -> Self {
        Self { name, span, representation: Representation::Unboxed, escape: None }
    }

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
        match (self.representation, &self.escape) {
            (_, Some((escape, None))) => write!(f, "boxed: {}", escape.words()),
            (_, Some((escape, Some(name)))) => {
                write!(f, "boxed: in `{}`, {}", name.escape_debug(), escape.words())
            }
            (Representation::Static, _) => f.write_str("static: it captures nothing"),
            (Representation::Unboxed, _) => f.write_str("unboxed: every use of it is known"),
            _ => f.write_str("boxed: it captures too much to pass"),
        }
    }
}
