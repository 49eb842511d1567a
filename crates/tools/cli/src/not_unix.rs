//! The front-ends for OCaml and Nix need Unix. Elsewhere, their files are refused.

use crate::outcome::Failure;

fn refusal(language: &str) -> Failure {
    Failure::refused(format!("{language} programs can only be read on Unix"))
}

pub(crate) mod ocaml {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    pub(crate) use midspan::Diagnostic as LoadError;
    use midspan::host::{Exception, Hosts, Unwind};
    use midspan::lambda::Unit;
    use midspan::{Limits, Runtime, Sources};

    use crate::outcome::Failure;
    use crate::session::{Scope, Session};

    pub(crate) fn takes(file: &Path) -> bool {
        file.extension().is_some_and(|it| it == "ml" || it == "mli" || it == "dlambda")
    }

    pub(crate) fn interface_of(_: &Path) -> Option<PathBuf> {
        None
    }

    pub(crate) fn is_looked_up(_: &Unit) -> bool {
        false
    }

    pub(crate) fn limits() -> Limits {
        Limits::default()
    }

    /// There is none.
    pub(crate) enum System {}

    impl System {
        pub(crate) fn start(_: &[OsString]) -> Option<Self> {
            None
        }

        pub(crate) fn register(&self, _: &mut Hosts) {}

        pub(crate) fn set_sources(&self, _: &Sources) {}

        pub(crate) fn flush(&self) {}

        pub(crate) fn report(&self, _: &mut Runtime, _: &Exception) -> Result<(), Unwind> {
            match *self {}
        }
    }

    impl Session<'_> {
        pub(crate) fn ocaml(&mut self, _: &[PathBuf], _: Scope) -> Result<Vec<Unit>, Failure> {
            Err(super::refusal("OCaml"))
        }
    }
}

impl crate::Session<'_> {
    pub(crate) fn check_nix(&mut self, _: &std::path::Path) -> Result<(), Failure> {
        Err(refusal("Nix"))
    }

    pub(crate) fn run_nix(
        &mut self,
        file: &std::path::Path,
        _: midspan::Options,
        _: midspan::Limits,
        _: &crate::world::World,
    ) -> Result<(), Failure> {
        self.check_nix(file)
    }
}
