//! `cargo xtask conformance`: programs with known output, on every engine, and a sample of them as
//! built executables.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;

use crate::cli::{Cli, Engine, Target};
use crate::process::{self, Finished};
use crate::programs::{self, Program};
use crate::{malfunction, rust};

/// The folders of our own programs, which are small enough to run under `--gc-stress` too.
const OWN_FOLDERS: &[&str] = &["traps", "externals", "translation"];

#[derive(Args)]
pub(crate) struct Options {
    /// Run only the programs whose name contains this
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    #[command(flatten)]
    target: Target,
    /// Validate the IR after every pass
    #[arg(long)]
    verify: bool,
    /// How long one run may take
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    timeout: u64,
    /// The folder of Malfunction's own .test files, which are left out without it
    #[arg(long, value_name = "FOLDER")]
    malfunction: Option<PathBuf>,
}

impl Options {
    /// Adds what every run shares to a `midspan` command, and runs it.
    fn run(&self, command: &mut Command) -> Result<Finished> {
        self.run_in_time(command.args(self.verify.then_some("--verify")))
    }

    fn run_in_time(&self, command: &mut Command) -> Result<Finished> {
        process::run_within(command, self.limit())
    }

    fn limit(&self) -> Option<Duration> {
        Some(Duration::from_secs(self.timeout))
    }
}

/// One run of one program.
struct Case<'a> {
    program: &'a Program,
    way: Way,
    gc_stress: bool,
}

#[derive(Clone, Copy)]
enum Way {
    Run(Engine),
    Build,
}

impl Case<'_> {
    fn run(&self, cli: &Cli, options: &Options) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let level = options.target.level;
        let mut command = match self.way {
            Way::Run(engine) => cli.run(self.program, engine, level),
            Way::Build => cli.build_executable(self.program, level, folder.path()),
        };
        command.current_dir(&folder).args(self.gc_stress.then_some("--gc-stress"));
        command.args(options.verify.then_some("--verify"));
        let run_on_input = |command: &mut Command| {
            process::run_on(self.program.input()?, command, options.limit())
        };
        let mut run = run_on_input(&mut command)?;
        if let Way::Build = self.way {
            run.succeeded()?;
            let mut executable = self.program.executable(folder.path());
            // Neither Midspan nor OCaml can be found from this environment.
            executable.env_clear().env("PATH", folder.path());
            run = run_on_input(&mut executable)?;
        }
        self.program.check(run).map(drop)
    }
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, stress) =
            (&self.program.name, if self.gc_stress { " with --gc-stress" } else { "" });
        match self.way {
            Way::Run(engine) => write!(f, "{name} on {engine}{stress}"),
            Way::Build => write!(f, "{name} as an executable{stress}"),
        }
    }
}

pub(crate) fn run(cli: &Cli, options: &Options) -> Result<ExitCode> {
    let testsuite = programs::testsuite()?;
    let mut own = Vec::new();
    for folder in OWN_FOLDERS {
        own.extend(programs::own(folder)?);
    }
    // Some of these fill a gigabyte, or count what is live.
    let faults = programs::own("faults")?;
    let (engines, benchmarks) = (options.target.engines(), programs::benchmarks()?);
    let plain = testsuite.iter().chain(&own).chain(&faults).map(|program| (program, false));
    let mut cases = Vec::new();
    for (program, gc_stress) in plain.chain(own.iter().map(|program| (program, true))) {
        cases.extend(engines.iter().map(|&it| Case { program, way: Way::Run(it), gc_stress }));
    }
    if engines.contains(&Engine::Native) {
        let sample = own.iter().chain(&faults).chain(&benchmarks);
        cases.extend(sample.map(|program| Case { program, way: Way::Build, gc_stress: false }));
    }
    cases.retain(|case| case.program.name.contains(&options.filter));
    let mut tests = malfunction::tests(options.malfunction.as_deref())?;
    tests.retain(|test| test.name.contains(&options.filter));
    let trials = malfunction::trials(&tests, engines);
    let rust = rust::cases(&options.filter, engines)?;
    let total = cases.len() + trials.len() + rust.len();
    ensure!(total > 0, "no program's name contains `{}`", options.filter);

    let midspan = |arguments: &[OsString]| {
        options.run(cli.command().args(arguments).arg(options.target.level.to_string()))
    };
    let failed = count_failures("OCaml", &cases, |case| case.run(cli, options))?
        + count_failures("Malfunction", &trials, |trial| trial.run(midspan))?
        + count_failures("Rust", &rust, |case| case.run(midspan, |it| options.run_in_time(it)))?;
    println!("conformance: {} passed, {failed} failed", total - failed);
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Runs the cases on all cores, and reports each failure as it happens.
fn count_failures<C: fmt::Display + Sync>(
    language: &str,
    cases: &[C],
    run: impl Fn(&C) -> Result<()> + Sync,
) -> Result<usize> {
    let (next, failed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        while let Some(case) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
            if let Err(error) = run(case) {
                println!("FAILED {case}: {}", format!("{error:#}").replace('\n', "\n    "));
                failed.fetch_add(1, Ordering::Relaxed);
            }
        }
    };
    let cores = thread::available_parallelism()?.get();
    eprintln!("{language}: {} runs on {cores} cores", cases.len());
    thread::scope(|scope| {
        for _ in 0..cores {
            scope.spawn(work);
        }
    });
    Ok(failed.into_inner())
}
