//! Errors as people read them: a message, the places concerned, and notes.

use std::fmt;

use crate::Span;

/// Why some input was refused. Each crate's typed errors convert into this.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    message: String,
    span: Span,
    pub(crate) labels: Vec<(Span, String)>,
    pub(crate) notes: Vec<String>,
}

impl Diagnostic {
    /// An error at `span`, which may be [`Span::NONE`].
    pub fn new(message: impl fmt::Display, span: Span) -> Self {
        Self { message: message.to_string(), span, labels: Vec::new(), notes: Vec::new() }
    }

    /// Points at a second place that explains the error.
    #[must_use]
    pub fn with_label(mut self, span: Span, label: impl Into<String>) -> Self {
        self.labels.push((span, label.into()));
        self
    }

    /// Adds a closing remark.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where it is wrong.
    pub fn span(&self) -> Span {
        self.span
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}
