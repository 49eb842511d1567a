//! Lays s-expressions out in lines.
//!
//! The text is first written as one line, with marks where lists start and end and where a line may
//! break. A list that fits then stays on one line. A list that does not fit breaks at each of its
//! own marks.

use std::fmt::{self, Write};

use midspan_base::{Listing, Span};

const WIDTH: usize = 100;
/// Deeper lists are indented no further, which keeps the output linear in the input.
const MAX_INDENT: usize = 48;

enum Mark {
    /// A list of `len` bytes, whose later lines are `step` columns to its right.
    Open {
        len: usize,
        step: usize,
    },
    /// A space that may become a line break.
    Break,
    Close,
    /// What follows comes from this span.
    Source(Span),
}

#[derive(Default)]
pub(super) struct Writer {
    text: String,
    /// Each with its offset in `text`.
    marks: Vec<(usize, Mark)>,
    /// The marks of the lists that are not closed yet.
    open: Vec<usize>,
}

impl Writer {
    /// Starts a list whose later lines are `step` columns to its right.
    pub(super) fn open(&mut self, step: usize) {
        self.open.push(self.marks.len());
        self.marks.push((self.text.len(), Mark::Open { len: 0, step }));
        self.text.push('(');
    }

    /// Writes a space, or a line break if the innermost list does not fit.
    pub(super) fn gap(&mut self) {
        self.marks.push((self.text.len(), Mark::Break));
        self.text.push(' ');
    }

    pub(super) fn source(&mut self, span: Span) {
        self.marks.push((self.text.len(), Mark::Source(span)));
    }

    pub(super) fn close(&mut self) {
        self.text.push(')');
        if let Some((start, Mark::Open { len, .. })) = self.open.pop().map(|at| &mut self.marks[at])
        {
            *len = self.text.len() - *start;
        }
        self.marks.push((self.text.len(), Mark::Close));
    }
}

impl Write for Writer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.write_str(text)
    }
}

impl Writer {
    pub(super) fn lay_out(&self, f: &mut Listing) -> fmt::Result {
        // For each open list, the indentation of its later lines unless it fits on one.
        let mut indents: Vec<Option<usize>> = Vec::new();
        let (mut line_start, mut line_indent) = (0, 0);
        for &(at, ref mark) in &self.marks {
            match *mark {
                Mark::Open { len, step } => {
                    let column = line_indent + at - line_start;
                    indents.push((column + len > WIDTH).then_some((column + step).min(MAX_INDENT)));
                }
                Mark::Break => {
                    let Some(&Some(indent)) = indents.last() else { continue };
                    write!(f, "{}\n{:indent$}", &self.text[line_start..at], "")?;
                    (line_start, line_indent) = (at + 1, indent);
                }
                Mark::Source(span) => f.mark(span),
                Mark::Close => _ = indents.pop(),
            }
        }
        f.write_str(&self.text[line_start..])
    }
}
