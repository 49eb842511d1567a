//! The property of well-behaved programs: every way of running one has the same trace and outcome,
//! and each IR survives printing and parsing.

use std::cell::RefCell;
use std::fmt::Write;

use midspan::lambda::Unit;
use midspan::{Compiler, Diagnostic, Level, Options, Stage, Target};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, TestCaseError, TestError, TestRunner};

use crate::behaviour::{Behaviour, Engine, HAS_NATIVE, evaluate};
use crate::generator::{self, Choices};
use crate::source::{self, Ir, Source, guarded, parse_unit as parse};
use crate::trace::Trace;

const LEVELS: [Level; 2] = [Level::O0, Level::O2];
const STAGES: [Stage; 3] = [Stage::Flambda, Stage::Simplified, Stage::Closures];
/// The flags that shrinking may clear. Parts of a program seldom share one.
const FLAGS: usize = 8192;

/// Checks the program of `seed`. A failure comes with the program, shrunk.
pub fn check(seed: u64) -> Result<(), String> {
    check_by(seed, ordinary, verdict)
}

/// Like [`check`], but only compares native code under GC stress with the Lambda evaluator, which
/// is quicker.
pub fn check_native(seed: u64) -> Result<(), String> {
    check_by(seed, ordinary, |texts| guarded(|| compare_native(texts)))
}

/// Like [`check`], but only at `-O2`, which is quicker. It compares the Lambda evaluator with the
/// Flambda evaluator, and with one engine under GC stress. Returns the transformations that were used.
pub fn check_optimised(seed: u64) -> Result<Vec<&'static str>, String> {
    // Native code takes much the longest to compile.
    let engine = match seed % 16 {
        0 if HAS_NATIVE => Engine::Native,
        1..4 => Engine::UncheckedVm,
        _ => Engine::CheckedVm,
    };
    check_by(seed, ordinary, |texts| guarded(|| compare_optimised(texts, engine)))
}

/// Like [`check`], for a program that has many effect handlers. Every engine runs it under GC stress.
/// One program in four is not optimised, and one in five is metered.
pub fn check_effects(seed: u64) -> Result<(), String> {
    let level = if seed.is_multiple_of(4) { Level::O0 } else { Level::O2 };
    let options = Options::new().level(level).metered(seed.is_multiple_of(5));
    check_by(seed, generator::with_handlers, |texts| guarded(|| compare_engines(texts, options)))
}

