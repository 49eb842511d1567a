//! Running programs.

use std::any::Any;
use std::fmt;

use midspan_base::{Diagnostic, Sources};
use midspan_heap::{Heap, Settings};
use midspan_host::{Context, FromValue, Hosts, Limits, Statistics, Unwind};
#[cfg(feature = "native")]
use midspan_native::Native;
use midspan_vm::{Observer, Vm};

use crate::Program;

/// A heap and one engine. It is cheap to make, takes memory as it needs it, and shares nothing
/// with any other.
pub struct Runtime {
    /// As a trait object, so that a binary holds only the engines that it makes.
    engine: Box<dyn Engine>,
}

/// A heap with an engine of any sort.
trait Engine {
    fn enter(&mut self, body: &mut dyn FnMut(&mut Context<'_>));
    fn set_limits(&mut self, limits: Limits);
    fn statistics(&self) -> Statistics;
    /// The engine itself, for its own settings.
    fn inner(&mut self) -> &mut dyn Any;
}

impl<E: midspan_exec::Engine + 'static> Engine for midspan_exec::Runtime<E> {
    fn enter(&mut self, body: &mut dyn FnMut(&mut Context<'_>)) {
        self.enter(body);
    }

    fn set_limits(&mut self, limits: Limits) {
        self.set_limits(limits);
    }

    fn statistics(&self) -> Statistics {
        self.statistics()
    }

    fn inner(&mut self) -> &mut dyn Any {
        self.engine()
    }
}

/// Settings for a [`Runtime`].
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct RuntimeOptions {
    limits: Limits,
    collector: Settings,
}

/// Why [`Runtime::run`] did not run a program to its end. It is `Send` and `Sync`, so `?` can
/// give it to `anyhow`. [`Runtime::render`] adds an excerpt of the source to what it displays.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// A host function or an imported unit is missing, or the program is for another engine.
    /// Nothing has run.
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
        Self { collector: Settings { stress: gc_stress, ..self.collector }, ..self }
    }

    /// Sets whether to spread each major collection over many short pauses. The program then runs a
    /// little slower in all, but is never stopped for a time that grows with the heap.
    pub fn short_pauses(self, short_pauses: bool) -> Self {
        Self { collector: Settings { short_pauses, ..self.collector }, ..self }
    }

    fn start(self, engine: impl midspan_exec::Engine + 'static, hosts: Hosts) -> Runtime {
        Runtime {
            engine: Box::new(midspan_exec::Runtime::new(
                engine,
                hosts,
                Heap::new(self.limits, self.collector),
            )),
        }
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
        options.start(Vm::checked(), hosts)
    }

    /// The same VM without its checks, and with every local object in its region. It [allows C](Hosts::allow_c).
    ///
    /// # Safety
    /// No program that it runs has undefined behaviour, as the front-end's type checker ensures.
    ///
    /// A host function cannot break that promise by keeping a local value, or by a result of another
    /// layout than the call declares. But what a program assumes of a value beyond its layout, such
    /// as that it is a pair, is part of the promise, whether the value is a host function's result,
    /// an argument of [`Context::call_with`], or something that Rust has changed.
    #[allow(unsafe_code)]
    pub unsafe fn unchecked(mut hosts: Hosts, options: RuntimeOptions) -> Self {
        // SAFETY: a wrong use of C is undefined behaviour.
        unsafe { hosts.allow_c() };
        // SAFETY: the caller makes the same promise.
        options.start(unsafe { Vm::unchecked() }, hosts)
    }

    /// The engine for programs compiled to [`Target::Native`](crate::Target::Native). Under a limit
    /// on fuel, a program that is not [metered](crate::Options::metered) ends in a fault at once.
    ///
    /// # Safety
    /// As for [`Runtime::unchecked`].
    #[cfg(feature = "native")]
    #[allow(unsafe_code)]
    pub unsafe fn native(mut hosts: Hosts, options: RuntimeOptions) -> Self {
        // SAFETY: a wrong use of C is undefined behaviour.
        unsafe { hosts.allow_c() };
        // SAFETY: the caller makes the same promise.
        options.start(unsafe { Native::unchecked() }, hosts)
    }

    /// The engine for programs compiled to [`Target::CheckedNative`](crate::Target::CheckedNative), and
    /// for no others. As on the checked VM, no program can corrupt memory. It counts fuel as
    /// [`Runtime::native`] does.
    #[cfg(feature = "native")]
    pub fn checked_native(hosts: Hosts, options: RuntimeOptions) -> Self {
        options.start(Native::checked(), hosts)
    }

    /// Links `program` and runs its units in order. [`Context::export`] then gives their values.
    ///
    /// A unit replaces the export of any earlier one of its name. Values, code and constants that
    /// nothing can reach any more are collected.
    pub fn run(&mut self, program: &Program) -> Result<(), RunError> {
        self.enter(|cx| program.run_in(cx))
    }

    /// The value that `unit` exported, as a Rust type.
    pub fn export<T: FromValue>(&mut self, unit: &str) -> Result<T, Unwind> {
        self.enter(|cx| cx.read(cx.export(unit)?))
    }

    /// Drops the export of `unit`, as [`Context::forget`] does.
    pub fn forget(&mut self, unit: &str) -> bool {
        self.enter(|cx| cx.forget(unit))
    }

    /// Lends the runtime's values and functions to `body`.
    pub fn enter<T>(&mut self, body: impl FnOnce(&mut Context<'_>) -> T) -> T {
        let (mut body, mut result) = (Some(body), None);
        self.engine.enter(&mut |cx| result = body.take().map(|body| body(cx)));
        result.expect("the engine calls it once")
    }

    /// `error` as people read it, with an excerpt of the source. An exception shows its value, and
    /// it and a fault show their backtraces.
    pub fn render(&mut self, error: &RunError, sources: &Sources) -> String {
        match error {
            RunError::Link(diagnostic) => diagnostic.render(sources),
            RunError::Unwind(Unwind::Raise(exception)) => self.enter(|cx| {
                // The exception's own text of a long value is cut short.
                let Ok(value) = cx.load(exception.value()) else {
                    return exception.render(sources);
                };
                let message = format!("uncaught exception {}", cx.get(value));
                exception.backtrace().render(message, sources)
            }),
            RunError::Unwind(Unwind::Fault(fault)) => fault.render(sources),
            RunError::Unwind(other) => other.to_string(),
        }
    }

    /// Changes the limits, and fills up the fuel.
    pub fn set_limits(&mut self, limits: Limits) {
        self.engine.set_limits(limits);
    }

    /// Replaces the observer, and gives back the old one. Native code cannot be observed, so a
    /// native runtime gives back `observer` itself.
    pub fn set_observer(
        &mut self,
        observer: Option<Box<dyn Observer>>,
    ) -> Option<Box<dyn Observer>> {
        match self.engine.inner().downcast_mut::<Vm>() {
            Some(vm) => std::mem::replace(vm.observer(), observer),
            None => observer,
        }
    }

    /// From now on, adds the names of the native code that it loads to `/tmp/perf-PID.map`, where the
    /// profiler `perf` looks for them. A VM has no such code.
    #[cfg(feature = "native")]
    pub fn write_perf_map(&mut self) -> std::io::Result<()> {
        self.engine.inner().downcast_mut().map_or(Ok(()), Native::write_perf_map)
    }

    /// What has been allocated and collected.
    pub fn statistics(&self) -> Statistics {
        self.engine.statistics()
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").field("statistics", &self.statistics()).finish_non_exhaustive()
    }
}
