//! A front-end with host functions of its own ships executables. This test is that front-end: it
//! builds programs out of its own binary, and runs them.

#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::process::{Command, ExitCode};

use midspan::host::{Effects, Fault, Hosts, Unwind};
use midspan::{Compiler, Diagnostic, Executable, Options, RuntimeOptions, Sources, Target, lambda};

fn current() -> Executable {
    Executable::current().unwrap().unwrap()
}

fn hosts() -> Hosts {
    let mut hosts = Hosts::new();
    hosts
        .leaf("shout", Effects::Writes, |text: &str| println!("{}!", text.to_uppercase()))
        .leaf("note", Effects::Reads, || current().note().to_vec())
        .leaf("quit", Effects::Writes, |status: i32| Err::<(), _>(Unwind::Exit(status)))
        .leaf("refuse", Effects::Writes, || Err::<(), _>(Fault::new("not today")))
        .leaf("copy", Effects::Writes, |path: &str| {
            let this = current();
            this.program().write_executable(path, &Sources::new(), this.note()).unwrap();
        });
    hosts
}

fn build(body: &str, path: &Path) -> Result<(), Diagnostic> {
    let mut sources = Sources::new();
    let file = sources.add("main.lam", format!("(unit main {body})"));
    let mut compiler = Compiler::new(Options::new().target(Target::Native));
    compiler.add(&lambda::parse(&sources, file)?)?;
    compiler.compile()?.write_executable(path, &sources, "café".as_bytes())
}

/// The status, standard output and standard error.
fn run(path: &Path) -> String {
    let output = Command::new(path).current_dir(path.parent().unwrap()).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    format!("{}|{stdout}|{stderr}", output.status.code().unwrap())
}

fn each_ending_has_its_status(path: &Path) {
    for (body, expected) in [
        ("(host shout (host note))", "0|CAFÉ!\n|"),
        ("(host quit 9)", "9||"),
        ("(host absent)", "1||error: there is no host function `absent`\n"),
        ("(raise 7)", "2||error: uncaught exception 7\n  in main at main.lam:1:12\n"),
        ("(host refuse)", "3||error: not today\n  in main at main.lam:1:12\n"),
    ] {
        build(body, path).unwrap();
        assert_eq!(run(path), expected);
    }
}

fn an_executable_does_not_pass_on_its_old_program(path: &Path) {
    build(r#"(host copy "second")"#, path).unwrap();
    assert_eq!(run(path), "0||");
    let size = |path: &Path| path.metadata().unwrap().len();
    assert_eq!(size(&path.with_file_name("second")), size(path));
}

fn a_damaged_program_does_not_run(path: &Path) {
    build("0", path).unwrap();
    let whole = std::fs::read(path).unwrap();
    // In the checksum, in each end of a length, in the note and in the image.
    for from_end in [16, 17, 25, 32, 33, 50] {
        let mut bytes = whole.clone();
        bytes[whole.len() - from_end] ^= 0x80;
        std::fs::write(path, bytes).unwrap();
        let expected = "1||error: cannot load this executable's program: the file is damaged\n";
        assert_eq!(run(path), expected);
    }
}

#[allow(unsafe_code)]
fn main() -> ExitCode {
    // SAFETY: the programs above have no undefined behaviour.
    if let Some(status) = unsafe { Executable::launch(hosts, RuntimeOptions::new()) } {
        return status;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("program");
    if cfg!(target_os = "linux") {
        each_ending_has_its_status(&path);
        an_executable_does_not_pass_on_its_old_program(&path);
        a_damaged_program_does_not_run(&path);
    } else {
        build("0", &path).unwrap_err();
    }
    ExitCode::SUCCESS
}
