//! The variables in scope, and a rough guess at which of them may still be used.
//!
//! The guess only steers the generator towards the line between good and bad programs. It may be
//! wrong either way, since rustc gives the verdict.

use super::syntax::words;
use super::types::{Kind, Type};

#[derive(Clone)]
pub(super) struct Place {
    pub(super) text: String,
    pub(super) ty: Type,
    /// The index of its variable.
    pub(super) root: usize,
    /// A character for each step: a field's name, `^` into a box, `[` to an element, or `*`
    /// through a reference.
    path: String,
    pub(super) writable: bool,
    /// Whether a shared reference is on the path.
    is_shared: bool,
    /// Whether its last reference is a mutable one in an element or behind another reference,
    /// which limits how long a reborrow lasts.
    is_brief: bool,
}

impl Place {
    pub(super) fn named(name: &str, ty: Type, root: usize, writable: bool) -> Self {
        let (text, path) = (name.into(), String::new());
        Self { text, ty, root, path, writable, is_shared: false, is_brief: false }
    }

    /// Its text before a `.` or a `[`, which dereference by themselves.
    pub(super) fn receiver(&self) -> &str {
        self.text.trim_start_matches('*')
    }

    /// Whether it is in an element of an array, a slice or a vector.
    pub(super) fn is_element(&self) -> bool {
        self.path.contains('[')
    }

    pub(super) fn is_movable(&self) -> bool {
        self.is_owned() && !self.is_element()
    }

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

    /// This place and all those inside it.
    pub(super) fn parts(self) -> Vec<Self> {
        let mut found = Vec::new();
        self.collect(&mut found);
        found
    }

    fn step(&self, step: char, ty: Type) -> Self {
        let text = match step {
            '*' | '^' => format!("*{}", self.text),
            '[' => format!("{}[0]", self.receiver()),
            field => format!("{}.{field}", self.receiver()),
        };
        let is_shared = self.is_shared || matches!(self.ty, Type::Shared(_));
        let is_brief = match self.ty {
            Type::Shared(_) => false,
            Type::Mutable(_) => !self.is_movable(),
            _ => self.is_brief,
        };
        let writable = !is_shared && (self.writable || step == '*');
        let path = format!("{}{step}", self.path);
        Self { text, ty, root: self.root, path, writable, is_shared, is_brief }
    }

    fn collect(self, found: &mut Vec<Self>) {
        let step = |step, ty: &Type| self.step(step, *ty);
        let parts = match self.ty {
            Type::Pair => vec![step('a', &Type::Int), step('b', &Type::Boxed(&Type::Int))],
            Type::Tuple(a, b) => vec![step('0', a), step('1', b)],
            Type::Boxed(inner) => vec![step('^', inner)],
            Type::Shared(inner) | Type::Mutable(inner) => vec![step('*', inner)],
            Type::View => {
                vec![step('m', &Type::Mutable(&Type::Int)), step('s', &Type::Shared(&Type::Int))]
            }
            Type::Holder(inner) => vec![step('r', &Type::Mutable(inner))],
            other => other.element().map(|it| step('[', it)).into_iter().collect(),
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

impl Access {
    /// The type of a reference that gives this access to a `target`.
    pub(super) fn reference(self, target: &'static Type) -> Type {
        if self == Self::Read { Type::Shared(target) } else { Type::Mutable(target) }
    }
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
    pub(super) is_mutable: bool,
    /// Its parts that have been moved, or whose loans have ended.
    lost: Vec<Place>,
}

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) variables: Vec<Variable>,
    /// How many rules the program is thought to break so far.
    pub(super) faults: u32,
    /// How many variables are outside the closure being written, if there is one.
    pub(super) outside: usize,
    /// Every use of a place so far, with the kind of closure that may make such a use.
    pub(super) uses: Vec<(Place, Kind)>,
}

impl Scope {
    pub(super) fn declare(&mut self, name: &str, ty: Type, loans: Vec<Loan>) -> usize {
        let (name, lost) = (name.into(), Vec::new());
        self.variables.push(Variable { name, ty, loans: Vec::new(), is_mutable: true, lost });
        self.hold(self.variables.len() - 1, &loans);
        self.variables.len() - 1
    }

