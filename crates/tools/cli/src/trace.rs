//! `midspan run --trace`.

use std::io::{LineWriter, Stderr, Write};

use midspan::host::Frame;
use midspan::{Observer, Sources, Step};

/// Deeper calls are indented no further, so that a line's length is bounded.
const MAX_INDENT: usize = 20;

/// Writes each call and each instruction to standard error, with its place in the source.
pub(crate) struct Tracer {
    sources: Sources,
    depth: usize,
    output: LineWriter<Stderr>,
}

impl Tracer {
    pub(crate) fn new(sources: Sources) -> Self {
        Self { sources, depth: 0, output: LineWriter::new(std::io::stderr()) }
    }

    fn line(&mut self, text: impl std::fmt::Display, span: midspan::Span) {
        let indent = 2 * self.depth.min(MAX_INDENT);
        let place =
            self.sources.locate(span).map(|place| format!("  ; {place}")).unwrap_or_default();
        // If standard error is closed, there is nobody left to tell.
        let _ = writeln!(self.output, "{:indent$}{text}{place}", "");
    }
}

impl Observer for Tracer {
    fn enter(&mut self, frame: &Frame) {
        let name = frame.function.as_deref().unwrap_or("an anonymous function");
        self.line(format_args!("in {}", name.escape_debug()), frame.span);
        self.depth += 1;
    }

    fn leave(&mut self) {
        self.depth = self.depth.saturating_sub(1);
    }

    fn step(&mut self, step: &Step<'_>) {
        self.line(step, step.span());
    }
}
