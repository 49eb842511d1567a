//! What the optimiser did with each call of known code, and why.

use std::fmt;

use midspan_base::{Name, Span};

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
    /// Where the call is written.
    pub fn span(&self) -> Span {
        self.span
    }

    /// The function that was being optimised, if it has a name.
    pub fn caller(&self) -> Option<&str> {
        self.caller.as_deref()
    }

    /// The function that is called, if it has a name.
    pub fn callee(&self) -> Option<&str> {
        self.callee.as_deref()
    }

    /// What was done, and why.
    pub fn reason(&self) -> Reason {
        self.reason
    }
}

/// Why a call was inlined, specialised or kept. Sizes are roughly in instructions.
///
/// Which reason a given call gets may change from one release to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// Inlined, because a hint asks for it.
    Asked,
    /// Inlined, because this is the only use of its closure.
    OnlyUse,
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
}

impl Reason {
    /// Whether the callee's body took the call's place.
    pub fn is_inlined(self) -> bool {
        matches!(self, Self::Asked | Self::OnlyUse | Self::Functor | Self::Worthwhile { .. })
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [callee, caller] = [&self.callee, &self.caller].map(|name| match name {
            Some(name) => format!("`{}`", name.escape_debug()),
            None => "an anonymous function".to_owned(),
        });
        let verb = match self.reason {
            Reason::Specialised | Reason::Unboxed => "specialised",
            reason if reason.is_inlined() => "inlined",
            _ => "kept the call of",
        };
        write!(f, "{verb} {callee} in {caller}: ")?;
        match self.reason {
            Reason::Asked => f.write_str("a hint asks for it"),
            Reason::OnlyUse => f.write_str("its closure has no other use"),
            Reason::Functor => f.write_str("the closures that it makes become static"),
            Reason::Worthwhile { size, worth } => write!(f, "its size of {size} is within {worth}"),
            Reason::Specialised => f.write_str("it is given known functions"),
            Reason::Unboxed => f.write_str("its arguments or its result need no allocation"),
            Reason::Forbidden => f.write_str("a hint forbids inlining"),
            Reason::Recursive => f.write_str("it is recursive"),
            Reason::TooLarge { size, worth } => write!(f, "its size of {size} is over {worth}"),
            Reason::OverBudget => f.write_str("the budget is spent"),
        }
    }
}
