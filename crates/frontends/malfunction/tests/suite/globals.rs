//! The built-in globals, and those that a user adds.

use midspan::host::{Effects, Hosts, Output};
use midspan_malfunction::{Console, Globals};

use crate::{ENGINES, check, read, read_with, run_with};

/// Checks calls, each written as a global's path and its arguments.
#[track_caller]
fn check_calls(cases: &[(&str, &str, &str)]) {
    for (path, args, expected) in cases {
        check(&[(&format!("(apply (global {path}) {args})"), expected)]);
    }
}

const LIST: &str = r#"(block (tag 0) "a" (block (tag 0) "bc" 0))"#;

#[test]
fn output_and_ends() {
    check_calls(&[
        ("$Stdlib $print_endline", r#""é""#, "é\n0"),
        ("$Pervasives $print_char", "65", "A0"),
        ("$print_float", "(/.f64 1. 3.)", "0.3333333333330"),
        ("$output_string", r#"(global $stdout) "a""#, "a0"),
        ("$exit", "(seq (apply (global $print_int) -1) 4)", "-1exit 4"),
        ("$failwith", r#""no""#, r#"raise (block.0 "Failure" "no")"#),
        ("$mod", "1 0", r#"raise (block.0 "Division_by_zero")"#),
    ]);
}

#[test]
fn numbers() {
    check_calls(&[
        ("$**", "4. 1.5", "8.0"),
        ("$atan2", "0. -1.", "3.141592653589793"),
        ("$abs", "-3", "3"),
        ("$+", "(global $max_int) (global $min_int)", "-1"),
        ("$string_of_int", "-12", r#""-12""#),
        ("$string_of_float", "100.", r#""100.""#),
        ("$string_of_float", "123456789012.", r#""123456789012.""#),
        ("$string_of_float", "999999999999.9", r#""1e+12""#),
        ("$string_of_float", "-0.000025", r#""-2.5e-05""#),
        ("$string_of_float", "neg_infinity", r#""-inf""#),
        ("$int_of_string", r#""-0x1f""#, "-31"),
        ("$int_of_string", r#""1.""#, r#"raise (block.0 "Failure" "int_of_string")"#),
        ("$float_of_string", r#""1e3""#, "1000.0"),
        ("$float_of_string", r#"" 1""#, "1.0"),
        ("$float_of_string", r#""nan(1)""#, "nan"),
        ("$string_of_float", "(neg.f64 nan)", r#""-nan""#),
        ("$lsl", "1 63", "0"),
        ("$lsl", "1 64", "1"),
        ("$lsr", "-1 63", "0"),
        ("$asr", "-8 -1", "-1"),
        ("$int_of_float", "nan", "0"),
        ("$truncate", "infinity", "0"),
        ("$truncate", "-2.5", "-2"),
        ("$Z $to_string", "-5.ibig", r#""-5""#),
    ]);
}

#[test]
fn strings_and_lists() {
    check_calls(&[
        ("$^", r#""a" "b""#, r#""ab""#),
        ("$Stdlib $String $equal", r#""a" "a""#, "1"),
        ("$String $mapi", r#"(lambda ($i $c) (+ $i $c)) "aaa""#, r#""abc""#),
        ("$String $iter", r#"(global $print_int) "ab""#, "97980"),
        ("$String $sub", r#""abcd" 1 3"#, r#""bcd""#),
        (
            "$String $sub",
            r#""abcd" 2 3"#,
            r#"raise (block.0 "Invalid_argument" "String.sub / Bytes.sub")"#,
        ),
        (
            "$String $get",
            r#""a" -1"#,
            r#"raise (block.0 "Invalid_argument" "index out of bounds")"#,
        ),
        (
            "$String $concat",
            &format!(r#"", " (apply (global $@) {LIST} {LIST})"#),
            r#""a, bc, a, bc""#,
        ),
        (
            "$List $map",
            &format!("(global $print_string) {LIST}"),
            "abc(block (tag 0) 0 (block (tag 0) 0 0))",
        ),
        ("$List $length", LIST, "2"),
    ]);
}

#[test]
fn comparison_is_structural() {
    check_calls(&[
        ("$=", &format!("{LIST} {LIST}"), "1"),
        ("$compare", "(block (tag 0) 1 255.ibig) (block (tag 0) 1 256.ibig)", "-1"),
        ("$compare", "(block (tag 1)) (block (tag 0) 1)", "1"),
        ("$compare", "9 (block (tag 0))", "-1"),
        ("$compare", "nan nan", "0"),
        ("$compare", "nan neg_infinity", "-1"),
        ("$=", "nan nan", "0"),
        ("$>=", "nan 1.", "0"),
        ("$max", "2.i64 -3.i64", "2.i64"),
        ("$min", r#""b" "ab""#, r#""ab""#),
        (
            "$<",
            "(global $fst) (global $snd)",
            r#"raise (block.0 "Invalid_argument" "compare: functional value")"#,
        ),
    ]);
}

#[test]
fn comparison_sees_through_a_lazy_value_once_it_is_forced() {
    let functional = r#"raise (block.0 "Invalid_argument" "compare: functional value")"#;
    for (global, args, expected) in [
        ("$=", "$forced $forced", "1"),
        ("$compare", "(block (tag 0) $forced) (block (tag 0) $later)", "-1"),
        ("$=", "$forced (seq (force $later) $later)", "0"),
        ("$compare", "$later $later", "0"),
        ("$=", "$later $later", functional),
        ("$compare", "(global $fst) (global $fst)", "0"),
        ("$=", "(global $fst) (global $fst)", functional),
    ] {
        let text = format!(
            "(let ($forced (lazy (+ 1 1))) ($later (lazy (+ 2 1))) (_ (force $forced))
               (apply (global {global}) {args}))"
        );
        check(&[(&text, expected)]);
    }
}

#[test]
fn the_streams_can_be_replaced() {
    let unit = read(
        "(seq (apply (global $prerr_endline) (apply (global $read_line) 0))
              (apply (global $print_int) (apply (global $read_int) 0))
              (apply (global $read_line) 0))",
    );
    for engine in ENGINES {
        let errors = Output::captured();
        let console = Console::new().input(&b"one\n2"[..]).errors(&errors);
        let outcome = run_with(&unit, engine, Hosts::new(), console);
        assert_eq!(outcome, r#"2raise (block.0 "End_of_file")"#);
        assert_eq!(errors.take(), b"one\n");
    }
}

#[test]
fn a_user_adds_and_replaces_globals_but_does_not_change_the_library() {
    let mut globals = Globals::new();
    globals.host("Axioms.hypot", "hypot", 2).host("Axioms.fresh", "fresh", 0);
    globals.lambda("Stdlib.Fun.id", |b| b.int(7)).host("Axioms.unused", "missing", 1);
    let text = "(block (tag 0) (apply (apply (global $Axioms $hypot) 3.) 4.) (global $Fun $id)
        (apply (global $Obj $magic) 8) (global $Axioms $fresh) (global $Axioms $fresh))";
    let unit = read_with(text, &globals).unwrap();
    for engine in ENGINES {
        let (mut hosts, count) = (Hosts::new(), std::cell::Cell::new(0));
        hosts.leaf("hypot", Effects::Pure, f64::hypot);
        hosts.leaf("fresh", Effects::Writes, move || count.replace(count.get() + 1));
        assert_eq!(run_with(&unit, engine, hosts, Console::new()), "(block (tag 0) 5.0 7 8 0 0)");
    }
}
