//! The less common settings of functions and calls.

use midspan_base::{Arity, Inline, Layout, Name};

use crate::Place;

/// Settings for [`Builder::function_with`](crate::Builder::function_with).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct FunctionOptions {
    pub(crate) name: Option<Name>,
    pub(crate) arity: Arity,
    pub(crate) result: Layout,
    pub(crate) inline: Inline,
    pub(crate) place: Place,
}

impl FunctionOptions {
    /// The defaults: the function is curried and returns a value, and its closure is on the heap.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the function in backtraces.
    pub fn name(self, name: impl Into<Name>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets how it takes its arguments.
    pub fn arity(self, arity: Arity) -> Self {
        Self { arity, ..self }
    }

    /// Sets the layout of the result.
    pub fn returns(self, result: Layout) -> Self {
        Self { result, ..self }
    }

    /// Says whether to inline calls of the function.
    pub fn inline(self, inline: Inline) -> Self {
        Self { inline, ..self }
    }

    /// Allocates the closure in the current region.
    pub fn local(self) -> Self {
        Self { place: Place::Local, ..self }
    }
}

/// Settings for [`Builder::apply_with`](crate::Builder::apply_with).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CallOptions {
    pub(crate) result: Layout,
    pub(crate) inline: Inline,
    pub(crate) place: Place,
    pub(crate) closes_region: bool,
    pub(crate) spreads: bool,
}

impl CallOptions {
    /// The defaults: the call returns a value, which is not in a region.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the layout of the result.
    pub fn returns(self, result: Layout) -> Self {
        Self { result, ..self }
    }

    /// Says that the last argument is a block, whose fields are the remaining arguments.
    pub fn spread(self) -> Self {
        Self { spreads: true, ..self }
    }

    /// Says whether to inline this call.
    pub fn inline(self, inline: Inline) -> Self {
        Self { inline, ..self }
    }

    /// Says that the callee may allocate its result in the current region.
    pub fn local(self) -> Self {
        Self { place: Place::Local, ..self }
    }

    /// Closes the innermost region after the arguments and before the call, which must be in
    /// that region's tail position.
    pub fn close_region(self) -> Self {
        Self { closes_region: true, ..self }
    }
}