    pub(super) fn whole(&self, root: usize) -> Place {
        let Variable { name, ty, is_mutable, .. } = &self.variables[root];
        Place::named(name, *ty, root, *is_mutable)
    }

    /// The part of its variable that a `move` closure takes in order to use `place`.
    pub(super) fn owner(&self, place: &Place) -> Place {
        let path = place.path.split(['*', '^', '[']).next();
        let mut parts = self.whole(place.root).parts().into_iter();
        parts.find(|it| Some(&*it.path) == path).unwrap_or_else(|| place.clone())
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

    fn hold(&mut self, root: usize, loans: &[Loan]) {
        let own = &mut self.variables[root].loans;
        for loan in loans {
            if !own.iter().any(|known| known.is(loan)) {
                own.push(loan.clone());
            }
        }
    }

    /// Notes that a value with `loans` is put somewhere in a variable.
    pub(super) fn store(&mut self, root: usize, loans: &[Loan]) {
        // A lifetime in a variable's type stays, whatever is assigned to the variable.
        if let Some(&Loan::Caller(lifetime)) = self.variables[root].loans.first() {
            self.require(loans, lifetime);
        }
        let is_bad = |loan: &Loan| {
            let Loan::Of(lent, access) = loan else { return false };
            let is_own =
                lent.root == root && (lent.is_owned() || lent.is_element() || lent.is_brief);
            let escapes = *access == Access::Write || lent.root >= self.outside;
            is_own || root < self.outside && escapes
        };
        self.faults += u32::from(loans.iter().any(is_bad));
        self.hold(root, loans);
    }

    /// Notes that a value with `loans` is stored through a reference that has the loans `through`.
    pub(super) fn store_through(&mut self, through: &[Loan], loans: &[Loan]) {
        for loan in through {
            if let Loan::Of(lent, Access::Write) = loan
                && lent.ty.borrows()
            {
                self.store(lent.root, loans);
            }
        }
    }

    /// Notes that `loans` must last for `lifetime`, and so for the rest of the function.
    pub(super) fn require(&mut self, loans: &[Loan], lifetime: &str) {
        self.faults += u32::from(!loans.iter().all(|loan| loan.outlives(lifetime)));
        for loan in loans {
            if let Loan::Of(lent, Access::Write) = loan {
                self.lose(lent.clone());
            }
        }
    }

    /// Notes a use of `place`, and gives what its variable may point to.
    pub(super) fn access(&mut self, place: &Place, access: Access) -> Vec<Loan> {
        if access == Access::Replace {
            self.variables[place.root].lost.retain(|lost| !lost.path.starts_with(&place.path));
        }
        let allowed = self.is_usable(place) && (place.writable || access == Access::Read);
        self.faults += u32::from(!allowed);
        self.uses
            .push((place.clone(), if access == Access::Read { Kind::Fn } else { Kind::FnMut }));
        self.end_loans_of(place, access);
        self.variables[place.root].loans.clone()
    }

    /// Ends the loans that conflict with a use of `place`.
    pub(super) fn end_loans_of(&mut self, place: &Place, access: Access) {
        self.end_loans(Some(place.root), |lent, how| {
            let behind = lent.path.strip_prefix(&place.path).is_some_and(|it| it.contains('*'));
            lent.overlaps(place)
                && (how, access) != (Access::Read, Access::Read)
                && !(behind && access == Access::Replace)
        });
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
        for (root, other) in others.into_iter().enumerate().take(self.variables.len()) {
            self.hold(root, &other.loans);
            let mine = &mut self.variables[root];
            if mine.lost.len() < other.lost.len() {
                mine.lost = other.lost;
            }
        }
    }

    /// Whether a loop's `body` names a variable that it leaves worse than it found it.
    pub(super) fn spoils(&self, before: &[Variable], body: &str) -> bool {
        self.variables.iter().zip(before).any(|(now, then)| {
            now.lost.len() > then.lost.len() && words(body).any(|word| word == now.name)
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
            Self::Of(place, _) => !place.is_owned() && !place.is_brief,
            Self::Caller(own) => *own == lifetime,
        }
    }
}
