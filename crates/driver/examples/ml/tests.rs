//! The session in the tutorial is what the REPL really says, on each engine.

use std::cell::RefCell;
use std::rc::Rc;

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
        let said = Rc::new(RefCell::new(String::new()));
        let output = Rc::clone(&said);
        let say = move |text: &str| *output.borrow_mut() += &format!("{text}\n");
        let mut repl = start(hosts(say.clone())).expect("the library runs");
        for line in session.lines().filter(|line| line.starts_with("> ")) {
            say(line);
            say(&repl.answer(&line[2..]));
        }
        assert!(*said.borrow() == session, "the REPL says:\n{}", said.borrow());
    }
}
