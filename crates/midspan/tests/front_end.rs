//! A front-end with host functions of its own ships executables. This test is that front-end: it
//! builds programs out of its own binary, and runs them.

#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};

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
        .leaf("again", Effects::Writes, || {
            // Only the first runtime that loads the program can run it in place.
            static IS_FIRST: AtomicBool = AtomicBool::new(true);
            if IS_FIRST.swap(false, Ordering::Relaxed) {
                // SAFETY: the programs below have no undefined behaviour.
                #[allow(unsafe_code)]
                unsafe { Executable::launch(self::hosts, RuntimeOptions::new()) }.unwrap();
            }
        })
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

/// Where each program starts in the bytes of an executable.
fn starts(file: &[u8]) -> impl Iterator<Item = usize> {
    (0..file.len()).step_by(4096).filter(|&at| file[at..].starts_with(b"\0midspan"))
}

fn each_ending_has_its_status(path: &Path) {
    for (body, expected) in [
        ("(host shout (host note))", "0|CAFÉ!\n|"),
        (r#"(host again) (host shout "twice")"#, "0|TWICE!\nTWICE!\n|"),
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
    let programs = |path: &Path| starts(&std::fs::read(path).unwrap()).count();
    assert_eq!(programs(&path.with_file_name("second")), 1);
}

fn a_damaged_program_does_not_run(path: &Path) {
    build("0", path).unwrap();
    let whole = std::fs::read(path).unwrap();
    // In each end of a length, in the checksum and in the tables.
    for at in [8, 15, 16, 24, 31, 32, 50] {
        let mut bytes = whole.clone();
        bytes[starts(&whole).next().unwrap() + at] ^= 0x80;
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
