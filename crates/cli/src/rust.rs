//! `.rs` files: their translation, and `midspan run --engine concrete`.

use std::path::{Path, PathBuf};

use midspan::borrows::{Interpreter, Program, Stop};
use midspan::lambda::Unit;
use midspan::{Diagnostic, Target};

use crate::input::has_rust;
use crate::outcome::Failure;
use crate::world::World;
use crate::{Session, stats};

/// The headline of a panic, on every engine.
pub(crate) fn panicked(message: &str) -> String {
    format!("panicked: {message}")
}

impl Session<'_> {
    /// Borrow-checks a file, and gives its Lambda.
    pub(crate) fn translate(&mut self, path: &Path, needs_main: bool) -> Result<Unit, Failure> {
        let program = self.rust(path, needs_main)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let unit = stats::time(&mut self.stats.read, || {
            Interpreter::new(&program).check_invariants(self.flags.verify).translate(&*name)
        });
        Ok(unit.map_err(Diagnostic::from)?)
    }

    /// Runs a file with loans. Only a borrow error stops it from starting: the run itself checks
    /// whatever the translation does not support.
    pub(crate) fn interpret(&mut self, files: &[PathBuf], world: &World) -> Result<(), Failure> {
        let ([path], true) = (files, has_rust(files)) else {
            return Err(Failure::Usage("`--engine concrete` runs one .rs file".into()));
        };
        let limits = self.flags.limits.at_run_time(false, Target::Bytecode)?;
        let program = self.rust(path, true)?;
        let interpreter = Interpreter::new(&program).check_invariants(self.flags.verify);
        if let Err(refusal) = stats::time(&mut self.stats.read, || interpreter.translate("main"))
            && !refusal.is_unsupported()
        {
            return Err(Failure::Refused(refusal.into()));
        }
        let run = || interpreter.limits(limits).run(&mut world.printer.clone());
        stats::time(&mut self.stats.run, run).map_err(|stop| match stop {
            Stop::Panic(panic) => {
                let report = Diagnostic::new(panicked(panic.message()), panic.span());
                Failure::Uncaught(Some(report.render(&self.sources)))
            }
            Stop::Refused(refusal) => Failure::Refused(refusal.into()),
            Stop::Fault(fault) => Failure::Fault(fault),
            other => Failure::refused(other.to_string()),
        })
    }

    fn rust(&mut self, path: &Path, needs_main: bool) -> Result<Program, Failure> {
        let file = self.source(path)?;
        let program =
            stats::time(&mut self.stats.read, || midspan_rust::read(&self.sources, file))?;
        if needs_main && !program.has_main() {
            return Err(Failure::refused(format!(
                "{} has no `main` function to run",
                path.display()
            )));
        }
        Ok(program)
    }
}
