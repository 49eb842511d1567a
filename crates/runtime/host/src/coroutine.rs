//! Running a function of the program as a coroutine, with Rust as the handler of its effects.

use midspan_base::{EffectOp, Tag};

use crate::{Context, Handle, Unwind};

/// How far a coroutine has got.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Progress<'c> {
    /// Its function has returned this value.
    Returned(Handle<'c>),
    /// It has performed an effect that none of its own handlers took.
    Performed {
        /// The effect.
        effect: Handle<'c>,
        /// The rest of the coroutine. It is a value like any other, which a root can keep.
        continuation: Handle<'c>,
    },
    /// It has run out of fuel at a `step`. This continuation goes on from there, whatever value it is
    /// resumed with.
    Paused(Handle<'c>),
}

/// What an engine says of a coroutine: a block with the fields of that sort of [`Progress`].
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Report {
    Returned,
    Performed,
    Paused,
}

impl Report {
    /// The tag of the block.
    pub const fn tag(self) -> Tag {
        Tag(self as _)
    }
}

impl<'c> Context<'c> {
    /// Calls `function` with 0, until it returns, performs an effect that it does not handle, or runs
    /// out of fuel at a `step`.
    pub fn start(&mut self, function: Handle<'_>) -> Result<Progress<'c>, Unwind> {
        self.drive(EffectOp::Handle, function, Handle::UNIT)
    }

    /// Goes on with a coroutine, whose `perform` gives `value`. It is a fault if the continuation has
    /// been used.
    pub fn resume(
        &mut self,
        continuation: Handle<'_>,
        value: Handle<'_>,
    ) -> Result<Progress<'c>, Unwind> {
        self.drive(EffectOp::Resume, continuation, value)
    }

    /// Like [`Context::resume`], but the `perform` raises `exception`.
    pub fn resume_raising(
        &mut self,
        continuation: Handle<'_>,
        exception: Handle<'_>,
    ) -> Result<Progress<'c>, Unwind> {
        self.drive(EffectOp::ResumeRaise, continuation, exception)
    }

    fn drive(
        &mut self,
        op: EffectOp,
        target: Handle<'_>,
        value: Handle<'_>,
    ) -> Result<Progress<'c>, Unwind> {
        let (target, value) = (self.kept_word(target)?, self.kept_word(value)?);
        // SAFETY: handles hold live values of the engine's heap. The result is a block of one or
        // two more, and no region is left open to hold them.
        unsafe {
            let block = self.caller.drive(self.heap, op, target, value)?;
            let first = self.adopt(self.heap.received(block.field(0))?);
            Ok(match block.header().tag() {
                tag if tag == Report::Returned.tag() => Progress::Returned(first),
                tag if tag == Report::Paused.tag() => Progress::Paused(first),
                _ => {
                    Progress::Performed { effect: first, continuation: self.adopt(block.field(1)) }
                }
            })
        }
    }
}
