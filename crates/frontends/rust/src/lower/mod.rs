//! Turns typed trees into statements over places.

use midspan::borrows::Program;

use crate::Result;
use crate::items::Items;

pub(crate) fn program(_items: &Items) -> Result<Program> {
    todo!()
}
