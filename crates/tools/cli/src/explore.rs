//! `midspan explore`: one page with the source and each stage side by side.
//!
//! The source is cut into pieces wherever a span starts or ends. Each line of a stage lists the
//! pieces that its span covers. So the page's script needs no byte offsets, and none of the
//! program's text ends up inside the script.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

use html_escape::encode_text;
use midspan::{Compiler, Diagnostic, FileId, Listing, Sources, Span, Stage};

use crate::outcome::Failure;
use crate::outputs::Destination;
use crate::session::{Input, Scope};
use crate::session::{Session, report};

const STAGES: [(&str, Stage); 4] = [
    ("Flambda", Stage::Flambda),
    ("Simplified", Stage::Simplified),
    ("Closures", Stage::Closures),
    ("Bytecode", Stage::Bytecode),
];

/// Text, and where in the source it comes from.
type Line = (String, Span);

struct Pane {
    title: &'static str,
    lines: Vec<Line>,
}

/// The offsets at which the source files are cut, in order. Piece `n` lies after cut `n`.
struct Cuts(Vec<(FileId, usize)>);

fn lines(listing: &Listing) -> Vec<Line> {
    listing.lines().map(|(line, span)| (line.to_owned(), span)).collect()
}

fn stages(compiler: &mut Compiler) -> Result<Vec<Pane>, Diagnostic> {
    let mut panes = Vec::new();
    for (title, stage) in STAGES {
        panes.push(Pane { title, lines: lines(&compiler.listing(stage)?) });
    }
    panes.push(Pane { title: "Decisions", lines: report(compiler).collect() });
    Ok(panes)
}

/// The cuts at the two ends of `span`.
fn ends(sources: &Sources, span: Span) -> Option<[(FileId, usize); 2]> {
    let (file, bytes) = (span.file()?, span.range());
    Some([bytes.start, bytes.end].map(|at| (file, sources.text(file).floor_char_boundary(at))))
}

impl Cuts {
    fn new(sources: &Sources, panes: &[Pane]) -> Self {
        let spans = panes.iter().flat_map(|pane| &pane.lines).map(|line| line.1);
        let cuts = spans.filter_map(|span| ends(sources, span)).flatten();
        let cuts =
            cuts.flat_map(|(file, at)| [0, at, sources.text(file).len()].map(|at| (file, at)));
        Self(cuts.collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// Each file under its name, with an element for each piece.
    fn source(&self, sources: &Sources) -> String {
        let mut html = String::new();
        for (piece, &(file, start)) in self.0.iter().enumerate() {
            if start == 0 {
                let _ = write!(html, "<h3>{}</h3>", encode_text(sources.name(file)));
            }
            if let Some(&(_, end)) = self.0.get(piece + 1).filter(|next| next.0 == file) {
                let text = encode_text(&sources.text(file)[start..end]);
                let _ = write!(html, "<span data-from={piece} data-to={}>{text}</span>", piece + 1);
            }
        }
        html
    }

    fn stage(&self, sources: &Sources, lines: &[Line]) -> String {
        let mut html = String::new();
        for (text, span) in lines {
            let pieces = ends(sources, *span).map(|ends| {
                let [from, to] = ends.map(|end| self.0.partition_point(|cut| *cut < end));
                format!(" data-from={from} data-to={to}")
            });
            let _ =
                write!(html, "<div{}>{}\n</div>", pieces.unwrap_or_default(), encode_text(text));
        }
        html
    }
}

fn page(sources: &Sources, panes: &[Pane]) -> String {
    let cuts = Cuts::new(sources, panes);
    let stages = panes.iter().map(|pane| (pane.title, cuts.stage(sources, &pane.lines)));
    let mut body = String::new();
    for (title, html) in [("Source", cuts.source(sources))].into_iter().chain(stages) {
        if !html.is_empty() {
            let _ = writeln!(
                body,
                "<section><h2>{title}</h2><article tabindex=0>{html}</article></section>"
            );
        }
    }
    include_str!("explore.html").replace("<!-- panes -->", &body)
}

impl Session<'_> {
    pub(crate) fn explore(
        &mut self,
        files: &[PathBuf],
        output: &Destination,
    ) -> Result<(), Failure> {
        let inputs = self.read(files, Scope::Files)?;
        let units = inputs.iter().flat_map(|input| match input {
            Input::Lambda(unit) => lines(&unit.listing()),
            Input::Flambda(_) => Vec::new(),
        });
        let mut panes = vec![Pane { title: "Lambda", lines: units.collect() }];
        panes.extend(self.compile(&inputs, self.options().open(true).report(true), stages)?);
        let page = self.progress.during("writing the page", || page(&self.sources, &panes));
        output.write(page.as_bytes())
    }
}
