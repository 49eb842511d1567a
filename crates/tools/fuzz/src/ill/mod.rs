//! Ill-behaved programs: good ones, mutated in ways that the checker and the validator cannot see.
//!
//! Such a program may compute anything or fault. But compiling it never fails or panics, the
//! checked engines keep their heaps whole and can be used again, and the result depends neither on the
//! engine nor on when the collector runs. A mutant in which the evaluator finds no undefined behaviour is a good
//! program, on which the engines must agree.

mod choices;
mod evaluate;
mod flambda;
mod lambda;
mod run;

use fastrand::Rng;

use crate::source::{Ir, Source, guarded};

/// How many changes are drawn for one mutant before it settles for those that were accepted.
const ATTEMPTS: usize = 30;

/// How far a mutant got on the checked VM, unoptimised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// Every change was refused, or the mutant does not link.
    Refused,
    /// It gave a value, raised an exception or exited.
    Finished,
    /// It ran out of fuel, heap or stack.
    Limited,
    /// A check of the VM stopped it.
    Faulted,
}

/// Tests the mutant that `seed` stands for. An error says what went wrong, and shows the mutant.
///
/// ```
/// assert_eq!(midspan_fuzz::ill::check(1), Ok(()));
/// ```
pub fn check(seed: u64) -> Result<(), String> {
    fate(seed).map(drop)
}

/// Like [`check`], and says how far the mutant got.
pub fn fate(seed: u64) -> Result<Fate, String> {
    let Some(mutant) = guarded(|| mutant(&mut Rng::with_seed(seed)))? else {
        return Ok(Fate::Refused);
    };
    guarded(|| evaluate::check(&mutant).and_then(|()| run::check(&mutant)))
        .map_err(|problem| format!("{problem}\n{}", mutant.text()))
}

fn mutant(rng: &mut Rng) -> Result<Option<Source>, String> {
    let ir = if rng.bool() { Ir::Lambda } else { Ir::Flambda };
    let good = Source::good(rng, ir)?;
    let refused = |error| good.render(&error);
    let text = match ir {
        Ir::Lambda => evolve(rng, good.printed().map_err(refused)?, |rng, text| {
            let new = Source::new(ir, lambda::mutate(rng, text)?).printed().ok()?;
            (new != *text).then_some(new)
        }),
        Ir::Flambda => evolve(rng, good.program().map_err(refused)?, |rng, program| {
            let mut new = program.clone();
            flambda::mutate(rng, &mut new)?;
            midspan_flambda::validate(&new).is_ok().then_some(new)
        })
        .map(|program| program.to_string()),
    };
    Ok(text.map(|text| Source::new(ir, text)))
}

/// `original` after a few changes, each of which `change` accepted. `None` if it accepted none.
fn evolve<T>(rng: &mut Rng, original: T, change: impl Fn(&mut Rng, &T) -> Option<T>) -> Option<T> {
    let (mut current, mut wanted) = (None, rng.u8(1..6));
    for _ in 0..ATTEMPTS {
        if let Some(new) = change(rng, current.as_ref().unwrap_or(&original)) {
            (current, wanted) = (Some(new), wanted - 1);
        }
        if wanted == 0 {
            break;
        }
    }
    current
}
