//! More arguments, results and live values than there are registers, of every kind at once.

use crate::{check, words};

/// The layout of variable `i`. The five kinds take turns.
fn layout(i: usize) -> &'static str {
    ["value", "f64", "i64", "i32", "int"][i % 5]
}

/// The number `i` in that layout, which the optimiser cannot foresee.
fn make(i: usize) -> String {
    match layout(i) {
        "value" => format!("(block.1 (opaque.value {i}))"),
        "int" => format!("(opaque.value {i})"),
        number => format!("(int.to.{number} (opaque.value {i}))"),
    }
}

/// The sum of `count` things in those layouts, each times its position, so that a swap shows.
fn show(count: usize, thing: impl Fn(usize) -> String) -> String {
    let number = |i| match layout(i) {
        "value" => format!("(field.0 {})", thing(i)),
        "int" => thing(i),
        number => format!("({number}.to.int {})", thing(i)),
    };
    let steps =
        words(count, |i| format!("(set sum (int.add sum (int.mul {} {})))", i + 1, number(i)));
    format!("(let ((:mut sum int 0)) {steps} sum)")
}

/// What [`show`] gives if each thing is still what [`make`] made.
fn shown(count: usize) -> String {
    (0..count).map(|i| (i + 1) * i).sum::<usize>().to_string()
}

fn var(i: usize) -> String {
    format!("x{i}")
}

fn param(i: usize) -> String {
    format!("(x{i} {})", layout(i))
}

#[test]
fn tail_calls_with_many_arguments_take_no_stack() {
    for total in [7, 14, 300, 10_000] {
        // With the counter there are `total` one way, and three more in reverse order the other.
        let count = total - 1;
        let reversed = |word: fn(usize) -> String| words(count, |i| word(count - 1 - i));
        let (params, args) = (words(count, param), words(count, var));
        // If a round kept its arguments, they would fill the stack three times over.
        let rounds = 400_000 / total;
        let body = format!(
            "(letrec ((there (fn :inline never (n {params})
                        (if n (apply (opaque.value back) (block.0 n) 1.5 {} 0) {})))
                      (back (fn (cell (unused f64) {} zero)
                        (apply there (int.sub (field.0 cell) (int.add zero 1)) {args}))))
               (apply there {rounds} {}))",
            reversed(var),
            show(count, var),
            reversed(param),
            words(count, make),
        );
        check(&body, &shown(count));
    }
}

#[test]
fn many_results_come_back_through_a_tail_call_and_a_handler() {
    for count in [2, 7, 14, 300] {
        let layout = format!("(product {})", words(count, |i| layout(i).into()));
        let body = format!(
            "(let ((inner (opaque.value (fn :returns {layout} (a b c d e f g h) (product {}))))
                   (outer (opaque.value (fn :returns {layout} (u) (apply :returns {layout} inner u u u u u u u u))))
                   (all {layout} (try (apply :returns {layout} outer 0) (with e (raise e)))))
               {})",
            words(count, make),
            show(count, |i| format!("(project {i} all)")),
        );
        check(&body, &shown(count));
    }
}

#[test]
fn every_split_of_a_call_keeps_its_unboxed_arguments() {
    const COUNT: usize = 23;
    let result = show(COUNT, var);
    for split in [1, 2, 6, 7, 15, 22] {
        let halves = |word: fn(usize) -> String| {
            (words(split, word), words(COUNT - split, |i| word(split + i)))
        };
        let ((outer, inner), (first, rest)) = (halves(param), halves(make));
        let whole = format!("(opaque.value (fn ({outer} {inner}) {result}))");
        check(&format!("(apply (opaque.value (apply {whole} {first})) {rest})"), &shown(COUNT));
        let staged =
            format!("(opaque.value (fn ({outer}) (opaque.value (fn ({inner}) {result}))))");
        check(&format!("(apply {staged} {first} {rest})"), &shown(COUNT));
    }
}

#[test]
fn hundreds_of_live_values_outlast_calls_raises_and_collections() {
    // Of these, 14 and 80 are pointers: fewer and more than one word has bits.
    for count in [70, 400] {
        let bindings = words(count, |i| format!("(x{i} {} {})", layout(i), make(i)));
        let churn = "(for i 1 to 400000 (opaque.value (block.0 i i)))";
        let body = format!(
            "(let ({bindings})
               {churn}
               (apply (opaque.value (fn (u) {churn})) 0)
               (try (apply (opaque.value (fn (u) {churn} (raise u))) 0) (with e {})))",
            show(count, var)
        );
        check(&body, &shown(count));
    }
}

#[test]
fn a_stream_is_not_kept_past_its_last_use_however_much_else_is_live() {
    let count = 80;
    let body = format!(
        "(letrec ((from (fn :inline never (n) (block.0 n (lazy (apply from (int.add n 1))))))
                  (walk (fn :inline never (s n)
                          (if n (apply walk (force (field.1 s)) (int.sub n 1)) (field.0 s)))))
           (let ({} (stream (apply from 0)))
             {}
             (let ((last (apply walk stream 600000))) (block.0 last {}))))",
        words(count, |i| format!("(x{i} {} {})", layout(i), make(i))),
        words(20, |_| "(opaque.value (apply from 0))".into()),
        show(count, var),
    );
    check(&body, &format!("(block.0 600000 {})", shown(count)));
}
