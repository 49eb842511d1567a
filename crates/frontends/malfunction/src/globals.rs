//! What `(global ...)` can name: the user's definitions, and the library in `library.mlf`.

use std::fmt;
use std::sync::{Arc, LazyLock};

use midspan::lambda::{Builder, Expr, Layout};
use midspan::{InputLimits, Name};
use rustc_hash::FxHashMap;

use crate::sexp::{self, Sexp};

type Definition = dyn Fn(&Builder) -> Expr + Send + Sync;

/// Globals that you add to the built-in globals, or that replace some of them.
///
/// A path is written with dots: `"Axioms.add"` is `(global $Axioms $add)`. A leading `Stdlib` or
/// `Pervasives` makes no difference.
///
/// ```
/// use midspan::Sources;
/// use midspan_malfunction::Globals;
///
/// let mut globals = Globals::new();
/// globals.lambda("Axioms.answer", |b| b.int(42)).host("Axioms.gcd", "gcd", 2);
///
/// let mut sources = Sources::new();
/// let file = sources.add("a.mlf", "(apply (global $Axioms $gcd) (global $Axioms $answer) 12)");
/// let unit = midspan_malfunction::read(&sources, file, "a", &globals)?;
/// assert!(unit.to_string().contains("(host gcd"));
/// # Ok::<(), midspan::Diagnostic>(())
/// ```
#[derive(Clone, Default)]
pub struct Globals {
    definitions: FxHashMap<String, Arc<Definition>>,
}

impl Globals {
    /// The built-in globals alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Defines `path` as the value of the expression that `build` returns. Each unit that names the
    /// global evaluates the expression once, before anything else. To share one value between
    /// units, make the expression an import.
    pub fn lambda(
        &mut self,
        path: &str,
        build: impl Fn(&Builder) -> Expr + Send + Sync + 'static,
    ) -> &mut Self {
        self.definitions.insert(canonical(path).into(), Arc::new(build));
        self
    }

    /// Defines `path` as a curried function that calls the host function `name` with `arity`
    /// values. If `arity` is 0, the global is the result of one call.
    pub fn host(&mut self, path: &str, name: impl Into<Name>, arity: usize) -> &mut Self {
        let name = name.into();
        self.lambda(path, move |b| {
            let params: Vec<_> = (0..arity).map(|_| b.temporary(Layout::VALUE)).collect();
            let call = b.host(&name, params.iter().map(|&param| b.get(param)), Layout::VALUE);
            if params.is_empty() { call } else { b.function(params, call) }
        })
    }

    pub(crate) fn get(&self, canonical_path: &str) -> Option<&Definition> {
        self.definitions.get(canonical_path).map(|definition| &**definition)
    }
}

impl fmt::Debug for Globals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.definitions.keys()).finish()
    }
}

/// `path` without the name of the standard library.
pub(crate) fn canonical(path: &str) -> &str {
    path.strip_prefix("Stdlib.").or_else(|| path.strip_prefix("Pervasives.")).unwrap_or(path)
}

static LIBRARY: LazyLock<Sexp<'static>> = LazyLock::new(|| {
    sexp::parse(include_str!("library.mlf"), None, InputLimits::default())
        .expect("the library is well formed")
});

/// The name and the expression of each definition in the library.
pub(crate) fn library() -> impl Iterator<Item = (&'static str, &'static Sexp<'static>)> {
    LIBRARY.list().into_iter().flatten().map(|definition| match definition.list() {
        Some([name, value]) => (name.var().expect("the library binds variables"), value),
        _ => unreachable!("the library is a list of bindings"),
    })
}
