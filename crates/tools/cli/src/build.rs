//! `midspan build`, and the `main` of what it builds.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use midspan::{Compiler, Executable, Limits, Runtime, RuntimeOptions, Sources, Target};
use serde::{Deserialize, Serialize};

use crate::Session;
use crate::language::Languages;
use crate::outcome::Failure;
use crate::outputs::Destination;
use crate::session::Scope;
use crate::stats::Stats;
use crate::world::{World, end_with_the_reader};

/// What an executable remembers of its command.
#[derive(Serialize, Deserialize)]
struct Note {
    languages: Languages,
    gc_stress: bool,
    short_pauses: bool,
    heap: usize,
    stack: usize,
}

/// The binary without a compiler that was built and installed with this one. If this one has been
/// built or copied alone, it is its own runtime.
fn runtime() -> Option<PathBuf> {
    let path = std::env::current_exe().ok()?.with_file_name("midspan-runtime");
    memchr::memmem::find(&std::fs::read(&path).ok()?, env!("STAMP").as_bytes()).map(|_| path)
}

impl Session<'_> {
    pub(crate) fn build(&mut self, files: &[PathBuf], output: &Destination) -> Result<(), Failure> {
        if matches!(output, Destination::Stdout) && io::stdout().is_terminal() {
            return Err(Failure::Usage("an executable is not written to a terminal".into()));
        }
        let languages = Languages::of(files);
        let Limits { heap, stack, .. } = self.flags.limits.at_run_time(languages);
        let inputs = self.read(files, Scope::Program)?;
        self.hosts = World::new(languages, &[]).hosts();
        let options = self.options().target(Target::Native);
        let program = self.compile(&inputs, options, Compiler::compile)?;
        // A missing host function is refused now, and not each time the executable starts.
        program.check_hosts(&self.hosts)?;

        let (gc_stress, short_pauses) = (self.flags.gc_stress, self.flags.short_pauses);
        let note = Note { languages, gc_stress, short_pauses, heap, stack };
        let note = serde_json::to_vec(&note).expect("numbers and booleans can be written");
        let write = |path: &Path| match runtime() {
            Some(runtime) => program.write_executable_from(runtime, path, &self.sources, &note),
            None => program.write_executable(path, &self.sources, &note),
        };
        if let Destination::File { name, .. } = output {
            write(name)?;
        } else {
            let failed = |error| Failure::cannot_write("a temporary file", &error);
            let draft = tempfile::NamedTempFile::new().map_err(failed)?;
            write(draft.path())?;
            output.write(File::open(&draft).map_err(failed)?)?;
        }
        // The process is about to end, which frees these faster than their destructors would.
        std::mem::forget((inputs, program));
        Ok(())
    }
}

/// Runs the program that this executable carries, with all of the process's arguments.
#[allow(unsafe_code)]
pub(crate) fn launch(executable: Executable) -> Result<(), Failure> {
    let Note { languages, gc_stress, short_pauses, heap, stack } =
        serde_json::from_slice(executable.note()).map_err(|error| {
            Failure::refused(format!("cannot read this executable's note: {error}"))
        })?;
    end_with_the_reader();
    let mut limits = Limits::default();
    (limits.heap, limits.stack) = (heap, stack);
    let options =
        RuntimeOptions::new().limits(limits).gc_stress(gc_stress).short_pauses(short_pauses);
    let world = World::new(languages, &std::env::args_os().collect::<Vec<_>>());
    // SAFETY: by building the program, the user vouched for it.
    let runtime = unsafe { Runtime::native(world.hosts(), options) };
    let executable = std::mem::ManuallyDrop::new(executable);
    world.run(runtime, executable.program(), &Sources::new(), &mut Stats::default())
}
