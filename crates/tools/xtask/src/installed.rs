//! The OCaml that is first on the `PATH`, and what it makes of a program.

use std::fmt;
use std::fs;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::cache::OCAML_VERSION;
use crate::process;
use crate::programs::{EXECUTABLE, Expected, Program};

/// An installation, shown as its version.
pub(crate) struct Installed(String);

/// What came of compiling a program with `ocamlc` and running it with `ocamlrun`.
pub(crate) enum Observation {
    Ended(Expected),
    /// It does not compile. This is the first line of the error.
    Refused(String),
    /// It was killed, for this reason.
    Killed(String),
}

impl Installed {
    pub(crate) fn get() -> Result<&'static Self> {
        static FOUND: OnceLock<Installed> = OnceLock::new();
        if let Some(found) = FOUND.get() {
            return Ok(found);
        }
        let version = process::run(Command::new("ocamlc").arg("-version"))
            .context("OCaml programs need a working `ocamlc` on the PATH")?;
        Ok(FOUND.get_or_init(|| Self(String::from_utf8_lossy(&version.stdout).trim().into())))
    }

    /// Whether the outputs under `tests/programs/ocaml` and in the test suite are this version's.
    pub(crate) fn is_recorded(&self) -> bool {
        self.0 == OCAML_VERSION
    }

    /// Whether it is the release that the programs under `tests/programs/ocaml5` are written for.
    pub(crate) fn is_5_3(&self) -> bool {
        self.0.starts_with("5.3.")
    }

    /// Compiles `program`, and runs it for at most `limit` in an empty folder.
    pub(crate) fn observe(
        &self,
        program: &Program,
        limit: Option<Duration>,
    ) -> Result<Observation> {
        let (built, working) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let mut ocamlc = Command::new("ocamlc");
        // Backtraces need `-g`, but it makes local references allocate, which other programs count.
        ocamlc.args(mentions_backtraces(program)?.then_some("-g"));
        let compiled = process::run_within(&mut program.compile_with(ocamlc, built.path())?, None)?;
        if !compiled.status.success() {
            let messages = String::from_utf8_lossy(&compiled.stderr);
            let error = messages.lines().find(|line| line.starts_with("Error"));
            let error = error.with_context(|| format!("ocamlc failed: {messages}"))?;
            return Ok(Observation::Refused(error.into()));
        }
        let mut ocamlrun = Command::new("ocamlrun");
        ocamlrun.current_dir(&working).arg(built.path().join(EXECUTABLE));
        let run = process::run_on(program.input()?, &mut ocamlrun, limit)?;
        Ok(match run.status.code() {
            Some(status) => Observation::Ended(Expected::Observed { stdout: run.stdout, status }),
            None => Observation::Killed(run.status.to_string()),
        })
    }
}

fn mentions_backtraces(program: &Program) -> Result<bool> {
    let sources = program.files.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    Ok(sources.iter().any(|source| String::from_utf8_lossy(source).contains("backtrace")))
}

impl fmt::Display for Installed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
