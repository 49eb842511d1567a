//! The Malfunction front-end, through its public API and on every engine.

#![allow(clippy::unwrap_used)]

mod globals;
mod language;
mod literals;
mod lowering;
mod scale;

use midspan::host::{Hosts, Output, Unwind};
use midspan::lambda::Unit;
use midspan::{
    Compiler, EvalError, Evaluator, Limits, Options, RunError, Runtime, RuntimeOptions, Sources,
};
use midspan_malfunction::{Console, Globals};

#[derive(Clone, Copy, Debug)]
enum Engine {
    Eval,
    Vm,
    VmUnchecked,
}

const ENGINES: [Engine; 3] = [Engine::Eval, Engine::Vm, Engine::VmUnchecked];

/// The unit, or the rendered refusal.
fn read_with(text: &str, globals: &Globals) -> Result<Unit, String> {
    let mut sources = Sources::new();
    let file = sources.add("test.mlf", text);
    midspan_malfunction::read(&sources, file, "test", globals).map_err(|it| it.render(&sources))
}

fn read(text: &str) -> Unit {
    read_with(text, &Globals::new()).unwrap_or_else(|refusal| panic!("{refusal}"))
}

/// What the unit prints, and then how it ended, if that was not normally.
fn run_with(unit: &Unit, engine: Engine, mut hosts: Hosts, console: Console) -> String {
    let output = Output::captured();
    midspan_malfunction::register(&mut hosts, &console.output(&output));
    let ending = match engine {
        Engine::Eval => match Evaluator::new(hosts, Limits::default()).run_lambda([unit]) {
            Ok(()) => String::new(),
            Err(EvalError::Raise { value, .. }) => format!("raise {value}"),
            Err(EvalError::Exit(status)) => format!("exit {status}"),
            Err(EvalError::Fault(fault)) => format!("fault: {fault}"),
            Err(other) => panic!("{other}"),
        },
        Engine::Vm => on_vm(unit, Runtime::checked(hosts, RuntimeOptions::new().gc_stress(true))),
        #[allow(unsafe_code)]
        Engine::VmUnchecked => {
            // SAFETY: the tests give this engine only programs whose behaviour is defined.
            on_vm(unit, unsafe { Runtime::unchecked(hosts, Default::default()) })
        }
    };
    (String::from_utf8(output.take()).unwrap() + &ending).trim_end().into()
}

fn on_vm(unit: &Unit, mut runtime: Runtime) -> String {
    let mut compiler = Compiler::new(Options::new().verify(true));
    compiler.add(unit).unwrap();
    match runtime.run(&compiler.compile().unwrap()) {
        Ok(()) => String::new(),
        Err(RunError::Unwind(Unwind::Raise(exception))) => runtime
            .enter(|cx| cx.load(exception.value()).map(|it| format!("raise {}", cx.get(it))))
            .unwrap(),
        Err(RunError::Unwind(Unwind::Exit(status))) => format!("exit {status}"),
        Err(other) => format!("fault: {other}"),
    }
}

fn run(unit: &Unit, engine: Engine) -> String {
    run_with(unit, engine, Hosts::new(), Console::new())
}

/// Asserts that each program has its outcome on every engine.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let unit = read(text);
        for engine in ENGINES {
            assert_eq!(run(&unit, engine), *expected, "{text} on {engine:?}");
        }
    }
}
