//! The top-level values of a program live as long as something can reach them, and no longer.

use midspan::host::{Context, Effects, Hosts, Root};
use midspan::{Level, Options, Runtime, RuntimeOptions, Sources};

use crate::engines::Engine;
use crate::{compile_unit, outcome, small_limits};

struct Repl {
    runtime: Runtime,
    options: Options,
}

impl Repl {
    /// One for each engine and level. The host function `collect` does a major collection.
    fn all(stress: bool) -> impl Iterator<Item = Self> {
        let mut hosts = Hosts::new();
        hosts.function("collect", Effects::Writes, |cx: &mut Context| cx.collect_major());
        let each = Engine::ALL.iter().flat_map(|&it| [(it, Level::O0), (it, Level::O2)]);
        each.map(move |(engine, level)| {
            let options = RuntimeOptions::new().limits(small_limits()).gc_stress(stress);
            let runtime = engine.runtime(hosts.clone(), options);
            Self {
                runtime,
                options: Options::new().open(true).level(level).target(engine.target()),
            }
        })
    }

    fn define(&mut self, name: &str, body: &str) {
        let text = format!("(unit {name} {body})");
        self.runtime.run(&compile_unit(&mut Sources::new(), self.options, &text)).unwrap();
    }

    fn ask(&mut self, body: &str) -> String {
        let text = format!("(unit main {body})");
        outcome(&mut self.runtime, &compile_unit(&mut Sources::new(), self.options, &text))
    }

    fn live_words(&mut self) -> u64 {
        self.runtime.enter(|cx| cx.collect_major()).unwrap();
        self.runtime.statistics().old_words
    }
}

/// `body`, with a top-level variable `state` that holds 7.
fn with_state(body: &str) -> String {
    format!("(let ((state (block.mut.0 (block.0 (opaque.value 7))))) {body})")
}

const READ: &str = "(host collect) (field.0 (field.mut.0 state))";

#[test]
fn a_unit_that_filled_the_heap_leaves_it_empty() {
    let push = "(fn :inline never (x) (set_field.0 state (block.0 x (field.mut.0 state))))";
    let fill = with_state(&format!("(let ((push {push})) (while 1 (apply push 1)))"));
    for mut repl in Repl::all(false) {
        assert!(repl.ask(&fill).contains("heap limit"));
        assert_eq!(
            repl.ask("(array.length (opaque.value (array.new.value 1000000 0)))"),
            "1000000"
        );
        assert_eq!(repl.live_words(), 0);
    }
}

#[test]
fn an_export_that_is_replaced_is_collected() {
    for mut repl in Repl::all(false) {
        let text = "(unit big (array.new.value 100000 0))";
        let program = compile_unit(&mut Sources::new(), repl.options, text);
        (0..100).for_each(|_| repl.runtime.run(&program).unwrap());
        assert_eq!(repl.live_words(), 100_001);
    }
}

#[test]
fn a_replaced_unit_lives_on_in_those_that_imported_it() {
    for mut repl in Repl::all(true) {
        repl.define("a", &with_state(&format!("(fn (u) {READ})")));
        repl.define("b", "(fn (u) (apply (import a) u))");
        repl.define("c", "(fn (u) (apply (import b) u))");
        repl.define("a", "0");
        repl.define("b", "0");
        assert_eq!(repl.ask("(host collect) (apply (import c) 0)"), "7");
        repl.define("c", "0");
        assert_ne!(repl.live_words(), 0, "`main` has imported it too");
        repl.define("main", "0");
        assert_eq!(repl.live_words(), 0);
    }
}

#[test]
fn a_failed_unit_lives_on_in_its_closures_thunks_and_running_calls() {
    let function = format!("(fn (u) {READ})");
    let maker = format!("(fn :inline never (n) (fn (u) (int.add n (seq {READ}))))");
    let closure = format!("(apply {maker} (opaque.value 0))");
    let partial = format!("(apply (opaque.value (fn (a b) {READ})) 0)");
    let thunk = format!("(lazy (host collect) {function})");
    // The call is all that is left of it.
    let take = "(host collect) (let ((f (field.mut.0 (import box)))) (set_field.0 (import box) 0) (apply f 0))";
    for escaping in [&function, &closure, &partial, &thunk] {
        for mut repl in Repl::all(true) {
            repl.define("box", "(block.mut.0 0)");
            let fail = with_state(&format!("(set_field.0 (import box) {escaping}) (raise 1)"));
            assert_eq!(repl.ask(&fail), "raise 1");
            assert_eq!(repl.ask(take), "7", "{escaping}");
            assert_eq!(repl.live_words(), 2, "{escaping}");
        }
    }
}

#[test]
fn a_root_keeps_a_replaced_unit() {
    for mut repl in Repl::all(true) {
        repl.define("a", &with_state(&format!("(fn (u) {READ})")));
        let function: Root = repl.runtime.export("a").unwrap();
        repl.define("a", "0");
        assert_ne!(repl.live_words(), 0);
        assert_eq!(repl.runtime.enter(|cx| cx.call::<i64>(&function, (0,))).unwrap(), 7);
        drop(function);
        assert_eq!(repl.live_words(), 0);
    }
}
