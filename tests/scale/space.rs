//! A frame or a closure keeps an object only while the program can still use it, however large the
//! function or deep the nest.

use midspan::{Limits, RuntimeOptions};

use crate::{configurations, run};

/// Makes an array of 8 MB, and gives its length. The heap has no room for two.
const ANOTHER: &str = "(array.length (apply large one))";

fn each(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// Asserts that `big`, the first array, is freed by the time that the second is made. `body` is
/// given what to evaluate after that, and must run out of heap if that uses `big`.
#[track_caller]
fn assert_freed(body: impl Fn(&str) -> String) {
    let mut limits = Limits::default();
    limits.heap = 12 << 20;
    for (after, fits) in [("0", true), ("(opaque.value big)", false)] {
        let text = format!(
            "(unit main
               (let ((large (opaque.value (fn (x) (array.new.value 1000000 x)))))
                 (apply (opaque.value (fn (one) {} 0)) 1)))",
            body(after)
        );
        for how in configurations() {
            match run(&text, how, RuntimeOptions::new().limits(limits)) {
                Ok(_) => assert!(fits, "{how:?}: two arrays fit"),
                Err(error) => {
                    assert!(!fits && error.to_string().contains("heap"), "{how:?}: {error}");
                }
            }
        }
    }
}

/// `body` with `big` bound, while `count` other variables are live.
fn among(count: usize, body: &str) -> String {
    let bound = each(count, |i| format!("(x{i} (opaque.value (block.0 one)))"));
    let used = each(count, |i| format!("(opaque.value x{i})"));
    format!("(let ({bound} (big (apply large one))) {body} {used})")
}

#[test]
fn a_variable_that_only_another_branch_uses() {
    for count in [0, 100] {
        assert_freed(|after| {
            among(
                count,
                &format!("(if one (seq (opaque.value {ANOTHER}) {after}) (opaque.value big))"),
            )
        });
        assert_freed(|after| {
            among(count, &format!("(if (same one 0) (opaque.value big) 0) {ANOTHER} {after}"))
        });
    }
}

#[test]
fn a_variable_that_only_a_finished_loop_or_an_idle_handler_uses() {
    for count in [0, 100] {
        assert_freed(|after| {
            among(count, &format!("(for i 0 to one (opaque.value big)) {ANOTHER} {after}"))
        });
        assert_freed(|after| {
            let guarded = "(try (apply (opaque.value (fn (x) x)) 0) (with e (opaque.value big)))";
            among(count, &format!("{guarded} {ANOTHER} {after}"))
        });
    }
}

#[test]
fn a_frame_variable_that_is_written_before_it_is_read_again() {
    let declared = each(200, |i| format!("(:mut m{i} 0)"));
    let cases = each(200, |i| format!("(case {i} (set m{i} i))"));
    assert_freed(|after| {
        let round = format!("(opaque.value big) (set big 0) {ANOTHER} (set big (apply large one))");
        format!(
            "(let ((:mut big (apply large one)) {declared})
               (for i 0 to one
                 (switch i {cases})
                 {round} (opaque.value big) {ANOTHER} {after} (set big i)))"
        )
    });
}

#[test]
fn a_variable_that_the_rest_of_a_deep_nest_does_not_use() {
    let binds = |levels: std::ops::Range<usize>| -> String {
        levels.map(|i| format!("(apply bind {i} (fn (v{i}) ")).collect()
    };
    let all = each(200, |i| format!("(opaque.value v{i})"));
    assert_freed(|after| {
        format!(
            "(let ((bind (opaque.value (fn (m k) (apply k m)))) (big (apply large one)))
               {} (opaque.value big) {} {ANOTHER} {} {after} {all} {})",
            binds(0..100),
            binds(100..110),
            binds(110..200),
            "))".repeat(200)
        )
    });
}
