//! How a command can end early, and the message and exit status of each way.

use std::fmt::Display;
use std::io::{self, Write};

use midspan::host::{Fault, FaultKind};
use midspan::{Diagnostic, Sources, Span};

use crate::limits;
use crate::ocaml::LoadError;

pub(crate) enum Failure {
    Refused(Diagnostic),
    #[cfg_attr(not(unix), allow(dead_code))]
    Ocaml(LoadError),
    Usage(String),
    /// An uncaught exception, with its report unless the front-end has given its own.
    Uncaught(Option<String>),
    Fault(Fault),
    /// The program's own status.
    Exit(i32),
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(diagnostic)
    }
}

/// Writes a line to standard error. If that is closed, there is nobody left to tell.
pub(crate) fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

fn render(fault: &Fault, sources: &Sources) -> String {
    if let FaultKind::Limit(limit) = fault.kind()
        && let Some(message) = limits::passed(*limit)
    {
        return fault.backtrace().render(message, sources);
    }
    fault.render(sources)
}

impl Failure {
    /// Whether the command or its input was turned down, and not a program that ended badly.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Ocaml(_) | Self::Usage(_))
    }

    pub(crate) fn refused(message: String) -> Self {
        Diagnostic::new(message, Span::NONE).into()
    }

    pub(crate) fn cannot_write(place: impl Display, error: &io::Error) -> Self {
        Self::refused(format!("cannot write {place}: {error}"))
    }

    /// Tells the user, and gives the exit status.
    pub(crate) fn report(self, sources: &Sources) -> u8 {
        let (status, message) = match self {
            Self::Refused(diagnostic) => (1, Some(diagnostic.render(sources))),
            Self::Ocaml(error) => (1, Some(error.render(sources))),
            Self::Usage(message) => (2, Some(Diagnostic::new(message, Span::NONE).render(sources))),
            Self::Uncaught(report) => (2, report),
            Self::Fault(fault) => (3, Some(render(&fault, sources))),
            Self::Exit(status) => (status as u8, None),
        };
        message.into_iter().for_each(note);
        status
    }
}
