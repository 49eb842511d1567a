//! Runs a mutant on the evaluators. If they find no undefined behaviour, the engines must agree
//! with them.

use midspan::{Diagnostic, EvalError, Evaluator, Level, Options, Stage};

use super::lambda;
use super::run::{FUEL, limits};
use crate::source::{Ir, Source};
use crate::trace::Trace;
use crate::{behaviour, good};

pub(super) fn check(mutant: &Source) -> Result<(), String> {
    let text = match mutant.ir {
        Ir::Lambda => lambda::determined(mutant.text()),
        Ir::Flambda => {
            mutant.text().replace("same(", "block.0(").replace("f64.to_bits(", "f64.to.i64(")
        }
    };
    let mutant = &Source::new(mutant.ir, text);
    let failed = |error| mutant.render(&error);
    // The evaluators may fault, but not panic, whatever the mutant does.
    is_defined(mutant, Some(Stage::Closures)).map_err(failed)?;
    let as_flambda = is_defined(mutant, Some(Stage::Flambda)).map_err(failed)?;
    match mutant.ir {
        Ir::Lambda if is_defined(mutant, None).map_err(failed)? => {
            good::verdict(&[mutant.text().into()])
        }
        Ir::Flambda if as_flambda => difference(mutant).map_err(failed)?.map_or(Ok(()), Err),
        _ => Ok(()),
    }
}

/// Whether the mutant soon ends without a fault: as Flambda at `stage`, or else as Lambda.
fn is_defined(mutant: &Source, stage: Option<Stage>) -> Result<bool, Diagnostic> {
    let mut evaluator = Evaluator::new(Trace::default().hosts(), limits(Some(FUEL)));
    let result = match stage {
        Some(stage) => evaluator.run_flambda(&mut mutant.compiler(Options::new())?, stage),
        None => evaluator.run_lambda([&mutant.unit()?]),
    };
    Ok(matches!(result, Ok(()) | Err(EvalError::Raise { .. } | EvalError::Exit(_))))
}

/// How the checked VM departs from the Flambda evaluator, if it does.
fn difference(mutant: &Source) -> Result<Option<String>, Diagnostic> {
    let mut compiler = mutant.compiler(Options::new())?;
    let expected =
        behaviour::evaluate(|evaluator| evaluator.run_flambda(&mut compiler, Stage::Flambda));
    for level in [Level::O0, Level::O2] {
        let program = mutant.compiler(Options::new().level(level))?.compile()?;
        if let Some(difference) =
            behaviour::Engine::CheckedVm.run(&program, false).difference(&expected)
        {
            return Ok(Some(format!(
                "at {level:?} the VM departs from the evaluator: {difference}"
            )));
        }
    }
    Ok(None)
}
