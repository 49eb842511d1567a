//! Programs that invite endless inlining or specialisation give output of a modest size.

use midspan::{Compiler, Level, Options, Sources, Stage, lambda};

use crate::compiler;

/// The lines of Flambda before and after the optimiser.
fn lines(mut compiler: Compiler) -> [usize; 2] {
    [Stage::Flambda, Stage::Simplified].map(|stage| compiler.emit(stage).unwrap().lines().count())
}

/// Asserts that the budgets stop a program whose every call is worth inlining.
#[track_caller]
fn assert_bounded(body: &str) {
    let [_, lines] = lines(compiler(&mut Sources::new(), Level::O2, body));
    assert!(lines < 200_000, "{lines} lines");
}

/// Asserts that a recursion is not unrolled: the output is within a few times the input.
#[track_caller]
fn assert_modest(body: &str) {
    let [before, after] = lines(compiler(&mut Sources::new(), Level::O2, body));
    assert!(after <= 6 * before, "{before} lines became {after}: {body}");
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
fn a_recursion_through_a_closure_a_lazy_or_a_partial_application() {
    for from in [
        "(fn (n) (block.0 n (fn (u) (apply from (int.add n 1)))))",
        "(fn (n) (block.0 n (lazy (apply from (int.add n 1)))))",
        "(fn (n u) (block.0 n (apply from (int.add n 1))))",
        "(fn (n) (block.0 n (lazy (lazy (apply from (int.add n 1))))))",
        "(fn (list) (block.0 list (lazy (apply from (block.0 1 list)))))",
    ] {
        assert_modest(&format!("(letrec ((from {from})) (apply (apply from 0) 0))"));
    }
}

#[test]
fn a_recursion_that_wraps_a_function_in_each_round() {
    assert_modest(
        "(letrec ((from (fn (f) (block.0 f (lazy (apply from (fn (x) (apply f (int.add x 1)))))))))
           (apply from (fn (x) (opaque.value x))))",
    );
}

#[test]
fn a_recursion_through_several_functions_or_none_by_name() {
    assert_modest(
        "(letrec ((even (fn (n) (block.0 n (lazy (apply odd (int.add n 1))))))
                  (odd (fn (n) (block.1 n (lazy (apply even (int.add n 1)))))))
           (apply even 0))",
    );
    assert_modest(
        "(let ((from (fn (self n) (block.0 n (lazy (apply self self (int.add n 1)))))))
           (apply from from 0))",
    );
}

#[test]
fn an_endless_tree() {
    let child = |index| format!("(lazy (apply tree (int.add (int.mul n 3) {index})))");
    let children: String = (0..3).map(child).collect();
    let body =
        format!("(letrec ((tree (fn :inline always (n) (block.0 n {children})))) (apply tree 1))");
    // Each of the three lazies is copied for the root and for the rest, with `tree` inlined in it.
    let mut compiler = compiler(&mut Sources::new(), Level::O2, &body);
    let functions = compiler.emit(Stage::Simplified).unwrap().matches("\nfunction ").count();
    assert!(functions <= 2 + 3 * 2, "{functions} functions");
}

#[test]
fn the_stream_of_primes() {
    let mut sources = Sources::new();
    let file = sources.add("primes.lam", include_str!("../programs/examples/primes.lam"));
    let mut compiler = Compiler::new(Options::new());
    compiler.add(&lambda::parse(&sources, file).unwrap()).unwrap();
    let [before, after] = lines(compiler);
    assert!(after <= 2 * before, "{before} lines became {after}");
}

#[test]
fn each_link_of_a_chain_of_binds_still_knows_its_functions() {
    let chain = (0..8).fold("(fn (s) s)".to_owned(), |rest, n| {
        format!("(apply bind (fn (s) (int.add s {n})) (fn (x) {rest}))")
    });
    let body = format!(
        "(let ((bind (fn (m f) (fn :inline never (s) (let ((t (apply m s))) (apply (apply f t) t))))))
           {chain})"
    );
    let output = compiler(&mut Sources::new(), Level::O2, &body).emit(Stage::Simplified).unwrap();
    assert!(!output.contains("apply") && !output.contains("closures"), "{output}");
}

#[test]
fn a_recursion_that_wraps_its_continuation_is_not_copied_for_each_one() {
    let step = |next: &str| {
        format!(
            "(fn (k list) (if list (switch (tag list)
                 (case 0 (fn (a) (apply {next} (fn (x) (apply k (block.0 a x))) (field.0 list))))
                 (case 1 (block.0 (apply {next} (fn (x) (apply k (block.1 x))) (field.1 list))))
                 (default (block.0 (apply {next} k (field.2 list)))))
               (apply k 0)))"
        )
    };
    let (a, b, c) = (step("b"), step("c"), step("a"));
    assert_modest(&format!(
        "(letrec ((a {a}) (b {b}) (c {c})) (fn (list) (apply a (fn (x) (opaque.value x)) list)))"
    ));
}

