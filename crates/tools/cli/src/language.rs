//! The language of a file, as given by its extension.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Lambda,
    Flambda,
    Malfunction,
    Nix,
    Ocaml,
    Rust,
}

impl Language {
    pub(crate) fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_ascii_lowercase().to_str()? {
            "lam" => Some(Self::Lambda),
            "fl" => Some(Self::Flambda),
            "mlf" => Some(Self::Malfunction),
            "nix" => Some(Self::Nix),
            "rs" => Some(Self::Rust),
            _ => crate::ocaml::takes(file).then_some(Self::Ocaml),
        }
    }
}

/// The Nix file, if that is all of `files`.
pub(crate) fn nix_alone(files: &[PathBuf]) -> Option<&Path> {
    match files {
        [file] if Language::of(file) == Some(Language::Nix) => Some(file),
        _ => None,
    }
}

/// Which of a program's languages bear on how it runs. Stored files hold this, as JSON.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Languages {
    /// OCaml needs its runtime system, and has limits of its own.
    pub(crate) ocaml: bool,
    /// In Rust, an uncaught byte string is the message of a panic.
    pub(crate) rust: bool,
}

impl Languages {
    pub(crate) fn of(files: &[PathBuf]) -> Self {
        let has = |language| files.iter().any(|file| Language::of(file) == Some(language));
        Self { ocaml: has(Language::Ocaml), rust: has(Language::Rust) }
    }
}
