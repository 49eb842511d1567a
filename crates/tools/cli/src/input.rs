//! Reads a command's files, each with the front-end that its extension selects.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use midspan::lambda;
use midspan::{FileId, Name, Sources};
use midspan_malfunction::Globals;

use crate::language::Language;
use crate::outcome::Failure;
use crate::session::{Input, Scope};
use crate::stored::Format;
use crate::{Session, ocaml, stats};

/// Lets Malfunction name a unit whose name is that of a global.
fn offer(globals: &mut Globals, unit: &Name) {
    if unit.contains('.') {
        let name = unit.clone();
        globals.lambda(unit, move |b| b.import(&name));
    }
}

impl Session<'_> {
    /// The units of `files` in link order.
    pub(crate) fn read(&mut self, files: &[PathBuf], scope: Scope) -> Result<Vec<Input>, Failure> {
        let mut inputs = Vec::new();
        let mut has_ocaml = false;
        let mut globals = Globals::new();
        for run in files.chunk_by(|a, b| ocaml::takes(a) && ocaml::takes(b)) {
            match Language::of(&run[0]) {
                Some(Language::Lambda) => {
                    let file = self.source(&run[0])?;
                    let unit = self.reading(&run[0], |sources| lambda::parse(sources, file))?;
                    offer(&mut globals, unit.name());
                    inputs.push(Input::Lambda(unit));
                }
                Some(Language::Malfunction) => inputs.push(self.malfunction(&run[0], &globals)?),
                Some(Language::Rust) => inputs.push(Input::Lambda(self.translate(&run[0], scope)?)),
                Some(Language::Nix) => {
                    return Err(Failure::Usage(
                        "a Nix file is compiled as it runs, so give it alone to `check`, or to `run` on a VM or natively"
                            .into(),
                    ));
                }
                Some(Language::Flambda) => inputs.push(Input::Flambda(self.source(&run[0])?)),
                Some(Language::Ocaml) if std::mem::replace(&mut has_ocaml, true) => {
                    return Err(Failure::Usage(
                        "a program's OCaml files must be given together".into(),
                    ));
                }
                Some(Language::Ocaml) => {
                    inputs.extend(self.ocaml(run, scope)?.into_iter().map(Input::Lambda))
                }
                None if Format::of(&run[0]).is_some() => {
                    let stored = self.stored(&run[0])?;
                    if stored.is_program() && files.len() > 1 {
                        let name = run[0].display();
                        return Err(Failure::Usage(format!(
                            "{name} is a whole program, so it must be the only file"
                        )));
                    }
                    stored.units().for_each(|unit| offer(&mut globals, unit));
                    inputs.push(Input::Stored(stored));
                }
                None => {
                    return Err(Failure::refused(format!(
                        "cannot tell the language of {}: its name must end in .lam, .fl, .mlf, .ml, .mli, .dlambda, .nix, .rs, .msu or .msp",
                        run[0].display()
                    )));
                }
            }
        }
        Ok(inputs)
    }

    /// Does `work` as a part of reading `file`.
    pub(crate) fn reading<T>(&mut self, file: &Path, work: impl FnOnce(&Sources) -> T) -> T {
        let timed = || stats::time(&mut self.stats.read, || work(&self.sources));
        self.progress.during(format_args!("reading {}", file.display()), timed)
    }

    pub(crate) fn source(&mut self, file: &Path) -> Result<FileId, Failure> {
        let bytes = self.bytes(file)?;
        Ok(self.sources.add_bytes(file.display().to_string(), bytes)?)
    }

    /// The contents of `file`, or enough of them to be past the limit.
    pub(crate) fn bytes(&mut self, file: &Path) -> Result<Vec<u8>, Failure> {
        let (mut bytes, most) = (Vec::new(), (self.sources.limits().size as u64).saturating_add(1));
        self.reading(file, |_| File::open(file)?.take(most).read_to_end(&mut bytes)).map_err(
            |error| Failure::refused(format!("cannot read {}: {error}", file.display())),
        )?;
        Ok(bytes)
    }

    fn malfunction(&mut self, path: &Path, globals: &Globals) -> Result<Input, Failure> {
        let file = self.source(path)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let read = |sources: &Sources| midspan_malfunction::read(sources, file, &*name, globals);
        Ok(Input::Lambda(self.reading(path, read)?))
    }
}
