//! Finds the steps that are dead, and the steps that can be inlined where their result is used.
//!
//! A symbolic run ends loans whether or not their values are used afterwards, so much of the code
//! that it produces is dead.

use midspan_base::descend;
use rustc_hash::FxHashMap;

use super::{Code, End, Op, Run, Step, Text};
use crate::machine::term::{Symbol, Term};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    /// Once, in this run.
    Once(Run),
    Often,
}

/// How each variable is used by the steps that are needed.
pub(super) struct Usage(FxHashMap<Symbol, Use>);

impl Op {
    /// Whether it may panic, print or never end.
    pub(super) fn has_effects(&self) -> bool {
        match self {
            Self::Compute(operation, _) => operation.overflow().is_some(),
            Self::Call(..) | Self::Print(_) => true,
            _ => false,
        }
    }
}

impl Usage {
    pub(super) fn new(code: &Code) -> Self {
        let mut this = Self(FxHashMap::default());
        this.run(code, code.body);
        this
    }

    pub(super) fn of(&self, symbol: Symbol) -> Option<Use> {
        self.0.get(&symbol).copied()
    }

    pub(super) fn is_needed(&self, results: &[Symbol], op: &Op) -> bool {
        op.has_effects() || results.iter().any(|symbol| self.0.contains_key(symbol))
    }

    fn note<'t>(&mut self, run: Run, terms: impl IntoIterator<Item = &'t Term>) {
        for symbol in terms.into_iter().filter_map(Term::symbol) {
            self.0.entry(symbol).and_modify(|it| *it = Use::Often).or_insert(Use::Once(run));
        }
    }

    fn note_text(&mut self, run: Run, text: &Text) {
        if let Text::Scalar(term, _) = text {
            self.note(run, [term]);
        }
    }

    fn run(&mut self, code: &Code, run: Run) {
        let inner = |this: &mut Self, inner| descend(|| this.run(code, inner));
        match &code.runs[run].end {
            End::Return(terms) | End::Exit(_, terms) => self.note(run, terms),
            End::Switch { subject, cases, otherwise, .. } => {
                cases.iter().map(|case| case.1).chain(*otherwise).for_each(|arm| inner(self, arm));
                self.note(run, [subject]);
            }
            End::Loop { args, body, .. } => {
                inner(self, *body);
                self.note(run, args);
            }
            End::Panic(message) => message.iter().for_each(|text| self.note_text(run, text)),
            End::Unreachable => {}
        }
        for step in code.runs[run].steps.iter().rev() {
            match step {
                Step::Catch(.., next) => inner(self, *next),
                Step::Let(results, op, _) if self.is_needed(results, op) => match op {
                    Op::Copy(term) => self.note(run, [term]),
                    Op::Discriminant(term) => self.note(run, [term; 2]),
                    Op::Block(_, terms) | Op::Compute(_, terms) | Op::Call(_, terms) => {
                        self.note(run, terms)
                    }
                    Op::Backward(function, args) => self.note(run, args.iter().chain([function])),
                    Op::Closure { body, .. } => inner(self, *body),
                    Op::Print(text) => self.note_text(run, text),
                },
                Step::Let(..) | Step::Skip => {}
            }
        }
    }
}
