//! Large programs are read, validated and printed on a small stack.

use crate::{accept, link};

const N: usize = 100_000;

fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn function(lines: &str) -> String {
    format!("function @f (value) -> value {{\nk0(x):\n{lines}\n}}")
}

fn reads_back(text: String) {
    let run = move || {
        let printed = accept(&text).to_string();
        assert!(printed.len() > text.len() / 2);
        assert!(accept(&printed).to_string() == printed);
    };
    let thread = std::thread::Builder::new().stack_size(128 << 10).spawn(run);
    thread.expect("a thread starts").join().expect("the text reads back");
}

#[test]
fn nested_traps_and_regions() {
    let enter = repeat(N, |i| {
        let handler = format!("h{i}(%e{i}):\ninvalid\n");
        format!("%r{i} = begin_region\njump a{i} push h{i}\n{handler}a{i}:\n")
    });
    let leave = repeat(N, |i| {
        let i = N - 1 - i;
        format!("jump b{i} pop h{i}\nb{i}:\nend_region(%r{i})\n")
    });
    reads_back(function(&format!("{enter}{leave}return x")));
}

#[test]
fn many_variables_of_one_name() {
    let lets = repeat(N, |i| format!("y.{i} = tag(x)\n"));
    let fields = repeat(N, |i| format!(", y.{i}"));
    reads_back(function(&format!("{lets}z = block.0(x{fields})\nreturn z")));
}

#[test]
fn a_wide_switch() {
    let arms = repeat(N, |i| format!(", {i} -> a{i}"));
    let cases = repeat(N, |i| format!("a{i}:\njump end\n"));
    reads_back(function(&format!("switch x (-1 -> end{arms})\n{cases}end:\nreturn x")));
}

#[test]
fn a_long_cycle_of_statics_and_a_long_string() {
    let blocks = repeat(N, |i| format!("static ${i} = block.0(${})\n", (i + 1) % N));
    reads_back(format!("{blocks}static $s = \"{}\"", "é\\n".repeat(N)));
}

#[test]
fn a_record_has_a_limit_on_unboxed_words() {
    let record = |words: usize| {
        let lines = format!("y = record @f({}x)\nreturn y", "0.0, ".repeat(words));
        link(&[&format!("flambda 1 lowered\n{}", function(&lines))]).map(drop)
    };
    assert_eq!(record(65_000), Ok(()));
    assert!(record(65_001).unwrap_err().contains("a record holds at most 65000 unboxed words"));
}
