//! `midspan run`.

use std::ffi::OsString;
use std::path::PathBuf;

use midspan::host::Hosts;
use midspan::{Compiler, Limits, Runtime, RuntimeOptions, Target};

use crate::Session;
use crate::arguments::{Common, Engine};
use crate::language::nix_alone;
use crate::outcome::Failure;
use crate::session::Scope;
use crate::trace::Tracer;
use crate::world::{World, allow_c, end_with_the_reader};

type NewRuntime = unsafe fn(Hosts, RuntimeOptions) -> Runtime;

impl Session<'_> {
    pub(crate) fn run(
        &mut self,
        files: &[PathBuf],
        arguments: &[OsString],
        trace: bool,
    ) -> Result<(), Failure> {
        end_with_the_reader();
        let name = files.last().map(OsString::from);
        let argv: Vec<_> = name.iter().chain(arguments).cloned().collect();
        let world = World::new(self.languages(files)?, &argv);
        let engine = self.flags.engine.unwrap_or_default();
        (self.hosts, self.has_all_of_c) = (world.hosts(), true);
        if self.flags.allow_c
            || !self.flags.c_library.is_empty()
            || matches!(engine, Engine::VmUnchecked | Engine::Native)
        {
            allow_c(&mut self.hosts, &self.flags.c_library)?;
        }
        let target = match engine {
            Engine::Eval => return self.evaluate(files, &world).and(world.flush()),
            Engine::Concrete => return self.interpret(files, &world).and(world.flush()),
            Engine::Vm | Engine::VmUnchecked => Target::Bytecode,
            Engine::Native => Target::Native,
            Engine::NativeChecked => Target::CheckedNative,
        };
        let limits = self.flags.limits.at_run_time(world.languages);
        let is_metered = target != Target::Bytecode && limits.fuel.is_some();
        let options = self.options().target(target).this_processor(true).metered(is_metered);
        if let Some(file) = nix_alone(files) {
            let Common { report, incremental, allow_c, c_library, .. } = self.flags;
            if trace
                || *report
                || *incremental
                || *allow_c
                || !c_library.is_empty()
                || !arguments.is_empty()
            {
                let ignored =
                    "`--trace`, `--report`, `--incremental`, the options for C and arguments";
                return Err(Failure::Usage(format!("a Nix file would ignore {ignored}")));
            }
            return self.run_nix(file, options, limits, &world);
        }
        let mut inputs = self.read(files, Scope::Program)?;
        let program = self.compile(&mut inputs, options, Compiler::compile)?;

        let mut runtime = self.runtime(limits)?;
        if trace {
            runtime.set_observer(Some(Box::new(Tracer::new(self.sources.clone()))));
        }
        let outcome = world.run(runtime, &program, &self.sources, &mut self.stats);
        // The process is about to end, which frees these faster than their destructors would.
        std::mem::forget((inputs, program));
        outcome
    }

    /// A runtime of the engine that the flags ask for, with the session's host functions.
    #[allow(unsafe_code)]
    pub(crate) fn runtime(&self, limits: Limits) -> Result<Runtime, Failure> {
        let new_runtime: NewRuntime = match self.flags.engine {
            Some(Engine::VmUnchecked) => Runtime::unchecked,
            Some(Engine::Native) => Runtime::native,
            Some(Engine::NativeChecked) => Runtime::checked_native,
            _ => Runtime::checked,
        };
        let options = RuntimeOptions::new()
            .limits(limits)
            .gc_stress(self.flags.gc_stress)
            .short_pauses(self.flags.short_pauses);
        // SAFETY: by choosing an engine without checks, the user vouches for the program.
        let mut runtime = unsafe { new_runtime(self.hosts.clone(), options) };
        if self.flags.perf_map {
            runtime
                .write_perf_map()
                .map_err(|error| Failure::cannot_write("the map for perf", &error))?;
        }
        Ok(runtime)
    }
}
