//! Translates a program to Lambda.

use midspan_base::Name;
use midspan_lambda::Unit;

use crate::{Program, Refusal};

pub(crate) fn unit(_program: &Program, _name: Name) -> Result<Unit, Refusal> {
    todo!()
}
