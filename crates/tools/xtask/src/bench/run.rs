//! Run time on the benchmark set, against `ocamlrun`. Every run's output is checked.

use std::iter;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::{Options, geometric_mean, print_header, print_row};
use crate::cli::{Cli, Stats};
use crate::process;
use crate::programs::{EXECUTABLE, Program};

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    let programs = options.benchmarks()?;
    let mut columns = vec!["`ocamlrun` (s)".to_owned()];
    for engine in options.target.engines() {
        columns.extend([format!("`{engine}`"), format!("`{engine}`, whole")]);
    }
    let caption = format!(
        "Run time at `{}` over `ocamlrun`'s. \"Whole\" is the whole process, less `ocamlc`.",
        options.target.level
    );
    print_header(&caption, "Program", &columns);

    let mut ratios = vec![Vec::new(); columns.len() - 1];
    let show = |figure: f64| format!("{figure:.2}");
    for program in &programs {
        let times = time(cli, options, program).with_context(|| program.name.clone())?;
        let row: Vec<f64> = times[1..].iter().map(|ours| ours / times[0]).collect();
        print_row(&program.name, iter::once(times[0]).chain(row.iter().copied()).map(show));
        iter::zip(&mut ratios, row).for_each(|(column, ratio)| column.push(ratio));
    }
    let means = ratios.iter().map(|column| show(geometric_mean(column)));
    print_row("**Geometric mean**", iter::once(String::new()).chain(means));
    Ok(())
}

/// The seconds of `ocamlrun`, then two figures for each engine: the run alone, and the whole.
fn time(cli: &Cli, options: &Options, program: &Program) -> Result<Vec<f64>> {
    let folder = tempfile::tempdir()?;
    let mut peer = compile_to_bytecode(program, folder.path())?;
    let stats = folder.path().join("stats.json");
    options.medians(5, || {
        let mut times = vec![program.check(process::run(&mut peer)?)?.seconds];
        for &engine in options.target.engines() {
            let mut ours = cli.run(program, engine, options.target.level);
            let run = process::run(ours.current_dir(&folder).arg("--stats").arg(&stats))?;
            let (whole, stats) = (program.check(run)?.seconds, Stats::read(&stats)?);
            times.extend([stats.seconds("run")?, whole - stats.seconds("ocamlc")?]);
        }
        Ok(times)
    })
}

/// Builds `program` in `folder`, and gives the command that runs it.
pub(super) fn compile_to_bytecode(program: &Program, folder: &Path) -> Result<Command> {
    process::run(&mut program.compile_with(Command::new("ocamlc"), folder)?)?;
    let mut ocamlrun = Command::new("ocamlrun");
    ocamlrun.current_dir(folder).arg(EXECUTABLE);
    Ok(ocamlrun)
}
