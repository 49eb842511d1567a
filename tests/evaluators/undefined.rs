//! Each kind of undefined behaviour, and each other way to end early, with its report.

use midspan::{Compiler, Evaluator, Limits, Options, Sources, Span, Stage};
use midspan_flambda::{Cont, Inlined, OriginInfo, Program};

use crate::{FORMS, hosts, report, run};

/// What `body` gives as Lambda, and as Flambda wherever that differs from the form before.
fn reports(body: &str) -> String {
    let mut reports = Vec::from(FORMS.map(|form| {
        (form, run(&mut Evaluator::new(hosts(), Limits::default()), form, "main", body))
    }));
    reports.dedup_by(|(_, later), (_, earlier)| later == earlier);
    let section = |(form, report): (Option<Stage>, String)| match form {
        None => format!("{report}\n"),
        Some(stage) => format!("--- from the stage {stage:?} on:\n{report}\n"),
    };
    reports.into_iter().map(section).collect()
}

fn flambda_report(text: &str) -> String {
    let mut sources = Sources::new();
    let file = sources.add("main.fl", text);
    let mut compiler = Compiler::new(Options::new());
    compiler.add_flambda(&sources, file).unwrap_or_else(|e| panic!("{}", e.render(&sources)));
    let mut evaluator = Evaluator::new(hosts(), Limits::default());
    report(&evaluator.run_flambda(&mut compiler, Stage::Flambda).unwrap_err(), &sources) + "\n"
}

macro_rules! snapshots {
    ($($name:ident, $report:ident: [$($program:expr,)+])+) => {$(
        #[test]
        fn $name() {
            let reports = [$($report($program)),+].join("\n");
            insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
                insta::assert_snapshot!(reports);
            });
        }
    )+};
}

snapshots! {
    shapes, reports: [
        "(letrec ((f (fn (x) (int.add 1 (apply f (field.0 x)))))) (tag (apply f (block.0 (block.0 0)))))",
        "(box.i64 (unbox.i64 (box.size 1i64)))",
        "(int.eq (block.0) 0)",
        "(array.set.either (floats.mut 1.0) 0 1)",
        "(for i 0 to \"ten\" 0)",
    ]
    numbers, reports: [
        "(field.2 (block.0 1 2))",
        "(array.get.value (block.0 1) -1)",
        "(bytes.get.u16 \"abc\" 2)",
        "(bytes.new -1)",
        "(box.i32 (i32.rem 1i32 0i32))",
    ]
    control, reports: [
        "(switch (opaque.value 3) (case 0..2 0) (case 4 1))",
        "(invalid \"never\")",
        "(letrec ((t (lazy (int.add 1 (force t))))) (tag (force t)))",
    ]
    calls, reports: [
        "(let ((call (fn (f) (apply f 1)))) (tag (apply call 2)))",
        "(apply (apply (fn (a (b f64)) a) 1) 2)",
        "(apply (fn :returns f64 (a) 1.0) 1 2)",
        "(apply (fn ((p (product value))) 0) 1)",
    ]
    mutation, reports: [
        "(set_field.0 (block.0 1) 2)",
        "(set_field.0 (const block.0 1) 2)",
        "(bytes.set.u8 \"abc\" 0 0)",
        "(array.set.f64 (floats 1.0) 0 2.0)",
        "(let ((r (block.mut.0 1))) (field.0 r) (set_field.0 r 2))",
        "(let ((r (floats.mut 1.0))) (array.set.f64 r 0 2.0) (box.f64 (array.get.f64 r 0)))",
        "(letrec ((a (block.0 (field.1 a) 2))) a)",
    ]
    closed_regions, reports: [
        "(field.0 (region (block.0 :local 1)))",
        "(try (region (raise (box.f64 :local 1.0))) (with e (host half e)))",
        "(catch (region (exit k (block.0 :local 1))) (with k (b) (tag b)))",
        "(region (apply :close-region (fn (b) (field.0 b)) (block.0 :local 1)))",
        "(let ((n (opaque.value 1))) (region (let ((f (fn :local (x) n))) (exclave (apply f 0)))))",
        "(region (block.0 :local 1))",
    ]
    escapes, reports: [
        "(region (tag (block.0 (block.0 :local 1))))",
        "(region (let ((r (block.mut.0 :local 0))) (region (set_field.0 r (block.0 :local 1)))))",
        "(region (let ((b (block.0 :local 1))) (fn (x) b)))",
        "(region (tag (force (lazy (block.0 :local 1)))))",
    ]
    hints, reports: [
        "(let ((n int (opaque.value \"one\"))) n)",
        "(apply (fn ((p (product value boxed.f64))) 0) (product 1 2))",
        "(tag (apply :returns int (fn (x) (block.0)) 0))",
        "(let ((g (fn (x) (block.0))) (f (fn :returns int (x) (apply g x)))) (tag (apply f 0)))",
    ]
    endings, reports: [
        "(let ((fail (fn (x) (raise (block.1 x \"why\"))))
      (inner (fn (x) (region (tag (apply fail x))))))
  (tag (apply inner 1)))",
        "(tag (host fail))",
        "(host exit 7)",
        "(tag (host identity 1))",
        "(tag (host half))",
        "(import other)",
    ]
    closures, flambda_report: [
        "unit main = @main
group &0 = @f
function @main () -> value {
k0:
  tail call @f[8](2)
}
function @f (value) -> value closure self {
k0(y):
  return self
}",
        "unit main = @main
group &0 = @f captures (value)
group &1 = @g captures (value)
function @main () -> value {
k0:
  g = closures &1(1)
  f = closures &0(1)
  tail call @f[f](g)
}
function @f (value) -> value closure self {
k0(y):
  x = slot.0 of @f(y)
  return x
}
function @g (value) -> value closure self {
k0(y):
  return y
}",
        "flambda 1 lowered
unit main = @main
function @main () -> value {
k0:
  f = record @f(1.5)
  x = word.value.0(f)
  return x
}
function @f (value) -> value closure self {
k0(y):
  return y
}",
    ]
}

#[test]
fn an_inlined_call_has_a_frame() {
    let mut sources = Sources::new();
    let text = "unit main = @main\nfunction @main () -> value {\nk0:\n  x = tag(1)\n  return x\n}";
    let file = sources.add("main.fl", text);
    let mut program = Program::new();
    midspan_flambda::parse(&sources, file, &mut program).unwrap();
    let (call, written) = (Span::new(file, 0..4), Span::new(file, 5..9));
    let callee = Some(program.name(&"inner".into()));
    let inlined = Some(Inlined { callee, call: program.origin(call) });
    let origin = program.add_origin(OriginInfo { span: written, inlined });
    let main = program.units[0].init;
    program[main][Cont::ENTRY].bindings[0].origin = origin;

    let ending = midspan_eval::Evaluator::new(hosts(), Limits::default()).run_flambda(&program);
    let Err(midspan::EvalError::Fault(fault)) = ending else { panic!("{ending:?}") };
    let frames = fault.backtrace().frames().iter().map(|it| (it.function.as_deref(), it.span));
    assert_eq!(Vec::from_iter(frames), [(Some("inner"), written), (Some("main"), call)]);
}
