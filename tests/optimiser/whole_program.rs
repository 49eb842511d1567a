//! The passes that need the whole program, the ranges of ints, and inferred regions.

use midspan::{Level, Options, RuntimeOptions, Sources, Stage};

use crate::engines::Engine;
use crate::{compiler, compiler_with, hosts, run};

/// What the optimiser makes of a program.
struct Optimised {
    code: String,
    report: Vec<String>,
    used: Vec<&'static str>,
}

/// Optimises `body`, having checked that it gives `expected` at both levels on every engine.
#[track_caller]
fn optimise(body: &str, expected: &str) -> Optimised {
    for &engine in Engine::ALL {
        for level in [Level::O0, Level::O2] {
            assert_eq!(run(engine, level, body).0, expected, "{engine:?} at {level:?}");
        }
    }
    let mut compiler = compiler(&mut Sources::new(), Level::O2, body);
    let code = compiler.emit(Stage::Closures).unwrap();
    let decisions = compiler.decisions().iter().map(ToString::to_string);
    let report = decisions.chain(compiler.choices().iter().map(ToString::to_string)).collect();
    let used = compiler.transformations().filter(|it| it.1 > 0).map(|it| it.0).collect();
    Optimised { code, report, used }
}

impl Optimised {
    #[track_caller]
    fn uses(&self, transformation: &str) -> &Self {
        assert!(self.used.contains(&transformation), "{:?}\n{}", self.used, self.code);
        self
    }

    #[track_caller]
    fn has(&self, text: &str, count: usize) -> &Self {
        assert_eq!(self.code.matches(text).count(), count, "`{text}` in\n{}", self.code);
        self
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert!(self.report.iter().any(|line| line.contains(words)), "{:#?}", self.report);
        self
    }
}

/// A program that folds a list of `functions` over 1.
fn pipeline(functions: impl IntoIterator<Item = String>) -> String {
    let list =
        functions.into_iter().fold("0".to_owned(), |rest, it| format!("(block.0 {it} {rest})"));
    format!(
        "(letrec ((run (fn :inline never (all x)
                         (if all (apply run (field.1 all) (apply (field.0 all) x)) x))))
           (apply (opaque.value (fn ((k int)) (apply run {list} 1))) 1))"
    )
}

fn adders(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|n| format!("(fn :inline never (x) (int.add x (int.add k {n})))"))
}

#[test]
fn one_function_in_a_list_is_called_directly() {
    let output = optimise(&pipeline(adders(1)), "2");
    output.uses("direct call").says("no other function reaches it").has("apply", 1);
}

#[test]
fn a_few_functions_in_a_list_give_a_switch() {
    let output = optimise(&pipeline(adders(3)), "7");
    output.uses("switch of calls").says("3 functions reach it").has("has_code", 2).has("apply", 1);
}

#[test]
fn many_functions_of_one_signature_are_called_without_a_check() {
    let output = optimise(&pipeline(adders(7)), "29");
    output.says("more than 6 functions reach it").has("enter", 1).has("apply", 1);
}

#[test]
fn a_function_that_the_host_has_seen_may_be_any() {
    let hidden = adders(1).map(|it| format!("(opaque.value {it})"));
    optimise(&pipeline(hidden), "2").says("may come from outside").has("apply", 2);
}

#[test]
fn a_closure_travels_as_its_code_and_its_word() {
    let body = "(let ((pick (fn :inline never (n)
                              (if (int.and n 1) (fn (x) (int.add x n)) (fn (x) (int.mul x n)))))
                      (:mut sum 0))
                  (for i 1 to 100 (set sum (int.add sum (apply (apply pick i) 2))))
                  sum)";
    optimise(body, "7700").uses("unboxed closure").has("record", 0);
    Engine::ALL.iter().for_each(|&engine| assert_eq!(run(engine, Level::O2, body).1, 0));
}

