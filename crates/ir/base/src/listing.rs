//! The text of a program at some stage, with the source of each line.

use std::fmt::{self, Write};

use crate::{Sources, Span};

/// A longer line of source is cut short where it is quoted.
const MAX_QUOTE: usize = 100;

/// Text in which each line has the span of source that it came from. `Display` prints only the
/// text.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    text: String,
    /// Offsets in the text, in order.
    marks: Vec<(usize, Span)>,
}

impl Listing {
    /// Says that what is written next comes from `span`.
    #[doc(hidden)]
    pub fn mark(&mut self, span: Span) {
        self.marks.extend(span.file().map(|_| (self.text.len(), span)));
    }

    /// All of the text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each line, with the first span that was marked on it, or [`Span::NONE`].
    pub fn lines(&self) -> impl Iterator<Item = (&str, Span)> {
        let mut end = 0;
        self.text.split_terminator('\n').map(move |line| {
            let first = self.marks.get(self.marks.partition_point(|mark| mark.0 < end));
            end += line.len() + 1;
            (line, first.filter(|mark| mark.0 < end).map_or(Span::NONE, |mark| mark.1))
        })
    }

    /// The text, with a comment that quotes the source each time that the source line changes.
    pub fn with_source(&self, sources: &Sources) -> String {
        let (mut text, mut last) = (String::new(), None);
        for (line, span) in self.lines() {
            if let Some((at, quoted)) = sources.locate(span).zip(sources.line(span))
                && last.replace((at.file, at.line)) != Some((at.file, at.line))
            {
                let quoted: String = quoted.trim().chars().take(MAX_QUOTE).collect();
                let comment = format!("{}:{}  {quoted}", at.file, at.line);
                let _ = writeln!(text, "  ; {}", comment.replace(char::is_control, " "));
            }
            let _ = writeln!(text, "{line}");
        }
        text
    }
}

#[doc(hidden)]
impl From<String> for Listing {
    fn from(text: String) -> Self {
        Self { text, marks: Vec::new() }
    }
}

#[doc(hidden)]
impl Write for Listing {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.write_str(text)
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
