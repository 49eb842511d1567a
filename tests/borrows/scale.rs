//! A translation, and the work to check and make it, are linear in the source.

use midspan::borrows::Interpreter;

use crate::Source;
use crate::run::{assert_translation, concrete};

/// A function of `count` copies of `step`, in which `#` is the copy's number. Each copy has a
/// variable `x#` of its own, and all of them are printed.
fn repeated(step: &str, count: usize) -> Source {
    let each = |text: &str| (0..count).map(|i| text.replace('#', &i.to_string()) + "\n").collect();
    let [variables, steps, prints]: [String; 3] =
        ["let mut x# = 0;", step, r#"println!("{}", x#);"#].map(each);
    let text = format!(
        r#"fn choose<'a>(c: bool, x: &'a mut i32, y: &'a mut i32) -> &'a mut i32 {{
               if c {{ x }} else {{ y }}
           }}
           fn steps(n: i32, given: &mut i32) {{
               let (mut a, mut b, mut start) = (0, 0, 0);
               {variables}
               let mut r = &mut start;
               {steps}
               *r += 1;
               {prints}
               println!("{{}} {{}} {{}} {{}}", a, b, start, given);
           }}
           fn main() {{ steps(60, &mut 5); }}"#
    );
    Source { name: "steps".into(), text }
}

fn assert_linear(step: &str) {
    // Indentation is counted too, since it is output.
    let size = |count| repeated(step, count).lambda().to_string().len();
    let [small, middle, large] = [100, 200, 400].map(size);
    // Longer names and numbers account for a little more than twice the growth.
    assert!(large - middle <= (middle - small) * 22 / 10, "{small}, {middle}, {large} bytes");
    let source = repeated(step, 200);
    assert_translation(&source.lambda(), &concrete(&source));
}

/// One long function may allocate twice as often as sixteen short ones that add up to it. Work for
/// each variable at each branch would make that sixteen times.
fn assert_linear_work(step: &str) {
    let [short, long] = [200, 3200].map(|count| {
        let allocations = repeated(step, count).read(|program| {
            let translate = || drop(Interpreter::new(program).translate("steps").unwrap());
            Ok(allocation_counter::measure(translate).count_total)
        });
        allocations.unwrap()
    });
    assert!(long < 2 * 16 * short, "{short} and {long} allocations for `{step}`");
}

#[test]
fn a_join_does_no_work_for_variables_that_are_done_with_borrows() {
    assert_linear_work("let s = if n > # { &mut a } else { &mut b }; *s += 1;");
    assert_linear_work("let s = if n > # { &mut x# } else { &mut b }; *s += 1;");
    assert_linear_work("let s = &x#; if n > # { a += *s; }");
}

#[test]
fn nor_does_a_loop_or_a_return() {
    assert_linear_work("let s = &mut x#; while *s < n { *s += 1; }");
    assert_linear_work("if n < x# { return; } x# += 1;");
}

#[test]
fn conditional_writes_through_a_parameter() {
    assert_linear("if n > # { *given += 1; } else { *r += *given; }");
}

#[test]
fn writes_through_one_of_two_borrows() {
    assert_linear("let s = if n > # { &mut a } else { &mut b }; *s += 1;");
}

#[test]
fn a_reference_that_may_move_to_each_variable() {
    assert_linear("if n > # { r = &mut x#; } *r += 1;");
}

#[test]
fn a_reference_that_may_be_reborrowed() {
    assert_linear("if n > # { r = &mut *r; *r += 1; }");
}

#[test]
fn a_reference_that_may_pass_through_a_call() {
    assert_linear("if n > # { r = choose(n % 7 > # % 11, r, &mut x#); } *r += 1;");
}

#[test]
fn optional_borrows() {
    assert_linear(
        "let o = if n > # { Some(&mut a) } else { None }; if let Some(s) = o { *s += 1; }",
    );
}

#[test]
fn thirty_nested_loops() {
    for innermost in ["*r += 1;", "*r += 1; r = &mut *r;", "r = same(r); *r += 1;"] {
        let (open, close) = ("for _ in 0..n { *r += 1; ".repeat(30), "}".repeat(30));
        let text = format!(
            r#"fn same(r: &mut i32) -> &mut i32 {{ r }}
               fn nest(n: u8, mut r: &mut i32) {{ {open} {innermost} {close} }}
               fn main() {{ let mut x = 0; nest(1, &mut x); println!("{{}}", x); }}"#
        );
        let source = Source { name: "nest".into(), text };
        assert_translation(&source.lambda(), &("31\n".into(), false));
    }
}
