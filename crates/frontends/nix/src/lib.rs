//! Pure Nix as a Midspan front-end: the language, and the builtins that need no store.
//!
//! A file is compiled when it is first imported, and a large file only part by part, as its values
//! are needed. The code tests every value that it uses, so it has no undefined behaviour on any engine.
//!
//! This crate uses only what `midspan` makes public, as any front-end would.
//!
//! ```
//! use midspan::host::Hosts;
//! use midspan::{Options, Runtime, RuntimeOptions};
//! use midspan_nix::Nix;
//!
//! let (nix, mut hosts) = (Nix::new(Options::new()), Hosts::new());
//! nix.register(&mut hosts);
//! let mut runtime = Runtime::checked(hosts, RuntimeOptions::new().limits(midspan_nix::limits()));
//! let shown = nix.evaluate_text(&mut runtime, "/example.nix", "map (x: x * x) [ 1 2 3 ]");
//! assert_eq!(shown.unwrap(), b"[ 1 4 9 ]");
//! ```

mod builtins;
mod load;
mod lower;
mod print;
mod symbols;
mod syntax;
mod text;
mod value;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use midspan::host::{Backtrace, Fault, FaultKind, Handle, Hosts, Unwind};
use midspan::{Diagnostic, InputLimits, Limits, Options, Runtime, Sources, Span};

use crate::symbols::Symbols;
use crate::value::Eval;

type Result<T, E = Unwind> = std::result::Result<T, E>;

/// An evaluator of Nix. It serves one Midspan runtime, and keeps the files that it has read.
pub struct Nix(Rc<State>);

#[derive(Default)]
struct State {
    options: Options,
    search_path: RefCell<Vec<String>>,
    sources: RefCell<Sources>,
    symbols: RefCell<Symbols>,
    loaded: load::Loaded,
    regexes: builtins::Regexes,
    /// How deep the builtins are inside values.
    depth: Cell<usize>,
    /// Why a file could not be read. No program can catch that.
    refusal: RefCell<Option<Diagnostic>>,
}

/// Why an evaluation gives no value.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, or is not valid Nix.
    Refused(Diagnostic),
    /// The program has failed, with this message and in these calls.
    Failed(String, Backtrace),
    /// The run has passed a limit.
    Fault(Fault),
}

impl Error {
    /// The error as people read it, with an excerpt from [`Nix::sources`].
    pub fn render(&self, sources: &Sources) -> String {
        match self {
            Self::Refused(diagnostic) => diagnostic.render(sources),
            Self::Failed(message, backtrace) => backtrace.render(message, sources),
            Self::Fault(fault) => fault.render(sources),
        }
    }
}

/// The limits to run Nix under. Builtins such as `==` call back into the program, so they nest deeply.
pub fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.callbacks = 50_000;
    limits
}

impl Nix {
    /// An evaluator that compiles with `options`, whose target must be the runtime's.
    pub fn new(options: Options) -> Self {
        Self(Rc::new(State { options: options.open(true), ..State::default() }))
    }

    /// Sets where `<name>` is looked for. Each entry is `FOLDER` or `NAME=FOLDER`, as in `NIX_PATH`.
    pub fn set_search_path(&self, entries: impl IntoIterator<Item = impl Into<String>>) {
        self.0.search_path.replace(entries.into_iter().map(Into::into).collect());
    }

    /// Sets the limits on the files that it reads. Call it before any is read.
    pub fn set_input_limits(&self, limits: InputLimits) {
        self.0.sources.replace(Sources::with_limits(limits));
    }

    /// Adds the host functions that Nix programs call, and the apply hook.
    pub fn register(&self, hosts: &mut Hosts) {
        builtins::register(hosts, &self.0);
    }

    /// The files that have been read.
    pub fn sources(&self) -> Sources {
        self.0.sources.borrow().clone()
    }

    /// Checks the syntax and the variables of a file, without evaluating it.
    pub fn check(&self, file: &Path) -> Result<(), Diagnostic> {
        self.0.read(&absolute(file)?, &[]).map(drop)
    }

    /// Evaluates a file completely, and gives the value as `nix-instantiate --eval --strict` prints it.
    pub fn evaluate_file(&self, runtime: &mut Runtime, file: &Path) -> Result<Vec<u8>, Error> {
        let file = absolute(file).map_err(Error::Refused)?;
        self.evaluate(runtime, |eval| eval.import(&file))
    }

    /// Like [`Nix::evaluate_file`], for the `text` of a file that need not exist.
    pub fn evaluate_text(
        &self,
        runtime: &mut Runtime,
        file: impl AsRef<Path>,
        text: &str,
    ) -> Result<Vec<u8>, Error> {
        let file = absolute(file.as_ref()).map_err(Error::Refused)?;
        self.evaluate(runtime, |eval| eval.run_text(&file, text))
    }

    fn evaluate(
        &self,
        runtime: &mut Runtime,
        start: impl for<'c> FnOnce(&mut Eval<'_, 'c>) -> Result<Handle<'c>>,
    ) -> Result<Vec<u8>, Error> {
        runtime.enter(|cx| {
            let eval = &mut Eval { cx, state: &self.0 };
            let shown = start(eval).and_then(|value| {
                eval.force_all(value)?;
                Ok(eval.show(value))
            });
            shown.map_err(|unwind| eval.explain(unwind))
        })
    }
}

impl Eval<'_, '_> {
    fn explain(&self, unwind: Unwind) -> Error {
        match unwind {
            _ if let Some(diagnostic) = self.state.refusal.take() => Error::Refused(diagnostic),
            Unwind::Raise(exception) => {
                let message = self.load(exception.value()).and_then(|it| self.field(it, 0));
                let message = message.and_then(|it| self.bytes(it)).unwrap_or_default();
                Error::Failed(
                    String::from_utf8_lossy(message).into(),
                    exception.backtrace().clone(),
                )
            }
            Unwind::Fault(fault) if *fault.kind() == FaultKind::CyclicThunk => {
                Error::Failed("infinite recursion encountered".into(), fault.backtrace().clone())
            }
            Unwind::Fault(fault) => Error::Fault(fault),
            other => Error::Fault(Fault::new(other)),
        }
    }
}

impl std::fmt::Debug for Nix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Nix").finish_non_exhaustive()
    }
}

fn absolute(file: &Path) -> Result<PathBuf, Diagnostic> {
    let refuse =
        |error| Diagnostic::new(format!("cannot read {}: {error}", file.display()), Span::NONE);
    Ok(text::normal_path(&std::path::absolute(file).map_err(refuse)?))
}
