//! A call of a C function that does next to nothing, against a direct call of the same function in Lambda.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{Options, print_header, print_row};
use crate::cli::{Cli, Stats};
use crate::process;

const CALLS: u32 = 100_000_000;
const FORMS: [(&str, &str); 3] = [
    ("A direct call", "apply :returns i64 next"),
    ("`c.leaf_call`", "c.leaf_call :returns i64 next"),
    ("`c.call`", "c.call :returns i64 next"),
];

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("next.c"), "long next(long n) { return n + 1; }")?;
    process::run(
        Command::new("cc")
            .current_dir(&folder)
            .args(["-O2", "-shared", "-fPIC", "next.c", "-o", "next.so"]),
    )?;
    let time = |(_, call): &(&str, &str)| {
        let text = format!(
            "(unit main (let ((next (fn :inline never :returns i64 ((n i64)) (i64.add n 1i64))) (:mut n i64 0i64))
               (for i 1 to {CALLS} (set n ({call} n))) (host print_i64 n)))"
        );
        fs::write(folder.path().join("main.lam"), text)?;
        let arguments =
            ["run", "main.lam", "--engine=native", "--c-library=./next.so", "--stats=stats.json"];
        let run = process::run(cli.command().current_dir(&folder).args(arguments))?;
        ensure!(
            run.stdout == CALLS.to_string().as_bytes(),
            "the loop printed {}",
            run.stdout.escape_ascii()
        );
        Stats::read(&folder.path().join("stats.json"))?.seconds("run")
    };
    let times = options.medians(9, || FORMS.iter().map(time).collect())?;
    print_header(
        "A round of a native loop with one call.",
        "Call",
        &["Nanoseconds", "Over a direct call"],
    );
    for ((name, _), seconds) in FORMS.iter().zip(&times) {
        print_row(
            name,
            [seconds * 1e9 / f64::from(CALLS), seconds / times[0]].map(|it| format!("{it:.2}")),
        );
    }
    Ok(())
}
