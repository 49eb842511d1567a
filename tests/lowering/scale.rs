//! Large and deep inputs: the output is in proportion, and a small stack is enough.

use midspan_convert::Options;
use midspan_flambda::Program;

use crate::lower;

const DEEP: usize = 20_000;

/// The texts that `part` gives for each number below `count`, joined.
fn each(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// `core` within `DEEP` levels of `before` and `after`, in which `#` stands for the level.
fn nest(before: &str, core: &str, after: &str) -> String {
    let level = |text: &str, level: usize| text.replace('#', &level.to_string());
    each(DEEP, |n| level(before, n)) + core + &each(DEEP, |n| level(after, DEEP - 1 - n))
}

/// Lowers `body`, which may use the unknown value `c` and the mutable `x`, on a small stack.
fn lower_body(body: &str) -> Program {
    let text = format!("(unit main (let ((c (opaque.value 1)) (:mut x 0)) {body}))");
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    thread.spawn(move || lower("scale", &text, Options::default())).unwrap().join().unwrap()
}

fn params(program: &Program) -> usize {
    let conts = program.functions.iter().flat_map(|(_, function)| function.conts.iter());
    conts.map(|(_, cont)| cont.params.len()).sum()
}

/// The number of continuations, variables and operands of terminators.
fn size(program: &Program) -> usize {
    let mut size = 0;
    for (_, function) in program.functions.iter() {
        size += function.conts.len() + function.vars.len();
        function.conts.iter().for_each(|(_, it)| it.terminator.for_each_operand(|_| size += 1));
    }
    size
}

#[track_caller]
fn assert_linear(body: &str) {
    let size = size(&lower_body(body));
    assert!(size <= 25 * DEEP, "{size} for {}", &body[..80]);
}

#[test]
fn a_mutable_is_passed_only_where_it_is_assigned() {
    let mutables = each(1000, |n| format!("(:mut m{n} 0)"));
    let steps = each(1000, |n| {
        format!(
            "(if c (set m{n} 1) 0)
             (try (seq (set m{n} (int.add m{n} 1)) (apply c 0)) (with e (set m{n} e)))"
        )
    });
    let uses = each(1000, |n| format!(" m{n}"));
    let program = lower_body(&format!("(let ({mutables}) {steps} (block.0{uses}))"));
    // For each mutable: the two joins, the call's result, and the handler's exception and extra.
    assert_eq!(params(&program), 5 * 1000);
}

#[test]
fn deep_operators_and_constants() {
    assert_linear(&nest("(int.add c ", "0", ")"));
    assert_linear(&nest("(let ((v# ", "c", ")) (int.add v# 1))"));
    assert_linear(&nest("(const block.0 ", "0", ")"));
    assert_linear(&nest("(project 0 (product ", "c", "))"));
}

#[test]
fn deep_branches() {
    assert_linear(&nest("(if ", "c", " c 0)"));
    assert_linear(&nest("(seq (if c ", "0", " 0) (set x (int.add x 1)))"));
    assert_linear(&nest("(seq (if c ", "0", " (raise x)) (set x (int.add x 1)))"));
    assert_linear(&nest("(switch c (case # 1) (default ", "0", "))"));
}

#[test]
fn deep_loops() {
    assert_linear(&nest("(while c (set x #) ", "0", ")"));
    assert_linear(&nest("(for i 0 to c ", "(set x i)", ")"));
    assert_linear(&nest("(catch :rec (exit k) (with k () (if c (exit k) ", "0", ")))"));
}

#[test]
fn deep_closures() {
    assert_linear(&nest("(fn (a) ", "c", ")"));
    assert_linear(&nest("(letrec ((f# (fn (a) ", "f0", "))) f#)"));
    assert_linear(&nest("(lazy ", "c", ")"));
}

#[test]
fn an_exit_from_each_level_of_a_deep_nest_shares_the_way_out() {
    let step = "(set x #) (apply c 0) (if c (exit k) 0)";
    let tries = nest(&format!("(try (seq {step} "), "0", ") (with e x))");
    let regions = nest(&format!("(region {step} "), "0", ")");
    for body in [tries, regions] {
        assert_linear(&format!("(catch {body} (with k () x))"));
    }
}

#[test]
fn wide_switches() {
    let overlapping = each(DEEP, |n| format!("(case -{n}..{n} {n})"));
    let strings = each(DEEP, |n| format!("(case \"{n}\" (set x {n}))"));
    for cases in [overlapping, strings] {
        assert_linear(&format!("(switch c {cases} (default 0)) x"));
    }
}

#[test]
fn many_handlers_in_one_cycle() {
    let handlers = each(DEEP, |n| {
        let (next, previous) = ((n + 1) % DEEP, n.saturating_sub(1));
        format!("(with k{n} (a) (set x a) (if c (exit k{next} 1) (exit k{previous} x)))")
    });
    assert_linear(&format!("(catch :rec (exit k0 0) {handlers})"));
}
