//! What the validator knows at the start of a continuation.

use crate::{Cont, Var};

/// The innermost trap and the innermost open region.
#[derive(Clone, Copy, Default)]
pub(super) struct Stacks {
    pub(super) trap: Option<Cont>,
    pub(super) region: Option<Var>,
}

/// An edge, as its target sees it.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub(super) role: Role,
    pub(super) stacks: Stacks,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    Join,
    Return,
    Handler,
}
