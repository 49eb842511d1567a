//! Numbers the source files of a program from 0, so that its bytes do not depend on what else has been read.

use indexmap::IndexSet;
use midspan_base::{FileId, Id, Span};
use midspan_flambda::Program;
use rustc_hash::FxBuildHasher;

/// The files that a program's spans point into, each at the place of its number.
#[derive(Default)]
pub(super) struct Files(pub(super) IndexSet<FileId, FxBuildHasher>);

impl Files {
    /// Makes each span of `program` name its file by its number.
    pub(super) fn number(&mut self, program: &mut Program) {
        let mut number = |file| FileId::new(self.0.insert_full(file).0);
        program.map_spans(|span| {
            span.file().map_or(Span::NONE, |file| Span::new(number(file), span.range()))
        });
    }

    /// Undoes that. A span with no such number is dropped.
    pub(super) fn restore(&self, program: &mut Program) {
        let file = |span: Span| self.0.get_index(span.file()?.index());
        program
            .map_spans(|span| file(span).map_or(Span::NONE, |&file| Span::new(file, span.range())));
    }
}
