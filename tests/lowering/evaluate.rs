//! Runs the programs on the evaluators, before and after each lowering.

use midspan::{Compiler, Evaluator, Limits, Stage};

use crate::parse;
use crate::run::{LIBRARY, hosts, settings};

/// Asserts the result of a program as Lambda, and as Flambda in both phases.
pub(crate) fn assert_result(name: &str, text: &str, expected: i64) {
    let units = [parse("library", LIBRARY), parse(name, text)];
    let check = |how: &str, run: &mut dyn FnMut(&mut Evaluator) -> _| {
        let mut evaluator = Evaluator::new(hosts(), Limits::default());
        let ending: Result<(), midspan::EvalError> = run(&mut evaluator);
        ending.unwrap_or_else(|error| panic!("{name}, {how}: {error}"));
        assert_eq!(evaluator.export("main"), Some(expected.to_string()), "{name}, {how}");
    };
    check("Lambda", &mut |evaluator| evaluator.run_lambda(&units));
    for options in settings() {
        let mut compiler = Compiler::new(options);
        units.iter().for_each(|unit| compiler.add(unit).unwrap());
        for stage in [Stage::Flambda, Stage::Closures] {
            let how = format!("{stage:?}, {options:?}");
            check(&how, &mut |evaluator| evaluator.run_flambda(&mut compiler, stage));
        }
    }
}
