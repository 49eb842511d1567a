//! Source files, and the lines and columns of spans in them.

use std::fmt;
use std::iter::once;
use std::ops::Range;
use std::sync::OnceLock;

use crate::{Arena, Diagnostic, FileId, InputLimits, Span};

/// The files that spans point into. A [`FileId`] is an index into one `Sources`, so using it with
/// another may panic.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Arena<FileId, File>,
    limits: InputLimits,
}

#[derive(Clone, Debug)]
struct File {
    name: String,
    text: String,
    index: OnceLock<Index>,
    /// It has no text, and its spans count characters.
    is_outline: bool,
}

/// What a stored program keeps of a source file: enough to give lines and columns, and none of its text.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Outline {
    name: String,
    /// How many characters each line has, but the last.
    lines: Vec<u32>,
}

/// Finds a line and a column without reading the line, which may be the whole file.
#[derive(Clone, Debug)]
struct Index {
    line_starts: Vec<usize>,
    /// How many characters start before each multiple of [`Index::STRIDE`].
    characters: Vec<usize>,
}

impl Index {
    const STRIDE: usize = 256;

    fn new(text: &str) -> Self {
        let line_starts = text.match_indices('\n').map(|(at, _)| at + 1);
        let characters = (0..text.len()).step_by(Self::STRIDE).scan(0, |sum, from| {
            *sum += Self::count(text, from..from + Self::STRIDE);
            Some(*sum)
        });
        Self {
            line_starts: once(0).chain(line_starts).collect(),
            characters: once(0).chain(characters).collect(),
        }
    }

    /// How many characters start in `bytes`.
    fn count(text: &str, bytes: Range<usize>) -> usize {
        text[text.ceil_char_boundary(bytes.start)..text.ceil_char_boundary(bytes.end)]
            .chars()
            .count()
    }
}

impl File {
    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.text))
    }

    fn characters_before(&self, at: usize) -> usize {
        if self.is_outline {
            return at;
        }
        let at = at.min(self.text.len());
        self.index().characters[at / Index::STRIDE]
            + Index::count(&self.text, at - at % Index::STRIDE..at)
    }
}

/// The line and column where a span starts. It displays as `file:line:column`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The line, from 1.
    pub line: usize,
    /// The character in the line, from 1.
    pub column: usize,
}

impl Sources {
    /// No files.
    pub fn new() -> Self {
        Self::default()
    }

    /// No files, and these limits for the parsers of those that are added.
    pub fn with_limits(limits: InputLimits) -> Self {
        Self { limits, ..Self::default() }
    }

    /// What a parser of these files should accept.
    pub fn limits(&self) -> InputLimits {
        self.limits
    }

    /// The text of `file` for a parser, or an error if the file exceeds the size limit.
    pub fn input(&self, file: FileId) -> Result<&str, Diagnostic> {
        let File { name, text, .. } = &self.files[file];
        self.limits.check_size(name, text.len()).map(|()| text.as_str())
    }

