//! Runs a program on one engine, and keeps all that can be seen of the run.

use midspan::host::{FaultKind, Hosts, Unwind};
use midspan::{EvalError, Evaluator, Limits, Program, RunError, Runtime, RuntimeOptions};

use crate::trace::{Event, Trace};

/// Far more steps than a generated program takes, so that wrong code which loops is reported.
const FUEL: u64 = 20_000_000;

/// What can be seen of a run.
#[derive(Debug, PartialEq)]
pub(crate) struct Behaviour {
    pub(crate) trace: Vec<Event>,
    pub(crate) outcome: Outcome,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Outcome {
    Export(String),
    Raise(String),
    Exit(i32),
    Fault(FaultKind),
    Error(String),
}

impl Behaviour {
    fn of(run: impl FnOnce(Hosts, Limits) -> Outcome) -> Self {
        let (trace, mut limits) = (Trace::default(), Limits::default());
        limits.fuel = Some(FUEL);
        let outcome = run(trace.hosts(), limits);
        Self { trace: trace.take(), outcome }
    }

    pub(crate) fn is_defined(&self) -> bool {
        use Outcome::*;
        matches!(self.outcome, Export(_) | Raise(_) | Exit(_) | Fault(FaultKind::CyclicThunk))
    }

    /// The first way in which this differs from `expected`.
    pub(crate) fn difference(&self, expected: &Self) -> Option<String> {
        let events = self.trace.len().max(expected.trace.len());
        let Some(at) = (0..events).find(|&at| self.trace.get(at) != expected.trace.get(at)) else {
            let (found, expected) = (&self.outcome, &expected.outcome);
            return (found != expected).then(|| format!("ends in {found:?}, not {expected:?}"));
        };
        let [found, expected] = [self, expected].map(|it| match it.trace.get(at) {
            Some(event) => format!("{event:?}"),
            None => format!("the end, {:?}", it.outcome),
        });
        Some(format!("event {at} is {found}, not {expected}"))
    }
}

pub(crate) fn evaluate(run: impl FnOnce(&mut Evaluator) -> Result<(), EvalError>) -> Behaviour {
    Behaviour::of(|hosts, limits| {
        let mut evaluator = Evaluator::new(hosts, limits);
        match run(&mut evaluator) {
            Ok(()) => Outcome::Export(evaluator.export("main").unwrap_or_default()),
            Err(EvalError::Raise { value, .. }) => Outcome::Raise(value),
            Err(EvalError::Fault(fault)) => Outcome::Fault(fault.kind().clone()),
            Err(EvalError::Exit(status)) => Outcome::Exit(status),
            Err(other) => Outcome::Error(other.to_string()),
        }
    })
}

pub(crate) fn run_vm(program: &Program, checked: bool, gc_stress: bool) -> Behaviour {
    Behaviour::of(|hosts, limits| {
        let options = RuntimeOptions::new().limits(limits).gc_stress(gc_stress);
        #[allow(unsafe_code)]
        let runtime = match checked {
            true => Runtime::checked(hosts, options),
            // SAFETY: the Lambda evaluator has found no undefined behaviour in the program.
            false => unsafe { Runtime::unchecked(hosts, options) },
        };
        finish(runtime, program)
    })
}

/// Native code counts no fuel, so only the worker's watchdog stops it if it loops.
pub(crate) fn run_native(program: &Program, gc_stress: bool) -> Behaviour {
    Behaviour::of(|hosts, _| {
        #[allow(unsafe_code)]
        // SAFETY: the Lambda evaluator has found no undefined behaviour in the program.
        let runtime = unsafe { Runtime::native(hosts, RuntimeOptions::new().gc_stress(gc_stress)) };
        finish(runtime, program)
    })
}

fn finish(mut runtime: Runtime, program: &Program) -> Outcome {
    let result = runtime.run(program);
    let outcome = runtime.enter(|cx| {
        Ok::<_, Unwind>(match result {
            Ok(()) => Outcome::Export(cx.get(cx.export("main")?).to_string()),
            Err(RunError::Unwind(Unwind::Raise(exception))) => {
                Outcome::Raise(cx.get(cx.load(exception.value())?).to_string())
            }
            Err(RunError::Unwind(Unwind::Fault(fault))) => Outcome::Fault(fault.kind().clone()),
            Err(RunError::Unwind(Unwind::Exit(status))) => Outcome::Exit(status),
            Err(other) => Outcome::Error(other.to_string()),
        })
    });
    outcome.unwrap_or_else(|error| Outcome::Error(error.to_string()))
}
