//! The variables in scope, and a rough guess at which of them may still be used.
//!
//! The guess only steers the generator towards the line between good and bad programs. It may be
//! wrong either way, since rustc gives the verdict.

use super::types::Type;

#[derive(Clone)]
pub(super) struct Place {
    pub(super) text: String,
    pub(super) ty: Type,
    /// The index of its variable.
    pub(super) root: usize,
    /// A character for each step: a field's name, `^` into a box, or `*` through a reference.
    path: String,
    pub(super) writable: bool,
}

impl Place {
    pub(super) fn is_owned(&self) -> bool {
        !self.path.contains('*')
    }

    pub(super) fn is_variable(&self) -> bool {
        self.path.is_empty()
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.root == other.root
            && (self.path.starts_with(&other.path) || other.path.starts_with(&self.path))
    }

    /// Adds this place and all those inside it to `found`.
    fn collect(self, found: &mut Vec<Self>) {
        let step = |step: char, ty: &Type| {
            let text = match step {
                '*' | '^' => format!("*{}", self.text),
                field => format!("{}.{field}", self.text.trim_start_matches('*')),
            };
            let writable = self.writable && !matches!(self.ty, Type::Shared(_));
            Self { text, ty: *ty, root: self.root, path: format!("{}{step}", self.path), writable }
        };
        let parts = match self.ty {
            Type::Pair => vec![step('a', &Type::Int), step('b', &Type::Boxed(&Type::Int))],
            Type::Tuple(a, b) => vec![step('0', a), step('1', b)],
            Type::Boxed(inner) => vec![step('^', inner)],
            Type::Shared(inner) | Type::Mutable(inner) => vec![step('*', inner)],
            Type::Int | Type::List | Type::Option(_) => Vec::new(),
        };
        found.push(self);
        parts.into_iter().for_each(|part| part.collect(found));
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    /// An assignment, which leaves alone what the old value's references pointed to.
    Replace,
}

/// Something that a value may point to.
#[derive(Clone)]
pub(super) enum Loan {
    Of(Place, Access),
    /// The caller's memory, under a lifetime of the signature.
    Caller(&'static str),
}

#[derive(Clone)]
pub(super) struct Variable {
    /// Empty for an operand that waits for the rest of its expression.
    pub(super) name: String,
    pub(super) ty: Type,
    pub(super) loans: Vec<Loan>,
    /// Its parts that have been moved, or whose loans have ended.
    lost: Vec<Place>,
}

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) variables: Vec<Variable>,
    /// How many rules the program is thought to break so far.
    pub(super) faults: u32,
}

impl Scope {
    pub(super) fn declare(&mut self, name: &str, ty: Type, loans: Vec<Loan>) -> usize {
        self.variables.push(Variable { name: name.into(), ty, loans, lost: Vec::new() });
        self.variables.len() - 1
    }

    pub(super) fn whole(&self, root: usize) -> Place {
        let Variable { name, ty, .. } = &self.variables[root];
        Place { text: name.clone(), ty: *ty, root, path: String::new(), writable: true }
    }

    /// Every place, those of the oldest variable first.
    pub(super) fn places(&self) -> Vec<Place> {
        let mut found = Vec::new();
        let named = (0..self.variables.len()).filter(|&it| !self.variables[it].name.is_empty());
        named.for_each(|root| self.whole(root).collect(&mut found));
        found
    }

    pub(super) fn is_usable(&self, place: &Place) -> bool {
        !self.variables[place.root].lost.iter().any(|lost| lost.overlaps(place))
    }

    pub(super) fn lose(&mut self, place: Place) {
        self.variables[place.root].lost.push(place);
    }

    /// Notes a use of `place`, and gives what its variable may point to.
    pub(super) fn access(&mut self, place: &Place, access: Access) -> Vec<Loan> {
        if access == Access::Replace {
            self.variables[place.root].lost.retain(|lost| !lost.path.starts_with(&place.path));
        }
        let allowed = self.is_usable(place) && (place.writable || access == Access::Read);
        self.faults += u32::from(!allowed);
        self.end_loans(Some(place.root), |lent, how| {
            let behind = lent.path.strip_prefix(&place.path).is_some_and(|it| it.contains('*'));
            lent.overlaps(place)
                && (how, access) != (Access::Read, Access::Read)
                && !(behind && access == Access::Replace)
        });
        self.variables[place.root].loans.clone()
    }

    fn end_loans(&mut self, spared: Option<usize>, ends: impl Fn(&Place, Access) -> bool) {
        for root in (0..self.variables.len()).filter(|&root| Some(root) != spared) {
            let mut loans = self.variables[root].loans.iter();
            if loans.any(|loan| matches!(loan, Loan::Of(lent, how) if ends(lent, *how))) {
                self.lose(self.whole(root));
            }
        }
    }

    /// Forgets all but the first `kept` variables.
    pub(super) fn leave(&mut self, kept: usize) {
        self.variables.truncate(kept);
        self.end_loans(None, |lent, _| lent.root >= kept && lent.is_owned());
        for variable in &mut self.variables {
            variable.loans.retain(|loan| !matches!(loan, Loan::Of(lent, _) if lent.root >= kept));
        }
    }

    /// Takes in the variables as another path leaves them.
    pub(super) fn join(&mut self, others: Vec<Variable>) {
        for (mine, other) in self.variables.iter_mut().zip(others) {
            for loan in other.loans {
                if !mine.loans.iter().any(|known| known.is(&loan)) {
                    mine.loans.push(loan);
                }
            }
            if mine.lost.len() < other.lost.len() {
                mine.lost = other.lost;
            }
        }
    }

    /// Whether a loop's `body` names a variable that it leaves worse than it found it.
    pub(super) fn spoils(&self, before: &[Variable], body: &str) -> bool {
        self.variables.iter().zip(before).any(|(now, then)| {
            now.lost.len() > then.lost.len()
                && body.split(|c: char| !c.is_alphanumeric()).any(|word| word == now.name)
        })
    }
}

impl Loan {
    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Of(a, x), Self::Of(b, y)) => (a.root, &a.path, x) == (b.root, &b.path, y),
            (Self::Caller(a), Self::Caller(b)) => a == b,
            _ => false,
        }
    }

    /// Whether a result with `lifetime` may hold it.
    pub(super) fn outlives(&self, lifetime: &str) -> bool {
        match self {
            Self::Of(place, _) => !place.is_owned(),
            Self::Caller(own) => *own == lifetime,
        }
    }
}
