//! From a program's files to its units, in link order.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use midspan::lambda::{Mutability, Unit};
use midspan::storage::Cache;
use midspan::{Diagnostic, Name, Sources};
use rustc_hash::FxHashSet;

use crate::dump::Problem;
use crate::error::{Cause, LoadError};
use crate::lower::Translation;
use crate::stubs::Stubs;
use crate::toolchain::library::Library;
use crate::toolchain::ocamlc::Ocamlc;
use crate::toolchain::read_text;
use crate::toolchain::scratch::{Scratch, interface_beside};
use crate::toolchain::version::{EXIT_UNIT, is_library_unit, source_name};
use crate::typing::Typing;
use crate::{dump, lower, predef, stubs};

/// Turns `.ml`, `.mli` and `.dlambda` files into units.
///
/// ```no_run
/// let mut sources = midspan::Sources::new();
/// let loader = midspan_ocaml::Loader::new().flags(["-unsafe"]);
/// let program = loader.load(&mut sources, &["queue.mli", "queue.ml", "main.ml"])?;
/// eprint!("{}", program.warnings());
/// assert_eq!(&**program.units()[0].name(), midspan_ocaml::PREDEFINED);
/// # Ok::<(), midspan_ocaml::LoadError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    flags: Vec<OsString>,
    alone: bool,
    ocamlc: Option<PathBuf>,
    cache: Option<PathBuf>,
    reused: Option<Cache>,
}

/// What [`Loader::load`] gives.
#[derive(Debug)]
pub struct Loaded {
    units: Vec<Unit>,
    warnings: String,
    ocamlc_time: Option<Duration>,
    read_time: Duration,
}

/// A dump that is yet to be read.
struct Unread {
    name: String,
    text: String,
    /// The name and the text of the source that its locations point into, if that is at hand.
    source: Option<(String, String)>,
}

/// What the translation of each unit assumes of the whole program.
#[derive(Clone, Copy)]
struct Assumptions<'a> {
    stubs: &'a Stubs,
    typing: Typing,
    immutable_loads: Mutability,
}

impl Unread {
    fn saved(file: &Path) -> Result<Self, Cause> {
        Ok(Self { name: file.display().to_string(), text: read_text(file)?, source: None })
    }

    /// Its spans point into the source if there is one, and otherwise into the dump.
    fn translate(
        self,
        sources: &mut Sources,
        assumed: Assumptions<'_>,
    ) -> Result<Translation, Diagnostic> {
        let Assumptions { stubs, typing, immutable_loads } = assumed;
        let limits = sources.limits();
        if let Some((name, text)) = self.source {
            let source = sources.add(name, text);
            sources.input(source)?;
            // A dump that is refused is read again below, so that the error can show it.
            if let Ok(dump) = dump::parse(source, &self.text, Some(source), limits, immutable_loads)
            {
                return lower::lower(&dump, typing, stubs);
            }
        }
        let file = sources.add(self.name, self.text);
        let dump = dump::parse(file, sources.input(file)?, None, limits, immutable_loads)?;
        lower::lower(&dump, typing, stubs)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FileKind {
    Implementation,
    Interface,
    Dump,
}

impl FileKind {
    fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_ascii_lowercase().to_str()? {
            "ml" => Some(Self::Implementation),
            "mli" => Some(Self::Interface),
            "dlambda" => Some(Self::Dump),
            _ => None,
        }
    }
}

impl Loader {
    /// A loader of whole programs, with the part of the standard library that they need.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether a loader accepts the extension of `file`.
    pub fn takes(file: &Path) -> bool {
        FileKind::of(file).is_some()
    }

    /// The interface that is read with `file`, if that is a `.ml` file and has one beside it.
    pub fn interface_of(file: &Path) -> Option<PathBuf> {
        (FileKind::of(file)? == FileKind::Implementation).then(|| interface_beside(file))?
    }

