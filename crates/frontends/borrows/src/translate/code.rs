//! Writes Lambda as straight-line code: steps that bind or do something, over atoms.

use midspan_base::{Comparison, IntOp, IntType, Layout, Literal, Name, NumType, Prim};
use midspan_lambda::{Builder, CallOptions, Direction, Expr, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::shapes::Word;

/// A word that costs nothing to use twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Atom {
    Var(Var),
    Int(i64),
    Wide(i64),
}

/// A value, in the words in which it is [passed](super::shapes::Shape::passed).
pub(super) type Atoms = SmallVec<[Atom; 4]>;

impl Atom {
    /// The constant that has the low bits of `number`.
    pub(super) fn constant(word: Word, number: i128) -> Self {
        if word == Word::Wide { Self::Wide(number as i64) } else { Self::Int(number as i64) }
    }
}

/// The layout in which a function returns `words`.
pub(super) fn result_layout(words: &[Word]) -> Layout {
    match words {
        [word] => word.layout(),
        _ => Layout::product(words.iter().map(|word| word.layout())),
    }
}

/// The steps that are not yet part of an expression.
pub(super) struct Code {
    pub(super) b: Builder,
    /// Each expression, with the variable that it is bound to.
    steps: Vec<(Option<Var>, Expr)>,
    mutables: FxHashSet<Var>,
    /// The wide atom that each of these ints was made from, and is equal to.
    origins: FxHashMap<Var, Atom>,
    /// The atoms that are known to be [packed](super::packed) slices.
    pub(super) packed: FxHashSet<Atom>,
}

/// Where a nested run of steps starts.
pub(super) struct Mark(usize);

impl Code {
    pub(super) fn new(b: Builder) -> Self {
        let (steps, mutables, origins, packed) = Default::default();
        Self { b, steps, mutables, origins, packed }
    }

    pub(super) fn mark(&self) -> Mark {
        Mark(self.steps.len())
    }

    /// Takes the steps since `mark`, as an expression that goes on to give `last`.
    pub(super) fn close(&mut self, mark: Mark, last: Expr) -> Expr {
        self.steps.drain(mark.0..).rfold(last, |rest, (var, value)| match var {
            Some(var) => self.b.let_in(var, value, rest),
            None => self.b.seq(value, rest),
        })
    }

    /// Takes the steps since `mark`, as an expression that gives 0.
    pub(super) fn close_unit(&mut self, mark: Mark) -> Expr {
        self.close(mark, self.b.int(0))
    }

    pub(super) fn run(&mut self, effect: Expr) {
        self.steps.push((None, effect));
    }

    pub(super) fn define(&mut self, var: Var, value: Expr) {
        self.steps.push((Some(var), value));
    }

    pub(super) fn bind(&mut self, word: Word, value: Expr) -> Atom {
        let var = self.b.temporary(word.layout());
        self.define(var, value);
        Atom::Var(var)
    }

    /// Declares a variable that can be assigned.
    pub(super) fn mutable(&mut self, name: Name, word: Word) -> Var {
        let var = self.b.mutable(name, word.layout());
        self.mutables.insert(var);
        var
    }

    /// Whether no later step can change `atom`.
    pub(super) fn is_fixed(&self, atom: Atom) -> bool {
        !matches!(atom, Atom::Var(var) if self.mutables.contains(&var))
    }

    pub(super) fn get(&self, atom: Atom) -> Expr {
        match atom {
            Atom::Var(var) => self.b.get(var),
            Atom::Int(number) => self.b.int(number),
            Atom::Wide(number) => self.b.literal(Literal::I64(number)),
        }
    }

    /// The expression in which a function returns `value`.
    pub(super) fn result(&self, value: &[Atom]) -> Expr {
        match value {
            [atom] => self.get(*atom),
            _ => self.b.product(value.iter().map(|&atom| self.get(atom))),
        }
    }

    /// Calls a function that returns `words`.
    pub(super) fn call(&mut self, callee: Atom, args: &[Atom], words: &[Word]) -> Atoms {
        let layout = result_layout(words);
        let (options, args) = (CallOptions::new(), args.iter().map(|&arg| self.get(arg)));
        let call = self.b.apply_with(options.returns(layout.clone()), self.get(callee), args);
        if words.is_empty() {
            self.run(call);
            return Atoms::new();
        }
        let result = self.b.temporary(layout);
        self.define(result, call);
        if words.len() == 1 {
            return smallvec::smallvec![Atom::Var(result)];
        }
        let component = |(&word, index)| self.bind(word, self.b.project(self.b.get(result), index));
        words.iter().zip(0..).map(component).collect()
    }

    /// Raises `message` if `fails`.
    pub(super) fn guard(&mut self, fails: Expr, message: Expr) {
        self.run(self.b.if_else(fails, self.b.raise(message), self.b.int(0)));
    }

    /// An operation on offsets or lengths, which cannot overflow.
    pub(super) fn offset(&mut self, op: IntOp, left: Atom, right: Atom) -> Atom {
        match (op, left, right) {
            (IntOp::Add | IntOp::Sub, only, Atom::Int(0))
            | (IntOp::Add, Atom::Int(0), only)
            | (IntOp::Mul, only, Atom::Int(1)) => only,
            (IntOp::Add, Atom::Int(left), Atom::Int(right)) => Atom::Int(left + right),
            (IntOp::Sub, Atom::Int(left), Atom::Int(right)) => Atom::Int(left - right),
            _ => self.bind(Word::Int, self.b.arithmetic(op, self.get(left), self.get(right))),
        }
    }

    pub(super) fn wide_op(&self, op: IntOp, left: Expr, right: Expr) -> Expr {
        self.b.prim(Prim::Int(IntType::I64, op), [left, right])
    }

    pub(super) fn wide_test(&self, comparison: Comparison, left: Atom, right: Atom) -> Expr {
        self.b.prim(Prim::Compare(NumType::I64, comparison), [self.get(left), self.get(right)])
    }

    pub(super) fn widened(&self, int: Expr) -> Expr {
        self.b.prim(Prim::Convert(NumType::Int, NumType::I64), [int])
    }

    pub(super) fn narrowed(&self, wide: Expr) -> Expr {
        self.b.prim(Prim::Convert(NumType::I64, NumType::Int), [wide])
    }

    pub(super) fn widen(&mut self, int: Atom) -> Atom {
        match int {
            Atom::Int(number) => Atom::Wide(number),
            Atom::Var(var) if let Some(&origin) = self.origins.get(&var) => origin,
            _ => self.bind(Word::Wide, self.widened(self.get(int))),
        }
    }

    /// An index or a length that has been checked, as an int.
    pub(super) fn narrow(&mut self, wide: Atom) -> Atom {
        if let Atom::Wide(number) = wide
            && u32::try_from(number).is_ok()
        {
            return Atom::Int(number);
        }
        let var = self.b.temporary(Layout::INT);
        self.define(var, self.narrowed(self.get(wide)));
        if self.is_fixed(wide) {
            self.origins.insert(var, wide);
        }
        Atom::Var(var)
    }

    /// Starts the body of a loop, and gives its counter.
    pub(super) fn counter(&self) -> (Var, Mark) {
        (self.b.temporary(Layout::INT), self.mark())
    }

    /// Repeats the steps since the [counter](Self::counter) was made, for 0 up to `count`.
    pub(super) fn repeat(&mut self, (counter, mark): (Var, Mark), count: Atom) {
        let body = self.close_unit(mark);
        let last = self.b.arithmetic(IntOp::Sub, self.get(count), self.b.int(1));
        self.run(self.b.for_loop(counter, self.b.int(0), Direction::Up, last, body));
    }
}
