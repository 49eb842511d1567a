//! Where host functions print.

use std::cell::RefCell;
use std::fmt;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::rc::Rc;

use midspan_base::Effects;

use crate::{Fault, Hosts};

/// A stream for a program's output. Its clones write to the same place, so each host function can
/// keep one, and a failure to write is a [`Fault`].
///
/// ```
/// use midspan::host::{Effects, Hosts, Output};
///
/// let (mut hosts, output) = (Hosts::new(), Output::captured());
/// let shared = output.clone();
/// hosts.leaf("print", Effects::Writes, move |number: i64| writeln!(shared, "{number}"));
/// output.write("so far")?;
/// assert_eq!(output.take(), b"so far");
/// # Ok::<(), midspan::host::Fault>(())
/// ```
#[derive(Clone)]
pub struct Output(Rc<RefCell<Sink>>);

enum Sink {
    Kept(Vec<u8>),
    Stream(Box<dyn Write>),
}

impl Output {
    /// Writes to `stream`, with no buffer of its own.
    pub fn new(stream: impl Write + 'static) -> Self {
        Self(Rc::new(RefCell::new(Sink::Stream(Box::new(stream)))))
    }

    /// The process's standard output, buffered until a [flush](Self::flush) or the last clone's
    /// drop. A terminal sees each line as it ends.
    pub fn stdout() -> Self {
        let capacity = if io::stdout().is_terminal() { 0 } else { 1 << 16 };
        Self::new(BufWriter::with_capacity(capacity, io::stdout()))
    }

    /// Keeps what is written, for [`Output::take`].
    pub fn captured() -> Self {
        Self(Rc::new(RefCell::new(Sink::Kept(Vec::new()))))
    }

    /// What has been captured since the last call. A stream has nothing.
    pub fn take(&self) -> Vec<u8> {
        match &mut *self.0.borrow_mut() {
            Sink::Kept(bytes) => std::mem::take(bytes),
            Sink::Stream(_) => Vec::new(),
        }
    }

    /// Writes all of `bytes`.
    pub fn write(&self, bytes: impl AsRef<[u8]>) -> Result<(), Fault> {
        self.with(|stream| stream.write_all(bytes.as_ref()))
    }

    /// Writes formatted text. This is what `write!` and `writeln!` call.
    pub fn write_fmt(&self, text: fmt::Arguments<'_>) -> Result<(), Fault> {
        self.with(|stream| stream.write_fmt(text))
    }

    /// Passes on whatever is buffered.
    pub fn flush(&self) -> Result<(), Fault> {
        self.with(|stream| stream.flush())
    }

    fn with(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Fault> {
        let written = match &mut *self.0.borrow_mut() {
            Sink::Kept(bytes) => write(bytes),
            Sink::Stream(stream) => write(stream),
        };
        written.map_err(|error| Fault::new(format_args!("cannot write the output: {error}")))
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").finish_non_exhaustive()
    }
}

/// Adds the host functions that the command gives `.lam` and `.fl` programs: `print_int`, `print_i32`,
/// `print_i64`, `print_f64`, `print_bytes` and `print_newline`.
pub fn register_printers(hosts: &mut Hosts, output: &Output) {
    for name in ["print_int", "print_i32", "print_i64"] {
        let output = output.clone();
        hosts.leaf(name, Effects::Writes, move |number: i64| write!(output, "{number}"));
    }
    let [floats, bytes, lines] = [output; 3].map(Output::clone);
    hosts
        .leaf("print_f64", Effects::Writes, move |number: f64| write!(floats, "{number:?}"))
        .leaf("print_bytes", Effects::Writes, move |text: &[u8]| bytes.write(text))
        .leaf("print_newline", Effects::Writes, move || lines.write("\n"));
}
