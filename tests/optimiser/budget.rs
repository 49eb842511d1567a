//! Programs that invite endless inlining or specialisation give output of a modest size.

use midspan::{Level, Sources, Stage};

use crate::compiler;

#[track_caller]
fn assert_bounded(body: &str) {
    let lines = compiler(&mut Sources::new(), Level::O2, body)
        .emit(Stage::Simplified)
        .unwrap()
        .lines()
        .count();
    assert!(lines < 200_000, "{lines} lines");
}

#[test]
fn self_application() {
    assert_bounded(
        "(let ((w (fn :inline always (f) (block.0 (apply f f) (apply f f))))) (apply w w))",
    );
}

#[test]
fn a_function_that_passes_itself_ever_larger_closures() {
    assert_bounded(
        "(letrec ((f (fn (k) (block.0 (apply k 0) (apply g (fn (x) (apply k (apply k x)))))))
                  (g (fn (k) (block.0 (apply f (fn (x) (apply k x))) (apply f (fn (x) (block.0 (apply k x))))))))
           (apply f (fn (x) x)))",
    );
}

#[test]
fn a_tower_of_doublings() {
    let levels: String =
        (0..60).map(|_| "(f (fn :inline always (x) (apply f (apply f x))))").collect();
    assert_bounded(&format!("(let ((f (fn (x) (opaque.value x))) {levels}) f)"));
}

#[test]
fn a_tower_of_functors() {
    let levels: String = (0..60).map(|_| "(make (fn (f) (apply make (apply make f))))").collect();
    assert_bounded(&format!(
        "(let ((make (fn (f) (fn (x) (apply f (apply f x))))) {levels}) (apply make (fn (x) (opaque.value x))))"
    ));
}

#[test]
fn a_closure_that_makes_itself_with_new_constants() {
    assert_bounded(
        "(letrec ((from (fn (n) (block.0 n (fn (u) (apply from (int.add n 1))))))) (apply from 0))",
    );
}
