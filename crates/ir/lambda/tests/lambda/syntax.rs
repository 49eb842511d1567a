//! What the parser refuses.

use crate::{check, refusals};

#[test]
fn files() {
    insta::assert_snapshot!(check(["", "; nothing", "(let () 0)", "(unit u)", "(unit u 0) 1"]));
}

#[test]
fn versions() {
    insta::assert_snapshot!(check(["(version 2) (unit \"", "(version 0)", "(version 1 1)"]));
}

refusals! {
    parentheses: ["(raise (raise 0", "0)"]
    characters: ["\u{1b}[31m", "é\u{202e}"]
    strings: [r#""abc"#, r#"$"abc"#, r#""é\q""#, r#""\u{d800}""#, r#"(import "\xff")"#]
    numbers: ["12abc", "4611686018427387904", "2147483648i32", "nan.0x1"]
    forms: ["()", "((fn (x) x) 1)", "(int.plus 1 2)", "(fn (f) (f 1))"]
    lengths: ["(if 1 2)", "(raise 1 2)", "(seq)", "(project x 0)"]
    options: ["(fn :rec (x) x)", "(fn :local :local (x) x)", "(apply :inline yes 0 0)", "(raise :local)"]
    bindings: ["(let x 1)", "(let (x 1) x)", "(let ((1 1)) 0)", "(let ((x int 1 2)) x)", "(fn ((x)) x)"]
    layouts: ["(fn ((x region)) 0)", "(let ((x (int int) 0)) 0)"]
    constants: ["(const block.mut.0)", "(const floats 1)", "(const box.i32 1i64)"]
    cases: [
        "(switch 0 (0 1))",
        "(switch 0 (case 1.5 1))",
        "(switch 0 (case tag.65536 1))",
        "(switch 0 (default 0) (case 1 1))",
    ]
    clauses: ["(catch 0 (k () 0))", "(try 0 e)", "(for i 0 until 9 0)"]
    unbound_variables: [
        "(let ((x x)) 0)",
        "(seq (let ((x 1)) x) x)",
        "(let ((_ 1)) _)",
        "(for i 0 to i 0)",
        "(try e (with e 0))",
        "(catch 0 (with a (x) x) (with b () x))",
    ]
    unbound_labels: ["(exit k)", "(catch 0 (with k () (exit k)))"]
    duplicates: ["(letrec ((f (lazy 0)) (f (lazy 1))) f)", "(catch 0 (with k () 0) (with k () 1))"]
}
