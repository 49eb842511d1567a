//! Why files could not be turned into units.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use midspan::{Diagnostic, Sources, Span};

use crate::toolchain::version::{INSTALL, SUPPORTED};

/// Why [`Loader::load`](crate::Loader::load) failed. It converts into a [`Diagnostic`].
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct LoadError(pub(crate) Cause);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("OCaml programs need `{}` of OCaml {SUPPORTED}, which was not found", .0.display())]
    NoOcamlc(PathBuf),
    #[error("{} reports version `{}`, but OCaml {SUPPORTED} is needed", .program.display(), .found.escape_debug())]
    WrongVersion { program: PathBuf, found: String },
    /// `messages` is all that `ocamlc` printed, for earlier files too.
    #[error("ocamlc did not compile {} ({status})", .file.display())]
    Refused { file: PathBuf, status: ExitStatus, messages: String },
    #[error("{} is not a .ml, .mli or .dlambda file", .0.display())]
    UnknownEnding(PathBuf),
    #[error("there is no cache folder for OCaml's standard library")]
    NoCache,
    #[error("cannot cache OCaml's standard library in {}: {source}", .folder.display())]
    Cache { folder: PathBuf, source: io::Error },
    #[error("cannot {action} {}: {source}", .path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error(transparent)]
    Dump(#[from] Diagnostic),
}

impl LoadError {
    /// What to show the user: `ocamlc`'s own messages as they are, or a diagnostic.
    pub fn render(&self, sources: &Sources) -> String {
        match &self.0 {
            Cause::Refused { messages, status, .. }
                if status.code().is_some() && !messages.is_empty() =>
            {
                messages.trim_end().to_owned()
            }
            other => other.diagnostic().render(sources),
        }
    }
}

impl From<LoadError> for Diagnostic {
    fn from(error: LoadError) -> Self {
        error.0.diagnostic()
    }
}

impl Cause {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }

    fn diagnostic(&self) -> Diagnostic {
        let diagnostic = Diagnostic::new(self, Span::NONE);
        match self {
            Self::Dump(located) => located.clone(),
            Self::NoOcamlc(_) | Self::WrongVersion { .. } => diagnostic.with_note(INSTALL),
            Self::NoCache | Self::Cache { .. } => {
                diagnostic.with_note("set XDG_CACHE_HOME to a folder that can be written")
            }
            Self::Refused { messages, .. } if !messages.is_empty() => {
                diagnostic.with_note(messages.trim_end())
            }
            _ => diagnostic,
        }
    }
}
