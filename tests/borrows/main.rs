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

    fn translate(&self, check_invariants: bool) -> Result<Unit, String> {
        self.read(|program| {
            Ok(Interpreter::new(program)
                .check_invariants(check_invariants)
                .translate(&*self.name)?)
        })
    }

    fn lambda(&self) -> Unit {
        self.translate(true).unwrap_or_else(|error| panic!("{error}"))
    }

    fn refusal(&self) -> String {
        self.translate(true).err().unwrap_or_else(|| panic!("{} is accepted", self.name))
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
    for name in ["choose", "list_nth", "hash_map"] {
        let source = Source::at(&folder("run").join(name).with_extension("rs"));
        insta::assert_snapshot!(name, format!("{}\n{}", source.text, source.lambda()));
    }
}

#[test]
fn translations_have_no_mutable_variable_or_store() {
    for source in Source::all("run") {
        let text = source.lambda().to_string();
        let heads = text.split('(').filter_map(|form| form.split_whitespace().next());
        for head in heads {
            let mutates = head.split(['.', '_']).any(|it| [":mut", "mut", "set"].contains(&it));
            assert!(!mutates, "{} has `{head}`", source.name);
        }
    }
}

#[test]
fn a_join_that_would_lend_in_a_circle_is_unsupported() {
    let text = "fn either(mut a: &mut i32, c: bool) {
        let b = &mut *a;
        if c { a = &mut *b; }
        if c { *a += 1 } else { *b += 2 }
    }";
    let message = Source { name: "circle".into(), text: text.into() }.refusal();
    assert!(message.starts_with(UNSUPPORTED) && message.contains("each other"), "{message}");
}
