//! Things to look at. Names and strings from the program stay text in each.

use crate::Folder;

const HOSTILE: &str = r#"(unit main
  (let (($"<b>&amp;\\N" (fn :name "<b>&amp;\\N" (x)
          (try (apply x "</pre><script>alert(\"1\")</script>") (with e e)))))
    $"<b>&amp;\\N"))"#;

#[test]
fn a_page_links_each_stage_to_the_source() {
    let folder = Folder::with(&[("main.lam", HOSTILE)]);
    assert_eq!(folder.midspan("explore main.lam -o page.html"), (0, String::new(), String::new()));
    let page = std::fs::read_to_string(folder.0.path().join("page.html")).unwrap();
    assert_eq!((page.matches("<script>").count(), page.matches("<b>").count()), (1, 0));
    let panes: Vec<_> = page.split("<h2>").skip(1).collect();
    let titles: Vec<_> = panes.iter().map(|pane| pane.split('<').next().unwrap()).collect();
    assert_eq!(
        titles,
        ["Source", "Lambda", "Flambda", "Simplified", "Closures", "Bytecode", "Decisions"]
    );
    assert!(panes[..6].iter().all(|pane| pane.contains(" data-from=")), "{page}");
    assert_eq!(folder.midspan("explore main.lam -o main.lam").0, 2);
}

#[test]
fn a_graph_has_the_continuations_and_their_edges() {
    let folder = Folder::with(&[("main.lam", HOSTILE)]);
    let (status, graph, _) = folder.midspan("emit main.lam --stage simplified --graphviz");
    assert_eq!(status, 0);
    insta::assert_snapshot!(graph);
    assert_eq!(folder.midspan("emit main.lam --stage bytecode --graphviz").0, 2);
}

#[test]
fn a_disassembly_quotes_the_source() {
    let folder = Folder::with(&[("main.lam", HOSTILE)]);
    let (_, text, _) = folder.midspan("emit main.lam --stage bytecode");
    assert!(text.contains("\n  ; main.lam:3  (try (apply x "), "{text}");
}

#[test]
fn a_graph_can_be_of_one_function() {
    let text = "(unit main (block.0 (fn :name first (x) x) (fn :name second (x) (if x 1 2))))";
    let folder = Folder::with(&[("main.lam", text)]);
    let draw = |name| {
        folder.midspan(&format!("emit main.lam --stage flambda --graphviz --function {name}"))
    };
    let (status, graph, _) = draw("second");
    assert_eq!((status, graph.matches("subgraph").count()), (0, 1));
    assert!(graph.contains("label=\"second\""), "{graph}");
    assert_eq!(draw("third").2, "error: there is no function `third` at this stage\n");
}
