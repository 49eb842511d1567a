//! Running programs.

use midspan_base::Diagnostic;
use midspan_runtime::{Context, Heap, Hosts, Limits, Statistics, Unwind};
use midspan_vm::{Observer, Vm};

use crate::Program;
use crate::imports::unresolved;

/// A heap and one engine. It is cheap to make, takes memory as it needs it, and shares nothing
/// with any other.
pub struct Runtime {
    vm: Vm,
}

/// Settings for a [`Runtime`].
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct RuntimeOptions {
    limits: Limits,
    gc_stress: bool,
}

/// Why [`Runtime::run`] did not run a program to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// A host function or an imported unit is missing. Nothing has run.
    #[error(transparent)]
    Link(#[from] Diagnostic),
    /// An exception, a fault or an exit. The units before the one that was running are kept.
    #[error(transparent)]
    Unwind(#[from] Unwind),
}

impl RuntimeOptions {
    /// The default limits, and no stress.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what programs may use.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets whether to collect at every allocation (less often as the heap grows) and poison what
    /// is freed. It is for finding bugs.
    pub fn gc_stress(self, gc_stress: bool) -> Self {
        Self { gc_stress, ..self }
    }

    fn heap(self) -> Heap {
        Heap::new(self.limits, self.gc_stress)
    }
}

impl Runtime {
    /// A checked VM with the default options.
    pub fn new(hosts: Hosts) -> Self {
        Self::checked(hosts, RuntimeOptions::new())
    }

    /// A checked VM: no program can corrupt memory, and an operation on the wrong sort of value is
    /// a fault.
    pub fn checked(hosts: Hosts, options: RuntimeOptions) -> Self {
        Self { vm: Vm::checked(hosts, options.heap()) }
    }

    /// The same VM without its checks, and with local objects in real regions.
    ///
    /// # Safety
    /// No program that it runs has undefined behaviour, as the front-end's type checker ensures.
    /// That includes the arguments that [`Context::call_with`] gives to its functions.
    #[allow(unsafe_code)]
    pub unsafe fn unchecked(hosts: Hosts, options: RuntimeOptions) -> Self {
        // SAFETY: the caller makes the same promise.
        Self { vm: unsafe { Vm::unchecked(hosts, options.heap()) } }
    }

    /// Links `program` and runs its units in order. [`Context::export`] then gives their values.
    pub fn run(&mut self, program: &Program) -> Result<(), RunError> {
        if let Some(import) =
            program.imports.iter().find(|(unit, _)| self.vm.enter(|cx| cx.export(unit).is_err()))
        {
            return Err(unresolved(import).into());
        }
        Ok(self.vm.load(&program.module)?.run()?)
    }

    /// Lends the runtime's values and functions to `body`.
    pub fn enter<T>(&mut self, body: impl FnOnce(&mut Context<'_>) -> T) -> T {
        self.vm.enter(body)
    }

    /// Changes the limits, and fills up the fuel.
    pub fn set_limits(&mut self, limits: Limits) {
        self.vm.set_limits(limits);
    }

    /// Replaces the observer, and gives back the old one.
    pub fn set_observer(
        &mut self,
        observer: Option<Box<dyn Observer>>,
    ) -> Option<Box<dyn Observer>> {
        self.vm.set_observer(observer)
    }

    /// What has been allocated and collected.
    pub fn statistics(&self) -> Statistics {
        self.vm.statistics()
    }
}
