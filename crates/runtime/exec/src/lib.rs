//! The execution core: all of a running program that does not depend on how its code is written down.
//!
//! A [`Core`] owns the loaded code, the stack and its activations. It links programs, applies
//! functions to too few or too many arguments, forces thunks, unwinds, and writes backtraces. An
//! [`Engine`] supplies the code and the frames, and keeps the fast paths to itself: known calls,
//! unknown calls with an equal signature, allocation, and raises that the program catches.

#![allow(unsafe_code)]

mod activation;
mod apply;
mod calls;
mod engine;
mod images;
mod link;
pub mod manifest;
mod runtime;
mod signature;
mod trace;

use std::rc::Rc;

use midspan_heap::Word;
use midspan_host::Hosts;

pub use apply::{Call, Next, Step};
pub use calls::{CallId, Calls, SourceCall, TextId};
pub use engine::{Engine, Exit, Frame, Resume};
pub use images::{Image, Images, Module, Placed};
pub use runtime::Runtime;
pub use signature::{SigId, Signatures};
pub use trace::Trace;

/// A running program, apart from its heap.
pub struct Core<E: Engine> {
    /// What the engine keeps for all stacks.
    pub engine: E,
    /// The fiber that runs.
    pub fiber: Fiber<E>,
    /// The code that is loaded.
    pub images: Images<E::Module, E::Memory>,
    /// The signatures of that code.
    pub signatures: Signatures,
    /// The exception last raised, and where it has been.
    pub trace: Trace,
    hosts: Rc<Hosts>,
}

/// A stack and the activations on it.
pub struct Fiber<E: Engine> {
    /// The frames, in the engine's own layout.
    pub stack: E::Stack,
    /// Where the stack was stopped when each of its activations began, outermost first.
    suspended: Vec<E::Stop>,
    /// Roots that the core holds while the apply hook runs.
    held: Vec<Word>,
    /// The front-end is making its exception for a stack overflow.
    overflowing: bool,
}