#[test]
fn calls_that_run_once_are_not_grown() {
    let cases: String = (0..20)
        .map(|case| {
            format!("(case {case} (fn (x) (apply print (block.{case} x acc) (field.0 format))))")
        })
        .collect();
    let print =
        format!("(fn (acc format) (if format (switch (tag format) {cases} (default 0)) acc))");
    let calls: String = (0..200)
        .map(|n| format!("(apply (apply print 0 (const block.{} 0)) {n})", n % 20))
        .collect();
    let body = format!("(letrec ((print {print})) (block.0 {calls}))");
    let [before, after] = lines(compiler(&mut Sources::new(), Level::O2, &body));
    assert!(after <= before, "{before} lines became {after}");
}

#[test]
fn a_function_that_calls_its_argument_once_is_not_copied() {
    let work = "(opaque.value 0)".repeat(100);
    let calls: String =
        (0..20).map(|n| format!("(apply guard (fn (u) (int.add x {n})))")).collect();
    let body = format!("(let ((guard (fn (f) {work} (apply f 0)))) (fn (x) (block.0 {calls})))");
    let [before, after] = lines(compiler(&mut Sources::new(), Level::O2, &body));
    assert!(after < before + 50, "{before} lines became {after}");
}

#[test]
fn a_budget_does_not_depend_on_the_rest_of_the_program() {
    let levels: String = (0..40)
        .map(|_| "(f (fn (g) (block.0 (fn (x) (apply f (fn (y) (apply g y)))) (fn (x) (apply f (fn (y) (apply g x)))))))")
        .collect();
    let tower =
        format!("(let ((f (fn (g) (opaque.value g))) {levels}) (fn (u) (apply f (fn (x) x))))");
    let filler = format!("(fn (x) {})", "(opaque.value x)".repeat(20_000));
    let growth = |body: &str| {
        let [before, after] = lines(compiler(&mut Sources::new(), Level::O2, body));
        after.saturating_sub(before)
    };
    let (alone, beside) = (growth(&tower), growth(&format!("(block.0 {tower} {filler})")));
    assert!(alone.abs_diff(beside) < 100, "it grew by {alone} lines alone, and {beside} beside");
}

#[test]
fn small_callers_of_a_function_in_continuation_passing_style() {
    let user = |n| {
        format!(
            "(fn (l) (apply map (fn (x k) (apply k (int.add x {n}))) l
               (fn (l) (apply map (fn (x k) (apply k (int.mul x {n}))) l (fn (l) l)))))"
        )
    };
    for users in [2, 100] {
        let body = format!(
            "(letrec ((map (fn (f l k)
                    (if l
                        (apply f (field.0 l) (fn (y)
                          (apply map f (field.1 l) (fn (ys) (apply k (block.0 y ys))))))
                        (apply k 0)))))
           (block.0 {}))",
            (0..users).map(user).collect::<String>()
        );
        assert_modest(&body);
    }
}

/// Each block that becomes variables adds an argument to the jump from every case.
#[test]
fn many_mutable_blocks_around_a_wide_switch() {
    let each = |item: &dyn Fn(usize) -> String| (0..1000).map(item).collect::<Vec<_>>().join(" ");
    let body = format!(
        "(fn (x) (let ({}) (switch x {}) (block.0 {})))",
        each(&|n| format!("(m{n} (block.mut.0 x))")),
        each(&|n| format!("(case ({n}) (set_field.0 m{n} {n}))")),
        each(&|n| format!("(field.mut.0 m{n})")),
    );
    let mut compiler = compiler(&mut Sources::new(), Level::O2, &body);
    let [before, after] = [Stage::Flambda, Stage::Simplified]
        .map(|stage| compiler.emit(stage).unwrap().split_whitespace().count());
    assert!(after <= 2 * before, "{before} words became {after}");
}

#[test]
fn many_calls_that_a_few_functions_reach() {
    let store =
        |n| format!("(if (opaque.value 0) (set_field.0 c (fn (x) (int.mul (int.add x z) {n}))) 0)");
    let calls = "(opaque.value (apply (field.mut.0 c) z))".repeat(1000);
    let stores: String = (2..7).map(store).collect();
    let body = format!("(fn (z) (let ((c (block.mut.0 (fn (x) x)))) {stores} {calls}))");
    let [before, after] = lines(compiler(&mut Sources::new(), Level::O2, &body));
    assert!(after <= 2 * before, "{before} lines became {after}");
}
