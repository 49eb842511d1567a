//! Effect handlers, coroutines that Rust drives, and pausing on fuel.

use midspan::host::{Effects, Handle, Hosts, Progress, Statistics, Unwind};
use midspan::{Level, Options, Runtime, RuntimeOptions, Sources};

use crate::engines::Engine;
use crate::{check, check_with, compile, outcome, small_limits, start, unoptimised};

/// The functions for a result and for an exception, of a handler that passes both on.
const PLAIN: &str = "(fn (result) result) (fn (exception) (raise exception))";

/// `body` under a handler whose function for effects is `(fn (e k) PERFORMED)`.
fn under(body: &str, performed: &str) -> String {
    format!("(handle (fn (unused) {body}) {PLAIN} (fn (e k) {performed}))")
}

#[test]
fn a_handler_gets_the_result_the_exception_or_the_effect() {
    let handler = "(fn (r) (block.1 r)) (fn (x) (block.2 x)) (fn (e k) (block.3 e))";
    check(&format!("(handle (fn (u) 7) {handler})"), "(block.1 7)");
    check(&format!("(handle (fn (u) (raise 7)) {handler})"), "(block.2 7)");
    check(&format!("(handle (fn (u) (int.add 1 (perform 7))) {handler})"), "(block.3 7)");
}

#[test]
fn a_resumed_computation_stays_under_its_handler() {
    let body = "(int.add (perform 1) (perform 2))";
    check(&under(body, "(block.0 e (resume k (int.mul e 10)))"), "(block.0 1 (block.0 2 30))");
}

#[test]
fn a_new_handler_makes_a_shallow_one() {
    let second = format!("(rehandle k {PLAIN} (fn (e k) (block.2 (resume k 20))))");
    let body = "(int.add (perform 1) (perform 2))";
    check(&under(body, &format!("(block.1 (resume {second} 10))")), "(block.1 (block.2 30))");
}

#[test]
fn an_exception_is_resumed_inside_the_traps_of_the_perform() {
    let body = "(let ((:mut n 1))
                  (try (seq (set n 2) (perform 0) (set n 3)) (with x (block.0 n x))))";
    check(&under(body, "(resume_raise k 9)"), "(block.0 2 9)");
}

#[test]
fn an_exception_of_the_handler_does_not_enter_the_computation() {
    let body = "(try (perform 1) (with x -1))";
    check(&under(body, "(if (opaque.value e) (raise 5) (resume k 0))"), "raise 5");
}

#[test]
fn a_second_resume_and_an_unhandled_effect_can_be_caught() {
    let twice = "(block.0 (resume k 1) (try (resume k 2) (with x x)) (resume k 3 (fn (k) -1)))";
    check(&under("(perform 0)", twice), r#"(block.0 1 "continuation already resumed" -1)"#);
    check("(perform 0)", r#"raise "unhandled effect""#);
    check(&under("(try (perform 0) (with x (block.0 x)))", "(forward e k)"), {
        r#"(block.0 "unhandled effect")"#
    });
}

#[test]
fn a_forwarded_continuation_keeps_the_handlers_that_it_passed() {
    let inner = under("(block.0 (perform 1) (perform 0))", "(if e (forward e k) (resume k 10))");
    check(&under(&inner, "(block.1 (resume k 20))"), "(block.1 (block.0 20 10))");
}

#[test]
fn a_suspended_region_outlives_the_regions_of_its_handler() {
    let body = "(region (let ((mine (opaque.value (block.0 :local 1 2))))
                          (perform 0)
                          (int.add (field.0 mine) (field.1 mine))))";
    let text = format!(
        "(let ((k (region (opaque.value (block.0 :local 3)) {})))
           (region (opaque.value (block.0 :local 40 50 60 70 80)) (resume k 0)))",
        under(body, "k")
    );
    check(&text, "3");
}

#[test]
fn an_effect_does_not_cross_a_host_function() {
    let mut hosts = Hosts::new();
    hosts.heap("call", Effects::Writes, |cx, [function]| cx.call_with(function, &[Handle::UNIT]));
    let inside = under("(perform 2)", "(block.2 (resume k e))");
    let body = format!(
        "(block.0 (host call (fn (u) (perform 1 (fn (e) -1)))) (host call (fn (u) {inside})) (perform 3))"
    );
    let expected = "(block.1 (block.0 -1 (block.2 2) 3))";
    check_with(&hosts, &under(&body, "(block.1 (resume k e))"), expected);
}

