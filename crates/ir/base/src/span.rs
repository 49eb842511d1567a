//! Places in source files.

use std::ops::Range;

use crate::define_id;

define_id! {
    /// A file in [`Sources`](crate::Sources).
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct FileId;
}

/// A range of bytes in a source file, or [`Span::NONE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Span {
    pub(crate) file: FileId,
    start: u32,
    end: u32,
}

impl Span {
    /// The span of something that has no source.
    pub const NONE: Self = Self { file: FileId(u32::MAX), start: 0, end: 0 };

    /// The span of `bytes`, which are offsets into the [text](crate::Sources::text) of `file`.
    pub fn new(file: FileId, bytes: Range<usize>) -> Self {
        let offset = |at: usize| u32::try_from(at).unwrap_or(u32::MAX);
        Self { file, start: offset(bytes.start), end: offset(bytes.end.max(bytes.start)) }
    }

    /// The file, unless this is [`Span::NONE`].
    pub fn file(self) -> Option<FileId> {
        (self.file != Self::NONE.file).then_some(self.file)
    }

    /// The byte offsets.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of a later one in the same file.
    #[must_use]
    pub fn to(self, last: Self) -> Self {
        if self.file == last.file { Self { end: self.end.max(last.end), ..self } } else { self }
    }

    /// This span, or `other` if this is [`Span::NONE`].
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        if self.file().is_some() { self } else { other }
    }
}

impl Default for Span {
    fn default() -> Self {
        Self::NONE
    }
}
