//! How much each function of the source may grow.
//!
//! [`lineage`](super::lineage) guarantees that copying ends, but not that it ends soon. In a tower
//! of functions that each call the next twice, the copies would double at each level. These budgets
//! keep the growth linear. Each budget belongs to one function, and does not depend on the size of
//! the program.

use midspan_flambda::Code;

use super::World;

/// A budget of `base` plus `factor` times the size of the function.
struct Allowance {
    base: usize,
    factor: usize,
}

const INLINING: Allowance = Allowance { base: 300, factor: 4 };
/// For each later time that a function is simplified.
const INLINING_AGAIN: Allowance = Allowance { base: 300, factor: 1 };
const COPYING: Allowance = Allowance { base: 500, factor: 4 };
/// Both budgets of a unit's initialiser. The base is large because it applies functors, and the
/// factor is small because it runs only once.
const TOP_LEVEL: Allowance = Allowance { base: 20_000, factor: 1 };
/// What a copy costs besides its body.
const OVERHEAD: usize = 16;
/// The size of all the copies of one function.
const MAX_COPIED: usize = 4000;

/// What one function has used of its limits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Account {
    /// The size of the copies that it has paid for.
    paid: usize,
    /// The size of the copies of it.
    copied: usize,
}

impl World<'_> {
    fn allowance(&mut self, code: Code, usual: &Allowance) -> usize {
        let allowance = if self.codes[code].unit.is_some() { &TOP_LEVEL } else { usual };
        allowance.base + allowance.factor * self.source_size(code)
    }

    /// The size that may be inlined into `code`.
    pub(crate) fn inlining_fuel(&mut self, code: Code) -> usize {
        match self.revisit {
            Some(_) => INLINING_AGAIN.base + INLINING_AGAIN.factor * self.source_size(code),
            None => self.allowance(code, &INLINING),
        }
    }

    /// Charges a copy of `original`, of this `size`, to a budget. Returns the function that paid,
    /// which is `asker` or the function that paid for `asker`. Returns `None` if a budget is spent.
    pub(crate) fn pay_for_copy(
        &mut self,
        original: Code,
        size: usize,
        asker: Code,
    ) -> Option<Code> {
        let (payer, original) = (self.codes[asker].payer, self.codes[original].source);
        let paid = self.codes[payer].account.paid + size + OVERHEAD;
        let is_spent = self.codes[original].account.copied > MAX_COPIED;
        (!is_spent && paid <= self.allowance(payer, &COPYING)).then(|| {
            self.codes[payer].account.paid = paid;
            self.codes[original].account.copied += size;
            payer
        })
    }
}
