//! What the whole-pipeline tests share with the benchmarks and the fuzzers.

#[path = "scale/programs.rs"]
pub mod scale;

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

/// Keeps what is written to any of its clones.
#[derive(Clone, Default)]
pub struct Capture(Rc<RefCell<Vec<u8>>>);

impl Capture {
    /// The text written since the last call.
    pub fn take(&self) -> String {
        String::from_utf8_lossy(&self.0.take()).into_owned()
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether a message of rustc's names an error of borrows, moves, lifetimes or mutability.
pub fn is_borrow_error(message: &str) -> bool {
    const CODES: &str = "E0381 E0382 E0384 E0499 E0502 E0503 E0505 E0506 E0507 E0510 E0515 E0521 \
        E0594 E0596 E0597 E0621 E0713 E0716";
    CODES.split(' ').chain(["lifetime may not live long enough"]).any(|it| message.contains(it))
}

/// The README's example is a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
pub struct Readme;
