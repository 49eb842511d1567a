//! The host functions that the command gives to `.lam`, `.fl` and `.mlf` programs.

use std::cell::RefCell;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::rc::Rc;

use midspan::host::{Effects, Fault, Hosts};

/// Buffered standard output. A terminal sees each line as it ends.
#[derive(Clone)]
pub(crate) struct Printer(Rc<RefCell<BufWriter<Stdout>>>);

impl Printer {
    pub(crate) fn new() -> Self {
        let capacity = if io::stdout().is_terminal() { 0 } else { 1 << 16 };
        Self(Rc::new(RefCell::new(BufWriter::with_capacity(capacity, io::stdout()))))
    }

    pub(crate) fn register(&self, hosts: &mut Hosts) {
        for name in ["print_int", "print_i32", "print_i64"] {
            let this = self.clone();
            hosts.leaf(name, Effects::Writes, move |number: i64| {
                this.with(|out| write!(out, "{number}"))
            });
        }
        let [floats, bytes, lines] = [(); 3].map(|()| self.clone());
        hosts
            .leaf("print_f64", Effects::Writes, move |number: f64| {
                floats.with(|out| write!(out, "{number:?}"))
            })
            .leaf("print_bytes", Effects::Writes, move |text: &[u8]| {
                bytes.with(|out| out.write_all(text))
            })
            .leaf("print_newline", Effects::Writes, move || lines.with(|out| out.write_all(b"\n")));
    }

    pub(crate) fn flush(&self) -> Result<(), Fault> {
        self.with(Write::flush)
    }

    fn with(
        &self,
        write: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>,
    ) -> Result<(), Fault> {
        write(&mut self.0.borrow_mut())
            .map_err(|error| Fault::new(format_args!("cannot write the output: {error}")))
    }
}

/// Malfunction's output goes through the same buffer, so that a mixed program's keeps its order.
impl Write for Printer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.borrow_mut().flush()
    }
}
