//! Finds `ocamlc` and runs it, without a shell.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::version::Release;
use crate::error::Cause;

/// The installed bytecode compiler.
pub(crate) struct Ocamlc {
    program: PathBuf,
}

impl Ocamlc {
    /// The `chosen` program, or the first `ocamlc` on the `PATH`. It is not run yet.
    pub(crate) fn find(chosen: Option<&Path>) -> Result<Self, Cause> {
        let name = chosen.unwrap_or("ocamlc".as_ref());
        let found = which::which(name).map_err(|_| Cause::NoOcamlc(name.into()))?;
        // It is run from other folders.
        Ok(Self { program: std::path::absolute(&found).map_err(Cause::io("find", &found))? })
    }

    /// The folder of the standard library.
    pub(crate) fn library_folder(&self) -> Result<PathBuf, Cause> {
        self.ask("-where").map(PathBuf::from)
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.stdin(Stdio::null());
        command
    }

    pub(crate) fn output(&self, command: &mut Command) -> Result<Output, Cause> {
        command.output().map_err(Cause::io("run", &self.program))
    }

    /// Asks which release this is, and refuses one that is not understood.
    pub(crate) fn release(&self) -> Result<Release, Cause> {
        let found = self.ask("-version")?;
        Release::named(&found)
            .ok_or_else(|| Cause::WrongVersion { program: self.program.clone(), found })
    }

    /// What changes when this installation does, found without running it.
    pub(crate) fn identity(&self) -> Result<impl std::hash::Hash, Cause> {
        let failed = || Cause::io("read", &self.program);
        let program = fs::canonicalize(&self.program).map_err(failed())?;
        let metadata = fs::metadata(&program).map_err(failed())?;
        let library = ["OCAMLLIB", "CAMLLIB", "OCAMLPARAM"].map(std::env::var_os);
        Ok((program, metadata.len(), metadata.modified().ok(), library))
    }

    fn ask(&self, flag: &str) -> Result<String, Cause> {
        let output = self.output(self.command().arg(flag))?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}
