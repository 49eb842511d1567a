//! Runs rustc on a batch of programs. The programs are the modules of one crate, so that rustc
//! starts twice for the whole batch and not twice for each program.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Output};
use std::{fs, io};

use super::{Ending, program};

/// Follows a program's output, with whether it panicked. No program prints it.
const MARK: char = '#';

pub(super) enum Verdict {
    Runs(Ending),
    /// The code of the first error, or its text if it has none.
    Refused(String),
}

pub(super) fn judge(seeds: Range<u64>) -> io::Result<BTreeMap<u64, Verdict>> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    for seed in seeds.clone() {
        write_module(folder, seed, &program(seed))?;
    }
    let mut accepted: Vec<_> = seeds.collect();
    let mut verdicts = BTreeMap::new();
    let checked = compile(folder, &accepted, "--emit=metadata")?;
    for (seed, error) in String::from_utf8_lossy(&checked.stderr).lines().filter_map(error) {
        verdicts.entry(seed).or_insert(Verdict::Refused(error.into()));
    }
    accepted.retain(|seed| !verdicts.contains_key(seed));

    output(compile(folder, &accepted, "--emit=link")?)?;
    let printed = output(Command::new(folder.join("batch")).output()?)?;
    let mut parts = printed.split(MARK);
    for seed in accepted {
        let output = parts.next().unwrap_or_default().into();
        verdicts
            .insert(seed, Verdict::Runs(Ending { output, panicked: parts.next() == Some("true") }));
    }
    Ok(verdicts)
}

fn write_module(folder: &Path, seed: u64, text: &str) -> io::Result<()> {
    fs::write(folder.join(format!("p{seed}.rs")), format!("{text}pub fn start() {{ main() }}\n"))
}

fn compile(folder: &Path, seeds: &[u64], emit: &str) -> io::Result<Output> {
    let mut root = "#![allow(warnings, arithmetic_overflow, unconditional_panic)]\n".to_owned();
    let mut calls = String::new();
    for seed in seeds {
        let _ = writeln!(root, "mod p{seed};");
        let panicked = format!("std::panic::catch_unwind(p{seed}::start).is_err()");
        let _ = writeln!(calls, "print!(\"{MARK}{{}}{MARK}\", {panicked});");
    }
    fs::write(folder.join("batch.rs"), format!("{root}fn main() {{\n{calls}}}\n"))?;
    let arguments =
        ["--edition=2021", "--error-format=short", "-Ccodegen-units=1", emit, "batch.rs"];
    Command::new("rustc").current_dir(folder).args(arguments).output()
}

fn output(output: Output) -> io::Result<String> {
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
    }
    String::from_utf8(output.stdout).map_err(io::Error::other)
}

/// The seed and the error on a line of rustc's short format.
fn error(line: &str) -> Option<(u64, &str)> {
    let (seed, rest) = line.strip_prefix('p')?.split_once(".rs:")?;
    let (_, rest) = rest.split_once(" error")?;
    let name = rest.trim_start_matches(['[', ':', ' ']).split([']', ':']).next()?;
    Some((seed.parse().ok()?, name))
}

/// Whether a message of rustc's names an error of borrows, moves, lifetimes or mutability.
pub(super) fn is_borrow_error(message: &str) -> bool {
    const CODES: &str = "E0373 E0381 E0382 E0384 E0499 E0500 E0501 E0502 E0503 E0505 E0506 E0507 \
        E0508 E0510 E0515 E0521 E0524 E0594 E0596 E0597 E0621 E0700 E0713 E0716";
    const TEXTS: [&str; 2] =
        ["lifetime may not live long enough", "captured variable cannot escape"];
    CODES.split(' ').chain(TEXTS).any(|it| message.contains(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_program_that_must_be_refused_has_borrow_errors_and_no_others() {
        let (texts, folder) =
            (crate::source::programs("borrows/refuse"), tempfile::tempdir().unwrap());
        let seeds = Vec::from_iter(0..texts.len() as u64);
        for (&seed, text) in seeds.iter().zip(&texts) {
            write_module(folder.path(), seed, text).unwrap();
        }
        let report = compile(folder.path(), &seeds, "--emit=metadata").unwrap().stderr;
        let report = String::from_utf8(report).unwrap();
        let errors: Vec<_> = report.lines().filter_map(error).collect();
        for (seed, text) in seeds.into_iter().zip(texts) {
            let own: Vec<_> = errors.iter().filter(|it| it.0 == seed).map(|it| it.1).collect();
            assert!(!own.is_empty() && own.iter().all(|it| is_borrow_error(it)), "{own:?}\n{text}");
        }
    }

    #[test]
    fn an_error_is_named_by_its_code_or_else_its_text() {
        assert_eq!(error("p7.rs:3:4: error[E0499]: cannot borrow"), Some((7, "E0499")));
        assert_eq!(error("p8.rs:1:2: error: too short: `'a`"), Some((8, "too short")));
        assert_eq!(error("error: aborting due to 2 previous errors"), None);
    }
}
