//! The choice of a representation for each closure that the optimiser leaves.

use midspan::{Level, Sources, Stage};

use crate::compiler;

/// The program, above the choices and the lowered Flambda.
fn lowered(body: &str) -> String {
    let mut compiler = compiler(&mut Sources::new(), Level::O2, body);
    let output = compiler.emit(Stage::Closures).unwrap();
    let choices: String = compiler.choices().iter().map(|choice| format!("{choice}\n")).collect();
    format!("{body}\n---\n{choices}---\n{output}")
}

#[test]
fn a_recursive_group_takes_its_captures_as_arguments() {
    insta::assert_snapshot!(lowered(
        "(fn (a b) (letrec ((even (fn :inline never (n) (if n (apply odd (int.sub n 1)) a)))
                   (odd (fn :inline never (n) (if n (apply even (int.sub n 1)) b))))
  (apply even 9)))"
    ));
}

#[test]
fn a_closure_inside_a_closure_is_unboxed_too() {
    insta::assert_snapshot!(lowered(
        "(fn (a) (let ((inner (fn :inline never (x) (int.add a x)))
              (outer (fn :inline never (x) (apply inner x))))
  (apply outer 1)))"
    ));
}

#[test]
fn one_captured_word_is_passed_to_a_function_that_only_calls_it() {
    insta::assert_snapshot!(lowered(
        "(letrec ((map (fn (f list) (if list (block.0 (apply f (field.0 list)) (apply map f (field.1 list))) 0))))
  (fn (n list) (apply map (fn :name shift :inline never (x) (int.add x n)) list)))"
    ));
}

#[test]
fn a_choice_tells_whether_the_closure_is_allocated() {
    let body = "(fn :name outer (a) (fn :name inner (x) (int.add a x)))";
    let mut compiler = compiler(&mut Sources::new(), Level::O2, body);
    compiler.check().unwrap();
    let choices = compiler.choices().iter().map(|it| (it.name(), it.representation().is_boxed()));
    assert_eq!(Vec::from_iter(choices), [(Some("outer"), false), (Some("inner"), true)]);
}
