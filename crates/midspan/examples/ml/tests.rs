//! The session in the tutorial is what the REPL really says, on each engine.

use super::*;

#[test]
fn the_tutorial_s_session_is_true() {
    let tutorial = include_str!("../../../../docs/tutorial.md");
    let session = tutorial.split("```text\n").nth(1).and_then(|rest| rest.split("```").next());
    let session = session.expect("the tutorial has a session");
    let engines = [
        Repl::on_vm,
        #[cfg(all(feature = "native", target_arch = "x86_64", target_os = "linux"))]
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
