//! `midspan run --engine eval`.

use midspan::host::Hosts;
use midspan::{EvalError, Evaluator, Limits, Stage};

use crate::input::Input;
use crate::outcome::Failure;
use crate::{Session, stats};

impl Session<'_> {
    /// Runs the inputs as Lambda if they all are, and otherwise as Flambda, unoptimised.
    pub(crate) fn evaluate(
        &mut self,
        inputs: &[Input],
        hosts: Hosts,
        limits: Limits,
    ) -> Result<(), Failure> {
        let units = inputs.iter().map(|input| match input {
            Input::Lambda(unit) => Some(unit),
            _ => None,
        });
        let (mut evaluator, mut time) = (Evaluator::new(hosts, limits), None);
        let ending = match units.collect::<Option<Vec<_>>>() {
            Some(units) => stats::time(&mut time, || evaluator.run_lambda(units)),
            None => self.with_compiler(inputs, false, |compiler| {
                Ok(stats::time(&mut time, || evaluator.run_flambda(compiler, Stage::Flambda)))
            })?,
        };
        self.stats.run = time;
        // The process is about to end, which frees the heap faster than its destructor would.
        std::mem::forget(evaluator);
        ending.map_err(|error| match error {
            EvalError::Link(diagnostic) => diagnostic.into(),
            EvalError::Raise { ref backtrace, .. } => {
                Failure::Uncaught(Some(backtrace.render(&error, &self.sources)))
            }
            EvalError::Fault(fault) => Failure::Fault(fault),
            EvalError::Exit(status) => Failure::Exit(status),
            other => Failure::refused(other.to_string()),
        })
    }
}
