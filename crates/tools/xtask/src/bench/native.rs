//! Built executables against `ocamlopt`'s, with and without Flambda: their time, their memory,
//! and the time to build them. Every run's output is checked.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::{MEGABYTE, Options, geometric_mean, print_header, print_row};
use crate::cli::Cli;
use crate::programs::Program;
use crate::{cache, process};

/// What one compiler makes of one program.
#[derive(Clone, Copy)]
struct Figures {
    build: f64,
    run: f64,
    megabytes: f64,
}

struct Row<'a> {
    name: &'a str,
    ours: Figures,
    ocamlopt: Figures,
    flambda: Figures,
}

pub(super) fn measure(cli: &Cli, options: &Options, programs: Vec<Program>) -> Result<()> {
    let (programs, flambda) = (options.chosen(programs)?, cache::flambda_compiler()?);
    let mut rows = Vec::new();
    for (index, program) in programs.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, programs.len(), program.name);
        rows.push(row(cli, options, program, &flambda).with_context(|| program.name.clone())?);
    }
    report_runs(options, &rows);
    report_memory(&rows);
    report_builds(&rows);
    Ok(())
}

fn row<'a>(cli: &Cli, options: &Options, program: &'a Program, flambda: &Path) -> Result<Row<'a>> {
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?, tempfile::tempdir()?];
    let mut builds = [
        cli.build_executable(program, options.target.level, folders[0].path()),
        program.compile_with(Command::new("ocamlopt"), folders[1].path())?,
        program.compile_with(Command::new(flambda), folders[2].path())?,
    ];
    builds[2].arg("-O3");
    // This fills the cache of the standard library.
    process::run(&mut builds[0])?;
    let build_times = options
        .medians(5, || builds.iter_mut().map(|build| Ok(process::run(build)?.seconds)).collect())?;
    // The runs have rounds of their own: many are short, and a fresh file is still being written to disk.
    let runs = options.medians(21, || {
        let mut figures = Vec::new();
        for folder in &folders {
            let run = program.check(process::run(&mut program.executable(folder.path()))?)?;
            let peak = run.peak_bytes.context("the system gave no peak memory")?;
            figures.extend([run.seconds, peak as f64 / MEGABYTE]);
        }
        Ok(figures)
    })?;
    let [ours, ocamlopt, flambda] = [0, 1, 2].map(|at| Figures {
        build: build_times[at],
        run: runs[2 * at],
        megabytes: runs[2 * at + 1],
    });
    Ok(Row { name: &program.name, ours, ocamlopt, flambda })
}

fn mean(rows: &[Row<'_>], ratio: impl Fn(&Row<'_>) -> f64) -> String {
    format!("{:.2}", geometric_mean(&rows.iter().map(ratio).collect::<Vec<_>>()))
}

fn report_runs(options: &Options, rows: &[Row<'_>]) {
    let caption =
        format!("Run time of executables at `{}` over `ocamlopt`'s.", options.target.level);
    print_header(&caption, "Program", &["`ocamlopt` (s)", "`midspan build`", "Flambda `-O3`"]);
    let ours = |row: &Row<'_>| row.ours.run / row.ocamlopt.run;
    let flambda = |row: &Row<'_>| row.flambda.run / row.ocamlopt.run;
    for row in rows {
        let seconds = format!("{:.3}", row.ocamlopt.run);
        print_row(row.name, [seconds, format!("{:.2}", ours(row)), format!("{:.2}", flambda(row))]);
    }
    print_row("**Geometric mean**", [String::new(), mean(rows, ours), mean(rows, flambda)]);
}

fn report_memory(rows: &[Row<'_>]) {
    let caption = "Peak resident memory in MB. The bound is twice `ocamlopt`'s plus 32.";
    let columns = ["`ocamlopt`", "Flambda `-O3`", "`midspan build`", "Bound", "Within it"];
    print_header(caption, "Program", &columns);
    for Row { name, ours, ocamlopt, flambda } in rows {
        let bound = 2.0 * ocamlopt.megabytes + 32.0;
        let sizes = [ocamlopt.megabytes, flambda.megabytes, ours.megabytes, bound];
        let verdict = if ours.megabytes <= bound { "Yes" } else { "**No**" };
        print_row(name, sizes.iter().map(|size| format!("{size:.1}")).chain([verdict.into()]));
    }
}

fn report_builds(rows: &[Row<'_>]) {
    let caption = "Time to compile and link, with a warm cache.";
    print_header(caption, "Program", &["`ocamlopt` (s)", "`midspan build` (s)", "Over `ocamlopt`"]);
    let print = |name: &str, peer: f64, ours: f64| {
        print_row(
            name,
            [format!("{peer:.3}"), format!("{ours:.3}"), format!("{:.2}", ours / peer)],
        );
    };
    rows.iter().for_each(|row| print(row.name, row.ocamlopt.build, row.ours.build));
    let peer = rows.iter().map(|row| row.ocamlopt.build).sum();
    print("**Sum**", peer, rows.iter().map(|row| row.ours.build).sum());
    let mean = mean(rows, |row| row.ours.build / row.ocamlopt.build);
    print_row("**Geometric mean**", ["", "", &mean]);
}
