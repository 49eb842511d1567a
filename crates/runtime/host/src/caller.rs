//! What host functions need of the program that calls them.

use std::any::Any;

use midspan_base::{Diagnostic, EffectOp, Signature};
use midspan_heap::{Heap, Roots, Word};

use crate::{Backtrace, Callbacks, Frame, Unwind};

/// The running program, as a host function sees it: it holds roots, and can be called back.
pub trait Caller: Roots {
    /// Calls any callable with up to [`midspan_base::Signature::MAX_WORDS`] values, for one value.
    ///
    /// # Safety
    /// `heap` is the program's own, and the callee and the arguments are live values of it.
    unsafe fn call(&mut self, heap: &mut Heap, callee: Word, args: &[Word])
    -> Result<Word, Unwind>;

    /// Calls any callable with the words of `signature`, for its one result.
    ///
    /// # Safety
    /// As for [`Caller::call`], and a program that has been loaded names the signature.
    unsafe fn call_as(
        &mut self,
        heap: &mut Heap,
        callee: Word,
        signature: &Signature,
        args: &[Word],
    ) -> Result<Word, Unwind>;

    /// The functions that C may call.
    fn callbacks(&mut self) -> &mut Callbacks;

    /// Forces a thunk. Any other value is its own result.
    ///
    /// # Safety
    /// `heap` is the program's own, and `value` is a live value of it.
    unsafe fn force(&mut self, heap: &mut Heap, value: Word) -> Result<Word, Unwind>;

    /// Starts the function `target`, resumes the continuation `target` with `value`, or makes it raise
    /// `value`, as `op` says. That runs under a handler which gives a block of the result, or of the
    /// effect and its continuation.
    ///
    /// # Safety
    /// `heap` is the program's own, and the words are live values of it.
    unsafe fn drive(
        &mut self,
        heap: &mut Heap,
        op: EffectOp,
        target: Word,
        value: Word,
    ) -> Result<Word, Unwind>;

    /// Links a compiled `module`, or says why not, and runs its units in order. Gives `None` if the
    /// module is not one of this engine's.
    ///
    /// # Safety
    /// `heap` is the program's own.
    unsafe fn run_module(
        &mut self,
        heap: &mut Heap,
        module: &dyn Any,
        is_metered: bool,
    ) -> Option<Result<Result<(), Unwind>, Diagnostic>>;

    /// The name and the place of the function whose code starts at `code`.
    fn definition(&self, code: Word) -> Option<Frame>;

    /// The calls that are active.
    fn backtrace(&self) -> Backtrace;

    /// The calls that the exception last raised has left, up to its handler.
    fn last_raise(&self) -> Backtrace;
}
