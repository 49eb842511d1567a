//! What generated code and the runtime agree on: how calls pass words, the state that both can
//! reach, and the services that code asks for.
//!
//! No word is passed on the stack. Those that find no register go through [`State::words`], so a
//! tail call never moves a frame, and Rust can make a call of any signature.

use std::mem::MaybeUninit;

use midspan_base::{Elements, Signature};
use midspan_runtime::{Heap, Word};
use serde::{Deserialize, Serialize};

use crate::machine::Machine;
use crate::target::{FLOAT_REGISTERS, INT_REGISTERS};

/// The places below this are registers: first the integer ones, then the float ones.
pub(crate) const REGISTERS: usize = INT_REGISTERS + FLOAT_REGISTERS;

/// Gives out the places of the arguments of one call, or of its results. A closure comes after the
/// arguments, where code that has no use for it does not look.
#[derive(Default)]
pub(crate) struct Places {
    ints: usize,
    floats: usize,
    others: usize,
}

impl Places {
    /// The place of the next word, as an index of [`State::words`].
    pub(crate) fn next(&mut self, is_float: bool) -> usize {
        let (first, count) = match is_float {
            false if self.ints < INT_REGISTERS => (0, &mut self.ints),
            true if self.floats < FLOAT_REGISTERS => (INT_REGISTERS, &mut self.floats),
            _ => (REGISTERS, &mut self.others),
        };
        *count += 1;
        first + *count - 1
    }
}

/// A signature, as one runtime numbers it. The word before a function's code is its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct SigId(pub(crate) u64);

impl SigId {
    /// Up to this many values, a signature from values to a value is numbered by their count.
    pub(crate) const MAX_UNIFORM: usize = 6;
    /// That of code which no call may jump straight into.
    pub(crate) const NONE: Self = Self(u64::MAX);

    /// The number of values that `signature` takes, if that is its id in every runtime.
    pub(crate) fn uniform(signature: &Signature) -> Option<usize> {
        Some(signature.arity())
            .filter(|&arity| arity <= Self::MAX_UNIFORM && signature.is_uniform())
    }
}

/// Where generated code has stopped to call Rust, or is to go on.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Stop {
    pub(crate) pc: usize,
    pub(crate) fp: usize,
    pub(crate) sp: usize,
}

/// What the innermost activation has lent to the services.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Lent {
    pub(crate) machine: *mut Machine,
    pub(crate) heap: *mut Heap,
}

/// What generated code, the trampolines and Rust share. It never moves.
#[repr(C)]
pub(crate) struct State {
    /// Code whose stack pointer is below this asks for more stack before it calls.
    pub(crate) stack_limit: usize,
    /// Stands in for the header of an int. It is of no shape.
    pub(crate) no_header: u64,
    /// The signature of a call on its way to the generic stub.
    pub(crate) signature: SigId,
    /// For that stub, the arguments that wait for the result of its next call, or an int.
    pub(crate) parked: Word,
    pub(crate) stop: Stop,
    /// Where the services' own stack has got to.
    pub(crate) host_sp: usize,
    pub(crate) lent: Lent,
    /// Arguments, results and the operands of services, from one instruction to the next.
    pub(crate) words: [MaybeUninit<Word>; REGISTERS + Signature::MAX_WORDS + 1],
}

/// Something that generated code has Rust do. Most take up to two words, and give one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Service {
    /// `(host)`, with the arguments in [`State::words`].
    Host,
    /// `(header)`: an object whose fields are still to be filled.
    Allocate,
    /// `(length, element)`, for each of [`Elements`].
    NewValues,
    NewFloats,
    NewEither,
    /// `(length)`.
    NewBytes,
    /// `(exception)`.
    Raise,
    /// `(exception)`: one that a handler caught, whose backtrace goes on.
    Reraise,
    /// `(message)`: the index of a name, or -1.
    Invalid,
    /// `(thunk)`: one that raised, or is being forced.
    BadThunk,
    /// Takes a step of the call in [`State::words`]. It gives the code to call with what is there
    /// now, or 0 if the first word is the result.
    Apply,
    /// `(callee, parked)`: likewise, for arguments that waited for their callee.
    Resume,

    // The rest keep all registers, and find their operands in the state's words.
    /// `[words, count, values...]`: makes room in the nursery.
    Collect,
    /// `[]`. If it raises, the calling frame is dead.
    GrowStack,
    /// `[object, field's address, value]`: a store with the write barrier.
    Remember,
    /// `[header]`, which it replaces by an object in a region.
    AllocateLocal,
    /// `[mark]`.
    EndRegion,
}

impl Service {
    pub(crate) fn new_array(elements: Elements) -> Self {
        match elements {
            Elements::Values => Self::NewValues,
            Elements::Floats => Self::NewFloats,
            Elements::Either => Self::NewEither,
        }
    }

    /// Whether it is the rare side of an operation, which must not cost the common side a
    /// register. Its operands are then in [`State::words`].
    pub(crate) fn keeps_registers(self) -> bool {
        use Service::{AllocateLocal, Collect, EndRegion, GrowStack, Remember};
        matches!(self, Collect | GrowStack | Remember | AllocateLocal | EndRegion)
    }
}

/// What a service gives its trampoline, in two registers.
#[repr(C)]
pub(crate) struct Reply {
    pub(crate) word: Word,
    /// Not 0 if the code is to go on at [`State::stop`], which the service has changed.
    pub(crate) diverted: usize,
}

pub(crate) type ServiceFn = unsafe extern "C" fn(Word, Word, *mut State) -> Reply;
