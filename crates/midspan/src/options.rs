//! How to compile.

/// How hard to optimise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Not at all.
    O0,
    /// Fully.
    #[default]
    O2,
}

/// The sort of code to generate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Bytecode, for either VM.
    #[default]
    Bytecode,
    /// Machine code, for [`Runtime::native`](crate::Runtime::native) or an
    /// [executable](crate::Program::write_executable). It is refused except on Linux, on x86-64 or aarch64.
    #[cfg(feature = "native")]
    Native,
    /// Machine code that tests each value as the checked VM does, for
    /// [`Runtime::checked_native`](crate::Runtime::checked_native). It runs wherever `Native` code does, too.
    #[cfg(feature = "native")]
    CheckedNative,
}

/// Settings for a [`Compiler`](crate::Compiler).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(crate) level: Level,
    pub(crate) target: Target,
    pub(crate) verify: bool,
    pub(crate) stack_allocation: bool,
    pub(crate) open: bool,
    pub(crate) metered: bool,
    pub(crate) report: bool,
    pub(crate) this_processor: bool,
    pub(crate) low_thresholds: bool,
    #[cfg(feature = "storage")]
    pub(crate) separate: bool,
}

impl Options {
    /// An optimised, closed compilation to bytecode, with stack allocation.
    pub fn new() -> Self {
        Self {
            level: Level::O2,
            target: Target::Bytecode,
            verify: false,
            stack_allocation: true,
            open: false,
            metered: false,
            report: false,
            this_processor: false,
            low_thresholds: false,
            #[cfg(feature = "storage")]
            separate: false,
        }
    }

    #[cfg(feature = "native")]
    pub(crate) fn native(self) -> midspan_native::Settings {
        let Self { verify, this_processor, .. } = self;
        let (quick, checked) = (self.level == Level::O0, self.target == Target::CheckedNative);
        midspan_native::Settings { verify, quick, this_processor, checked }
    }

    /// Sets how hard to optimise.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Sets the sort of code to generate.
    pub fn target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Sets whether native code may use every instruction that this machine's processor has. Such a
    /// program cannot be written as an executable, which must run on any.
    pub fn this_processor(self, this_processor: bool) -> Self {
        Self { this_processor, ..self }
    }

    /// Sets whether to validate the IR after every pass, and not only before code is generated.
    pub fn verify(self, verify: bool) -> Self {
        Self { verify, ..self }
    }

    /// Sets whether to record the optimiser's [decisions](crate::Compiler::decisions).
    pub fn report(self, report: bool) -> Self {
        Self { report, ..self }
    }

    /// Sets whether regions exist. Without them, local objects go to the heap, and the optimiser
    /// infers none.
    pub fn stack_allocation(self, stack_allocation: bool) -> Self {
        Self { stack_allocation, ..self }
    }

    /// Sets whether the program spends a step of fuel at each call and each round of a loop. Such a
    /// program can run under a limit on fuel as native code, and can be
    /// [paused](crate::host::Progress::Paused) when the fuel runs out.
    pub fn metered(self, metered: bool) -> Self {
        Self { metered, ..self }
    }

    /// For Midspan's own tests: gives small programs the representations of very large ones.
    #[doc(hidden)]
    pub fn low_thresholds(self, low_thresholds: bool) -> Self {
        Self { low_thresholds, ..self }
    }

    /// Sets whether each unit is optimised alone, as it is added, with the [summaries](crate::storage) of the
    /// units that it imports. The program is slower, but a [cache](crate::Compiler::cache) can spare the
    /// work for each unit that has not changed.
    #[cfg(feature = "storage")]
    pub fn separate(self, separate: bool) -> Self {
        Self { separate, ..self }
    }

    /// Sets whether the compilation is open.
    ///
    /// A closed compilation is a whole program, and imports only its own units. An open compilation
    /// may import units that ran earlier in the same runtime, and keeps every export for later
    /// units.
    pub fn open(self, open: bool) -> Self {
        Self { open, ..self }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}
