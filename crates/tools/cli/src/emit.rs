//! `midspan emit`.

use std::path::PathBuf;

use crate::Session;
use crate::arguments::Stage;
use crate::outcome::Failure;
use crate::outputs::Destination;
use crate::session::{Input, Scope};

impl Session<'_> {
    pub(crate) fn emit(&mut self, files: &[PathBuf], stage: Stage) -> Result<(), Failure> {
        let (mut inputs, options) = (self.read(files, Scope::Files)?, self.options().open(true));
        print(&match stage.in_compiler() {
            None => inputs.iter().map(|input| self.lambda(input)).collect::<Result<_, _>>()?,
            Some(stage @ midspan::Stage::Bytecode) => self
                .compile(&mut inputs, options, |it| it.listing(stage))?
                .with_source(&self.sources),
            Some(stage) => self.compile(&mut inputs, options, |it| it.emit(stage))?,
        })
    }

    pub(crate) fn graphviz(
        &mut self,
        files: &[PathBuf],
        stage: Stage,
        function: Option<&str>,
    ) -> Result<(), Failure> {
        let Some(stage) = stage.in_compiler().filter(|&it| it <= midspan::Stage::Closures) else {
            return Err(Failure::Usage("only a stage of Flambda has a graph".into()));
        };
        let (mut inputs, options) = (self.read(files, Scope::Files)?, self.options().open(true));
        print(&self.compile(&mut inputs, options, |it| it.graphviz(stage, function))?)
    }

    fn lambda(&self, input: &Input) -> Result<String, Failure> {
        match input {
            Input::Lambda(unit) => Ok(unit.to_string()),
            Input::Flambda(file) => Err(Failure::Usage(format!(
                "{} is Flambda, and has no Lambda stage",
                self.sources.name(*file)
            ))),
            Input::Stored(_) | Input::Declared(_) => {
                Err(Failure::Usage("a stored file has no Lambda stage".into()))
            }
        }
    }
}

fn print(text: &str) -> Result<(), Failure> {
    Destination::Stdout.write(text.as_bytes())
}
