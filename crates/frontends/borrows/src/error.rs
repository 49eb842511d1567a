//! Why a program is refused, or a run stops.

use midspan_base::{Diagnostic, Span};
use midspan_host::Fault;

/// Why a program has no translation.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{diagnostic}")]
pub struct Refusal {
    diagnostic: Diagnostic,
    is_unsupported: bool,
}

/// Why a run ended early.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// The program panicked, with this message at this place.
    #[error(transparent)]
    Panic(Diagnostic),
    /// It broke a rule of moves or borrows, or has no `main`.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// It passed a limit, or its output could not be written.
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl Refusal {
    pub(crate) fn ill_borrowed(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, is_unsupported: false }
    }

    pub(crate) fn unsupported(what: &str, span: Span) -> Self {
        Self {
            diagnostic: Diagnostic::new(format!("unsupported: {what}"), span),
            is_unsupported: true,
        }
    }

    /// The refusal for a translation that exceeds one of the limits of Lambda's checker.
    pub(crate) fn of_translation(diagnostic: Diagnostic) -> Self {
        Self::unsupported(diagnostic.message(), diagnostic.span())
    }

    /// Whether the program was refused for using something unsupported, and so may well be correct.
    pub fn is_unsupported(&self) -> bool {
        self.is_unsupported
    }

    /// What is wrong. If a use conflicts with a move or a borrow, the diagnostic points to both.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }
}

impl From<Refusal> for Diagnostic {
    fn from(refusal: Refusal) -> Self {
        refusal.diagnostic
    }
}
