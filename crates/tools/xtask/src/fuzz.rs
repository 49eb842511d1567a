//! Long runs of the generators in `midspan-fuzz`.
//!
//! Seeds go in batches to worker processes, so that a signal costs one seed and not the run.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::num::NonZero;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result};
use clap::Args;

use crate::process;

const BATCH: u64 = 200;
/// One bug fails many seeds, and each is slow to shrink.
const MOST_FAILURES: u64 = 10;

#[derive(Args)]
pub(crate) struct Options {
    /// Well-behaved programs, the same as native code alone or at -O2 alone, ones with many effect handlers,
    /// ones that call heap host functions,
    /// ones that look for leaks, ill-behaved ones, damaged text, stored files, or Rust programs that borrow
    #[arg(default_value = "good", value_parser = ["good", "native", "optimised", "effects", "hosts", "leaks", "ill", "bytes", "stored", "borrows"])]
    kind: String,
    /// How many seeds to check
    #[arg(long, default_value_t = 10_000)]
    count: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Debug, Default)]
struct Tally {
    passed: u64,
    failed: u64,
    /// The seeds that passed in each way that a worker has named.
    ways: BTreeMap<String, Vec<u64>>,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        for (way, seeds) in other.ways {
            self.ways.entry(way).or_default().extend(seeds);
        }
    }
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    let end = options.seed.checked_add(options.count).context("the seeds pass 64 bits")?;
    let worker = process::build("midspan-fuzz")?;
    let state = Mutex::new((options.seed..end, Tally::default()));
    // Adds the results of one batch, and takes the next.
    let exchange = |done: Tally| {
        let (left, total) = &mut *state.lock().expect("no thread panics");
        total.add(done);
        if std::io::stderr().is_terminal() {
            eprint!("{} of {}\r", total.passed + total.failed, options.count);
        }
        let batch = left.start..left.start.saturating_add(BATCH).min(left.end);
        left.start = batch.end;
        (!batch.is_empty() && total.failed < MOST_FAILURES).then_some(batch)
    };
    let work = || {
        let mut done = Tally::default();
        while let Some(seeds) = exchange(done) {
            done = check(|seeds| command(&worker, &options.kind, seeds), seeds)?;
        }
        anyhow::Ok(())
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
    })?;
    let (_, Tally { passed, failed, ways }) = state.into_inner()?;
    for (way, mut seeds) in ways {
        seeds.sort_unstable();
        let (count, first) = (seeds.len(), &seeds[..seeds.len().min(3)]);
        let share = 100.0 * count as f64 / passed as f64;
        println!("{count:6} {share:5.1}%  {way}, such as {first:?}");
    }
    println!("fuzz: {passed} passed, {failed} failed");
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn command(worker: &Path, kind: &str, seeds: &Range<u64>) -> Command {
    let mut command = Command::new(worker);
    // There is a worker for each core already.
    command.env("RAYON_NUM_THREADS", "1");
    command.arg(kind).args([seeds.start, seeds.end].map(|seed| seed.to_string()));
    command
}

/// Checks `seeds`. A worker stops at the first that fails, and a new one starts after it.
fn check(worker: impl Fn(&Range<u64>) -> Command, mut seeds: Range<u64>) -> Result<Tally> {
    let mut tally = Tally::default();
    while !seeds.is_empty() && tally.failed < MOST_FAILURES {
        let finished = process::run_within(&mut worker(&seeds), None)?;
        for (line, seed) in String::from_utf8_lossy(&finished.stdout).lines().zip(&mut seeds) {
            tally.passed += 1;
            for way in line.split_once(' ').into_iter().flat_map(|(_, it)| it.split_terminator(';'))
            {
                tally.ways.entry(way.into()).or_default().push(seed);
            }
        }
        if let Some(seed) = seeds.next() {
            tally.failed += 1;
            let mut stderr = std::io::stderr().lock();
            writeln!(stderr, "seed {seed} failed ({})", finished.status)?;
            stderr.write_all(&finished.stderr)?;
        }
    }
    Ok(tally)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_signal_costs_one_seed() {
        let worker = |Range { start, end }: &Range<u64>| {
            let mut command = Command::new("sh");
            command.arg("-c").arg(format!(
                "n={start}; while [ $n -lt {end} ]; do [ $n = 3 ] && kill $$; echo $n fine; n=$((n+1)); done"
            ));
            command
        };
        let tally = check(worker, 1..8).unwrap();
        assert_eq!((tally.passed, tally.failed), (6, 1));
        assert_eq!(tally.ways["fine"], [1, 2, 4, 5, 6, 7]);
    }
}
