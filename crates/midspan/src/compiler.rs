//! The chain of stages, from units to a program.

use std::time::Duration;

use midspan_base::{Diagnostic, Effects, FileId, Listing, Name, Sources, Span, Stopwatch};
use midspan_closures::Choice;
use midspan_flambda as flambda;
use midspan_host::Hosts;
use midspan_lambda::Unit;
use midspan_simplify::{Decision, Log, Surroundings, Transformation};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::imports::{Imports, unresolved};
use crate::program::{Code, Ready};
use crate::{Level, Options, Program};

/// One compilation: add its units in link order, then [`compile`](Compiler::compile) them.
///
/// After an error in the program, the compiler drops all its units, and can start again. Asking for
/// a stage that has already passed, or for a function that does not exist, is an error too, but the
/// compiler then keeps its units.
#[derive(Debug)]
pub struct Compiler {
    pub(crate) options: Options,
    pub(crate) program: flambda::Program,
    pub(crate) imports: Imports,
    pub(crate) reached: Stage,
    pub(crate) metrics: Metrics,
    pub(crate) effects: FxHashMap<Name, Effects>,
    pub(crate) ready: Ready,
    #[cfg(feature = "storage")]
    pub(crate) parts: crate::storage::Parts,
    log: Log,
    choices: Vec<Choice>,
}

/// A stage of compilation, at which the program can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Flambda, as converted.
    Flambda,
    /// Flambda after the optimiser, if that is on.
    Simplified,
    /// Flambda with its closures lowered.
    Closures,
    /// The VM's bytecode.
    Bytecode,
    /// Cranelift's IR, which native code is made from.
    #[cfg(feature = "native")]
    Clif,
}

/// Measurements of a compiler's work. The time of a stage that has not run is `None`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Metrics {
    /// Converting Lambda to Flambda.
    pub convert: Option<Duration>,
    /// Optimising.
    pub simplify: Option<Duration>,
    /// Lowering closures.
    pub closures: Option<Duration>,
    /// Validating and generating code.
    pub codegen: Option<Duration>,
    /// The number of continuation parameters straight after conversion, not counting the parameters
    /// of functions.
    pub continuation_params: usize,
}

/// Adds to `choices` each of the `unboxed` closures that they do not mention yet.
fn with_unboxed(mut choices: Vec<Choice>, unboxed: Vec<(Option<Name>, Span)>) -> Vec<Choice> {
    let mut seen: FxHashSet<_> =
        choices.iter().map(|it| (it.name().map(Name::from), it.span())).collect();
    let new = unboxed.into_iter().filter(|closure| seen.insert(closure.clone()));
    choices.extend(new.map(|(name, span)| Choice::unboxed(name, span)));
    choices
}

pub(crate) fn timed<T>(total: &mut Option<Duration>, work: impl FnOnce() -> T) -> T {
    let start = Stopwatch::start();
    let result = work();
    *total.get_or_insert_default() += start.elapsed();
    result
}

impl Compiler {
    /// A compilation of no units yet.
    pub fn new(options: Options) -> Self {
        Self {
            options,
            program: flambda::Program::new(),
            imports: Imports::default(),
            reached: Stage::Flambda,
            metrics: Metrics::default(),
            effects: FxHashMap::default(),
            ready: Ready::default(),
            #[cfg(feature = "storage")]
            parts: Default::default(),
            log: Log::default(),
            choices: Vec::new(),
        }
    }

    /// Tells the optimiser the effects of these host functions, so that it can merge or drop their
    /// calls. It assumes that an undeclared function can do anything.
    pub fn declare(&mut self, hosts: &Hosts) {
        self.effects.extend(hosts.declarations());
    }

    /// Like [`Compiler::add`], for a unit whose export Rust never asks for, such as a library. A
    /// closed compilation can then drop every part of the unit that no other unit uses.
    pub fn add_internal(&mut self, unit: &Unit) -> Result<(), Diagnostic> {
        self.add(unit)?;
        if let Some(added) = self.program.units.last_mut() {
            added.is_exported = self.options.open;
        }
        Ok(())
    }

