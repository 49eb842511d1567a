//! Building OCaml's own compiler, as one closed program and down to an executable, against
//! `ocamlopt` with and without Flambda.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::{MEGABYTE, Options, print_header, print_row};
use crate::cli::{Cli, Level, Stats};
use crate::process::{self, Finished};
use crate::programs::{EXECUTABLE, Program};
use crate::{cache, compilers};

const NO_USAGE: &str = "the system did not say what the build used";
const MIDDLE_END: [&str; 3] = ["convert", "simplify", "closures"];
const CONTESTANTS: [&str; 4] =
    ["`ocamlopt`", "Flambda `-O3`", "`midspan build`", "`midspan build -O0`"];
const COLUMNS: [&str; 7] = [
    "Seconds",
    "Over `ocamlopt`",
    "Processor seconds",
    "Middle end (s)",
    "Peak MB",
    "Executable MB",
    "`-version` (ms)",
];

/// The times of one build. Ours leave out the runs of `ocamlc` that give the dumps.
struct Times {
    wall: f64,
    processor: f64,
    middle_end: f64,
}

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    let (program, flambda) = (compilers::ocamlc()?, cache::flambda_compiler()?);
    let medians = options.medians(3, || {
        Ok([
            peer(&program, "ocamlopt".as_ref(), &[])?,
            peer(&program, &flambda, &["-O3"])?,
            ours(cli, &program, options.target.level)?,
            ours(cli, &program, Level::O0)?,
        ]
        .concat())
    })?;
    print_header("Building `ocamlc`.", "Compiler", &COLUMNS);
    for (name, figures) in CONTESTANTS.iter().zip(medians.chunks(COLUMNS.len() - 1)) {
        let (times, sizes) = figures.split_at(3);
        let times = [times[0], times[0] / medians[0], times[1], times[2]];
        let times = times.iter().map(|time| format!("{time:.2}"));
        print_row(name, times.chain(sizes.iter().map(|size| format!("{size:.0}"))));
    }
    Ok(())
}

fn peer(program: &Program, compiler: &Path, flags: &[&str]) -> Result<[f64; 6]> {
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(compiler);
    command.args(flags).arg("-dtimings");
    let built = process::run(&mut program.compile_with(command, folder.path())?)?;
    let middle_end = middle_end_seconds(&String::from_utf8_lossy(&built.stdout));
    let times = Times {
        wall: built.seconds,
        processor: built.processor_seconds.context(NO_USAGE)?,
        middle_end,
    };
    figures(program, folder.path(), &built, times)
}

fn ours(cli: &Cli, program: &Program, level: Level) -> Result<[f64; 6]> {
    let folder = tempfile::tempdir()?;
    let (built, stats) = cli.build_with_stats(program, level, folder.path())?;
    // `ocamlc` runs alone, so its time on a processor is the time that it takes.
    let dumping = stats.seconds("ocamlc")?;
    let times = Times {
        wall: built.seconds - dumping,
        processor: built.processor_seconds.context(NO_USAGE)? - dumping,
        middle_end: middle_end(&stats),
    };
    figures(program, folder.path(), &built, times)
}

/// The time of those stages of our middle end that ran.
fn middle_end(stats: &Stats) -> f64 {
    MIDDLE_END.iter().filter_map(|stage| stats.seconds(stage).ok()).sum()
}

/// The figures of a build in `folder`, with those of a run of its executable.
fn figures(program: &Program, folder: &Path, built: &Finished, times: Times) -> Result<[f64; 6]> {
    let size = folder.join(EXECUTABLE).metadata().context("no executable was built")?.len();
    let run = process::run(program.executable(folder).arg("-version"))?;
    let [peak, size] =
        [built.peak_bytes.context(NO_USAGE)?, size].map(|bytes| bytes as f64 / MEGABYTE);
    Ok([times.wall, times.processor, times.middle_end, peak, size, run.seconds * 1e3])
}

/// The sum of the lines of `-dtimings` for Flambda. Plain `ocamlopt` has none.
fn middle_end_seconds(timings: &str) -> f64 {
    let seconds = |line: &str| line.trim().strip_suffix("s flambda")?.parse::<f64>().ok();
    timings.lines().filter_map(seconds).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_middle_end_counts() {
        let timings = "0.950s a.ml\n  0.800s generate\n    0.002s flambda_to_clambda\n    \
                       0.500s flambda\n      0.300s inline_and_simplify\n";
        assert_eq!(middle_end_seconds(&timings.repeat(2)), 1.0);
        assert_eq!(middle_end_seconds("0.001s a.ml\n"), 0.0);
    }
}
