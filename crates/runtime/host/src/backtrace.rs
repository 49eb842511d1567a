//! The calls that were active at a fault or a raise.

use std::fmt::{self, Write};

use midspan_base::{Diagnostic, Location, Name, Sources, Span};

/// Active calls, innermost first. A tail call leaves no frame.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backtrace {
    frames: Vec<Frame>,
    truncated: bool,
}

/// One active call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame {
    /// The front-end's name for the function, if it has one.
    pub function: Option<Name>,
    /// Where the function had got to.
    pub span: Span,
    /// That place as `file:line:column`, in an executable, which has no sources for a span.
    pub location: Option<String>,
    #[doc(hidden)]
    pub stored: Option<Position>,
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Position {
    /// The file's name.
    pub file: Name,
    /// The line, from 1.
    pub line: usize,
    /// The character in the line, from 1.
    pub column: usize,
    /// The length of the expression that starts there, in bytes.
    pub length: usize,
}

impl Frame {
    #[doc(hidden)]
    pub fn new(function: Option<Name>, span: Span) -> Self {
        Self { function, span, location: None, stored: None }
    }

    /// The frame, in a program that has been stored with its places.
    #[doc(hidden)]
    #[must_use]
    pub fn stored_at(self, file: Name, [line, column, length]: [usize; 3]) -> Self {
        let location = Some(format!("{file}:{line}:{column}"));
        Self { location, stored: Some(Position { file, line, column, length }), ..self }
    }

    /// Where the function had got to, if that is known. In an executable, any `sources` will do.
    pub fn position(&self, sources: &Sources) -> Option<Position> {
        let located = sources.locate(self.span).map(|Location { file, line, column, .. }| {
            Position { file: file.into(), line, column, length: self.span.range().len() }
        });
        located.or_else(|| self.stored.clone())
    }
}

/// Keeps the first [`Backtrace::MAX_FRAMES`] frames.
impl FromIterator<Frame> for Backtrace {
    fn from_iter<I: IntoIterator<Item = Frame>>(frames: I) -> Self {
        let mut backtrace = Self::default();
        backtrace.extend(frames);
        backtrace
    }
}

impl Backtrace {
    /// How many frames are kept.
    pub const MAX_FRAMES: usize = 32;

    /// The innermost frames.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// Whether outer frames are left out, as they are past [`Backtrace::MAX_FRAMES`].
    pub fn is_truncated(&self) -> bool {
        self.truncated
    }

    /// Adds outer frames, reading no more of them than are kept.
    #[doc(hidden)]
    pub fn extend(&mut self, outer: impl IntoIterator<Item = Frame>) {
        let mut outer = outer.into_iter();
        self.frames.extend(outer.by_ref().take(Self::MAX_FRAMES - self.frames.len()));
        self.truncated |= outer.next().is_some();
    }

    /// Notes that there were more frames.
    #[doc(hidden)]
    pub fn cut_short(&mut self) {
        self.truncated = true;
    }

    /// `message`, an excerpt of the innermost frame's source, and a line for each frame.
    pub fn render(&self, message: impl fmt::Display, sources: &Sources) -> String {
        let span = self.frames.iter().fold(Span::NONE, |span, frame| span.or(frame.span));
        let mut text = Diagnostic::new(message, span).render(sources);
        let _ = self.write_frames(&mut text, sources);
        text
    }

    /// Writes each frame on a new line, with its place if that is known.
    pub(crate) fn write_frames(&self, text: &mut impl Write, sources: &Sources) -> fmt::Result {
        for run in self.frames.chunk_by(|a, b| a == b) {
            let name = run[0].function.as_deref().unwrap_or("an anonymous function");
            write!(text, "\n  in {}", name.escape_debug())?;
            let located = sources.locate(run[0].span).map(|location| location.to_string());
            if let Some(location) = located.as_ref().or(run[0].location.as_ref()) {
                write!(text, " at {location}")?;
            }
            if run.len() > 1 {
                write!(text, " ({} times)", run.len())?;
            }
        }
        if self.truncated {
            text.write_str("\n  ...")?;
        }
        Ok(())
    }
}
