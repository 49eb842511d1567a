//! Undefined behaviour on the checked engines, and limits and backtraces on every engine.

use midspan::host::{Hosts, Unwind};
use midspan::{RunError, Runtime, RuntimeOptions, Sources};

use crate::engines::Engine;
use crate::{compile, outcome, small_limits, start, unoptimised};

#[test]
fn each_wrong_operation_is_a_fault_that_leaves_the_runtime_usable() {
    wrong_operations_on(Engine::Checked);
    #[cfg(all(feature = "native", target_os = "linux"))]
    wrong_operations_on(Engine::CheckedNative);
}

fn wrong_operations_on(engine: Engine) {
    let mut runtime = engine.runtime(Hosts::new(), RuntimeOptions::new().limits(small_limits()));
    for (body, fault) in [
        ("(keys.find (block.0) 1)", "expected a byte string, found a block"),
        ("(apply :spread (fn (x) x) 1)", "expected a block, found an int"),
        ("(apply :spread (fn (x) x) (array.new.value 1025 0))", "too many arguments for one call"),
        ("(box.i32 (i32.udiv 1i32 0i32))", "division by zero"),
        ("(bytes.get.u32 \"ab\" 0)", "index 0 is out of bounds for length 2"),
        // Neither a wrong hint nor a closed region leaves a pointer that the collector misses.
        ("(let ((x int (block.0 (opaque.value 7)))) (array.new.value 900000 0) (field.0 x))", "7"),
        (
            "(let ((x (region (block.0 :local (opaque.value 7))))) (region (block.0 :local 8 (opaque.value 8))) (field.0 x))",
            "7",
        ),
        ("(field.0 1)", "expected a block, found an int"),
        ("(field.2 (block.0 1 2))", "index 2 is out of bounds for length 2"),
        ("(field.4294967295 (block.0))", "index 4294967295 is out of bounds for length 0"),
        ("(field.0 (fn (x) x))", "expected a block, found a function"),
        ("(set_field.0 (floats.mut 1.0) 0)", "expected a block, found a float array"),
        (
            "(array.get.value (block.0 1) (opaque.value -1))",
            "index -1 is out of bounds for length 1",
        ),
        ("(array.set.either (floats.mut 1.0) 0 1)", "expected a boxed float, found an int"),
        ("(array.length \"s\")", "expected a block, found a byte string"),
        ("(array.new.value -1 0)", "cannot allocate an object of length -1"),
        ("(bytes.get.u16 \"abc\" 2)", "index 2 is out of bounds for length 3"),
        ("(bytes.set.u8 (bytes.new 1) 0 \"s\")", "expected an int, found a byte string"),
        ("(int.add 1 (block.0))", "expected an int, found a block"),
        ("(box.i64 (i64.shl 1i64 (block.0)))", "expected an int, found a block"),
        ("(int.rem 1 0)", "division by zero"),
        ("(box.f64 (unbox.f64 (box.i64 1i64)))", "expected a boxed float, found a boxed i64"),
        ("(tag (lazy 1))", "expected a block, found a lazy value"),
        ("(switch (opaque.value 3) (case 1 0) (case 2 0))", "no case of the switch matches"),
        ("(apply 1 2)", "cannot call an int"),
        (
            "(apply (opaque.value (fn ((x f64)) 0)) 1)",
            "a function of signature (f64) -> value was called as (value) -> value",
        ),
        ("(invalid \"not here\")", "not here"),
        (
            "(bytes.new 4611686018427387903)",
            "the heap limit of 16777216 bytes was passed; `Limits::heap` sets it",
        ),
        (
            "(let ((:mut list 0)) (while 1 (set list (block.0 list))))",
            "the heap limit of 16777216 bytes was passed; `Limits::heap` sets it",
        ),
        ("(let ((:mut list 0)) (for i 1 to 500000 (set list (block.0 list))) 0)", "0"),
    ] {
        let program = compile(
            &mut Sources::new(),
            unoptimised().target(engine.target()),
            &format!("(try {body} (with e e))"),
        );
        assert_eq!(outcome(&mut runtime, &program), fault, "{engine:?}: {body}");
    }
}

#[test]
fn a_limit_leaves_the_runtime_usable() {
    let heap = "the heap limit of 16777216 bytes was passed; `Limits::heap` sets it";
    for &engine in Engine::ALL {
        let (mut runtime, good) = start(engine, Hosts::new(), "(block.0 (opaque.value 1))");
        for (body, fault) in [
            ("(bytes.new 4611686018427387903)", heap),
            ("(let ((:mut list 0)) (while 1 (set list (block.0 list))))", heap),
            (
                "(letrec ((deep (fn (n) (region (block.0 (apply deep n)))))) (apply deep 0))",
                "stack overflow: the stack limit of 1048576 bytes was passed",
            ),
        ] {
            let (options, body) = (unoptimised(), format!("(try {body} (with e e))"));
            let program = compile(&mut Sources::new(), options.target(engine.target()), &body);
            assert_eq!(outcome(&mut runtime, &program), fault, "{engine:?}: {body}");
            assert_eq!(outcome(&mut runtime, &good), "(block.0 1)", "{engine:?}: {body}");
        }
    }
}

