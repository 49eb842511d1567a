//! What the optimiser did with each call, and why.

use std::fmt;

use midspan_base::{Name, Span};
use midspan_flambda::{Code, Origin, Program};

use crate::whole::MAX_TARGETS;

/// What the optimiser did with one call. A call in code that is copied has a decision for each
/// copy.
///
/// It displays as a sentence for people to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub(crate) span: Span,
    pub(crate) caller: Option<Name>,
    pub(crate) callee: Option<Name>,
    pub(crate) reason: Reason,
}

impl Decision {
    /// The decision about the call at `origin`, unless that has no place in a source file.
    pub(crate) fn new(
        program: &Program,
        origin: Origin,
        caller: Code,
        callee: Option<Code>,
        reason: Reason,
    ) -> Option<Self> {
        let name = |code: Code| program[code].name.map(|name| program[name].clone());
        let span = program[origin].span;
        span.file().map(|_| Self {
            span,
            caller: name(caller),
            callee: callee.and_then(name),
            reason,
        })
    }

    /// Where the call is written.
    pub fn span(&self) -> Span {
        self.span
    }

    /// The function that was being optimised, if it has a name.
    pub fn caller(&self) -> Option<&str> {
        self.caller.as_deref()
    }

    /// The function that is called, if it is known and has a name.
    pub fn callee(&self) -> Option<&str> {
        self.callee.as_deref()
    }

    /// What was done, and why.
    pub fn reason(&self) -> Reason {
        self.reason
    }
}

/// Why a call was inlined, specialised, made direct or kept. Sizes are roughly in instructions.
///
/// Which reason a given call gets may change from one release to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// Inlined, because a hint asks for it.
    Asked,
    /// Inlined, because this is the only use of its closure.
    OnlyUse,
    /// Inlined, because the whole program has no other call of it.
    OnlyCall,
    /// Inlined, because it makes closures at the top level, where they become static.
    Functor,
    /// Inlined, because the callee's size is within the threshold for this call. The threshold
    /// grows with what is known about the arguments.
    #[non_exhaustive]
    Worthwhile {
        /// The callee's size.
        size: usize,
        /// The largest size that would have been inlined.
        worth: usize,
    },
    /// Redirected to a copy of the callee that is specialised on the functions passed to it.
    Specialised,
    /// Redirected to a worker: a copy of the callee that takes or returns small objects unboxed.
    Unboxed,
    /// Kept, because a hint forbids inlining.
    Forbidden,
    /// Kept, because the callee is recursive.
    Recursive,
    /// Kept, because the callee's size is over the threshold for this call.
    #[non_exhaustive]
    TooLarge {
        /// The callee's size.
        size: usize,
        /// The largest size that would have been inlined.
        worth: usize,
    },
    /// Kept, because the caller has grown as much as it may.
    OverBudget,
    /// Made direct, because only one function can reach the call.
    OnlyTarget,
    /// Made a choice among direct calls, because only a few functions can reach the call.
    #[non_exhaustive]
    FewTargets {
        /// How many.
        targets: usize,
    },
    /// Left unknown, because too many functions can reach the call.
    ManyTargets,
    /// Left unknown, because switches of direct calls have added as much code as they may.
    SwitchOverBudget,
    /// Left unknown, because the callee may come from a host function, an import, an exception, a
    /// lazy value, or data that one of those can see.
    FromOutside,
    /// Left unknown, because the callee may be a partial application, or not a function at all.
    NotOnlyClosures,
}

impl Reason {
    /// Whether the callee's body took the call's place.
    pub fn is_inlined(self) -> bool {
        matches!(
            self,
            Self::Asked | Self::OnlyUse | Self::OnlyCall | Self::Functor | Self::Worthwhile { .. }
        )
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [callee, caller] = [&self.callee, &self.caller].map(|name| match name {
            Some(name) => format!("`{}`", name.escape_debug()),
            None => "an anonymous function".to_owned(),
        });
        match self.reason {
            Reason::Specialised | Reason::Unboxed => write!(f, "specialised {callee}"),
            Reason::OnlyTarget => write!(f, "made a direct call of {callee}"),
            Reason::FewTargets { .. } => f.write_str("made a switch of direct calls"),
            Reason::ManyTargets
            | Reason::SwitchOverBudget
            | Reason::FromOutside
            | Reason::NotOnlyClosures => f.write_str("left a call unknown"),
            reason if reason.is_inlined() => write!(f, "inlined {callee}"),
            _ => write!(f, "kept the call of {callee}"),
        }?;
        write!(f, " in {caller}: ")?;
        match self.reason {
            Reason::Asked => f.write_str("a hint asks for it"),
            Reason::OnlyUse => f.write_str("its closure has no other use"),
            Reason::OnlyCall => f.write_str("it has no other call"),
            Reason::Functor => f.write_str("the closures that it makes become static"),
            Reason::Worthwhile { size, worth } => write!(f, "its size of {size} is within {worth}"),
            Reason::Specialised => f.write_str("it is given known functions"),
            Reason::Unboxed => f.write_str("its arguments or its result need no allocation"),
            Reason::Forbidden => f.write_str("a hint forbids inlining"),
            Reason::Recursive => f.write_str("it is recursive"),
            Reason::TooLarge { size, worth } => write!(f, "its size of {size} is over {worth}"),
            Reason::OverBudget => f.write_str("the budget is spent"),
            Reason::OnlyTarget => f.write_str("no other function reaches it"),
            Reason::FewTargets { targets } => write!(f, "{targets} functions reach it"),
            Reason::ManyTargets => write!(f, "more than {MAX_TARGETS} functions reach it"),
            Reason::SwitchOverBudget => f.write_str("the budget for switches is spent"),
            Reason::FromOutside => {
                f.write_str("its callee may come from outside the program, or from a lazy value")
            }
            Reason::NotOnlyClosures => {
                f.write_str("its callee may be a partial application, or not a function")
            }
        }
    }
}
