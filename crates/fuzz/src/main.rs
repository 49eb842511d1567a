//! The worker behind `cargo xtask fuzz`. It checks seeds in order until one fails, and prints each
//! that passes, so that even if it dies its output tells on which. How it passed may follow a seed.

#![forbid(unsafe_code)]

use std::ops::Range;
use std::process::{self, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use midspan_fuzz::{borrows, bytes, good, ill};

/// How long one seed may take, shrinking included.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Parser)]
struct Arguments {
    kind: Kind,
    /// The first seed
    first: u64,
    /// The seed after the last
    end: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Well-behaved programs
    Good,
    /// The same programs, as native code alone
    Native,
    /// Ill-behaved programs
    Ill,
    /// Damaged text
    Bytes,
    /// Rust programs that borrow, beside rustc
    Borrows,
    /// Print the Rust programs, and check nothing
    PrintBorrows,
    /// Print the well-behaved programs, and check nothing
    Print,
}

fn main() -> ExitCode {
    let Arguments { kind, first, end } = Arguments::parse();
    let seeds = first..end;
    let plain = |check: fn(u64) -> Result<(), String>| {
        check_each(first..end, |seed| check(seed).map(|()| String::new()))
    };
    let outcome = match kind {
        Kind::Good => plain(good::check),
        Kind::Native => plain(good::check_native),
        Kind::Ill => plain(ill::check),
        Kind::Bytes => plain(bytes::check),
        Kind::Borrows => borrows::Batch::judge(seeds.clone())
            .map_err(|error| format!("rustc cannot judge the seeds {seeds:?}: {error}"))
            .and_then(|batch| check_each(seeds, |seed| Ok(format!(" {}", batch.check(seed)?)))),
        Kind::PrintBorrows => return print(seeds, borrows::program),
        Kind::Print => return print(seeds, good::program),
    };
    outcome
        .inspect_err(|report| eprintln!("{report}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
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
