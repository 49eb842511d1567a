//! What a run or a translation is given.

use midspan_host::Limits;

use crate::Program;

#[derive(Clone, Debug)]
pub(crate) struct Settings<'p> {
    pub(crate) program: &'p Program,
    pub(crate) limits: Limits,
    pub(crate) checks_invariants: bool,
}
