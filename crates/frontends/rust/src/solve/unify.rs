//! Unknown types, and making two types equal.

use midspan::borrows::Integer;
use midspan::{Span, descend};

use super::{Mode, Solver};
use crate::ids::{GoalId, Unknown};
use crate::types::{Head, Holds, MAX_SIZE, Region, Ty};
use crate::{Result, error};

/// What an unknown may become, and what it is if nothing says. Later ones say more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Any,
    /// The type that `!` was coerced to. It is `()` by default.
    Diverging,
    /// The type of a literal. It is `i32` by default.
    Integer,
}

pub(super) struct Entry {
    value: Option<Ty>,
    class: Class,
    pub(super) waiting: Vec<GoalId>,
}

/// A state that a solver can go back to.
#[derive(Clone, Copy)]
struct Mark {
    solved: usize,
    outlives: usize,
}

impl Solver<'_, '_> {
    pub(crate) fn fresh(&mut self, class: Class) -> Ty {
        Head::Unknown(self.unknowns.push(Entry { value: None, class, waiting: Vec::new() })).into()
    }

    /// `ty`, with a head that is not a solved unknown.
    pub(crate) fn shallow(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Head::Unknown(unknown) = ty.head
            && let Some(value) = &self.unknowns[unknown].value
        {
            ty = value;
        }
        ty.clone()
    }

    /// `ty`, with no solved unknown in it. It stops early if that has too many parts.
    pub(crate) fn resolve(&self, ty: &Ty) -> Ty {
        self.resolve_within(ty, &mut (MAX_SIZE + 1))
    }

    fn resolve_within(&self, ty: &Ty, parts: &mut u32) -> Ty {
        let ty = self.shallow(ty);
        if !ty.holds(Holds::Unknown) || *parts == 0 {
            return ty;
        }
        *parts -= 1;
        ty.map(|arg| self.resolve_within(arg, parts))
    }

    /// Whether `ty` is an integer type, known or not.
    pub(crate) fn is_integer(&self, ty: &Ty) -> bool {
        match self.shallow(ty).head {
            Head::Unknown(unknown) => self.unknowns[unknown].class == Class::Integer,
            head => matches!(head, Head::Int(_)),
        }
    }

    /// Whether nothing at all is known of `ty`.
    pub(crate) fn is_unbound(&self, ty: &Ty) -> bool {
        matches!(self.shallow(ty).head, Head::Unknown(_)) && !self.is_integer(ty)
    }

    /// `ty` as messages have it: a literal whose type is open has its default type.
    pub(super) fn shown(&self, ty: &Ty) -> Ty {
        fn defaulted(solver: &Solver, ty: &Ty) -> Ty {
            match ty.head {
                Head::Unknown(_) if solver.is_integer(ty) => Integer::I32.into(),
                _ => ty.map(|arg| defaulted(solver, arg)),
            }
        }
        defaulted(self, &self.resolve(ty))
    }

    pub(crate) fn show(&self, ty: &Ty) -> String {
        self.items.show(&self.shown(ty), self.owner)
    }

    /// Gives each unknown that is left its default, if it has one.
    pub(crate) fn apply_defaults(&mut self) -> Result<()> {
        for (class, default) in
            [(Class::Integer, Integer::I32.into()), (Class::Diverging, Ty::unit())]
        {
            self.solve()?;
            for unknown in self.unknowns.ids() {
                let entry = &self.unknowns[unknown];
                if entry.value.is_none() && entry.class == class {
                    self.set(unknown, Ty::clone(&default));
                }
            }
        }
        self.solve()
    }

    fn mark(&self) -> Mark {
        Mark { solved: self.solved.len(), outlives: self.outlives.len() }
    }

    fn undo(&mut self, mark: Mark) {
        for unknown in self.solved.drain(mark.solved..) {
            self.unknowns[unknown].value = None;
        }
        self.outlives.truncate(mark.outlives);
    }

    /// Runs `trial`, and then forgets all that it found out. It must not add or solve goals.
    pub(crate) fn probe<T>(&mut self, trial: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, first, slots) = (self.mark(), self.unknowns.next(), self.slots);
        let result = trial(self);
        self.undo(mark);
        self.unknowns.truncate(first);
        self.slots = slots;
        result
    }

    pub(crate) fn unify(&mut self, expected: &Ty, found: &Ty, span: Span) -> Result<()> {
        if self.try_unify(expected, found) {
            return Ok(());
        }
        error(format!("expected `{}`, found `{}`", self.show(expected), self.show(found)), span)
    }

    /// Makes two types equal, or changes nothing if they cannot be.
    pub(crate) fn try_unify(&mut self, a: &Ty, b: &Ty) -> bool {
        self.try_unify_all(std::slice::from_ref(a), std::slice::from_ref(b))
    }

    pub(super) fn try_unify_all(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        let mark = self.mark();
        let is_equal = self.equate_all(a, b);
        if !is_equal {
            self.undo(mark);
        }
        is_equal
    }

    fn equate_all(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.equate(a, b))
    }

    fn equate(&mut self, a: &Ty, b: &Ty) -> bool {
        let (a, b) = (self.shallow(a), self.shallow(b));
        match (a.head, b.head) {
            _ if a == b => true,
            (Head::Unknown(x), Head::Unknown(y)) => {
                // The older one stays, which keeps chains short.
                let rank = |it: Unknown| (self.unknowns[it].class, std::cmp::Reverse(it));
                if rank(x) < rank(y) {
                    self.set(x, b)
                } else {
                    self.set(y, a)
                }
                true
            }
            (Head::Unknown(unknown), _) => self.bind(unknown, &b),
            (_, Head::Unknown(unknown)) => self.bind(unknown, &a),
            (Head::Region(x), Head::Region(y)) => {
                let is_free = |it| !matches!(it, Region::Bound(_) | Region::Erased);
                if self.mode == Mode::Regions && is_free(x) && is_free(y) {
                    self.outlives.extend([(x, y), (y, x)]);
                }
                true
            }
            (x, y) => x == y && descend(|| self.equate_all(&a.args, &b.args)),
        }
    }

    fn bind(&mut self, unknown: Unknown, ty: &Ty) -> bool {
        let ty = self.resolve(ty);
        let occurs = || ty.walk().any(|part| part.head == Head::Unknown(unknown));
        let fits = match self.unknowns[unknown].class {
            Class::Integer => matches!(ty.head, Head::Int(_)),
            _ => !(ty.holds(Holds::Unknown) && occurs()),
        };
        if fits {
            self.set(unknown, if self.mode == Mode::Regions { ty } else { ty.erased() });
        }
        fits
    }

    fn set(&mut self, unknown: Unknown, value: Ty) {
        self.unknowns[unknown].value = Some(value);
        self.solved.push(unknown);
    }

    /// A quick test of whether `ty` could be an instance of `pattern`, a type in an `impl`'s header.
    pub(super) fn resembles(&self, pattern: &Ty, ty: &Ty) -> bool {
        let ty = self.shallow(ty);
        match (pattern.head, ty.head) {
            (Head::Param(_) | Head::Projection(_) | Head::Region(_), _) => true,
            (head, Head::Unknown(_)) => matches!(head, Head::Int(_)) || !self.is_integer(&ty),
            (x, y) => {
                x == y && pattern.args.iter().zip(&ty.args).all(|(a, b)| self.resembles(a, b))
            }
        }
    }
}
