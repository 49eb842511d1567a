//! The code, constants and top-level values of a program live as long as something can reach them, and no longer.

use midspan::host::{Context, Effects, Hosts, Root, Unwind};
use midspan::{Level, Options, RunError, Runtime, RuntimeOptions, Sources};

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

    fn live_programs(&mut self) -> u64 {
        self.live_words();
        self.runtime.statistics().loaded_programs
    }

    /// Has the code that is dead freed, and other code loaded in its place.
    fn churn(&mut self) {
        self.live_words();
        self.define("filler", r#"(block.0 "filler" (fn (u) (int.add u (host collect))))"#);
        self.runtime.forget("filler");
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
        assert_eq!((repl.live_words(), repl.live_programs()), (0, 0));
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
            repl.churn();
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
        repl.churn();
        assert_eq!(repl.live_programs(), 1);
        assert_eq!(repl.runtime.enter(|cx| cx.call::<i64>(&function, (0,))).unwrap(), 7);
        drop(function);
        assert_eq!(repl.live_words(), 0);
    }
}

#[test]
fn a_constant_outlives_the_unit_that_gave_it_away() {
    for mut repl in Repl::all(true) {
        repl.define("box", "(block.mut.0 0)");
        repl.define("a", r#"(set_field.0 (import box) (const block.0 "text" 5))"#);
        repl.churn();
        assert_eq!(repl.ask("(field.mut.0 (import box))"), r#"(block.0 "text" 5)"#);
        assert_eq!(repl.ask("(set_field.0 (import box) 0)"), "0");
        assert_eq!(repl.live_programs(), 0);
    }
}

#[test]
fn an_export_keeps_no_code_that_its_value_does_not_reach() {
    for mut repl in Repl::all(true) {
        repl.define("a", "(block.0 (apply (opaque.value (fn (n) (int.add n 1))) 6))");
        assert_eq!(repl.live_programs(), 0);
        assert_eq!(repl.ask("(field.0 (import a))"), "7");
        assert!(repl.runtime.forget("a") && !repl.runtime.forget("a"));
        assert_eq!(repl.live_words(), 0);
    }
}

#[test]
fn an_import_that_only_the_top_level_read_is_not_kept() {
    for mut repl in Repl::all(false) {
        repl.define("b", "(fn (u) 0)");
        for (name, other) in [("a", "b"), ("b", "a")].repeat(3) {
            let next = format!("(int.add 1 (apply (import {other}) 0))");
            repl.define(name, &format!("(let ((n {next})) (fn (u) n))"));
        }
        assert_eq!(repl.live_programs(), 2);
        assert_eq!(repl.ask("(apply (import b) 0)"), "6");
    }
}

#[test]
fn calls_that_rust_sets_up_outlast_the_first_unit() {
    for mut repl in Repl::all(true) {
        repl.define("first", "0");
        repl.define("a", "(apply (opaque.value (fn ((x f64) y z) (lazy y))) 1.5)");
        repl.churn();
        repl.churn();
        assert_eq!(repl.ask("(force (apply (import a) 7 0))"), "7");
    }
}

#[test]
fn a_backtrace_outlasts_its_code() {
    for mut repl in Repl::all(true) {
        let text = "(unit main (block.0 (apply (opaque.value (fn :name f (n) (raise n))) 7)))";
        let program = compile_unit(&mut Sources::new(), repl.options, text);
        let Err(RunError::Unwind(Unwind::Raise(exception))) = repl.runtime.run(&program) else {
            panic!("it raises")
        };
        drop(program);
        repl.churn();
        assert_eq!(repl.live_programs(), 0);
        assert_eq!(exception.to_string(), "uncaught exception 7\n  in f\n  in main");
    }
}
