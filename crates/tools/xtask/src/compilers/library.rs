//! Compiling OCaml's standard library: the work on which two builds of `ocamlc` are compared.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::sources;
use crate::cache;
use crate::files::{files_in, stem};
use crate::process::{self, Finished};

/// The flags of every unit. The others that OCaml's own build passes change only its warnings.
const FLAGS: [&str; 7] = ["-c", "-g", "-w", "-a", "-nostdlib", "-principal", "-no-alias-deps"];

/// The sources and outputs lie in this folder below the compiler's working folder. `midspan run`
/// would take a `.cmi` file in the working folder for a part of the compiler that it runs.
const BELOW: &str = "stdlib";

/// The units that `Stdlib` needs, and itself.
const BASIC: [&str; 3] = ["camlinternalFormatBasics", "camlinternalAtomic", "stdlib"];

/// The library's sources, in a folder of their own.
pub(crate) struct Library {
    folder: TempDir,
    /// In an order in which they compile.
    sources: Vec<Source>,
}

struct Source {
    /// Relative to the working folder.
    path: PathBuf,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Basic,
    Plain,
    /// Its interface adds labels to the functions of another unit.
    Labelled,
}

/// How many files one run of the compiler is given.
#[derive(Clone, Copy)]
pub(crate) enum Batch {
    One,
    /// All that take the same flags.
    Many,
}

/// What compiling the library gave.
pub(crate) struct Compiled {
    pub(crate) runs: Vec<Finished>,
    /// The contents of each `.cmi` and `.cmo` file.
    pub(crate) files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Library {
    /// The first `count` of its interfaces and implementations.
    pub(crate) fn new(count: usize) -> Result<Self> {
        let (folder, installed) = (tempfile::tempdir()?, sources::installed()?);
        let uncapitalised = |name: &str| name[..1].to_lowercase() + &name[1..];
        let files = |stem: &str| ["mli", "ml"].map(|ending| format!("{stem}.{ending}"));
        // The library is installed without the prefix that most of its units have.
        let mut names = BTreeMap::from([("std_exit.ml".to_owned(), "std_exit.ml".to_owned())]);
        for unit in sources::units_of(&installed, &["stdlib.cma"])? {
            let plain = files(&uncapitalised(unit.trim_start_matches("Stdlib__")));
            names.extend(plain.into_iter().zip(files(&uncapitalised(&unit))));
        }
        names.retain(|file, _| installed.join(file).exists());
        // Only `sys.ml` is generated, and another library's `bigarray.mli` is installed over this one's.
        let tree = cache::ocaml_source()?.join("stdlib");
        let locate =
            |file: &String| if tree.join(file).exists() { &tree } else { &installed }.join(file);
        let basic = BASIC.map(files).concat();
        let others = names.keys().filter(|file| !basic.contains(file)).map(locate);
        let sorted = process::run(Command::new("ocamldep").arg("-sort").args(others))?.stdout;
        let sorted = String::from_utf8(sorted)?;

        fs::create_dir(folder.path().join(BELOW))?;
        let mut sources = Vec::new();
        for source in basic.iter().map(locate).chain(sorted.split_whitespace().map(PathBuf::from)) {
            let file = source.file_name().context("ocamldep named no file")?;
            let path = Path::new(BELOW).join(&names[&*file.to_string_lossy()]);
            fs::write(folder.path().join(&path), with_aliases(&fs::read_to_string(&source)?))?;
            let kind = match &*stem(&source) {
                unit if BASIC.contains(&unit) => Kind::Basic,
                unit if unit.ends_with("Labels") || unit == "float" => Kind::Labelled,
                _ => Kind::Plain,
            };
            sources.push(Source { path, kind });
        }
        sources.sort_by_key(|source| source.kind);
        sources.truncate(count);
        Ok(Self { folder, sources })
    }

    /// Compiles it with the command that `compiler` gives, and removes the outputs again. Every
    /// compiler works in the same folder, because a `.cmo` file names its folder.
    pub(crate) fn compile(&self, batch: Batch, compiler: impl Fn() -> Command) -> Result<Compiled> {
        let folder = self.folder.path();
        let mut compiled = Compiled { runs: Vec::new(), files: BTreeMap::new() };
        for sources in
            self.sources.chunk_by(|a, b| matches!(batch, Batch::Many) && a.kind == b.kind)
        {
            let mut command = compiler();
            command.current_dir(folder).args(FLAGS).args(["-I", BELOW]).args(
                match sources[0].kind {
                    Kind::Basic => Some("-nopervasives"),
                    Kind::Plain => None,
                    Kind::Labelled => Some("-nolabels"),
                },
            );
            command.args(sources.iter().map(|source| &source.path));
            compiled.runs.push(process::run(&mut command)?);
        }
        let below = folder.join(BELOW);
        for file in [files_in(&below, "cmi")?, files_in(&below, "cmo")?].concat() {
            compiled.files.insert(file.strip_prefix(folder)?.into(), fs::read(&file)?);
            fs::remove_file(file)?;
        }
        Ok(compiled)
    }
}

/// `Stdlib` is installed with its closing aliases still to be pointed at the prefixed units.
fn with_aliases(source: &str) -> String {
    match source.split_once("(*MODULE_ALIASES*)") {
        Some((code, aliases)) => format!("{code}{}", aliases.replace("= ", "= Stdlib__")),
        None => source.to_owned(),
    }
}
