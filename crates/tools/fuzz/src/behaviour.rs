//! Runs a program on one engine, and keeps all that can be seen of the run.

use midspan::host::{FaultKind, Hosts, Unwind};
use midspan::{EvalError, Evaluator, Limits, Program, RunError, Runtime, RuntimeOptions, Target};

use crate::trace::{Event, Trace};

pub(crate) const HAS_NATIVE: bool = cfg!(target_os = "linux");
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
    /// A unit or a host function is missing.
    Unlinked,
    Error(String),
}

impl Behaviour {
    fn of(run: impl FnOnce(Hosts) -> Outcome) -> Self {
        let trace = Trace::default();
        let outcome = run(trace.hosts());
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

impl Outcome {
    /// The outcome of a run on `evaluator`, whose last unit is `unit`.
    pub(crate) fn of_evaluator(
        evaluator: &Evaluator,
        result: Result<(), EvalError>,
        unit: &str,
    ) -> Self {
        match result {
            Ok(()) => Self::Export(evaluator.export(unit).unwrap_or_default()),
            Err(EvalError::Raise { value, .. }) => Self::Raise(value),
            Err(EvalError::Fault(fault)) => Self::Fault(fault.kind().clone()),
            Err(EvalError::Exit(status)) => Self::Exit(status),
            Err(EvalError::Link(_)) => Self::Unlinked,
            Err(other) => Self::Error(other.to_string()),
        }
    }

    /// Runs `program`, whose last unit is `unit`.
    pub(crate) fn of_run(runtime: &mut Runtime, program: &Program, unit: &str) -> Self {
        let result = runtime.run(program);
        let outcome = runtime.enter(|cx| {
            Ok::<_, Unwind>(match result {
                Ok(()) => Self::Export(cx.get(cx.export(unit)?).to_string()),
                Err(RunError::Unwind(Unwind::Raise(exception))) => {
                    Self::Raise(cx.get(cx.load(exception.value())?).to_string())
                }
                Err(RunError::Unwind(Unwind::Fault(fault))) => Self::Fault(fault.kind().clone()),
                Err(RunError::Unwind(Unwind::Exit(status))) => Self::Exit(status),
                Err(RunError::Link(_)) => Self::Unlinked,
                Err(other) => Self::Error(other.to_string()),
            })
        });
        outcome.unwrap_or_else(|error| Self::Error(error.to_string()))
    }
}

pub(crate) fn evaluate(run: impl FnOnce(&mut Evaluator) -> Result<(), EvalError>) -> Behaviour {
    Behaviour::of(|hosts| {
        let mut evaluator = Evaluator::new(hosts, limits());
        let result = run(&mut evaluator);
        Outcome::of_evaluator(&evaluator, result, "main")
    })
}

fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.fuel = Some(FUEL);
    limits
}

/// What runs compiled code. Only a checked engine may be given a program that an evaluator has not
/// found free of undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Engine {
    CheckedVm,
    UncheckedVm,
    /// It counts no fuel, so only the worker's watchdog stops it if it loops.
    Native,
    CheckedNative,
}

impl Engine {
    pub(crate) fn all_for(target: Target) -> &'static [Self] {
        match target {
            Target::Native => &[Self::Native],
            Target::CheckedNative => &[Self::CheckedNative],
            _ => &[Self::CheckedVm, Self::UncheckedVm],
        }
    }

    #[allow(unsafe_code)]
    pub(crate) fn start(self, hosts: Hosts, gc_stress: bool) -> Runtime {
        let options = RuntimeOptions::new().gc_stress(gc_stress);
        match self {
            // Fuel turns off the threaded code, so only this run has any. It comes first.
            Self::CheckedVm if !gc_stress => Runtime::checked(hosts, options.limits(limits())),
            Self::CheckedVm => Runtime::checked(hosts, options),
            Self::CheckedNative => Runtime::checked_native(hosts, options),
            // SAFETY: the Lambda evaluator has found no undefined behaviour in the program.
            Self::UncheckedVm => unsafe { Runtime::unchecked(hosts, options) },
            // SAFETY: likewise.
            Self::Native => unsafe { Runtime::native(hosts, options) },
        }
    }

    /// Runs a program that ends with the unit `main`, in a runtime of its own.
    pub(crate) fn run(self, program: &Program, gc_stress: bool) -> Behaviour {
        Behaviour::of(|hosts| Outcome::of_run(&mut self.start(hosts, gc_stress), program, "main"))
    }
}
