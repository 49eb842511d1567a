//! What a running program sees of the process, and how the end of its run is reported.

use std::ffi::OsString;

use midspan::host::{Effects, Fault, Hosts, Output, Unwind};
use midspan::{Program, RunError, Runtime, Sources};
use midspan_malfunction::Console;
use midspan_ocaml::Process;

use crate::language::Languages;
use crate::outcome::Failure;
use crate::stats::{self, Stats};

pub(crate) struct World {
    pub(crate) languages: Languages,
    /// OCaml's runtime system, if the program is OCaml.
    ocaml: Option<Process>,
    /// The other languages share this, so that a mixed program's output keeps its order.
    pub(crate) output: Output,
    console: Console,
}

/// Lets `SIGPIPE` end the process in silence once nobody reads its output or its trace, as it ends
/// a program in C or OCaml. Rust ignores that signal.
pub(crate) fn end_with_the_reader() {
    sigpipe::reset();
}

/// The headline of a panic, on every engine.
pub(crate) fn panicked(message: &str) -> String {
    format!("panicked: {message}")
}

/// Adds the host functions of `.lam` and `.fl` programs.
fn register_printers(hosts: &mut Hosts, output: &Output) {
    for name in ["print_int", "print_i32", "print_i64"] {
        let output = output.clone();
        hosts.leaf(name, Effects::Writes, move |number: i64| write!(output, "{number}"));
    }
    let [floats, bytes, lines] = [output; 3].map(Output::clone);
    hosts
        .leaf("print_f64", Effects::Writes, move |number: f64| write!(floats, "{number:?}"))
        .leaf("print_bytes", Effects::Writes, move |text: &[u8]| bytes.write(text))
        .leaf("print_newline", Effects::Writes, move || lines.write("\n"));
}

impl World {
    /// `argv` starts with the program's name.
    pub(crate) fn new(languages: Languages, argv: &[OsString]) -> Self {
        let output = Output::stdout();
        let console = Console::new().arguments(argv).output(&output);
        Self { languages, ocaml: languages.ocaml.then(|| Process::new(argv)), output, console }
    }

    pub(crate) fn hosts(&self) -> Hosts {
        let mut hosts = Hosts::new();
        if let Some(process) = &self.ocaml {
            midspan_ocaml::register(&mut hosts, process);
        }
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
        self.ocaml.iter().for_each(|process| process.set_sources(sources));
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
