//! Snapshots of what is built, and of what is refused.

use midspan_malfunction::Globals;

use crate::{read, read_with};

#[test]
fn lowerings() {
    for (name, bindings) in [
        (
            "unboxed_floats",
            "($f (lambda ($x $c) (let ($k 0.5) ($y (*.f64 $x $k)) (+.f64 $y (if $c (neg.f64 $y) $x)))))",
        ),
        ("bigints", "($f (lambda ($n) (+.ibig (convert.int.ibig 2) (*.ibig $n 256.ibig))))"),
        ("shifts", "($f (lambda ($a $n) (<<.i32 (>>.i32 $a 3) $n)))"),
        (
            "switch",
            "($f (lambda ($x) (switch $x (1 (-4 -2) 1.5) (_ (tag 3) (force $x)) ((tag _) 0))))",
        ),
        ("constants", r#"($f (block (tag 1) 1 2.i32 3.ibig "four" (block (tag 0) 5.)))"#),
        ("bytes", r#"($f (lambda ($b) (store.byte "ab" (load.byte "c" 0) $b)))"#),
        (
            "only_the_globals_used",
            "($f (apply (global $print_bytes) (apply (global $Stdlib $^) \"a\" \"b\")))",
        ),
    ] {
        let text = format!("(module {bindings} (export $f))");
        insta::assert_snapshot!(name, format!("{text}\n\n{}", read(&text)), "");
    }
}

#[test]
fn refusals() {
    let texts = [
        "; nothing",
        "1 2",
        "(seq (+ 1 2)",
        ")",
        "(seq é)",
        "$",
        "\"ab",
        r#""\256""#,
        r#""\q""#,
        "()",
        "word",
        "1e3",
        "1.i16",
        "0x.i32",
        "4611686018427387904",
        "2147483648.i32",
        "0x100000000.i32",
        "(plus 1 2)",
        "(not.f64 1.)",
        "(prim tag 1)",
        "(neg 1 2)",
        "(if 1 2)",
        "(apply 1)",
        "(seq (let ($x 1) $x) $x)",
        "$print_int",
        "(lambda () 1)",
        "(lambda ($a $a) 1)",
        "(let (x 1) 2)",
        "(let (rec ($x 1)) $x)",
        "(block (tag 200))",
        "(block 1)",
        "(field -1 0)",
        "(switch 1 (2))",
        "(switch 1 (\"a\" 2))",
        "(module ($x 1))",
        "(global print_int)",
        "(global $#each)",
        "(apply (global $Axioms $nat_add) 1)",
    ];
    let refusals = texts.map(|text| read_with(text, &Globals::new()).unwrap_err());
    insta::assert_snapshot!(refusals.join("\n\n"));
}
