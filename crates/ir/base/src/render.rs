//! Shows a diagnostic with excerpts of its source.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Sources};

/// How many bytes of a span are underlined. The renderer trims a long line around them.
const MAX_UNDERLINE: usize = 100;

/// Two spans that are further apart than this get an excerpt each, because the renderer never trims
/// a line between two spans.
const MAX_DISTANCE: usize = 1000;

impl Diagnostic {
    /// The message with file, line and an excerpt of the source, as plain text.
    pub fn render(&self, sources: &Sources) -> String {
        let primary = (AnnotationKind::Primary, self.span(), None);
        let labels = self.labels.iter();
        let labels = labels.map(|(span, label)| (AnnotationKind::Context, *span, Some(label)));
        let mut snippets = Vec::new();
        for (kind, span, label) in std::iter::once(primary).chain(labels) {
            let Some((file, bytes)) = sources.resolve(span) else { continue };
            // A form may run for thousands of lines; its first says where it is.
            let first_line = sources.text(file)[bytes.clone()].lines().next().unwrap_or("");
            let end = bytes.start + first_line.floor_char_boundary(MAX_UNDERLINE);
            let annotation = kind.span(bytes.start..end).label(label);
            let is_near = |shown, at| shown == file && bytes.start.abs_diff(at) <= MAX_DISTANCE;
            match snippets.iter_mut().find(|(shown, at, _)| is_near(*shown, *at)) {
                Some((_, _, annotations)) => Vec::push(annotations, annotation),
                None => snippets.push((file, bytes.start, vec![annotation])),
            }
        }
        let snippets = snippets.into_iter().map(|(file, _, annotations)| {
            Snippet::source(sources.text(file)).path(sources.name(file)).annotations(annotations)
        });
        // A stored program knows its places, but not the text at them.
        let place = sources.locate(self.span()).filter(|_| sources.resolve(self.span()).is_none());
        let group = Group::with_title(Level::ERROR.primary_title(self.message()))
            .elements(place.map(|it| Origin::path(it.file).line(it.line).char_column(it.column)))
            .elements(snippets)
            .elements(self.notes.iter().map(|note| Level::NOTE.message(note)));
        // The renderer passes file names, labels and notes through as they are.
        Renderer::plain().render(&[group]).replace(steers_terminal, "\u{fffd}")
    }
}

/// Whether `character` is a control character or reorders the text around it.
fn steers_terminal(character: char) -> bool {
    (character.is_control() && character != '\n')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