/// Writes the units of a program.
type Writer = fn(Choices<'_>) -> Vec<String>;

fn ordinary(choices: Choices<'_>) -> Vec<String> {
    generator::units(choices, true)
}

fn check_by<T>(
    seed: u64,
    write: Writer,
    judge: impl Fn(&[String]) -> Result<T, String>,
) -> Result<T, String> {
    judge(&write(Choices::new(seed, &[true]))).map_err(|_| {
        let (units, report) = shrink(seed, write, |texts| judge(texts).map(drop));
        format!("{report}\n{}", pretty(&units))
    })
}

/// The program of `seed`, whole, as the `.lam` text of each unit in link order.
pub fn program(seed: u64) -> String {
    pretty(&units(seed))
}

fn units(seed: u64) -> Vec<String> {
    ordinary(Choices::new(seed, &[true]))
}

fn pretty(texts: &[String]) -> String {
    let pretty = |text: &String| parse(text).map_or_else(|_| text.clone(), |unit| unit.to_string());
    texts.iter().map(pretty).collect()
}

/// The least program that `judge` still fails, with its report.
fn shrink(
    seed: u64,
    write: Writer,
    judge: impl Fn(&[String]) -> Result<(), String>,
) -> (Vec<String>, String) {
    let write = |kept: &[bool]| write(Choices::new(seed, kept));
    let flags = proptest::collection::vec(proptest::bool::weighted(1.0), FLAGS);
    let config = Config { max_shrink_iters: 4 * FLAGS as u32, ..Config::default() };
    let mut runner = TestRunner::new(config);
    let tree = flags.new_tree(&mut runner).expect("the strategy rejects nothing");
    // Most flags belong to no part, and clearing one then gives the last failure again.
    let least = RefCell::new((Vec::new(), String::new()));
    let result = runner.run_one(tree, |kept| {
        let units = write(&kept);
        if units != least.borrow().0 {
            let Err(report) = judge(&units) else { return Ok(()) };
            least.replace((units, report));
        }
        Err(TestCaseError::fail(""))
    });
    match result {
        Err(TestError::Fail(..)) => least.into_inner(),
        _ => (write(&[true]), "it failed once, and passed when it was run again\n".into()),
    }
}

pub(crate) fn verdict(texts: &[String]) -> Result<(), String> {
    guarded(|| compare(texts))
}

/// The units of a program, and what it means.
fn meaning(texts: &[String]) -> Result<(Vec<Unit>, Behaviour), String> {
    let units = texts.iter().map(|text| parse(text)).collect::<Result<Vec<_>, _>>()?;
    let expected = evaluate(|evaluator| evaluator.run_lambda(&units));
    if !expected.is_defined() {
        return Err(format!("the Lambda evaluator ends in {:?}\n", expected.outcome));
    }
    Ok((units, expected))
}

fn compare_native(texts: &[String]) -> Result<(), String> {
    let (units, expected) = meaning(texts)?;
    let engines =
        [(Target::Native, Engine::Native), (Target::CheckedNative, Engine::CheckedNative)];
    LEVELS.into_iter().flat_map(|level| engines.map(|it| (level, it))).try_for_each(
        |(level, (target, engine))| {
            let program = link(&units, Options::new().level(level).target(target))
                .and_then(|mut compiler| compiler.compile())
                .map_err(|error| format!("{level:?}, {engine:?}: {error}\n"))?;
            let difference = engine.run(&program, true).difference(&expected);
            difference
                .map_or(Ok(()), |difference| Err(format!("{level:?}, {engine:?}: {difference}\n")))
        },
    )
}

fn compare_optimised(texts: &[String], engine: Engine) -> Result<Vec<&'static str>, String> {
    let (units, expected) = meaning(texts)?;
    let agrees = |name: &str, found: Behaviour| {
        found.difference(&expected).map_or(Ok(()), |it| Err(format!("{name}: {it}\n")))
    };
    let target = if engine == Engine::Native { Target::Native } else { Target::Bytecode };
    let mut compiler = link(&units, Options::new().target(target)).map_err(|it| it.to_string())?;
    agrees("the Flambda evaluator", evaluate(|it| it.run_flambda(&mut compiler, Stage::Closures)))?;
    let program = compiler.compile().map_err(|error| format!("{error}\n"))?;
    agrees(&format!("{engine:?}"), engine.run(&program, true))?;
    Ok(compiler.transformations().filter(|&(_, count)| count > 0).map(|(name, _)| name).collect())
}

fn compare_engines(texts: &[String], options: Options) -> Result<(), String> {
    let (units, expected) = meaning(texts)?;
    let agrees = |name: &str, found: Behaviour| {
        found.difference(&expected).map_or(Ok(()), |it| Err(format!("{name}, {options:?}: {it}\n")))
    };
    let compiler = |target| link(&units, options.target(target)).map_err(|it| format!("{it}\n"));
    let mut bytecode = compiler(Target::Bytecode)?;
    agrees("the Flambda evaluator", evaluate(|it| it.run_flambda(&mut bytecode, Stage::Closures)))?;
    let program = bytecode.compile().map_err(|error| format!("{error}\n"))?;
    agrees("the checked VM", Engine::CheckedVm.run(&program, true))?;
    agrees("the unchecked VM", Engine::UncheckedVm.run(&program, true))?;
    if HAS_NATIVE {
        let program = compiler(Target::Native)?.compile().map_err(|error| format!("{error}\n"))?;
        agrees("native code", Engine::Native.run(&program, true))?;
    }
    Ok(())
}

