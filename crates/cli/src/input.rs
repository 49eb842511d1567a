//! Reads the files of a command, each by the front-end that its ending names.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use midspan::lambda::{self, Unit};
use midspan::{FileId, Sources};
use midspan_malfunction::Globals;
use midspan_ocaml::Loader;

use crate::outcome::{Failure, note};
use crate::{Session, stats};

/// Something to link.
pub(crate) enum Input {
    Lambda(Unit),
    Flambda(FileId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    Lambda,
    Flambda,
    Malfunction,
    Ocaml,
    Rust,
}

impl Language {
    fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()? {
            "lam" => Some(Self::Lambda),
            "fl" => Some(Self::Flambda),
            "mlf" => Some(Self::Malfunction),
            "rs" => Some(Self::Rust),
            _ => Loader::takes(file).then_some(Self::Ocaml),
        }
    }
}

pub(crate) fn has_ocaml(files: &[PathBuf]) -> bool {
    files.iter().any(|file| Language::of(file) == Some(Language::Ocaml))
}

pub(crate) fn has_rust(files: &[PathBuf]) -> bool {
    files.iter().any(|file| Language::of(file) == Some(Language::Rust))
}

/// Refuses an `output` that is one of `files`.
pub(crate) fn spare_inputs(files: &[PathBuf], output: &Path) -> Result<(), Failure> {
    if let Ok(existing) = output.canonicalize()
        && files.iter().any(|file| file.canonicalize().is_ok_and(|file| file == existing))
    {
        let message = format!("{} is an input, and would be overwritten", output.display());
        return Err(Failure::Usage(message));
    }
    Ok(())
}

impl Input {
    /// The text of a Lambda unit.
    pub(crate) fn lambda(&self, sources: &Sources) -> Result<String, Failure> {
        match self {
            Self::Lambda(unit) => Ok(unit.to_string()),
            Self::Flambda(file) => Err(Failure::Usage(format!(
                "{} is Flambda, and has no Lambda stage",
                sources.name(*file)
            ))),
        }
    }
}

impl Session<'_> {
    /// The units of `files` in link order, and with `whole` the libraries that they need.
    pub(crate) fn read(&mut self, files: &[PathBuf], whole: bool) -> Result<Vec<Input>, Failure> {
        let mut inputs = Vec::new();
        let mut has_ocaml = false;
        let mut globals = Globals::new();
        for run in files.chunk_by(|a, b| Loader::takes(a) && Loader::takes(b)) {
            match Language::of(&run[0]) {
                Some(Language::Lambda) => {
                    let file = self.source(&run[0])?;
                    let unit =
                        stats::time(&mut self.stats.read, || lambda::parse(&self.sources, file))?;
                    let name = unit.name().clone();
                    if name.contains('.') {
                        globals.lambda(unit.name(), move |b| b.import(&name));
                    }
                    inputs.push(Input::Lambda(unit));
                }
                Some(Language::Malfunction) => inputs.push(self.malfunction(&run[0], &globals)?),
                Some(Language::Rust) => inputs.push(Input::Lambda(self.translate(&run[0], whole)?)),
                Some(Language::Flambda) => inputs.push(Input::Flambda(self.source(&run[0])?)),
                Some(Language::Ocaml) if std::mem::replace(&mut has_ocaml, true) => {
                    return Err(Failure::Usage(
                        "a program's OCaml files must be given together".into(),
                    ));
                }
                Some(Language::Ocaml) => {
                    inputs.extend(self.ocaml(run, whole)?.into_iter().map(Input::Lambda))
                }
                None => {
                    return Err(Failure::refused(format!(
                        "cannot tell the language of {}: its name must end in .lam, .fl, .mlf, .ml, .mli, .dlambda or .rs",
                        run[0].display()
                    )));
                }
            }
        }
        Ok(inputs)
    }

    pub(crate) fn source(&mut self, file: &Path) -> Result<FileId, Failure> {
        let (name, limits) = (file.display().to_string(), self.sources.limits());
        let mut bytes = Vec::new();
        let read = || {
            File::open(file)?.take((limits.size as u64).saturating_add(1)).read_to_end(&mut bytes)
        };
        stats::time(&mut self.stats.read, read)
            .map_err(|error| Failure::refused(format!("cannot read {name}: {error}")))?;
        limits.check_size(&name, bytes.len())?;
        let text = String::from_utf8(bytes).map_err(|error| {
            let line = error.as_bytes()[..error.utf8_error().valid_up_to()]
                .split(|&byte| byte == b'\n')
                .count();
            Failure::refused(format!("{name}:{line}: the file is not UTF-8 text; save it as UTF-8"))
        })?;
        Ok(self.sources.add(name, text))
    }

    fn malfunction(&mut self, path: &Path, globals: &Globals) -> Result<Input, Failure> {
        let file = self.source(path)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let read = || midspan_malfunction::read(&self.sources, file, &*name, globals);
        Ok(Input::Lambda(stats::time(&mut self.stats.read, read)?))
    }

    fn ocaml(&mut self, files: &[PathBuf], whole: bool) -> Result<Vec<Unit>, Failure> {
        for file in files {
            let size = file.metadata().map_or(0, |metadata| metadata.len() as usize);
            self.sources.limits().check_size(&file.display().to_string(), size)?;
        }
        let loader = Loader::new().flags(&self.flags.ocaml_flag);
        let loader = if whole { loader } else { loader.without_library() };
        let loaded = loader.load(&mut self.sources, files).map_err(Failure::Ocaml)?;
        if !loaded.warnings().is_empty() {
            note(loaded.warnings().trim_end());
        }
        self.stats.ocamlc = loaded.ocamlc_time();
        *self.stats.read.get_or_insert_default() += loaded.read_time();
        Ok(loaded.into_units())
    }
}
