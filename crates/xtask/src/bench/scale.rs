//! Programs that are large in one direction, from source to exit, at a tenth and at full size.

use std::fs;

use anyhow::Result;
use xtask::scale::CASES;

use super::{Options, print_header, print_row};
use crate::cli::{Cli, Engine};
use crate::process;

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    options.target.engines_or_vm().iter().try_for_each(|&engine| measure_on(cli, options, engine))
}

fn measure_on(cli: &Cli, options: &Options, engine: Engine) -> Result<()> {
    let (folder, level) = (tempfile::tempdir()?, options.target.level.to_string());
    let caption = format!("`midspan run {level} --engine {engine}` on large programs, in seconds.");
    print_header(&caption, "Input", &["A tenth", "Full size", "Growth"]);
    for case in CASES.iter().filter(|case| case.name.contains(&options.filter)) {
        let mut commands = Vec::new();
        for size in [case.size / 10, case.size] {
            let file = folder.path().join(format!("{size}.lam"));
            fs::write(&file, case.program(size).0)?;
            let mut command = cli.command();
            command.args(["run", &level, &format!("--engine={engine}")]).arg(file);
            commands.push(command);
        }
        let round =
            || commands.iter_mut().map(|command| Ok(process::run(command)?.seconds)).collect();
        let times = options.medians(5, round)?;
        let cells = [
            format!("{:.3}", times[0]),
            format!("{:.3}", times[1]),
            format!("{:.1}", times[1] / times[0]),
        ];
        print_row(&format!("{} {}", case.size, case.name), cells);
    }
    Ok(())
}
