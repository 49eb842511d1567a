//! The runtime and the engines, through the API that a front-end uses.

#![allow(clippy::unwrap_used)]

mod arity;
#[cfg(target_os = "linux")]
mod c;
mod calls;
mod collector;
mod convention;
mod division;
mod effects;
#[path = "../../../../tests/engines.rs"]
mod engines;
mod errors;
mod faults;
mod hosts;
mod linking;
mod loads;
mod locals;
#[cfg(all(feature = "native", target_os = "linux"))]
mod native;
mod objects;
mod observer;
mod records;
mod results;
mod thunks;
mod typed;
mod weak;

use midspan::host::{Hosts, Unwind};
use midspan::{
    Compiler, Level, Limits, Options, Program, RunError, Runtime, RuntimeOptions, Sources, lambda,
};

use crate::engines::Engine;

fn words(count: usize, word: impl Fn(usize) -> String) -> String {
    (0..count).map(word).collect::<Vec<_>>().join(" ")
}

/// Compiles the unit `main` with this body.
fn compile(sources: &mut Sources, options: Options, body: &str) -> Program {
    compile_unit(sources, options, &format!("(unit main {body})"))
}

fn compile_unit(sources: &mut Sources, options: Options, text: &str) -> Program {
    let file = sources.add("main.lam", text);
    let mut compiler = Compiler::new(options.verify(true));
    let program = lambda::parse(sources, file)
        .and_then(|unit| compiler.add(&unit))
        .and_then(|()| compiler.compile());
    program.unwrap_or_else(|error| panic!("{}", error.render(sources)))
}

fn unoptimised() -> Options {
    Options::new().level(Level::O0)
}

/// A runtime with small limits, and a well-behaved `body` that is compiled for it, unoptimised.
fn start(engine: Engine, hosts: Hosts, body: &str) -> (Runtime, Program) {
    let program = compile(&mut Sources::new(), unoptimised().target(engine.target()), body);
    (engine.runtime(hosts, RuntimeOptions::new().limits(small_limits())), program)
}

/// The export of `main`, or how the run ended.
fn outcome(runtime: &mut Runtime, program: &Program) -> String {
    match runtime.run(program) {
        Ok(()) => runtime.enter(|cx| cx.get(cx.export("main").unwrap()).to_string()),
        Err(RunError::Unwind(Unwind::Raise(exception))) => {
            runtime.enter(|cx| format!("raise {}", cx.get(cx.load(exception.value()).unwrap())))
        }
        Err(error) => error.to_string(),
    }
}

/// A stack that a million calls would overflow.
fn small_limits() -> Limits {
    let mut limits = Limits::default();
    (limits.stack, limits.heap) = (1 << 20, 16 << 20);
    limits
}

/// Runs a well-behaved `body` at each level on each engine, with and without stress.
#[track_caller]
fn check_under(limits: Limits, hosts: &Hosts, body: &str, expected: &str) {
    for level in [Level::O0, Level::O2] {
        for engines in Engine::ALL.chunk_by(|a, b| a.target() == b.target()) {
            let options = Options::new().level(level).target(engines[0].target());
            let program = compile(&mut Sources::new(), options, body);
            for (engine, stress) in engines.iter().flat_map(|it| [(it, false), (it, true)]) {
                let options = RuntimeOptions::new().limits(limits).gc_stress(stress);
                let found = outcome(&mut engine.runtime(hosts.clone(), options), &program);
                assert_eq!(found, expected, "{engine:?}, {level:?}, stress: {stress}");
            }
        }
    }
}

#[track_caller]
fn check_with(hosts: &Hosts, body: &str, expected: &str) {
    check_under(small_limits(), hosts, body, expected);
}

#[track_caller]
fn check(body: &str, expected: &str) {
    check_with(&Hosts::new(), body, expected);
}
