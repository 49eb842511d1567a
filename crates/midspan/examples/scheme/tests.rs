//! Small programs, on each engine.

use midspan::Target;
use midspan::host::Output;

/// What `text` displays, and then its error.
fn run(text: &str) -> String {
    let targets = [
        Target::Bytecode,
        #[cfg(all(feature = "native", target_os = "linux"))]
        Target::CheckedNative,
    ];
    let shown = targets.map(|target| {
        let output = Output::captured();
        let error = super::run("test.scm", text.into(), target, &output).err();
        String::from_utf8(output.take()).unwrap()
            + &error.map(|it| it.to_string()).unwrap_or_default()
    });
    assert!(shown.iter().all(|it| *it == shown[0]), "{shown:?}");
    shown[0].clone()
}

fn caught(expression: &str) -> String {
    run(&format!(
        "(define (two a b) a) (define (some a . more) more) (display (try {expression} (lambda (e) e)))"
    ))
}

#[test]
fn integers_overflow_to_bigints_and_come_back() {
    let factorial = "(define (fact n) (if (= n 0) 1 (* n (fact (- n 1)))))";
    assert_eq!(run(&format!("{factorial} (display (fact 25))")), "15511210043330985984000000");
    assert_eq!(run(&format!("{factorial} (display (quotient (fact 25) (fact 23)))")), "600");
    assert_eq!(
        caught("(list (+ 4611686018427387903 1) (- -4611686018427387904 1))"),
        "(4611686018427387904 -4611686018427387905)"
    );
}

#[test]
fn a_comment_ends_at_any_line_ending() {
    assert_eq!(run("; a\n(display 1) ; b\r\n(display 2) ; c\r(display 3)"), "123");
}

#[test]
fn arity_is_exact_but_for_a_rest() {
    assert_eq!(caught("(two 1)"), "#<procedure two>: expected 2 arguments, found 1");
    assert_eq!(caught("(apply two 1 '(2 3))"), "#<procedure two>: expected 2 arguments, found 3");
    assert_eq!(caught("(some)"), "#<procedure some>: expected at least 1 argument, found 0");
    assert_eq!(
        caught("(list (some 1) (some 1 2 3) (apply some '(1 2)) ((lambda () 7)))"),
        "(() (2 3) (2) 7)"
    );
}

#[test]
fn type_errors_can_be_caught() {
    assert_eq!(caught("(+ 1 (cons 2 #t))"), "expected a number, found (2 . #t)");
    assert_eq!(caught("(car 5)"), "expected a pair, found 5");
    assert_eq!(caught("((car '(5)) 1)"), "expected a procedure, found 5");
    assert_eq!(caught("(remainder 1 0)"), "division by zero");
}

#[test]
fn errors_show_their_place() {
    let uncaught = run("(define (f x)\n  (car x))\n(f 1)");
    assert!(
        uncaught.contains("expected a pair, found 1") && uncaught.contains("in f at test.scm:2:3"),
        "{uncaught}"
    );
    assert!(run("(display x)").contains("`x` is not defined"));
    assert!(run("(display (+ 1 2)").contains("not matched"));
}
