//! Small Rust programs that move and borrow, with rustc as the judge of Midspan's verdicts and runs.

mod closures;
mod expressions;
mod helpers;
mod patterns;
mod printing;
mod program;
mod recipes;
mod rustc;
mod scope;
mod statements;
mod syntax;
mod types;

use std::collections::BTreeMap;
use std::ops::Range;
use std::{fmt, io};

use midspan::borrows::{Interpreter, Stop};
use midspan::host::{Hosts, Output, Unwind};
use midspan::lambda::Unit;
use midspan::{
    Compiler, Diagnostic, EvalError, Evaluator, Limits, Options, RunError, Runtime, RuntimeOptions,
    Sources,
};

pub use program::program;
use rustc::Verdict;

/// Far more steps than any generated program takes.
const FUEL: u64 = 50_000_000;

/// How a run went.
#[derive(Debug, PartialEq)]
struct Ending {
    output: String,
    panicked: bool,
}

/// The ways for a seed to pass.
#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// Rustc and Midspan accept it, and all runs agree.
    Accepted,
    /// Both refuse it.
    Refused,
    /// Rustc accepts it, and Midspan calls it unsupported.
    Unsupported,
    /// Rustc refuses it, and Midspan calls it unsupported.
    RefusedAndUnsupported,
    /// Rustc refuses it with this error. Midspan accepts it, and the concrete run shows it safe.
    Safe(String),
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accepted => write!(f, "accepted by both"),
            Self::Refused => write!(f, "refused by both"),
            Self::Unsupported => write!(f, "accepted by rustc, unsupported"),
            Self::RefusedAndUnsupported => write!(f, "refused by rustc, unsupported"),
            Self::Safe(error) => write!(f, "refused by rustc ({error}), accepted and safe"),
        }
    }
}

/// Rustc's verdicts on a range of seeds.
pub struct Batch(BTreeMap<u64, Verdict>);

impl Batch {
    /// Has the `rustc` on the path check the programs, and runs those that it accepts.
    pub fn judge(seeds: Range<u64>) -> io::Result<Self> {
        rustc::judge(seeds).map(Self)
    }

    /// Holds Midspan to the verdict on `seed`, which is one of the batch.
    pub fn check(&self, seed: u64) -> Result<Outcome, String> {
        let text = program(seed);
        compare(&text, &self.0[&seed]).map_err(|report| format!("{report}\n\n{text}"))
    }
}

fn compare(text: &str, verdict: &Verdict) -> Result<Outcome, String> {
    if let Verdict::Refused(error) = verdict
        && !rustc::is_borrow_error(error)
    {
        return Err(format!("the generator wrote a program that rustc refuses with {error}"));
    }
    let mut sources = Sources::new();
    let file = sources.add("generated.rs", text);
    let show = |diagnostic: &Diagnostic| diagnostic.render(&sources);
    // The generator keeps to the subset, so the reader has no reason to refuse.
    let program = midspan_rust::read(&sources, file).map_err(|error| show(&error))?;
    let interpreter = Interpreter::new(&program).limits(limits()).check_invariants(true);
    let concrete = || {
        let output = Output::captured();
        let panicked = match interpreter.run(&output) {
            Ok(()) => false,
            Err(Stop::Panic(_)) => true,
            Err(Stop::Refused(it)) => return Err(format!("concrete: {}", show(it.diagnostic()))),
            Err(other) => return Err(format!("concrete: {other:?}")),
        };
        Ok(Ending { output: printed(&output), panicked })
    };
    if let Verdict::Runs(expected) = verdict {
        agree("the concrete run", &concrete()?, expected)?;
    }
    match (interpreter.translate("main"), verdict) {
        (Ok(unit), Verdict::Runs(expected)) => {
            translation(&unit, expected).map(|()| Outcome::Accepted)
        }
        (Ok(unit), Verdict::Refused(error)) => {
            let expected = concrete().map_err(|it| format!("accepted despite {error}\n{it}"))?;
            translation(&unit, &expected).map(|()| Outcome::Safe(error.clone()))
        }
        (Err(it), Verdict::Runs(_)) if it.is_unsupported() => Ok(Outcome::Unsupported),
        (Err(it), Verdict::Runs(_)) => Err(format!("rustc accepts, but {}", show(it.diagnostic()))),
        (Err(it), _) if it.is_unsupported() => Ok(Outcome::RefusedAndUnsupported),
        (Err(_), _) => Ok(Outcome::Refused),
    }
}

fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.fuel = Some(FUEL);
    limits
}

/// Runs `unit` on the evaluator, and optimised on the VM.
fn translation(unit: &Unit, expected: &Ending) -> Result<(), String> {
    let (output, mut hosts) = (Output::captured(), Hosts::new());
    midspan::borrows::register(&mut hosts, &output);
    let panicked = match Evaluator::new(hosts.clone(), limits()).run_lambda([unit]) {
        Ok(()) => false,
        Err(EvalError::Raise { .. }) => true,
        Err(other) => return Err(format!("the evaluator: {other}")),
    };
    agree("the evaluator", &Ending { output: printed(&output), panicked }, expected)?;

    let mut compiler = Compiler::new(Options::new().verify(true));
    let program = compiler.add(unit).and_then(|()| compiler.compile());
    let program = program.map_err(|error| format!("the compiler: {error}"))?;
    let mut runtime = Runtime::checked(hosts, RuntimeOptions::new().limits(limits()));
    let panicked = match runtime.run(&program) {
        Ok(()) => false,
        Err(RunError::Unwind(Unwind::Raise(_))) => true,
        Err(other) => return Err(format!("the VM: {other}")),
    };
    agree("the VM", &Ending { output: printed(&output), panicked }, expected)
}

fn agree(who: &str, actual: &Ending, expected: &Ending) -> Result<(), String> {
    if actual == expected {
        return Ok(());
    }
    Err(format!("{who} gives {actual:?}\nin place of {expected:?}"))
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&output.take()).into_owned()
}
