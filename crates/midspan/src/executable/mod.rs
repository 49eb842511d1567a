//! Builds executables without a linker, by copying the running binary and adding a native
//! program to it.

mod file;
mod library;
mod lines;
mod object;
mod segment;

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use midspan_base::{Diagnostic, Sources, Span};
use midspan_host::Hosts;
use midspan_native::{Image, Module};

use crate::ending::Ending;
use crate::imports::unresolved;
use crate::program::Code;
use crate::{Program, Runtime, RuntimeOptions};
pub use library::{ExportCall, Library};
pub use object::ObjectFile;

/// Unlike its path, this names the running executable even after it is moved or replaced.
const RUNNING: &str = "/proc/self/exe";

/// The program that [`Program::write_executable`] added to the running executable.
///
/// A front-end that builds executables checks for such a program at the start of `main`:
///
/// ```
/// use std::process::ExitCode;
///
/// use midspan::host::Hosts;
/// use midspan::{Executable, RuntimeOptions};
///
/// fn main() -> ExitCode {
///     // SAFETY: this front-end builds only programs that it has type-checked.
///     if let Some(status) = unsafe { Executable::launch(Hosts::new, RuntimeOptions::new()) } {
///         return status;
///     }
///     // Otherwise this is the compiler.
///     ExitCode::SUCCESS
/// }
/// ```
#[derive(Debug)]
pub struct Executable {
    program: Program,
    note: &'static [u8],
}

impl Executable {
    /// The program of the running executable, if it has one.
    ///
    /// # Errors
    /// The program is damaged.
    pub fn current() -> Result<Option<Self>, Diagnostic> {
        Self::open(segment::read())
    }

    #[allow(unsafe_code)]
    fn open(contents: io::Result<Option<segment::Contents>>) -> Result<Option<Self>, Diagnostic> {
        let failed = |error| {
            Diagnostic::new(format!("cannot load this executable's program: {error}"), Span::NONE)
        };
        let Some(segment::Contents { tables, note, code }) = contents.map_err(failed)? else {
            return Ok(None);
        };
        // SAFETY: the same version of Midspan wrote the image, and the checksum is still right.
        let code = Code::Native(Arc::new(unsafe { Module::open(code, tables) }.map_err(failed)?));
        Ok(Some(Self {
            program: Program { code, imports: Arc::default(), is_metered: false },
            note,
        }))
    }

    /// The program, for [`Runtime::native`]. Its backtraces need no sources.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The bytes that the front-end stored with the program.
    pub fn note(&self) -> &[u8] {
        self.note
    }

    /// Runs the program of the [current](Self::current) executable, and prints any error on
    /// standard error. Returns `None` if the executable has no program.
    ///
    /// The exit status is 0 on success, 1 if the program cannot be loaded, 2 for an uncaught
    /// exception and 3 for a fault. A program may also ask for a status of its own.
    ///
    /// # Safety
    /// Every program that this executable writes is fit for [`Runtime::native`].
    #[allow(unsafe_code)]
    pub unsafe fn launch(
        hosts: impl FnOnce() -> Hosts,
        options: RuntimeOptions,
    ) -> Option<ExitCode> {
        let sources = Sources::new();
        let ending = match Self::current().transpose()? {
            Ok(it) => {
                // SAFETY: the caller makes the same promise.
                unsafe { Runtime::native(hosts(), options) }.run_to_the_end(&it.program, &sources)
            }
            Err(diagnostic) => Ending::refused(&diagnostic, &sources),
        };
        Some(ending.report(io::stderr()).into())
    }
}

impl Program {
    /// Writes to `path` a copy of the running executable, in which [`Executable::current`] finds
    /// this program and `note`. The text of `sources` is not stored, only the positions that
    /// backtraces and debuggers need.
    ///
    /// # Errors
    /// The program is not for [`Target::Native`](crate::Target::Native) on any processor, it imports a unit that it
    /// does not have, or `path` cannot be written. Whatever was at `path` is then still there.
    pub fn write_executable(
        &self,
        path: impl AsRef<Path>,
        sources: &Sources,
        note: &[u8],
    ) -> Result<(), Diagnostic> {
        self.write_executable_from(RUNNING, path, sources, note)
    }

    /// Like [`Program::write_executable`], with a copy of the executable `runtime`. That can leave out the
    /// compiler, and only call [`Executable::launch`]. It must be built from the same version of Midspan.
    pub fn write_executable_from(
        &self,
        runtime: impl AsRef<Path>,
        path: impl AsRef<Path>,
        sources: &Sources,
        note: &[u8],
    ) -> Result<(), Diagnostic> {
        let (module, image) = self.image(sources)?;
        let failed = |what: &str, path: &Path, error: io::Error| {
            Diagnostic::new(format!("cannot {what} {}: {error}", path.display()), Span::NONE)
        };
        let stub = File::open(&runtime).map_err(|error| failed("read", runtime.as_ref(), error))?;
        let sections = segment::sections(&image, note);
        replace(path.as_ref(), |output| {
            file::write(&stub, &sections, (module.symbols(), sources), output)
        })
        .map_err(|error| failed("write", path.as_ref(), error))
    }

    fn image(&self, sources: &Sources) -> Result<(&Module, Image<'_>), Diagnostic> {
        let Code::Native(module) = &self.code else {
            let message = "only a program for `Target::Native` can be an executable";
            return Err(Diagnostic::new(message, Span::NONE));
        };
        if let Some(import) = self.imports.first() {
            return Err(unresolved(import));
        }
        let alone = || {
            Diagnostic::new(
                "a program for this processor alone cannot be an executable",
                Span::NONE,
            )
        };
        Ok((module, module.image(sources).ok_or_else(alone)?))
    }
}

/// Makes `path` an executable that `write` fills. It gets the whole file or nothing.
fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // Renaming would put the executable in the place of a device such as `/dev/null`.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |draft| {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o755);
        options.write(true).create_new(true).open(draft)
    })?;
    write(draft.as_file_mut())?;
    Ok(draft.into_temp_path().persist(path)?)
}
