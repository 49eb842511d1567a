//! `midspan run` and `midspan check` for a Nix file, which its front-end compiles as it runs.

use std::path::Path;

use midspan::{Limits, Options};
use midspan_nix::{Error, Nix};

use crate::outcome::Failure;
use crate::world::World;
use crate::{Session, stats};

impl Session<'_> {
    fn nix(&self, options: Options) -> Nix {
        let nix = Nix::new(options);
        nix.set_input_limits(self.sources.limits());
        nix.set_search_path(
            std::env::var("NIX_PATH").unwrap_or_default().split(':').filter(|it| !it.is_empty()),
        );
        nix
    }

    pub(crate) fn check_nix(&mut self, file: &Path) -> Result<(), Failure> {
        let nix = self.nix(self.options());
        let outcome = self.reading(file, |_| nix.check(file));
        self.sources = nix.sources();
        Ok(outcome?)
    }

    pub(crate) fn run_nix(
        &mut self,
        file: &Path,
        options: Options,
        mut limits: Limits,
        world: &World,
    ) -> Result<(), Failure> {
        let nix = self.nix(options);
        nix.register(&mut self.hosts);
        limits.callbacks = midspan_nix::limits().callbacks;
        let mut runtime = self.runtime(limits)?;
        let shown = stats::time(&mut self.stats.run, || nix.evaluate_file(&mut runtime, file));
        self.stats.memory = Some(runtime.statistics());
        let shown = shown.map_err(|error| {
            self.sources = nix.sources();
            match error {
                Error::Refused(diagnostic) => diagnostic.into(),
                Error::Fault(fault) => Failure::Fault(fault),
                other => Failure::Uncaught(Some(other.render(&self.sources))),
            }
        });
        // The process is about to end, which frees these faster than their destructors would.
        std::mem::forget((runtime, nix, std::mem::take(&mut self.hosts)));
        let mut line = shown?;
        line.push(b'\n');
        world.output.write(line).map_err(Failure::Fault)?;
        world.flush()
    }
}
