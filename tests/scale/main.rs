//! Large programs give the right result with the default limits, on a small Rust stack.

use midspan::host::Hosts;
use midspan::{Compiler, Level, Options, Runtime, Sources, lambda};
use midspan_tests::scale::CASES;

fn run(text: &str, level: Level) -> Result<i64, Box<dyn std::error::Error>> {
    let mut sources = Sources::new();
    let file = sources.add("main.lam", text);
    let mut compiler = Compiler::new(Options::new().level(level).verify(true));
    compiler.add(&lambda::parse(&sources, file)?)?;
    let mut runtime = Runtime::new(Hosts::new());
    runtime.run(&compiler.compile()?)?;
    Ok(runtime.enter(|cx| cx.int(cx.export("main")?))?)
}

#[test]
fn every_case_runs_at_full_size() {
    let all = || {
        for case in CASES {
            let (text, expected) = case.program(case.size);
            for level in [Level::O0, Level::O2] {
                assert_eq!(
                    run(&text, level).unwrap(),
                    expected as i64,
                    "{} at {level:?}",
                    case.name
                );
            }
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(all).unwrap().join().unwrap();
}