    /// Links `unit` after those added so far.
    pub fn add(&mut self, unit: &Unit) -> Result<(), Diagnostic> {
        let options = midspan_convert::Options::default()
            .with_stack_allocation(self.options.stack_allocation)
            .with_metering(self.options.metered)
            .with_low_thresholds(self.options.low_thresholds);
        self.extend(|program, metrics| {
            let before = program.functions.len();
            timed(&mut metrics.convert, || midspan_convert::convert(unit, program, options))?;
            let functions = program.functions.iter().skip(before);
            let conts = functions.flat_map(|(_, function)| function.conts.iter().skip(1));
            metrics.continuation_params += conts.map(|(_, cont)| cont.params.len()).sum::<usize>();
            Ok(())
        })
    }

    /// Links the units of a Flambda text file after those added so far.
    pub fn add_flambda(&mut self, sources: &Sources, file: FileId) -> Result<(), Diagnostic> {
        let is_metered = self.options.metered;
        self.extend(|program, _| {
            if is_metered {
                let error =
                    Diagnostic::new("Flambda text cannot be metered", Span::new(file, 0..0));
                return Err(error.with_note("the VM counts fuel without metering"));
            }
            let before = program.units.len();
            flambda::parse(sources, file, program)?;
            // Labels are private to their file, so nothing could reach the rest of it.
            if program.units.len() == before {
                let error = Diagnostic::new("this file defines no unit", Span::new(file, 0..0));
                return Err(error.with_note("a unit is written as `unit NAME = @FUNCTION`"));
            }
            Ok(())
        })
    }

    fn extend(
        &mut self,
        add: impl FnOnce(&mut flambda::Program, &mut Metrics) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        self.attempt(|this| {
            this.check_can_add()?;
            #[cfg(feature = "storage")]
            if this.is_separate() {
                let mut part = flambda::Program::new();
                add(&mut part, &mut this.metrics)?;
                return this.add_part(part);
            }
            add(&mut this.program, &mut this.metrics)?;
            this.imports.update(&this.program)
        })
    }

    pub(crate) fn check_can_add(&self) -> Result<(), Diagnostic> {
        #[cfg(feature = "storage")]
        if self.parts.is_whole {
            return Err(Diagnostic::new("no unit can be added to a stored program", Span::NONE));
        }
        let refusal =
            || Diagnostic::new("units must be added before they are optimised", Span::NONE);
        (self.reached == Stage::Flambda).then_some(()).ok_or_else(refusal)
    }

    /// Runs every stage except code generation, and reports the first error.
    pub fn check(&mut self) -> Result<(), Diagnostic> {
        self.attempt(|this| {
            this.advance(Stage::Closures)?;
            flambda::validate_for_engine(&this.program)
        })
    }

    /// Advances the program to `stage`, and returns it as text. It is an error if the program is
    /// already past that stage. Flambda text can be read back with [`Compiler::add_flambda`].
    pub fn emit(&mut self, stage: Stage) -> Result<String, Diagnostic> {
        self.listing(stage).map(|listing| listing.to_string())
    }

    /// Like [`Compiler::emit`], but each line also has the span that it came from.
    pub fn listing(&mut self, stage: Stage) -> Result<Listing, Diagnostic> {
        let program = self.flambda(stage)?;
        if stage <= Stage::Closures {
            return Ok(program.listing());
        }
        self.attempt(|this| match stage {
            #[cfg(feature = "native")]
            Stage::Clif => {
                midspan_native::clif(&this.program, this.options.native()).map(Listing::from)
            }
            _ => Ok(midspan_vm::compile(&this.program)?.listing()),
        })
    }

    /// The control-flow graph at `stage`, in Graphviz's DOT language. It shows every function, or
    /// only the functions called `function`. Any stage after [`Stage::Closures`] shows that stage.
    pub fn graphviz(&mut self, stage: Stage, function: Option<&str>) -> Result<String, Diagnostic> {
        self.flambda(stage)?.graphviz(function)
    }

    /// Advances the program to `stage`, or to the last Flambda stage if `stage` is machine code or
    /// bytecode.
    pub(crate) fn flambda(&mut self, stage: Stage) -> Result<&flambda::Program, Diagnostic> {
        if stage < self.reached {
            return Err(Diagnostic::new("the program is past that stage", Span::NONE));
        }
        self.attempt(|this| this.advance(stage.min(Stage::Closures)))?;
        Ok(&self.program)
    }

