//! Which function, and which place in the source, each part of a module's code stands for.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use midspan_base::{Name, Span};

/// The routines of a module, and the source of their instructions.
#[derive(Debug, Default)]
pub struct Symbols {
    /// In the order of their code.
    pub routines: Vec<Symbol>,
    /// From each of these offsets up to the next, the code comes from the span. They are in order.
    pub places: Vec<(usize, Span)>,
}

/// A routine.
#[derive(Debug)]
pub struct Symbol {
    /// Its bytes in the module's code.
    pub code: Range<usize>,
    pub(crate) name: Option<Name>,
    /// Where the source defines it.
    pub span: Span,
}

impl Symbol {
    /// Its name, as one line. Several routines may have the same.
    pub fn name(&self) -> Cow<'_, str> {
        match self.name.as_deref() {
            None | Some("") => "anonymous".into(),
            Some(name) if name.contains(char::is_control) => name.escape_debug().collect(),
            Some(name) => name.into(),
        }
    }
}

/// The file in which `perf` looks for the names of code that this process has made.
#[derive(Debug)]
pub(crate) struct PerfMap(File);

impl PerfMap {
    pub(crate) fn open() -> io::Result<Self> {
        let mut options = File::options();
        // Anyone can write to that folder, and so put a link there.
        #[cfg(target_os = "linux")]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NOFOLLOW);
        options
            .append(true)
            .create(true)
            .open(format!("/tmp/perf-{}.map", std::process::id()))
            .map(Self)
    }

    /// Lists the routines of a module that has been loaded at `start`.
    pub(crate) fn add(&mut self, start: usize, symbols: &Symbols) {
        let line = |it: &Symbol| {
            format!("{:x} {:x} {}\n", start + it.code.start, it.code.len(), it.name())
        };
        // One write keeps the lines of two threads apart. A profile is not worth a failed run.
        let _ = self.0.write_all(symbols.routines.iter().map(line).collect::<String>().as_bytes());
    }
}
