//! The Rust programs of `programs/borrows`, whose expected results are rustc's.

#![allow(clippy::unwrap_used)]

mod builder;
#[path = "../engines.rs"]
mod engines;
mod execution;
mod run;
mod scale;

use std::fs;
use std::path::{Path, PathBuf};

use midspan::borrows::{Interpreter, Program};
use midspan::lambda::Unit;
use midspan::{Diagnostic, Sources};

/// A Rust file.
struct Source {
    name: String,
    text: String,
}

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("programs/borrows").join(name)
}

impl Source {
    fn at(path: &Path) -> Self {
        let name = path.file_stem().unwrap().to_str().unwrap().into();
        Self { name, text: fs::read_to_string(path).unwrap() }
    }

    /// The programs in a folder, in order of name.
    fn all(kind: &str) -> Vec<Self> {
        let paths = fs::read_dir(folder(kind)).unwrap().map(|entry| entry.unwrap().path());
        let mut paths: Vec<_> = paths.filter(|path| path.extension().unwrap() == "rs").collect();
        paths.sort();
        assert!(!paths.is_empty());
        paths.iter().map(|path| Self::at(path)).collect()
    }

    /// Hands the program to `then`. An error of either step is rendered.
    fn read<T>(&self, then: impl FnOnce(&Program) -> Result<T, Diagnostic>) -> Result<T, String> {
        let mut sources = Sources::new();
        let file = sources.add(format!("{}.rs", self.name), &self.text);
        let result = midspan_rust::read(&sources, file).and_then(|program| then(&program));
        result.map_err(|error| error.render(&sources))
    }

    fn translate(&self) -> Result<Unit, String> {
        self.read(|program| Ok(Interpreter::new(program).translate(&*self.name)?))
    }

    fn lambda(&self) -> Unit {
        self.translate().unwrap_or_else(|error| panic!("{error}"))
    }

    fn refusal(&self) -> String {
        self.translate().err().unwrap_or_else(|| panic!("{} is accepted", self.name))
    }
}

const UNSUPPORTED: &str = "error: unsupported: ";

#[test]
fn ill_borrowed_programs_are_refused() {
    for source in Source::all("refuse") {
        let message = source.refusal();
        assert!(!message.starts_with(UNSUPPORTED), "{message}");
        insta::assert_snapshot!(format!("refuse_{}", source.name), message);
    }
}

#[test]
fn programs_outside_the_subset_are_called_unsupported() {
    for source in Source::all("unsupported") {
        let message = source.refusal();
        assert!(message.starts_with(UNSUPPORTED), "{message}");
        assert!(message.contains(&format!("--> {}.rs:", source.name)), "{message}");
    }
}

#[test]
fn translations_are_readable() {
    for name in ["choose", "list_nth"] {
        let source = Source::at(&folder("run").join(name).with_extension("rs"));
        insta::assert_snapshot!(name, format!("{}\n{}", source.text, source.lambda()));
    }
}
