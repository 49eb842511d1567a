//! Calls of C, raw memory and callbacks.

#![allow(unsafe_code)]

use midspan::host::Hosts;
use midspan::{Runtime, Sources, lambda};

use crate::{check_with, compile, outcome, unoptimised, words};

extern "C" fn weigh(
    a: i32,
    x: f64,
    b: i64,
    c: i64,
    d: i64,
    e: i64,
    f: i64,
    g: i64,
    h: i64,
    i: i32,
    y: f64,
) -> f64 {
    [a.into(), b, c, d, e, f, g, h, i.into()].iter().fold(x - y, |sum, &it| sum * 2.0 + it as f64)
}

type Wide = extern "C" fn(i32, f64, i64, i64, i64, i64, i64, i64, i64, i32, f64) -> f64;

extern "C" fn call_wide(function: Wide) -> f64 {
    function(-1, 0.5, 2, 3, 4, 5, 6, 7, 8, -9, 0.25)
}

/// Takes a megabyte of stack, which is more than a fiber has.
extern "C" fn deep(depth: i64) -> i64 {
    let frame = std::hint::black_box([1u8; 1024]);
    if depth == 0 { 0 } else { deep(depth - 1) + i64::from(std::hint::black_box(&frame)[0]) }
}

/// Sets `to[0]`, calls back, and gives `from[0]`.
unsafe extern "C" fn set_and_get(to: *mut u8, from: *const u8, between: extern "C" fn()) -> i32 {
    // SAFETY: the test passes strings that are not empty.
    unsafe { to.write(b'A') };
    between();
    // SAFETY: as above.
    unsafe { from.read() }.into()
}

fn hosts() -> Hosts {
    let mut hosts = Hosts::new();
    // SAFETY: the programs here use C correctly.
    unsafe {
        hosts
            .c_function("weigh", weigh as _)
            .c_function("call_wide", call_wide as _)
            .c_function("deep", deep as _)
            .c_function("set_and_get", set_and_get as _)
    };
    hosts
}

#[track_caller]
fn check(body: &str, expected: &str) {
    for form in
        ["c.call", "c.leaf_call"].into_iter().filter(|&it| it == "c.call" || body.contains("CALL"))
    {
        check_with(&hosts(), &body.replace("CALL", form), expected);
    }
}

#[test]
fn numbers_and_strings_go_to_c_and_come_back() {
    check("(box.f64 (CALL :returns f64 ldexp 1.5 4i32))", "(box.f64 24.0)");
    check(r#"(i32.to.int (CALL :returns i32 atoi "-42\x00"))"#, "-42");
    check(
        "(let ((b (bytes.new 3))) (block.0 (CALL memset b 120i32 2i64) b))",
        r#"(block.0 0 "xx\0")"#,
    );
    let wide = format!("(box.f64 {:?})", call_wide(weigh));
    check(
        "(box.f64 (CALL :returns f64 weigh -1i32 0.5 2i64 3i64 4i64 5i64 6i64 7i64 8i64 -9i32 0.25))",
        &wide,
    );
    check(
        r#"(let ((b (bytes.new 8))) (c.call snprintf b 8i64 "%.1f %d\x00" 2.5 -17i32) b)"#,
        r#""2.5 -17\0""#,
    );
}

#[test]
fn c_has_a_large_stack_even_under_a_handler() {
    let call = "(i64.to.int (CALL :returns i64 deep 1000i64))";
    check(call, "1000");
    check(&format!("(handle (fn (u) {call}) (fn (x) x) (fn (e) e) (fn (e k) 0))"), "1000");
}

#[test]
fn a_callback_gets_arguments_from_registers_and_from_the_stack() {
    let layouts = "i32 f64 i64 i64 i64 i64 i64 i64 i64 i32 f64";
    let params: String =
        layouts.split(' ').enumerate().map(|(at, it)| format!("(p{at} {it})")).collect();
    let function = format!(
        "(fn :returns f64 ({params}) (c.call :returns f64 weigh {}))",
        words(11, |at| format!("p{at}"))
    );
    check(
        &format!(
            "(box.f64 (c.call :returns f64 call_wide (c.callback ({layouts}) f64 {function})))"
        ),
        &format!("(box.f64 {:?})", call_wide(weigh)),
    );
}

/// Sorts the letters of a new string, and does `also` in each comparison.
fn sort(also: &str) -> String {
    format!(
        "(let ((text (bytes.new 4))
               (compare i64 (c.callback (i64 i64) i32 (fn :returns i32 ((a i64) (b i64))
                  {also} (int.to.i32 (int.sub (memory.get.u8 a) (memory.get.u8 b)))))))
           (bytes.set.i32 text 0 1667326564i32)
           (c.call qsort text 4i64 1i64 compare) (c.release compare) text)"
    )
}

