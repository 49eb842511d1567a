//! Host functions and hooks.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use midspan::host::{Effects, Fault, Handle, Hosts, Redirect, Shape, Tag, Unwind};
use midspan::{RuntimeOptions, Sources};

use crate::engines::Engine;
use crate::{check_with, compile, outcome, start, unoptimised};

fn calling_back() -> Hosts {
    let mut hosts = Hosts::new();
    hosts.heap("both", Effects::Writes, |cx, [function, argument]| {
        let first = cx.call_with(function, &[argument])?;
        let second = cx.call_with(function, &[first])?;
        cx.new_block(Tag(2), &[argument, first, second])
    });
    hosts.heap("call", Effects::Writes, |cx, [function, argument]| {
        cx.call_with(function, &[argument])
    });
    hosts
}

#[test]
fn a_leaf_function_takes_numbers_in_any_layout() {
    let mut hosts = Hosts::new();
    hosts.leaf("scale", Effects::Pure, |x: f64, by: i64| x * by as f64);
    hosts.leaf("repeat", Effects::Reads, |text: &str, times: i32| text.repeat(times as usize));
    hosts.leaf("refuse", Effects::Writes, || Err::<(), _>(Fault::new("not today")));
    hosts.leaf("quit", Effects::Writes, |status: i32| Err::<(), _>(Unwind::Exit(status)));
    check_with(
        &hosts,
        r#"(block.0 (host scale (box.f64 1.5) 2) (box.f64 (host :returns f64 scale 0.5 3i64)) (host repeat "ab" 2i32))"#,
        r#"(block.0 (box.f64 3.0) (box.f64 1.5) "abab")"#,
    );
    check_with(&hosts, "(try (host refuse) (with e 0))", "not today");
    check_with(&hosts, "(try (host quit 4) (with e 0))", "the program exited with status 4");
    check_with(&hosts, "(host scale 1 2)", "argument 1 of the host function must be a float");
}

#[test]
fn handles_outlast_calls_back_into_the_program() {
    let hosts = calling_back();
    check_with(
        &hosts,
        "(host both (fn (x) (block.1 x)) (block.0 (opaque.value 7)))",
        "(block.2 (block.0 7) (block.1 (block.0 7)) (block.1 (block.1 (block.0 7))))",
    );
    check_with(
        &hosts,
        "(try (host both (fn (x) (raise (block.1 x))) 7) (with e (block.0 e)))",
        "(block.0 (block.1 7))",
    );
    check_with(
        &hosts,
        "(letrec ((again (fn (x) (host call again x)))) (apply again 0))",
        "the limit of 1000 nested calls from host functions was passed",
    );
}

#[test]
fn the_apply_hook_makes_blocks_callable_and_keeps_tail_calls() {
    let mut hosts = Hosts::new();
    hosts.on_apply(|cx, callee| {
        let callable = cx.get(callee).shape() == Shape::Block;
        callable.then(|| Ok(Redirect::new(cx.field(callee, 0)?, [callee]))).transpose()
    });
    let object = "(block.0 (fn (self n acc) (if n (apply self (int.sub n 1) (block.0 n)) acc)))";
    check_with(&hosts, &format!("(apply {object} 200000 0)"), "(block.0 1)");
    check_with(&hosts, r#"(apply "text" 1)"#, "cannot call a byte string");
}

#[test]
fn stack_overflow_can_be_the_front_ends_exception() {
    let body = "(letrec ((deep (fn (n) (block.0 (apply deep n))))) (try (apply deep 0) (with e (block.1 e))))";
    check_with(&Hosts::new(), body, "stack overflow: the stack limit of 1048576 bytes was passed");
    let mut hosts = Hosts::new();
    hosts.on_stack_overflow(|cx| cx.new_bytes("too deep"));
    check_with(&hosts, body, r#"(block.1 "too deep")"#);
}

#[test]
fn the_overflow_hook_is_still_called_after_it_has_panicked() {
    for &engine in Engine::ALL {
        let (mut hosts, is_first) = (Hosts::new(), Cell::new(true));
        hosts.on_stack_overflow(move |cx| {
            assert!(!is_first.replace(false));
            cx.new_bytes("too deep")
        });
        let body = "(letrec ((deep (fn (n) (block.0 (apply deep n))))) (apply deep 0))";
        let (mut runtime, program) = start(engine, hosts, body);
        catch_unwind(AssertUnwindSafe(|| outcome(&mut runtime, &program))).unwrap_err();
        assert_eq!(outcome(&mut runtime, &program), r#"raise "too deep""#, "{engine:?}");
    }
}

#[test]
fn force_deep_follows_a_cycle_once() {
    for &engine in Engine::ALL {
        let body = "(letrec ((ring (block.0 (lazy (block.1 (lazy 1) (lazy (block.2 (lazy 2))))) (lazy ring)))) ring)";
        let mut runtime = engine.runtime(Hosts::new(), RuntimeOptions::new().gc_stress(true));
        runtime
            .run(&compile(&mut Sources::new(), unoptimised().target(engine.target()), body))
            .unwrap();
        runtime.enter(|cx| {
            let ring = cx.export("main").unwrap();
            assert_eq!(cx.get(ring).to_string(), "(block.0 <lazy> <lazy>)");
            cx.force_deep(ring).unwrap();
            assert_eq!(cx.get(cx.field(ring, 0).unwrap()).to_string(), "(block.1 1 (block.2 2))");
        });
    }
}

#[test]
fn a_panic_in_a_nested_call_leaves_the_runtime_whole() {
    let mut hosts = Hosts::new();
    hosts.leaf("panic", Effects::Writes, || -> i64 { std::panic::resume_unwind(Box::new(())) });
    hosts.heap("guard", Effects::Writes, |cx, [function]| {
        Ok(Handle::bool(
            catch_unwind(AssertUnwindSafe(|| cx.call_with(function, &[Handle::UNIT]))).is_err(),
        ))
    });
    let body = "(let ((kept (block.0 (opaque.value 1)))) (block.0 (host guard (fn (u) (block.0 (host panic)))) kept))";
    check_with(&hosts, body, "(block.0 1 (block.0 1))");
}

#[test]
fn a_panic_in_a_host_function_reaches_the_caller_of_run() {
    for &engine in Engine::ALL {
        let (mut hosts, is_first) = (Hosts::new(), Cell::new(true));
        hosts.leaf("once", Effects::Writes, move || -> i64 {
            if is_first.replace(false) { std::panic::resume_unwind(Box::new("payload")) } else { 5 }
        });
        let body = "(try (region (force (lazy (block.0 (host once))))) (with e e))";
        let (mut runtime, program) = start(engine, hosts, body);
        let panic = catch_unwind(AssertUnwindSafe(|| outcome(&mut runtime, &program))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"payload"), "{engine:?}");
        assert_eq!(outcome(&mut runtime, &program), "(block.0 5)", "{engine:?}");
    }
}
