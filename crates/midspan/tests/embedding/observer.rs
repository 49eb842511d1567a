//! What an observer sees.

use std::any::Any;
use std::fmt::Write;

use midspan::host::{Frame, Hosts};
use midspan::{Observer, Runtime, Sources, Step};

use crate::{compile, outcome, unoptimised};

struct Trace(String);

impl Observer for Trace {
    fn enter(&mut self, frame: &Frame) {
        writeln!(self.0, "enter {}", frame.function.as_deref().unwrap()).unwrap();
    }

    fn leave(&mut self) {
        self.0.push_str("leave\n");
    }

    fn step(&mut self, step: &Step<'_>) {
        writeln!(self.0, "  {step}").unwrap();
    }
}

#[test]
fn calls_tail_calls_and_raises_are_seen_in_order() {
    let body = "
(let ((fail (fn (x) (raise x)))
      (add (fn (a b) (block.0 (apply fail (int.add a b)))))
      (increment (fn (n) (apply (apply add 1) n))))
  (try (apply increment 2) (with e e)))";
    let mut runtime = Runtime::new(Hosts::new());
    runtime.set_observer(Some(Box::new(Trace(String::new()))));
    assert_eq!(outcome(&mut runtime, &compile(&mut Sources::new(), unoptimised(), body)), "3");
    let trace: Box<dyn Any> = runtime.set_observer(None).unwrap();
    let Trace(trace) = *trace.downcast().unwrap();
    insta::assert_snapshot!(format!("{body}\n---\n{trace}"));
}
