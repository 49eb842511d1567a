//! The execution core: all of a running program that does not depend on how its code is written down.
//!
//! A [`Core`] owns the loaded code, the fibers and the activations. It links programs, applies
//! functions to too few or too many arguments, forces thunks, handles effects, unwinds, and writes backtraces. An
//! [`Engine`] supplies the code and the frames, and keeps the fast paths to itself: known calls,
//! unknown calls with an equal signature, allocation, and raises that the program catches.

#![allow(unsafe_code)]

mod activation;
mod apply;
mod calls;
mod effects;
mod engine;
mod fiber;
mod fuel;
mod images;
mod link;
pub mod manifest;
mod roots;
mod runtime;
mod signature;
mod trace;

use std::rc::Rc;

use midspan_heap::Word;
use midspan_host::{Callbacks, Hosts};

pub use apply::{Call, Next, Step};
pub use calls::{CallId, Calls, SourceCall, TextId};
pub use effects::{Operands, Sequel};
pub use engine::{Engine, Exit, Frame, Resume};
pub use fiber::{Chain, Fiber};
use fiber::{Fibers, Parents};
pub use fuel::out_of_fuel;
pub use images::{Image, Images, Module, Placed};
pub use runtime::Runtime;
pub use signature::{SigId, Signatures};
pub use trace::Trace;

/// A running program, apart from its heap.
pub struct Core<E: Engine> {
    /// What the engine keeps for all stacks.
    pub engine: E,
    /// The fiber that runs.
    pub fiber: Box<Fiber<E>>,
    /// Where that fiber and its parents are.
    pub chain: Chain,
    /// The code that is loaded.
    pub images: Images<E::Module, E::Memory>,
    /// The signatures of that code.
    pub signatures: Signatures,
    /// The exception last raised, and where it has been.
    pub trace: Trace,
    /// The steps that are left. There are none if it is negative.
    pub fuel: i64,
    /// All the code that has run here takes its own steps.
    is_metered: bool,
    hosts: Rc<Hosts>,
    callbacks: Callbacks,
    fibers: Fibers<E>,
    /// What each activation interrupted, outermost first.
    interrupted: Vec<Interrupted<E>>,
    /// Roots that the core holds while the apply hook runs.
    held: Vec<Word>,
    /// The front-end is making its exception for a stack overflow.
    overflowing: bool,
}

/// What was running when an activation began.
struct Interrupted<E: Engine> {
    /// Where the base fiber was stopped.
    stop: E::Stop,
    /// The other fibers of the chain. The innermost comes first, in the place that the base had.
    chain: Parents<E>,
}
