//! The state that all commands share, and the steps that take their input through the compiler.

use std::path::PathBuf;

use midspan::host::Hosts;
use midspan::lambda::Unit;
use midspan::{Compiler, Diagnostic, FileId, Options, Sources};

use crate::arguments::Common;
use crate::outcome::{self, Failure};
use crate::progress::Progress;
use crate::stats::{self, Stats};

/// Something to link.
pub(crate) enum Input {
    Lambda(Unit),
    Flambda(FileId),
}

/// How much to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// The files alone, whose imports may be left open.
    Files,
    /// Something that can run: it has a `main` if its language needs one, and its libraries.
    Program,
}

pub(crate) struct Session<'a> {
    pub(crate) flags: &'a Common,
    pub(crate) sources: Sources,
    pub(crate) stats: Stats,
    pub(crate) progress: Progress,
    /// The host functions, once a program is going to run.
    pub(crate) hosts: Hosts,
}

impl<'a> Session<'a> {
    pub(crate) fn new(flags: &'a Common) -> Self {
        Self {
            flags,
            sources: Sources::with_limits(flags.limits.input()),
            stats: Stats::default(),
            progress: Progress::start(),
            hosts: Hosts::new(),
        }
    }

    pub(crate) fn check(&mut self, files: &[PathBuf]) -> Result<(), Failure> {
        if let Some(file) = crate::language::nix_alone(files) {
            return self.check_nix(file);
        }
        let inputs = self.read(files, Scope::Files)?;
        self.compile(&inputs, self.options().open(true), Compiler::check)
    }

    /// The closed compilation to bytecode that the flags ask for.
    pub(crate) fn options(&self) -> Options {
        Options::new()
            .level(self.flags.level.into())
            .verify(self.flags.verify)
            .stack_allocation(!self.flags.no_stack_allocation)
            .report(self.flags.report)
    }

    /// A compiler that holds `inputs`.
    pub(crate) fn link(&mut self, inputs: &[Input], options: Options) -> Result<Compiler, Failure> {
        let mut compiler = Compiler::new(options);
        compiler.declare(&self.hosts);
        let add = |input: &Input| match input {
            Input::Lambda(unit) if crate::ocaml::is_looked_up(unit) => compiler.add(unit),
            Input::Lambda(unit) => compiler.add_internal(unit),
            Input::Flambda(file) => {
                stats::time(&mut self.stats.read, || compiler.add_flambda(&self.sources, *file))
            }
        };
        let linked = self.progress.during("lowering", || inputs.iter().try_for_each(add));
        self.stats.compiler = compiler.metrics();
        Ok(linked.map(|()| compiler)?)
    }

    /// Links `inputs`, has `finish` take the compiler further, and reports what that did.
    pub(crate) fn compile<T>(
        &mut self,
        inputs: &[Input],
        options: Options,
        finish: impl FnOnce(&mut Compiler) -> Result<T, Diagnostic>,
    ) -> Result<T, Failure> {
        let mut compiler = self.link(inputs, options)?;
        let result = self.progress.during("compiling", || finish(&mut compiler));
        self.stats.compiler = compiler.metrics();
        for (what, span) in self.flags.report.then(|| compiler.report()).into_iter().flatten() {
            let place = self.sources.locate(span).map(|place| format!("{place}: "));
            outcome::note(format_args!("{}{what}", place.unwrap_or_default()));
        }
        Ok(result?)
    }
}
