//! Inputs that are large in one direction, on a stack too small to recurse over them.

use midspan::{InputLimits, Sources};
use midspan_malfunction::Globals;

use crate::{Engine, read, read_with, run};

const SIZE: usize = 100_000;

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), core, &close.repeat(depth)].concat()
}

fn each(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

/// Runs `program` at full size, and compares what reading it allocates with the same at a tenth.
fn check_size(program: fn(usize) -> String, expected: String) {
    let test = move || {
        let [tenth, full] = [SIZE / 10, SIZE].map(|size| {
            let text = program(size);
            allocation_counter::measure(|| drop(read(&text))).bytes_total
        });
        // A table that doubles may make it 20 times as much. Quadratic work would make it 100.
        assert!(full < tenth * 25, "{tenth} and {full} bytes");
        let unit = read(&program(SIZE));
        assert!(
            run(&unit, Engine::VmUnchecked) == expected && run(&unit, Engine::Eval) == expected
        );
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap();
}

#[test]
fn nested_operators() {
    check_size(|size| nest("(+.i64 1.i64 ", "0.i64", ")", size), format!("{SIZE}.i64"));
}

#[test]
fn nested_lets_and_branches() {
    let program =
        |size| format!("(let ($x 0) {})", nest("(let ($x (+ $x 1)) (if $x ", "$x", " 0))", size));
    check_size(program, SIZE.to_string());
}

#[test]
fn a_deep_list_prints_as_it_was_written() {
    let list = |size| nest("(block (tag 0) 1 ", "0", ")", size);
    check_size(list, list(SIZE));
}

#[test]
fn many_bindings() {
    let program = |size| {
        let bindings = each(size, |n| format!("($x{} (apply (global $succ) $x{n}))", n + 1));
        format!("(let ($x0 0) {bindings} $x{size})")
    };
    check_size(program, SIZE.to_string());
}

#[test]
fn many_cases() {
    let program = |size| {
        let cases = each(size, |n| format!("({n} {})", 2 * n));
        format!("(apply (lambda ($x) (switch $x {cases})) 999)")
    };
    check_size(program, "1998".into());
}

#[test]
fn many_fields() {
    let program = |size| {
        format!("(field {} (block (tag 0) {}))", size - 1, each(size, |n| format!("(neg {n})")))
    };
    check_size(program, format!("-{}", SIZE - 1));
}

#[test]
fn input_past_a_limit_is_refused() {
    let refusal = |text: String| read_with(&text, &Globals::new()).unwrap_err();
    assert!(refusal("(".repeat(SIZE)).contains("never closed"));
    assert!(refusal(nest("(neg ", "$x", ")", SIZE)).contains("not bound"));
    assert!(refusal("9".repeat(1_000_001) + ".ibig").contains("at most 1000000 digits"));

    let mut limits = InputLimits::default();
    limits.nesting = 2;
    let mut sources = Sources::with_limits(limits);
    let file = sources.add("deep.mlf", nest("(neg ", "1", ")", 3));
    let error = midspan_malfunction::read(&sources, file, "deep", &Globals::new()).unwrap_err();
    assert_eq!(error.span().range(), 10..11);

    limits.size = 4;
    let mut sources = Sources::with_limits(limits);
    let file = sources.add("long.mlf", "12345");
    let error = midspan_malfunction::read(&sources, file, "long", &Globals::new()).unwrap_err();
    assert_eq!(error.message(), sources.input(file).unwrap_err().message());
}
