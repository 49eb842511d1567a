//! What each form and operator computes, and which programs have undefined behaviour.

use crate::{Engine, check, read, run};

#[test]
fn fixed_integers_wrap() {
    check(&[
        ("(+ 4611686018427387903 1)", "-4611686018427387904"),
        ("(/ -4611686018427387904 -1)", "-4611686018427387904"),
        ("(*.i32 65536.i32 32768.i32)", "-2147483648.i32"),
        ("(/.i64 -0x8000000000000000.i64 -1.i64)", "-9223372036854775808.i64"),
        ("(block (tag 0) (/ -7 2) (% -7 2) (not 0) (neg.int 5))", "(block (tag 0) -3 -1 -1 -5)"),
        ("(^.i64 (|.i64 12.i64 3.i64) (&.i64 (not.i64 0.i64) 6.i64))", "9.i64"),
        (
            "(block (tag 0) (>> -1 62) (a>> -9 1) (<< 1 (+ 60 1)))",
            "(block (tag 0) 1 -5 2305843009213693952)",
        ),
        ("(>>.i64 -1.i64 63)", "1.i64"),
        (
            "(block (tag 0) (<.i32 -1.i32 0.i32) (>= 1 2) (<= 2 2) (> 3 2))",
            "(block (tag 0) 1 0 1 1)",
        ),
    ]);
}

#[test]
fn bigints_are_exact() {
    check(&[
        ("(+.ibig 0xffffffffffffffff.ibig 1.ibig)", "18446744073709551616.ibig"),
        ("(-.ibig (*.ibig 16.ibig 8.ibig) 256.ibig)", "-128.ibig"),
        (
            "(block (tag 0) (/.ibig -7.ibig 2.ibig) (%.ibig -7.ibig 2.ibig))",
            "(block (tag 0) -3.ibig -1.ibig)",
        ),
        (
            "(block (tag 0) (>>.ibig -9.ibig 1) (a>>.ibig -9.ibig 999))",
            "(block (tag 0) -5.ibig -1.ibig)",
        ),
        ("(<<.ibig 0.ibig 4611686018427387903)", "0.ibig"),
        ("(&.ibig (not.ibig 255.ibig) (|.ibig 257.ibig (^.ibig 512.ibig 3.ibig)))", "768.ibig"),
        (
            "(block (tag 0) (<.ibig -300.ibig 2.ibig) (==.ibig (neg.ibig 0.ibig) 0.ibig))",
            "(block (tag 0) 1 1)",
        ),
        ("(apply (lambda ($n) (*.ibig $n $n)) 4294967296.ibig)", "18446744073709551616.ibig"),
    ]);
}

#[test]
fn floats_and_conversions() {
    check(&[
        ("(+.f64 0.1 0.2)", "0.30000000000000004"),
        (
            "(block (tag 0) (neg.f64 0.) (%.f64 -7.5 2.) (neg.f64 nan))",
            "(block (tag 0) -0.0 -1.5 nan)",
        ),
        ("(block (tag 0) (>=.f64 2. 1.) (>=.f64 nan 1.) (<.f64 nan 1.))", "(block (tag 0) 1 0 0)"),
        ("(convert.f64.int -2.9)", "-2"),
        ("(convert.f64.i64 -0x1.p63)", "-9223372036854775808.i64"),
        ("(convert.f64.i32 -2147483648.9)", "-2147483648.i32"),
        ("(convert.f64.i32 2147483647.9)", "2147483647.i32"),
        ("(convert.f64.ibig -0x1p70.f64)", "-1180591620717411303424.ibig"),
        ("(convert.ibig.f64 9007199254740995.ibig)", "9007199254740996.0"),
        ("(convert.ibig.f64 (<<.ibig -1.ibig 2000))", "neg_infinity"),
        ("(convert.ibig.int 0x4000000000000000.ibig)", "-4611686018427387904"),
        ("(convert.ibig.int 0x7fffffffffffffff.ibig)", "-1"),
        ("(convert.ibig.i32 0x1fffffffe.ibig)", "-2.i32"),
    ]);
    let types = ["int", "i32", "i64", "ibig", "f64"];
    for (from, to) in types.into_iter().flat_map(|from| types.map(|to| (from, to))) {
        let text = format!("(==.{to} (convert.{from}.{to} -200.{from}) -200.{to})");
        check(&[(&text, "1")]);
    }
}

#[test]
fn binding_and_calling() {
    check(&[
        (
            "(let ($x 1) ($y (let ($x (+.f64 1. 1.)) $x)) ($x (+ $x 2)) (block (tag 0) $x $y))",
            "(block (tag 0) 3 2.0)",
        ),
        ("(let ($x 1) (seq (lambda ($x) $x) (let ($x 2) $x) $x))", "1"),
        ("(let ($k (*.f64 2. 3.)) (apply (lambda ($a) (lambda ($b) (+.f64 $k $b))) 0 1.))", "7.0"),
        ("(apply (lambda ($a $b) $a) 1)", "<function>"),
        ("(let ($1$_.&|+/-!@#%^*~?{}<>= 5) (rec) $1$_.&|+/-!@#%^*~?{}<>=)", "5"),
        (
            "(let (rec ($down (lambda ($n) (if $n (apply $down (- $n 1)) 9)))) (apply $down 200000))",
            "9",
        ),
        (
            "(let (rec ($s (lazy (block (tag 2) 5 $s)))) (force (field 1 (force $s))))",
            "(block (tag 2) 5 <lazy>)",
        ),
    ]);
}

