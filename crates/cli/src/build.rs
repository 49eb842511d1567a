//! `midspan build`, and the `main` of what it builds.

use std::path::{Path, PathBuf};

use midspan::{Compiler, Executable, Limits, Runtime, RuntimeOptions, Sources, Target};

use crate::Session;
use crate::input::{has_ocaml, has_rust};
use crate::outcome::Failure;
use crate::stats::Stats;
use crate::world::World;

/// What an executable remembers of its command: whether the program is OCaml, whether it is Rust,
/// whether to stress the collector, and the limits of the heap and the stack.
type Note = (bool, bool, bool, usize, usize);

impl Session<'_> {
    pub(crate) fn build(&mut self, files: &[PathBuf], output: &Path) -> Result<(), Failure> {
        let (is_ocaml, is_rust) = (has_ocaml(files), has_rust(files));
        let limits = self.flags.limits.at_run_time(is_ocaml, Target::Native)?;
        crate::input::spare_inputs(files, output)?;
        let inputs = self.read(files, true)?;
        self.hosts = World::new(is_ocaml, is_rust, &[]).hosts();
        let options = self.options().target(Target::Native);
        let program = self.with_compiler(&inputs, options, Compiler::compile)?;
        // A missing host function is refused now, and not each time the executable starts.
        program.check_hosts(&self.hosts)?;

        let note: Note = (is_ocaml, is_rust, self.flags.gc_stress, limits.heap, limits.stack);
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
    let (is_ocaml, is_rust, gc_stress, heap, stack): Note =
        serde_json::from_slice(executable.note()).map_err(|error| {
            Failure::refused(format!("cannot read this executable's note: {error}"))
        })?;
    let mut limits = Limits::default();
    (limits.heap, limits.stack) = (heap, stack);
    let options = RuntimeOptions::new().limits(limits).gc_stress(gc_stress);
    let world = World::new(is_ocaml, is_rust, &std::env::args_os().collect::<Vec<_>>());
    // SAFETY: by building the program, the user vouched for it.
    let runtime = unsafe { Runtime::native(world.hosts(), options) };
    let executable = std::mem::ManuallyDrop::new(executable);
    world.run(runtime, executable.program(), &Sources::new(), &mut Stats::default())
}
