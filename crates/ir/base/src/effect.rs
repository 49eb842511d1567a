//! The operations of effect handlers, which both IRs share.

use crate::keywords;

keywords! {
    /// An operation that runs code under a handler, or suspends or resumes such code. Its operands
    /// and its result are values.
    ///
    /// A *handler* is three functions: `returned(result)`, `raised(exception)` and
    /// `performed(effect, continuation)`. Each is called in place of the operation that last started
    /// or resumed the code. A *continuation* can be used once. `otherwise` is a function that is
    /// called if the operation cannot be done.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum EffectOp {
        /// `handle body returned raised performed`: calls `body` with 0, under the handler.
        Handle = "handle",
        /// `perform effect otherwise`: suspends the code under the innermost handler, and calls its
        /// `performed`. With no handler, it calls `otherwise(effect)`.
        Perform = "perform",
        /// `forward effect continuation otherwise`: offers an effect to the next handler out. With no
        /// such handler, the continuation goes on by calling `otherwise(effect)`.
        Forward = "forward",
        /// `resume continuation value otherwise`: makes the suspended `perform` give the value. If the
        /// continuation has been used, it calls `otherwise(continuation)`.
        Resume = "resume",
        /// `resume_raise continuation exception otherwise`: likewise, but the `perform` raises.
        ResumeRaise = "resume_raise",
        /// `rehandle continuation returned raised performed`: uses the continuation, and gives one
        /// that is the same but for its handler. A used continuation is given back as it is.
        Rehandle = "rehandle",
        /// `step`: spends one step of fuel, and gives 0. With none left, it pauses the coroutine that
        /// Rust is running and gives what Rust resumes with, or else it is a fault.
        Step = "step",
    }
}

#[doc(hidden)]
impl EffectOp {
    /// The most operands that one takes.
    pub const MAX_ARITY: usize = 4;

    /// How many operands it takes.
    pub const fn arity(self) -> usize {
        match self {
            Self::Step => 0,
            Self::Perform => 2,
            Self::Forward | Self::Resume | Self::ResumeRaise => 3,
            Self::Handle | Self::Rehandle => 4,
        }
    }

    /// If its last operand is `otherwise`, the string that the default for that raises.
    pub const fn complaint(self) -> Option<&'static str> {
        match self {
            Self::Perform | Self::Forward => Some("unhandled effect"),
            Self::Resume | Self::ResumeRaise => Some("continuation already resumed"),
            Self::Handle | Self::Rehandle | Self::Step => None,
        }
    }
}
