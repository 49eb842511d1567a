//! The whole of `midspan run` on Nix programs, against `nix-instantiate`. Every run's output is checked.

use std::fmt::Write;
use std::path::Path;
use std::{fs, iter};

use anyhow::{Result, ensure};

use super::{MEGABYTE, Options, geometric_mean, print_header, print_row};
use crate::cli::Cli;
use crate::files::stem;
use crate::{nix, process};

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    let engines = options.target.engines();
    let mut columns = vec!["Nix (s)".to_owned(), "Nix (MB)".to_owned()];
    columns.extend(engines.iter().flat_map(|engine| [format!("`{engine}`"), "memory".to_owned()]));
    let caption =
        format!("Time and peak memory at `{}`, over `nix-instantiate`'s.", options.target.level);
    print_header(&caption, "Program", &columns);
    let show = |figure: f64| format!("{figure:.2}");
    let row = |file: &Path| {
        let figures = time(cli, options, file)?;
        let (theirs, ours) = figures.split_at(2);
        let ratios: Vec<_> =
            iter::zip(ours, theirs.iter().cycle()).map(|(ours, theirs)| ours / theirs).collect();
        print_row(
            &stem(file),
            [show(theirs[0]), format!("{:.0}", theirs[1] / MEGABYTE)]
                .into_iter()
                .chain(ratios.iter().copied().map(show)),
        );
        anyhow::Ok(ratios)
    };
    let mut programs = nix::own("bench")?;
    programs.retain(|file| stem(file).contains(&options.filter));
    let rows = programs.iter().map(|file| row(file)).collect::<Result<Vec<_>>>()?;
    let mean = |column| {
        show(geometric_mean(&rows.iter().map(|row: &Vec<_>| row[column]).collect::<Vec<_>>()))
    };
    print_row(
        "**Geometric mean**",
        iter::repeat_n(String::new(), 2).chain((0..2 * engines.len()).map(mean)),
    );

    let folder = tempfile::tempdir()?;
    let file = folder.path().join("mostly_unused.nix");
    fs::write(&file, mostly_unused()?)?;
    row(&file).map(drop)
}

/// 20,000 functions, of which one is called.
fn mostly_unused() -> Result<String> {
    let mut text = String::from("let packages = rec {\n");
    for n in 0..20_000 {
        let inputs = format!(
            r#"if enable then [ p{} (fetch {{ url = "u/{n}"; }}) ] else map (x: x + {n}) args.extra"#,
            n / 2
        );
        writeln!(
            text,
            r#"p{n} = {{ fetch, enable ? true, ... }}@args: {{ name = "p-${{toString {n}}}"; inputs = {inputs}; }};"#
        )?;
    }
    Ok(text + "}; in (packages.p777 { fetch = x: x; }).name")
}

/// The seconds and the peak bytes of Nix, and then of each engine.
fn time(cli: &Cli, options: &Options, file: &Path) -> Result<Vec<f64>> {
    options.medians(5, || {
        let mut runs = vec![process::run(&mut nix::peer(file))?];
        for engine in options.target.engines() {
            let flags = [format!("--engine={engine}"), options.target.level.to_string()];
            runs.push(process::run(cli.command().arg("run").arg(file).args(flags))?);
        }
        ensure!(
            runs.iter().all(|run| run.stdout == runs[0].stdout),
            "{} prints something else",
            file.display()
        );
        Ok(runs
            .iter()
            .flat_map(|run| [run.seconds, run.peak_bytes.unwrap_or_default() as f64])
            .collect())
    })
}
