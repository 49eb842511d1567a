//! The actions on places. Each is recorded, so that an error can point to the action that caused
//! it.

use std::cmp::Ordering;

use midspan_base::Span;

use crate::Local;

/// Why there is no value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Vacancy {
    Unset,
    Moved(Span),
    /// There was a reference, which was borrowed at the span.
    Expired(Span, Option<Event>),
}

/// A use of a place, which may end loans.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Event {
    pub(crate) action: Action,
    pub(crate) local: Local,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Read,
    /// A look at its variant.
    Test,
    Share,
    Lend,
    Move,
    Assign,
    Die,
}

impl Action {
    /// Whether this action ends shared loans.
    pub(crate) fn is_exclusive(self) -> bool {
        !matches!(self, Self::Read | Self::Test | Self::Share)
    }
}

/// Data that is only for error messages, and is ignored when states are compared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aside<T>(pub(crate) T);

impl<T> PartialEq for Aside<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Aside<T> {}

impl<T> PartialOrd for Aside<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Aside<T> {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}
