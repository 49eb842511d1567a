//! The worker behind `cargo xtask fuzz`. It checks seeds in order until one fails. It prints each
//! seed that passes, so that if the worker crashes, its output shows which seed was running. A seed
//! may be followed by remarks on how it passed, with semicolons between them.

#![forbid(unsafe_code)]

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use midspan_fuzz::embedded::Property;
use midspan_fuzz::{borrows, bytes, good, ill, stored};

/// How long one seed may take, shrinking included.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Parser)]
struct Arguments {
    kind: Kind,
    /// The first seed
    #[arg(required_unless_present = "file")]
    first: Option<u64>,
    /// The seed after the last
    #[arg(required_unless_present = "file")]
    end: Option<u64>,
    /// Check the units in these files, and no seeds. It is for `hosts` and `leaks`
    #[arg(long, num_args = 1.., conflicts_with = "first")]
    file: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Well-behaved programs
    Good,
    /// The same programs, as native code alone
    Native,
    /// The same programs, at `-O2` alone, with the transformations that each reaches
    Optimised,
    /// Well-behaved programs with many effect handlers
    Effects,
    /// Programs that call heap host functions, and add units to a live runtime
    Hosts,
    /// Programs that tell which objects are alive, with and without optimisation
    Leaks,
    /// Ill-behaved programs
    Ill,
    /// Damaged text
    Bytes,
    /// Stored units and programs, whole and damaged
    Stored,
    /// Rust programs that borrow, beside rustc
    Borrows,
    /// Print the Rust programs, and check nothing
    PrintBorrows,
    /// Print the programs of `hosts`, and check nothing
    PrintHosts,
    /// Print the programs of `leaks`, and check nothing
    PrintLeaks,
    /// Print the well-behaved programs, and check nothing
    Print,
}

fn main() -> ExitCode {
    let Arguments { kind, first, end, file } = Arguments::parse();
    let (Some(first), Some(end)) = (first, end) else { return check_files(kind, &file) };
    let seeds = first..end;
    let plain = |check: fn(u64) -> Result<(), String>| {
        check_each(first..end, |seed| check(seed).map(|()| String::new()))
    };
    let outcome = match kind {
        Kind::Good => plain(good::check),
        Kind::Native => plain(good::check_native),
        Kind::Effects => plain(good::check_effects),
        Kind::Optimised => {
            check_each(seeds, |seed| Ok(format!(" {}", good::check_optimised(seed)?.join(";"))))
        }
        Kind::Hosts => plain(|seed| Property::Agreement.check(seed)),
        Kind::Leaks => plain(|seed| Property::NoLeaks.check(seed)),
        Kind::Ill => plain(ill::check),
        Kind::Bytes => plain(bytes::check),
        Kind::Stored => check_each(seeds, |seed| {
            stored::check(seed).map(|[unit, program]| {
                format!(" damaged unit: {unit:?};damaged program: {program:?}")
            })
        }),
        Kind::Borrows => borrows::Batch::judge(seeds.clone())
            .map_err(|error| format!("rustc cannot judge the seeds {seeds:?}: {error}"))
            .and_then(|batch| check_each(seeds, |seed| Ok(format!(" {}", batch.check(seed)?)))),
        Kind::PrintBorrows => return print(seeds, borrows::program),
        Kind::PrintHosts => return print(seeds, |seed| Property::Agreement.program(seed)),
        Kind::PrintLeaks => return print(seeds, |seed| Property::NoLeaks.program(seed)),
        Kind::Print => return print(seeds, good::program),
    };
    outcome
        .inspect_err(|report| eprintln!("{report}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn check_files(kind: Kind, files: &[PathBuf]) -> ExitCode {
    let check = |file: &Path| {
        let text = fs::read_to_string(file).map_err(|error| error.to_string())?;
        match kind {
            Kind::Hosts => Property::Agreement.check_text(&text),
            Kind::Leaks => Property::NoLeaks.check_text(&text),
            _ => Err("only `hosts` and `leaks` check files".into()),
        }
    };
    let mut status = ExitCode::SUCCESS;
    for file in files {
        match check(file) {
            Ok(()) => println!("{} passed", file.display()),
            Err(report) => {
                eprintln!("{} failed\n{report}", file.display());
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}

fn print(seeds: Range<u64>, program: fn(u64) -> String) -> ExitCode {
    seeds.for_each(|seed| print!("{}", program(seed)));
    ExitCode::SUCCESS
}

fn check_each(
    seeds: Range<u64>,
    check: impl Fn(u64) -> Result<String, String>,
) -> Result<(), String> {
    let progress = watchdog();
    for seed in seeds {
        println!("{seed}{}", check(seed)?);
        let _ = progress.send(());
    }
    Ok(())
}

/// Ends the process if it hears nothing for too long.
fn watchdog() -> Sender<()> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        loop {
            match receiver.recv_timeout(PATIENCE) {
                Ok(()) => {}
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    eprintln!("still running after {} s", PATIENCE.as_secs());
                    process::exit(1);
                }
            }
        }
    });
    sender
}
