//! What small programs are lowered to, and what is said of those that are refused.

use midspan::{InputLimits, Sources};

fn read_with(limits: InputLimits, text: &str) -> Result<String, String> {
    let mut sources = Sources::with_limits(limits);
    let file = sources.add("test.rs", text);
    let program = midspan_rust::read(&sources, file);
    program.map(|it| it.to_string()).map_err(|why| {
        format!("{}\n  at `{}`", why.message(), &sources.text(file)[why.span().range()])
    })
}

fn read(text: &str) -> Result<String, String> {
    read_with(InputLimits::default(), text)
}

fn lowered(text: &str) -> String {
    format!("{text}\n\n{}", read(text).expect("the program is in the subset"))
}

/// Each line is a program.
fn refusals(programs: &str, are_unsupported: bool) -> String {
    let refusal = |text: &str| {
        let why = read(text.trim()).expect_err(text);
        assert_eq!(why.starts_with("unsupported: "), are_unsupported, "{text}: {why}");
        format!("{}\n  {why}\n", text.trim())
    };
    programs.lines().map(refusal).collect()
}

#[test]
fn a_plain_match_is_one_switch() {
    let text = "fn f(o: &mut Option<u8>) -> &mut u8 { match o { Some(x) => x, None => panic!() } }";
    insta::assert_snapshot!(lowered(text));
}

#[test]
fn alternatives_share_their_body() {
    let text = "fn f(p: (u8, u8)) -> u8 { match p { (0, n) | (n, 0) if n > 1 => n, _ => 0 } }";
    insta::assert_snapshot!(lowered(text));
}

#[test]
fn a_receiver_is_borrowed_in_two_phases() {
    let text =
        "struct C(u8); impl C { fn s(&mut self, _: u8) {} } fn f(mut c: Box<C>) { c.s(c.0) }";
    insta::assert_snapshot!(lowered(text));
}

#[test]
fn temporaries_are_promoted_extended_or_dropped() {
    let text = "fn f(n: u8) { let a = &1; let b = &(n + 1); let c = &(n + 2) + 1; }";
    insta::assert_snapshot!(lowered(text));
}

#[test]
fn an_operand_is_read_before_a_later_one_writes() {
    let text = "fn f(mut x: i8) -> i8 { x + { x = 5; -128 } }";
    insta::assert_snapshot!(lowered(text));
}

#[test]
fn errors() {
    let programs = r#"fn f() { let x = ; }
        fn f() { (]
        struct S
        fn f() { /* é */ y; }
        fn f(x: Missing) {}
        fn f() {} fn f() {}
        fn f() -> bool { 1 }
        fn f(x: &u8) { let y: &mut u8 = x; }
        fn f(x: u8, y: u16) { x + y; }
        fn f() { f(1) }
        fn f() { let x = None; }
        fn f() { let mut x = None; x = Some(x); }
        fn f() -> u8 { 256 }
        fn f(x: u8) -> u8 { -x }
        fn f(x: &u8, y: &u8) -> &u8 { x }
        fn f(x: &'a u8) {}
        fn f(x: Option<u8>) { match x { Some(1..) | None => {} } }
        fn f(x: bool) { match x { true => {} false if x => {} } }
        fn f(x: Option<u8>) { let Some(y) = x; }
        fn f(x: Option<u8>) { let (Some(y) | None) = x; }
        fn f() { let (a, a) = (1, 2); }
        fn f() { break }
        fn f() { 1 = 2 }
        struct S { a: u8 } fn f() { S {}; }
        struct S; fn f() { S.a; }
        struct S; fn f() { S.go() }
        struct S; fn f() { S == S; }
        struct S; fn f() { println!("{}", S) }
        #[derive(Clone, Copy)] struct S(Box<u8>);
        fn f() { println!("{} {}", 1) }
        fn f() { println!("{", 1) }
        const A: u8 = 200 + 100;
        const A: u8 = B; const B: u8 = A;
        const A: i64 = -170141183460469231731687303715884105727 - 9;
        const A: i8 = i8::MIN % -1;
        type A = (A, u8);
        fn main() -> u8 { 0 }
        fn f<T>(x: T) { x.clone(); }
        fn f<T>(x: T) { f(Some(x)) } fn main() { f(1) }
        fn f(x: Vec<u8>) -> u8 { x[0u8] }
        fn f() { let x = 1; let _ = || x = 2; }
        fn f(x: Box<u8>) -> impl Fn() { move || drop(x) }
        fn f(x: u8) -> fn() -> u8 { || x }
        fn f() { [1].iter().map(|| 1); }
        trait T { fn g(&self) -> u8; } impl T for u8 { fn g(&self) -> i8 { 0 } }
        mod m { pub struct S(u8); } fn f(s: m::S) -> u8 { s.0 }"#;
    insta::assert_snapshot!(refusals(programs, false));
}

#[test]
fn outside_the_subset() {
    let programs = r#"struct S; impl Drop for S {}
        fn f() { unsafe {} }
        fn f() { async {}; }
        fn f(x: u8) { &raw const x; }
        fn f() { 1u128; }
        fn f() { 1.5; }
        fn f() { dbg!(1); }
        fn f() { println!("{:e}", 1) }
        fn f() { println!("{}", { struct S; 1 }) }
        fn f(x: Vec<u8>) { x.as_ptr(); }
        fn f(x: &str) { x.encode_utf16(); }"#;
    insta::assert_snapshot!(refusals(programs, true));
}

#[test]
fn spans_allow_for_a_byte_order_mark_a_shebang_and_crlf() {
    let refusal = read("\u{feff}#!/bin/é\r\n#![allow(unused)] fn f() {\r\n\tmissing\r\n}");
    assert_eq!(refusal, Err("cannot find `missing`\n  at `missing`".into()));
}

#[test]
fn deep_trees_are_read_or_refused() {
    let shapes = [
        ("(", "x", ")"),
        ("{", "x", "}"),
        ("!", "x", ""),
        ("", "x", " & x"),
        ("if x { x } else ", "{ x }", ""),
    ];
    for (before, middle, after) in shapes {
        let program = |depth| {
            let (before, after) = (before.repeat(depth), after.repeat(depth));
            format!("fn f(x: bool) -> bool {{ {before}{middle}{after} }}")
        };
        assert!(read(&program(2_000)).is_ok(), "{before}{after}");
        assert!(read(&program(30_000)).is_err_and(|why| why.starts_with("unsupported: nesting")));
    }
}

#[test]
fn the_limit_on_nesting_is_heeded() {
    let mut limits = InputLimits::default();
    limits.nesting = 2;
    assert!(read_with(limits, "fn f() { (1); }").is_ok());
    assert!(read_with(limits, "fn f() { ((1)); }").is_err_and(|why| why.contains("nesting limit")));
}

#[test]
fn what_would_cost_too_much_is_refused() {
    let doubling = "let x = (x, x);".repeat(60);
    let macros = format!("{}true{};", "matches!(".repeat(200), ", _)".repeat(200));
    for (body, what) in [(doubling, "a type of"), (macros, "macros")] {
        let why = read(&format!("fn f(x: u8) {{ {body} }}")).expect_err(what);
        assert!(why.starts_with(&format!("unsupported: {what}")), "{why}");
    }
}
