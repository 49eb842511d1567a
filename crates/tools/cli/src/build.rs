//! `midspan build`, and the `main` of what it builds.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use midspan::host::Hosts;
use midspan::{
    Compiler, Diagnostic, Executable, Limits, Program, Runtime, RuntimeOptions, Sources, Span,
    Target,
};
use serde::{Deserialize, Serialize};

use crate::Session;
use crate::language::Languages;
use crate::outcome::Failure;
use crate::outputs::Destination;
use crate::session::Scope;
use crate::stats::Stats;
use crate::world::{World, allow_c, end_with_the_reader};

/// What an executable remembers of its command.
#[derive(Serialize, Deserialize)]
pub(crate) struct Note {
    languages: Languages,
    c_libraries: Vec<String>,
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
        self.has_all_of_c = true;
        let (program, note) = self.compile_for_elsewhere(files)?;
        // A missing function is refused now, and not each time the executable starts.
        program.check_hosts(&self.hosts)?;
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
        std::mem::forget(program);
        Ok(())
    }

    /// Native code for any processor of this kind, and its note.
    pub(crate) fn compile_for_elsewhere(
        &mut self,
        files: &[PathBuf],
    ) -> Result<(Program, Vec<u8>), Failure> {
        let (languages, flags) = (self.languages(files)?, self.flags);
        self.hosts = World::new(languages, &[]).hosts();
        allow_c(&mut self.hosts, &flags.c_library)?;
        let mut inputs = self.read(files, Scope::Program)?;
        let program =
            self.compile(&mut inputs, self.options().target(Target::Native), Compiler::compile)?;
        std::mem::forget(inputs);
        let Limits { heap, stack, .. } = flags.limits.at_run_time(languages);
        let (gc_stress, short_pauses, c_libraries) =
            (flags.gc_stress, flags.short_pauses, flags.c_library.clone());
        let note = Note { languages, c_libraries, gc_stress, short_pauses, heap, stack };
        Ok((program, serde_json::to_vec(&note).expect("it is plain data")))
    }
}

impl Note {
    /// What the program with this `note` runs with.
    pub(crate) fn set_up(note: &[u8]) -> Result<(World, Hosts, RuntimeOptions), Diagnostic> {
        let unreadable = |error| {
            Diagnostic::new(format!("cannot read this program's note: {error}"), Span::NONE)
        };
        let Self { languages, c_libraries, gc_stress, short_pauses, heap, stack } =
            serde_json::from_slice(note).map_err(unreadable)?;
        let mut limits = Limits::default();
        (limits.heap, limits.stack) = (heap, stack);
        let options =
            RuntimeOptions::new().limits(limits).gc_stress(gc_stress).short_pauses(short_pauses);
        let world = World::new(languages, &std::env::args_os().collect::<Vec<_>>());
        let mut hosts = world.hosts();
        allow_c(&mut hosts, &c_libraries)?;
        Ok((world, hosts, options))
    }
}

/// Runs the program that this executable carries, with all of the process's arguments.
#[allow(unsafe_code)]
pub(crate) fn launch(executable: Executable) -> Result<(), Failure> {
    let (world, hosts, options) = Note::set_up(executable.note())?;
    end_with_the_reader();
    // SAFETY: by building the program, the user vouched for it.
    let runtime = unsafe { Runtime::native(hosts, options) };
    let executable = std::mem::ManuallyDrop::new(executable);
    world.run(runtime, executable.program(), &Sources::new(), &mut Stats::default())
}