    /// Finishes the compilation, and leaves the compiler with no units.
    pub fn compile(&mut self) -> Result<Program, Diagnostic> {
        #[cfg(feature = "storage")]
        self.attempt(Self::finish_through_cache)?;
        self.flambda(Stage::Closures)?;
        let (imports, ready) = (self.imports.missing().into(), std::mem::take(&mut self.ready));
        let program = self.reset();
        let code =
            timed(&mut self.metrics.codegen, || Code::generate(&program, ready, self.options))?;
        Ok(Program { code, imports, is_metered: self.options.metered })
    }

    /// What the compiler has done since it was made.
    pub fn metrics(&self) -> Metrics {
        self.metrics
    }

    /// What the optimiser has done with each call since the compiler was made, if
    /// [`Options::report`] is on.
    pub fn decisions(&self) -> &[Decision] {
        &self.log.decisions
    }

    /// For Midspan's own tests: the name of each transformation, and how often it has been used.
    #[doc(hidden)]
    pub fn transformations(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.log.counts().map(|(transformation, count)| (transformation.name(), count))
    }

    /// How each closure that was not inlined away is represented, if [`Options::report`] is on.
    pub fn choices(&self) -> &[Choice] {
        &self.choices
    }

    /// Each of the [decisions](Self::decisions) and [choices](Self::choices) as a sentence, with its place.
    pub fn report(&self) -> impl Iterator<Item = (String, Span)> {
        let decisions = self.decisions().iter().map(|it| (it.to_string(), it.span()));
        decisions.chain(self.choices.iter().map(|it| (it.to_string(), it.span())))
    }

    pub(crate) fn attempt<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        work(self).inspect_err(|_| drop(self.reset()))
    }

    pub(crate) fn reset(&mut self) -> flambda::Program {
        (self.imports, self.ready, self.reached) =
            (Imports::default(), Ready::default(), Stage::Flambda);
        #[cfg(feature = "storage")]
        self.parts.reset();
        std::mem::take(&mut self.program)
    }

    pub(crate) fn check_imports(&self) -> Result<(), Diagnostic> {
        self.imports
            .missing()
            .first()
            .filter(|_| !self.options.open)
            .map_or(Ok(()), |import| Err(unresolved(import)))
    }

    fn advance(&mut self, stage: Stage) -> Result<(), Diagnostic> {
        self.check_imports()?;
        #[cfg(feature = "storage")]
        if self.parts.has_any {
            self.reached = stage;
            return Ok(());
        }
        let mut program = std::mem::take(&mut self.program);
        self.transform(&mut program, self.reached, stage)?;
        (self.program, self.reached) = (program, stage);
        Ok(())
    }

    /// Takes `program` from the stage `from` to the stage `to`.
    pub(crate) fn transform(
        &mut self,
        program: &mut flambda::Program,
        from: Stage,
        to: Stage,
    ) -> Result<(), Diagnostic> {
        if from == Stage::Flambda {
            self.verify(program, "conversion")?;
        }
        if from < Stage::Simplified && to >= Stage::Simplified && self.options.level == Level::O2 {
            self.simplify(program);
            self.verify(program, "optimising")?;
        }
        if from < Stage::Closures && to >= Stage::Closures {
            timed(&mut self.metrics.closures, || match self.options.level {
                Level::O0 => midspan_closures::lower(program),
                Level::O2 => {
                    let is_typed = program.phase == flambda::Phase::Typed;
                    let choices = midspan_closures::optimise(program);
                    let unboxed = std::mem::take(&mut self.log.unboxed);
                    if self.options.report {
                        self.choices.extend(with_unboxed(choices, unboxed));
                    }
                    if is_typed && self.options.stack_allocation {
                        let moved = midspan_regions::infer(program);
                        self.log.add(Transformation::InferredRegion, moved);
                    }
                }
            });
            self.verify(program, "lowering closures")?;
        }
        Ok(())
    }

    fn simplify(&mut self, program: &mut flambda::Program) {
        let surroundings = Surroundings {
            effects: &|name| self.effects.get(name).copied().unwrap_or(Effects::Writes),
            report: self.options.report,
        };
        let simplify = || midspan_simplify::simplify(program, surroundings, &mut self.log);
        timed(&mut self.metrics.simplify, simplify);
    }

    fn verify(&self, program: &flambda::Program, pass: &str) -> Result<(), Diagnostic> {
        if !self.options.verify {
            return Ok(());
        }
        let blame = |error: Diagnostic| {
            error.with_note(format!("this is a bug in Midspan, found after {pass}"))
        };
        flambda::validate(program).map_err(blame)
    }
}