#[test]
fn a_stack_under_a_handler_grows_up_to_the_limit() {
    let down = |depth: u32| {
        let body = format!(
            "(letrec ((down (fn (n) (if n (int.add 1 (apply down (int.sub n 1))) (perform 0)))))
               (apply down {depth}))"
        );
        under(&body, "(int.add 1 (resume k 0))")
    };
    check(&down(2000), "2001");
    let nests =
        format!("(letrec ((nest (fn (u) {}))) (apply nest 0))", under("(apply nest 0)", "0"));
    for &engine in Engine::ALL {
        for body in [&down(1_000_000), &nests] {
            let (mut runtime, program) = start(engine, Hosts::new(), body);
            let ending = outcome(&mut runtime, &program);
            assert!(ending.contains("stack limit"), "{engine:?}: {ending}");
        }
    }
}

#[test]
fn dropped_continuations_are_freed_and_kept_ones_count_toward_the_heap_limit() {
    let suspended = under("(int.add 1 (perform 0))", "k");
    let rounds =
        |keep| format!("(let ((:mut all 0)) (for i 1 to 300000 (set all {keep})) (is.int all))");
    for &engine in Engine::ALL {
        let (mut runtime, program) = start(engine, Hosts::new(), &rounds(suspended.clone()));
        assert_eq!(outcome(&mut runtime, &program), "0", "{engine:?}");
        let kept = rounds(format!("(block.0 {suspended} all)"));
        let (mut runtime, program) = start(engine, Hosts::new(), &kept);
        let ending = outcome(&mut runtime, &program);
        assert!(ending.contains("heap limit"), "{engine:?}: {ending}");
    }
}

#[test]
fn the_checked_vm_refuses_to_resume_what_is_no_continuation() {
    for value in ["1", "(block.0 0)", "(fn (x) x)"] {
        let (mut runtime, program) =
            start(Engine::Checked, Hosts::new(), &format!("(resume {value} 0)"));
        let ending = outcome(&mut runtime, &program);
        assert!(ending.starts_with("expected a continuation"), "{ending}");
    }
}

#[test]
fn rust_resumes_a_coroutine_once_with_a_value_or_an_exception() -> Result<(), Unwind> {
    let body = "(fn (u) (block.0 (perform 1) (try (perform 2) (with x (block.1 x)))))";
    for &engine in Engine::ALL {
        let (mut runtime, program) = start(engine, Hosts::new(), body);
        runtime.run(&program).unwrap();
        let first = runtime.enter(|cx| match cx.start(cx.export("main")?)? {
            Progress::Performed { effect, continuation } if cx.int(effect)? == 1 => {
                cx.root(continuation)
            }
            _ => panic!("{engine:?} does not perform 1"),
        })?;
        runtime.enter(|cx| {
            cx.collect_major()?;
            let first = cx.load(&first)?;
            let Progress::Performed { continuation, .. } = cx.resume(first, Handle::int(10))?
            else {
                panic!("{engine:?} does not perform again")
            };
            assert!(matches!(cx.resume(first, Handle::UNIT), Err(Unwind::Fault(_))));
            let Progress::Returned(result) = cx.resume_raising(continuation, Handle::int(20))?
            else {
                panic!("{engine:?} does not return")
            };
            assert_eq!(cx.get(result).to_string(), "(block.0 10 (block.1 20))");
            Ok::<_, Unwind>(())
        })?;
    }
    Ok(())
}

/// A runtime that has run the metered `body`, and then has no fuel.
fn metered(engine: Engine, level: Level, body: &str) -> Runtime {
    let options = Options::new().level(level).target(engine.target()).metered(true);
    let mut runtime = engine.runtime(Hosts::new(), RuntimeOptions::new());
    runtime.run(&compile(&mut Sources::new(), options, body)).unwrap();
    refuel(&mut runtime, 0);
    runtime
}

fn refuel(runtime: &mut Runtime, steps: u64) {
    let mut limits = small_limits();
    limits.fuel = Some(steps);
    runtime.set_limits(limits);
}

#[test]
fn a_coroutine_pauses_equally_often_on_every_engine() {
    let count = "(let ((:mut sum 0)) (for i 1 to 995 (set sum (int.add sum i))) sum)";
    let body = format!("(fn (u) {})", under(count, "0"));
    for (&engine, level) in Engine::ALL.iter().flat_map(|it| [(it, Level::O0), (it, Level::O2)]) {
        let mut runtime = metered(engine, level, &body);
        let (mut paused, mut pauses) = (None, 0);
        let result = loop {
            let result = runtime.enter(|cx| {
                let progress = match &paused {
                    None => cx.start(cx.export("main").unwrap()),
                    Some(paused) => cx.resume(cx.load(paused).unwrap(), Handle::UNIT),
                };
                match progress.unwrap() {
                    Progress::Paused(continuation) => paused = Some(cx.root(continuation).unwrap()),
                    Progress::Returned(result) => return Some(cx.int(result).unwrap()),
                    _ => panic!("the program performs nothing"),
                }
                None
            });
            match result {
                Some(result) => break result,
                None => pauses += 1,
            }
            refuel(&mut runtime, 100);
        };
        assert_eq!((result, pauses), (995 * 996 / 2, 10), "{engine:?}, {level:?}");
    }
}

