//! What an observer sees.

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;

use midspan::host::{Frame, Hosts};
use midspan::{Observer, Runtime, Sources, Step};

use crate::{compile, outcome, unoptimised};

struct Trace(Rc<RefCell<String>>);

impl Observer for Trace {
    fn enter(&mut self, frame: &Frame) {
        writeln!(self.0.borrow_mut(), "enter {}", frame.function.as_deref().unwrap()).unwrap();
    }

    fn leave(&mut self) {
        self.0.borrow_mut().push_str("leave\n");
    }

    fn step(&mut self, step: &Step<'_>) {
        writeln!(self.0.borrow_mut(), "  {step}").unwrap();
    }
}

#[test]
fn calls_tail_calls_and_raises_are_seen_in_order() {
    let body = "
(let ((fail (fn (x) (raise x)))
      (add (fn (a b) (block.0 (apply fail (int.add a b)))))
      (increment (fn (n) (apply (apply add 1) n))))
  (try (apply increment 2) (with e e)))";
    let (trace, mut runtime) = (Rc::default(), Runtime::new(Hosts::new()));
    runtime.set_observer(Some(Box::new(Trace(Rc::clone(&trace)))));
    assert_eq!(outcome(&mut runtime, &compile(&mut Sources::new(), unoptimised(), body)), "3");
    insta::assert_snapshot!(format!("{body}\n---\n{}", trace.borrow()));
}
