//! Why a dump is refused.

use midspan::{Diagnostic, Span};

use crate::toolchain::version::{Release, SUPPORTED, Series};

/// A problem, and where in the dump it is.
#[derive(Debug)]
pub(crate) struct ReadError(Box<(Problem, Span)>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("no line starts with `(setglobal`, so this is not a dump of `ocamlc -dlambda`")]
    NoUnit,
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("expected {0}, but the dump ends")]
    Truncated(&'static str),
    #[error("the dump goes on after its unit; give each unit a file of its own")]
    SecondUnit,
    #[error("this is not a number, or is out of range")]
    BadNumber,
    #[error("this is not an escape sequence")]
    BadEscape,
    #[error("`{}` is not a form or a primitive of OCaml {SUPPORTED}", .0.escape_debug())]
    UnknownHead(String),
    #[error("`{}` is not a predefined exception", .0.escape_debug())]
    UnknownException(String),
    #[error("`{}` takes {expected} operand(s), but has {found}", .head.escape_debug())]
    Arity { head: String, expected: usize, found: usize },
    #[error("`{}` is not bound here", .0.escape_debug())]
    Unbound(String),
    #[error("no `catch` around this handles exit {0}")]
    UnboundExit(i64),
    #[error(
        "this dump is from OCaml {}, but the `ocamlc` in use has the library of OCaml {}; \
         dump the unit again, or put the `ocamlc` that dumped it first on the PATH",
        *.0 as u8,
        .1
    )]
    OtherRelease(Series, Release),
    #[error(transparent)]
    Limit(Diagnostic),
}

impl Problem {
    pub(crate) fn at(self, span: Span) -> ReadError {
        ReadError(Box::new((self, span)))
    }
}

impl From<ReadError> for Diagnostic {
    fn from(error: ReadError) -> Self {
        let (problem, span) = *error.0;
        Self::new(problem, span)
    }
}
