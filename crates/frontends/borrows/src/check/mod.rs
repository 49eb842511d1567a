//! The borrow checker.

use crate::{Program, Refusal};

pub(crate) fn program(_program: &Program) -> Result<(), Refusal> {
    Ok(())
}
