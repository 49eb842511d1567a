//! Reads, compiles and runs code while the program runs: files, chunks of files, and the prelude.

use std::cell::{Cell, RefCell};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use midspan::host::{Fault, Handle, Root, Unwind};
use midspan::lambda::{self, Builder, Expr, Unit};
use midspan::{Compiler, Diagnostic, RunError, Span};
use rustc_hash::FxHashMap;

use crate::builtins::{self, Builtin};
use crate::lower::{Chunk, Lowering};
use crate::symbols::Symbol;
use crate::syntax::{self, Term, Tree};
use crate::value::{ERROR, Eval};
use crate::{Result, State, text};

/// The unit of the builtins that are written in Lambda.
pub(crate) const PRELUDE: &str = "nix.prelude";
/// Every other unit.
const UNIT: &str = "nix.unit";

#[derive(Default)]
pub(crate) struct Loaded {
    has_prelude: Cell<bool>,
    /// The value of each file, which may be a thunk.
    files: RefCell<FxHashMap<PathBuf, Root>>,
    chunks: RefCell<Vec<Deferred>>,
    /// The chunk of each deferred value, and its place in that.
    values: RefCell<Vec<(usize, usize)>>,
}

enum Deferred {
    Waiting(Rc<Chunk>),
    Compiled(Root),
}

impl Loaded {
    /// Numbers the values of `chunks` in order, and gives the first number.
    pub(crate) fn defer(&self, chunks: Vec<Chunk>) -> usize {
        let (mut all, mut values) = (self.chunks.borrow_mut(), self.values.borrow_mut());
        let first = values.len();
        for chunk in chunks {
            values.extend((0..chunk.len()).map(|place| (all.len(), place)));
            all.push(Deferred::Waiting(chunk.into()));
        }
        first
    }
}

impl State {
    pub(crate) fn read(&self, path: &Path, given: &[Symbol]) -> Result<(Tree, Term), Diagnostic> {
        let (name, limits, mut bytes) =
            (path.display(), self.sources.borrow().limits(), Vec::new());
        let refuse = |message: String| Diagnostic::new(message, Span::NONE);
        let most = (limits.size as u64).saturating_add(1);
        File::open(path)
            .and_then(|file| file.take(most).read_to_end(&mut bytes))
            .map_err(|error| refuse(format!("cannot read {name}: {error}")))?;
        limits.check_size(&name.to_string(), bytes.len())?;
        let text = String::from_utf8(bytes).map_err(|error| {
            let line = error.as_bytes()[..error.utf8_error().valid_up_to()]
                .split(|&byte| byte == b'\n')
                .count();
            refuse(format!("{name}:{line}: the file is not UTF-8 text; save it as UTF-8"))
        })?;
        self.parse(path, text, given)
    }

    fn parse(
        &self,
        path: &Path,
        text: String,
        given: &[Symbol],
    ) -> Result<(Tree, Term), Diagnostic> {
        let file = self.sources.borrow_mut().add(path.display().to_string(), text);
        let folder = path.parent().unwrap_or(path);
        syntax::parse(&self.sources.borrow(), file, folder, &mut self.symbols.borrow_mut(), given)
    }
}

/// The file that an import of `path` reads. Relative paths start from where a link leads.
fn file_of(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let clean = |path: &Path| text::to_path(&text::normalise(text::of_path(path)));
    let mut path = clean(path);
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path = clean(&path.with_file_name("").join(target));
    }
    if path.is_dir() { path.join("default.nix") } else { path }
}

