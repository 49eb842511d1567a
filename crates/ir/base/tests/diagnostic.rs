//! Rendering diagnostics over awkward sources.

#![cfg(test)]

use std::ops::Range;

use midspan_base::{Diagnostic, Sources, Span};

fn render(text: &str, bytes: Range<usize>) -> String {
    let mut sources = Sources::new();
    let file = sources.add("a.lam", text);
    Diagnostic::new("wrong", Span::new(file, bytes)).render(&sources)
}

#[test]
fn only_the_first_line_of_a_span_is_shown_whatever_ends_it() {
    let expected = "error: wrong\n --> a.lam:2:3\n  |\n2 | b (c\n  |   ^^";
    assert_eq!(render("a\nb (c\nd)\n", 4..9), expected);
    assert_eq!(render("\u{feff}a\r\nb (c\r\nd)\r\n", 5..11), expected);
}

#[test]
fn a_line_of_a_megabyte_is_cut_down() {
    for filler in ["x", "語", "\t", " ", "e\u{301}"] {
        let text = format!("{0}here{0}", filler.repeat(1 << 19));
        let at = text.find("here").unwrap();
        for bytes in [at..at + 4, at..text.len(), 0..at + 4, 0..text.len()] {
            let rendered = render(&text, bytes.clone());
            assert!(rendered.len() < 2000, "{filler:?} {bytes:?}: {} bytes", rendered.len());
        }
        let rendered = render(&text, at..at + 4);
        let column = text[..at].chars().count() + 1;
        assert!(
            rendered.contains(&format!("a.lam:1:{column}")) && rendered.contains("here"),
            "{rendered}"
        );
    }
}

#[test]
fn labels_far_apart_on_one_line_are_cut_down() {
    let mut sources = Sources::new();
    let file = sources.add("a.lam", format!("first{}last", " 語".repeat(1 << 18)));
    let end = sources.text(file).len();
    let diagnostic = Diagnostic::new("wrong", Span::new(file, end - 4..end));
    let rendered = diagnostic.with_label(Span::new(file, 0..5), "why").render(&sources);
    assert!(rendered.len() < 2000, "{} bytes", rendered.len());
    assert!(rendered.contains("first") && rendered.contains("last"), "{rendered}");
}

#[test]
fn the_end_of_a_file_has_a_place() {
    assert!(render("", 0..0).contains("a.lam:1:1"));
    assert!(render("ab", 2..2).contains("a.lam:1:3"));
    assert!(render("ab", 70..90).contains("a.lam:1:3"));
    assert!(render("ab\n", 3..3).contains("a.lam:"));
}

#[test]
fn any_span_renders() {
    let text = "é\r\n\t語\n\n\0\r";
    for start in 0..text.len() + 2 {
        for end in 0..text.len() + 2 {
            assert!(render(text, start..end).contains("a.lam:"), "{start}..{end}");
        }
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let hostile = "\u{1b}[2J\u{7}\0\r\u{7f}\u{9b}\u{202e}!";
    let mut sources = Sources::new();
    let span = Span::new(sources.add(hostile, hostile), 0..1);
    let diagnostic = Diagnostic::new(hostile, span).with_label(span, hostile).with_note(hostile);
    let rendered = diagnostic.render(&sources);
    let is_raw = |c: char| c.is_control() && c != '\n' || c == '\u{202e}';
    assert!(!rendered.contains(is_raw), "{rendered:?}");
}

#[test]
fn labels_may_lie_in_other_files_or_nowhere() {
    let mut sources = Sources::new();
    let [a, b] = ["a.lam", "b.lam"].map(|name| Span::new(sources.add(name, "text"), 0..4));
    let diagnostic =
        Diagnostic::new("wrong", a).with_label(b, "there").with_label(Span::NONE, "lost");
    let rendered = diagnostic.render(&sources);
    assert!(rendered.contains("b.lam:1:1") && rendered.contains("there"), "{rendered}");
    assert_eq!(diagnostic.render(&Sources::new()), "error: wrong");
}
