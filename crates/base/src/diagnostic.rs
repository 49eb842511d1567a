//! Errors as people read them: a message, the places concerned, and notes.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Sources, Span};

/// Why some input was refused. Each crate's typed errors convert into this.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    message: String,
    span: Span,
    labels: Vec<(Span, String)>,
    notes: Vec<String>,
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

    /// The message with file, line and an excerpt of the source, as plain text.
    pub fn render(&self, sources: &Sources) -> String {
        let primary = (AnnotationKind::Primary, self.span, None);
        let labels = self.labels.iter();
        let labels = labels.map(|(span, label)| (AnnotationKind::Context, *span, Some(label)));
        let mut snippets = Vec::new();
        for (kind, span, label) in std::iter::once(primary).chain(labels) {
            let Some((file, bytes)) = sources.resolve(span) else { continue };
            // A form may run for thousands of lines; its first says where it is.
            let first_line = sources.text(file)[bytes.clone()].lines().next().unwrap_or("");
            let annotation = kind.span(bytes.start..bytes.start + first_line.len()).label(label);
            match snippets.iter_mut().find(|(shown, _)| *shown == file) {
                Some((_, annotations)) => Vec::push(annotations, annotation),
                None => snippets.push((file, vec![annotation])),
            }
        }
        let snippets = snippets.into_iter().map(|(file, annotations)| {
            Snippet::source(sources.text(file)).path(sources.name(file)).annotations(annotations)
        });
        let group = Group::with_title(Level::ERROR.primary_title(&self.message))
            .elements(snippets)
            .elements(self.notes.iter().map(|note| Level::NOTE.message(note)));
        Renderer::plain().render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}