#[test]
fn a_local_object_that_escapes_is_harmless() {
    let body = "(let ((a (region (block.0 :local 1 2))) (b (region (floats :local 1.5 2.5)))) (block.0 a b))";
    let program = compile(&mut Sources::new(), unoptimised(), body);
    assert_eq!(
        outcome(&mut Runtime::new(Hosts::new()), &program),
        "(block.0 (block.0 1 2) (floats 1.5 2.5))"
    );
}

#[test]
fn a_thunk_that_ran_out_of_fuel_can_be_forced_again() {
    let body = "(lazy (let ((:mut sum int 0)) (for i 1 to 1000 (set sum (int.add sum i))) sum))";
    let mut runtime = Runtime::new(Hosts::new());
    runtime.run(&compile(&mut Sources::new(), unoptimised(), body)).unwrap();
    let mut force_with = |fuel| {
        let mut limits = small_limits();
        limits.fuel = Some(fuel);
        runtime.set_limits(limits);
        runtime.enter(|cx| {
            let result = cx.force(cx.export("main")?)?;
            cx.int(result)
        })
    };
    for fuel in 0..20 {
        assert_eq!(
            force_with(fuel).unwrap_err().to_string(),
            format!("the fuel limit of {fuel} steps was passed")
        );
    }
    assert_eq!(force_with(100_000).unwrap(), 500_500);
}

/// The program above the report of how it ends.
fn report(body: &str) -> String {
    report_on(Engine::Checked, body)
}

/// Likewise, for a well-behaved program, whose report is the same on every engine.
fn common_report(body: &str) -> String {
    let expected = report(body);
    for &engine in Engine::ALL {
        assert_eq!(report_on(engine, body), expected, "{engine:?}");
    }
    expected
}

fn report_on(engine: Engine, body: &str) -> String {
    let mut sources = Sources::new();
    let program = compile(&mut sources, unoptimised().target(engine.target()), body);
    let report = match engine.runtime(Hosts::new(), RuntimeOptions::new()).run(&program) {
        Err(RunError::Unwind(Unwind::Fault(fault))) => fault.render(&sources),
        Err(RunError::Unwind(Unwind::Raise(raised))) => {
            raised.backtrace().render("uncaught", &sources)
        }
        other => panic!("{other:?}"),
    };
    format!("{body}\n---\n{report}")
}

#[test]
fn a_fault_has_a_backtrace() {
    insta::assert_snapshot!(report(
        "
(letrec ((last (fn (list) (int.add 1 (apply last (field.0 list))))))
  (block.0 (apply last (block.0 (block.0 (block.0 0))))))"
    ));
}

#[test]
fn a_fault_in_a_tail_call_names_the_call() {
    insta::assert_snapshot!(report(
        "
(let ((call (fn (f) (apply f 1))))
  (block.0 (apply call 2)))"
    ));
}

#[test]
fn a_backtrace_passes_through_regions_thunks_and_handlers_that_reraise() {
    insta::assert_snapshot!(common_report(
        "
(let ((fail (fn (x) (raise x)))
      (inner (fn (x) (region (block.0 (apply fail x)))))
      (later (lazy (block.0 (apply inner 1))))
      (outer (fn (x) (try (force later) (with e (if x (raise e) 0))))))
  (block.0 (apply outer 1)))"
    ));
}

#[test]
fn an_exception_that_is_raised_again_never_gets_the_frames_of_another() {
    let body =
        "(letrec ((first (fn (x) (raise (block.0 x)))) (second (fn (x) (raise (block.1 x)))))
                  (try (apply first 1)
                       (with e (try (apply second 2) (with z 0))
                               (for i 0 to 100000 (opaque.value (block.0 i i)))
                               (raise e))))";
    for &engine in Engine::ALL {
        let (mut runtime, program) = start(engine, Hosts::new(), body);
        let Err(RunError::Unwind(Unwind::Raise(exception))) = runtime.run(&program) else {
            panic!("nothing was raised on {engine:?}");
        };
        let names: Vec<_> =
            exception.backtrace().frames().iter().map(|it| it.function.as_deref()).collect();
        assert_eq!(names, [Some("main")], "{engine:?}");
    }
}

#[test]
fn an_exception_that_never_left_its_function_starts_a_backtrace_of_its_own() {
    let report = common_report(
        "(let ((deep (fn (n) (raise n))) (f (fn (n) (try (raise n) (with e (raise e))))))
           (try (apply deep 5) (with e 0))
           (block.0 (apply f 5)))",
    );
    assert!(report.contains("  in f at") && !report.contains("  in deep"), "{report}");
}

#[test]
fn the_frames_of_stubs_do_not_crowd_out_those_of_the_program() {
    let report = common_report(
        "(letrec ((f (fn (n) (if n (block.0 (apply (lazy (apply f (int.sub n 1))) 1)) (raise 5)))))
           (block.0 (apply f 30)))",
    );
    assert!(report.contains("(30 times)\n  in main"), "{report}");
}