    /// Passes `flags` to `ocamlc` for the files given, but not for the library.
    pub fn flags(mut self, flags: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Loads only the given files, without the standard library. Their imports are left unresolved.
    pub fn without_library(self) -> Self {
        Self { alone: true, ..self }
    }

    /// Runs `program`, and not the first `ocamlc` on the `PATH`.
    pub fn ocamlc(self, program: impl Into<PathBuf>) -> Self {
        Self { ocamlc: Some(program.into()), ..self }
    }

    /// Keeps the library's dumps in `folder`, and not in `midspan` under the user's cache folder.
    pub fn cache(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache: Some(folder.into()), ..self }
    }

    /// Keeps what `ocamlc` makes of each file in `cache`, and runs it again only for a file that has changed, or
    /// that names a module whose interface has.
    pub fn reuse(self, cache: Cache) -> Self {
        Self { reused: Some(cache), ..self }
    }

    /// Compiles and reads `files` in order. The files that spans point into go in `sources`.
    pub fn load(
        &self,
        sources: &mut Sources,
        files: &[impl AsRef<Path>],
    ) -> Result<Loaded, LoadError> {
        self.load_with_c(sources, files, |_| false)
    }

    /// Like [`Loader::load`], and an external with `[@@noalloc]`, `[@unboxed]` or `[@untagged]` calls its C function,
    /// if `is_there` says that the program will be linked with it. See [`Hosts::has_c_function`](midspan::host::Hosts::has_c_function).
    pub fn load_with_c(
        &self,
        sources: &mut Sources,
        files: &[impl AsRef<Path>],
        is_there: impl Fn(&str) -> bool,
    ) -> Result<Loaded, LoadError> {
        let files: Vec<_> = files.iter().map(AsRef::as_ref).collect();
        self.load_paths(sources, &files, &is_there).map_err(LoadError)
    }

    fn load_paths(
        &self,
        sources: &mut Sources,
        files: &[&Path],
        is_there: &dyn Fn(&str) -> bool,
    ) -> Result<Loaded, Cause> {
        let (units, warnings, ocamlc_time, read_time) = Default::default();
        let mut loaded = Loaded { units, warnings, ocamlc_time, read_time };
        let mut needed = FxHashSet::default();
        let (mut own, mut spellings) = (Vec::new(), Vec::new());
        let dumps = self.dumps(files, &mut loaded)?;
        let text = |&file: &&Path| {
            (FileKind::of(file)? != FileKind::Dump).then(|| read_text(file).ok())?
        };
        let texts: Vec<_> = files.iter().map(text).collect();
        let stubs = stubs::declared_in(texts.iter().flatten().map(String::as_str), is_there);
        let assumed = self.assumptions(texts, &dumps, &stubs);
        for dump in dumps {
            let Translation { unit, imports, series } = loaded.read(sources, dump, assumed)?;
            needed.extend(imports);
            spellings.extend(series);
            own.push(unit);
        }
        if self.alone {
            loaded.units = own;
            return Ok(loaded);
        }
        // Saved dumps that stand on their own run without OCaml.
        if loaded.ocamlc_time.is_none() && !needed.iter().any(|unit| is_library_unit(unit)) {
            let series = spellings.first().map(|&(series, _)| series).unwrap_or_default();
            loaded.units = [predef::of_series(series)].into_iter().chain(own).collect();
            return Ok(loaded);
        }
        let library = self.library(&mut loaded)?;
        let release = library.release;
        // Another release's dump would read the wrong fields of the library's modules.
        if let Some(&(series, span)) = spellings.iter().find(|it| it.0 != release.series()) {
            return Err(Diagnostic::from(Problem::OtherRelease(series, release).at(span)).into());
        }
        let mut linked = loaded.read_library(sources, &library, needed, assumed)?;
        let (predefined, exit) = (predef::of_series(release.series()), linked.pop());
        loaded.units = [predefined].into_iter().chain(linked).chain(own).chain(exit).collect();
        Ok(loaded)
    }

