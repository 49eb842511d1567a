//! `cargo xtask conformance`: programs with known output, on every engine.

use std::fmt;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;

use crate::cli::{Cli, Engine, Target};
use crate::process;
use crate::programs::{self, Program};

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
}

/// One run of one program.
struct Case<'a> {
    program: &'a Program,
    engine: Engine,
    gc_stress: bool,
}

impl Case<'_> {
    fn run(&self, cli: &Cli, options: &Options) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let mut command = cli.run(self.program, self.engine, options.target.level);
        command.current_dir(&folder);
        command.args(self.gc_stress.then_some("--gc-stress"));
        command.args(options.verify.then_some("--verify"));
        let limit = Duration::from_secs(options.timeout);
        self.program.check(process::run_within(&mut command, Some(limit))?).map(drop)
    }
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stress = if self.gc_stress { " with --gc-stress" } else { "" };
        write!(f, "{} on {}{stress}", self.program.name, self.engine)
    }
}

pub(crate) fn run(cli: &Cli, options: &Options) -> Result<ExitCode> {
    let testsuite = programs::testsuite()?;
    let mut own = Vec::new();
    for folder in OWN_FOLDERS {
        own.extend(programs::own(folder)?);
    }
    let plain = testsuite.iter().chain(&own).map(|program| (program, false));
    let cases: Vec<Case> = plain
        .chain(own.iter().map(|program| (program, true)))
        .filter(|(program, _)| program.name.contains(&options.filter))
        .flat_map(|(program, gc_stress)| {
            let engines = options.target.engines().iter();
            engines.map(move |&engine| Case { program, engine, gc_stress })
        })
        .collect();
    ensure!(!cases.is_empty(), "no program's name contains `{}`", options.filter);

    let failed = count_failures(&cases, |case| case.run(cli, options))?;
    println!("conformance: {} passed, {failed} failed", cases.len() - failed);
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Runs the cases on all cores, and reports each failure as it happens.
fn count_failures(cases: &[Case], run: impl Fn(&Case) -> Result<()> + Sync) -> Result<usize> {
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
    eprintln!("{} runs on {cores} cores", cases.len());
    thread::scope(|scope| {
        for _ in 0..cores {
            scope.spawn(work);
        }
    });
    Ok(failed.into_inner())
}