#[test]
fn effects_run_from_left_to_right_and_once() {
    let traced = |body| {
        let trace = "(lambda ($n) (seq (apply (global $print_int) $n) $n))";
        format!("(module ($t {trace}) (rec ($f (lambda ($u) {body}))) (export (apply $f 0)))")
    };
    check(&[
        (&traced("(block (tag 0) (apply $t 1) (<< (apply $t 2) (apply $t 3)))"), "123"),
        (
            &traced(
                "(apply (seq (apply $t 1) (lambda ($a) (seq (apply $t 4) $t))) (apply $t 2) (apply $t 3))",
            ),
            "12343",
        ),
        (
            &traced(
                "(store.byte (makevec.byte (apply $t 1) (apply $t 2)) (apply $t 0) (apply $t 3))",
            ),
            "1203",
        ),
        (&traced("(let ($l (lazy (apply $t 2))) (seq (apply $t 1) (force $l) (force $l)))"), "12"),
    ]);
}

#[test]
fn the_first_case_that_matches_wins() {
    let cases = "((9 3) 0) ((-5 -1) 0x10 1) (-3 2) (_ 3) ((tag 199) 4) ((tag _) 5) ((tag 1) 6)";
    for (value, expected) in [
        ("-3", "1"),
        ("16", "1"),
        ("5", "3"),
        ("(block (tag 199))", "4"),
        ("(block (tag 1) 0)", "5"),
    ] {
        check(&[(&format!("(apply (lambda ($x) (switch $x {cases})) {value})"), expected)]);
    }
    check(&[
        ("(let ($x (if (block (tag 0)) (+.f64 1. 1.) 3.ibig)) $x)", "2.0"),
        ("(+.i32 (switch 1 (0 1.5) (1 2.i32)) 1.i32)", "3.i32"),
    ]);
}

#[test]
fn vectors_change_but_string_literals_do_not() {
    check(&[
        ("(let ($v (makevec 2 1.5)) (_ (store $v 1 (length $v))) $v)", "(block (tag 0) 1.5 2)"),
        ("(block (tag 0) (length (makevec 0 0)) (makevec.byte 0 1))", r#"(block (tag 0) 0 "")"#),
        (
            "(let ($v (makevec.byte 3 255)) (_ (store.byte $v 1 (length.byte $v))) $v)",
            r#""\xff\x03\xff""#,
        ),
        (
            r#"(let ($new (lambda ($u) "ab")) ($s (apply $new 0)) (_ (store.byte $s 0 (load.byte "z" 0)))
                 (block (tag 0) $s (apply $new 0)))"#,
            r#"(block (tag 0) "zb" "ab")"#,
        ),
    ]);
}

#[test]
fn the_evaluator_reports_undefined_behaviour() {
    let any = |value| format!("(apply (lambda ($x) $x) {value})");
    let mut programs = [
        "(+ 1 1.i32)",
        "(+.f64 1 2.)",
        "(/ 1 0)",
        "(%.i32 1.i32 0.i32)",
        "(/.ibig 1.ibig 0.ibig)",
        "(<< 1 63)",
        "(>>.i64 1.i64 64)",
        "(a>>.i32 1.i32 -1)",
        "(<<.ibig 1.ibig -1)",
        "(<<.ibig 1.ibig 0xffffffffffff)",
        "(convert.f64.int nan)",
        "(convert.f64.int 0x1.p62)",
        "(convert.f64.i32 -2147483649.)",
        "(convert.f64.ibig infinity)",
        "(field 1 (block (tag 0) 1))",
        r#"(field 0 "a")"#,
        "(apply 1 2)",
        "(force 1)",
        "(switch 1)",
        "(switch (block (tag 0)) (_ 1))",
        "(switch 1.ibig (_ (tag _) 1))",
        "(makevec -1 0)",
        "(makevec.byte -1 0)",
        "(makevec.byte 1 256)",
        "(load (makevec 1 0) 1)",
        r#"(store.byte "a" 0 -1)"#,
        r#"(store.byte "a" 1 0)"#,
        r#"(load "a" 0)"#,
        r#"(length "a")"#,
        "(length.byte (makevec 1 0))",
        "(store (block (tag 0) 1) 0 2)",
        "(let (rec ($l (lazy (force $l)))) (force $l))",
    ]
    .map(String::from)
    .to_vec();
    for (operator, value) in [
        ("neg", "1.i64"),
        ("neg.i64", "1.i32"),
        ("neg.ibig", r#"(block (tag 0) "a")"#),
        ("convert.int.int", "1."),
        ("convert.int.ibig", "1.i32"),
        ("convert.f64.f64", "1"),
    ] {
        programs.push(format!("({operator} {})", any(value)));
    }
    let missed =
        programs.iter().filter(|text| !run(&read(text), Engine::Eval).starts_with("fault"));
    assert_eq!(missed.collect::<Vec<_>>(), [""; 0]);
}
