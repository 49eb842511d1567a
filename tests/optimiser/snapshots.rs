//! One snapshot for each thing that the optimiser does. An exported function keeps its operands unknown.

use midspan::host::Unwind;
use midspan::{Level, RunError, Runtime, Sources, Stage};

use crate::{compiler, hosts};

macro_rules! snapshots {
    ($($name:ident: $body:expr,)+) => {$(
        #[test]
        fn $name() {
            let output = compiler(&mut Sources::new(), Level::O2, $body).emit(Stage::Simplified).unwrap();
            insta::assert_snapshot!(format!("{}\n---\n{output}", $body));
        }
    )+};
}

snapshots! {
    constants_and_switches: "(switch (tag (block.3 (int.mul 6 7))) (case 3 (block.0 1 (box.f64 2.0))) (default 0))",
    common_subexpressions: "(fn (a) (block.0 (field.mut.0 a) (field.mut.0 a) (set_field.1 a 5) (field.mut.0 a) (field.mut.1 a)))",
    threading: "(fn (a b) (let ((option (if a (block.0 b) 0))) (if option (field.0 option) -1)))",
    over_application: "(let ((add (fn (a) (fn (b) (int.add a b))))) (fn (x) (apply add x 1)))",
    invariant_parameter: "(letrec ((last (fn (fallback list) (if list (apply last fallback (field.1 list)) fallback)))) last)",
    local_raise: "(fn (a) (try (if a (raise (block.0 a)) 1) (with e (field.0 e))))",
    unused_region: "(fn (f a) (region (apply f (field.0 (block.0 :local a)))))",
    unused_host_call: "(fn (a) (host twice a) a)",
    top_level_value: "(let ((counter (block.mut.0 0)) (unused (fn (x) (block.0 x counter)))) (fn (x) (set_field.0 counter x)))",
    specialisation: "(letrec ((map (fn (f list) (if list (block.0 (apply f (field.0 list)) (apply map f (field.1 list))) 0))))
  (fn (n list) (apply map (fn (x) (int.add x n)) list)))",
}

#[test]
fn each_decision_is_reported_with_its_reason() {
    let body = "
(letrec ((small (fn (x) (int.add x 1)))
         (never (fn :inline never (x) x))
         (depth (fn (f x) (if x (block.0 (apply depth f (apply f x))) 0))))
  (fn :name caller (x) (block.0 (apply small x) (apply never x) (apply depth small x))))";
    let mut sources = Sources::new();
    let mut compiler = compiler(&mut sources, Level::O2, body);
    compiler.check().unwrap();
    let lines = compiler
        .decisions()
        .iter()
        .map(|it| format!("{}: {it}", sources.locate(it.span()).unwrap()));
    insta::assert_snapshot!(format!("{body}\n---\n{}", lines.collect::<Vec<_>>().join("\n")));

    let inlined = compiler.decisions().iter().find(|it| it.reason().is_inlined()).unwrap();
    assert_eq!((inlined.caller(), inlined.callee()), (Some("caller"), Some("small")));
}

#[test]
fn a_partial_application_may_hold_a_local_value() {
    let body = "(let ((first (fn (a b) (field.mut.0 a))))
                  (region (apply (opaque.value (apply first (block.mut.0 :local 7))) 0)))";
    for stage in [Stage::Simplified, Stage::Closures] {
        let mut evaluator = midspan::Evaluator::new(hosts(), Default::default());
        evaluator.run_flambda(&mut compiler(&mut Sources::new(), Level::O2, body), stage).unwrap();
        assert_eq!(evaluator.export("main").unwrap(), "7");
    }
}

#[test]
fn a_backtrace_names_inlined_functions() {
    let body = "(let ((first (fn (x) (field.0 x))) (second (fn (x) (int.add 1 (apply first x)))))
                  (block.0 (apply second (opaque.value 0))))";
    let mut compiler = compiler(&mut Sources::new(), Level::O2, body);
    assert!(!compiler.emit(Stage::Simplified).unwrap().contains("call"));
    let Err(RunError::Unwind(Unwind::Fault(fault))) =
        Runtime::new(hosts()).run(&compiler.compile().unwrap())
    else {
        panic!()
    };
    let names: Vec<_> =
        fault.backtrace().frames().iter().map(|frame| frame.function.as_deref().unwrap()).collect();
    assert_eq!(names, ["first", "second", "main"]);
}
