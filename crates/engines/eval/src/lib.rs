//! Reference evaluators, which give the meaning of Lambda and of Flambda.
//!
//! They are simple and slow, and report undefined behaviour as a fault. They share no code with
//! conversion, the engines or the runtime's heap, so each of those can be tested against them.
//!
//! The modules `lambda` and `flambda` define one step of a function in each IR. Both use `machine`
//! for calls and thunks, and `prims` for the primitives. A program's recursion never becomes
//! recursion in Rust.

#![forbid(unsafe_code)]

mod flambda;
mod heap;
mod lambda;
mod link;
mod machine;
mod prims;
mod stack;
mod value;

use midspan_base::Diagnostic;
// `thiserror` takes any type called `Backtrace` for that of `std`.
use midspan_host::{Backtrace as Calls, Fault, Hosts, Limits};

use crate::heap::Heap;
use crate::link::{Exports, Initialiser, Ir, Linker};
use crate::machine::{Language, Machine};

/// Runs units, and keeps their exports. A unit may import a unit that ran earlier, if both ran as
/// Lambda or both as Flambda.
///
/// ```
/// use midspan_eval::Evaluator;
/// use midspan_lambda::Builder;
/// use midspan_host::{Hosts, Limits};
///
/// let b = Builder::new();
/// let unit = b.finish("main", b.if_else(b.int(0), b.int(1), b.int(42)))?;
/// let mut evaluator = Evaluator::new(Hosts::new(), Limits::default());
/// evaluator.run_lambda([&unit])?;
/// assert_eq!(evaluator.export("main").as_deref(), Some("42"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Evaluator {
    state: State,
    units: Vec<lambda::Linked>,
    programs: Vec<flambda::Linked>,
}

/// What outlasts a run, but for the code.
struct State {
    hosts: Hosts,
    heap: Heap,
    exports: Exports,
    limits: Limits,
    steps: u64,
}

/// Why an evaluator did not run a program to its end. The exports of the units that had finished
/// are kept.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EvalError {
    /// A unit or a host function is missing, or a host function is a heap function, which the
    /// evaluators cannot call. Nothing has run.
    #[error(transparent)]
    Link(#[from] Diagnostic),
    /// An exception that nothing caught.
    #[error("uncaught exception {value}")]
    #[non_exhaustive]
    Raise {
        /// What was raised, as text.
        value: String,
        /// The calls that were active at the last raise.
        backtrace: Calls,
    },
    /// Undefined behaviour or a limit.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// The program asks to end with this status.
    #[error("the program exited with status {0}")]
    Exit(i32),
}

impl Evaluator {
    /// An evaluator that has run nothing.
    pub fn new(hosts: Hosts, limits: Limits) -> Self {
        let (heap, exports) = (Heap::new(limits.heap, hosts.raw_memory().ok()), Exports::default());
        let state = State { hosts, heap, exports, limits, steps: 0 };
        Self { state, units: Vec::new(), programs: Vec::new() }
    }

    /// Links `units`, and runs them in order.
    pub fn run_lambda<'a>(
        &mut self,
        units: impl IntoIterator<Item = &'a midspan_lambda::Unit>,
    ) -> Result<(), EvalError> {
        let units: Vec<_> = units.into_iter().collect();
        let linker = Linker::new(&mut self.state, Ir::Lambda);
        let initialisers = lambda::link(&units, linker, &mut self.units)?;
        self.state.run(initialisers, lambda::Lambda::new(&self.units))
    }

    /// Validates and links `program`, which may be in either phase, and runs its units in order.
    pub fn run_flambda(&mut self, program: &midspan_flambda::Program) -> Result<(), EvalError> {
        let linker = Linker::new(&mut self.state, Ir::Flambda);
        let initialisers = flambda::link(program, linker, &mut self.programs)?;
        self.state.run(initialisers, flambda::Flambda::new(&self.programs))
    }

    /// The export of a unit that has run, formatted as the runtime would format it.
    pub fn export(&self, unit: &str) -> Option<String> {
        let &(_, cell) = self.state.exports.get(unit)?;
        Some(self.state.heap.show(self.state.heap[cell].fields[0]))
    }
}

impl State {
    fn run<'a, L: Language<'a>>(
        &mut self,
        initialisers: Vec<Initialiser>,
        language: L,
    ) -> Result<(), EvalError> {
        let mut machine = Machine::new(language, self);
        let outcome =
            initialisers.into_iter().try_for_each(|Initialiser { name, ir, code, cell }| {
                machine.run(code, cell).map(|()| _ = machine.state.exports.insert(name, (ir, cell)))
            });
        machine.end();
        outcome
    }
}
