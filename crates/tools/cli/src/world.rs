//! What a running program sees of the process, and how the end of its run is reported.

use std::ffi::OsString;

use midspan::host::{Fault, Hosts, Output, Unwind, register_printers};
use midspan::{Diagnostic, Program, RunError, Runtime, Sources, Span};
use midspan_malfunction::Console;

use crate::language::Languages;
use crate::ocaml::System;
use crate::outcome::Failure;
use crate::stats::{self, Stats};

pub(crate) struct World {
    pub(crate) languages: Languages,
    /// OCaml's runtime system, if the program is OCaml.
    ocaml: Option<System>,
    /// The other languages share this, so that a mixed program's output keeps its order.
    pub(crate) output: Output,
    console: Console,
}

/// Lets `SIGPIPE` end the process in silence once nobody reads its output or its trace, as it ends
/// a program in C or OCaml. Rust ignores that signal.
pub(crate) fn end_with_the_reader() {
    sigpipe::reset();
}

/// Lets programs call C, with these shared libraries.
#[allow(unsafe_code)]
pub(crate) fn allow_c(hosts: &mut Hosts, libraries: &[String]) -> Result<(), Diagnostic> {
    // SAFETY: the user has asked for C or for an engine without checks, and so vouches for the program.
    let hosts = unsafe { hosts.allow_c() };
    libraries.iter().try_for_each(|name| {
        // SAFETY: likewise.
        let loaded = unsafe { hosts.c_library(name) };
        loaded.map(drop).map_err(|error| {
            Diagnostic::new(format!("cannot load the C library {name}: {error}"), Span::NONE)
        })
    })
}

/// The headline of a panic, on every engine.
pub(crate) fn panicked(message: &str) -> String {
    format!("panicked: {message}")
}

impl World {
    /// `argv` starts with the program's name.
    pub(crate) fn new(languages: Languages, argv: &[OsString]) -> Self {
        let output = Output::stdout();
        let console = Console::new().arguments(argv).output(&output);
        Self {
            languages,
            ocaml: languages.ocaml.then(|| System::start(argv)).flatten(),
            output,
            console,
        }
    }

    pub(crate) fn hosts(&self) -> Hosts {
        let mut hosts = Hosts::new();
        self.ocaml.iter().for_each(|ocaml| ocaml.register(&mut hosts));
        register_printers(&mut hosts, &self.output);
        midspan_malfunction::register(&mut hosts, &self.console);
        midspan::borrows::register(&mut hosts, &self.output);
        hosts
    }

    /// Writes out what has been printed.
    pub(crate) fn flush(&self) -> Result<(), Failure> {
        self.output.flush().map_err(Failure::Fault)
    }

    /// Runs `program` on a runtime that has these [`hosts`](Self::hosts).
    pub(crate) fn run(
        &self,
        mut runtime: Runtime,
        program: &Program,
        sources: &Sources,
        stats: &mut Stats,
    ) -> Result<(), Failure> {
        self.ocaml.iter().for_each(|ocaml| ocaml.set_sources(sources));
        let outcome = stats::time(&mut stats.run, || runtime.run(program));
        let outcome = outcome.map_err(|error| self.failure(&mut runtime, error, sources));
        stats.memory = Some(runtime.statistics());
        if let (Err(Failure::Fault(_)), Some(ocaml)) = (&outcome, &self.ocaml) {
            ocaml.flush();
        }
        // The process is about to end, which frees the heap faster than its destructor would.
        std::mem::forget(runtime);
        outcome.and(self.flush())
    }

    /// Also writes out the channels of an OCaml program.
    pub(crate) fn flush_all(&self) -> Result<(), Failure> {
        self.ocaml.iter().for_each(System::flush);
        self.flush()
    }

    pub(crate) fn failure(
        &self,
        runtime: &mut Runtime,
        error: RunError,
        sources: &Sources,
    ) -> Failure {
        match error {
            RunError::Unwind(unwind) => self.ending(runtime, unwind, sources),
            RunError::Link(diagnostic) => diagnostic.into(),
            other => Failure::refused(other.to_string()),
        }
    }

    fn ending(&self, runtime: &mut Runtime, mut unwind: Unwind, sources: &Sources) -> Failure {
        if let (Unwind::Raise(exception), Some(ocaml)) = (&unwind, &self.ocaml) {
            match ocaml.report(runtime, exception) {
                Ok(()) => return Failure::Uncaught(None),
                Err(later) => unwind = later,
            }
        }
        match unwind {
            Unwind::Raise(exception) => {
                let panic = runtime.enter(|cx| {
                    let message = cx.bytes(cx.load(exception.value()).ok()?).ok()?;
                    self.languages.rust.then(|| panicked(&String::from_utf8_lossy(message)))
                });
                Failure::Uncaught(Some(match panic {
                    Some(message) => exception.backtrace().render(message, sources),
                    None => runtime.render(&Unwind::Raise(exception).into(), sources),
                }))
            }
            Unwind::Exit(status) => Failure::Exit(status),
            Unwind::Fault(fault) => Failure::Fault(fault),
            other => Failure::Fault(Fault::new(other)),
        }
    }
}
