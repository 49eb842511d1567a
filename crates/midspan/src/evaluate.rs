//! Running programs on the reference evaluators.

use midspan_eval::EvalError;
use midspan_host::{Hosts, Limits};
use midspan_lambda::Unit;

use crate::{Compiler, Stage};

/// The reference evaluators of Lambda and Flambda, for debugging a front-end. They are slow, but
/// they report all undefined behaviour as a fault, where an engine may compute anything. Such a
/// fault means that the front-end generated a wrong program.
///
/// They can call leaf host functions, but not heap functions or hooks. A unit may import a unit
/// that ran earlier, if both ran as Lambda or both as Flambda.
///
/// ```
/// use midspan::host::Hosts;
/// use midspan::{Compiler, Evaluator, Limits, Options, Sources, Stage, lambda};
///
/// let mut sources = Sources::new();
/// let file = sources.add("main.lam", "(unit main (block.0 (int.mul 6 7)))");
/// let unit = lambda::parse(&sources, file)?;
/// let mut evaluator = Evaluator::new(Hosts::new(), Limits::default());
/// evaluator.run_lambda([&unit])?;
/// assert_eq!(evaluator.export("main").as_deref(), Some("(block.0 42)"));
///
/// let mut compiler = Compiler::new(Options::new());
/// compiler.add(&unit)?;
/// evaluator.run_flambda(&mut compiler, Stage::Closures)?;
/// assert_eq!(evaluator.export("main").as_deref(), Some("(block.0 42)"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Evaluator(midspan_eval::Evaluator);

impl Evaluator {
    /// An evaluator that has run nothing. It enforces the heap and stack limits only roughly, and
    /// counts fuel differently from the VM.
    pub fn new(hosts: Hosts, limits: Limits) -> Self {
        Self(midspan_eval::Evaluator::new(hosts, limits))
    }

    /// Links `units`, and runs them in order.
    pub fn run_lambda<'a>(
        &mut self,
        units: impl IntoIterator<Item = &'a Unit>,
    ) -> Result<(), EvalError> {
        self.0.run_lambda(units)
    }

    /// Advances the compiler's program to `stage`, which it must not have passed, and runs its
    /// units in order. The compiler keeps the units. Any stage after [`Stage::Closures`] means that
    /// stage.
    pub fn run_flambda(&mut self, compiler: &mut Compiler, stage: Stage) -> Result<(), EvalError> {
        self.0.run_flambda(compiler.flambda(stage)?)
    }

    /// The export of a unit that has run, formatted as a [`Value`](crate::host::Value) would be.
    pub fn export(&self, unit: &str) -> Option<String> {
        self.0.export(unit)
    }
}