    /// Adds a file. A byte-order mark is dropped, so read the text back with [`Sources::text`].
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        self.files.alloc(File {
            name: name.into(),
            text,
            index: OnceLock::new(),
            is_outline: false,
        })
    }

    /// Like [`Sources::add`], for the contents of a file. They must be UTF-8, and within the size limit.
    pub fn add_bytes(
        &mut self,
        name: impl Into<String>,
        bytes: Vec<u8>,
    ) -> Result<FileId, Diagnostic> {
        let name = name.into();
        self.limits.check_size(&name, bytes.len())?;
        let text = String::from_utf8(bytes).map_err(|error| {
            let line = error.as_bytes()[..error.utf8_error().valid_up_to()]
                .split(|&byte| byte == b'\n')
                .count();
            Diagnostic::new(
                format!("{name}:{line}: the file is not UTF-8 text; save it as UTF-8"),
                Span::NONE,
            )
        })?;
        Ok(self.add(name, text))
    }

    /// The name that `file` was added under.
    pub fn name(&self, file: FileId) -> &str {
        &self.files[file].name
    }

    /// The text of `file`.
    pub fn text(&self, file: FileId) -> &str {
        &self.files[file].text
    }

    /// The line and column where `span` starts, if it is in one of these files.
    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        let (file, start) = (self.files.get(span.file)?, span.range().start);
        let start = if file.is_outline { start } else { file.text.floor_char_boundary(start) };
        let line = file.index().line_starts.partition_point(|&it| it <= start);
        let column = file.characters_before(start)
            - file.characters_before(file.index().line_starts[line - 1])
            + 1;
        Some(Location { file: &file.name, line, column })
    }

    /// The outline of `file`, if that is one of these.
    #[doc(hidden)]
    pub fn outline(&self, file: FileId) -> Option<Outline> {
        let file = self.files.get(file)?;
        let length = |ends: &[usize]| {
            (file.characters_before(ends[1]) - file.characters_before(ends[0])) as u32
        };
        Some(Outline {
            name: file.name.clone(),
            lines: file.index().line_starts.windows(2).map(length).collect(),
        })
    }

    /// What `span` would be in the outline of its file.
    #[doc(hidden)]
    pub fn in_outline(&self, span: Span) -> Span {
        let Some(file) = self.files.get(span.file) else { return Span::NONE };
        Span::new(
            span.file,
            file.characters_before(span.range().start)..file.characters_before(span.range().end),
        )
    }

    /// Adds a file whose text is not at hand.
    #[doc(hidden)]
    pub fn add_outline(&mut self, Outline { name, lines }: Outline) -> FileId {
        let ends = lines.into_iter().scan(0usize, |end, length| {
            *end = end.saturating_add(length as usize);
            Some(*end)
        });
        let index =
            Index { line_starts: once(0).chain(ends).collect(), characters: Vec::new() }.into();
        self.files.alloc(File { name, text: String::new(), index, is_outline: true })
    }

    /// The line that `span` starts on.
    pub(crate) fn line(&self, span: Span) -> Option<&str> {
        let (number, file) = (self.locate(span)?.line, &self.files[self.resolve(span)?.0]);
        let starts = &file.index.get()?.line_starts;
        Some(&file.text[starts[number - 1]..starts.get(number).copied().unwrap_or(file.text.len())])
    }

    /// The file and the bytes of `span`, moved onto character boundaries inside the text.
    pub(crate) fn resolve(&self, span: Span) -> Option<(FileId, Range<usize>)> {
        let text = &self.files.get(span.file).filter(|it| !it.is_outline)?.text;
        let bytes = span.range();
        Some((span.file, text.floor_char_boundary(bytes.start)..text.ceil_char_boundary(bytes.end)))
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locations_count_characters_and_ignore_the_byte_order_mark() {
        let mut sources = Sources::new();
        let file = sources.add("a.lam", "\u{feff}x\r\né y");
        let locate = |at| sources.locate(Span::new(file, at..at)).unwrap().to_string();
        assert_eq!(locate(0), "a.lam:1:1");
        assert_eq!(locate(6), "a.lam:2:3");
        assert_eq!(locate(4), "a.lam:2:1");
        assert_eq!(locate(99), "a.lam:2:4");
        assert_eq!(sources.locate(Span::NONE), None);
    }

    #[test]
    fn columns_are_right_all_along_a_long_line() {
        let (mut sources, line) = (Sources::new(), "aé€🦀".repeat(128));
        let file = sources.add("a.lam", format!("{line}\n{}", &line[1..]));
        let starts = line.char_indices().map(|(at, _)| at).chain([line.len()]);
        for (column, at) in (1..).zip(starts) {
            let locate =
                |at| sources.locate(Span::new(file, at..at)).map(|it| (it.line, it.column));
            assert_eq!(locate(at), Some((1, column)));
            assert!(at == 0 || locate(line.len() + at) == Some((2, column - 1)));
        }
    }
}
