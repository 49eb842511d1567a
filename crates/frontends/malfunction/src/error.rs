//! Why a file is refused.

use midspan::{Diagnostic, Span};

use crate::numeral::NumeralError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("unexpected character {0:?}")]
    Character(char),
    #[error("this `(` is never closed")]
    Unclosed,
    #[error("this `)` closes nothing")]
    Unopened,
    #[error("this string never ends")]
    EndlessString,
    #[error(r#"unknown escape: a string takes \n \t \b \r \\ \" \' \ddd (up to 255) and \xHH"#)]
    Escape,
    #[error("the file holds no module or expression")]
    Empty,
    #[error("a file holds one module or expression, and this is a second")]
    Second,
    #[error("expected {0}")]
    Expected(&'static str),
    #[error(transparent)]
    Numeral(#[from] NumeralError),
    #[error("unknown operation `{0}`")]
    Operation(String),
    #[error("`{name}` takes {takes} operand{}, not {given}", if *takes == 1 { "" } else { "s" })]
    Operands { name: String, takes: usize, given: usize },
    #[error("`${0}` is not bound")]
    Unbound(String),
    #[error("`${0}` is a parameter twice")]
    RepeatedParameter(String),
    #[error("unknown global `{0}`: it is neither built in nor registered")]
    Global(String),
}

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

impl Problem {
    pub(crate) fn at(self, span: Span) -> Diagnostic {
        Diagnostic::new(self, span)
    }
}
