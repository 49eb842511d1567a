//! Compiles a program's files in a temporary folder.
//!
//! `ocamlc` prefers any `.cmi` in its working folder, however stale, so it is run in an empty
//! folder. It also names a file in messages and in `__FILE__` by the path that it was given. So a
//! file with a relative path is copied to the same relative path in that folder.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Component, Path, PathBuf};

use midspan::storage::Cache;
use tempfile::TempDir;

use super::memo::{Memo, Outputs};
use super::ocamlc::Ocamlc;
use super::version::{DUMP_FLAGS, DUMP_SUFFIX, Release};
use crate::error::Cause;

pub(crate) struct Scratch<'a> {
    ocamlc: &'a Ocamlc,
    flags: Vec<OsString>,
    /// Holds what `ocamlc` writes, and the way down to `working`.
    root: TempDir,
    working: PathBuf,
    interfaces: Vec<PathBuf>,
    memo: Option<Memo<'a>>,
    /// What `ocamlc` has printed so far.
    pub(crate) messages: String,
}

impl<'a> Scratch<'a> {
    /// A folder in which the user's `files` can be compiled.
    pub(crate) fn for_files(
        ocamlc: &'a Ocamlc,
        flags: &[OsString],
        files: &[&Path],
    ) -> Result<Self, Cause> {
        let ups = |file: &&Path| file.components().filter(|&c| c == Component::ParentDir).count();
        let here = ["-I", "."].map(OsStr::new);
        let flags = here.into_iter().chain(flags.iter().map(OsString::as_os_str));
        Self::new(ocamlc, flags, files.iter().map(ups).max().unwrap_or(0))
    }

