//! `cargo xtask bench`: Midspan beside its peers, as Markdown tables on standard output.
//!
//! Within a round the contestants take turns, so that a busy spell of the machine slows them
//! alike. Each figure is the median of its rounds.

mod borrows;
mod c;
mod compile;
mod effects;
mod growth;
mod heap;
mod native;
mod nix;
mod ocamlc;
mod rebuild;
mod run;
mod scale;
mod scheme;
mod startup;

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::cli::{Cli, Target};
use crate::installed::Installed;
use crate::programs::{self, Program};

const MEGABYTE: f64 = 1e6;

#[derive(Args)]
pub(crate) struct Options {
    /// What to measure [default: effects with OCaml 5.3 on the PATH, and otherwise the rest]
    suite: Option<Suite>,
    /// Measure only the programs whose name contains this
    #[arg(long, default_value = "", hide_default_value = true)]
    filter: String,
    #[command(flatten)]
    target: Target,
    /// How many times to measure each figure [default: 3 for compile, growth and heap, 21 for startup and runs of executables, 5 for the rest]
    #[arg(long)]
    rounds: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Run time on the benchmark set, against ocamlrun
    Run,
    /// Executables' run time, memory and build time on other people's programs, against ocamlopt and Flambda
    Native,
    /// The same for our own benchmarks
    Own,
    /// The same for higher-order programs
    HigherOrder,
    /// The same for programs that each time one operation
    Micro,
    /// Building OCaml's own compiler, against ocamlopt and Flambda
    Compile,
    /// Building it again after a change, against a clean build
    Rebuild,
    /// A call of C, against a direct call
    C,
    /// The built ocamlc compiling the standard library, against ocamlc.opt
    Ocamlc,
    /// Programs with a gigabyte of live data, against ocamlopt
    Heap,
    /// Build time and code size of every conformance program, against -O0
    Growth,
    /// A small program from source to exit, against ocaml, and its executable against ocamlopt's
    Startup,
    /// Large programs, at a tenth and at full size
    Scale,
    /// Nix programs, against nix-instantiate
    Nix,
    /// The example of a strict dynamic language, against Lua 5.4 and Chez Scheme
    Scheme,
    /// Sorts in Rust, against rustc -O, and the time to check long functions
    Borrows,
    /// Effect handlers, against ocamlopt and ocamlrun of OCaml 5.3, which must be on the PATH
    Effects,
}

pub(crate) fn run(cli: &Cli, options: &Options) -> Result<()> {
    let mut suites = Vec::from_iter(options.suite);
    if suites.is_empty() {
        let is_5_3 = Installed::get()?.is_5_3();
        suites.extend(
            Suite::value_variants().iter().filter(|it| matches!(it, Suite::Effects) == is_5_3),
        );
    }
    suites.iter().try_for_each(|suite| match suite {
        Suite::Run => run::measure(cli, options),
        Suite::Native => native::measure(cli, options, programs::outside_benchmarks()?),
        Suite::Own => native::measure(cli, options, programs::own("bench")?),
        Suite::HigherOrder => native::measure(cli, options, programs::own("higher_order")?),
        Suite::Micro => native::measure(cli, options, programs::own("micro")?),
        Suite::Compile => compile::measure(cli, options),
        Suite::Rebuild => rebuild::measure(cli, options),
        Suite::C => c::measure(cli, options),
        Suite::Ocamlc => ocamlc::measure(cli, options),
        Suite::Heap => heap::measure(cli, options),
        Suite::Growth => growth::measure(cli, options),
        Suite::Scale => scale::measure(cli, options),
        Suite::Nix => nix::measure(cli, options),
        Suite::Scheme => scheme::measure(options),
        Suite::Borrows => borrows::measure(cli, options),
        Suite::Effects => effects::measure(cli, options),
        Suite::Startup => startup::measure(cli, options),
    })
}

impl Options {
    /// The programs of the benchmark set that the filter lets through.
    fn benchmarks(&self) -> Result<Vec<Program>> {
        self.chosen(programs::benchmarks()?)
    }

    fn chosen(&self, mut programs: Vec<Program>) -> Result<Vec<Program>> {
        programs.retain(|program| program.name.contains(&self.filter));
        ensure!(!programs.is_empty(), "no benchmark's name contains `{}`", self.filter);
        Ok(programs)
    }

    /// Repeats `round`, `usual` times unless the user chose, and gives the median of each figure.
    fn medians(
        &self,
        usual: usize,
        mut round: impl FnMut() -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let count = self.rounds.map_or(usual, NonZeroUsize::get);
        let rounds = (0..count).map(|_| round()).collect::<Result<Vec<_>>>()?;
        let column = |index: usize| rounds.iter().map(|round| round[index]).collect();
        Ok((0..rounds[0].len()).map(|index| median(column(index))).collect())
    }
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    f64::midpoint(figures[(figures.len() - 1) / 2], figures[figures.len() / 2])
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// Opens a table: a name column, then columns of figures.
fn print_header(caption: &str, name: &str, columns: &[impl AsRef<str>]) {
    println!("\n{caption}\n");
    print_row(name, columns);
    println!("|---|{}", "--:|".repeat(columns.len()));
}

fn print_row(name: &str, cells: impl IntoIterator<Item = impl AsRef<str>>) {
    let cells: String = cells.into_iter().map(|cell| format!(" {} |", cell.as_ref())).collect();
    println!("| {name} |{cells}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn averages() {
        assert_eq!(median(vec![9.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(vec![9.0, 1.0, 2.0, 4.0]), 3.0);
        assert!((geometric_mean(&[0.5, 8.0]) - 2.0).abs() < 1e-12);
    }
}
