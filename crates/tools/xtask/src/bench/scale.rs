//! Times programs that are large in one dimension, from source to exit, at full size and at a tenth
//! of it.

use std::fs;

use anyhow::Result;
use xtask::scale::CASES;

use super::{MEGABYTE, Options, print_header, print_row};
use crate::cli::{Cli, Engine};
use crate::process;

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    options.target.engines_or_vm().iter().try_for_each(|&engine| measure_on(cli, options, engine))
}

fn measure_on(cli: &Cli, options: &Options, engine: Engine) -> Result<()> {
    let (folder, level) = (tempfile::tempdir()?, options.target.level.to_string());
    let caption = format!("`midspan run {level} --engine {engine}` on large programs.");
    print_header(
        &caption,
        "Input",
        &["A tenth, s", "Full, s", "Growth", "A tenth, MB", "Full, MB", "Growth"],
    );
    for case in CASES.iter().filter(|case| case.name.contains(&options.filter)) {
        let mut commands = Vec::new();
        for size in [case.size / 10, case.size] {
            let file = folder.path().join(format!("{size}.lam"));
            fs::write(&file, case.program(size).0)?;
            let mut command = cli.command();
            command.args(["run", &level, &format!("--engine={engine}")]).arg(file);
            commands.push(command);
        }
        let round = || {
            let runs = commands.iter_mut().map(process::run).collect::<Result<Vec<_>>>()?;
            let megabytes = runs.iter().map(|run| run.peak_bytes.unwrap_or(0) as f64 / MEGABYTE);
            Ok(runs.iter().map(|run| run.seconds).chain(megabytes).collect())
        };
        let figures = options.medians(5, round)?;
        let cells = figures.chunks(2).zip([3, 0]).flat_map(|(pair, digits)| {
            let (tenth, full) = (pair[0], pair[1]);
            [
                format!("{tenth:.digits$}"),
                format!("{full:.digits$}"),
                format!("{:.1}", full / tenth),
            ]
        });
        print_row(&format!("{} {}", case.size, case.name), cells);
    }
    Ok(())
}
