//! What can go wrong in a running program.

use midspan_base::{IntType, Name, Shape, Signature};

use crate::Word;

/// What went wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FaultKind {
    /// An operation met the wrong sort of value.
    #[error("expected {}, found {}", describe(*expected), describe(*found))]
    WrongShape {
        /// What it needs.
        expected: Shape,
        /// What it got.
        found: Shape,
    },
    /// A field or element that is not there.
    #[error("index {index} is out of bounds for length {length}")]
    OutOfBounds {
        /// What was asked for.
        index: i64,
        /// How many there are.
        length: usize,
    },
    /// An array or string of negative length.
    #[error("cannot allocate an object of length {0}")]
    NegativeLength(i64),
    /// An integer division by zero.
    #[error("division by zero")]
    DivisionByZero,
    /// A call of something that is not callable.
    #[error("cannot call {}", describe(*.0))]
    NotCallable(Shape),
    /// Something other than a continuation where one is needed.
    #[error("expected a continuation, found {}", describe(*.0))]
    NotContinuation(Shape),
    /// A call whose kinds are not the function's.
    #[error("a function of signature {function} was called as {call}")]
    WrongSignature {
        #[doc(hidden)]
        function: Box<Signature>,
        #[doc(hidden)]
        call: Box<Signature>,
    },
    /// A call with more arguments than a curried function can be given at once.
    #[error("too many arguments for one call")]
    TooManyArguments,
    /// A closure without the captured word that was asked for.
    #[error("the closure has no such captured word")]
    WrongClosure,
    /// A switch with no case for its value.
    #[error("no case of the switch matches")]
    NoCase,
    /// A thunk that was forced while it was being forced.
    #[error("a lazy value depends on itself")]
    CyclicThunk,
    /// A value that is not what its layout's hint says. An engine reports it only of a host
    /// function's result. The next seven are for the evaluators, but an engine may report
    /// [`FaultKind::ClosedRegion`] of a value that is given to Rust.
    #[error("a hint promises {}, but the value is {}", describe(*promised), describe(*found))]
    WrongHint {
        /// What the hint says.
        promised: Shape,
        /// What the value is.
        found: Shape,
    },
    /// A search of a byte string that is no key list.
    #[error("the byte string is not a list of ascending keys")]
    NotKeys,
    /// A call with the function's words, but grouped into other products.
    #[error("the call and the function nest their products differently")]
    WrongNesting,
    /// A store into a constant or another immutable object.
    #[error("an immutable object cannot be changed")]
    ImmutableWrite,
    /// A field or element that is both changed and loaded as immutable.
    #[error("a field that changes is also loaded without `mut`")]
    ChangingField,
    /// An immutable load from a block that `letrec` is still filling.
    #[error("a block of a `letrec` is read before it is full")]
    UnfinishedBlock,
    /// A use of a local object whose region has closed.
    #[error("a local value is used after its region has closed")]
    ClosedRegion,
    /// A local object that is put in an object which lives longer.
    #[error("a local value is stored where it outlives its region")]
    EscapingLocal,
    /// An evaluator came to where an engine would ask this hook of the front-end's.
    #[error("the evaluator cannot call the {0} hook, which needs the runtime's heap")]
    NoHooks(&'static str),
    /// `invalid` was reached.
    #[error("{0}")]
    Invalid(Name),
    /// A limit was passed.
    #[error(transparent)]
    Limit(Limit),
    /// The system would give no more memory.
    #[error("out of memory")]
    OutOfMemory,
    /// A handle, root or value was used with a runtime that it does not belong to.
    #[error("a value of another runtime was used")]
    ForeignValue,
    /// An integer from Rust that is too large for an int, or for the kind that the call asks for.
    #[error("{number} does not fit in an {}", IntType::name(*ty))]
    DoesNotFit {
        /// The integer.
        number: i128,
        /// What it was to become.
        ty: IntType,
    },
    /// A host function's own complaint.
    #[error("{0}")]
    Host(String),
}

/// One of the [`Limits`](crate::Limits), with its setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Limit {
    /// The heap.
    #[error("the heap limit of {0} bytes was passed; `Limits::heap` sets it")]
    Heap(usize),
    /// The stack.
    #[error("stack overflow: the stack limit of {0} bytes was passed")]
    Stack(usize),
    /// Nested calls from host functions.
    #[error("the limit of {0} nested calls from host functions was passed")]
    Callbacks(usize),
    /// Fuel.
    #[error("the fuel limit of {0} steps was passed")]
    Fuel(u64),
}

fn describe(shape: Shape) -> &'static str {
    match shape {
        Shape::Int => "an int",
        Shape::Block => "a block",
        Shape::Bytes => "a byte string",
        Shape::Floats => "a float array",
        Shape::BoxedI32 => "a boxed i32",
        Shape::BoxedI64 => "a boxed i64",
        Shape::BoxedSize => "a boxed size",
        Shape::BoxedF64 => "a boxed float",
        Shape::Closure => "a function",
        Shape::Thunk => "a lazy value",
        Shape::Object => "a host object",
    }
}

impl FaultKind {
    /// The fault of reaching `invalid`.
    #[doc(hidden)]
    pub fn invalid(message: Option<Name>) -> Self {
        Self::Invalid(message.unwrap_or_else(|| "unreachable code was reached".into()))
    }

    /// The fault of an access to `object`, which should be of shape `expected`, at the int `index`.
    ///
    /// # Safety
    /// Both are live values.
    #[doc(hidden)]
    pub unsafe fn bad_access(expected: Shape, object: Word, index: Word) -> Self {
        // SAFETY: they are live, and a header is read only of an object.
        unsafe {
            if !object.is(expected) {
                return Self::WrongShape { expected, found: object.shape() };
            }
            if !index.is_int() {
                return Self::WrongShape { expected: Shape::Int, found: index.shape() };
            }
            let header = object.header();
            let length =
                if expected == Shape::Bytes { header.byte_length() } else { header.fields() };
            Self::OutOfBounds { index: index.untag(), length }
        }
    }

    /// The fault of a `call` whose kinds are not those of the `function`.
    #[doc(hidden)]
    pub fn wrong_signature(function: &Signature, call: &Signature) -> Self {
        let [function, call] = [function, call].map(|signature| Box::new(signature.clone()));
        Self::WrongSignature { function, call }
    }
}
