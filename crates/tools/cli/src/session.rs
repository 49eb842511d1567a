//! The state that all commands share, and the steps that take their input through the compiler.

use std::collections::HashMap;
use std::path::PathBuf;

use midspan::host::Hosts;
use midspan::lambda::Unit;
use midspan::storage::{Cache, Stored};
use midspan::{Compiler, Diagnostic, FileId, Options, Sources};

use crate::arguments::Common;
use crate::outcome::{self, Failure};
use crate::progress::Progress;
use crate::stats::{self, Stats};

/// Something to link.
pub(crate) enum Input {
    Lambda(Unit),
    Flambda(FileId),
    Stored(Stored),
    /// Units that are only inlined from.
    Declared(Stored),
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
    /// Whether those are the hosts that it will run with, so that they have all its C functions.
    pub(crate) has_all_of_c: bool,
    /// The stored files that have been read, and not yet used.
    pub(crate) read_ahead: HashMap<PathBuf, Stored>,
    /// It is opened only for OCaml, and for `--incremental`.
    pub(crate) cache: Option<Cache>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(flags: &'a Common) -> Self {
        Self {
            flags,
            sources: Sources::with_limits(flags.limits.input()),
            stats: Stats::default(),
            progress: Progress::start(),
            hosts: Hosts::new(),
            has_all_of_c: false,
            read_ahead: HashMap::new(),
            cache: None,
        }
    }

    pub(crate) fn check(&mut self, files: &[PathBuf]) -> Result<(), Failure> {
        if let Some(file) = crate::language::nix_alone(files) {
            return self.check_nix(file);
        }
        let mut inputs = self.read(files, Scope::Files)?;
        self.compile(&mut inputs, self.options().open(true), Compiler::check)
    }

    /// The closed compilation to bytecode that the flags ask for.
    pub(crate) fn options(&self) -> Options {
        Options::new()
            .level(self.flags.level.into())
            .verify(self.flags.verify)
            .stack_allocation(!self.flags.no_stack_allocation)
            .report(self.flags.report)
            .separate(self.flags.incremental)
    }

    /// Opens the cache, unless that is turned off. Without a folder to write in, everything is just compiled.
    pub(crate) fn open_cache(&mut self) {
        let folder = dirs::cache_dir().filter(|_| !self.flags.no_cache);
        self.cache = folder.and_then(|it| Cache::open(it.join("midspan/compiled")).ok());
    }

    /// A compiler that holds `inputs`. It takes the stored ones out of the list.
    pub(crate) fn link(
        &mut self,
        inputs: &mut Vec<Input>,
        options: Options,
    ) -> Result<Compiler, Failure> {
        let mut compiler = Compiler::new(options);
        compiler.declare(&self.hosts);
        if self.flags.incremental {
            self.open_cache();
        }
        // The figures of a whole program are those of all its stages.
        if let Some(cache) =
            self.cache.clone().filter(|_| self.flags.incremental || self.flags.stats.is_none())
        {
            compiler.cache(cache);
        }
        let mut kept = Vec::new();
        let add = |input: Input| {
            match input {
                Input::Stored(stored) => return compiler.add_stored(stored),
                Input::Declared(stored) => return compiler.declare_stored(&stored),
                Input::Lambda(ref unit) if crate::ocaml::is_looked_up(unit) => {
                    compiler.add(unit)?
                }
                Input::Lambda(ref unit) => compiler.add_internal(unit)?,
                Input::Flambda(file) => {
                    stats::time(&mut self.stats.read, || compiler.add_flambda(&self.sources, file))?
                }
            }
            kept.push(input);
            Ok(())
        };
        let linked = self.progress.during("lowering", || inputs.drain(..).try_for_each(add));
        (*inputs, self.stats.compiler) = (kept, compiler.metrics());
        Ok(linked.map(|()| compiler)?)
    }

    /// Links `inputs`, has `finish` take the compiler further, and reports what that did.
    pub(crate) fn compile<T>(
        &mut self,
        inputs: &mut Vec<Input>,
        options: Options,
        finish: impl FnOnce(&mut Compiler) -> Result<T, Diagnostic>,
    ) -> Result<T, Failure> {
        let mut compiler = self.link(inputs, options)?;
        self.finish(&mut compiler, |compiler, _| finish(compiler))
    }

    /// Has `finish` take `compiler` further, and reports what that did.
    pub(crate) fn finish<T>(
        &mut self,
        compiler: &mut Compiler,
        finish: impl FnOnce(&mut Compiler, &Sources) -> Result<T, Diagnostic>,
    ) -> Result<T, Failure> {
        let result = self.progress.during("compiling", || finish(compiler, &self.sources));
        self.stats.compiler = compiler.metrics();
        for (what, span) in self.flags.report.then(|| compiler.report()).into_iter().flatten() {
            let place = self.sources.locate(span).map(|place| format!("{place}: "));
            outcome::note(format_args!("{}{what}", place.unwrap_or_default()));
        }
        Ok(result?)
    }
}
