//! What an evaluator keeps between runs, and what it cannot call.

use midspan::{Evaluator, Limits, Stage};

use crate::{FORMS, assert_gives, hosts, run};

#[test]
fn a_later_run_calls_an_earlier_one_even_after_a_fault() {
    let library = "(let ((divisor (block.mut.0 0)))
                     (block.0 (fn (n) (set_field.0 divisor n))
                              (lazy (int.div 84 (field.mut.0 divisor)))))";
    for form in FORMS {
        let mut evaluator = Evaluator::new(hosts(), Limits::default());
        let mut run = |name, body| run(&mut evaluator, form, name, body);
        assert_eq!(run("library", library), "(block.0 <function> <lazy>)");
        let failed = run("first", "(region (force (field.1 (import library))))");
        assert!(failed.starts_with("error: division by zero"), "{failed}");
        let retry = "(apply (field.0 (import library)) 2) (force (field.1 (import library)))";
        assert_eq!(run("second", retry), "42");
        assert_eq!(evaluator.export("first"), None);
    }
}

#[test]
fn units_of_the_two_irs_do_not_mix() {
    let mut evaluator = Evaluator::new(hosts(), Limits::default());
    assert_eq!(run(&mut evaluator, None, "library", "1"), "1");
    let refusal = run(&mut evaluator, Some(Stage::Flambda), "main", "(import library)");
    assert!(refusal.contains("it was evaluated in the other IR"), "{refusal}");
}

#[test]
fn a_hook_that_would_be_asked_is_named() {
    let mut hosts = hosts();
    hosts.on_apply(|_, _| Ok(None)).on_stack_overflow(|cx| cx.export("main"));
    let mut limits = Limits::default();
    limits.stack = 1 << 16;
    let endless = "(letrec ((f (fn (x) (tag (apply f x))))) (apply f 0))";
    for (body, hook) in [("(apply 1 2)", "apply"), (endless, "stack overflow")] {
        let message = format!("the evaluator cannot call the {hook} hook");
        let expected = format!("error: {message}, which needs the runtime's heap");
        assert_gives(&hosts, limits, body, &expected);
    }
}
