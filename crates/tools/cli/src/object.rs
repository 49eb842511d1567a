//! `midspan build --object`, and the runtime that its files are linked with.

#![allow(unsafe_code)]

use std::path::{Path, PathBuf};

use midspan::host::Hosts;
use midspan::{Diagnostic, ExportCall, Library, RunError, Runtime, RuntimeOptions, Sources};

use crate::Session;
use crate::build::Note;
use crate::outcome::Failure;
use crate::outputs::Claims;
use crate::world::World;

impl Session<'_> {
    pub(crate) fn build_object(
        &mut self,
        files: &[PathBuf],
        name: &Path,
        claims: &mut Claims,
    ) -> Result<(), Failure> {
        if name.extension().is_none_or(|ending| ending != "o") {
            return Err(Failure::Usage("the name of an object file must end in .o, so that its header can be named after it".into()));
        }
        let (output, header) = (claims.claim("-o", name)?, name.with_extension("h"));
        if std::fs::read(&header)
            .is_ok_and(|old| !old.starts_with(midspan::ObjectFile::HEADING.as_bytes()))
        {
            return Err(Failure::Usage(format!(
                "{} was not written by Midspan, so `--object` may not replace it",
                header.display()
            )));
        }
        let header = claims.claim("--object", &header)?;
        let (program, note) = self.compile_for_elsewhere(files)?;
        for symbol in program.c_functions() {
            // SAFETY: nothing runs with these hosts. The linker will find the function.
            unsafe { self.hosts.c_function(symbol, std::ptr::null()) };
        }
        program.check_hosts(&self.hosts)?;
        let object = program.object_file(env!("ENTRY"), &self.sources, &note)?;
        output.write(&object.bytes[..]).and_then(|()| header.write(object.header.as_bytes()))
    }
}

impl Library for World {
    fn start(note: &[u8]) -> Result<(Self, Hosts, RuntimeOptions), Diagnostic> {
        Note::set_up(note)
    }

    /// C cannot be told that the output is closed.
    fn flush(&self) {
        let _ = self.flush_all();
    }

    fn report(&self, runtime: &mut Runtime, error: RunError) -> u8 {
        let failure = self.failure(runtime, error, &Sources::new());
        Library::flush(self);
        failure.report(&Sources::new())
    }
}

/// Its symbol holds the stamp of this build, so an object file links only with its own runtime.
#[unsafe(export_name = env!("ENTRY"))]
extern "C" fn enter(call: &ExportCall) -> u64 {
    // SAFETY: by building the program, the user vouched for it.
    unsafe { call.answer::<World>() }
}
