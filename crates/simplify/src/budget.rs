//! How much each function of the source may grow.
//!
//! [`lineage`](crate::lineage) makes copying end. These limits keep it linear where it would end
//! late, as in a tower of functions that each call the next twice. They are local: what one
//! function spends takes nothing from any other, and does not depend on the size of the program.

use midspan_flambda::Code;

use crate::world::World;

/// A size: a base, and so many times the size of the function that gets it.
struct Allowance {
    base: usize,
    factor: usize,
    /// What the initialiser of a unit gets besides, for the functors that it applies.
    unit: usize,
}

const INLINING: Allowance = Allowance { base: 300, factor: 8, unit: 20_000 };
const COPYING: Allowance = Allowance { base: 1000, factor: 8, unit: 20_000 };
/// What a copy costs besides its body.
const OVERHEAD: usize = 16;

impl World<'_> {
    fn allowance(&mut self, code: Code, allowance: &Allowance) -> usize {
        let extra = if self.codes[code].unit.is_some() { allowance.unit } else { 0 };
        allowance.base + allowance.factor * self.source(code).size + extra
    }

    /// The size that may be inlined into `code`.
    pub(crate) fn inlining_fuel(&mut self, code: Code) -> usize {
        self.allowance(code, &INLINING)
    }

    /// Pays for a copy of `size` that `asker` wants, if there is room, and gives the function that
    /// paid. That function also pays for the copies that the copy wants.
    pub(crate) fn pay_for_copy(&mut self, asker: Code, size: usize) -> Option<Code> {
        let payer = self.codes[asker].payer;
        let spent = self.codes[payer].spent + size + OVERHEAD;
        (spent <= self.allowance(payer, &COPYING)).then(|| {
            self.codes[payer].spent = spent;
            payer
        })
    }
}
