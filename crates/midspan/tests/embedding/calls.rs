//! Currying, tail calls and thunks. `opaque` keeps each callee unknown.

use midspan::host::Hosts;
use midspan::{Limits, RuntimeOptions, Sources};

use crate::engines::Engine;
use crate::{check, check_under, compile, outcome, unoptimised, words};

#[test]
fn every_split_of_a_call_gives_the_same_result() {
    for arity in [2, 3, 5, 16, 17, 20] {
        let params = words(arity, |i| format!("x{i}"));
        let function = format!("(opaque.value (fn ({params}) (block.0 {params})))");
        let expected = format!("(block.0 {})", words(arity, |i| format!("(block.1 {i})")));
        for split in [1, arity / 2, arity - 1] {
            let first = words(split, |i| format!("(block.1 (opaque.value {i}))"));
            let rest = words(arity - split, |i| format!("(block.1 (opaque.value {}))", split + i));
            check(&format!("(apply (opaque.value (apply {function} {first})) {rest})"), &expected);
            let (outer, inner) = (
                words(split, |i| format!("x{i}")),
                words(arity - split, |i| format!("x{}", split + i)),
            );
            let staged = format!(
                "(opaque.value (fn ({outer}) (opaque.value (fn ({inner}) (block.0 {params})))))"
            );
            check(&format!("(apply {staged} {first} {rest})"), &expected);
        }
    }
}

#[test]
fn unboxed_arguments_survive_partial_and_over_application() {
    let function = "(opaque.value (fn ((a f64) (u (product)) (p (product value i32)))
        (opaque.value (fn :returns (product f64 value) ((b f64) c)
          (product (f64.add a b) (block.0 (project 0 p) (box.i32 (project 1 p)) c))))))";
    let show = "(block.0 (box.f64 (project 0 r)) (project 1 r))";
    let expected = r#"(block.0 (box.f64 4.0) (block.0 (block.3 1) (box.i32 -7) "c"))"#;
    let pair = "(product (block.3 (opaque.value 1)) -7i32)";
    for call in [
        format!(r#"(apply :returns (product f64 value) {function} 1.5 (product) {pair} 2.5 "c")"#),
        format!(
            r#"(apply :returns (product f64 value) (apply (apply {function} 1.5) (product)) {pair} 2.5 "c")"#
        ),
        format!(
            r#"(apply :returns (product f64 value) (apply {function} 1.5 (product) {pair} 2.5) "c")"#
        ),
    ] {
        check(&format!("(let ((r (product f64 value) {call})) {show})"), expected);
    }
}

#[test]
fn tail_calls_take_no_stack() {
    let run = |bindings: &str| check(&format!("(letrec ({bindings}) (apply even 200001))"), "0");
    run(
        "(even (fn (n) (if n (apply odd (int.sub n 1)) 1))) (odd (fn (n) (if n (apply even (int.sub n 1)) 0)))",
    );
    run("(even (fn (n) (if n (apply (opaque.value odd) (int.sub n 1) 1 2 3 4 5) 1)))
         (odd (fn (n a b c d e) (if n (apply (opaque.value even) (int.sub n 1)) 0)))");
    // Over-applied, and through a partial application.
    run("(even (fn (n) (if n (apply (opaque.value odd) 0 (int.sub n 1)) 1)))
         (odd (fn (u) (opaque.value (fn (n) (if n (apply (apply (opaque.value step) u) n) 0)))))
         (step (fn (u n) (apply even (int.sub n 1))))");
    // Through a thunk that gives the callee.
    run(
        "(callee (lazy even)) (even (fn (n) (if (int.lt n 2) (int.sub 1 n) (apply callee (int.sub n 2)))))",
    );
}

#[test]
fn a_thunk_keeps_its_value_or_its_exception() {
    check(
        "(let ((runs (block.mut.0 0))
               (count (fn (u) (set_field.0 runs (int.add (field.mut.0 runs) 1))))
               (good (lazy (apply count 0) (block.0 (field.mut.0 runs))))
               (bad (lazy (apply count 0) (raise (block.1 (field.mut.0 runs))))))
           (block.0 (force good) (try (force bad) (with e e)) (force good) (try (force bad) (with e e))
                    (field.mut.0 runs) (force 5)))",
        "(block.0 (block.0 1) (block.1 2) (block.0 1) (block.1 2) 2 5)",
    );
    check("(letrec ((loop (lazy (force loop)))) (force loop))", "a lazy value depends on itself");
}

#[test]
fn old_objects_keep_the_young_ones_stored_in_them() {
    check(
        "(let ((table (array.new.value 5000 (block.0 (opaque.value 0)))) (:mut sum int 0))
           (for round 1 to 20
             (for i 0 to 4999 (array.set.value table i (block.0 (int.add i round)))))
           (for i 0 to 4999 (set sum (int.add sum (field.0 (array.get.value.mut table i)))))
           sum)",
        &(4999 * 5000 / 2 + 20 * 5000).to_string(),
    );
}

#[test]
fn more_variables_than_a_short_register_can_name_stay_live() {
    let count = 66_000;
    let bindings = words(count, |i| format!("(x{i} (opaque.value (block.0 {i})))"));
    let sum = words(count, |i| format!("(set sum (int.add sum (apply first x{i})))"));
    let first = "(first (opaque.value (fn (b) (field.0 (opaque.value (block.0 (field.0 b)))))))";
    check_under(
        Limits::default(),
        &Hosts::new(),
        &format!("(let ({first} {bindings} (:mut sum int 0)) {sum} sum)"),
        &(count * (count - 1) / 2).to_string(),
    );
}

#[test]
fn a_dead_pointer_into_a_large_closed_region_is_never_followed() {
    let body = "(region (let ((:mut local 0))
        (for i 1 to 3000000 (set local (block.0 :local local i)))
        (if (opaque.value 1)
            (exclave (let ((:mut list 0)) (for i 1 to 3000000 (set list (block.0 list i))) (field.1 list)))
            (field.1 local))))";
    for &engine in Engine::ALL.iter().filter(|engine| engine.is_trusting()) {
        let program = compile(&mut Sources::new(), unoptimised().target(engine.target()), body);
        let mut runtime = engine.runtime(Hosts::new(), RuntimeOptions::new());
        assert_eq!(outcome(&mut runtime, &program), "3000000", "{engine:?}");
    }
}

#[test]
fn constant_arguments_survive_a_call_that_grows_the_stack() {
    for callee in ["f", "(opaque.value f)"] {
        let recursion = format!("(int.add k (apply {callee} (int.sub n 1) 7))");
        check(&format!("(letrec ((f (fn (n k) (if n {recursion} 0)))) (apply f 3000 1))"), "20994");
    }
}
