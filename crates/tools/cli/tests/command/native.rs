//! `--engine native`, `--stage clif` and `build`.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::{Folder, GREET, MAIN, printed};

const DEEP: &str =
    "(unit main (letrec ((f (fn (x) (block.0 (apply f x))))) (block.0 (apply f 0))))";
const GROW: &str =
    "(unit main (let ((:mut list 0)) (while 1 (set list (opaque.value (block.0 list))))))";

impl Folder {
    /// Builds `out`, and runs it in another folder with no environment.
    fn build_and_run(&self, line: &str, arguments: &[&str]) -> (i32, String, String) {
        assert_eq!(self.midspan(&format!("build {line} -o out")), printed(""));
        let elsewhere = Folder::with(&[]);
        let path = elsewhere.0.path().join("moved");
        std::fs::rename(self.0.path().join("out"), &path).unwrap();
        elsewhere.run(Command::new(path).args(arguments).env_clear())
    }
}

#[test]
fn an_executable_ends_as_each_engine_does() {
    let folder = Folder::with(&[
        ("greet.lam", GREET),
        ("main.lam", MAIN),
        ("raise.lam", "(unit main\n  (host print_int 1)\n  (raise (block.0 \"oops\")))"),
        ("exit.mlf", r#"(seq (apply (global $print_string) "a") (apply (global $exit) 9))"#),
        ("panic.rs", r#"fn main() { println!("{}", 1); assert!(false); }"#),
        ("deep.lam", DEEP),
        ("grow.lam", GROW),
    ]);
    let first_line = |(status, output, errors): (i32, String, String)| {
        (status, output, errors.lines().next().unwrap_or_default().to_owned())
    };
    for (line, status) in [
        ("greet.lam main.lam", 0),
        ("greet.lam main.lam -O0 --verify --gc-stress", 0),
        ("raise.lam", 2),
        ("panic.rs", 2),
        ("exit.mlf", 9),
        ("deep.lam --max-stack 64K", 3),
        ("grow.lam --max-heap 1M", 3),
    ] {
        let expected = first_line(folder.midspan(&format!("run {line}")));
        assert_eq!(expected.0, status, "{line}");
        assert_eq!(first_line(folder.midspan(&format!("run {line} --engine native"))), expected);
        assert_eq!(first_line(folder.build_and_run(line, &[])), expected);
    }
    assert_eq!(
        folder.build_and_run("raise.lam", &[]).2,
        "error: uncaught exception (block.0 \"oops\")\n  in main at raise.lam:3:3\n"
    );
}

#[test]
fn all_arguments_of_an_executable_are_the_programs() {
    let folder = Folder::with(&[("argv.mlf", "(global $Sys $argv)")]);
    let (status, output, _) = folder.build_and_run("argv.mlf", &["--help", "--", "run"]);
    assert!(status == 0 && output.contains(r#"/moved" "--help" "--" "run""#), "{output}");
}

#[test]
fn the_same_input_gives_the_same_executable() {
    let folder = Folder::with(&[("greet.lam", GREET), ("main.lam", MAIN), ("old", "")]);
    let [new, old] = ["new", "old"].map(|name| {
        assert_eq!(folder.midspan(&format!("build greet.lam main.lam -o {name}")), printed(""));
        let path = folder.0.path().join(name);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o722, 0o700);
        std::fs::read(path).unwrap()
    });
    assert!(new == old);
}

#[test]
fn clif_is_emitted_for_an_open_unit() {
    let (status, output, _) =
        Folder::with(&[("main.lam", MAIN)]).midspan("emit main.lam --stage clif");
    assert!(status == 0 && output.contains("function ") && output.contains("block0"), "{output}");
}

#[test]
fn a_refusal_leaves_the_folder_as_it_was() {
    let files = [
        ("greet.lam", GREET),
        ("main.lam", MAIN),
        ("host.lam", "(unit host (host launch))"),
        ("out", "old"),
    ];
    let folder = Folder::with(&files);
    for (line, status, message) in [
        ("build greet.lam", 2, "--output <EXECUTABLE>"),
        ("build greet.lam -o ./greet.lam", 2, "./greet.lam is an input"),
        ("build greet.lam -o out --fuel 9", 2, "`--fuel` needs another engine"),
        ("run greet.lam --engine native --fuel 0", 3, "the fuel limit of 0 steps"),
        ("build greet.lam -o absent/out", 1, "cannot write absent/out: No such file"),
        ("build greet.lam -o .", 1, "cannot write .: it is not a regular file"),
        ("run greet.lam --stats .", 1, "cannot write .: it is not a regular file"),
        ("build main.lam -o out", 1, "there is no unit `greet`"),
        ("build host.lam -o out", 1, "host.lam:1:12"),
    ] {
        let got = folder.midspan(line);
        assert!(got.0 == status && got.2.contains(message), "{line}: {got:?}");
    }
    assert_eq!(folder.0.path().read_dir().unwrap().count(), files.len());
    for (name, text) in files {
        assert_eq!(std::fs::read_to_string(folder.0.path().join(name)).unwrap(), text);
    }
}

const SQUARE: &str = "(unit main
  (let ((square (fn :inline never (x)
          (int.mul x x))))
    (host print_int
      (apply (opaque.value square) (opaque.value 7)))))";

impl Folder {
    /// What a tool from outside prints. It must succeed.
    fn tool(&self, name: &str, arguments: &[&str]) -> String {
        let (status, output, errors) = self.run(Command::new(name).args(arguments));
        assert_eq!(status, 0, "{name}: {errors}");
        output
    }
}

#[test]
fn an_executable_has_symbols_and_survives_their_loss() {
    let folder = Folder::with(&[("square.lam", SQUARE)]);
    assert_eq!(folder.midspan("build square.lam -o out"), printed(""));
    assert!(folder.tool("nm", &["out"]).contains(" t square\n"));
    let lines = folder.tool("readelf", &["--debug-dump=decodedline", "out"]);
    let has = |line| lines.lines().any(|it| it.split_whitespace().take(2).eq(["square.lam", line]));
    assert!(has("3") && has("5"), "{lines}");
    assert_eq!(folder.run(Command::new("strip").arg("out")), printed(""));
    assert_eq!(folder.run(&mut Command::new(folder.0.path().join("out"))), printed("49"));
}

#[test]
fn the_map_for_perf_names_each_function() {
    let folder = Folder::with(&[("square.lam", SQUARE)]);
    let script = r#""$0" run square.lam --engine native --perf-map & wait; cat /tmp/perf-$!.map; rm /tmp/perf-$!.map"#;
    let map = folder.tool("sh", &["-c", script, env!("CARGO_BIN_EXE_midspan")]);
    let line = map.lines().find(|line| line.ends_with(" square")).unwrap();
    assert!(line.split(' ').take(2).all(|it| u64::from_str_radix(it, 16).is_ok_and(|it| it > 0)));
}

#[test]
fn only_a_command_without_its_runtime_copies_the_compiler() {
    let folder = Folder::with(&[("square.lam", SQUARE), ("midspan-runtime", "of another build")]);
    assert_eq!(folder.midspan("build square.lam -o small"), printed(""));
    folder.tool("cp", &[env!("CARGO_BIN_EXE_midspan"), "."]);
    let path = |name| folder.0.path().join(name);
    assert_eq!(
        folder.run(Command::new(path("midspan")).args(["build", "square.lam", "-o", "large"])),
        printed("")
    );
    for (name, has_compiler) in [("small", false), ("large", true)] {
        assert_eq!(folder.run(&mut Command::new(path(name))), printed("49"));
        assert_eq!(folder.tool("nm", &[name]).contains("regalloc2"), has_compiler);
    }
}
