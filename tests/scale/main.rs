//! Large programs give the right result with the default limits, on a small Rust stack.

#[path = "../engines.rs"]
mod engines;
mod space;

use midspan::host::Hosts;
use midspan::{Compiler, Level, Options, RuntimeOptions, Sources, Stage, lambda};
use xtask::scale::CASES;

use crate::engines::Engine;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn link(text: &str, options: Options) -> Outcome<Compiler> {
    let mut sources = Sources::new();
    let file = sources.add("main.lam", text);
    let mut compiler = Compiler::new(options.verify(true));
    compiler.add(&lambda::parse(&sources, file)?)?;
    Ok(compiler)
}

/// Each engine at each level.
fn configurations() -> impl Iterator<Item = (Level, Engine)> {
    Engine::ALL.iter().flat_map(|&it| [(Level::O0, it), (Level::O2, it)])
}

fn run(text: &str, (level, engine): (Level, Engine), options: RuntimeOptions) -> Outcome<i64> {
    let mut compiler = link(text, Options::new().level(level).target(engine.target()))?;
    let mut runtime = engine.runtime(Hosts::new(), options);
    runtime.run(&compiler.compile()?)?;
    Ok(runtime.enter(|cx| cx.int(cx.export("main")?))?)
}

#[test]
fn every_case_runs_at_full_size() {
    let all = |level| {
        for case in CASES {
            let (text, expected) = case.program(case.size);
            for how in configurations().filter(|how| how.0 == level) {
                let result = run(&text, how, RuntimeOptions::new()).unwrap();
                assert_eq!(result, expected as i64, "{}, {how:?}", case.name);
            }
        }
    };
    let start = |level| std::thread::Builder::new().stack_size(256 << 10).spawn(move || all(level));
    [Level::O0, Level::O2].map(start).into_iter().for_each(|it| it.unwrap().join().unwrap());
}

/// The size is past every threshold, so this tests the root maps of large frames.
#[test]
fn every_case_survives_a_collection_at_each_allocation() {
    for case in CASES {
        let (text, expected) = case.program(case.size.min(200));
        for how in configurations() {
            let result = run(&text, how, RuntimeOptions::new().gc_stress(true)).unwrap();
            assert_eq!(result, expected as i64, "{}, {how:?}", case.name);
        }
    }
}

#[test]
fn ten_times_the_input_gives_at_most_twenty_times_the_output() {
    let stages = [
        Stage::Flambda,
        Stage::Closures,
        Stage::Bytecode,
        #[cfg(all(feature = "native", target_os = "linux"))]
        Stage::Clif,
    ];
    for (case, level) in CASES.iter().flat_map(|case| [(case, Level::O0), (case, Level::O2)]) {
        let large = case.size.min(2000);
        let [small, large] = [large / 10, large].map(|size| {
            let mut compiler = link(&case.program(size).0, Options::new().level(level)).unwrap();
            stages.map(|stage| compiler.emit(stage).unwrap().split_whitespace().count())
        });
        let is_linear = small.iter().zip(large).all(|(small, large)| large <= 20 * small);
        assert!(is_linear, "{} at {level:?}: from {small:?} to {large:?} words", case.name);
    }
}
