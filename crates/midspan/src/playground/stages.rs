//! The panes of a page.
//!
//! The source is cut into pieces wherever a span starts or ends. Each line of a stage lists the
//! pieces that its span covers. So the page's script needs no byte offsets, and none of the
//! program's text ends up inside the script.

use std::collections::BTreeSet;
use std::fmt::Write;

use html_escape::encode_text;

use crate::lambda::Unit;
use crate::{Compiler, Diagnostic, FileId, Listing, Sources, Span, Stage};

const STAGES: [(&str, Stage); 4] = [
    ("Flambda", Stage::Flambda),
    ("Simplified", Stage::Simplified),
    ("Closures", Stage::Closures),
    ("Bytecode", Stage::Bytecode),
];

/// A program's source and its stages side by side, with each line linked to where it comes from.
#[derive(Debug)]
pub struct Stages(Vec<Pane>);

/// Text, and where in the source it comes from.
type Line = (String, Span);

#[derive(Debug)]
struct Pane {
    title: &'static str,
    lines: Vec<Line>,
}

/// The offsets at which the source files are cut, in order. Piece `n` lies after cut `n`.
struct Cuts(Vec<(FileId, usize)>);

fn lines(listing: &Listing) -> Vec<Line> {
    listing.lines().map(|(line, span)| (line.to_owned(), span)).collect()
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

impl Stages {
    /// Takes `compiler`, to which `units` have been added, through its stages. Its options should have
    /// [`report`](crate::Options::report) on.
    pub fn new<'a>(
        units: impl IntoIterator<Item = &'a Unit>,
        compiler: &mut Compiler,
    ) -> Result<Self, Diagnostic> {
        let lambda = units.into_iter().flat_map(|unit| lines(&unit.listing()));
        let mut panes = vec![Pane { title: "Lambda", lines: lambda.collect() }];
        for (title, stage) in STAGES {
            panes.push(Pane { title, lines: lines(&compiler.listing(stage)?) });
        }
        panes.push(Pane { title: "Decisions", lines: compiler.report().collect() });
        Ok(Self(panes))
    }

    /// A self-contained web page that shows them.
    pub fn page(&self, sources: &Sources) -> String {
        super::fill("", &self.panes(sources))
    }

    pub(super) fn panes(&self, sources: &Sources) -> String {
        let cuts = Cuts::new(sources, &self.0);
        let stages = self.0.iter().map(|pane| (pane.title, cuts.stage(sources, &pane.lines)));
        let mut body = String::new();
        for (title, html) in [("Source", cuts.source(sources))].into_iter().chain(stages) {
            if !html.is_empty() {
                let _ = writeln!(
                    body,
                    "<section><h2>{title}</h2><article tabindex=0>{html}</article></section>"
                );
            }
        }
        body
    }
}
