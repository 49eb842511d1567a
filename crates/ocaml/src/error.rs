//! Why files could not be turned into units.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use midspan::{Diagnostic, Sources, Span};

use crate::toolchain::version::{INSTALL, VERSION};

/// Why [`Loader::load`](crate::Loader::load) failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// There is no `ocamlc` of this name.
    #[error("OCaml programs need `{}`, which was not found", .0.display())]
    NoOcamlc(PathBuf),
    /// The `ocamlc` on the `PATH` is another release.
    #[error("{} reports version `{}`, but OCaml {VERSION} is needed", .program.display(), .found.escape_debug())]
    WrongVersion {
        /// Where it is.
        program: PathBuf,
        /// What it says that it is.
        found: String,
    },
    /// `ocamlc` did not accept a file.
    #[error("ocamlc did not compile {} ({status})", .file.display())]
    Refused {
        /// The file.
        file: PathBuf,
        /// How `ocamlc` ended.
        status: ExitStatus,
        /// All that it printed, for earlier files too.
        messages: String,
    },
    /// A file is not one that this front-end takes.
    #[error("{} is not a .ml, .mli or .dlambda file", .0.display())]
    UnknownEnding(PathBuf),
    /// The user has no cache folder.
    #[error("there is no cache folder for OCaml's standard library")]
    NoCache,
    /// The cache folder cannot be written.
    #[error("cannot cache OCaml's standard library in {}: {source}", .folder.display())]
    Cache {
        /// The folder.
        folder: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A file cannot be read, written or run.
    #[error("cannot {action} {}: {source}", .path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A dump is malformed.
    #[error(transparent)]
    Dump(#[from] Diagnostic),
}

impl LoadError {
    /// What to show the user: `ocamlc`'s own messages as they are, or a diagnostic.
    pub fn render(self, sources: &Sources) -> String {
        match self {
            Self::Refused { messages, status, .. }
                if status.code().is_some() && !messages.is_empty() =>
            {
                messages.trim_end().to_owned()
            }
            other => Diagnostic::from(other).render(sources),
        }
    }

    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }
}

impl From<LoadError> for Diagnostic {
    fn from(error: LoadError) -> Self {
        let diagnostic = Self::new(&error, Span::NONE);
        match error {
            LoadError::Dump(located) => located,
            LoadError::NoOcamlc(_) | LoadError::WrongVersion { .. } => {
                diagnostic.with_note(INSTALL)
            }
            LoadError::NoCache | LoadError::Cache { .. } => {
                diagnostic.with_note("set XDG_CACHE_HOME to a folder that can be written")
            }
            LoadError::Refused { messages, .. } if !messages.is_empty() => {
                diagnostic.with_note(messages.trim_end())
            }
            _ => diagnostic,
        }
    }
}
