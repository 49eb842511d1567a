//! Reads, compiles and runs code while the program runs: files, chunks of files, and the prelude.

use std::cell::RefCell;
use std::fs::{self, File};
use std::hash::Hash;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use midspan::host::{Fault, Handle, Root, Unwind, Value};
use midspan::lambda::{self, Builder, Expr, Unit};
use midspan::{Compiler, Diagnostic, RunError, Span};
use rustc_hash::FxHashMap;

use crate::builtins::{self, Body, Builtin};
use crate::lower::{self, Chunk, Lowering};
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
    /// The value of each file, which may be a thunk.
    files: RefCell<FxHashMap<PathBuf, Root>>,
    /// The value of each builtin, which is made once so that it is equal to itself.
    builtins: RefCell<FxHashMap<&'static str, Root>>,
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
        let most = (limits.size as u64).saturating_add(1);
        File::open(path)
            .and_then(|file| file.take(most).read_to_end(&mut bytes))
            .map_err(|error| Diagnostic::new(format!("cannot read {name}: {error}"), Span::NONE))?;
        self.parse(path, bytes, given)
    }

    fn parse(
        &self,
        path: &Path,
        text: Vec<u8>,
        given: &[Symbol],
    ) -> Result<(Tree, Term), Diagnostic> {
        let file = self.sources.borrow_mut().add_bytes(path.display().to_string(), text)?;
        let folder = path.parent().unwrap_or(path);
        syntax::parse(&self.sources.borrow(), file, folder, &mut self.symbols.borrow_mut(), given)
    }
}

/// The file that an import of `path` reads. Relative paths start from where a link leads.
fn file_of(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let mut path = text::normal_path(path);
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path = text::normal_path(&path.with_file_name("").join(target));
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
        if self.export(PRELUDE).is_err() {
            let mut sources = self.state.sources.borrow_mut();
            let file = sources.add("prelude.lam", builtins::prelude_text());
            let unit = lambda::parse(&sources, file);
            drop(sources);
            self.run(unit)?;
        }
        let b = Builder::new();
        self.run(b.finish(UNIT, build(&b)))
    }

    /// The value of `term`, which may be a thunk.
    fn run_term(&mut self, (tree, term): (Tree, Term)) -> Result<Handle<'c>> {
        let (tree, state) = (Rc::new(tree), self.state);
        self.run_lambda(|b| Lowering::new(b, state, &tree).delay(term))
    }

    /// The value of the builtin `name`, which `make` gives the first time.
    pub(crate) fn builtin(
        &mut self,
        name: &'static str,
        make: impl FnOnce(&mut Self) -> Result<Handle<'c>>,
    ) -> Result<Handle<'c>> {
        self.cached(&self.state.loaded.builtins, name, make)
    }

    pub(crate) fn run_builtin(&mut self, builtin: &'static Builtin) -> Result<Handle<'c>> {
        match builtin.body {
            Body::Zero(host) => host(self, []),
            _ => self
                .builtin(builtin.name, |eval| eval.run_lambda(|b| lower::as_function(b, builtin))),
        }
    }

    pub(crate) fn is_builtin(&self, value: Value<'_>) -> bool {
        let builtins = self.state.loaded.builtins.borrow();
        builtins.values().any(|root| self.load(root).is_ok_and(|it| self.get(it).same(value)))
    }

    pub(crate) fn run_text(&mut self, path: &Path, text: &str) -> Result<Handle<'c>> {
        let parsed =
            self.state.parse(path, text.into(), &[]).map_err(|error| self.refuse(error))?;
        self.run_term(parsed)
    }

    /// What `make` gave for `key` the first time.
    fn cached<K: Hash + Eq>(
        &mut self,
        cache: &RefCell<FxHashMap<K, Root>>,
        key: K,
        make: impl FnOnce(&mut Self) -> Result<Handle<'c>>,
    ) -> Result<Handle<'c>> {
        if let Some(value) = cache.borrow().get(&key) {
            return self.load(value);
        }
        let value = make(self)?;
        cache.borrow_mut().insert(key, self.root(value)?);
        Ok(value)
    }

    fn run_file(&mut self, file: &Path, given: &[Symbol]) -> Result<Handle<'c>> {
        if let Some(text) = builtins::own_file(file) {
            return self.run_text(file, text);
        }
        let parsed = self.state.read(file, given).map_err(|error| match error.span().file() {
            // A file that cannot be read has no place of its own, so the import is shown.
            None if !self.backtrace().frames().is_empty() => self.exception(ERROR, error.message()),
            _ => self.refuse(error),
        })?;
        self.run_term(parsed)
    }

    /// The value of a file, which may be a thunk.
    pub(crate) fn import(&mut self, path: &Path) -> Result<Handle<'c>> {
        let files = &self.state.loaded.files;
        self.cached(files, path.into(), |eval| {
            let file = file_of(path);
            match file == path {
                true => eval.run_file(&file, &[]),
                false => eval.cached(files, file.clone(), |eval| eval.run_file(&file, &[])),
            }
        })
    }

    /// The value of a file, with the attributes of `set` in scope.
    pub(crate) fn import_with(&mut self, set: Handle<'c>, path: &Path) -> Result<Handle<'c>> {
        let given: Vec<_> = self.attributes(set)?.iter().map(|(entry, _)| entry.key).collect();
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
