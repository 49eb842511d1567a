//! `cargo xtask nix`: Nix's own suite of the language, and our programs against `nix-instantiate`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::cli::{Cli, Target};
use crate::files::{files_in, stem};
use crate::process::{self, Finished};
use crate::{cache, repository};

const ARCHIVE: &str = "nix_2.8.0.orig.tar.xz";
const CHECKSUM: &str = "SHA256:08b5a0427218de1906bf03004dcbe51d69c55a7b13ccc22c0bbd83ab3f2ed2f6";
/// What the suite's script passes in `NIX_PATH`, after what one test passes as flags.
const SEARCH_PATH: &str = "lang/dir1:lang/dir2:dir5=lang/dir3:lang/dir3:lang/dir4";

/// The tests of the suite that must fail, and why.
const FAILING: [(&str, &str); 3] = [
    ("eval-okay-context", "it needs a store"),
    ("eval-okay-context-introspection", "it needs a store"),
    ("eval-okay-eq-derivations", "it needs a store"),
];

/// The folder `tests` of Nix's source, which lies beside `nix-bin` in Debian's archive.
fn suite() -> Result<PathBuf> {
    let source = cache::folder("nix-2.8.0", |draft| {
        let listed = process::run(Command::new("apt-get").current_dir(draft).args([
            "download",
            "--print-uris",
            "nix-bin",
        ]))?;
        let listed = String::from_utf8(listed.stdout)?;
        let folder = listed.split('\'').nth(1).and_then(|address| address.rsplit_once('/'));
        let (folder, _) = folder.context("`apt-get` does not know where `nix-bin` is")?;
        let mut download = Command::new("/usr/lib/apt/apt-helper");
        process::run(
            download
                .arg("download-file")
                .arg(format!("{folder}/{ARCHIVE}"))
                .arg(draft.join(ARCHIVE))
                .arg(CHECKSUM),
        )?;
        process::run(Command::new("tar").current_dir(draft).args([
            "--strip-components=1",
            "-xf",
            ARCHIVE,
        ]))
        .map(drop)
    })?;
    Ok(source.join("tests"))
}

/// The programs in a folder under `tests/programs/nix`.
pub(crate) fn own(folder: &str) -> Result<Vec<PathBuf>> {
    files_in(&repository().join("tests/programs/nix").join(folder), "nix")
}

/// `nix-instantiate` for `file`.
pub(crate) fn peer(file: &Path) -> Command {
    let mut command = Command::new("nix-instantiate");
    command.env("NIX_REMOTE", "dummy://").args(["--eval", "--strict"]).arg(file);
    command
}

fn prints(run: Finished, expected: &[u8]) -> Result<()> {
    let [found, expected] =
        [&run.succeeded()?.stdout[..], expected].map(|it| String::from_utf8_lossy(it).into_owned());
    ensure!(found == expected, "expected {expected:.300}\n    found {found:.300}");
    Ok(())
}

fn fails(run: &Finished, statuses: &[i32]) -> Result<()> {
    ensure!(
        run.status.code().is_some_and(|code| statuses.contains(&code)),
        "it should fail, but ends with {}",
        run.status
    );
    Ok(())
}

/// Runs a test of the suite. `midspan` runs a file or checks it.
fn run_test(test: &Path, midspan: impl Fn(&str, &Path) -> Result<Finished>) -> Result<()> {
    // Some tests need an option of `nix-instantiate`, so an expression does what that option does.
    let instead = |expression: String| {
        let file = tempfile::Builder::new().suffix(".nix").tempfile()?;
        fs::write(&file, format!("let test = import {test:?}; in {expression}"))?;
        midspan("run", file.path())
    };
    let (name, [plain, xml]) = (stem(test), ["exp", "exp.xml"].map(|it| test.with_extension(it)));
    match name.splitn(3, '-').collect::<Vec<_>>()[..] {
        ["parse", "okay", _] => midspan("check", test)?.succeeded().map(drop),
        ["parse", "fail", _] => fails(&midspan("check", test)?, &[1]),
        ["eval", "fail", _] => fails(&midspan("run", test)?, &[1, 2]),
        ["eval", "okay", "autoargs"] => {
            let lib = test.with_file_name("lib.nix");
            prints(
                instead(format!(r#"(test {{ lib = import {lib:?}; xyzzy = "xyzzy!"; }}).result"#))?,
                &fs::read(plain)?,
            )
        }
        ["eval", "okay", _] if xml.exists() => {
            prints(instead(format!("builtins.toXML test == builtins.readFile {xml:?}"))?, b"true\n")
        }
        ["eval", "okay", _] => prints(midspan("run", test)?, &fs::read(plain)?),
        _ => bail!("this is no test"),
    }
}

pub(crate) fn run(cli: &Cli, target: &Target) -> Result<ExitCode> {
    let (suite, mut outcomes) = (suite()?, Vec::new());
    let mut tests = files_in(&suite.join("lang"), "nix")?;
    // As in the suite's script, a program that has no recorded output is not run.
    tests.retain(|test| match stem(test) {
        name if name.starts_with("eval-okay") => {
            ["exp", "exp.xml"].iter().any(|it| test.with_extension(it).exists())
        }
        name => name.starts_with("eval-") || name.starts_with("parse-"),
    });
    let programs = [own("corners")?, own("bench")?].concat();
    let programs = programs
        .iter()
        .map(|file| Ok((file, process::run(&mut peer(file))?.stdout)))
        .collect::<Result<Vec<_>>>()?;
    for engine in target.engines() {
        let midspan = |verb: &str, file: &Path| {
            let mut command = cli.command();
            command.current_dir(&suite).envs([("TEST_VAR", "foo"), ("NIX_PATH", SEARCH_PATH)]);
            command.arg(verb).arg(file).args([&target.level.to_string(), "--verify"]);
            command.args((verb == "run").then(|| format!("--engine={engine}")));
            process::run_within(&mut command, Some(Duration::from_secs(120)))
        };
        for test in &tests {
            let outcome = run_test(test, midspan);
            match FAILING.iter().find(|(name, _)| *name == stem(test)) {
                Some((name, why)) if outcome.is_err() => {
                    println!("KNOWN TO FAIL {name} on {engine}: {why}")
                }
                Some(_) => outcomes.push((
                    stem(test),
                    engine,
                    Err(anyhow::anyhow!("it is listed as failing, but passes")),
                )),
                None => outcomes.push((stem(test), engine, outcome)),
            }
        }
        outcomes.extend(programs.iter().map(|(file, expected)| {
            (stem(file), engine, midspan("run", file).and_then(|run| prints(run, expected)))
        }));
    }
    let failures = outcomes
        .iter()
        .filter_map(|(name, engine, outcome)| Some((name, engine, outcome.as_ref().err()?)));
    let failed = failures
        .inspect(|(name, engine, error)| println!("FAILED {name} on {engine}: {error:#}"))
        .count();
    println!("nix: {} passed, {failed} failed", outcomes.len() - failed);
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
