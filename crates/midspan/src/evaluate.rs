//! Running programs on the reference evaluators.

use midspan_eval::EvalError;
use midspan_lambda::Unit;
use midspan_runtime::{Hosts, Limits};

use crate::{Compiler, Stage};

/// The reference evaluators of Lambda and Flambda: slow, but they report all undefined behaviour,
/// where an engine may compute anything. If a program is at fault here, the bug is the front-end's.
///
/// They call leaf host functions, and neither heap functions nor hooks. A unit may import one that
/// ran earlier in the same IR.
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
    /// An evaluator that has run nothing. It keeps to the heap and stack limits only roughly, and
    /// its steps are not the VM's.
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
    /// units in order. The compiler keeps them. A stage of code stands for [`Stage::Closures`].
    pub fn run_flambda(&mut self, compiler: &mut Compiler, stage: Stage) -> Result<(), EvalError> {
        self.0.run_flambda(compiler.flambda(stage)?)
    }

    /// The value of a unit that has run, as a [`Value`](crate::host::Value) displays.
    pub fn export(&self, unit: &str) -> Option<String> {
        self.0.export(unit)
    }
}
