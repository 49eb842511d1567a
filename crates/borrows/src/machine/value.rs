//! Values, with the loans and moves that have been made from them.
//!
//! What a mutable reference refers to is in the table of loans, and its lender has a hole. A shared
//! reference holds a copy, since nothing changes a place while it is shared. A reference is good
//! for as long as its loans have not ended, so ending one never has to find its references.

use std::cmp::Ordering;
use std::ops::BitOr;
use std::rc::Rc;

use midspan_base::Span;
use smallvec::SmallVec;

use crate::ir::{Form, Step};
use crate::{Integer, Local, Place};

/// When something was made. All that one join makes has the same origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Serial {
    pub(crate) origin: u64,
    pub(crate) index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LoanId(pub(crate) Serial);

impl LoanId {
    /// What a caller has lent for the lifetime of this index. It never ends.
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

/// A variable of the translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(pub(crate) Serial);

/// A value that has no references, loans or moves in it, and whose parts have not been looked at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    Number(i128, Integer),
    Symbol(Symbol),
    Field(Rc<Field>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub(crate) of: Term,
    pub(crate) step: Step,
    /// The variable that it has been loaded into.
    pub(crate) loaded: Option<Symbol>,
}

impl Term {
    /// Stands where there is no value, and is never looked at.
    pub(crate) const FILLER: Self = Self::Number(0, Integer::U8);

    /// The variable that it needs.
    pub(crate) fn symbol(&self) -> Option<Symbol> {
        let mut term = self;
        loop {
            match term {
                Self::Number(..) => return None,
                Self::Symbol(symbol) => return Some(*symbol),
                Self::Field(field) if field.loaded.is_some() => return field.loaded,
                Self::Field(field) => term = &field.of,
            }
        }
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Note {
    pub(crate) path: SmallVec<[Step; 1]>,
    pub(crate) remark: Remark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Remark {
    Vacant(Aside<Vacancy>),
    Shared(LoanId),
}

/// Why there is no value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Vacancy {
    Unset,
    Moved(Span),
    /// There was a reference, which was borrowed at the span.
    Expired(Span, Option<Event>),
}

/// A use of a place, which may end loans.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Event {
    pub(crate) action: Action,
    pub(crate) local: Local,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Read,
    /// A look at its variant.
    Test,
    Share,
    Lend,
    Move,
    Assign,
    Die,
}

impl Action {
    /// Whether shared loans cannot outlast it.
    pub(crate) fn is_exclusive(self) -> bool {
        !matches!(self, Self::Read | Self::Test | Self::Share)
    }
}

/// Something for messages, which makes no difference when states are compared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aside<T>(pub(crate) T);

impl<T> PartialEq for Aside<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Aside<T> {}

impl<T> PartialOrd for Aside<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Aside<T> {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

/// What there is anywhere in a value, so that a walk can skip the rest.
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

impl Note {
    pub(crate) fn here(remark: Remark) -> Self {
        Self { path: SmallVec::new(), remark }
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
            Head::Noted(notes) => notes.iter().fold(Holds::NOTHING, |holds, note| {
                holds
                    | if matches!(note.remark, Remark::Shared(_)) {
                        Holds::SHARED
                    } else {
                        Holds::VACANT
                    }
            }),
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
    let is_field = |(step, part): (Step, &Value)| matches!(part, Value::Term(Term::Field(field)) if field.step == step && field.of == first.of);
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
