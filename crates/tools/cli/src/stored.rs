//! `midspan compile`, and reading what it stores.

use std::path::{Path, PathBuf};

use midspan::storage::Stored;

use crate::Session;
use crate::language::Languages;
use crate::outcome::Failure;
use crate::outputs::Destination;
use crate::session::{Input, Scope};
use crate::world::World;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Units,
    Program,
}

impl Format {
    pub(crate) fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_ascii_lowercase().to_str()? {
            "msu" => Some(Self::Units),
            "msp" => Some(Self::Program),
            _ => None,
        }
    }
}

impl Session<'_> {
    pub(crate) fn store(
        &mut self,
        files: &[PathBuf],
        name: &Path,
        output: &Destination,
    ) -> Result<(), Failure> {
        let usage = |message: &str| Failure::Usage(message.into());
        let format = Format::of(name)
            .ok_or_else(|| usage("the output of `compile` must end in .msu or .msp"))?;
        let languages = self.languages(files)?;
        self.hosts = World::new(languages, &[]).hosts();
        let note = serde_json::to_vec(&languages).expect("it is plain data");
        let mut compiler = match format {
            Format::Program => {
                let mut inputs = self.read(files, Scope::Program)?;
                self.link(&mut inputs, self.options())?
            }
            Format::Units if languages.ocaml => {
                return Err(usage(
                    "OCaml's units depend on the whole program; store a .msp, or use `--incremental`",
                ));
            }
            Format::Units if files.iter().all(|it| Format::of(it).is_some()) => {
                return Err(usage("there is no source to compile"));
            }
            Format::Units => {
                let declared =
                    |input| if let Input::Stored(it) = input { Input::Declared(it) } else { input };
                let mut inputs =
                    self.read(files, Scope::Files)?.into_iter().map(declared).collect();
                self.link(&mut inputs, self.options().open(true).separate(true))?
            }
        };
        let bytes = self.finish(&mut compiler, |compiler, sources| match format {
            Format::Units => compiler.store_units(sources, &note),
            Format::Program => compiler.store_program(sources, &note),
        })?;
        output.write(&bytes[..])
    }

    /// The languages of `files`. A stored file has to be read to tell, and is then kept for [`Session::stored`].
    pub(crate) fn languages(&mut self, files: &[PathBuf]) -> Result<Languages, Failure> {
        let mut all = Languages::of(files);
        for file in files.iter().filter(|file| Format::of(file).is_some()) {
            let stored = self.stored(file)?;
            // Another front-end's file has a note of its own, and needs none of our runtimes.
            let Languages { ocaml, rust } =
                serde_json::from_slice(stored.note()).unwrap_or_default();
            (all.ocaml, all.rust) = (all.ocaml || ocaml, all.rust || rust);
            self.read_ahead.insert(file.clone(), stored);
        }
        Ok(all)
    }

    pub(crate) fn stored(&mut self, file: &Path) -> Result<Stored, Failure> {
        if let Some(stored) = self.read_ahead.remove(file) {
            return Ok(stored);
        }
        let bytes = self.bytes(file)?;
        let read = || Stored::read(&file.display().to_string(), &bytes, &mut self.sources);
        Ok(crate::stats::time(&mut self.stats.read, read)?)
    }
}
