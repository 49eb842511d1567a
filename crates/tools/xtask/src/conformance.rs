//! `cargo xtask conformance`: programs with known output, on every engine, and a sample of them as
//! built executables.
//!
//! The recorded outputs are those of one version of OCaml. With another on the `PATH`, each program
//! is first run by that OCaml, and must then end in the same way under Midspan.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::time::Duration;
use std::{fmt, iter, thread};

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::cli::{Cli, Engine, Target};
use crate::installed::{Installed, Observation};
use crate::process::{self, Finished};
use crate::programs::{self, Program};
use crate::{malfunction, rust};

/// How a program is run besides plainly on each engine.
#[derive(Clone, Copy, PartialEq)]
enum Extra {
    Nothing,
    /// As an executable.
    Built,
    /// As an executable, and under `--gc-stress`, for which it must be small.
    BuiltAndStressed,
}

/// The folders of our own programs. Some of `faults` fill a gigabyte, or count what is live.
const FOLDERS: [(&str, Extra); 6] = [
    ("traps", Extra::BuiltAndStressed),
    ("externals", Extra::BuiltAndStressed),
    ("translation", Extra::BuiltAndStressed),
    ("faults", Extra::Built),
    ("bench", Extra::Built),
    ("higher_order", Extra::Nothing),
];

/// The folders of those that need OCaml 5.3, whose recorded outputs are that release's.
const FOLDERS_FOR_5_3: [(&str, Extra); 3] = [
    ("domain", Extra::BuiltAndStressed),
    ("effects", Extra::BuiltAndStressed),
    ("bench", Extra::Built),
];

/// The programs whose recorded output is on purpose not what `ocamlrun` prints, in any version. The
/// first may crash it. The others measure memory, in which Midspan follows `ocamlopt`.
const UNLIKE_OCAMLRUN: &[&str] = &[
    "faults/marshal_damaged",
    "faults/tuple_parameter_freed",
    "externals/runtime",
    "translation/patterns",
];

#[derive(Args)]
pub(crate) struct Options {
    /// Run only the programs whose name contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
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
    fn selects(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }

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
            let mut executable = cli.launch(&folder.path().join(programs::EXECUTABLE));
            executable.current_dir(&folder);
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

/// The OCaml programs that the filters select.
#[derive(Default)]
struct Selection {
    programs: Vec<(Program, Extra)>,
    /// How many more the installed OCaml does not compile.
    left_out: usize,
}

impl Selection {
    fn of(options: &Options) -> Result<Self> {
        let installed = Installed::get()?;
        let extra =
            |program: &Program| if program.benchmark { Extra::Built } else { Extra::Nothing };
        let testsuite = programs::testsuite()?.into_iter().map(|it| (extra(&it), it));
        let mut programs: Vec<_> = testsuite.map(|(extra, program)| (program, extra)).collect();
        for (folder, extra) in FOLDERS {
            programs.extend(programs::own(folder)?.into_iter().map(|program| (program, extra)));
        }
        programs.retain(|(program, _)| options.selects(&program.name));
        let mut selection = match installed.is_recorded() {
            true => Self { programs, left_out: 0 },
            false => Self::observed(installed, programs, options)?,
        };
        for (folder, extra) in FOLDERS_FOR_5_3.into_iter().filter(|_| installed.is_5_3()) {
            let chosen =
                programs::own_for_5_3(folder)?.into_iter().filter(|it| options.selects(&it.name));
            selection.programs.extend(chosen.map(|program| (program, extra)));
        }
        Ok(selection)
    }

