//! The pure code that a symbolic run produces. Unlike Lambda, it can be extended at the end of any
//! path. A join needs that, because it learns what each path must pass only after all the paths
//! have been run.

mod lower;
mod scalars;
mod usage;

use std::ops::RangeInclusive;

use midspan_base::{Arena, Name, Span, define_id};
use rustc_hash::FxHashMap;

use crate::arithmetic::Operation;
use crate::hosts::Notation;
use crate::machine::term::{Serial, Symbol, Term};
use crate::{FunctionId, Integer};
pub(crate) use lower::unit;

define_id! {
    /// Some steps, and how they end.
    pub(crate) struct Run;
}

/// The code of one function.
pub(crate) struct Code {
    pub(crate) params: Vec<Symbol>,
    results: usize,
    body: Run,
    runs: Arena<Run, Steps>,
    names: FxHashMap<Symbol, Name>,
}

struct Steps {
    steps: Vec<Step>,
    end: End,
    span: Span,
}

enum Step {
    Let(Vec<Symbol>, Op, Span),
    /// The rest of the run may exit to the other, with values for these.
    Catch(Serial, Vec<Symbol>, Run),
    /// Room for a catch that was not needed.
    Skip,
}

pub(crate) enum Op {
    Copy(Term),
    /// A variant that has fields. One that has none is its index.
    Block(u32, Vec<Term>),
    Discriminant(Term),
    Compute(Operation, Vec<Term>),
    Call(FunctionId, Vec<Term>),
    /// A call of a backward function.
    Backward(Term, Vec<Term>),
    Closure {
        params: Vec<Symbol>,
        body: Run,
        results: usize,
    },
    Print(Text),
}

pub(crate) enum Text {
    Fixed(String),
    Scalar(Term, Notation),
}

pub(crate) enum Case {
    Numbers(RangeInclusive<i128>),
    Block(u32),
}

pub(crate) enum End {
    Return(Vec<Term>),
    Exit(Serial, Vec<Term>),
    Switch {
        subject: Term,
        integer: Integer,
        is_bool: bool,
        cases: Vec<(Vec<Case>, Run)>,
        otherwise: Option<Run>,
    },
    /// Runs the body with `args` for `params`, and again at each exit to `id`.
    Loop {
        id: Serial,
        params: Vec<Symbol>,
        args: Vec<Term>,
        body: Run,
    },
    Panic(Vec<Text>),
    Unreachable,
}

impl Steps {
    const EMPTY: Self = Self { steps: Vec::new(), end: End::Unreachable, span: Span::NONE };
}

impl Code {
    /// The code of a function with so many results, and its body.
    pub(crate) fn new(results: usize) -> (Self, Run) {
        let mut runs = Arena::new();
        let body = runs.alloc(Steps::EMPTY);
        (Self { params: Vec::new(), results, body, runs, names: FxHashMap::default() }, body)
    }

    pub(crate) fn new_run(&mut self) -> Run {
        self.runs.alloc(Steps::EMPTY)
    }

    pub(crate) fn push(&mut self, run: Run, results: Vec<Symbol>, op: Op, span: Span) {
        self.runs[run].steps.push(Step::Let(results, op, span));
    }

    pub(crate) fn end(&mut self, run: Run, end: End, span: Span) {
        (self.runs[run].end, self.runs[run].span) = (end, span);
    }

    /// Leaves room for [`Code::catch`].
    pub(crate) fn reserve(&mut self, run: Run) -> (Run, usize) {
        self.runs[run].steps.push(Step::Skip);
        (run, self.runs[run].steps.len() - 1)
    }

    pub(crate) fn catch(
        &mut self,
        (run, at): (Run, usize),
        id: Serial,
        params: Vec<Symbol>,
        next: Run,
    ) {
        self.runs[run].steps[at] = Step::Catch(id, params, next);
    }

    /// Names a variable, unless it has a name.
    pub(crate) fn name(&mut self, symbol: Symbol, name: &Name) {
        self.names.entry(symbol).or_insert_with(|| name.clone());
    }

    pub(crate) fn rename(&mut self, symbol: Symbol, name: Option<Name>) {
        self.names.remove(&symbol);
        self.names.extend(name.map(|name| (symbol, name)));
    }
}
