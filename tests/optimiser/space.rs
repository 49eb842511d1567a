//! No optimisation keeps an object alive longer than unoptimised code does.

use std::rc::Rc;

use midspan::host::{Context, Effects, Handle};
use midspan::{Level, Options, RuntimeOptions, Sources, Stage};

use crate::engines::Engine;
use crate::{compiler, compiler_with, hosts};

/// How many results of `(host object)` are alive at each `(host probe)` of `body`.
fn alive(engine: Engine, level: Level, body: &str) -> Vec<usize> {
    let (mut hosts, token) = (hosts(), Rc::new(()));
    let (counted, counts) = (Rc::downgrade(&token), Rc::new(std::cell::RefCell::new(Vec::new())));
    hosts.heap("object", Effects::Writes, move |cx: &mut Context, []: [Handle; 0]| {
        cx.new_object(Rc::clone(&token))
    });
    let log = Rc::clone(&counts);
    hosts.function("probe", Effects::Writes, move |cx: &mut Context| {
        cx.collect_major().map(|()| log.borrow_mut().push(counted.strong_count() - 1))
    });
    let options = Options::new().level(level).target(engine.target());
    let program = compiler_with(&mut Sources::new(), options, body).compile().unwrap();
    engine.runtime(hosts, RuntimeOptions::new()).run(&program).unwrap();
    counts.take()
}

#[track_caller]
fn assert_alive(body: &str, expected: &[usize]) {
    for &engine in Engine::ALL {
        for level in [Level::O0, Level::O2] {
            assert_eq!(alive(engine, level, body), expected, "{engine:?} at {level:?}");
        }
    }
}

#[track_caller]
fn assert_all_static(body: &str) {
    let output = compiler(&mut Sources::new(), Level::O2, body).emit(Stage::Simplified).unwrap();
    assert!(!output.contains("closures"), "{output}");
}

#[test]
fn a_captured_local_of_the_top_level_dies() {
    let phrase = "(let ((a (host object))) (apply (opaque.value (fn (u) (host probe) a)) 0))";
    assert_alive(&format!("(seq {phrase} {phrase} (host probe))"), &[1, 1, 0]);
}

#[test]
fn an_argument_of_a_partial_application_at_the_top_level_dies() {
    assert_alive(
        "(let ((first (fn :inline never (a b) (opaque.value a))))
           (apply (opaque.value (apply first (host object))) 0)
           (host probe))",
        &[0],
    );
}

#[test]
fn a_capture_dies_during_the_last_call_of_its_closure() {
    assert_alive(
        "(let ((a (host object)) (f (fn :inline never (u) (opaque.value a) (host probe) 0))) (apply f 0) 0)",
        &[0],
    );
}

#[test]
fn the_part_of_a_functor_that_is_not_exported_dies() {
    assert_alive(
        "(let ((make (fn (u) (let ((a (host object)) (b (host object))) (block.0 (fn (x) a) (fn (x) b)))))
               (module (apply make 0))
               (kept (field.0 module)))
           (apply (opaque.value (field.1 module)) 0)
           (host probe)
           kept)",
        &[1],
    );
}

#[test]
fn what_only_one_branch_exports_dies_in_the_other() {
    assert_alive(
        "(let ((a (host object)) (f (opaque.value (fn (x) a))))
           (if (opaque.value 0) (fn (x) a) (seq (host probe) 0)))",
        &[0],
    );
}

#[test]
fn the_first_contents_of_an_exported_mutable_block_die() {
    assert_alive(
        "(let ((a (host object)) (f (opaque.value (fn (x) a))) (cell (block.mut.0 a)))
           (set_field.0 cell 0)
           (host probe)
           cell)",
        &[0],
    );
}

#[test]
fn a_test_does_not_hold_its_operand_over_a_call() {
    assert_alive(
        "(let ((is_none (same (host object) 0))) (host probe) (if is_none (opaque.value 1) 2))",
        &[0],
    );
}

#[test]
fn a_function_is_static_if_the_export_holds_what_it_captures() {
    let table = "(table (block.mut.0 0 0))";
    assert_all_static(&format!(
        "(let ({table}) (block.0 (fn (x) (block.0 (field.mut.0 table) x))))"
    ));
    assert_all_static(&format!(
        "(let ({table}) (opaque.value (fn (x) (block.0 (field.mut.0 table) x))) (block.0 table))"
    ));
    assert_all_static(&format!(
        "(let ((make (fn (u) (let ({table} (get (fn (x) (block.0 (field.mut.0 table) x)))) (block.0 get u))))
               (get (field.0 (apply make 0)))
               (module (block.0 get)))
           (fn (x) (block.0 (opaque.value (field.0 module)) x)))"
    ));
}

#[test]
fn a_function_is_static_if_it_captures_only_ints() {
    assert_all_static("(let ((n (int.add (opaque.value 1) 1))) (opaque.value (fn (x) n)) 0)");
}
