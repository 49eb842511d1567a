//! `midspan explore`.

use std::path::{Path, PathBuf};

use midspan::playground::{self, Stages};

use crate::outcome::Failure;
use crate::outputs::Destination;
use crate::session::{Input, Scope, Session};

impl Session<'_> {
    pub(crate) fn explore(
        &mut self,
        files: &[PathBuf],
        output: &Destination,
    ) -> Result<(), Failure> {
        let mut inputs = self.read(files, Scope::Files)?;
        let mut compiler = self.link(&mut inputs, self.options().open(true).report(true))?;
        let units = inputs
            .iter()
            .filter_map(|it| if let Input::Lambda(unit) = it { Some(unit) } else { None });
        let stages = self.finish(&mut compiler, |compiler, _| Stages::new(units, compiler))?;
        let page = self.progress.during("writing the page", || stages.page(&self.sources));
        output.write(page.as_bytes())
    }

    /// The files are examples, which only `module` has to understand.
    pub(crate) fn playground(
        &mut self,
        module: &Path,
        files: &[PathBuf],
        output: &Destination,
    ) -> Result<(), Failure> {
        let refuse = |why| Failure::refused(format!("cannot read {}: {why}", module.display()));
        let module = std::fs::read(module).map_err(|error| refuse(error.to_string()))?;
        if !module.starts_with(b"\0asm") {
            return Err(refuse("it is not a WebAssembly module".into()));
        }
        let ids = files.iter().map(|file| self.source(file)).collect::<Result<Vec<_>, _>>()?;
        // The page may be published, so it does not say where the files were.
        let names = files.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy());
        let examples = names.zip(ids).map(|(name, id)| (name, self.sources.text(id)));
        output.write(playground::page(&module, examples).as_bytes())
    }
}
