//! A host function's result has the layout that the call declares, or the call is a fault.

use midspan::host::{Context, Effects, Handle, Hosts, Tag};
use midspan::{Compiler, Evaluator, Limits, Options, RuntimeOptions, Sources, Stage, lambda};

use crate::engines::Engine;
use crate::{check_with, outcome};

const NO_INT: &str = "a hint promises an int, but the value is a byte string";

fn hosts() -> Hosts {
    let mut hosts = Hosts::new();
    hosts.leaf("text", Effects::Pure, || String::from("text"));
    hosts.leaf("float", Effects::Pure, || 1.5).leaf("echo", Effects::Pure, |number: i64| number);
    hosts.leaf("largest", Effects::Pure, || usize::MAX);
    hosts.heap("same", Effects::Pure, |_, [value]| Ok(value));
    hosts.function("typed", Effects::Pure, |_: &mut Context| Ok("text"));
    hosts.heap("double", Effects::Pure, |cx, [number]| Ok(Handle::int(cx.int(number)? * 2)));
    hosts.heap("hide", Effects::Pure, |cx, []| cx.new_block(Tag(0), &[Handle::int(i64::MIN)]));
    hosts
}

#[test]
fn a_result_must_be_what_its_hint_promises() {
    let hosts = hosts();
    for (call, expected) in [
        ("int text", NO_INT),
        ("int typed", NO_INT),
        ("int same \"text\"", NO_INT),
        ("int float", "a hint promises an int, but the value is a boxed float"),
        ("boxed.f64 echo 1", "a hint promises a boxed float, but the value is an int"),
        (
            "boxed.i64 same (box.i32 1i32)",
            "a hint promises a boxed i64, but the value is a boxed i32",
        ),
        ("i64 text", "the host function gives a byte string, but the call expects i64"),
        ("f64 echo 1", "the host function gives an integer, but the call expects f64"),
    ] {
        let layout = call.split(' ').next().unwrap();
        let kind = if ["i64", "f64"].contains(&layout) { layout } else { "value" };
        check_with(&hosts, &format!("(opaque.{kind} (host :returns {call})) 0"), expected);
    }
    check_with(&hosts, "(host :returns boxed.f64 float)", "(box.f64 1.5)");
}

#[test]
fn a_hint_is_checked_in_tail_position_and_after_inlining() {
    for inline in ["never", "always"] {
        let function = format!("(fn :returns int :inline {inline} (u) (host :returns int text))");
        let body = format!("(let ((f {function})) (int.add 1 (apply :returns int f 0)))");
        check_with(&hosts(), &body, NO_INT);
    }
    let mixed = "(block.0 (host text) (host :returns int text))";
    check_with(&hosts(), mixed, NO_INT);
}

#[test]
fn flambda_text_keeps_the_hint_of_a_call() {
    for body in ["(host :returns int text)", "(block.0 (host :returns int text))"] {
        let (mut sources, mut compiler) = (Sources::new(), Compiler::new(Options::new()));
        let file = sources.add("main.lam", format!("(unit main {body})"));
        compiler.add(&lambda::parse(&sources, file).unwrap()).unwrap();
        let text = compiler.emit(Stage::Closures).unwrap();
        let mut evaluator = Evaluator::new(hosts(), Limits::default());
        let error = evaluator.run_flambda(&mut compiler, Stage::Closures).unwrap_err();
        assert_eq!(error.to_string(), NO_INT);
        let file = sources.add("main.fl", text);
        for &engine in Engine::ALL {
            let mut compiler = Compiler::new(Options::new().target(engine.target()));
            compiler.add_flambda(&sources, file).unwrap();
            let mut runtime = engine.runtime(hosts(), RuntimeOptions::new());
            assert_eq!(outcome(&mut runtime, &compiler.compile().unwrap()), NO_INT, "{engine:?}");
        }
    }
}

#[test]
fn an_integer_that_does_not_fit_is_a_fault() {
    let hosts = hosts();
    for (body, expected) in [
        ("(host echo 4611686018427387903i64)", "4611686018427387903"),
        ("(host echo -4611686018427387904i64)", "-4611686018427387904"),
        ("(host echo 4611686018427387904i64)", "4611686018427387904 does not fit in an int"),
        ("(host echo -4611686018427387905i64)", "-4611686018427387905 does not fit in an int"),
        (
            "(box.i64 (host :returns i64 echo 4611686018427387904i64))",
            "(box.i64 4611686018427387904)",
        ),
        ("(box.i32 (host :returns i32 echo 4294967295))", "(box.i32 -1)"),
        ("(box.i32 (host :returns i32 echo 4294967296))", "4294967296 does not fit in an i32"),
        ("(host largest)", "18446744073709551615 does not fit in an i64"),
        ("(host double 2305843009213693951)", "4611686018427387902"),
        ("(host double 2305843009213693952)", "4611686018427387904 does not fit in an int"),
        ("(host hide)", "-9223372036854775808 does not fit in an int"),
    ] {
        check_with(&hosts, body, expected);
    }
}