fn compare(texts: &[String]) -> Result<(), String> {
    let (units, expected) = meaning(texts)?;
    let mut comparison = Comparison { expected, report: String::new(), seen: Vec::new() };
    comparison.lambda_text(&units)?;
    for level in LEVELS {
        for (stack_allocation, low) in [(true, false), (false, false), (true, true)] {
            let options = Options::new().level(level).stack_allocation(stack_allocation);
            let options = options.low_thresholds(low);
            let name =
                format!("{level:?}, stack allocation {stack_allocation}, low thresholds {low}");
            if let Err(error) = comparison.compile(&units, options.verify(true), &name) {
                comparison.note(&name, Some(error.to_string()));
            }
        }
    }
    if comparison.report.is_empty() { Ok(()) } else { Err(comparison.report) }
}

/// Runs of one program, held against that of the Lambda evaluator.
struct Comparison {
    expected: Behaviour,
    report: String,
    /// The Flambda programs that have been run, which are not run again.
    seen: Vec<String>,
}

impl Comparison {
    fn note(&mut self, configuration: &str, difference: Option<String>) {
        if let Some(difference) = difference {
            let _ = writeln!(self.report, "{configuration}: {difference}");
        }
    }

    fn expect(&mut self, configuration: &str, found: &Behaviour) {
        self.note(configuration, found.difference(&self.expected));
    }

    fn lambda_text(&mut self, units: &[Unit]) -> Result<(), String> {
        let mut parsed = Vec::new();
        for unit in units {
            let text = unit.to_string();
            let unit = parse(&text)?;
            self.note("Lambda, printed and parsed", changed_line(&text, &unit.to_string()));
            parsed.push(unit);
        }
        let found = evaluate(|evaluator| evaluator.run_lambda(&parsed));
        self.expect("Lambda, printed and parsed", &found);
        Ok(())
    }

    fn compile(&mut self, units: &[Unit], options: Options, name: &str) -> Result<(), Diagnostic> {
        let mut compiler = link(units, options)?;
        let mut is_new = false;
        for stage in STAGES {
            let text = compiler.emit(stage)?;
            is_new = !self.seen.contains(&text);
            if is_new {
                let name = format!("{name}, {stage:?}");
                self.expect(&name, &evaluate(|it| it.run_flambda(&mut compiler, stage)));
                self.note(&format!("{name}, printed and parsed"), flambda_change(&text));
                self.seen.push(text);
            }
        }
        if is_new {
            let program = compiler.compile()?;
            let engines = Engine::all_for(Target::Bytecode).iter();
            for (&engine, stress) in engines.flat_map(|it| [(it, false), (it, true)]) {
                let name = format!("{name}, {engine:?}, gc stress {stress}");
                // Code that is known to be wrong might bring the process down unchecked.
                if (engine, stress) == (Engine::CheckedVm, false) || self.report.is_empty() {
                    self.expect(&name, &engine.run(&program, stress));
                }
            }
        }
        if is_new && HAS_NATIVE && self.report.is_empty() {
            let program = link(units, options.target(Target::Native))?.compile()?;
            for stress in [false, true] {
                let name = format!("{name}, native, gc stress {stress}");
                self.expect(&name, &Engine::Native.run(&program, stress));
            }
            let program = link(units, options.target(Target::CheckedNative))?.compile()?;
            self.expect(
                &format!("{name}, checked native"),
                &Engine::CheckedNative.run(&program, true),
            );
        }
        Ok(())
    }
}

fn link(units: &[Unit], options: Options) -> Result<Compiler, Diagnostic> {
    source::link(units, options, &Trace::default().hosts())
}

fn changed_line(before: &str, after: &str) -> Option<String> {
    let (old, new) = before.lines().zip(after.lines()).find(|(a, b)| a != b).unwrap_or_default();
    (before != after).then(|| format!("`{old}` becomes `{new}`"))
}

fn flambda_change(text: &str) -> Option<String> {
    let source = Source::new(Ir::Flambda, text);
    match source.printed() {
        Ok(printed) => changed_line(text, &printed),
        Err(error) => Some(source.render(&error)),
    }
}

#[cfg(test)]
mod tests;
