//! A short run of the ill-behaved programs and of the damaged texts.

// This lets shared functions, and not only the tests, use `unwrap`.
#![cfg(test)]

use midspan_fuzz::bytes::{Format, Verdict};
use midspan_fuzz::ill::{self, Fate};

const SEEDS: u64 = 500;

/// Checks every seed, and gives the percentage that had each outcome.
fn shares<T: PartialEq>(check: impl Fn(u64) -> Result<T, String>) -> impl Fn(T) -> u64 {
    let run = |seed| check(seed).unwrap_or_else(|problem| panic!("seed {seed}: {problem}"));
    let outcomes: Vec<T> = (0..SEEDS).map(run).collect();
    move |wanted| outcomes.iter().filter(|&it| *it == wanted).count() as u64 * 100 / SEEDS
}

#[test]
fn ill_behaved_programs_run_and_harm_nothing() {
    let share = shares(ill::fate);
    for (fate, least) in [(Fate::Faulted, 25), (Fate::Finished, 20), (Fate::Limited, 2)] {
        assert!(share(fate) >= least, "only {}% {fate:?}", share(fate));
    }
    assert!(share(Fate::Refused) <= 5, "{}% never ran", share(Fate::Refused));
}

#[test]
fn damaged_texts_are_compiled_or_refused_with_a_place() {
    for format in Format::ALL {
        let accepted = shares(|seed| format.check(seed))(Verdict::Accepted);
        assert!((3..50).contains(&accepted), "{accepted}% of {format:?} were accepted");
    }
}

#[test]
fn stored_files_read_back_and_damaged_ones_harm_nothing() {
    use midspan_fuzz::stored::{Fate::Refused, check};
    let both_refused = shares(check)([Refused, Refused]);
    assert!((20..90).contains(&both_refused), "{both_refused}% were refused twice");
}
