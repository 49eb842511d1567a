//! The Rust programs of `tests/programs/borrows`. Rustc confirms what is expected of each, and
//! Midspan is held to the same.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Result, bail, ensure};

use crate::cli::Engine;
use crate::files::{files_in, stem};
use crate::process::Finished;
use crate::programs::{self, EXECUTABLE};

const RUST_PANIC: i32 = 101;
const MIDSPAN_PANIC: i32 = 2;

/// One program before one judge.
pub(crate) struct Case {
    name: String,
    file: PathBuf,
    kind: Kind,
    /// Midspan's engine, or none for rustc.
    engine: Option<Engine>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Run,
    Refuse,
    Unsupported,
}

/// The cases whose names contain `filter`. The interpreters always run beside `engines`.
pub(crate) fn cases(selects: impl Fn(&str) -> bool, engines: &[Engine]) -> Result<Vec<Case>> {
    let mut judges = vec![None, Some(Engine::Concrete), Some(Engine::Eval)];
    judges.extend(engines.iter().copied().map(Some));
    let mut cases = Vec::new();
    for (folder, kind) in
        [("run", Kind::Run), ("refuse", Kind::Refuse), ("unsupported", Kind::Unsupported)]
    {
        let path = crate::repository().join("tests/programs/borrows").join(folder);
        // What is refused never reaches an engine, so one of those that translate is enough.
        let judges = if kind == Kind::Run { &judges } else { &judges[..3] };
        for file in files_in(&path, "rs")? {
            let name = format!("borrows/{folder}/{}", stem(&file));
            let case = |engine| Case { name: name.clone(), file: file.clone(), kind, engine };
            cases.extend(judges.iter().copied().map(case));
        }
    }
    cases.retain(|case| selects(&case.name));
    Ok(cases)
}

impl Case {
    /// `midspan` runs that command with the arguments given, and `run` runs any other.
    pub(crate) fn run(
        &self,
        midspan: impl Fn(&[OsString]) -> Result<Finished>,
        run: impl Fn(&mut Command) -> Result<Finished>,
    ) -> Result<()> {
        let Some(engine) = &self.engine else { return self.confirm(run) };
        let arguments =
            ["run".into(), self.file.clone().into(), format!("--engine={engine}").into()];
        let finished = midspan(&arguments)?;
        if self.kind == Kind::Run {
            return self.check_run(&finished, MIDSPAN_PANIC);
        }
        let errors = String::from_utf8_lossy(&finished.stderr);
        ensure!(finished.status.code() == Some(1), "{}\n{errors}", finished.status);
        let is_unsupported = errors.starts_with("error: unsupported: ");
        ensure!(is_unsupported == (self.kind == Kind::Unsupported), "the wrong refusal\n{errors}");
        Ok(())
    }

    fn confirm(&self, run: impl Fn(&mut Command) -> Result<Finished>) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let executable = folder.path().join(EXECUTABLE);
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2021", "-Awarnings", "--error-format=short", "-o"]);
        let built = run(rustc.arg(&executable).arg(&self.file))?;
        match self.kind {
            Kind::Run => {
                built.succeeded()?;
                self.check_run(&run(&mut Command::new(executable))?, RUST_PANIC)
            }
            Kind::Unsupported => built.succeeded().map(drop),
            Kind::Refuse => {
                ensure!(!built.status.success(), "rustc finds no error");
                Ok(())
            }
        }
    }

    fn check_run(&self, finished: &Finished, panic: i32) -> Result<()> {
        let status = if self.name.ends_with("_panics") { panic } else { 0 };
        let errors = String::from_utf8_lossy(&finished.stderr);
        ensure!(finished.status.code() == Some(status), "{}\n{errors}", finished.status);
        let expected = fs::read(self.file.with_extension("expected"))?;
        match programs::first_difference(&expected, &finished.stdout) {
            Some(difference) => bail!(difference),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.engine {
            Some(engine) => write!(f, "{} on {engine}", self.name),
            None => write!(f, "{} on rustc", self.name),
        }
    }
}
