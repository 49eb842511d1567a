//! Runs programs on the concrete interpreter, and their translations on every engine.

use std::fs;

use midspan::borrows::{Interpreter, Stop};
use midspan::host::{Hosts, Output, Unwind};
use midspan::lambda::Unit;
use midspan::{Compiler, EvalError, Evaluator, Level, Limits, Options, RunError, RuntimeOptions};

use crate::engines::Engine;
use crate::{Source, folder};

/// What a run printed, and whether it panicked.
type Ending = (String, bool);

fn expected(source: &Source) -> Ending {
    let file = folder("run").join(&source.name).with_extension("expected");
    (fs::read_to_string(file).unwrap(), source.name.ends_with("_panics"))
}

pub(crate) fn concrete(source: &Source) -> Ending {
    let output = Output::captured();
    let panicked = source.read(|program| {
        match Interpreter::new(program).check_invariants(true).run(&output) {
            Ok(()) => Ok(false),
            Err(Stop::Panic(_)) => Ok(true),
            Err(Stop::Refused(refusal)) => Err(refusal.into()),
            Err(other) => panic!("{}: {other:?}", source.name),
        }
    });
    (printed(&output), panicked.unwrap_or_else(|error| panic!("{error}")))
}

/// Asserts how `unit` ends on the evaluator, and on each engine at both levels.
pub(crate) fn assert_translation(unit: &Unit, expected: &Ending) {
    let (name, output, mut hosts) = (unit.name(), Output::captured(), Hosts::new());
    midspan::borrows::register(&mut hosts, &output);
    let ending = Evaluator::new(hosts.clone(), Limits::default()).run_lambda([unit]);
    assert!(matches!(ending, Ok(()) | Err(EvalError::Raise { .. })), "{name}: {ending:?}");
    assert_eq!(&(printed(&output), ending.is_err()), expected, "{name} on the evaluator");
    for &engine in Engine::ALL {
        for level in [Level::O0, Level::O2] {
            let how = format!("{name} on {engine:?} at {level:?}");
            let options = Options::new().level(level).verify(true).target(engine.target());
            let mut compiler = Compiler::new(options);
            let program = compiler.add(unit).and_then(|()| compiler.compile()).expect(&how);
            let ending = engine.runtime(hosts.clone(), RuntimeOptions::new()).run(&program);
            let is_orderly = matches!(ending, Ok(()) | Err(RunError::Unwind(Unwind::Raise(_))));
            assert!(is_orderly, "{how}: {ending:?}");
            assert_eq!(&(printed(&output), ending.is_err()), expected, "{how}");
        }
    }
}

#[test]
fn concrete_runs_print_what_rustc_builds_do() {
    for source in Source::all("run") {
        assert_eq!(concrete(&source), expected(&source), "{}", source.name);
    }
}

#[test]
fn translations_print_what_rustc_builds_do() {
    for source in Source::all("run") {
        assert_translation(&source.lambda(), &expected(&source));
    }
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&output.take()).into_owned()
}
