//! What the optimiser costs on whole programs: build time and code size, as ratios to `-O0`.

use anyhow::{Context, Result, ensure};

use super::{Options, geometric_mean, print_header, print_row};
use crate::cli::{Cli, Level};
use crate::programs::{self, EXECUTABLE, Program};

/// How many of the worst programs are listed, by each measure.
const LISTED: usize = 5;

struct Row<'a> {
    name: &'a str,
    seconds: f64,
    time: f64,
    code: f64,
}

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    let mut all = programs::testsuite()?;
    all.extend(programs::all_own()?);
    all.retain(|program| program.name.contains(&options.filter));
    ensure!(!all.is_empty(), "no program's name contains `{}`", options.filter);
    let empty = cli.empty_executable()?;
    let mut rows = Vec::new();
    for (index, program) in all.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, all.len(), program.name);
        let round =
            || Ok([build(cli, program, Level::O0)?, build(cli, program, Level::O2)?].concat());
        let medians = options.medians(3, round).with_context(|| program.name.clone())?;
        let (time, code) = (medians[2] / medians[0], (medians[3] - empty) / (medians[1] - empty));
        rows.push(Row { name: &program.name, seconds: medians[2], time, code });
    }
    report("the most time", &mut rows, |row| row.time);
    report("the most code", &mut rows, |row| row.code);
    Ok(())
}

/// The time to build `program` from its dumps, and the size of the executable.
fn build(cli: &Cli, program: &Program, level: Level) -> Result<[f64; 2]> {
    let folder = tempfile::tempdir()?;
    let (built, stats) = cli.build_with_stats(program, level, folder.path())?;
    let size = folder.path().join(EXECUTABLE).metadata()?.len();
    Ok([built.seconds - stats.seconds("ocamlc")?, size as f64])
}

fn report(worst: &str, rows: &mut [Row<'_>], ratio: fn(&Row<'_>) -> f64) {
    rows.sort_by(|a, b| ratio(b).total_cmp(&ratio(a)));
    let caption = format!("Of {} programs, those for which `-O2` takes {worst}.", rows.len());
    print_header(&caption, "Program", &["Seconds", "Time over `-O0`", "Code over `-O0`"]);
    let print =
        |name: &str, figures: [f64; 3]| print_row(name, figures.map(|it| format!("{it:.2}")));
    rows.iter().take(LISTED).for_each(|row| print(row.name, [row.seconds, row.time, row.code]));
    let mean =
        |figure: fn(&Row<'_>) -> f64| geometric_mean(&rows.iter().map(figure).collect::<Vec<_>>());
    print(
        "**Geometric mean of all**",
        [mean(|row| row.seconds), mean(|row| row.time), mean(|row| row.code)],
    );
}
