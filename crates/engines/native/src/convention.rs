//! What generated code and the runtime agree on: how calls pass words, the context that both can
//! reach, and the services that code asks for.
//!
//! No word is passed on the stack. Those that find no register go through [`Context::words`], so a
//! tail call never moves a frame, and Rust can make a call of any signature.

use std::mem::MaybeUninit;

use midspan_base::{Elements, Shape, Signature};
use midspan_exec::{SigId, Trace};
use midspan_heap::{Heap, Word};

use crate::target::{FLOAT_REGISTERS, INT_REGISTERS};

/// A function of up to this many values is applied to too few or too many without the core.
pub(crate) const MAX_SHORT: usize = 6;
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
    /// The place of the next word, as an index of [`Context::words`].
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

/// Where an activation has stopped to call Rust. Its `handler` is current while it runs, too.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Stop {
    pub(crate) pc: usize,
    /// 0 if it has no frames.
    pub(crate) fp: usize,
    /// 0 if there is no activation.
    pub(crate) sp: usize,
    /// The address of the innermost [`Handler`].
    pub(crate) handler: usize,
}

impl Stop {
    /// Reads one that a trampoline has just written. It goes word by word, because a wider load would
    /// have to wait for the stores.
    ///
    /// # Safety
    /// `stop` can be read.
    #[inline(always)]
    pub(crate) unsafe fn read(stop: *const Self) -> Self {
        // SAFETY: it has four words.
        let word = |at| unsafe { stop.cast::<usize>().add(at).read_volatile() };
        Self { pc: word(0), fp: word(1), sp: word(2), handler: word(3) }
    }
}

/// A link of the chain of exception handlers. A function has one at the bottom of its frame, so its
/// address is the stack pointer. It is in the chain while the function is in a call that has a handler.
///
/// It names places in the stack by their distance from itself, so that the stack can move.
#[repr(C)]
pub(crate) struct Handler {
    pub(crate) outer: usize,
    pub(crate) code: usize,
    pub(crate) fp: usize,
}

/// What the services work on while code runs.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Lent {
    /// The execution core, of which generated code knows nothing.
    pub(crate) core: *mut (),
    pub(crate) heap: *mut Heap,
    pub(crate) trace: *mut Trace,
    pub(crate) fuel: *mut i64,
    pub(crate) chain: *const midspan_exec::Chain,
}

/// The free words of the nursery, and the addresses that the write barrier watches, as the heap has them.
#[repr(C)]
pub(crate) struct Nursery {
    pub(crate) top: usize,
    pub(crate) limit: usize,
    pub(crate) watched_start: usize,
    pub(crate) watched_bytes: usize,
}

/// The addresses of the assembly routines that generated code goes to.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Trampolines {
    pub(crate) host: usize,
    pub(crate) exit: usize,
    pub(crate) exit_keeping_registers: usize,
    pub(crate) uncaught: usize,
    pub(crate) effect: usize,
    /// Where the outermost frame of a fiber returns to.
    pub(crate) returned: usize,
    /// Takes up a fiber that is stopped at an effect's call. Rust enters it.
    pub(crate) go_on: usize,
}

/// All that generated code knows of its runtime. A register points at it, and it never moves.
#[repr(C)]
pub(crate) struct Context {
    /// Stands in for the header of an int. It is of no shape.
    pub(crate) no_header: u64,
    pub(crate) nursery: Nursery,
    /// Code whose stack pointer is below this asks for more stack before it calls.
    pub(crate) stack_limit: usize,
    pub(crate) stop: Stop,
    pub(crate) lent: Lent,
    /// The signature of a call on its way to the generic stub.
    pub(crate) signature: SigId,
    /// For that stub, the arguments that wait for the result of its next call, or an int.
    pub(crate) waiting: Word,
    /// Where the thread's own stack has got to.
    pub(crate) host_sp: usize,
    /// Where the base stack is, if it has room for C below its limit.
    pub(crate) roomy_start: usize,
    pub(crate) roomy_bytes: usize,
    pub(crate) trampolines: Trampolines,
    /// The function of each [`Service`].
    pub(crate) services: [usize; Service::ALL.len()],
    /// Arguments, results and the operands of services, from one instruction to the next.
    pub(crate) words: [MaybeUninit<Word>; REGISTERS + Signature::MAX_WORDS + 1],
}

/// Something that generated code has Rust do. Most take up to two words, and give one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) enum Service {
    /// `(host)`, with the arguments in [`Context::words`]. Its trampoline tries the direct call first.
    Host,
    /// `(header)`: an object whose fields are still to be filled.
    Allocate,
    /// `(length, element)`, for each of [`Elements`].
    NewValues,
    NewFloats,
    NewEither,
    /// `(length)`.
    NewBytes,
    /// `(message)`: the index of a text, or -1.
    Invalid,
    /// `(object, index)`, with a [`Complaint`] in the first of the context's words. A check has failed.
    Fault,
    /// `(thunk)`: one that has been forced before.
    Forced,
    /// Takes a step of the call in [`Context::words`]. It gives the code to call with what is there
    /// now, or 0 if the first word is the result.
    Apply,
    /// `(callee, waiting)`: likewise, for arguments that waited for their callee.
    Resume,
    /// `(operation, operands...)`. It is a table, with a function for each operation. It may switch
    /// stacks, and gives what [`Service::Apply`] does.
    Effect,

    // The rest keep all registers, and find their operands in the context's words.
    /// `[words, count, values...]`: makes room in the nursery.
    Collect,
    /// `[]`. If it raises, the calling frame is dead.
    GrowStack,
    /// `[field's address]`, for which the heap's list of remembered fields has no room.
    Remember,
    /// `[header]`, which it replaces by an object in a region.
    AllocateLocal,
    /// `[mark]`.
    EndRegion,
}

impl Service {
    /// Every service, in order of declaration.
    pub(crate) const ALL: [Self; 17] = {
        use Service::*;
        [
            Host,
            Allocate,
            NewValues,
            NewFloats,
            NewEither,
            NewBytes,
            Invalid,
            Fault,
            Forced,
            Apply,
            Resume,
            Effect,
            Collect,
            GrowStack,
            Remember,
            AllocateLocal,
            EndRegion,
        ]
    };

    pub(crate) fn new_array(elements: Elements) -> Self {
        match elements {
            Elements::Values => Self::NewValues,
            Elements::Floats => Self::NewFloats,
            Elements::Either => Self::NewEither,
        }
    }

    /// Whether it is the rare side of an operation, which must not cost the common side a
    /// register. Its operands are then in [`Context::words`].
    pub(crate) fn keeps_registers(self) -> bool {
        use Service::{AllocateLocal, Collect, EndRegion, GrowStack, Remember};
        matches!(self, Collect | GrowStack | Remember | AllocateLocal | EndRegion)
    }
}

/// Which check of checked code has failed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Complaint {
    /// The object is not of this shape, or has no such index.
    Access(Shape),
    WrongClosure,
    DivisionByZero,
    NoCase,
}

impl Complaint {
    /// Every complaint. Code names one by its place here.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let accesses = Shape::ALL.iter().map(|&shape| Self::Access(shape));
        accesses.chain([Self::WrongClosure, Self::DivisionByZero, Self::NoCase])
    }
}

/// What a service gives its trampoline, and what a run gives Rust, in two registers.
#[repr(C)]
pub(crate) struct Reply {
    pub(crate) word: Word,
    /// Not 0 if there is no word, and the code is to stay stopped.
    pub(crate) stopped: usize,
}