    /// Those of `programs` that `installed` compiles, each expected to end as it does there.
    fn observed(
        installed: &Installed,
        programs: Vec<(Program, Extra)>,
        options: &Options,
    ) -> Result<Self> {
        eprintln!("running {} programs with OCaml {installed} itself", programs.len());
        let observations = on_all_cores(&programs, |(program, _)| {
            let is_comparable = !UNLIKE_OCAMLRUN.contains(&&*program.name);
            is_comparable.then(|| installed.observe(program, options.limit())).transpose()
        })?;
        let mut selection = Self::default();
        for ((mut program, extra), observation) in programs.into_iter().zip(observations) {
            let name = &program.name;
            match observation.with_context(|| format!("{name} under OCaml {installed}"))? {
                Some(Observation::Ended(expected)) => program.expected = expected,
                Some(Observation::Refused(error)) => {
                    println!("LEFT OUT {name}: OCaml {installed} does not compile it: {error}");
                    selection.left_out += 1;
                    continue;
                }
                Some(Observation::Killed(why)) => {
                    println!("RECORDED OUTPUT for {name}: OCaml {installed} ends with {why}");
                }
                None => println!("RECORDED OUTPUT for {name}: it is not meant to be ocamlrun's"),
            }
            selection.programs.push((program, extra));
        }
        Ok(selection)
    }

    fn cases(&self, engines: &[Engine]) -> Vec<Case<'_>> {
        let mut cases = Vec::new();
        for (program, extra) in &self.programs {
            let runs = |gc_stress| {
                engines.iter().map(move |&it| Case { program, way: Way::Run(it), gc_stress })
            };
            cases.extend(runs(false));
            if *extra == Extra::BuiltAndStressed {
                cases.extend(runs(true));
            }
            if *extra != Extra::Nothing && engines.contains(&Engine::Native) {
                cases.push(Case { program, way: Way::Build, gc_stress: false });
            }
        }
        cases
    }
}

pub(crate) fn run(cli: &Cli, options: &Options) -> Result<ExitCode> {
    let (engines, mut selection) = (options.target.engines(), Selection::of(options)?);
    let is_foreign =
        |(program, _): &mut (Program, _)| program.name.ends_with("_x86_64") && !cli.is_for_x86_64();
    for (program, _) in selection.programs.extract_if(.., is_foreign) {
        println!("LEFT OUT {}: its output depends on the processor", program.name);
    }
    let cases = selection.cases(engines);
    let mut tests = malfunction::tests(options.malfunction.as_deref())?;
    tests.retain(|test| options.selects(&test.name));
    let trials = malfunction::trials(&tests, engines);
    let rust = rust::cases(|name| options.selects(name), engines)?;
    let (total, installed) = (cases.len() + trials.len() + rust.len(), Installed::get()?);
    ensure!(
        total > 0,
        "no program that OCaml {installed} compiles has `{}` in its name",
        options.filters.join("` or `")
    );

    let midspan = |arguments: &[OsString]| {
        options.run(cli.command().args(arguments).arg(options.target.level.to_string()))
    };
    let failed = count_failures("OCaml", &cases, |case| case.run(cli, options))?
        + count_failures("Malfunction", &trials, |trial| trial.run(midspan))?
        + count_failures("Rust", &rust, |case| case.run(midspan, |it| options.run_in_time(it)))?;
    let (passed, left_out) = (total - failed, selection.left_out);
    println!("conformance: {passed} passed, {failed} failed");
    if !installed.is_recorded() {
        println!("left out: {left_out} program(s) that OCaml {installed} does not compile");
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Runs the cases on all cores, and reports each failure as it happens.
pub(crate) fn count_failures<C: fmt::Display + Sync>(
    language: &str,
    cases: &[C],
    run: impl Fn(&C) -> Result<()> + Sync,
) -> Result<usize> {
    eprintln!("{language}: {} runs on {} cores", cases.len(), thread::available_parallelism()?);
    let report = |case: &C, error: anyhow::Error| {
        println!("FAILED {case}: {}", format!("{error:#}").replace('\n', "\n    "));
    };
    let outcomes = on_all_cores(cases, |case| run(case).map_err(|error| report(case, error)))?;
    Ok(outcomes.iter().filter(|outcome| outcome.is_err()).count())
}

/// What `work` gives for each of `items`, in their order.
fn on_all_cores<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Result<Vec<R>> {
    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().expect("taking an item does not panic").next();
    let cores = thread::available_parallelism()?.get();
    thread::scope(|scope| {
        for _ in 0..cores {
            scope.spawn(|| {
                iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item)))
            });
        }
    });
    Ok(results.into_iter().flatten().collect())
}
