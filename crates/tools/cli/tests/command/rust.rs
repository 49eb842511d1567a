//! `.rs` files, and `--engine concrete`.

use crate::{Folder, GREET, printed};

const CHOOSE: &str = include_str!("../../../../../tests/programs/borrows/run/choose.rs");
const TWICE: &str = include_str!("../../../../../tests/programs/borrows/refuse/two_mutable.rs");
const PANIC: &str = "fn main() {\n    println!(\"before\");\n    panic!(\"café {}\", 7);\n}";

const HAS_NATIVE: bool = cfg!(target_os = "linux");

fn engines() -> impl Iterator<Item = &'static str> {
    ["concrete", "eval", "vm", "vm-unchecked"].into_iter().chain(HAS_NATIVE.then_some("native"))
}

#[test]
fn every_engine_runs_refuses_and_panics_alike() {
    let folder = Folder::with(&[("choose.rs", CHOOSE), ("twice.rs", TWICE), ("panic.rs", PANIC)]);
    let refusal = folder.midspan("check twice.rs");
    assert_eq!(refusal.0, 1);
    for engine in engines() {
        let run = |file: &str| folder.midspan(&format!("run {file} --engine {engine} --verify"));
        assert_eq!(run("choose.rs"), printed("1 12\n"), "{engine}");
        assert_eq!(run("twice.rs"), refusal, "{engine}");
        let (status, output, errors) = run("panic.rs");
        assert_eq!((status, &*output), (2, "before\n"), "{engine}");
        assert!(errors.starts_with("error: panicked: café 7\n"), "{engine}: {errors}");
        assert!(errors.contains("panic.rs:3:5"), "{engine}: {errors}");
    }
}

#[test]
fn the_translation_is_lambda_that_runs() {
    let folder =
        Folder::with(&[("choose.rs", &format!("\u{feff}{}", CHOOSE.replace('\n', "\r\n")))]);
    folder.write("choose.lam", folder.midspan("emit choose.rs --stage lambda").1);
    assert_eq!(folder.midspan("run choose.lam"), printed("1 12\n"));
}

#[test]
fn only_a_run_needs_main() {
    let folder = Folder::with(&[("library.rs", "fn bump(x: &mut u8) { *x += 1; }")]);
    assert_eq!(folder.midspan("check library.rs"), printed(""));
    assert!(folder.midspan("emit library.rs --stage lambda").1.contains("bump"));
    let refusal = (1, String::new(), "error: library.rs has no `main` function to run\n".into());
    for line in ["run library.rs", "run library.rs --engine concrete", "build library.rs -o out"] {
        assert_eq!(folder.midspan(line), refusal, "{line}");
    }
}

#[test]
fn the_concrete_engine_takes_one_rust_file() {
    let folder = Folder::with(&[("choose.rs", CHOOSE), ("greet.lam", GREET)]);
    let usage = (2, String::new(), "error: `--engine concrete` runs one .rs file\n".into());
    for files in ["greet.lam", "greet.lam choose.rs", "choose.rs choose.rs"] {
        assert_eq!(folder.midspan(&format!("run {files} --engine concrete")), usage, "{files}");
    }
}

#[test]
fn the_concrete_engine_keeps_to_the_limits() {
    let folder = Folder::with(&[
        ("spin.rs", "fn main() { loop {} }"),
        ("deep.rs", "fn deep() -> u8 { deep() + 1 } fn main() { deep(); }"),
    ]);
    for line in ["spin.rs --fuel 1000", "deep.rs --max-stack 1M"] {
        assert_eq!(folder.midspan(&format!("run {line} --engine concrete")).0, 3, "{line}");
    }
}
