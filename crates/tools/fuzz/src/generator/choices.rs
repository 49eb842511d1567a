//! The source of every random decision.
//!
//! Each part of a program draws from its own random stream, and is controlled by one flag in a
//! vector. Clearing the flag replaces that part by the simplest possible code, and leaves the rest
//! of the program nearly unchanged. That is how a failing program is shrunk.

use fastrand::Rng;

pub(crate) struct Choices<'a> {
    rng: Rng,
    kept: &'a [bool],
}

impl<'a> Choices<'a> {
    /// The choices of `seed`, less the parts whose flags in `kept` are clear. `kept` is not empty.
    pub(crate) fn new(seed: u64, kept: &'a [bool]) -> Self {
        Self { rng: Rng::with_seed(seed), kept }
    }

    /// The choices of a new part, and whether it is kept.
    pub(super) fn fork(&mut self) -> (Self, bool) {
        let seed = self.bits();
        (Self::new(seed, self.kept), self.kept[(seed % self.kept.len() as u64) as usize])
    }

    pub(super) fn bits(&mut self) -> u64 {
        self.rng.u64(..)
    }

    pub(super) fn below(&mut self, bound: u32) -> u32 {
        self.rng.u32(..bound)
    }

    pub(super) fn one_in(&mut self, cases: u32) -> bool {
        self.below(cases) == 0
    }

    pub(super) fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u32) as usize].clone()
    }

    pub(super) fn weighted<T: Copy>(&mut self, options: &[(u32, T)]) -> T {
        let mut rest = self.below(options.iter().map(|(weight, _)| weight).sum());
        for &(weight, option) in options {
            match rest.checked_sub(weight) {
                Some(less) => rest = less,
                None => return option,
            }
        }
        unreachable!("the draw is below the sum of the weights")
    }

    /// Chooses one of `candidates`, which come oldest first, each with a random key. Newer
    /// candidates are favoured. The choice seldom changes when shrinking removes other candidates.
    pub(super) fn among<T>(&mut self, candidates: impl Iterator<Item = (u64, T)>) -> Option<T> {
        let (salt, window) = (self.bits(), self.pick(&[3, 8, usize::MAX]));
        let newest = candidates.collect::<Vec<_>>().into_iter().rev().take(window);
        newest.max_by_key(|(key, _)| Rng::with_seed(key ^ salt).u64(..)).map(|(_, found)| found)
    }
}
