//! Values, with the loans and moves that have been made from them.
//!
//! A mutable borrow moves the value into the table of loans, and leaves a *hole* in the borrowed
//! place. A shared reference holds a copy of the value, since a place cannot change while it is
//! shared, and the place gets a *note* of the loan. A reference is valid for as long as its loans
//! have not ended. So ending a loan never has to search for the references that use it.

use std::ops::BitOr;
use std::rc::Rc;

use midspan_base::Span;
use smallvec::SmallVec;

use super::event::{Aside, Vacancy};
use super::term::{Field, Serial, Term};
use crate::Place;
use crate::ir::{Form, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LoanId(pub(crate) Serial);

impl LoanId {
    /// The loan that stands for whatever the caller has lent for the lifetime with this index. It
    /// never ends.
    pub(crate) fn of_lifetime(index: u32) -> Self {
        Self(Serial { origin: 0, index })
    }

    pub(crate) fn as_lifetime(self) -> Option<u32> {
        (self.0.origin == 0).then_some(self.0.index)
    }
}

/// A set of loans, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Loans(SmallVec<[LoanId; 2]>);

impl Loans {
    pub(crate) fn iter(&self) -> impl Iterator<Item = LoanId> {
        self.0.iter().copied()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Extend<LoanId> for Loans {
    fn extend<I: IntoIterator<Item = LoanId>>(&mut self, loans: I) {
        for loan in loans {
            if let Err(at) = self.0.binary_search(&loan) {
                self.0.insert(at, loan);
            }
        }
    }
}

impl FromIterator<LoanId> for Loans {
    fn from_iter<I: IntoIterator<Item = LoanId>>(loans: I) -> Self {
        let mut set = Self::default();
        set.extend(loans);
        set
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Term(Term),
    /// It is lent mutably.
    Lent(LoanId),
    Node(Rc<Node>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Node {
    pub(crate) head: Head,
    pub(crate) parts: Parts,
    holds: Holds,
}

pub(crate) type Parts = SmallVec<[Value; 2]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Head {
    /// The parts are the fields. A box is left out unless something is lent or moved from it.
    Fields(Form),
    /// A symbolic option of references. The parts are its variant, and its field or fillers.
    Maybe,
    /// A shared one has one part, which is what it refers to.
    Reference(Reference),
    /// What has been shared or moved from the one part, in order. That part has no notes of its own.
    Noted(Vec<Note>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    pub(crate) right: Right,
    /// The shared loans that it depends on.
    pub(crate) needs: Loans,
    pub(crate) borrowed_at: Aside<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Right {
    Shared,
    Mutable(LoanId),
    /// The first phase of a borrow of this place.
    Reserved(Aside<Rc<Place>>),
}

/// A record that a part of a value is missing, or is shared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Note {
    /// The way to the part that it is about.
    pub(crate) path: SmallVec<[Step; 1]>,
    pub(crate) remark: Remark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Remark {
    Vacant(Aside<Vacancy>),
    Shared(LoanId),
}

/// A summary of what occurs anywhere inside a value, so that a walk can skip values that lack what
/// it is looking for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Holds(u8);

impl Holds {
    pub(crate) const NOTHING: Self = Self(0);
    pub(crate) const LENT: Self = Self(1);
    pub(crate) const SHARED: Self = Self(2);
    pub(crate) const VACANT: Self = Self(4);
    pub(crate) const REFERENCE: Self = Self(8);
}

impl BitOr for Holds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Reference {
    /// Its own loan, if it is mutable.
    pub(crate) fn loan(&self) -> Option<LoanId> {
        if let Right::Mutable(id) = self.right { Some(id) } else { None }
    }
}

impl Note {
    pub(crate) fn here(remark: Remark) -> Self {
        Self { path: SmallVec::new(), remark }
    }

    pub(crate) fn loan(&self) -> Option<LoanId> {
        if let Remark::Shared(id) = self.remark { Some(id) } else { None }
    }

    pub(crate) fn vacancy(&self) -> Option<Vacancy> {
        if let Remark::Vacant(Aside(vacancy)) = self.remark { Some(vacancy) } else { None }
    }

    /// If `notes` say that the whole value is missing, the reason why.
    pub(crate) fn whole_vacancy(notes: &[Self]) -> Option<Vacancy> {
        notes.first().filter(|note| note.path.is_empty())?.vacancy()
    }

    fn holds(&self) -> Holds {
        if self.loan().is_some() { Holds::SHARED } else { Holds::VACANT }
    }
}

impl Value {
    pub(crate) const FILLER: Self = Self::Term(Term::FILLER);

    /// The simplest value with this head and these parts.
    pub(crate) fn new(head: Head, mut parts: Parts) -> Self {
        let own = match &head {
            Head::Fields(Form::Box) if parts[0].is_plain() => return parts.swap_remove(0),
            Head::Fields(form) => match whole(*form, &parts) {
                Some(term) => return Self::Term(term.clone()),
                None => Holds::NOTHING,
            },
            Head::Maybe => Holds::NOTHING,
            Head::Reference(_) => Holds::REFERENCE,
            Head::Noted(notes) => notes.iter().fold(Holds::NOTHING, |all, note| all | note.holds()),
        };
        let holds = parts.iter().fold(own, |holds, part| holds | part.contents());
        Self::Node(Rc::new(Node { head, parts, holds }))
    }

    pub(crate) fn reference(right: Right, needs: Loans, span: Span, target: Option<Self>) -> Self {
        Self::new(
            Head::Reference(Reference { right, needs, borrowed_at: Aside(span) }),
            target.into_iter().collect(),
        )
    }

    pub(crate) fn vacant(vacancy: Vacancy) -> Self {
        Self::FILLER.noted(vec![Note::here(Remark::Vacant(Aside(vacancy)))])
    }

    /// This value, with `notes` besides its own.
    pub(crate) fn noted(self, mut notes: Vec<Note>) -> Self {
        if notes.is_empty() {
            return self;
        }
        let (own, base) = self.into_notes();
        notes.extend(own);
        notes.sort();
        notes.dedup();
        Self::new(Head::Noted(notes), smallvec::smallvec![base])
    }

    /// Its outermost notes, and what they are on.
    pub(crate) fn into_notes(self) -> (Vec<Note>, Self) {
        match self.as_node() {
            Some(Node { head: Head::Noted(notes), parts, .. }) => (notes.clone(), parts[0].clone()),
            _ => (Vec::new(), self),
        }
    }

    pub(crate) fn as_node(&self) -> Option<&Node> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }

    pub(crate) fn head(&self) -> Option<&Head> {
        self.as_node().map(|node| &node.head)
    }

    pub(crate) fn parts(&self) -> &[Self] {
        self.as_node().map_or(&[], |node| &node.parts)
    }

    pub(crate) fn as_reference(&self) -> Option<&Reference> {
        if let Some(Head::Reference(reference)) = self.head() { Some(reference) } else { None }
    }

    /// Its outermost notes.
    pub(crate) fn notes(&self) -> &[Note] {
        if let Some(Head::Noted(notes)) = self.head() { notes } else { &[] }
    }

    /// The place that it borrows, if it is the first phase of a borrow.
    pub(crate) fn reserved_place(&self) -> Option<&Place> {
        let Right::Reserved(Aside(place)) = &self.as_reference()?.right else { return None };
        Some(place)
    }

    /// This value, with each part changed.
    pub(crate) fn map(&self, change: impl FnMut(Self) -> Self) -> Self {
        let Some(node) = self.as_node() else { return self.clone() };
        let parts: Parts =
            midspan_base::descend(|| node.parts.iter().cloned().map(change).collect());
        match &node.head {
            Head::Noted(notes) => parts[0].clone().noted(notes.clone()),
            head => Self::new(head.clone(), parts),
        }
    }

    fn contents(&self) -> Holds {
        match self {
            Self::Term(_) => Holds::NOTHING,
            Self::Lent(_) => Holds::LENT,
            Self::Node(node) => node.holds,
        }
    }

    pub(crate) fn holds(&self, any_of: Holds) -> bool {
        self.contents().0 & any_of.0 != 0
    }

    /// Whether it has no references, loans or moves in it.
    pub(crate) fn is_plain(&self) -> bool {
        self.contents() == Holds::NOTHING
    }

    /// Whether it holds no references or loans, and so is independent of every other value.
    pub(crate) fn can_rest(&self) -> bool {
        !self.holds(Holds::LENT | Holds::SHARED | Holds::REFERENCE)
    }

    /// The head and the parts of this value, seen as of `form`, with those of `notes` that are on
    /// its fields. A symbolic value is expanded. `None` if it is known to be of another form.
    pub(crate) fn open(self, form: Form, notes: &[Note]) -> Option<(Head, Parts)> {
        let (head, mut parts): (_, Parts) = match (&self, self.head()) {
            (_, Some(head)) if [Head::Fields(form), Head::Maybe].contains(head) => {
                (head.clone(), self.parts().into())
            }
            _ if form == Form::Box => (Head::Fields(form), smallvec::smallvec![self]),
            (Self::Term(of), _) => {
                let field = |step| {
                    Self::Term(Term::Field(Rc::new(Field { of: of.clone(), step, loaded: None })))
                };
                (Head::Fields(form), form.steps().map(field).collect())
            }
            _ => return None,
        };
        for Note { path, remark } in notes {
            if let Some((step, rest)) = path.split_first().filter(|(step, _)| step.form == form) {
                let part = &mut parts[head.part(*step)];
                *part = part.clone().noted(vec![Note { path: rest.into(), remark: *remark }]);
            }
        }
        Some((head, parts))
    }
}

impl Head {
    /// Which part a field is.
    pub(crate) fn part(&self, step: Step) -> usize {
        if *self == Self::Maybe { 1 } else { step.index as usize }
    }
}

/// The term that `parts` are the unchanged fields of.
fn whole(form: Form, parts: &[Value]) -> Option<&Term> {
    let Value::Term(Term::Field(first)) = parts.first()? else { return None };
    let is_field = |(step, part): (Step, &Value)| match part {
        Value::Term(Term::Field(field)) => field.step == step && field.of == first.of,
        _ => false,
    };
    form.steps().zip(parts).all(is_field).then_some(&first.of)
}

/// A long list would otherwise be dropped by a deep recursion.
impl Drop for Node {
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.parts);
        while let Some(part) = pending.pop() {
            if let Value::Node(node) = part
                && let Some(mut node) = Rc::into_inner(node)
            {
                pending.append(&mut node.parts);
            }
        }
    }
}