#[test]
fn a_capturing_function_is_specialised() {
    let body = "(apply (opaque.value (fn (k)
                  (letrec ((sum (fn (f n) (if n (int.add (apply f k) (apply sum f (int.sub n 1))) 0))))
                    (int.sub (apply sum (fn (x) (int.mul x x)) 3) (apply sum (fn (x) x) 2))))) 5)";
    optimise(body, "65").uses("copy of a capturing function").has("apply", 1).has("record", 0);
}

#[test]
fn unused_fields_parameters_and_results_go() {
    let body = "(letrec ((make (fn :inline never (n idle)
                                 (if n (block.0 n (int.mul n n) (apply make (int.sub n 1) idle)) 0)))
                         (show (fn :inline never (l)
                                 (if l (seq (opaque.value (field.0 l)) (apply show (field.2 l))) 9))))
                  (apply show (apply make 5 (int.xor (opaque.value 1) 2)))
                  0)";
    let output = optimise(body, "0");
    output.uses("unused field").uses("unused parameter").uses("unused result");
    output.has("int.mul", 0).has("int.xor", 0);
}

#[test]
fn an_exported_block_keeps_the_fields_that_the_program_does_not_read() {
    let body = "(letrec ((make (fn :inline never (n) (block.0 n (int.mul n n)))))
                  (let ((pair (apply make (opaque.value 3)))) (opaque.value (field.0 pair)) pair))";
    optimise(body, &run(Engine::Checked, Level::O0, "(block.0 3 9)").0);
}

/// Sums an array of ones, with a bounds check, from `first` to its length plus `last`.
fn scan(first: i64, last: i64) -> String {
    format!(
        "(apply (opaque.value (fn (a)
           (let ((:mut sum 0))
             (for i {first} to (int.add (array.length a) {last})
               (set sum (int.add sum (if (int.ult i (array.length a)) (array.get.value a i) 100))))
             sum)))
           (array.new.value 3 1))"
    )
}

#[test]
fn a_bounds_check_in_a_counted_loop_goes() {
    optimise(&scan(0, -1), "3").has("int.ult", 0);
    optimise(&scan(1, -2), "1").has("int.ult", 0);
    optimise(&scan(0, -1).replace("100", "(raise 0)"), "3").has("int.ult", 0);
}

#[test]
fn a_bounds_check_stays_if_the_loop_is_one_out() {
    optimise(&scan(0, 0), "103").has("int.ult", 1);
    optimise(&scan(-1, -1), "103").has("int.ult", 1);
}

#[test]
fn a_float_of_unknown_origin_is_unboxed_round_a_loop() {
    let body = "(apply (opaque.value (fn (first)
                  (let ((:mut x first))
                    (for i 1 to 1000 (set x (box.f64 (f64.add (unbox.f64 x) 0.5))))
                    (f64.to.int (unbox.f64 x)))))
                  (const box.f64 1.0))";
    optimise(body, "501");
    Engine::ALL.iter().for_each(|&engine| assert!(run(engine, Level::O2, body).1 < 10));
}

/// The words that `body` allocates on the heap and in regions.
fn words(engine: Engine, body: &str) -> (u64, u64) {
    let options = Options::new().target(engine.target());
    let mut runtime = engine.runtime(hosts(), RuntimeOptions::new().gc_stress(true));
    runtime.run(&compiler_with(&mut Sources::new(), options, body).compile().unwrap()).unwrap();
    (runtime.statistics().heap_words, runtime.statistics().region_words)
}

/// A hundred times, passes a new counter to a function with this `body`, and then reads it.
fn lend(body: &str) -> String {
    format!(
        "(let ((bump (fn :inline never (c i) (set_field.0 c (int.add (field.mut.0 c) i)) {body}))
               (:mut sum 0))
           (for i 1 to 100
             (try (let ((c (block.mut.0 0))) (apply bump c i) (set sum (int.add sum (field.mut.0 c))))
                  (with e 0)))
           sum)"
    )
}

