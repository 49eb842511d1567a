//! The ways in which a call can end without a result.

use std::fmt;

use midspan_base::Sources;
use midspan_heap::{FaultKind, Root};

use crate::Backtrace;

/// Why a call gave no result. A host function passes it on with `?`. It is `Send` and `Sync`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unwind {
    /// An exception, which the program may catch.
    #[error(transparent)]
    Raise(Exception),
    /// Undefined behaviour or a limit. Nothing in the program catches it.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// The program asks to end with this status.
    #[error("the program exited with status {0}")]
    Exit(i32),
}

impl From<FaultKind> for Unwind {
    fn from(kind: FaultKind) -> Self {
        Self::Fault(kind.into())
    }
}

/// A raised value. It displays as that value, and a line for each call in its backtrace.
#[derive(Debug)]
pub struct Exception(Box<Raised>);

#[derive(Debug)]
struct Raised {
    value: Root,
    /// The value as text, unless the exception is on its way into the program.
    shown: Option<String>,
    backtrace: Backtrace,
}

impl Exception {
    /// An exception that the program is about to get, so nobody will display it.
    #[doc(hidden)]
    pub fn new(value: Root) -> Self {
        Self::continued(value, Backtrace::default())
    }

    pub(crate) fn continued(value: Root, backtrace: Backtrace) -> Self {
        Self(Box::new(Raised { value, shown: None, backtrace }))
    }

    pub(crate) fn uncaught(value: Root, shown: String, backtrace: Backtrace) -> Self {
        Self(Box::new(Raised { value, shown: Some(shown), backtrace }))
    }

    /// What was raised.
    pub fn value(&self) -> &Root {
        &self.0.value
    }

    /// The calls that were active at the last raise.
    pub fn backtrace(&self) -> &Backtrace {
        &self.0.backtrace
    }

    fn headline(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            f.write_str("uncaught exception")?;
            self.0.shown.iter().try_for_each(|shown| write!(f, " {shown}"))
        })
    }

    /// The value with an excerpt of the source and the backtrace, as plain text.
    pub fn render(&self, sources: &Sources) -> String {
        self.backtrace().render(self.headline(), sources)
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.headline().fmt(f)?;
        self.backtrace().write_frames(f, &Sources::new())
    }
}

impl std::error::Error for Exception {}

/// An error that ends a run. The runtime can be used again afterwards.
#[derive(Clone, Debug)]
pub struct Fault(Box<(FaultKind, Backtrace)>);

impl Fault {
    /// A host function's own complaint.
    pub fn new(message: impl fmt::Display) -> Self {
        FaultKind::Host(message.to_string()).into()
    }

    /// What went wrong.
    pub fn kind(&self) -> &FaultKind {
        &self.0.0
    }

    /// The calls that were active, innermost first.
    pub fn backtrace(&self) -> &Backtrace {
        &self.0.1
    }

    #[doc(hidden)]
    pub fn backtrace_mut(&mut self) -> &mut Backtrace {
        &mut self.0.1
    }

    /// The message with an excerpt of the source and the backtrace, as plain text.
    pub fn render(&self, sources: &Sources) -> String {
        self.backtrace().render(self.kind(), sources)
    }
}

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Self {
        Self(Box::new((kind, Backtrace::default())))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(f)
    }
}

impl std::error::Error for Fault {}
