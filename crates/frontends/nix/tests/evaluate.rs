//! What `cargo xtask nix` cannot compare with Nix: errors, files, and what is compiled when.

#![allow(clippy::unwrap_used)]

use std::fs;

use midspan::host::Hosts;
use midspan::{Level, Options, Runtime, RuntimeOptions};
use midspan_nix::{Error, Nix};

/// What `text` prints, or the start of its error, with `files` beside it. Also how many programs
/// were loaded at the end.
fn evaluate(files: &[(&str, &str)], text: &str, level: Level, stress: bool) -> (String, u64) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let (nix, mut hosts) = (Nix::new(Options::new().level(level).verify(true)), Hosts::new());
    nix.register(&mut hosts);
    let options = RuntimeOptions::new().limits(midspan_nix::limits()).gc_stress(stress);
    let mut runtime = Runtime::checked(hosts, options);
    let sources = || nix.sources();
    let place = |span| sources().locate(span).map(|it| it.to_string()).unwrap_or_default();
    let shown = match nix.evaluate_text(&mut runtime, folder.path().join("main.nix"), text) {
        Ok(shown) => String::from_utf8(shown).unwrap(),
        Err(Error::Refused(error)) => format!("{}: refused: {error}", place(error.span())),
        Err(Error::Failed(message, calls)) => {
            format!(
                "{}: {message}",
                calls.frames().first().map(|it| place(it.span)).unwrap_or_default()
            )
        }
        Err(other) => panic!("{}", other.render(&sources())),
    };
    (
        shown.replace(&format!("{}/", folder.path().display()), ""),
        runtime.statistics().loaded_programs,
    )
}

#[track_caller]
fn check_with(files: &[(&str, &str)], text: &str, expected: &str) {
    for (level, stress) in [(Level::O0, false), (Level::O2, true)] {
        assert_eq!(evaluate(files, text, level, stress).0, expected, "{level:?}");
    }
}

#[track_caller]
fn check(text: &str, expected: &str) {
    check_with(&[], text, expected);
}

#[test]
fn an_error_points_at_its_expression() {
    check("[ 1\n  { a = 1; }.b ]", "main.nix:2:3: attribute 'b' missing");
    check(
        "[ (if 1 then 2 else 3) ]",
        "main.nix:1:7: value is an integer while a Boolean was expected",
    );
    check("[ (assert 1 == 2; 3) ]", "main.nix:1:11: assertion '1 == 2' failed");
    check("[ (with { }; a) ]", "main.nix:1:14: undefined variable 'a'");
    check(
        "[ (1 + ({ a }: a) { }) ]",
        "main.nix:1:9: function called without required argument 'a'",
    );
    check(
        "[ (1 + 1 2) ]",
        "main.nix:1:8: attempt to call something which is not a function but an integer",
    );
    check("let a = b + 1; b = a + 1; in a", "main.nix:1:20: infinite recursion encountered");
}

#[test]
fn a_bad_file_is_refused_even_under_try_eval() {
    let files =
        [("bad.nix", "{\n  a = 1;\n  a = 2;\n}"), ("free.nix", "x: y"), ("cut.nix", "{ a = ")];
    let import = |file, expected| {
        check_with(&files, &format!("builtins.tryEval (import ./{file})"), expected)
    };
    import("bad.nix", "bad.nix:3:3: refused: attribute 'a' already defined");
    import("free.nix", "free.nix:1:4: refused: undefined variable 'y'");
    import("cut.nix", "cut.nix:1:6: refused: syntax error, unexpected end of file");
}

#[test]
fn what_needs_a_store_is_refused_by_name() {
    let needs = "needs a Nix store, which Midspan does not have";
    check(r#"[ (builtins.toFile "a" "b") ]"#, &format!("main.nix:1:4: `toFile` {needs}"));
    check(r#"[ "${/a}" ]"#, &format!("main.nix:1:3: putting the path '/a' in a string {needs}"));
}

#[test]
fn a_file_is_evaluated_once_and_may_import_itself() {
    let files = [("default.nix", "{ a = 1; b = (import ./.).a + 1; }")];
    check_with(
        &files,
        "[ (import ./.) (import ./default.nix) ]",
        "[ { a = 1; b = 2; } «repeated» ]",
    );
}

#[test]
fn a_value_without_end_ends_in_an_error() {
    let text = "let a = [ a ]; in [ (toString a) ]";
    let expected = "main.nix:1:22: a value has no end, or is nested more than 100000 deep";
    let endless = evaluate(&[], "let f = n: { a = f (n + 1); }; in f 0", Level::O2, false).0;
    assert_eq!(endless, ": a value has no end, or is nested more than 100000 deep");
    assert_eq!(evaluate(&[], text, Level::O2, false).0, expected);
}

#[test]
fn line_breaks_of_any_system_read_alike() {
    for line_break in ["\n", "\r\n", "\r"] {
        check(&"\u{feff}# comment\n[ \"a\nb\" ]\n".replace('\n', line_break), r#"[ "a\nb" ]"#);
    }
}

/// `count` bindings, each a function that calls the one before and mentions two outer variables.
fn bindings(count: usize) -> String {
    let each = (1..count).map(|n| {
        format!("f{n} = x: if x == 0 then f{} {n} else f{n} (x - step) + scale;\n", n / 2)
    });
    format!("f0 = x: x;\n{}", each.collect::<String>())
}

#[test]
fn a_large_group_means_what_a_small_one_does() {
    for count in [4, 200] {
        let around = |inner: String| format!("map (step: with {{ scale = 10; }}; {inner}) [ 1 ]");
        check(&around(format!("let {} in f3 2", bindings(count))), "[ 51 ]");
        check(&around(format!("(rec {{ {} }}).f3 2", bindings(count))), "[ 51 ]");
        let values: String =
            (0..count * 2).map(|n| format!("a{n} = step + scale + {n}; ")).collect();
        check(&around(format!("{{ {values} }}.a3")), "[ 14 ]");
        let elements: String = (0..count * 2).map(|n| format!("(step + scale + {n}) ")).collect();
        check(&around(format!("builtins.elemAt [ {elements} ] 3")), "[ 14 ]");
    }
}

#[test]
fn only_the_needed_part_of_a_large_file_is_compiled() {
    let loads = |body: &str| {
        let text =
            format!("let step = 1; scale = 1; all = rec {{ {} }}; in {body}", bindings(1000));
        evaluate(&[], &text, Level::O0, false).1
    };
    let (few, all) = (loads("all.f999 0"), loads("builtins.attrValues all"));
    assert!(few < 20 && all > 100, "{few} programs, and then {all}");
}

#[test]
fn a_long_chain_is_read_or_refused_and_never_overflows_the_stack() {
    let shown = |text: String| evaluate(&[], &text, Level::O0, false).0;
    for (before, after, value) in [("- - ", "", "1"), ("{ }.a or ", "", "1"), ("", " * 1", "1")] {
        let chain = |count| format!("{}1{}", before.repeat(count), after.repeat(count));
        assert_eq!(shown(chain(2000)), value);
        assert!(shown(chain(100_000)).contains("refused: this expression is nested too deeply"));
    }
    assert!(shown("[".repeat(100_000)).contains("refused: this expression is nested too deeply"));
    assert_eq!(shown(format!("builtins.length [ {} ]", "\"a\" 1 ".repeat(30_000))), "60000");
}