impl<'c> Eval<'_, 'c> {
    fn refuse(&self, diagnostic: Diagnostic) -> Unwind {
        let fault = Fault::new(diagnostic.message());
        self.state.refusal.replace(Some(diagnostic));
        fault.into()
    }

    fn run(&mut self, unit: Result<Unit, Diagnostic>) -> Result<Handle<'c>> {
        let mut compiler = Compiler::new(self.state.options);
        builtins::declare(&mut compiler);
        let unit = unit.map_err(|error| self.refuse(error))?;
        let program =
            compiler.add(&unit).and_then(|()| compiler.compile()).map_err(|it| self.refuse(it))?;
        match program.run_in(self.cx) {
            Ok(()) => self.export(unit.name()),
            Err(RunError::Unwind(unwind)) => Err(unwind),
            Err(other) => Err(Fault::new(other).into()),
        }
    }

    /// Runs what `build` builds.
    fn run_lambda(&mut self, build: impl FnOnce(&Builder) -> Expr) -> Result<Handle<'c>> {
        if !self.state.loaded.has_prelude.get() {
            let mut sources = self.state.sources.borrow_mut();
            let file = sources.add("prelude.lam", builtins::prelude_text());
            let unit = lambda::parse(&sources, file);
            drop(sources);
            self.run(unit)?;
            self.state.loaded.has_prelude.set(true);
        }
        let b = Builder::new();
        self.run(b.finish(UNIT, build(&b)))
    }

    /// The value of `term`, which may be a thunk.
    fn run_term(&mut self, (tree, term): (Tree, Term)) -> Result<Handle<'c>> {
        let (tree, state) = (Rc::new(tree), self.state);
        self.run_lambda(|b| Lowering::new(b, state, &tree).delay(term))
    }

    pub(crate) fn run_builtin(&mut self, builtin: &'static Builtin) -> Result<Handle<'c>> {
        let mut tree = Tree::default();
        let term = tree.add(syntax::builtin_form(builtin), Span::NONE);
        self.run_term((tree, term))
    }

    pub(crate) fn run_text(&mut self, path: &Path, text: &str) -> Result<Handle<'c>> {
        let parsed =
            self.state.parse(path, text.into(), &[]).map_err(|error| self.refuse(error))?;
        self.run_term(parsed)
    }

    /// What `make` gave for `path` the first time.
    pub(crate) fn once(
        &mut self,
        path: &Path,
        make: impl FnOnce(&mut Self) -> Result<Handle<'c>>,
    ) -> Result<Handle<'c>> {
        let files = &self.state.loaded.files;
        if let Some(value) = files.borrow().get(path) {
            return self.load(value);
        }
        let value = make(self)?;
        files.borrow_mut().insert(path.into(), self.root(value)?);
        Ok(value)
    }

    fn run_file(&mut self, file: &Path, given: &[Symbol]) -> Result<Handle<'c>> {
        if let Some(text) = builtins::own_file(file) {
            return self.run_text(file, text);
        }
        let parsed = self.state.read(file, given).map_err(|error| match error.span().file() {
            // The import is then the place to show.
            None if !self.backtrace().frames().is_empty() => self.exception(ERROR, error.message()),
            _ => self.refuse(error),
        })?;
        self.run_term(parsed)
    }

    /// The value of a file, which may be a thunk.
    pub(crate) fn import(&mut self, path: &Path) -> Result<Handle<'c>> {
        self.once(path, |eval| {
            let file = file_of(path);
            match file == path {
                true => eval.run_file(&file, &[]),
                false => eval.once(&file, |eval| eval.run_file(&file, &[])),
            }
        })
    }

    /// The value of a file, with the attributes of `set` in scope.
    pub(crate) fn import_with(&mut self, set: Handle<'c>, path: &Path) -> Result<Handle<'c>> {
        let given: Vec<_> = self.attributes(set)?.iter().map(|(key, _)| key.symbol()).collect();
        let value = self.run_file(&file_of(path), &given)?;
        if given.is_empty() { Ok(value) } else { self.call_with(value, &[set]) }
    }

    /// The function of a deferred value.
    pub(crate) fn deferred(&mut self, number: usize) -> Result<Handle<'c>> {
        let (state, loaded) = (self.state, &self.state.loaded);
        let (index, place) = loaded.values.borrow()[number];
        let chunk = match &loaded.chunks.borrow()[index] {
            Deferred::Compiled(functions) => return self.field(self.load(functions)?, place),
            Deferred::Waiting(chunk) => Rc::clone(chunk),
        };
        let functions = self.run_lambda(|b| chunk.lower(b, state))?;
        loaded.chunks.borrow_mut()[index] = Deferred::Compiled(self.root(functions)?);
        self.field(functions, place)
    }
}
