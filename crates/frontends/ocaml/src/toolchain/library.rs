//! Keeps the dumps of the standard library in a cache, one folder for each installation.
//!
//! A folder is filled under a lock and then renamed into place. So if two runs race, only one does
//! the work, and a run that is killed leaves no half-filled folder for a later run to trust.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use rustc_hash::FxBuildHasher;

use super::ocamlc::Ocamlc;
use super::read_text;
use super::scratch::Scratch;
use super::version::{DUMP_FLAGS, Release, library_flags, prepare_source, source_name};
use crate::error::Cause;

/// A folder with the source and the dump of each unit of the standard library.
pub(crate) struct Library {
    folder: PathBuf,
    pub(crate) release: Release,
}

impl Library {
    /// The library of `ocamlc`, which is dumped into `cache` unless it is there.
    pub(crate) fn open(ocamlc: &Ocamlc, cache: &Path) -> Result<Self, Cause> {
        let key =
            FxBuildHasher.hash_one((ocamlc.identity()?, DUMP_FLAGS, env!("CARGO_PKG_VERSION")));
        let name = |release| format!("ocaml-{release}-{key:016x}");
        let of = |release| Self { folder: cache.join(name(release)), release };
        // The name of a folder tells the release, which saves running `ocamlc` to ask.
        if let Some(library) = Release::ALL.into_iter().map(of).find(Self::is_whole) {
            return Ok(library);
        }
        let release = ocamlc.release()?;
        let (name, library) = (name(release), of(release));
        let unusable = |source| Cause::Cache { folder: cache.to_owned(), source };
        fs::create_dir_all(cache).map_err(unusable)?;
        let lock = File::create(cache.join(format!("{name}.lock"))).map_err(unusable)?;
        lock.lock().map_err(unusable)?;
        if !library.is_whole() {
            let partial = Self { folder: cache.join(format!("{name}.partial")), release };
            fs::create_dir_all(&partial.folder).map_err(unusable)?;
            partial.fill(ocamlc)?;
            if library.folder.exists() {
                fs::remove_dir_all(&library.folder).map_err(unusable)?;
            }
            fs::rename(&partial.folder, &library.folder).map_err(unusable)?;
        }
        Ok(library)
    }

    /// The file that holds the dump of `unit`.
    pub(crate) fn dump(&self, unit: &str) -> PathBuf {
        self.folder.join(format!("{unit}.dlambda"))
    }

    /// The file that holds the source of `unit`.
    pub(crate) fn source(&self, unit: &str) -> PathBuf {
        self.folder.join(source_name(unit))
    }

    /// Tools that clean caches may have taken some of the files.
    fn is_whole(&self) -> bool {
        let units = self.release.library();
        let mut files = units.iter().flat_map(|unit| [self.dump(unit), self.source(unit)]);
        files.all(|file| fs::metadata(file).is_ok_and(|file| file.len() > 0))
    }

    /// Each unit is compiled against installed interfaces, so any order will do.
    fn fill(&self, ocamlc: &Ocamlc) -> Result<(), Cause> {
        let sources = ocamlc.library_folder()?;
        let (units, next) = (self.release.library(), AtomicUsize::new(0));
        let work = || {
            while let Some(unit) = units.get(next.fetch_add(1, Ordering::Relaxed)) {
                let source = prepare_source(unit, read_text(&sources.join(source_name(unit)))?);
                let dump = super::without_indentation(&dump_installed(ocamlc, &source, unit)?);
                for (file, text) in [(self.source(unit), source), (self.dump(unit), dump)] {
                    fs::write(&file, text).map_err(Cause::io("write", &file))?;
                }
            }
            Ok(())
        };
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(8);
        thread::scope(|scope| {
            // Where no thread can be had, this one does all the work.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..threads).filter_map(spawn).collect();
            work()?;
            others.into_iter().try_for_each(|other| other.join().expect("dumping does not panic"))
        })
    }
}

/// The dump of a unit of the library, with its fields in the order of its installed interface.
fn dump_installed(ocamlc: &Ocamlc, source: &str, unit: &str) -> Result<String, Cause> {
    let file = PathBuf::from(source_name(unit));
    let flags = ["-w", "-a"].iter().chain(library_flags(unit)).map(OsStr::new);
    let mut scratch = Scratch::new(ocamlc, flags, 0)?;
    // Any interface beside the source makes `ocamlc` look for a compiled one.
    scratch.put(&file.with_extension("mli"), b"")?;
    scratch.put(&file, source.as_bytes())?;
    scratch.dump_as(&file, format!("{unit}.cmo").as_ref())
}
