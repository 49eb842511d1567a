//! The runtime and the VM, through the API that a front-end uses.

#![allow(clippy::unwrap_used)]

mod calls;
mod faults;
mod hosts;
mod linking;
mod observer;

use midspan::host::{Hosts, Unwind};
use midspan::{
    Compiler, Level, Limits, Options, Program, RunError, Runtime, RuntimeOptions, Sources, lambda,
};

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

/// Runs a well-behaved `body` at each level on both VMs, with and without stress.
#[track_caller]
#[allow(unsafe_code)]
fn check_with(hosts: &Hosts, body: &str, expected: &str) {
    for level in [Level::O0, Level::O2] {
        let program = compile(&mut Sources::new(), Options::new().level(level), body);
        for stress in [false, true] {
            let options = RuntimeOptions::new().limits(small_limits()).gc_stress(stress);
            // SAFETY: the programs given here have no undefined behaviour.
            let unchecked = unsafe { Runtime::unchecked(hosts.clone(), options) };
            for mut runtime in [Runtime::checked(hosts.clone(), options), unchecked] {
                assert_eq!(
                    outcome(&mut runtime, &program),
                    expected,
                    "{level:?}, stress: {stress}"
                );
            }
        }
    }
}

#[track_caller]
fn check(body: &str, expected: &str) {
    check_with(&Hosts::new(), body, expected);
}
