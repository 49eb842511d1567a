//! The face of the engine.

use std::sync::Arc;

use midspan_base::Diagnostic;
use midspan_runtime::{Context, Heap, Hosts, Limits, Statistics, Unwind};

use crate::Module;
use crate::machine::Machine;

/// A heap, and the machine code that runs on it.
pub struct Native {
    /// Boxed, because the code holds its address.
    heap: Box<Heap>,
    machine: Machine,
}

impl Native {
    /// An engine that has no code yet.
    ///
    /// # Safety
    /// Nothing that it runs has undefined behaviour, or comes from bytes that were changed.
    pub unsafe fn new(hosts: Hosts, heap: Heap) -> Self {
        Self { heap: Box::new(heap), machine: Machine::new(hosts) }
    }

    /// Links `module` to the host functions and to the units that have already run here, or says
    /// why not. Then runs its units in order, and keeps the export of each one that ends normally.
    pub fn run(&mut self, module: &Arc<Module>) -> Result<Result<(), Unwind>, Diagnostic> {
        let units = self.machine.load(&mut self.heap, module)?;
        // SAFETY: the units were just linked to this heap, and the machine is idle.
        Ok(unsafe { units.run(&mut self.heap, &mut self.machine) })
    }

    /// Lends the engine's values and functions to `body`.
    pub fn enter<T>(&mut self, body: impl FnOnce(&mut Context<'_>) -> T) -> T {
        // SAFETY: the machine runs on this heap, and is idle.
        unsafe { Context::enter(&mut self.heap, &mut self.machine, body) }
    }

    /// Changes the limits.
    pub fn set_limits(&mut self, limits: Limits) {
        self.heap.limits = limits;
    }

    /// What has been allocated and collected.
    pub fn statistics(&self) -> Statistics {
        self.heap.statistics()
    }
}