#[test]
fn an_object_that_dies_with_a_call_goes_in_a_region_on_every_engine() {
    for (body, sum) in [("0", "5050"), ("(if (int.and i 1) (raise i) 0)", "2550")] {
        optimise(&lend(body), sum).uses("inferred region");
        for &engine in Engine::ALL {
            assert_eq!(words(engine, &lend(body)), (0, 200), "{engine:?}");
        }
    }
}

#[test]
fn an_object_that_the_callee_may_keep_stays_on_the_heap() {
    for body in ["(opaque.value c)", "(if (int.lt i 0) (raise c) 0)", "(opaque.value (fn (u) c))"] {
        optimise(&lend(body), "5050").has("begin_region", 0);
    }
}

#[test]
fn a_tail_call_gets_no_region() {
    let body = "(letrec ((ping (fn :inline never (c n) (if n (apply pong (block.mut.0 (field.mut.0 c)) n) 0)))
                         (pong (fn :inline never (c n) (set_field.0 c n) (apply ping c (int.sub n 1)))))
                  (apply ping (block.mut.0 0) 1000))";
    optimise(body, "0").has("begin_region", 0);
}

#[test]
fn the_checked_vm_uses_a_front_ends_region_only_if_it_can_prove_it() {
    let body = |then: &str| {
        format!(
            "(let ((f (fn :inline never (c) (set_field.0 c 1) {then})))
               (apply (opaque.value (fn (u)
                 (region (let ((c (block.mut.0 :local 0))) (apply f c) (field.mut.0 c))))) 0))"
        )
    };
    assert_eq!(words(Engine::Checked, &body("0")), (0, 2));
    assert_eq!(words(Engine::Checked, &body("(opaque.value c)")), (2, 0));
}

#[test]
fn the_report_says_why_a_closure_is_boxed() {
    for (body, why) in [
        ("g", "in `f`, it is returned"),
        ("(block.mut.0 g)", "in `f`, it is stored"),
        ("(apply a g)", "in `f`, it is passed to an unknown function"),
        ("(raise g)", "in `f`, it is raised"),
        ("(lazy (opaque.value g))", "in `f`, another closure or a lazy value captures it"),
    ] {
        let body = format!("(fn :name f (a) (let ((g (fn (x) (block.0 a x)))) {body}))");
        let mut compiler = compiler(&mut Sources::new(), Level::O2, &body);
        compiler.check().unwrap();
        let choice = compiler.choices().iter().find(|it| it.name() == Some("g")).unwrap();
        assert!(choice.to_string().contains(why), "{choice}");
    }
}

#[test]
fn a_local_result_does_not_land_in_an_inferred_region() {
    let body =
        "(let ((make (fn :inline never (c) (set_field.0 c 5) (block.0 :local (opaque.value 6) 7)))
                      (pass (fn :inline never (c) (apply make c))))
                  (apply (opaque.value (fn ((n int))
                    (region (let ((c (block.mut.0 n))
                                  (result (opaque.value (apply pass c)))
                                  (k (field.mut.0 c)))
                      (opaque.value (block.0 :local k k k k k k))
                      (int.add (field.0 result) (field.1 result)))))) 1))";
    optimise(body, "13").has("begin_region", 1);
}

#[test]
fn the_checked_vm_does_not_pile_up_a_loops_objects_in_a_region() {
    let body = "(let ((f (fn :inline never (c) (set_field.0 c (field.mut.0 c)))))
                  (region (for i 1 to 100 (apply f (block.mut.0 :local i)))))";
    assert_eq!(words(Engine::Checked, body), (200, 0));
}

#[test]
fn a_wide_object_is_not_held_through_a_recursion() {
    let body = |fields: usize| {
        format!(
            "(letrec ((f (fn :inline never (c n)
                           (let ((x (array.get.value c (int.and n 1))))
                             (if n (int.add (apply f (block.0 {}) (int.sub n 1)) x) 0)))))
               (apply f (const block.0 0 0) 3))",
            "n ".repeat(fields)
        )
    };
    optimise(&body(4), "5").has("begin_region", 1);
    optimise(&body(20), "5").has("begin_region", 0);
}
