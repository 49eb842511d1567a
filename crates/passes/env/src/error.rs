//! The ways in which an environment can be misused. A checked unit causes none of them.

use midspan_base::{Diagnostic, Span};

/// A request that makes no sense in the current state. A span is that of a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A variable is used before it is bound.
    #[error("this variable is not bound where it is used")]
    UnboundVariable(Span),
    /// A mutable is bound a second time.
    #[error("this mutable variable is bound twice")]
    Redefined(Span),
    /// An immutable variable is assigned.
    #[error("this variable is assigned, but is not mutable")]
    NotMutable(Span),
    /// A mutable is used by a function other than the one that binds it.
    #[error("this mutable variable is captured by a closure")]
    CapturedMutable(Span),
    /// A mutable is given too many or too few words.
    #[error("this variable is given a value of another layout")]
    WrongLayout(Span),
    /// A projection is applied to a single word, or to a product with too few components.
    #[error("the value has no component {0}")]
    NoComponent(u32),
    /// A product stands where one word must.
    #[error("an unboxed product is used as one word")]
    NotAWord,
    /// A label is used outside its scope or its function.
    #[error("this label is not in scope at an exit to it")]
    UnboundLabel(Span),
    /// A label is bound while it is in scope.
    #[error("this label is bound twice")]
    RedefinedLabel(Span),
    /// A region is closed, but none is open or a `try` is in the way.
    #[error("there is no region to close here")]
    NoRegion,
    /// A jump goes to a continuation whose region has been closed.
    #[error("a jump goes back into a region that has been closed")]
    ClosedRegion,
}

#[doc(hidden)]
impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let span = match error {
            Error::UnboundVariable(span)
            | Error::Redefined(span)
            | Error::NotMutable(span)
            | Error::CapturedMutable(span)
            | Error::WrongLayout(span)
            | Error::UnboundLabel(span)
            | Error::RedefinedLabel(span) => span,
            Error::NoComponent(_) | Error::NotAWord | Error::NoRegion | Error::ClosedRegion => {
                Span::NONE
            }
        };
        Self::new(error, span)
    }
}
