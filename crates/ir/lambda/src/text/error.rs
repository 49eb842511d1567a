//! Why a `.lam` file does not parse.

use midspan_base::{Diagnostic, Span};

use super::VERSION;
use crate::Excerpt;

#[derive(Debug, thiserror::Error)]
pub(super) enum SyntaxError {
    #[error("unexpected character {0}")]
    Character(Excerpt),
    #[error("this `(` is never closed")]
    Unclosed,
    #[error("this `)` closes nothing")]
    Unopened,
    #[error("this file is in version {0} of the format, but the newest known is {VERSION}")]
    NewerVersion(u32),
    #[error("expected {0}, found {1}")]
    Expected(&'static str, Excerpt),
    #[error("expected {0}, found the end of the file")]
    EndOfFile(&'static str),
    #[error("{0} is neither a form nor a primitive")]
    UnknownForm(Excerpt),
    #[error("{0} is not an option of this form")]
    UnknownOption(Excerpt),
    #[error("the option {0} is given twice")]
    RepeatedOption(Excerpt),
}

impl SyntaxError {
    pub(super) fn at(self, span: Span) -> Diagnostic {
        Diagnostic::new(self, span)
    }
}