#[test]
fn an_endless_call_that_is_no_coroutine_ends_with_its_fuel() {
    let recursion = "(letrec ((spin (fn (u) (apply spin u)))) spin)";
    for body in
        [recursion, "(fn (u) (while 1 0))", "(fn (u) (catch :rec (exit l) (with l () (exit l))))"]
    {
        for &engine in Engine::ALL {
            let mut runtime = metered(engine, Level::O2, body);
            refuel(&mut runtime, 1000);
            let ending =
                runtime.enter(|cx| cx.call_with(cx.export("main")?, &[Handle::UNIT]).map(drop));
            let ending = ending.unwrap_err().to_string();
            assert!(ending.contains("fuel limit of 1000 steps"), "{engine:?}: {ending}");
        }
    }
}

/// The statistics of a run of `body` on each engine.
fn statistics(body: &str) -> impl Iterator<Item = (Engine, Statistics)> {
    Engine::ALL.iter().map(move |&engine| {
        let program = compile(&mut Sources::new(), unoptimised().target(engine.target()), body);
        let mut runtime = engine.runtime(Hosts::new(), RuntimeOptions::new());
        runtime.run(&program).unwrap();
        (engine, runtime.statistics())
    })
}

#[test]
fn switching_to_and_from_a_deep_stack_causes_few_collections() {
    let deep = "(letrec ((down (fn (n) (if n (int.add (perform 0) (apply down (int.sub n 1))) 0))))
                  (apply down 200000))";
    let body = format!(
        "(let ((:mut deep {}) (:mut shallow {}))
           (while deep (set deep (resume deep 0)) (set shallow (resume shallow 0))))",
        under(deep, "k"),
        under("(while 1 (perform 0))", "k")
    );
    for (engine, Statistics { minor_collections, .. }) in statistics(&body) {
        assert!(minor_collections < 100, "{engine:?}: {minor_collections}");
    }
}

#[test]
fn regions_that_are_open_around_a_handler_are_collected() {
    let body = format!(
        "(for i 1 to 200000 (region (opaque.value (block.mut.0 :local i i i i i i i i i)) {}))",
        under("1", "0")
    );
    for (engine, statistics) in statistics(&body) {
        let is_on_the_heap = statistics.region_words == 0;
        assert!(is_on_the_heap || statistics.major_collections > 3, "{engine:?}: {statistics:?}");
    }
}

#[test]
fn a_suspended_stack_gives_back_the_room_that_it_no_longer_needs() {
    let body = format!(
        "(letrec ((down (fn (n) (if n (int.add 1 (opaque.value (apply down (int.sub n 1)))) 0))))
           (let ((:mut all 0) (:mut sum 0))
             (for i 1 to 200 (set all (block.0 {} all)))
             (while all (set sum (int.add sum (resume (field.0 all) 1))) (set all (field.1 all)))
             sum))",
        under("(int.add (apply down 10000) (int.add (perform 0) (apply down 10000)))", "k")
    );
    for &engine in Engine::ALL {
        let (mut runtime, program) = start(engine, Hosts::new(), &body);
        assert_eq!(outcome(&mut runtime, &program), "4000200", "{engine:?}");
    }
}

#[test]
fn a_perform_whose_handler_resumes_at_once_makes_no_continuation() {
    let sum = "(let ((:mut sum 0)) (for i 1 to 10000 (set sum (int.add sum (perform i)))) sum)";
    let inner = under(sum, "(if e (forward e k) 0)");
    let body = under(&inner, "(resume k (int.mul e 2))");
    for &engine in Engine::ALL {
        let [plain, optimised] = [Level::O0, Level::O2].map(|level| {
            let options = Options::new().level(level).target(engine.target());
            let program = compile(&mut Sources::new(), options, &body);
            let mut runtime = engine.runtime(Hosts::new(), RuntimeOptions::new());
            assert_eq!(outcome(&mut runtime, &program), "100010000", "{engine:?}");
            runtime.statistics().heap_words
        });
        assert!(plain >= 40_000 && optimised < 100, "{engine:?}: {plain} words, then {optimised}");
    }
}
