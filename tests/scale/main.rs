//! Large programs give the right result with the default limits, on a small Rust stack.

#[path = "../engines.rs"]
mod engines;

use midspan::host::Hosts;
use midspan::{Compiler, Level, Options, RuntimeOptions, Sources, lambda};
use xtask::scale::CASES;

use crate::engines::Engine;

fn run(text: &str, level: Level, engine: Engine) -> Result<i64, Box<dyn std::error::Error>> {
    let mut sources = Sources::new();
    let file = sources.add("main.lam", text);
    let mut compiler =
        Compiler::new(Options::new().level(level).target(engine.target()).verify(true));
    compiler.add(&lambda::parse(&sources, file)?)?;
    let mut runtime = engine.runtime(Hosts::new(), RuntimeOptions::new());
    runtime.run(&compiler.compile()?)?;
    Ok(runtime.enter(|cx| cx.int(cx.export("main")?))?)
}

#[test]
fn every_case_runs_at_full_size() {
    let all = || {
        for case in CASES {
            let (text, expected) = case.program(case.size);
            for (level, engine) in
                Engine::ALL.iter().flat_map(|&it| [(Level::O0, it), (Level::O2, it)])
            {
                assert_eq!(
                    run(&text, level, engine).unwrap(),
                    expected as i64,
                    "{} at {level:?} on {engine:?}",
                    case.name
                );
            }
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(all).unwrap().join().unwrap();
}
