//! How much text a parser accepts.

use crate::{Diagnostic, Span};

/// The limits that every parser takes from its [`Sources`](crate::Sources).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InputLimits {
    /// The size of one file, in bytes. A span cannot reach past 4 GiB, whatever this limit is.
    pub size: usize,
    /// How deep brackets may nest.
    pub nesting: usize,
}

impl Default for InputLimits {
    fn default() -> Self {
        Self { size: 256 << 20, nesting: 1_000_000 }
    }
}

impl InputLimits {
    /// Refuses the file called `name` if `bytes` is too many.
    pub fn check_size(self, name: &str, bytes: usize) -> Result<(), Diagnostic> {
        let limit = self.size.min(u32::MAX as usize);
        if bytes <= limit {
            return Ok(());
        }
        Err(Diagnostic::new(
            format!("{name} is past the input size limit of {limit} bytes"),
            Span::NONE,
        ))
    }

    /// Refuses the opening bracket at `span` if its nesting `depth` exceeds the limit.
    #[inline]
    pub fn check_nesting(self, depth: usize, span: Span) -> Result<(), Diagnostic> {
        if depth <= self.nesting {
            return Ok(());
        }
        Err(Diagnostic::new(
            format!("this is past the nesting limit of {} levels", self.nesting),
            span,
        ))
    }
}
