//! How much a running program may use.

/// The resources of one runtime. Past any of them the run ends in a fault that names it.
///
/// ```
/// let mut limits = midspan::Limits::default();
/// limits.fuel = Some(1_000_000);
/// let options = midspan::RuntimeOptions::new().limits(limits);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes of live data on the heap, and likewise in regions. With
    /// `usize::MAX`, the heap grows until the system gives no more.
    pub heap: usize,
    /// Bytes of call stack.
    pub stack: usize,
    /// How deep host functions that call back into the program may nest.
    pub callbacks: usize,
    /// The steps that the program may take, if they are counted. On the VM a step is an
    /// instruction. Native code counts steps only if it is metered.
    pub fuel: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { heap: 1 << 30, stack: 1 << 30, callbacks: 1000, fuel: None }
    }
}
