//! The worker behind `cargo xtask fuzz`. It checks a range of seeds in order, and writes `passed`
//! or `failed` on a line for each, so that if it dies the count of lines tells on which.

#![forbid(unsafe_code)]

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use clap::{Parser, ValueEnum};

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
    Good,
    /// Print the good programs instead
    Print,
}

fn main() {
    let Arguments { kind, first, end } = Arguments::parse();
    let check = match kind {
        Kind::Good => midspan_fuzz::good::check,
        Kind::Print => {
            return (first..end).for_each(|seed| print!("{}", midspan_fuzz::good::program(seed)));
        }
    };
    let (results, received) = mpsc::channel();
    let worker = std::thread::spawn(move || {
        (first..end).try_for_each(|seed| {
            let result = check(seed).inspect_err(|report| eprintln!("seed {seed}:\n{report}"));
            println!("{}", if result.is_ok() { "passed" } else { "failed" });
            results.send(())
        })
    });
    loop {
        match received.recv_timeout(PATIENCE) {
            Ok(()) => {}
            Err(RecvTimeoutError::Disconnected) => return drop(worker.join()),
            Err(RecvTimeoutError::Timeout) => {
                return eprintln!("still running after {} s", PATIENCE.as_secs());
            }
        }
    }
}
