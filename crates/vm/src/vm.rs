//! The safe face of a VM.

use std::sync::Arc;

use midspan_base::Diagnostic;
use midspan_runtime::{Context, Heap, Hosts, Initialiser, Limits, Statistics, Unwind};

use crate::bytecode::Pc;
use crate::machine::{Machine, Mode};
use crate::{Module, Observer};

/// A heap, and a machine that runs bytecode on it.
pub struct Vm {
    heap: Heap,
    machine: Machine,
}

/// A module that is linked into a VM, and whose units have yet to run.
#[must_use]
pub struct Loaded<'a> {
    vm: &'a mut Vm,
    units: Vec<Initialiser>,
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

    /// Links `module` to the host functions and to the units that have already run here.
    pub fn load(&mut self, module: &Arc<Module>) -> Result<Loaded<'_>, Diagnostic> {
        let units = self.machine.load(&mut self.heap, module)?;
        Ok(Loaded { vm: self, units })
    }

    /// Lends the VM's values and functions to `body`.
    pub fn enter<T>(&mut self, body: impl FnOnce(&mut Context<'_>) -> T) -> T {
        // SAFETY: the machine runs on this heap, and is idle.
        body(&mut unsafe { Context::new(&mut self.heap, &mut self.machine) })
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

impl Loaded<'_> {
    /// Runs the units in order, and keeps the export of each one that ends normally.
    pub fn run(self) -> Result<(), Unwind> {
        let Vm { heap, machine } = self.vm;
        // SAFETY: the units were linked to this heap, the machine is idle, and an initialiser takes
        // nothing and gives a value.
        self.units.into_iter().try_for_each(|unit| unsafe {
            unit.run(heap, |heap, entry| machine.activate(heap, Pc::from_word(entry), &[]))
        })
    }
}
