//! `midspan run --engine eval`.

use std::path::PathBuf;

use midspan::{EvalError, Evaluator, Stage};

use crate::outcome::Failure;
use crate::session::{Input, Scope};
use crate::world::{World, panicked};
use crate::{Session, stats};

impl Session<'_> {
    /// Runs the files as Lambda if they all are, and otherwise as Flambda, unoptimised.
    pub(crate) fn evaluate(&mut self, files: &[PathBuf], world: &World) -> Result<(), Failure> {
        if world.languages.ocaml {
            let why = "the evaluator cannot run OCaml, whose library needs the runtime's heap";
            return Err(Failure::refused(format!("{why}; use `--engine vm`")));
        }
        let limits = self.flags.limits.at_run_time(world.languages);
        let mut inputs = self.read(files, Scope::Program)?;
        let units = inputs.iter().map(|input| match input {
            Input::Lambda(unit) => Some(unit),
            _ => None,
        });
        let (mut evaluator, mut time) = (Evaluator::new(self.hosts.clone(), limits), None);
        let ending = match units.collect::<Option<Vec<_>>>() {
            Some(units) => stats::time(&mut time, || evaluator.run_lambda(units)),
            None => {
                let mut compiler = self.link(&mut inputs, self.options())?;
                stats::time(&mut time, || evaluator.run_flambda(&mut compiler, Stage::Flambda))
            }
        };
        self.stats.run = time;
        // The process is about to end, which frees the heap faster than its destructor would.
        std::mem::forget(evaluator);
        ending.map_err(|error| match error {
            EvalError::Link(diagnostic) => diagnostic.into(),
            EvalError::Raise { ref backtrace, ref value, .. } => {
                // The evaluator gives a byte string as a quoted literal.
                let text = value.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
                let panic = text.filter(|_| world.languages.rust).map(panicked);
                let message = panic.unwrap_or_else(|| error.to_string());
                Failure::Uncaught(Some(backtrace.render(message, &self.sources)))
            }
            EvalError::Fault(fault) => Failure::Fault(fault),
            EvalError::Exit(status) => Failure::Exit(status),
            other => Failure::refused(other.to_string()),
        })
    }
}
