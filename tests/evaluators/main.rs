//! The reference evaluators: what they report, what they link, and how they scale.

// This lets shared functions, and not only the tests, use `unwrap`.
#![cfg(test)]

mod limits;
mod linking;
mod undefined;

use midspan::host::{Effects, Fault, Hosts, Unwind};
use midspan::lambda::{self, Unit};
use midspan::{Compiler, EvalError, Evaluator, Level, Limits, Options, Runtime, Sources, Stage};

/// Lambda, and Flambda in each phase.
const FORMS: [Option<Stage>; 3] = [None, Some(Stage::Flambda), Some(Stage::Closures)];

fn hosts() -> Hosts {
    let mut hosts = Hosts::new();
    hosts.leaf("half", Effects::Pure, |number: f64| number / 2.0);
    hosts.leaf("shout", Effects::Reads, |text: &[u8]| text.to_ascii_uppercase());
    hosts.leaf("exit", Effects::Writes, |status: i32| Err::<(), _>(Unwind::Exit(status)));
    hosts.leaf("fail", Effects::Writes, || Err::<(), _>(Fault::new("the host says no")));
    hosts.heap("identity", Effects::Pure, |_, [value]| Ok(value));
    hosts
}

fn parse(sources: &mut Sources, name: &str, body: &str) -> Unit {
    let file = sources.add(format!("{name}.lam"), format!("(unit {name}\n{body})"));
    lambda::parse(sources, file).unwrap_or_else(|error| panic!("{}", error.render(sources)))
}

fn compiler(unit: &Unit) -> Compiler {
    let mut compiler = Compiler::new(Options::new().level(Level::O0).open(true));
    compiler.add(unit).unwrap();
    compiler
}

/// Runs `body` as the unit `name`, and gives its value or the report of what went wrong.
fn run(evaluator: &mut Evaluator, form: Option<Stage>, name: &str, body: &str) -> String {
    let mut sources = Sources::new();
    let unit = parse(&mut sources, name, body);
    let ending = match form {
        None => evaluator.run_lambda([&unit]),
        Some(stage) => evaluator.run_flambda(&mut compiler(&unit), stage),
    };
    ending.map_or_else(|error| report(&error, &sources), |()| evaluator.export(name).unwrap())
}

fn report(error: &EvalError, sources: &Sources) -> String {
    match error {
        EvalError::Link(diagnostic) => diagnostic.render(sources),
        EvalError::Raise { backtrace, .. } => backtrace.render(error, sources),
        EvalError::Fault(fault) => fault.render(sources),
        _ => error.to_string(),
    }
}

/// Asserts the first line of what `body` gives in each form.
#[track_caller]
fn assert_gives(hosts: &Hosts, limits: Limits, body: &str, expected: &str) {
    for form in FORMS {
        let text = run(&mut Evaluator::new(hosts.clone(), limits), form, "main", body);
        assert_eq!(text.lines().next(), Some(expected), "{form:?}: {body:.200}");
    }
}

#[test]
fn values_are_those_of_the_vm_and_read_the_same() {
    for body in [
        r#"(block.3 -1 "a\n\xff" (floats 1.5 nan) (box.i32 -2i32) (box.i64 3i64) (box.size 4i64))"#,
        "(let ((t (lazy (box.f64 -0.0))) (f (fn (a b) a))) (block.0 (lazy 1) t (force t) (apply f 1)))",
        "(letrec ((ring (block.0 1 ring ring))) ring)",
        "(let ((a (array.new.either 2 (box.f64 1.0)))) (array.set.either a 1 (box.f64 2.0))
           (block.0 a (array.get.either.mut a 1) (array.length a) (array.new.either 0 (box.f64 1.0))))",
        r#"(let ((b (bytes.new 6))) (bytes.set.i32 b 1 -2i32)
             (block.0 b (bytes.get.u16 b 0) (box.i32 (bytes.get.i32 b 1)) (bytes.order b "a")))"#,
        r#"(block.0 (host half 3.0) (box.f64 (host :returns f64 half (box.f64 1.0))) (host shout "a"))"#,
        "(apply (lazy (fn (a) (fn (b c) (block.0 a b c)))) 1 2 3)",
        "(let ((:mut n 0) (t (lazy (raise (block.mut.0 1)))))
           (for i 1 to 2 (try (force t) (with e (set n (block.0 n (same e (try (force t) (with e e))))))))
           n)",
        "(letrec ((a (block.0 (field.mut.0 b) 1)) (b (block.0 (field.1 a)))) (block.0 a b))",
        "(seq (region (block.0 :local 1)) (region (let ((a (block.0 :local 1)))
           (region (apply (apply (fn (x y) (field.0 (field.0 x))) (block.0 :local a)) 2)))))",
    ] {
        let mut runtime = Runtime::new(hosts());
        runtime.run(&compiler(&parse(&mut Sources::new(), "main", body)).compile().unwrap()).unwrap();
        let expected = runtime.enter(|cx| cx.export("main").map(|it| cx.get(it).to_string()));
        assert_gives(&hosts(), Limits::default(), body, &expected.unwrap());
    }
}
