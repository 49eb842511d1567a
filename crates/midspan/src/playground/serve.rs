//! The `main` of a playground's module. The page makes a new instance for each request.

use std::io::Write;
use std::process::ExitCode;

use super::Stages;
use super::browser::{Channel, Input};
use crate::ending::Ending;
use crate::host::{Hosts, Output};
use crate::lambda::Unit;
use crate::{
    Compiler, Diagnostic, FileId, Limits, Options, Runtime, RuntimeOptions, Sources, Span,
};

/// WebAssembly has four gigabytes of addresses, and never gives memory back.
const MAX_STACK: usize = 256 << 20;

/// A front-end, as a playground needs it.
#[derive(Clone, Copy, Debug)]
pub struct Language {
    ending: &'static str,
    read: fn(&Sources, FileId) -> Result<Unit, Diagnostic>,
    register: fn(&mut Hosts, &Output),
}

impl Language {
    /// The language of the files whose names have this `ending` after a dot. `read` translates a file, and
    /// `register` adds the host functions, which print to the page through the output.
    pub fn new(
        ending: &'static str,
        read: fn(&Sources, FileId) -> Result<Unit, Diagnostic>,
        register: fn(&mut Hosts, &Output),
    ) -> Self {
        Self { ending, read, register }
    }

    fn answer(&self, runs: bool, sources: &Sources, file: FileId) -> Result<Ending, Diagnostic> {
        let (unit, mut hosts) = ((self.read)(sources, file)?, Hosts::new());
        (self.register)(&mut hosts, &Output::new(Channel::Output));
        let mut compiler = Compiler::new(Options::new().open(!runs).report(!runs));
        compiler.declare(&hosts);
        compiler.add_internal(&unit)?;
        if !runs {
            let panes = Stages::new([&unit], &mut compiler)?.panes(sources);
            let _ = Channel::Panes.write_all(panes.as_bytes());
            return Ok(Ending::SUCCESS);
        }
        let mut limits = Limits::default();
        limits.stack = MAX_STACK;
        let mut runtime = Runtime::checked(hosts, RuntimeOptions::new().limits(limits));
        Ok(runtime.run_to_the_end(&compiler.compile()?, sources))
    }
}

/// Answers the request of the page that has started this module, on the checked VM. The exit status
/// is the one that `midspan run` would give.
pub fn serve(languages: &[Language]) -> ExitCode {
    let [Some(request), Some(name), Some(text)] =
        [Input::Request, Input::Name, Input::Source].map(Input::read)
    else {
        eprintln!("error: a playground is built with `--target wasm32-unknown-unknown`");
        return ExitCode::FAILURE;
    };
    std::panic::set_hook(Box::new(|panic| drop(writeln!(Channel::Errors, "{panic}"))));
    let ending = name.rsplit('.').next().unwrap_or_default();
    let language = languages.iter().find(|it| it.ending.eq_ignore_ascii_case(ending));
    let language = language.ok_or_else(|| {
        let known: Vec<_> = languages.iter().map(|it| format!(".{}", it.ending)).collect();
        let message = format!("cannot tell the language of {name}");
        Diagnostic::new(message, Span::NONE)
            .with_note(format!("this page has {}", known.join(", ")))
    });
    let mut sources = Sources::new();
    let file = sources.add(name, text);
    let ending = language.and_then(|it| it.answer(request == "run", &sources, file));
    ending.unwrap_or_else(|error| Ending::refused(&error, &sources)).report(Channel::Errors).into()
}
