//! The worker behind `cargo xtask fuzz`. It checks seeds in order until one fails, and prints each
//! that passes, so that even if it dies its output tells on which.

#![forbid(unsafe_code)]

use std::process::{self, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use midspan_fuzz::{bytes, good, ill};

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
    /// Print the well-behaved programs, and check nothing
    Print,
}

fn main() -> ExitCode {
    let Arguments { kind, first, end } = Arguments::parse();
    let check = match kind {
        Kind::Good => good::check,
        Kind::Native => good::check_native,
        Kind::Ill => ill::check,
        Kind::Bytes => bytes::check,
        Kind::Print => {
            (first..end).for_each(|seed| print!("{}", good::program(seed)));
            return ExitCode::SUCCESS;
        }
    };
    let progress = watchdog();
    for seed in first..end {
        if let Err(report) = check(seed) {
            eprintln!("{report}");
            return ExitCode::FAILURE;
        }
        println!("{seed}");
        let _ = progress.send(());
    }
    ExitCode::SUCCESS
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
