//! `midspan run`.

use std::ffi::OsString;
use std::path::PathBuf;

use midspan::host::Hosts;
use midspan::{Compiler, Runtime, RuntimeOptions, Target};

use crate::Session;
use crate::arguments::Engine;
use crate::language::Languages;
use crate::outcome::Failure;
use crate::session::Scope;
use crate::trace::Tracer;
use crate::world::{World, end_with_the_reader};

type NewRuntime = unsafe fn(Hosts, RuntimeOptions) -> Runtime;

impl Session<'_> {
    #[allow(unsafe_code)]
    pub(crate) fn run(
        &mut self,
        files: &[PathBuf],
        arguments: &[OsString],
        trace: bool,
    ) -> Result<(), Failure> {
        end_with_the_reader();
        let name = files.last().map(OsString::from);
        let argv: Vec<_> = name.iter().chain(arguments).cloned().collect();
        let world = World::new(Languages::of(files), &argv);
        let (target, new_runtime): (_, NewRuntime) = match self.flags.engine.unwrap_or_default() {
            Engine::Eval => return self.evaluate(files, &world).and(world.flush()),
            Engine::Concrete => return self.interpret(files, &world).and(world.flush()),
            Engine::Vm => (Target::Bytecode, Runtime::checked),
            Engine::VmUnchecked => (Target::Bytecode, Runtime::unchecked),
            Engine::Native => (Target::Native, Runtime::native),
        };
        let limits = self.flags.limits.at_run_time(world.languages);
        let inputs = self.read(files, Scope::Program)?;
        self.hosts = world.hosts();
        let is_metered = target == Target::Native && limits.fuel.is_some();
        let options = self.options().target(target).this_processor(true).metered(is_metered);
        let program = self.compile(&inputs, options, Compiler::compile)?;

        let options = RuntimeOptions::new()
            .limits(limits)
            .gc_stress(self.flags.gc_stress)
            .short_pauses(self.flags.short_pauses);
        // SAFETY: by choosing an engine without checks, the user vouches for the program.
        let mut runtime = unsafe { new_runtime(self.hosts.clone(), options) };
        if trace {
            runtime.set_observer(Some(Box::new(Tracer::new(self.sources.clone()))));
        }
        let outcome = world.run(runtime, &program, &self.sources, &mut self.stats);
        // The process is about to end, which frees these faster than their destructors would.
        std::mem::forget((inputs, program));
        outcome
    }
}
