//! What an engine gives the core: code, stacks and frames.

use std::io;

use midspan_base::EffectOp;
use midspan_heap::{Heap, Word};
use midspan_host::Unwind;

use crate::{Core, Image, Images, Module, Operands, Placed, Sequel, SigId};

/// One way to run code. It is **stopped** whenever the core or a host function runs: each frame is
/// then at a call, or at the operation that needed the core.
///
/// # Safety
/// The collector believes the frames and the roots that an engine shows it.
pub unsafe trait Engine: Sized {
    /// A compiled program.
    type Module: Module;
    /// What holds the code and the data of a loaded module.
    type Memory;
    /// A stack. The default is that of the base fiber, on which activations begin, and is empty.
    type Stack: Default;
    /// Where an activation is stopped. It stays good if the base fiber's stack moves.
    type Stop: Copy;

    /// Whether it may run `module`.
    fn accepts(&self, _module: &Self::Module) -> bool {
        true
    }
    /// Finds memory for a module's code, and for the data that the core then writes.
    fn place(module: &Self::Module) -> io::Result<Placed<Self::Memory>>;
    /// Gets an image ready to run, now that its data is written.
    fn loaded(&mut self, image: &mut Image<Self::Module, Self::Memory>);
    /// Forgets the image whose code starts at `start`. False if the engine still needs the code.
    fn unload(&mut self, start: usize) -> bool;
    /// The code of a partial application that holds `holds` values and takes `takes` more, if the
    /// engine has such code. That code finds the function and the values in the closure.
    fn partial_code(&self, holds: usize, takes: usize) -> Option<Word>;
    /// Code whose signature is [`SigId::NONE`](crate::SigId::NONE), for any other partial application.
    fn general_code(&self) -> Word;

    /// Where the innermost activation of `stack` is stopped.
    fn stop(&self, stack: &Self::Stack) -> Self::Stop;
    /// Begins an activation that has no frames yet. If it fails, the stack is as it was.
    ///
    /// # Safety
    /// `heap` is the core's, and the engine is stopped at a call or has no activation.
    unsafe fn begin(core: &mut Core<Self>, heap: &mut Heap) -> Result<(), Exit>;
    /// Runs the innermost activation until it gives its result or needs the core.
    ///
    /// # Safety
    /// `heap` is the core's, and the activation is in the state that `resume` asks for.
    unsafe fn run(core: &mut Core<Self>, heap: &mut Heap, resume: Resume) -> Result<Word, Exit>;
    /// The result of the activation that has just given `word`, if that result is a float.
    fn float_result(&self, word: Word) -> Word {
        word
    }
    /// Drops the innermost activation, which began when the stack was stopped at `outer`.
    fn end(&mut self, stack: &mut Self::Stack, outer: Self::Stop);

    /// A stack for a fiber with a handler. It is stopped at a call, whose result or exception ends
    /// [`Engine::run`] as an activation's would.
    fn new_stack(&mut self) -> Self::Stack;
    /// Notes where `stack` is stopped, so that it can be entered later.
    ///
    /// # Safety
    /// It is the stack that was running, and is stopped.
    unsafe fn leave(&mut self, stack: &mut Self::Stack);
    /// Gets ready to run `stack`, which is new or has been left. The chain has frames of `depth` bytes
    /// below it.
    ///
    /// # Safety
    /// The stack that was running has been left, or is not used again.
    unsafe fn enter(&mut self, stack: &mut Self::Stack, depth: usize);
    /// Gives up the spare room of a stack until it next runs, if that is cheap.
    ///
    /// # Safety
    /// The stack has been left, and is stopped at a call.
    unsafe fn pack(&mut self, stack: &mut Self::Stack);
    /// Leaves a stack from [`Engine::new_stack`] room for only about twice its frames.
    ///
    /// # Safety
    /// As for [`Engine::pack`].
    unsafe fn trim(&mut self, stack: &mut Self::Stack);
    /// Drops a stack from [`Engine::new_stack`], or keeps its memory for another.
    fn recycle(&mut self, stack: Self::Stack);
    /// The size of the frames of the stack that runs.
    ///
    /// # Safety
    /// It is stopped at a call.
    unsafe fn used_bytes(&self, stack: &Self::Stack) -> usize;
    /// The memory that a stack from [`Engine::new_stack`] takes.
    fn owned_bytes(stack: &Self::Stack) -> usize;

    /// The frames of one activation, innermost first.
    ///
    /// # Safety
    /// The activation stays stopped at `stop` meanwhile.
    unsafe fn frames(stack: &Self::Stack, stop: Self::Stop) -> impl Iterator<Item = Frame>;
    /// Shows `visit` each word of `frame` that holds a live value.
    ///
    /// # Safety
    /// The frame is on a stack that is stopped.
    unsafe fn visit_roots(
        &mut self,
        images: &Images<Self::Module, Self::Memory>,
        frame: Frame,
        visit: &mut dyn FnMut(&mut Word),
    );
    /// The thunk that `frame` is evaluating, if that is what the frame is for.
    ///
    /// # Safety
    /// The frame is on a stack that is stopped.
    unsafe fn thunk(core: &Core<Self>, frame: Frame) -> Option<Word>;
}

/// A frame that is stopped.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// An address inside the operation that it is stopped at, or just past it.
    pub pc: usize,
    /// Its frame pointer.
    pub fp: *mut Word,
}

/// How an activation is to go on. All but the last two are for an activation that has just begun.
#[derive(Clone, Copy, Debug)]
pub enum Resume<'a> {
    /// Run the code of a unit, which takes nothing and gives a value.
    Unit(Word),
    /// Apply any callee to the words of a signature, for one word.
    Call(Word, SigId, &'a [Word]),
    /// Force a thunk.
    Force(Word),
    /// Do an operation of effect handlers.
    Effect(EffectOp, Operands),
    /// Go on with the call that the running fiber is stopped at, now that its child has ended.
    Sequel(Sequel),
    /// Raise the exception of the core's trace, from the call that the activation is stopped at.
    Raise,
}

/// Why an activation has stopped without a result.
#[derive(Debug)]
pub enum Exit {
    /// The exception of the core's trace has left the activation's last frame.
    Uncaught,
    /// A call needs more stack than the limit allows.
    Overflow,
    /// An operation or a host function failed. If this is an exception, the activation is at a call.
    Unwind(Unwind),
}

impl<E: Into<Unwind>> From<E> for Exit {
    #[inline(always)]
    fn from(why: E) -> Self {
        Self::Unwind(why.into())
    }
}
