//! Keeps the tutorial true: its session is what the REPL says, and its excerpts are the real code.

use super::*;

const TUTORIAL: &str = include_str!("../../../../docs/tutorial.md");

#[test]
fn the_tutorial_s_session_is_true() {
    let session = TUTORIAL.split("```text\n").nth(1).and_then(|rest| rest.split("```").next());
    let session = session.expect("the tutorial has a session");
    let engines = [
        Repl::on_vm,
        #[cfg(all(feature = "native", target_os = "linux"))]
        Repl::native,
    ];
    for start in engines {
        let output = Output::captured();
        let mut repl = start(hosts(output.clone())).unwrap();
        for line in session.lines().filter(|line| line.starts_with("> ")) {
            writeln!(output, "{line}").unwrap();
            let answer = repl.answer(&line[2..]);
            writeln!(output, "{answer}").unwrap();
        }
        let said = String::from_utf8(output.take()).unwrap();
        assert!(said == session, "the REPL says:\n{said}");
    }
}

#[test]
fn the_tutorial_s_excerpts_are_in_the_examples() {
    fn unindented(text: &str) -> Vec<&str> {
        text.lines().map(str::trim_start).collect()
    }
    let files = [include_str!("main.rs"), include_str!("phrase.rs"), include_str!("../config.rs")];
    let files = files.map(unindented);
    let blocks = TUTORIAL.split("```").filter_map(|block| block.strip_prefix("rust"));
    let excerpts: Vec<_> = blocks.map(str::trim).collect();
    assert!(!excerpts.is_empty());
    for excerpt in excerpts {
        let lines = unindented(excerpt);
        let is_found = files.iter().any(|file| file.windows(lines.len()).any(|run| run == lines));
        assert!(is_found, "no example has these lines:\n{excerpt}");
    }
}
