//! `midspan explore`: one page with the source and each stage side by side.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use html_escape::encode_text;
use midspan::{Compiler, Diagnostic, FileId, Listing, Sources, Span, Stage};

use crate::Session;
use crate::input::Input;
use crate::outcome::Failure;

const STAGES: [(&str, Stage); 4] = [
    ("Flambda", Stage::Flambda),
    ("Simplified", Stage::Simplified),
    ("Closures", Stage::Closures),
    ("Bytecode", Stage::Bytecode),
];

/// A heading, and lines that each come from somewhere.
type Pane = (&'static str, Vec<(String, Span)>);

fn lines(listing: &Listing) -> Vec<(String, Span)> {
    listing.lines().map(|(line, span)| (line.to_owned(), span)).collect()
}

fn stages(compiler: &mut Compiler) -> Result<Vec<Pane>, Diagnostic> {
    let panes = STAGES.map(|(title, stage)| Ok((title, lines(&compiler.listing(stage)?))));
    let mut panes = panes.into_iter().collect::<Result<Vec<_>, Diagnostic>>()?;
    panes.push(("Decisions", crate::report(compiler).collect()));
    Ok(panes)
}

fn source_lines(sources: &Sources, file: FileId) -> impl Iterator<Item = (String, Span)> {
    let mut start = 0;
    let lines = sources.text(file).split_inclusive('\n').map(move |line| {
        start += line.len();
        (line.trim_end().to_owned(), Span::new(file, start - line.len()..start))
    });
    [(sources.name(file).to_owned(), Span::NONE)].into_iter().chain(lines)
}

/// Lines that come from one line of the source have the same `data-at`.
fn page(sources: &Sources, mut panes: Vec<Pane>) -> String {
    let spans = panes.iter().flat_map(|pane| &pane.1).map(|line| line.1);
    let files = Vec::from_iter(spans.filter_map(Span::file).collect::<BTreeSet<_>>());
    panes.insert(
        0,
        ("Source", files.iter().flat_map(|&file| source_lines(sources, file)).collect()),
    );
    let mut body = String::new();
    for (title, lines) in panes.iter().filter(|pane| !pane.1.is_empty()) {
        let _ = write!(body, "<section><h2>{title}</h2><pre tabindex=0>");
        for (line, span) in lines {
            let file = span.file().and_then(|file| files.binary_search(&file).ok());
            let at = file
                .zip(sources.locate(*span))
                .map(|(file, at)| format!(" data-at={file}:{}", at.line));
            let _ = write!(body, "<span{}>{}\n</span>", at.unwrap_or_default(), encode_text(line));
        }
        body.push_str("</pre></section>\n");
    }
    include_str!("explore.html").replace("<!-- panes -->", &body)
}

impl Session<'_> {
    pub(crate) fn explore(&mut self, files: &[PathBuf], output: &Path) -> Result<(), Failure> {
        crate::input::spare_inputs(files, output)?;
        let inputs = self.read(files, false)?;
        let units = inputs.iter().flat_map(|input| match input {
            Input::Lambda(unit) => lines(&unit.listing()),
            Input::Flambda(_) => Vec::new(),
        });
        let mut panes = vec![("Lambda", units.collect())];
        panes.extend(self.with_compiler(
            &inputs,
            self.options().open(true).report(true),
            stages,
        )?);
        std::fs::write(output, page(&self.sources, panes)).map_err(|error| {
            Failure::refused(format!("cannot write {}: {error}", output.display()))
        })
    }
}
