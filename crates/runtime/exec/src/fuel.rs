//! The count of the steps that a runtime may still take.

use midspan_heap::{FaultKind, Heap, Limit};

use crate::{Core, Engine};

/// How far past the end of its fuel a metered program may go where it cannot be paused.
const OVERDRAFT: i64 = 1 << 16;

/// The fault of having no fuel left.
pub fn out_of_fuel(heap: &Heap) -> FaultKind {
    FaultKind::Limit(Limit::Fuel(heap.limits.fuel.unwrap_or(u64::MAX)))
}

impl<E: Engine> Core<E> {
    pub(crate) fn refuel(&mut self, heap: &Heap) {
        self.fuel = heap.limits.fuel.and_then(|fuel| fuel.try_into().ok()).unwrap_or(i64::MAX);
    }

    /// Whether there is a limit on fuel, and some code that has run here takes no steps of its own.
    pub fn must_count_instructions(&self, heap: &Heap) -> bool {
        heap.limits.fuel.is_some() && !self.is_metered
    }

    /// Takes a step, if there is fuel for it.
    #[inline(always)]
    pub fn step(&mut self) -> bool {
        let has_fuel = self.fuel > 0;
        self.fuel -= i64::from(has_fuel);
        has_fuel
    }

    /// Counts an application of something that is no function. A chain of those may have no end,
    /// and never reach a step.
    pub(crate) fn count_detour(&mut self, heap: &Heap) -> Result<(), FaultKind> {
        self.fuel -= i64::from(self.is_metered);
        if self.fuel < -OVERDRAFT { Err(out_of_fuel(heap)) } else { Ok(()) }
    }
}
