//! Checks that patterns cover every value.

use midspan::Span;

use crate::Result;
use crate::items::Items;
use crate::tree::Pattern;
use crate::types::Ty;

/// Refuses unless every value of `ty` matches one of `patterns`.
pub(crate) fn check(_items: &Items, _ty: &Ty, _patterns: &[&Pattern], _span: Span) -> Result<()> {
    todo!()
}
