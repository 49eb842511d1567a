//! Watching a run. A VM that has no observer pays nothing for this.

use std::any::Any;
use std::fmt;

use midspan_base::Span;
use midspan_host::Frame;

use crate::Module;

/// Sees frames and instructions. Every method does nothing unless it is overridden.
///
/// An observer that a runtime gives back can be cast to `Box<dyn Any>`, and so to its own type.
pub trait Observer: Any {
    /// A function starts. The frame's span is that of the function.
    fn enter(&mut self, frame: &Frame) {
        let _ = frame;
    }

    /// The innermost function has returned, raised, faulted or made a tail call.
    fn leave(&mut self) {}

    /// An instruction is about to run.
    fn step(&mut self, step: &Step<'_>) {
        let _ = step;
    }
}

/// One instruction. `Display` disassembles it for people to read: the instruction set, and which
/// instructions a program takes, may change in any release.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub(crate) module: &'a Module,
    pub(crate) offset: u32,
}

impl Step<'_> {
    /// The source that it was compiled from.
    pub fn span(&self) -> Span {
        self.module.site(self.offset).span
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = self.module.site(self.offset).function;
        self.module.write_instruction(f, function, self.offset).map(drop)
    }
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Step({self})")
    }
}
