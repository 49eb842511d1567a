//! The `ocamlc` that Midspan builds, compiling the standard library, against `ocamlc.opt`.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::{MEGABYTE, Options, print_header, print_row};
use crate::cli::Cli;
use crate::compilers::{self, Batch, Compiled, Library};
use crate::process;
use crate::programs::EXECUTABLE;

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    let (program, level) = (compilers::ocamlc()?, options.target.level);
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
    let [ours, peer] = folders.each_ref().map(|folder| folder.path().join(EXECUTABLE));
    process::run(&mut cli.build_executable(&program, level, folders[0].path()))?;

    let columns =
        ["`ocamlc.opt` (s)", "Ours (s)", "Ratio", "`ocamlc.opt` (MB)", "Ours (MB)", "Ratio"];
    print_header("Time and peak memory to compile the standard library.", "Runs", &columns);
    let library = Library::new(usize::MAX)?;
    for (name, batch) in [("One for each file", Batch::One), ("Three in all", Batch::Many)] {
        let medians = options.medians(5, || {
            let usage =
                |compiler: &Path| usage(&library.compile(batch, || Command::new(compiler))?);
            let (peer, ours) = (usage("ocamlc.opt".as_ref())?, usage(&ours)?);
            Ok(vec![peer.0, ours.0, peer.1, ours.1])
        })?;
        let figures = medians.chunks(2).flat_map(|it| [it[0], it[1], it[1] / it[0]]);
        print_row(name, figures.map(|figure| format!("{figure:.2}")));
    }

    let whole = size(&ours)?;
    let program_part = whole - cli.empty_executable()? / MEGABYTE;
    let real = process::run(Command::new("sh").args(["-c", "command -v ocamlc.opt"]))?.stdout;
    process::run(Command::new("strip").arg("-o").arg(&peer).arg(String::from_utf8(real)?.trim()))?;
    print_header("Sizes.", "File", &["MB", "Over `ocamlc.opt`"]);
    let stripped = size(&peer)?;
    for (name, size) in [
        ("`ocamlc.opt`, stripped", stripped),
        ("Our code and data", program_part),
        ("Our whole executable", whole),
    ] {
        print_row(name, [format!("{size:.1}"), format!("{:.2}", size / stripped)]);
    }
    Ok(())
}

fn size(file: &Path) -> Result<f64> {
    Ok(file.metadata()?.len() as f64 / MEGABYTE)
}

/// The seconds of all the runs, and the megabytes of the largest.
fn usage(Compiled { runs, .. }: &Compiled) -> Result<(f64, f64)> {
    let peak = runs.iter().filter_map(|run| run.peak_bytes).max().context("no peak memory")?;
    Ok((runs.iter().map(|run| run.seconds).sum(), peak as f64 / MEGABYTE))
}
