//! The optimiser: what it makes of small programs, what their loops allocate, and that it stops.

#![allow(clippy::unwrap_used)]

mod allocation;
mod budget;
mod closures;
#[path = "../engines.rs"]
mod engines;
mod manual;
mod rewrites;
mod snapshots;
mod space;
mod whole_program;

use midspan::host::{Effects, Hosts};
use midspan::{Compiler, Level, Options, RuntimeOptions, Sources, lambda};

use crate::engines::Engine;

fn hosts() -> Hosts {
    let mut hosts = Hosts::new();
    hosts.leaf("twice", Effects::Pure, |number: i64| 2 * number);
    hosts
}

/// A compiler of the unit `main` with this body.
fn compiler(sources: &mut Sources, level: Level, body: &str) -> Compiler {
    compiler_with(sources, Options::new().level(level), body)
}

fn compiler_with(sources: &mut Sources, options: Options, body: &str) -> Compiler {
    let file = sources.add("main.lam", format!("(unit main {body})"));
    let unit =
        lambda::parse(sources, file).unwrap_or_else(|error| panic!("{}", error.render(sources)));
    let mut compiler = Compiler::new(options.verify(true).report(true));
    compiler.declare(&hosts());
    compiler.add(&unit).unwrap();
    compiler
}

/// The export of `body`, and the words that it allocates.
fn run(engine: Engine, level: Level, body: &str) -> (String, u64) {
    let options = Options::new().level(level).target(engine.target());
    let mut runtime = engine.runtime(hosts(), RuntimeOptions::new());
    runtime.run(&compiler_with(&mut Sources::new(), options, body).compile().unwrap()).unwrap();
    (
        runtime.enter(|cx| cx.get(cx.export("main").unwrap()).to_string()),
        runtime.statistics().heap_words,
    )
}
