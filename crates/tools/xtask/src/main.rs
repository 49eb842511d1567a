//! The project's chores, run as `cargo xtask`: conformance runs, fuzzing, and benchmarks.
//!
//! They drive binaries as a user would, so this crate links none of the others.

#![forbid(unsafe_code)]

mod bench;
mod c;
mod cache;
mod cli;
mod compilers;
mod conformance;
mod files;
mod fuzz;
mod installed;
mod malfunction;
mod nix;
mod playground;
mod process;
mod programs;
mod rust;
mod views;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::cli::Cli;

/// Midspan's conformance runs, fuzzing and benchmarks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Arguments {
    /// Use this `midspan` binary instead of building the release one
    #[arg(long, global = true, value_name = "PATH")]
    midspan: Option<PathBuf>,
    /// Run that binary, and what it builds, with this command, which starts with a full path
    #[arg(long, global = true, value_name = "COMMAND", requires = "midspan")]
    emulator: Option<String>,
    /// Have it compile each unit alone, through its cache
    #[arg(long, global = true)]
    incremental: bool,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Run OCaml, Malfunction and Rust programs with known results on every engine
    Conformance(conformance::Options),
    /// Build OCaml's ocamlc and ocamllex, and compare what they write with the real ones
    Compilers(compilers::Options),
    /// Run Nix's own tests, and compare our Nix programs with nix-instantiate
    Nix(cli::Target),
    /// Run programs that call C, and link an object file into a C program
    C(c::Options),
    /// Time Midspan and its peers in turns, and print the ratios
    Bench(bench::Options),
    /// Check generated programs on every core
    Fuzz(fuzz::Options),
    /// Check the page of `explore` in Chromium, a graph in Graphviz, and an executable in gdb
    Views,
    /// Run programs on wasm32 under Node, and use the playground in Chromium
    Playground(playground::Options),
}

fn main() -> ExitCode {
    run(Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(arguments: Arguments) -> Result<ExitCode> {
    let cli = || {
        let mut cli = match &arguments.midspan {
            Some(path) => Cli::at(path, arguments.emulator.as_deref().unwrap_or_default())?,
            None => Cli::build()?,
        };
        cli.is_incremental = arguments.incremental;
        anyhow::Ok(cli)
    };
    match arguments.task {
        Task::Conformance(options) => conformance::run(&cli()?, &options),
        Task::Compilers(options) => compilers::run(&cli()?, &options).map(|()| ExitCode::SUCCESS),
        Task::Bench(options) => bench::run(&cli()?, &options).map(|()| ExitCode::SUCCESS),
        Task::C(options) => c::run(&cli()?, &options).map(|()| ExitCode::SUCCESS),
        Task::Nix(target) => nix::run(&cli()?, &target),
        Task::Views => views::run(&cli()?).map(|()| ExitCode::SUCCESS),
        Task::Playground(options) => playground::run(&cli()?, &options),
        Task::Fuzz(options) => fuzz::run(&options),
    }
}

/// The root of the repository.
fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..")
}