#[test]
fn a_string_that_c_holds_survives_a_collection_in_a_callback() {
    check(&sort("(opaque.value (array.new.value 100 0))"), r#""abcd""#);
}

#[test]
fn a_failure_in_a_callback_takes_effect_when_c_returns() {
    let counted = sort("(set_field.0 calls (int.add (field.mut.0 calls) 1)) (raise 7)");
    check(
        &format!(
            "(let ((calls (block.mut.0 0))) (try {counted} (with e (block.0 e (field.mut.0 calls)))))"
        ),
        "(block.0 7 1)",
    );
    check(&sort(r#"(invalid "stop")"#), "stop");
}

#[test]
fn callbacks_are_limited_and_are_released_once() {
    let make = "(c.callback () value (fn () 0))";
    check(&format!("(for i 1 to 3000 (c.release {make}))"), "0");
    check(
        &format!("(for i 1 to 1025 {make})"),
        "there are 1024 callbacks that have not been released",
    );
    check(
        &format!("(let ((p i64 {make})) (c.release p) (c.release p))"),
        "this address is not that of a callback",
    );
}

#[test]
fn a_checked_engine_refuses_c_unless_it_is_allowed() {
    for body in [
        "(c.call abort)",
        "(memory.get.u8 8i64)",
        "(memory.set.i64 8i64 0i64)",
        "(c.release (c.callback () value 0))",
    ] {
        let program = compile(&mut Sources::new(), unoptimised(), body);
        assert!(
            outcome(&mut Runtime::new(Hosts::new()), &program).contains("cannot be checked"),
            "{body}"
        );
        assert!(program.check_hosts(&Hosts::new()).is_err(), "{body}");
    }
    check("(CALL nowhere)", "there is no C function `nowhere`");
}

#[test]
fn a_signature_that_c_cannot_have_is_refused() {
    for (body, complaint) in [
        (format!("(c.call f {})", words(9, |_| "1.0".into())), "at most 16 integers"),
        ("(c.release (c.callback (value) i32 0))".into(), "each parameter"),
        ("(c.release (c.callback ((product i32)) i32 0))".into(), "each parameter"),
        ("(c.release 0)".into(), "takes one `i64`"),
        (r#"(c.export "f(); int g" () value 0)"#.into(), "ASCII letters"),
    ] {
        let mut sources = Sources::new();
        let file = sources.add("main.lam", format!("(unit main {body})"));
        let error = lambda::parse(&sources, file).unwrap_err();
        assert!(error.message().contains(complaint), "{body}: {error}");
    }
}

#[test]
fn a_string_that_is_copied_for_c_keeps_every_write() {
    let body = "(let ((b (bytes.new 2))
                      (f i64 (c.callback () value (fn () (bytes.set.u8 b 1 66)))))
                  (let ((seen (i32.to.int (c.call :returns i32 set_and_get b b f)))) (block.0 seen b)))";
    check(body, r#"(block.0 65 "AB")"#);
}
