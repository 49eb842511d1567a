//! How literals are read and printed.

use crate::{check, read};

/// Asserts what each literal prints as, and that this reads back as itself.
#[track_caller]
fn check_both_ways(cases: &[(&str, &str)]) {
    for &(literal, printed) in cases {
        check(&[(literal, printed), (printed, printed)]);
    }
}

#[test]
fn integers() {
    check_both_ways(&[
        ("+1_000_", "1000"),
        ("010.int", "10"),
        ("-0o17", "-15"),
        ("0B101.i64", "5.i64"),
        ("0x1e5", "485"),
        ("0x7fff_ffff_ffff_ffff", "-1"),
        ("0u4611686018427387904", "-4611686018427387904"),
        ("0xffffffff.i32", "-1.i32"),
        ("-0x80000000.i32", "-2147483648.i32"),
        ("0u9223372036854775808.i64", "-9223372036854775808.i64"),
        ("-0x1_0000_0000_0000_0000.ibig", "-18446744073709551616.ibig"),
        ("-0.ibig", "0.ibig"),
    ]);
}

#[test]
fn floats() {
    check_both_ways(&[
        ("1.", "1.0"),
        ("1.f64", "1.0"),
        ("1e100.f64", "1.0e100"),
        ("-1_0.5E-8", "-1.05e-7"),
        ("0.12345678901234568", "0.12345678901234568"),
        ("-0.", "-0.0"),
        ("1.e999", "infinity"),
        ("neg_infinity.f64", "neg_infinity"),
        ("nan.f64", "nan"),
        ("0x1.8p1", "3.0"),
        ("-0x18p-3.f64", "-3.0"),
        ("0x1.fffffffffffffp1023", "1.7976931348623157e308"),
        ("0x1.p-1074", "5.0e-324"),
        ("0x1.p-1075", "0.0"),
        ("0x1.00000000000008", "1.0"),
        ("0x1.000000000000080000000000000001", "1.0000000000000002"),
        ("0x1.p99999999999", "infinity"),
    ]);
}

#[test]
fn strings() {
    check_both_ways(&[
        (r#""\n\t\b\r\\\"\'\000\255\x41;)""#, r#""\n\t\x08\r\\\"'\x00\xffA;)""#),
        ("\"é\u{1b}\"", r#""\xc3\xa9\x1b""#),
        ("\"a\\\n   b\nc\"", r#""ab\nc""#),
    ]);
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    let clean = "; a comment\n(block (tag 0)\n \"é\n\" \"a\\\n b\")\n";
    let saved = clean.replace("a comment", "commentaire à «part» (\"").replace("\n ", "\n\t");
    let saved = format!("\u{feff}{}; 終", saved.replace('\n', "\r\n"));
    assert_eq!(read(&saved).to_string(), read(clean).to_string());
    check(&[(&saved, r#"(block (tag 0) "\xc3\xa9\n" "ab")"#)]);
}
