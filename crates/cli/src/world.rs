//! What a running program sees of the process, and how its ending is told.

use std::ffi::OsString;

use midspan::host::{Fault, Hosts, Unwind};
use midspan::{Program, RunError, Runtime, Sources};
use midspan_malfunction::Console;
use midspan_ocaml::Process;

use crate::outcome::Failure;
use crate::print::Printer;
use crate::rust;
use crate::stats::{self, Stats};

pub(crate) struct World {
    /// OCaml's runtime system, if the program is OCaml.
    ocaml: Option<Process>,
    /// Whether an uncaught byte string is the message of a panic.
    pub(crate) is_rust: bool,
    pub(crate) printer: Printer,
    console: Console,
}

impl World {
    /// `argv` starts with the program's name.
    pub(crate) fn new(is_ocaml: bool, is_rust: bool, argv: &[OsString]) -> Self {
        let printer = Printer::new();
        let console = Console::new().arguments(argv).output(printer.clone());
        Self { ocaml: is_ocaml.then(|| Process::new(argv)), is_rust, printer, console }
    }

    pub(crate) fn hosts(&self) -> Hosts {
        let mut hosts = Hosts::new();
        if let Some(process) = &self.ocaml {
            midspan_ocaml::register(&mut hosts, process);
        }
        self.printer.register(&mut hosts);
        midspan_malfunction::register(&mut hosts, &self.console);
        midspan::borrows::register(&mut hosts, self.printer.clone());
        hosts
    }

    /// Writes out what has been printed.
    pub(crate) fn flush(&self) -> Result<(), Failure> {
        self.printer.flush().map_err(Failure::Fault)
    }

    /// Runs `program` on a runtime that has these [`hosts`](Self::hosts).
    pub(crate) fn run(
        &self,
        mut runtime: Runtime,
        program: &Program,
        sources: &Sources,
        stats: &mut Stats,
    ) -> Result<(), Failure> {
        let outcome = stats::time(&mut stats.run, || runtime.run(program));
        let outcome = outcome.map_err(|error| match error {
            RunError::Unwind(unwind) => self.ending(&mut runtime, unwind, sources),
            RunError::Link(diagnostic) => diagnostic.into(),
            other => Failure::refused(other.to_string()),
        });
        stats.memory = Some(runtime.statistics());
        if let (Err(Failure::Fault(_)), Some(ocaml)) = (&outcome, &self.ocaml) {
            ocaml.flush();
        }
        // The process is about to end, which frees the heap faster than its destructor would.
        std::mem::forget(runtime);
        outcome.and(self.flush())
    }

    fn ending(&self, runtime: &mut Runtime, mut unwind: Unwind, sources: &Sources) -> Failure {
        if let (Unwind::Raise(exception), Some(ocaml)) = (&unwind, &self.ocaml) {
            match runtime.enter(|cx| ocaml.report_uncaught(cx, exception)) {
                Ok(()) => return Failure::Uncaught(None),
                Err(later) => unwind = later,
            }
        }
        match unwind {
            Unwind::Raise(exception) => {
                let panic = runtime.enter(|cx| {
                    let message = cx.bytes(cx.load(exception.value()).ok()?).ok()?;
                    self.is_rust.then(|| rust::panicked(&String::from_utf8_lossy(message)))
                });
                Failure::Uncaught(Some(match panic {
                    Some(message) => exception.backtrace().render(message, sources),
                    None => runtime.render_uncaught(&exception, sources),
                }))
            }
            Unwind::Exit(status) => Failure::Exit(status),
            Unwind::Fault(fault) => Failure::Fault(fault),
            other => Failure::Fault(Fault::new(other)),
        }
    }
}
