//! The host functions that generated programs call, and the record of those calls.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use midspan::host::{Effects, Hosts, Unwind};

/// How many times `tick` gives 1.
const TICKS: u32 = 8;

/// What a run has shown to the host, in order.
#[derive(Clone, Default)]
pub(crate) struct Trace(Rc<RefCell<Vec<Event>>>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    Int(i64),
    /// The bits of a float, the same for every NaN.
    Float(u64),
    Bytes(Vec<u8>),
    /// An answer that the program could not foresee.
    Answer(bool),
}

impl Trace {
    pub(crate) fn take(&self) -> Vec<Event> {
        self.0.take()
    }

    pub(crate) fn push(&self, event: Event) {
        self.0.borrow_mut().push(event);
    }

    fn answer(&self, answer: bool) -> bool {
        self.push(Event::Answer(answer));
        answer
    }

    /// Host functions with each sort of effect, which write to this trace.
    pub(crate) fn hosts(&self) -> Hosts {
        use Effects::{Allocates, Pure, Reads, Writes};
        let [ints, floats, strings, tosses, ticks, length] = [(); 6].map(|()| self.clone());
        let (coin, ticked) = (RefCell::new(fastrand::Rng::with_seed(0)), Cell::new(0));
        let mut hosts = Hosts::new();
        hosts.leaf("trace_int", Writes, move |number: i64| ints.push(Event::Int(number)));
        hosts.leaf("trace_float", Writes, move |number: f64| {
            floats.push(Event::Float(if number.is_nan() { f64::NAN } else { number }.to_bits()));
        });
        hosts.leaf("trace_bytes", Writes, move |it: &[u8]| strings.push(Event::Bytes(it.into())));
        hosts.leaf("toss", Writes, move || tosses.answer(coin.borrow_mut().bool()));
        hosts.leaf("tick", Writes, move || ticks.answer(ticked.replace(ticked.get() + 1) < TICKS));
        hosts.leaf("exit", Writes, |status: i32| Err::<(), _>(Unwind::Exit(status)));
        hosts.leaf("traced", Reads, move || length.0.borrow().len() as i64);
        hosts.leaf("reverse", Allocates, |it: &[u8]| it.iter().rev().copied().collect::<Vec<_>>());
        hosts.leaf("mix", Pure, |a: i64, b: i64| a.wrapping_mul(31).wrapping_add(b) as i32);
        hosts.leaf("half", Pure, |number: f64| number / 2.0);
        hosts
    }
}
