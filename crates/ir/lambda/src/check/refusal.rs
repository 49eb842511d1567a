//! Why a unit is not well formed.

use std::fmt;

use midspan_base::{Diagnostic, EffectOp, Layout, Prim, Span};

use crate::Excerpt;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("{0} is not in scope")]
    Unbound(Subject),
    #[error("{0} is bound twice")]
    BoundTwice(Subject),
    #[error("an expression is used twice")]
    UsedTwice,
    #[error("{0} belongs to another builder")]
    Foreign(&'static str),
    #[error("{role} must have layout `{expected}`, but has `{found}`")]
    Mismatch { role: Role, expected: Layout, found: Layout },
    #[error("{callee} takes {}, but is given {found}", arguments(*expected))]
    Count { callee: Subject, expected: usize, found: usize },
    #[error("{0} is not mutable")]
    Immutable(Subject),
    #[error("{0} is mutable, so only `let` may bind it")]
    MutableOutsideLet(Subject),
    #[error("{0} is mutable, so no function or lazy value may capture it")]
    CapturedMutable(Subject),
    #[error("an `exit` to {0} would leave a function or a lazy value")]
    ExitOutOfFunction(Subject),
    #[error("an `exit` to {0} would return into a region that `exclave` has closed")]
    ExitIntoClosedRegion(Subject),
    #[error("a function with `:rest` needs a parameter for the rest")]
    NoParameter,
    #[error("a call with `:spread` needs an argument to spread")]
    NoArgument,
    #[error("{0} takes and gives only values")]
    ListOfNumbers(&'static str),
    #[error("key {0} is repeated or out of order")]
    UnsortedKey(u32),
    #[error("a host function can neither take nor give a product")]
    HostProduct,
    #[error(transparent)]
    External(midspan_base::Misfit),
    #[error("layout `{0}` has no component {1}")]
    Projection(Layout, u32),
    #[error("`{0}` works on a region token, which Lambda does not have")]
    RegionToken(Prim),
    #[error("`{0}` cannot allocate in a region")]
    NotLocal(Prim),
    #[error(
        "a product may nest {} deep and have {} components in all",
        Layout::MAX_DEPTH,
        Layout::MAX_COMPONENTS
    )]
    LayoutTooLarge,
    #[error("`letrec` binds only functions, lazy values and heap blocks")]
    RecursiveValue,
    #[error("the functions of one `letrec` must be all local or all on the heap")]
    MixedPlaces,
    #[error("a field of a constant block must be an int or a structured constant")]
    ConstantField,
    #[error("the int {0} does not fit in 63 bits")]
    IntTooLarge(i64),
    #[error("a case needs at least one pattern")]
    NoPattern,
    #[error("the range {0}..{1} is empty")]
    EmptyRange(i64, i64),
    #[error("{0} has no open region in this function to close")]
    NoRegion(&'static str),
    #[error("{0} must be in the tail position of its region")]
    NotInTail(&'static str),
}

impl Refusal {
    pub(crate) fn at(self, span: Span) -> Diagnostic {
        Diagnostic::new(self, span)
    }
}

fn arguments(count: usize) -> String {
    format!("{count} argument{}", if count == 1 { "" } else { "s" })
}

/// What a refusal is about.
#[derive(Debug)]
pub(crate) enum Subject {
    Variable(Option<Excerpt>),
    Label(Option<Excerpt>),
    Prim(Prim),
    Effect(EffectOp),
}

impl Subject {
    pub(crate) fn variable(name: Option<&str>) -> Self {
        Self::Variable(name.map(Excerpt::new))
    }

    pub(crate) fn label(name: Option<&str>) -> Self {
        Self::Label(name.map(Excerpt::new))
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(Some(name)) => write!(f, "the variable {name}"),
            Self::Variable(None) => f.write_str("a temporary"),
            Self::Label(Some(name)) => write!(f, "the label {name}"),
            Self::Label(None) => f.write_str("an unnamed label"),
            Self::Prim(prim) => write!(f, "`{prim}`"),
            Self::Effect(op) => write!(f, "`{op}`"),
        }
    }
}

/// The place that asks for a certain layout.
#[derive(Debug)]
pub(crate) enum Role {
    /// What the form at hand calls it.
    Part(&'static str),
    /// What a variable is bound to or assigned.
    Contents(Subject),
    /// An argument, counted from 0.
    Argument(Subject, usize),
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Part(part) => f.write_str(part),
            Self::Contents(variable) => write!(f, "the contents of {variable}"),
            Self::Argument(callee, index) => write!(f, "argument {} of {callee}", index + 1),
        }
    }
}