    /// A folder that a path can climb `depth` levels out of, and stay among our files.
    pub(super) fn new<'f>(
        ocamlc: &'a Ocamlc,
        flags: impl Iterator<Item = &'f OsStr>,
        depth: usize,
    ) -> Result<Self, Cause> {
        let root = tempfile::Builder::new().prefix("midspan-").tempdir();
        let root = root.map_err(Cause::io("write in", &std::env::temp_dir()))?;
        let working = (0..=depth).fold(root.path().to_owned(), |path, _| path.join("_"));
        fs::create_dir_all(&working).map_err(Cause::io("create", &working))?;
        let mut anchored: Vec<OsString> = vec!["-I".into(), root.path().into()];
        for flag in flags {
            let is_folder = anchored.last().is_some_and(|last| last == "-I")
                && !flag.as_encoded_bytes().starts_with(b"+");
            let absolute = is_folder.then(|| std::path::absolute(flag).ok()).flatten();
            anchored.push(absolute.map_or_else(|| flag.to_owned(), PathBuf::into_os_string));
        }
        let (interfaces, messages) = Default::default();
        Ok(Self { ocamlc, flags: anchored, root, working, interfaces, memo: None, messages })
    }

    /// Compiles a `.mli` file, unless that has been done.
    pub(crate) fn interface(&mut self, file: &Path) -> Result<(), Cause> {
        if self.interfaces.iter().any(|done| done == file) {
            return Ok(());
        }
        self.interfaces.push(file.to_owned());
        let output = self.root.path().join(output_name(file, "cmi"));
        self.remembered(file, &[], true, |this| {
            this.compile(&["-intf"], file, &output).map(|()| String::new())
        })
        .map(drop)
    }

    /// The dump of a `.ml` file. An interface beside it is compiled first.
    pub(crate) fn implementation(&mut self, file: &Path) -> Result<String, Cause> {
        let mut mode = Vec::new();
        if let Some(interface) = interface_beside(file) {
            self.interface(&interface)?;
            let mut suffix = OsString::from(".");
            suffix.extend(interface.extension());
            mode.extend(["-intf-suffix".into(), suffix]);
        }
        self.remembered(file, &mode, mode.is_empty(), |this| {
            this.dump_as(file, &output_name(file, "cmo"))
        })
    }

    /// From now on, keeps in `cache` what each file compiles to.
    pub(crate) fn reuse(&mut self, cache: &'a Cache) -> Result<(), Cause> {
        Memo::new(cache, self.ocamlc, &self.flags).map(|memo| self.memo = memo)
    }

    /// Has `compile` work on `file` with the further flags `mode`, unless the result is known.
    fn remembered(
        &mut self,
        file: &Path,
        mode: &[OsString],
        writes_interface: bool,
        compile: impl FnOnce(&mut Self) -> Result<String, Cause>,
    ) -> Result<String, Cause> {
        let (source, interface) =
            (self.fetch(file)?, self.root.path().join(output_name(file, "cmi")));
        let job = self.memo.as_ref().map(|memo| memo.job(file, &source, mode));
        let outputs =
            match self.memo.as_ref().zip(job.as_ref()).and_then(|(memo, job)| memo.recall(job)) {
                Some(known) => {
                    if writes_interface {
                        fs::write(&interface, &known.interface)
                            .map_err(Cause::io("write", &interface))?;
                    }
                    self.messages += &known.messages;
                    known
                }
                None => {
                    let (usual, printed) = (self.flags.len(), self.messages.len());
                    self.flags.extend_from_slice(mode);
                    let dump = super::without_indentation(&compile(self)?);
                    self.flags.truncate(usual);
                    let interface =
                        fs::read(&interface).ok().filter(|_| writes_interface).unwrap_or_default();
                    let outputs =
                        Outputs { interface, messages: self.messages[printed..].into(), dump };
                    // `ocamlc` reads a file with an absolute path by itself, perhaps after an edit.
                    if let Some((memo, job)) = self
                        .memo
                        .as_ref()
                        .zip(job.as_ref())
                        .filter(|_| fs::read(file).is_ok_and(|it| it == source))
                    {
                        memo.keep(job, &outputs);
                    }
                    outputs
                }
            };
        if let Some((memo, job)) = self.memo.as_mut().zip(job).filter(|_| writes_interface) {
            memo.define(job, &outputs.interface);
        }
        Ok(outputs.dump)
    }

    /// The dump of `file`, whose unit is named after `object`.
    pub(super) fn dump_as(&mut self, file: &Path, object: &Path) -> Result<String, Cause> {
        let object = self.root.path().join(object);
        self.compile(&[&DUMP_FLAGS[..], &["-impl"]].concat(), file, &object)?;
        // What it wrote tells the release, which saves running it again to ask.
        if !fs::read(&object).is_ok_and(|bytes| Release::of_object(&bytes).is_some()) {
            self.ocamlc.release()?;
        }
        let mut dump = object.into_os_string();
        dump.push(DUMP_SUFFIX);
        super::read_text(dump.as_ref())
    }

    /// Writes a source where `ocamlc` will find it under the relative path `file`.
    pub(super) fn put(&self, file: &Path, source: &[u8]) -> Result<(), Cause> {
        let copy = self.working.join(file);
        let folder = copy.parent().unwrap_or(&self.working);
        fs::create_dir_all(folder).map_err(Cause::io("create", folder))?;
        fs::write(&copy, source).map_err(Cause::io("write", &copy))
    }

    fn fetch(&self, file: &Path) -> Result<Vec<u8>, Cause> {
        let source = fs::read(file).map_err(Cause::io("read", file))?;
        if file.is_relative() {
            self.put(file, &source)?;
        }
        Ok(source)
    }

    fn compile(&mut self, mode: &[&str], file: &Path, output: &Path) -> Result<(), Cause> {
        let mut command = self.ocamlc.command();
        command.current_dir(&self.working).args(&self.flags);
        command.arg("-c").arg("-o").arg(output).args(mode).arg(file);
        let result = self.ocamlc.output(&mut command)?;
        self.messages += &String::from_utf8_lossy(&result.stdout);
        self.messages += &String::from_utf8_lossy(&result.stderr);
        if result.status.success() {
            return Ok(());
        }
        self.ocamlc.release()?;
        let messages = std::mem::take(&mut self.messages);
        Err(Cause::Refused { file: file.to_owned(), status: result.status, messages })
    }
}

/// The interface of the `.ml` file `file`, with its ending in any case.
pub(crate) fn interface_beside(file: &Path) -> Option<PathBuf> {
    let endings = ["mli", "MLI", "Mli", "mLI", "MLi", "mlI", "MlI", "mLi"];
    endings.into_iter().map(|ending| file.with_extension(ending)).find(|it| it.exists())
}

fn output_name(file: &Path, extension: &str) -> PathBuf {
    Path::new(file.file_name().unwrap_or_default()).with_extension(extension)
}
