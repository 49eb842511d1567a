//! A program's arguments and standard streams.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::fmt;
use std::io::{self, BufRead, BufReader};
use std::rc::Rc;

use midspan::host::{Effects, Fault, Hosts, Output};

use super::name;

/// Where a program reads and writes.
///
/// Output is flushed before the program reads input or writes to standard error, and when it asks
/// for a flush. The process's standard output is also flushed once the console and all runtimes
/// that use it are dropped, however the program ended. [`Console::flush`] flushes sooner, and
/// reports a failure.
#[derive(Clone)]
#[must_use]
pub struct Console {
    arguments: Rc<[Vec<u8>]>,
    input: Rc<RefCell<dyn BufRead>>,
    output: Output,
    errors: Output,
}

impl Console {
    /// The process's own streams. Output is buffered, but a terminal sees each line as it ends.
    pub fn new() -> Self {
        Self {
            arguments: Rc::default(),
            input: Rc::new(RefCell::new(BufReader::new(io::stdin()))),
            output: Output::stdout(),
            errors: Output::new(io::stderr()),
        }
    }

    /// Sets `Sys.argv`, which starts with the program's name. It is empty by default.
    pub fn arguments(self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let arguments = arguments.into_iter().map(|it| it.as_ref().as_encoded_bytes().to_vec());
        Self { arguments: arguments.collect(), ..self }
    }

    /// Replaces standard input.
    pub fn input(self, input: impl BufRead + 'static) -> Self {
        Self { input: Rc::new(RefCell::new(input)), ..self }
    }

    /// Replaces standard output.
    pub fn output(self, output: &Output) -> Self {
        Self { output: output.clone(), ..self }
    }

    /// Replaces standard error.
    pub fn errors(self, errors: &Output) -> Self {
        Self { errors: errors.clone(), ..self }
    }

    /// Flushes the output.
    pub fn flush(&self) -> Result<(), Fault> {
        self.output.flush()
    }

    fn print_error(&self, text: &[u8]) -> Result<(), Fault> {
        self.flush()?;
        self.errors.write(text)?;
        self.errors.flush()
    }

    /// The next line with its newline, or nothing at the end of the input.
    fn read_line(&self) -> Result<Vec<u8>, Fault> {
        self.flush()?;
        let mut line = Vec::new();
        let read = self.input.borrow_mut().read_until(b'\n', &mut line);
        read.map_err(|error| Fault::new(format_args!("cannot read the input: {error}")))?;
        Ok(line)
    }

    pub(super) fn register(&self, hosts: &mut Hosts) {
        let [console, errors, flusher, input] = [(); 4].map(|()| self.clone());
        let (arguments, count) = (Rc::clone(&self.arguments), self.arguments.len() as i64);
        hosts
            .leaf(name("argument_count"), Effects::Pure, move || count)
            .leaf(name("argument"), Effects::Allocates, move |index: i64| {
                let argument = usize::try_from(index).ok().and_then(|index| arguments.get(index));
                argument.cloned().ok_or_else(|| Fault::new("there is no such argument"))
            })
            .leaf(name("print"), Effects::Writes, move |text: &[u8]| console.output.write(text))
            .leaf(name("prerr"), Effects::Writes, move |text: &[u8]| errors.print_error(text))
            .leaf(name("flush"), Effects::Writes, move || flusher.flush())
            .leaf(name("read_line"), Effects::Writes, move || input.read_line());
    }
}

impl fmt::Debug for Console {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Console").finish_non_exhaustive()
    }
}

impl Default for Console {
    fn default() -> Self {
        Self::new()
    }
}
