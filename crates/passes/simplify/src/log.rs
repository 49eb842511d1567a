//! What the optimiser has done to one program.

use midspan_base::{Name, Span, keywords};

use crate::Decision;

keywords! {
    /// A transformation whose uses are counted, so that tests can tell that they reach it.
    pub enum Transformation {
        /// A call with one target became direct.
        DirectCall = "direct call",
        /// A call with a few targets became a choice among direct calls.
        SwitchOfCalls = "switch of calls",
        /// A test for a likely target was put in front of a call.
        GuardedCall = "guarded call",
        /// A call no longer checks its callee.
        IndirectCall = "unchecked call",
        /// An over-application became two calls.
        SplitCall = "split call",
        /// A function that is never called lost its body.
        DeadFunction = "function never called",
        /// A function that captures something got a worker or a specialised copy.
        CapturingCopy = "copy of a capturing function",
        /// An object is passed to or returned from a function as its parts.
        UnboxedAcrossCalls = "unboxed across calls",
        /// A closure is passed as its captures.
        UnboxedClosure = "unboxed closure",
        /// A parameter was removed.
        UnusedParameter = "unused parameter",
        /// A result was removed.
        UnusedResult = "unused result",
        /// A field was removed from a block.
        UnusedField = "unused field",
        /// A capture was removed from a closure.
        UnusedCapture = "unused capture",
        /// A block of one field was replaced by the field.
        Unwrapped = "wrapper removed",
        /// A variable was found to hold only ints.
        KnownInt = "known int",
        /// A mutable load was found to be of a field that never changes.
        ConstantField = "field never written",
        /// The first iteration of a loop was peeled off.
        Peeled = "loop peeled",
        /// A comparison was decided by the ranges of its operands.
        DecidedTest = "test decided by ranges",
        /// A division became a shift or a mask.
        CheapDivision = "division as a shift",
        /// A `perform` became a call that can bypass its handler.
        PerformAsCall = "perform as a call",
        /// The force of a thunk that nothing else uses became a call of its closure.
        RemovedThunk = "thunk removed",
        /// A speculative thunk was forced before the call that would have forced it first.
        ForcedArgument = "argument forced early",
        /// The cheap paths of a speculative thunk run in place of making it.
        SpeculatedThunk = "thunk speculated",
        /// A function got a second version of its code, for its slow paths to go on in.
        SplitSlowPaths = "slow paths split off",
        /// An allocation moved to a new region.
        InferredRegion = "inferred region",
    }
}

/// What the optimiser has done.
#[derive(Debug, Default)]
pub struct Log {
    /// What it did with each call, if it was asked to report.
    pub decisions: Vec<Decision>,
    /// The name and the place of each function whose closure it has replaced by the captures.
    pub unboxed: Vec<(Option<Name>, Span)>,
    counts: [usize; Transformation::ALL.len()],
}

impl Log {
    /// Notes `count` more uses of `transformation`.
    pub fn add(&mut self, transformation: Transformation, count: usize) {
        self.counts[transformation as usize] += count;
    }

    /// How often each transformation has been used.
    pub fn counts(&self) -> impl Iterator<Item = (Transformation, usize)> {
        Transformation::ALL.iter().copied().zip(self.counts)
    }
}
