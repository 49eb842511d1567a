//! The command-line contract.

#![allow(clippy::unwrap_used)]

#[cfg(target_os = "linux")]
mod native;
mod nix;
mod outputs;
#[cfg(target_os = "linux")]
mod progress;
mod rust;
mod separate;
mod stored;
mod views;

use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const GREET: &str = r#"(unit greet (fn (name) (host print_bytes name) (host print_newline)))"#;
const MAIN: &str = r#"(unit main (apply (import greet) "héllo")) ; café"#;

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn midspan(&self, line: &str) -> (i32, String, String) {
        self.run(Command::new(env!("CARGO_BIN_EXE_midspan")).args(line.split(' ')))
    }

    /// The status, standard output and standard error.
    fn run(&self, command: &mut Command) -> (i32, String, String) {
        let output = command.current_dir(&self.0).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }
}

fn printed(output: &str) -> (i32, String, String) {
    (0, output.to_owned(), String::new())
}

#[test]
fn the_example_runs_with_options_on_either_side() {
    let folder = Folder::with(&[(
        "primes.lam",
        include_str!("../../../../../tests/programs/examples/primes.lam"),
    )]);
    let expected = printed(include_str!("../../../../../tests/programs/examples/primes.expected"));
    for line in [
        "run primes.lam",
        "run primes.lam --engine eval",
        "-O0 --verify run --gc-stress primes.lam --engine vm-unchecked -- -x y",
        "run -O0 primes.lam -O2 --no-stack-allocation --ocaml-flag=-w --ocaml-flag -a",
    ] {
        assert_eq!(folder.midspan(line), expected, "{line}");
    }
}

#[test]
fn what_is_emitted_runs() {
    let folder = Folder::with(&[("greet.lam", GREET), ("main.lam", MAIN)]);
    folder.write("again.lam", folder.midspan("emit greet.lam --stage lambda").1);
    folder.write("open.fl", folder.midspan("emit main.lam --stage simplified").1);
    folder.write("whole.fl", folder.midspan("emit greet.lam main.lam --stage closures").1);
    assert_eq!(folder.midspan("run again.lam open.fl"), printed("héllo\n"));
    assert_eq!(folder.midspan("run whole.fl"), printed("héllo\n"));
    assert_eq!(folder.midspan("check main.lam"), printed(""));
    assert!(folder.midspan("emit whole.fl --stage bytecode").1.contains("\"print_bytes\""));
}

#[test]
fn the_evaluator_ends_as_the_vm_does() {
    let folder = Folder::with(&[("greet.lam", GREET), ("main.lam", MAIN)]);
    folder.write("main.fl", folder.midspan("emit main.lam --stage flambda").1);
    folder.write("raise.lam", "(unit raise (raise (block.0 1)))");
    folder.write("fault.lam", "(unit fault (host print_int 1) (field.0 1))");
    folder.write("host.lam", "(unit host (host missing))");
    for (files, status) in [
        ("greet.lam main.lam", 0),
        ("greet.lam main.fl", 0),
        ("host.lam", 1),
        ("main.lam", 1),
        ("greet.lam greet.lam", 1),
        ("raise.lam", 2),
        ("fault.lam", 3),
    ] {
        let ending = folder.midspan(&format!("run {files} --engine eval"));
        assert_eq!(ending, folder.midspan(&format!("run {files} -O0")));
        assert_eq!(ending.0, status, "{files}");
    }
    let (status, _, message) = folder.midspan("run main.ml --engine eval");
    assert!(status == 1 && message.contains("the evaluator cannot run OCaml"), "{message}");
}

#[test]
fn a_file_saved_on_windows_reads_as_the_clean_one_does() {
    let saved = format!("\u{feff}{}\r\n", MAIN.replace(" (", "\r\n\t("));
    let folder = Folder::with(&[("greet.lam", GREET), ("MAIN.LAM", &saved)]);
    assert_eq!(folder.midspan("run greet.lam MAIN.LAM"), printed("héllo\n"));
}

