//! The `midspan` command: files, flags and the terminal. All else is in the library.

mod arguments;
mod build;
mod evaluate;
mod explore;
mod input;
mod limits;
mod outcome;
mod print;
mod run;
mod rust;
mod stats;
mod trace;
mod world;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use midspan::host::Hosts;
use midspan::{Compiler, Executable, Options, Sources, Span};
use midspan_ocaml::PREDEFINED;

use crate::arguments::{Arguments, Command, Common, Stage};
use crate::input::Input;
use crate::outcome::Failure;
use crate::stats::Stats;

/// What one command works with.
struct Session<'a> {
    flags: &'a Common,
    sources: Sources,
    stats: Stats,
    /// The host functions, once a program is going to run.
    hosts: Hosts,
}

fn main() -> ExitCode {
    let outcome = match Executable::current() {
        Ok(None) => return command(),
        Ok(Some(executable)) => build::launch(executable),
        Err(diagnostic) => Err(diagnostic.into()),
    };
    ExitCode::from(outcome.err().map_or(0, |failure| failure.report(&Sources::new())))
}

fn command() -> ExitCode {
    let Arguments { command, common } = Arguments::parse();
    let sources = Sources::with_limits(common.limits.input());
    let mut session =
        Session { flags: &common, sources, stats: Stats::default(), hosts: Hosts::new() };
    let outcome = match &command {
        Command::Run { files, trace, arguments } => session.run(files, arguments, *trace),
        Command::Check { files } => session.check(files),
        Command::Emit { files, stage, graphviz } => session.emit(files, *stage, *graphviz),
        Command::Explore { files, output } => session.explore(files, output),
        Command::Build { files, output } => session.build(files, output),
    };
    let written = common.stats.as_deref().map_or(Ok(()), |file| session.stats.write(file));
    let statuses = [outcome, written]
        .map(|outcome| outcome.err().map(|failure| failure.report(&session.sources)));
    ExitCode::from(statuses.into_iter().flatten().find(|&status| status != 0).unwrap_or(0))
}

/// What the optimiser did with each call and each closure, and where.
fn report(compiler: &Compiler) -> impl Iterator<Item = (String, Span)> {
    let decisions = compiler.decisions().iter().map(|it| (it.to_string(), it.span()));
    decisions.chain(compiler.choices().iter().map(|it| (it.to_string(), it.span())))
}

impl Session<'_> {
    fn check(&mut self, files: &[std::path::PathBuf]) -> Result<(), Failure> {
        let inputs = self.read(files, false)?;
        self.with_compiler(&inputs, self.options().open(true), Compiler::check)
    }

    fn emit(
        &mut self,
        files: &[std::path::PathBuf],
        stage: Stage,
        graphviz: bool,
    ) -> Result<(), Failure> {
        if graphviz && !matches!(stage, Stage::Flambda | Stage::Simplified | Stage::Closures) {
            return Err(Failure::Usage("only a stage of Flambda has a graph".into()));
        }
        let (inputs, options) = (self.read(files, false)?, self.options().open(true));
        let text = match stage.in_compiler() {
            Some(stage) if graphviz => {
                self.with_compiler(&inputs, options, |it| it.graphviz(stage))?
            }
            Some(stage @ midspan::Stage::Bytecode) => self
                .with_compiler(&inputs, options, |it| it.listing(stage))?
                .with_source(&self.sources),
            Some(stage) => self.with_compiler(&inputs, options, |it| it.emit(stage))?,
            None => {
                inputs.iter().map(|input| input.lambda(&self.sources)).collect::<Result<_, _>>()?
            }
        };
        match std::io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                Err(Failure::refused(format!("cannot write the output: {error}")))
            }
            _ => Ok(()),
        }
    }

    /// The closed compilation to bytecode that the flags ask for.
    fn options(&self) -> Options {
        Options::new()
            .level(self.flags.level.into())
            .verify(self.flags.verify)
            .stack_allocation(!self.flags.no_stack_allocation)
            .report(self.flags.report)
    }

    /// Links `inputs`, hands the compiler to `finish`, and keeps its metrics.
    fn with_compiler<T>(
        &mut self,
        inputs: &[Input],
        options: Options,
        finish: impl FnOnce(&mut Compiler) -> Result<T, midspan::Diagnostic>,
    ) -> Result<T, Failure> {
        let mut compiler = Compiler::new(options);
        compiler.declare(&self.hosts);
        let linked = inputs.iter().try_for_each(|input| match input {
            // OCaml's host functions look up its predefined exceptions.
            Input::Lambda(unit) if &**unit.name() == PREDEFINED => compiler.add(unit),
            Input::Lambda(unit) => compiler.add_internal(unit),
            Input::Flambda(file) => {
                stats::time(&mut self.stats.read, || compiler.add_flambda(&self.sources, *file))
            }
        });
        let result = linked.and_then(|()| finish(&mut compiler));
        self.stats.compiler = compiler.metrics();
        for (what, span) in self.flags.report.then(|| report(&compiler)).into_iter().flatten() {
            let place = self.sources.locate(span).map(|place| format!("{place}: "));
            outcome::note(format_args!("{}{what}", place.unwrap_or_default()));
        }
        Ok(result?)
    }
}
