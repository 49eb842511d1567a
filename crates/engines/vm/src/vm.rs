//! The safe face of a VM.

use std::sync::Arc;

use midspan_base::Diagnostic;
use midspan_runtime::{Context, Heap, Hosts, Limits, Statistics, Unwind};

use crate::machine::{Machine, Mode};
use crate::{Module, Observer};

/// A heap, and a machine that runs bytecode on it.
pub struct Vm {
    heap: Heap,
    machine: Machine,
}

impl Vm {
    /// A VM on which undefined behaviour is a fault, or at worst a wrong result.
    pub fn checked(hosts: Hosts, heap: Heap) -> Self {
        Self { heap, machine: Machine::new(hosts, Mode::Checked) }
    }

    /// A VM that trusts its programs.
    ///
    /// # Safety
    /// Nothing that it runs has undefined behaviour.
    pub unsafe fn unchecked(hosts: Hosts, heap: Heap) -> Self {
        Self { heap, machine: Machine::new(hosts, Mode::Unchecked) }
    }

    /// Links `module` to the host functions and to the units that have already run here, or says
    /// why not. Then runs its units in order, and keeps the export of each one that ends normally.
    pub fn run(&mut self, module: &Arc<Module>) -> Result<Result<(), Unwind>, Diagnostic> {
        let units = self.machine.load(&self.heap, module)?;
        // SAFETY: the units were just linked to this heap, and the machine is idle.
        Ok(unsafe { units.run(&mut self.heap, &mut self.machine) })
    }

    /// Lends the VM's values and functions to `body`.
    pub fn enter<T>(&mut self, body: impl FnOnce(&mut Context<'_>) -> T) -> T {
        // SAFETY: the machine runs on this heap, and is idle.
        unsafe { Context::enter(&mut self.heap, &mut self.machine, body) }
    }

    /// Changes the limits, and fills up the fuel.
    pub fn set_limits(&mut self, limits: Limits) {
        if limits.stack < self.heap.limits.stack {
            self.machine.shrink_stack();
        }
        self.heap.limits = limits;
        self.machine.watch.steps = 0;
    }

    /// Replaces the observer, and gives back the old one.
    pub fn set_observer(
        &mut self,
        observer: Option<Box<dyn Observer>>,
    ) -> Option<Box<dyn Observer>> {
        std::mem::replace(&mut self.machine.watch.observer, observer)
    }

    /// What has been allocated and collected.
    pub fn statistics(&self) -> Statistics {
        self.heap.statistics()
    }
}