#[test]
fn malfunction_links_with_lambda_and_flushes_on_every_way_out() {
    let first = r#"(module (_ (apply (global $print_string) "a")) (export 7))"#;
    let glue = r#"(unit First.seven (host print_bytes "b") (field.0 (import first)))"#;
    let folder = Folder::with(&[("first.mlf", first), ("glue.lam", glue)]);
    for (last, status, output, error) in [
        ("(* 6 (global $First $seven))", 0, "ab42\n", ""),
        ("(load (global $Sys $argv) 1)", 0, "ab\"x\"\n", ""),
        ("(apply (global $exit) 9)", 9, "ab", ""),
        (r#"(apply (global $failwith) "why")"#, 2, "ab", r#""Failure" "why""#),
        ("(field 0 (global $First $seven))", 3, "ab", "last.mlf:1:1"),
        (" (global $first $seven)", 1, "", "last.mlf:1:2"),
    ] {
        folder.write("last.mlf", last);
        let got = folder.midspan("run first.mlf glue.lam last.mlf -- x");
        assert_eq!((got.0, &*got.1), (status, output), "{last}");
        assert!(got.2.contains(error), "{last}: {}", got.2);
    }
}

#[test]
fn stats_name_the_stages_that_ran() {
    let body = "(unit main (for i 1 to (opaque.value 10) (region (opaque.value (block.0 :local i i)))) (block.0 (opaque.value 1)))";
    let folder = Folder::with(&[("main.lam", body)]);
    let stats = |line: &str| {
        assert_eq!(folder.midspan(&format!("{line} main.lam -O0 --stats stats.json")), printed(""));
        let stats: Value =
            serde_json::from_slice(&std::fs::read(folder.0.path().join("stats.json")).unwrap())
                .unwrap();
        let stages: Vec<_> = stats["seconds"].as_object().unwrap().keys().cloned().collect();
        format!(
            "{} {} {} {} {}",
            stages.join(","),
            stats["continuation_params"],
            stats["heap_words"],
            stats["region_words"],
            stats["peak_heap_words"]
        )
    };
    assert_eq!(stats("check"), "closures,convert,read 1 0 0 0");
    assert_eq!(stats("run --engine vm-unchecked"), "closures,codegen,convert,read,run 1 2 30 2");
}

#[test]
fn each_way_to_fail_has_its_status_and_message() {
    let folder = Folder::with(&[
        ("main.lam", MAIN),
        ("unbound.lam", "(unit main\n  (int.add x 1))"),
        ("host.lam", "(unit main\n  (host launch))"),
        ("raise.lam", "(unit main\n  (host print_int 1)\n  (raise (block.0 \"oops\")))"),
        ("fault.lam", "(unit main\n  (host print_int 1)\n  (field.0 (opaque.value 1)))"),
        ("loop.lam", "(unit main\n  (while 1 0))"),
        (
            "deep.lam",
            "(unit main\n  (letrec ((f (fn (x) (block.0 (apply f x))))) (block.0 (apply f 0))))",
        ),
        (
            "grow.lam",
            "(unit main\n  (let ((:mut list 0)) (while 1 (set list (opaque.value (block.0 list))))))",
        ),
        ("deep.dlambda", "(setglobal Deep! (makeblock 0 [0: 1]))"),
        ("main.fl", ""),
        ("main.txt", ""),
    ]);
    folder.write("latin1.lam", b"(unit main \"caf\xe9\")");
    let lines = [
        "run main.lam",
        "check unbound.lam",
        "run host.lam",
        "run missing.lam",
        "run latin1.lam",
        "run main.txt",
        "emit main.fl --stage lambda",
        "run raise.lam",
        "run fault.lam",
        "run loop.lam --fuel 1000",
        "run deep.lam --max-stack 64K",
        "run grow.lam --max-heap 1MiB",
        "check main.lam --max-input 10",
        "check fault.lam --max-nesting 2",
        "check deep.dlambda --max-nesting 2",
    ];
    let transcript = lines.map(|line| {
        let (status, output, errors) = folder.midspan(&format!("{line} -O0"));
        format!("$ midspan {line}\nstatus {status}, output {output:?}\n{errors}")
    });
    insta::assert_snapshot!(transcript.join("\n"));
    assert_eq!(folder.midspan("run main.lam --engine steam").0, 2);
}

#[test]
fn an_option_that_would_be_ignored_is_wrong_usage() {
    let folder = Folder::with(&[("a.lam", "(unit a 0)"), ("a.rs", "fn main() {}")]);
    let at_run_time = ["--engine=vm", "--gc-stress", "--fuel=9", "--max-heap=1M", "--max-stack=1M"];
    for (command, options) in [
        ("check a.lam", &at_run_time[..]),
        ("emit a.lam --stage clif", &at_run_time),
        ("explore a.lam -o out", &at_run_time),
        ("emit a.lam --stage flambda", &["--report"]),
        ("build a.lam -o out", &["--engine=native", "--fuel=9"]),
        ("run a.lam --engine native", &["--trace"]),
        ("run a.lam --engine eval", &["--trace", "--gc-stress", "--report"]),
        ("run a.rs --engine concrete", &["--max-heap=1M", "--gc-stress", "--report"]),
    ] {
        for option in options {
            let (status, _, message) = folder.midspan(&format!("{command} {option}"));
            let name = option.split('=').next().unwrap();
            assert!(status == 2 && message.contains(name), "{command} {option}: {message}");
        }
    }
}

#[test]
fn the_heap_is_as_large_as_the_machine_allows() {
    let sized = |bytes: u64| format!("(unit a (opaque.value (bytes.new {bytes})) 0)");
    let folder = Folder::with(&[("large.lam", &sized(9 << 27)), ("vast.lam", &sized(1 << 60))]);
    assert_eq!(folder.midspan("run large.lam"), printed(""));
    let (status, _, message) = folder.midspan("run vast.lam");
    assert!(status == 3 && message.starts_with("error: out of memory"), "{message}");
}

#[test]
fn a_saved_dump_may_have_its_ending_in_capitals() {
    let folder = Folder::with(&[("A.DLAMBDA", "(setglobal A! (caml_sys_exit 7))")]);
    assert_eq!(folder.midspan("run A.DLAMBDA").0, 7);
}

#[test]
fn check_applies_the_limits_of_the_engines() {
    let call = |count| format!("(unit main (fn (f) (apply f{})))", " 1".repeat(count));
    let folder = Folder::with(&[("most.lam", &call(60_000)), ("more.lam", &call(60_001))]);
    assert_eq!(folder.midspan("check most.lam"), printed(""));
    let (status, _, message) = folder.midspan("check more.lam");
    assert!(status == 1 && message.contains("60000"), "{message}");
}

#[test]
fn a_trace_shows_calls_and_places_apart_from_the_output() {
    let folder = Folder::with(&[("greet.lam", GREET), ("main.lam", MAIN)]);
    let (status, output, trace) = folder.midspan("run -O0 --trace greet.lam main.lam");
    assert_eq!((status, output.as_str()), (0, "héllo\n"));
    assert!(trace.lines().any(|line| line == "in main  ; main.lam:1:12"), "{trace}");
    assert!(
        trace.lines().any(|it| it.contains("print_bytes") && it.ends_with("greet.lam:1:24")),
        "{trace}"
    );
    assert_eq!(folder.midspan("run --trace --engine eval main.lam").0, 2);
}