    /// A file has no text if it is a dump.
    fn assumptions<'a>(
        &self,
        texts: Vec<Option<String>>,
        dumps: &[Unread],
        stubs: &'a Stubs,
    ) -> Assumptions<'a> {
        let dumps = || dumps.iter().map(|dump| &*dump.text);
        let typing = Typing::of(&self.flags, texts, dumps());
        Assumptions { stubs, typing, immutable_loads: typing.immutable_loads(dumps()) }
    }

    /// Each file's dump.
    fn dumps(&self, files: &[&Path], loaded: &mut Loaded) -> Result<Vec<Unread>, Cause> {
        let kind = |&file: &&Path| FileKind::of(file).ok_or(Cause::UnknownEnding(file.into()));
        let kinds = files.iter().map(kind).collect::<Result<Vec<_>, _>>()?;
        if kinds.iter().all(|&kind| kind == FileKind::Dump) {
            return files.iter().copied().map(Unread::saved).collect();
        }
        let start = Instant::now();
        let ocamlc = Ocamlc::find(self.ocamlc.as_deref())?;
        let mut scratch = Scratch::for_files(&ocamlc, &self.flags, files)?;
        if let Some(cache) = &self.reused {
            scratch.reuse(cache)?;
        }
        let mut dumps = Vec::new();
        for (&file, kind) in files.iter().zip(kinds) {
            match kind {
                FileKind::Dump => dumps.push(Unread::saved(file)?),
                FileKind::Interface => scratch.interface(file)?,
                FileKind::Implementation => {
                    let (name, text) =
                        (format!("{} (dump)", file.display()), scratch.implementation(file)?);
                    dumps.push(Unread { name, text, source: self.source(file)? });
                }
            }
        }
        loaded.warnings = scratch.messages;
        loaded.ocamlc_time = Some(start.elapsed());
        Ok(dumps)
    }

    /// The name and the text of `file`, unless locations count the bytes of a preprocessor's output.
    fn source(&self, file: &Path) -> Result<Option<(String, String)>, Cause> {
        if self.flags.iter().any(|flag| flag == "-pp") {
            return Ok(None);
        }
        Ok(Some((file.display().to_string(), read_text(file)?)))
    }

    /// The standard library of the `ocamlc` in use.
    fn library(&self, loaded: &mut Loaded) -> Result<Library, Cause> {
        let start = Instant::now();
        let usual = || dirs::cache_dir().map(|folder| folder.join("midspan"));
        let cache = self.cache.clone().or_else(usual).ok_or(Cause::NoCache)?;
        let library = Library::open(&Ocamlc::find(self.ocamlc.as_deref())?, &cache)?;
        *loaded.ocamlc_time.get_or_insert_default() += start.elapsed();
        Ok(library)
    }
}

impl Loaded {
    /// The units, in link order.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// Gives up the [`units`](Self::units).
    pub fn into_units(self) -> Vec<Unit> {
        self.units
    }

    /// What `ocamlc` printed about the files, as it printed it.
    pub fn warnings(&self) -> &str {
        &self.warnings
    }

    /// The time spent on getting dumps from `ocamlc`, if it was needed.
    pub fn ocamlc_time(&self) -> Option<Duration> {
        self.ocamlc_time
    }

    /// The time spent on reading dumps.
    pub fn read_time(&self) -> Duration {
        self.read_time
    }

    /// The `needed` units of `library` and those that they need, ending with [`EXIT_UNIT`].
    fn read_library(
        &mut self,
        sources: &mut Sources,
        library: &Library,
        mut needed: FxHashSet<Name>,
        assumed: Assumptions<'_>,
    ) -> Result<Vec<Unit>, Cause> {
        needed.insert(EXIT_UNIT.into());
        let mut units = Vec::new();
        // A unit imports only those before it, so one pass backwards finds them all.
        for &name in library.release.library().iter().rev() {
            if needed.contains(name) {
                let source = Some((source_name(name), read_text(&library.source(name))?));
                let dump = Unread { source, ..Unread::saved(&library.dump(name))? };
                let read = self.read(sources, dump, assumed)?;
                needed.extend(read.imports);
                units.push(read.unit);
            }
        }
        units.reverse();
        Ok(units)
    }

    fn read(
        &mut self,
        sources: &mut Sources,
        dump: Unread,
        assumed: Assumptions<'_>,
    ) -> Result<Translation, Cause> {
        let start = Instant::now();
        let unit = dump.translate(sources, assumed)?;
        self.read_time += start.elapsed();
        Ok(unit)
    }
}
