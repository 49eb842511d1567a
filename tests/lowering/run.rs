//! Runs lowered programs on every engine.

use midspan::host::{Effects, Hosts, Statistics};
use midspan::{Compiler, Level, Options, Program, RuntimeOptions};

use crate::engines::Engine;
use crate::{parse, programs};

pub(crate) const LIBRARY: &str = "(unit library 21)";

pub(crate) fn hosts() -> Hosts {
    let mut hosts = Hosts::new();
    hosts.leaf("add", Effects::Pure, |a: i64, b: i64| a + b);
    hosts
}

/// No optimiser, with regions, without, and with the representations of very large programs.
pub(crate) fn settings() -> [Options; 3] {
    let plain = Options::new().level(Level::O0).verify(true);
    [plain, plain.stack_allocation(false), plain.low_thresholds(true)]
}

/// Compiles a unit called `main`, after a unit `library` that exports 21.
fn compile(name: &str, text: &str, engine: Engine, options: Options) -> Program {
    let mut compiler = Compiler::new(options.target(engine.target()));
    compiler.add(&parse("library", LIBRARY)).unwrap();
    let program = compiler.add(&parse(name, text)).and_then(|()| compiler.compile());
    program.unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// The int that `main` exports, or what went wrong.
fn run(program: &Program, engine: Engine, gc_stress: bool) -> (Result<i64, String>, Statistics) {
    let mut runtime = engine.runtime(hosts(), RuntimeOptions::new().gc_stress(gc_stress));
    let result = runtime.run(program).map_err(|error| error.to_string()).and_then(|()| {
        runtime.enter(|cx| cx.int(cx.export("main")?)).map_err(|error| error.to_string())
    });
    (result, runtime.statistics())
}

/// Asserts a result on the evaluators and every engine, in each setting, with and without stress.
fn assert_result(name: &str, text: &str, expected: i64) {
    crate::evaluate::assert_result(name, text, expected);
    for options in settings() {
        for &engine in Engine::ALL {
            let program = compile(name, text, engine, options);
            for gc_stress in [false, true] {
                assert_eq!(
                    run(&program, engine, gc_stress).0,
                    Ok(expected),
                    "{name}: {engine:?}, stress {gc_stress}, {options:?}"
                );
            }
        }
    }
}

#[test]
fn each_program_gives_its_stated_result() {
    for (name, text) in programs() {
        let stated = text.lines().find_map(|line| line.strip_prefix("; result: ")?.parse().ok());
        assert_result(&name, &text, stated.unwrap_or_else(|| panic!("{name} states no result")));
    }
}

#[test]
fn a_million_rounds_in_a_region_allocate_no_heap_words() {
    const ROUNDS: i64 = 1_000_000;
    let text = format!(
        "(unit main
           (let ((pair (fn (a b) (block.0 :local a b))) (:mut sum 0))
             (for i 1 to {ROUNDS}
               (region
                 (let ((p (apply :local pair i sum))
                       (total (fn :local (n) (int.add (field.0 p) (field.1 p)))))
                   (set sum (apply total 0)))))
             sum))"
    );
    for &engine in Engine::ALL.iter().filter(|engine| engine.is_trusting()) {
        let [with_regions, without, _] = settings();
        let [local, heap] = [with_regions, without].map(|options| {
            let (result, statistics) =
                run(&compile("rounds", &text, engine, options), engine, false);
            assert_eq!(result, Ok(ROUNDS * (ROUNDS + 1) / 2));
            statistics
        });
        assert_eq!((local.heap_words, heap.region_words), (0, 0));
        assert!(local.region_words >= 3 * ROUNDS as u64);
        assert_eq!(local.region_words, heap.heap_words);
    }
}
