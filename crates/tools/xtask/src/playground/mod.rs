//! `cargo xtask playground`: programs on `wasm32` under Node, and the playground in Chromium.

use std::ffi::OsString;
use std::fmt;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;

use crate::cli::{Cli, Engine};
use crate::conformance::count_failures;
use crate::files::files_in;
use crate::process::{self, Finished};
use crate::{malfunction, programs, repository, views};

const LIMIT: Option<Duration> = Some(Duration::from_secs(120));

/// The folders of `tests/programs` whose files must end as they do with `midspan run`.
const FOLDERS: [(&str, &str); 7] = [
    ("examples", "lam"),
    ("lowering", "lam"),
    ("stored/1", "lam"),
    ("wasm", "lam"),
    ("borrows/run", "rs"),
    ("borrows/refuse", "rs"),
    ("borrows/unsupported", "rs"),
];

#[derive(Args)]
pub(crate) struct Options {
    /// Use this build of `midspan-playground` instead of building one
    #[arg(long, value_name = "PATH")]
    module: Option<PathBuf>,
    /// The folder of Malfunction's own .test files, which are left out without it
    #[arg(long, value_name = "FOLDER")]
    malfunction: Option<PathBuf>,
    /// Run only one in so many of the Rust programs
    #[arg(long, value_name = "N", default_value = "1")]
    sample: NonZeroUsize,
}

struct File(PathBuf);

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on wasm32", self.0.display())
    }
}

fn node(script: &str) -> Command {
    let mut node = Command::new("node");
    node.arg(repository().join("crates/tools/xtask/src/playground").join(script));
    node
}

pub(crate) fn run(cli: &Cli, options: &Options) -> Result<ExitCode> {
    let build = || process::build_with("midspan-playground", &["--target=wasm32-unknown-unknown"]);
    let module = options.module.clone().map_or_else(build, Ok)?;
    let on_wasm = |file: &Path| process::run_within(node("run.js").arg(&module).arg(file), LIMIT);

    let mut files = Vec::new();
    for (folder, ending) in FOLDERS {
        let folder = repository().join("tests/programs").join(folder);
        let step = if ending == "rs" { options.sample.get() } else { 1 };
        files.extend(files_in(&folder, ending)?.into_iter().step_by(step).map(File));
    }
    let tests = malfunction::tests(options.malfunction.as_deref())?;
    let mut trials = malfunction::trials(&tests, &[Engine::Vm]);
    trials.retain(|trial| trial.engine == Engine::Vm);
    let failed = count_failures("Lambda and Rust", &files, |File(file)| {
        agree(
            &process::run_within(cli.command().args(["run", "--max-heap=1G"]).arg(file), LIMIT)?,
            &on_wasm(file)?,
        )
    })? + count_failures("Malfunction", &trials, |trial| {
        trial.run(|arguments: &[OsString]| on_wasm(arguments[1].as_ref()))
    })?;
    println!("wasm32: {} passed, {failed} failed", files.len() + trials.len() - failed);
    drive(cli, &module)?;
    println!("playground: the page passed");
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn agree(expected: &Finished, found: &Finished) -> Result<()> {
    let errors = String::from_utf8_lossy(&found.stderr);
    ensure!(expected.status == found.status, "{}, not {}\n{errors}", found.status, expected.status);
    if found.status.code() == Some(1) {
        let refusal = String::from_utf8_lossy(&expected.stderr);
        ensure!(errors.lines().next() == refusal.lines().next(), "{errors}is not\n{refusal}");
    }
    // The module reports a trap as it does a fault.
    ensure!(!errors.contains("panicked at") && !errors.contains("WebAssembly"), "{errors}");
    match programs::first_difference(&expected.stdout, &found.stdout) {
        Some(difference) => bail!(difference),
        None => Ok(()),
    }
}

fn drive(cli: &Cli, module: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [first, second, page] = ["a<b>.lam", "b.rs", "page.html"].map(|it| folder.path().join(it));
    fs::write(&first, views::PROGRAM)?;
    fs::write(&second, "fn main() { println!(\"{}\", 6 * 7); }")?;
    let mut explore = cli.command();
    process::run(
        explore
            .arg("explore")
            .args([&first, &second])
            .arg("--playground")
            .arg(module)
            .arg("-o")
            .arg(&page),
    )?;
    let mut driver = node("drive.js");
    driver.arg(page).arg(first).args(views::chromium_flags(folder.path())?).current_dir(&folder);
    process::run_within(&mut driver, LIMIT)?.succeeded().map(drop)
}
