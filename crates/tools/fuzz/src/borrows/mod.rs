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
    /// Rustc refuses it with this error. Midspan accepts it, and its own runs agree.
    Lenient(String),
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accepted => write!(f, "accepted by both"),
            Self::Refused => write!(f, "refused by both"),
            Self::Unsupported => write!(f, "accepted by rustc, unsupported"),
            Self::RefusedAndUnsupported => write!(f, "refused by rustc, unsupported"),
            Self::Lenient(error) => write!(f, "refused by rustc ({error}), accepted"),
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
    let refused = |why: &Diagnostic| match (why.message().starts_with("unsupported: "), verdict) {
        (true, Verdict::Runs(_)) => Ok(Outcome::Unsupported),
        (true, Verdict::Refused(_)) => Ok(Outcome::RefusedAndUnsupported),
        (false, Verdict::Runs(_)) => Err(format!("rustc accepts, but {}", why.render(&sources))),
        (false, Verdict::Refused(_)) => Ok(Outcome::Refused),
    };
    let program = match midspan_rust::read(&sources, file) {
        Ok(program) => program,
        // Of all the errors that the generator makes, the reader finds only those in closures.
        Err(why) if why.message().starts_with("cannot change") => return refused(&why),
        Err(why) if why.message().starts_with("cannot move") => return refused(&why),
        Err(why) if why.message().starts_with("unsupported: ") => return refused(&why),
        Err(why) => return Err(format!("the reader: {}", why.render(&sources))),
    };
    let interpreter = Interpreter::new(&program).limits(limits()).check_invariants(true);
    let unit = match interpreter.translate("main") {
        Ok(unit) => unit,
        Err(refusal) => return refused(refusal.diagnostic()),
    };
    let output = Output::captured();
    let panicked = match interpreter.run(&output) {
        Ok(()) => false,
        Err(Stop::Panic(_)) => true,
        Err(other) => return Err(format!("the concrete run: {other:?}")),
    };
    let concrete = Ending { output: printed(&output), panicked };
    let outcome = match verdict {
        Verdict::Runs(expected) => {
            agree("the concrete run", &concrete, expected).map(|()| Outcome::Accepted)?
        }
        Verdict::Refused(error) => Outcome::Lenient(error.clone()),
    };
    translation(&unit, &concrete).map(|()| outcome)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn midspan_agrees_with_rustc() {
        let (seeds, mut accepted) = (0..100, 0);
        let batch = Batch::judge(seeds.clone()).unwrap();
        for seed in seeds {
            match batch.check(seed).unwrap_or_else(|report| panic!("seed {seed}: {report}")) {
                Outcome::Accepted => accepted += 1,
                other => assert_eq!(other, Outcome::Refused, "seed {seed}"),
            }
        }
        assert!((25..75).contains(&accepted), "{accepted} are accepted");
    }
}
