//! Programs that keep a gigabyte alive: their time and memory against `ocamlopt`'s, and their pauses.

use std::process::Command;

use anyhow::{Context, Result};

use super::{MEGABYTE, Options, print_header, print_row};
use crate::cli::{Cli, Engine, Stats};
use crate::process;
use crate::programs::{self, Program};

const COLUMNS: [&str; 9] = [
    "Live MB",
    "`ocamlopt` (s)",
    "Its peak over live",
    "Our time over its",
    "Our peak over live",
    "Longest pause (ms)",
    "Short pauses: time",
    "peak",
    "longest (ms)",
];

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    print_header("Large heaps, in native code.", "Program", &COLUMNS);
    for program in options.chosen(programs::own("heap")?)? {
        let figures = row(cli, options, &program).with_context(|| program.name.clone())?;
        print_row(&program.name, figures.iter().map(|figure| format!("{figure:.2}")));
    }
    Ok(())
}

fn row(cli: &Cli, options: &Options, program: &Program) -> Result<Vec<f64>> {
    let folder = tempfile::tempdir()?;
    process::run(&mut program.compile_with(Command::new("ocamlopt"), folder.path())?)?;
    // Given an argument, each program prints how many words are live once it has built its data.
    let words = process::run(program.executable(folder.path()).arg("live"))?.stdout;
    let live = String::from_utf8(words)?.trim().parse::<f64>()? * 8.0;
    let usage = |command: &mut Command| -> Result<[f64; 2]> {
        let run = program.check(process::run(command)?)?;
        Ok([run.seconds, run.peak_bytes.context("the system gave no peak memory")? as f64 / live])
    };
    let stats = folder.path().join("stats.json");
    let mut figures = options.medians(3, || {
        let mut figures = vec![live / MEGABYTE];
        figures.extend(usage(&mut program.executable(folder.path()))?);
        for flag in [None, Some("--short-pauses")] {
            let mut ours = cli.run(program, Engine::Native, options.target.level);
            figures.extend(usage(ours.args(flag).arg("--stats").arg(&stats))?);
            figures.push(Stats::read(&stats)?.longest_pause()? * 1e3);
        }
        Ok(figures)
    })?;
    for time in [3, 6] {
        figures[time] /= figures[1];
    }
    Ok(figures)
}
