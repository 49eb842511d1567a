//! Compile time on the compile corpus, against the middle end of Flambda at `-O3`.
//!
//! The corpus is the front half of OCaml's own compiler. Each unit is compiled alone: both sides
//! know the interfaces of the others, and neither can inline from them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{Options, geometric_mean, print_header, print_row};
use crate::cache;
use crate::cli::{Cli, Level, Stats};
use crate::process::{self, Finished};
use crate::programs::{files_in, stem};

const FOLDERS: &[&str] = &["utils", "parsing", "typing", "lambda", "bytecomp"];
const STAGES: [&str; 3] = ["convert", "simplify", "closures"];

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    let ocamlc = Compiler::new("ocamlc".into())?;
    let mut units = corpus(&ocamlc)?;
    let dumps = cache::folder("corpus", |dumps| dump(&ocamlc, &units, dumps))?;
    units.retain(|unit| stem(unit).contains(&options.filter));
    ensure!(!units.is_empty(), "no unit's name contains `{}`", options.filter);
    let flambda = Compiler::new(cache::flambda_compiler()?)?;

    let stats = tempfile::NamedTempFile::new()?;
    let mut times = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, units.len(), stem(unit));
        let mut check = cli.command();
        check.arg("check").arg(dump_of(unit, &dumps)).arg(options.target.level.to_string());
        check.args(["--verify", "--stats"]).arg(stats.path());
        times.push(options.medians(3, || {
            let peer = flambda.compile(unit, &["-O3", "-dtimings"])?;
            let peer = middle_end_seconds(&String::from_utf8_lossy(&peer.stdout));
            process::run(&mut check)?;
            let stats = Stats::read(stats.path())?;
            let [convert, simplify, closures] = STAGES.map(|stage| stats.seconds(stage));
            // The optimiser alone need not have run.
            Ok(vec![peer, convert?, simplify.unwrap_or(0.0), closures?])
        })?);
    }
    report(options.target.level, &times)
}

/// Prints the table. A unit's times are Flambda's, then those of our [`STAGES`].
fn report(level: Level, units: &[Vec<f64>]) -> Result<()> {
    let peer: f64 = units.iter().map(|unit| unit[0]).sum();
    ensure!(peer > 0.0, "`-dtimings` showed no time for Flambda");
    let caption = format!(
        "Compile time of {} units at `{level}`. The mean is over the units that Flambda timed.",
        units.len()
    );
    print_header(&caption, "Stage", &["Seconds", "Over Flambda", "Geometric mean by unit"]);
    let row = |name: &str, seconds: &dyn Fn(&Vec<f64>) -> f64| {
        let total: f64 = units.iter().map(seconds).sum();
        let timed = units.iter().filter(|unit| unit[0] > 0.0);
        let mean = geometric_mean(&timed.map(|unit| seconds(unit) / unit[0]).collect::<Vec<_>>());
        print_row(
            name,
            [format!("{total:.3}"), format!("{:.4}", total / peer), format!("{mean:.4}")],
        );
    };
    row("Flambda `-O3`, middle end", &|unit| unit[0]);
    for (index, stage) in STAGES.iter().enumerate() {
        if units.iter().any(|unit| unit[index + 1] > 0.0) {
            row(&format!("`{stage}`"), &|unit| unit[index + 1]);
        }
    }
    row("**Our stages together**", &|unit| unit[1..].iter().sum());
    Ok(())
}

/// The time on the `flambda` line of `-dtimings`, which leaves out a line that rounds to zero.
fn middle_end_seconds(timings: &str) -> f64 {
    let seconds = |line: &str| line.trim().strip_suffix("s flambda")?.parse().ok();
    timings.lines().find_map(seconds).unwrap_or(0.0)
}

/// The sources of the corpus: those in [`FOLDERS`] whose interface is installed.
fn corpus(ocamlc: &Compiler) -> Result<Vec<PathBuf>> {
    let tree = cache::ocaml_source()?;
    let mut units = Vec::new();
    for folder in FOLDERS {
        units.extend(files_in(&tree.join(folder), "ml")?);
    }
    units.retain(|unit| ocamlc.interface_of(unit).exists());
    Ok(units)
}

fn dump_of(unit: &Path, dumps: &Path) -> PathBuf {
    dumps.join(stem(unit)).with_extension("dlambda")
}

fn dump(ocamlc: &Compiler, units: &[PathBuf], dumps: &Path) -> Result<()> {
    eprintln!("dumping the compile corpus, once");
    for unit in units {
        fs::write(dump_of(unit, dumps), ocamlc.compile(unit, &["-dlambda"])?.stderr)?;
    }
    Ok(())
}

/// An OCaml compiler that sees the interfaces of its `compiler-libs`, but not their `.cmx` files.
struct Compiler {
    program: PathBuf,
    interfaces: TempDir,
}

impl Compiler {
    fn new(program: PathBuf) -> Result<Self> {
        let library =
            String::from_utf8(process::run(Command::new(&program).arg("-where"))?.stdout)?;
        let installed = files_in(&Path::new(library.trim()).join("compiler-libs"), "cmi")
            .context("install `ocaml-compiler-libs`")?;
        let compiler = Compiler { program, interfaces: tempfile::tempdir()? };
        for interface in installed {
            fs::copy(&interface, compiler.interface_of(&interface))?;
        }
        Ok(compiler)
    }

    fn interface_of(&self, unit: &Path) -> PathBuf {
        self.interfaces.path().join(stem(unit)).with_extension("cmi")
    }

    fn compile(&self, unit: &Path, flags: &[&str]) -> Result<Finished> {
        let folder = tempfile::tempdir()?;
        let copy = folder.path().join(stem(unit));
        fs::copy(unit, copy.with_extension("ml"))?;
        // With any `.mli` in sight the compiler takes the installed interface, and its field order.
        fs::write(copy.with_extension("mli"), "")?;
        fs::copy(self.interface_of(unit), copy.with_extension("cmi"))?;
        let mut command = Command::new(&self.program);
        command.current_dir(&folder).args(["-w", "-a", "-I"]).arg(self.interfaces.path());
        process::run(command.args(flags).arg("-c").arg(stem(unit) + ".ml"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_middle_end_counts() {
        let timings = "0.950s a.ml\n  0.800s generate\n    0.002s flambda_to_clambda\n    \
                       0.512s flambda\n      0.300s inline_and_simplify\n";
        assert_eq!(middle_end_seconds(timings), 0.512);
        assert_eq!(middle_end_seconds("0.001s a.ml\n"), 0.0);
    }
}
