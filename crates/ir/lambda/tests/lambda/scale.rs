//! Deep and wide units, read, checked, printed and dropped on a small stack.

use crate::{accept, print, read, unit};

fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

/// Prints the unit with this body, in a bounded number of bytes for each that is read.
fn survives(body: &str) -> String {
    let text = on_small_stack(|| print(&accept(&unit(body))));
    assert!(text.len() < 16 * body.len(), "{} bytes became {}", body.len(), text.len());
    text
}

fn nested(count: usize, before: &str, inmost: &str, after: &str) -> String {
    format!("{}{inmost}{}", before.repeat(count), after.repeat(count))
}

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn deep() {
    survives(&nested(100_000, "(int.add 1 ", "0", ")"));
    survives(&nested(100_000, "(seq ", "0", " 0)"));
    survives(&nested(100_000, "(const block.0 1 ", "0", ")"));
    survives(&nested(10_000, "(fn (x) ", "x", ")"));
    survives(&nested(10_000, "(letrec ((x (lazy x))) ", "x", ")"));
    survives(&nested(10_000, "(catch (try ", "(exit k)", " (with e e)) (with k () 0))"));
    survives(&nested(10_000, "(region ", &nested(10_000, "(exclave ", "0", ")"), ")"));
}

#[test]
fn chains_of_lets_and_effects_stay_flat() {
    let text = survives(&nested(100_000, "(let ((x 1)) (host f x) ", "x", ")"));
    assert!(text.lines().all(|line| line.len() < 40));
}

#[test]
fn wide() {
    survives(&format!("(switch 0 {})", numbered(20_000, |n| format!("(case {n} {n})"))));
    survives(&format!("(catch :rec 0 {})", numbered(20_000, |n| format!("(with k{n} () 0)"))));
    survives(&format!("(letrec ({}) 0)", numbered(20_000, |n| format!("(x{n} (lazy x0))"))));
    let names = numbered(70_000, |n| format!(" x{n}"));
    survives(&format!("(fn ({names}) (apply{names}))"));
    survives(&format!("\"{}\" ;{}\n", r"é\n".repeat(250_000), "é".repeat(500_000)));
}

#[test]
fn products_have_limits() {
    let deep = |depth| nested(depth, "(product ", "f64", ")");
    let declared = |layout: String| format!("(fn ((x {layout})) 0)");
    let inferred = |depth| format!("(fn ((f64 f64)) {} 0)", deep(depth));
    let wide = |count| format!("(product{}) 0", " 0".repeat(count));
    for within in [declared(deep(64)), inferred(64), wide(4096)] {
        accept(&unit(&within));
    }
    let doubled = format!("(fn ((x (product{}))) (product x x) 0)", " int".repeat(2048));
    let beyond = [65, 100_000].into_iter().flat_map(|n| [declared(deep(n)), inferred(n)]);
    for body in beyond.chain([wide(4097), doubled]) {
        let error = on_small_stack(|| read(&unit(&body)).unwrap_err());
        assert!(error.starts_with("error: a product may nest 64 deep"), "{error}");
    }
}

#[test]
fn errors_in_huge_files_are_short() {
    let long = "x".repeat(1 << 20);
    for text in ["(".repeat(1 << 20), unit(&long), unit(&format!("\"{long}"))] {
        let error = on_small_stack(|| read(&text).unwrap_err());
        assert!(error.len() < 1000, "{} bytes", error.len());
    }
}
