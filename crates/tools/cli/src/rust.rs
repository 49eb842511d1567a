//! `.rs` files: their translation, and `midspan run --engine concrete`.

use std::path::{Path, PathBuf};

use midspan::Diagnostic;
use midspan::borrows::{Interpreter, Program, Stop};
use midspan::lambda::Unit;

use crate::outcome::Failure;
use crate::session::Scope;
use crate::world::{World, panicked};
use crate::{Session, stats};

impl Session<'_> {
    /// Borrow-checks a file, and gives its Lambda.
    pub(crate) fn translate(&mut self, path: &Path, scope: Scope) -> Result<Unit, Failure> {
        let program = self.rust(path, scope)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let interpreter = Interpreter::new(&program).check_invariants(self.flags.verify);
        let unit = self.reading(path, |_| interpreter.translate(&*name));
        Ok(unit.map_err(Diagnostic::from)?)
    }

    /// Borrow-checks a file, and runs it without translating it.
    pub(crate) fn interpret(&mut self, files: &[PathBuf], world: &World) -> Result<(), Failure> {
        let ([path], true) = (files, world.languages.rust) else {
            return Err(Failure::Usage("`--engine concrete` runs one .rs file".into()));
        };
        let limits = self.flags.limits.at_run_time(world.languages);
        let program = self.rust(path, Scope::Program)?;
        let interpreter = Interpreter::new(&program).check_invariants(self.flags.verify);
        let run = || interpreter.limits(limits).run(&world.output);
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

    fn rust(&mut self, path: &Path, scope: Scope) -> Result<Program, Failure> {
        let file = self.source(path)?;
        let program = self.reading(path, |sources| midspan_rust::read(sources, file))?;
        if scope == Scope::Program && !program.has_main() {
            return Err(Failure::refused(format!(
                "{} has no `main` function to run",
                path.display()
            )));
        }
        Ok(program)
    }
}
