//! `midspan build`, and the `main` of what it builds.

use std::path::{Path, PathBuf};

use midspan::{Compiler, Executable, Limits, Runtime, RuntimeOptions, Sources, Target};
use serde::{Deserialize, Serialize};

use crate::Session;
use crate::input::{Scope, spare_inputs};
use crate::language::Languages;
use crate::outcome::Failure;
use crate::stats::Stats;
use crate::world::World;

/// What an executable remembers of its command.
#[derive(Serialize, Deserialize)]
struct Note {
    languages: Languages,
    gc_stress: bool,
    heap: usize,
    stack: usize,
}

impl Session<'_> {
    pub(crate) fn build(&mut self, files: &[PathBuf], output: &Path) -> Result<(), Failure> {
        let languages = Languages::of(files);
        let Limits { heap, stack, .. } =
            self.flags.limits.at_run_time(languages, Target::Native)?;
        spare_inputs(files, output)?;
        let inputs = self.read(files, Scope::Program)?;
        self.hosts = World::new(languages, &[]).hosts();
        let options = self.options().target(Target::Native);
        let program = self.compile(&inputs, options, Compiler::compile)?;
        // A missing host function is refused now, and not each time the executable starts.
        program.check_hosts(&self.hosts)?;

        let note = Note { languages, gc_stress: self.flags.gc_stress, heap, stack };
        let note = serde_json::to_vec(&note).expect("numbers and booleans can be written");
        program.write_executable(output, &self.sources, &note)?;
        // The process is about to end, which frees these faster than their destructors would.
        std::mem::forget((inputs, program));
        Ok(())
    }
}

/// Runs the program that this executable carries, with all of the process's arguments.
#[allow(unsafe_code)]
pub(crate) fn launch(executable: Executable) -> Result<(), Failure> {
    let Note { languages, gc_stress, heap, stack } = serde_json::from_slice(executable.note())
        .map_err(|error| {
            Failure::refused(format!("cannot read this executable's note: {error}"))
        })?;
    let mut limits = Limits::default();
    (limits.heap, limits.stack) = (heap, stack);
    let options = RuntimeOptions::new().limits(limits).gc_stress(gc_stress);
    let world = World::new(languages, &std::env::args_os().collect::<Vec<_>>());
    // SAFETY: by building the program, the user vouched for it.
    let runtime = unsafe { Runtime::native(world.hosts(), options) };
    let executable = std::mem::ManuallyDrop::new(executable);
    world.run(runtime, executable.program(), &Sources::new(), &mut Stats::default())
}
