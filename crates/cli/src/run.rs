//! `midspan run`.

use std::ffi::OsString;
use std::path::PathBuf;

use midspan::host::{Exception, Hosts, Unwind};
use midspan::{Compiler, Limits, RunError, Runtime, RuntimeOptions};
use midspan_malfunction::Console;
use midspan_ocaml::Process;

use crate::arguments::Engine;
use crate::input::Language;
use crate::outcome::Failure;
use crate::print::Printer;
use crate::{Session, stats};

impl Session<'_> {
    pub(crate) fn run(&mut self, files: &[PathBuf], arguments: &[OsString]) -> Result<(), Failure> {
        let is_ocaml = files.iter().any(|file| Language::of(file) == Some(Language::Ocaml));
        let evaluates = matches!(self.flags.engine, Engine::Eval);
        if evaluates && is_ocaml {
            let why = "the evaluator cannot run OCaml, whose library needs the runtime's heap";
            return Err(Failure::refused(format!("{why}; use `--engine vm`")));
        }
        let inputs = self.read(files, true)?;

        let name = files.last().map(OsString::from);
        let argv = name.iter().chain(arguments);
        let process = Process::new(argv.clone().cloned());
        let mut hosts = if is_ocaml { process.hosts() } else { Hosts::new() };
        let printer = Printer::new();
        printer.register(&mut hosts);
        let console = Console::new().arguments(argv).output(printer.clone());
        midspan_malfunction::register(&mut hosts, &console);
        let usual = if is_ocaml { midspan_ocaml::limits() } else { Limits::default() };
        let limits = self.flags.limits.over(usual);
        if evaluates {
            let outcome = self.evaluate(&inputs, hosts, limits);
            return outcome.and(printer.flush().map_err(Failure::Fault));
        }
        self.hosts = hosts.clone();
        let program = self.with_compiler(&inputs, false, Compiler::compile)?;
        let mut runtime = self.runtime(hosts, limits);

        let outcome = match stats::time(&mut self.stats.run, || runtime.run(&program)) {
            Ok(()) => Ok(()),
            Err(RunError::Unwind(Unwind::Raise(exception))) if is_ocaml => {
                match runtime.enter(|cx| process.report_uncaught(cx, &exception)) {
                    Ok(()) => Err(Failure::Uncaught(None)),
                    Err(unwind) => Err(self.ending(&mut runtime, unwind)),
                }
            }
            Err(RunError::Unwind(unwind)) => Err(self.ending(&mut runtime, unwind)),
            Err(RunError::Link(diagnostic)) => Err(diagnostic.into()),
            Err(other) => Err(Failure::refused(other.to_string())),
        };
        self.stats.memory = Some(runtime.statistics());
        if matches!(outcome, Err(Failure::Fault(_))) {
            process.flush();
        }
        let flushed = printer.flush().map_err(Failure::Fault);
        // The process is about to end, which frees these faster than their destructors would.
        std::mem::forget((inputs, program, runtime));
        outcome.and(flushed)
    }

    #[allow(unsafe_code)]
    fn runtime(&self, hosts: Hosts, limits: Limits) -> Runtime {
        let options = RuntimeOptions::new().limits(limits).gc_stress(self.flags.gc_stress);
        match self.flags.engine {
            Engine::Vm | Engine::Eval => Runtime::checked(hosts, options),
            // SAFETY: by choosing this engine, the user vouches for the program.
            Engine::VmUnchecked => unsafe { Runtime::unchecked(hosts, options) },
        }
    }

    fn ending(&self, runtime: &mut Runtime, unwind: Unwind) -> Failure {
        match unwind {
            Unwind::Raise(exception) => Failure::Uncaught(Some(self.describe(runtime, &exception))),
            Unwind::Exit(status) => Failure::Exit(status),
            Unwind::Fault(fault) => Failure::Fault(fault),
            other => Failure::Fault(midspan::host::Fault::new(other)),
        }
    }

    fn describe(&self, runtime: &mut Runtime, exception: &Exception) -> String {
        let value =
            runtime.enter(|cx| cx.load(exception.value()).map(|value| cx.get(value).to_string()));
        let message = format!("uncaught exception {}", value.unwrap_or_default());
        exception.backtrace().render(message, &self.sources)
    }
}
