//! Rust programs: sorts against `rustc -O`, and how the time to check a function grows with it.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{Options, print_header, print_row};
use crate::cli::Cli;
use crate::files::{files_in, stem};
use crate::process;

const SIZES: [usize; 2] = [2_000, 20_000];

/// Lines that a function repeats. `#` is the number of the copy.
const SHAPES: [(&str, &str); 5] = [
    ("Variables", "let x# = n + #;"),
    ("Borrowed variables", "let mut x# = n; let s# = &mut x#; *s# += 1; *r += x#;"),
    ("Branches", "if n > # { *r += 1; } else { a += *r; }"),
    ("Branches that borrow", "let mut x# = n; if n > # { r = &mut x#; } *r += 1;"),
    ("Early returns", "let x# = n; let s# = &x#; if n < *s# { return; }"),
];

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    sorts(cli, options)?;
    growth(cli, options)
}

fn sorts(cli: &Cli, options: &Options) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [ours, theirs] = ["ours", "theirs"].map(|name| folder.path().join(name));
    let columns = ["Seconds", "`rustc -O`", "Ratio"];
    print_header("Executables that sort a million integers.", "Program", &columns);
    for file in files_in(&crate::repository().join("tests/programs/borrows/bench"), "rs")? {
        process::run(cli.command().arg("build").arg(&file).arg("-o").arg(&ours))?;
        let flags = ["--edition=2021", "-O", "-o"];
        process::run(Command::new("rustc").arg(&file).args(flags).arg(&theirs))?;
        let times = options.medians(11, || {
            let ours = process::run(&mut Command::new(&ours))?;
            let theirs = process::run(&mut Command::new(&theirs))?;
            ensure!(ours.stdout == theirs.stdout, "{} sorts differently", file.display());
            Ok(vec![ours.seconds, theirs.seconds])
        })?;
        let ratio = format!("{:.2}", times[0] / times[1]);
        print_row(&stem(&file), [format!("{:.3}", times[0]), format!("{:.3}", times[1]), ratio]);
    }
    Ok(())
}

fn growth(cli: &Cli, options: &Options) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("long.rs");
    let columns = [SIZES[0].to_string(), SIZES[1].to_string(), "Ratio".into()];
    print_header("Seconds to check and translate a function of so many lines.", "Lines", &columns);
    for (name, line) in SHAPES {
        let time = |count: usize| {
            let lines: String =
                (0..count).map(|n| line.replace('#', &n.to_string()) + "\n").collect();
            let start = "let (mut a, mut b) = (0, 0); let mut r = &mut b;";
            fs::write(&file, format!("fn long(n: i32) {{ {start}\n{lines} *r += a; }}"))?;
            Ok(process::run(cli.command().arg("check").arg(&file))?.seconds)
        };
        let times = options.medians(3, || SIZES.into_iter().map(time).collect())?;
        print_row(name, [times[0], times[1], times[1] / times[0]].map(|it| format!("{it:.2}")));
    }
    Ok(())
}
