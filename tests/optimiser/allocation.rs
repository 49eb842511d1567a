//! Loops that allocate in every round at `-O0`, and in none at `-O2`.

use midspan::Level;

use crate::engines::Engine;
use crate::run;

const LIBRARY: &str = "
  (iter (fn (f list) (if list (seq (apply f (field.0 list)) (apply iter f (field.1 list))) 0)))
  (bind (fn (option f) (if option (apply f (field.0 option)) 0)))
  (half (fn (n) (if (int.and n 1) 0 (block.0 (int.shr n 1)))))
  (power (fn (x n) (if n (box.f64 (f64.mul (unbox.f64 x) (unbox.f64 (apply power x (int.sub n 1))))) (box.f64 1.0))))
  (steps (fn (pair) (if (field.0 pair)
                        (let ((rest (apply steps (block.0 (int.shr (field.0 pair) 1) (field.1 pair)))))
                          (block.0 (int.add (field.0 rest) 1) (field.1 rest)))
                        (block.0 0 (field.1 pair)))))
  (tak (fn (t) (let ((x (field.0 t)) (y (field.1 t)) (z (field.2 t)))
                 (if (int.gt x y)
                   (apply tak (block.0 (apply tak (block.0 (int.sub x 1) y z))
                                       (apply tak (block.0 (int.sub y 1) z x))
                                       (apply tak (block.0 (int.sub z 1) x y))))
                   z))))
  (fold (fn (f first array)
          (let ((:mut acc first))
            (for i 0 to (int.sub (array.length array) 1) (set acc (apply f acc (array.get.either.mut array i))))
            acc)))
  (add3 (fn (a b c) (int.add a (int.add b c))))
  (plus (fn (a b) (floats (f64.add (array.get.f64 a 0) (array.get.f64 b 0))
                          (f64.add (array.get.f64 a 1) (array.get.f64 b 1)))))";

/// Sums `round`, an int that depends on `i` and may use the unknown `list`, over many rounds.
#[track_caller]
fn assert_free(round: &str) {
    const ROUNDS: u64 = 1000;
    let body = format!(
        "(letrec ({LIBRARY})
           (apply (opaque.value (fn (list) (let ((:mut sum 0)) (for i 1 to {ROUNDS} (set sum (int.add sum {round}))) sum)))
                  (const block.0 1 (const block.0 2 0))))"
    );
    let expected = run(Engine::Checked, Level::O0, &body).0;
    for &engine in Engine::ALL {
        let (plain, before) = run(engine, Level::O0, &body);
        assert_eq!(plain, expected, "{engine:?}");
        assert!(before >= ROUNDS, "only {before} words at -O0 on {engine:?}");
        assert_eq!(run(engine, Level::O2, &body), (plain, 0), "{engine:?}");
    }
}

#[test]
fn a_capturing_closure_given_to_an_iterator() {
    assert_free(
        "(let ((total (block.mut.0 0)))
           (apply iter (fn (x) (set_field.0 total (int.add (field.mut.0 total) (int.mul x i)))) list)
           (field.mut.0 total))",
    );
}

#[test]
fn a_boxed_float_round_a_loop() {
    assert_free(
        "(let ((:mut x (box.f64 0.5)))
           (for j 1 to i (set x (box.f64 (f64.add (unbox.f64 x) 1.5))))
           (f64.to.int (unbox.f64 x)))",
    );
}

#[test]
fn a_tuple_through_a_join() {
    assert_free(
        "(let ((pair (if (int.and i 1) (block.0 i 1) (block.0 2 i)))) (int.sub (field.0 pair) (field.1 pair)))",
    );
}

#[test]
fn an_option_from_a_small_function() {
    assert_free("(let ((result (apply half i))) (if result (field.0 result) -1))");
}

#[test]
fn a_chain_of_binds() {
    assert_free(
        "(let ((result (apply bind (apply bind (apply half i) half) (fn (n) (block.0 (int.add n i))))))
           (if result (field.0 result) -1))",
    );
}

#[test]
fn a_variant_round_a_loop() {
    assert_free(
        "(let ((:mut best 0))
           (for j 1 to i (if (int.and j 2) (set best (block.0 j)) 0))
           (if best (field.0 best) -1))",
    );
}

#[test]
fn small_float_records() {
    assert_free(
        "(let ((v (floats (int.to.f64 i) 1.0))) (f64.to.int (array.get.f64 (apply plus v (apply plus v v)) 0)))",
    );
}

#[test]
fn a_partial_application() {
    assert_free("(let ((f (apply add3 i))) (int.add (apply f 1 2) (apply (apply f 3) i)))");
}

#[test]
fn a_local_recursive_function() {
    assert_free(
        "(letrec ((count (fn (n acc) (if (int.gt n i) acc (apply count (int.add n 100) (int.add acc n)))))) (apply count 0 0))",
    );
}

#[test]
fn a_float_to_and_from_a_recursive_function() {
    assert_free("(f64.to.int (unbox.f64 (apply power (box.f64 (int.to.f64 i)) 3)))");
}

#[test]
fn a_tuple_to_and_from_a_recursive_function() {
    assert_free(
        "(let ((result (apply steps (block.0 i 7)))) (int.mul (field.0 result) (field.1 result)))",
    );
}

#[test]
fn a_fold_over_an_array_of_unknown_shape() {
    for array in
        ["(const floats 1.5 2.5)", "(const block.0 (const box.f64 1.5) (const box.f64 2.5))"]
    {
        let add = "(fn (a b) (box.f64 (f64.add (unbox.f64 a) (unbox.f64 b))))";
        assert_free(&format!(
            "(f64.to.int (unbox.f64 (apply fold {add} (box.f64 (int.to.f64 i)) (opaque.value {array}))))"
        ));
    }
}

#[test]
fn a_local_function_that_recurs_other_than_by_tail_calls() {
    assert_free(
        "(letrec ((count (fn (n) (if n (int.add (apply count (int.sub n 1)) i) 0)))) (apply count 3))",
    );
}

#[test]
fn a_recursion_on_tuples_that_starts_from_a_constant() {
    assert_free("(apply tak (const block.0 4 2 1))");
}
