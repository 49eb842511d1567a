//! The invariants of the state, which hold between any two steps:
//!
//! - Each hole has a loan that will give a value back, and so does each loan of an abstraction.
//! - A mutable loan belongs to at most one hole, and to at most one reference.
//! - A shared note or reference names a shared loan, and a mutable one names a mutable loan.
//! - The copy in a shared reference has no holes, no shared loans and no mutable references.
//! - Notes are sorted, and never sit directly on other notes.

use midspan_base::descend;
use rustc_hash::FxHashSet;

use super::loans::{Loan, Table};
use super::value::{Head, Holds, LoanId, Note, Right, Value};
use super::{Machine, Mode};

struct Audit<'a> {
    loans: &'a Table,
    holes: FxHashSet<LoanId>,
    references: FxHashSet<LoanId>,
}

impl<'p, M: Mode<'p>> Machine<'p, M> {
    pub(super) fn check_invariants(&self) {
        let loans = &self.state.loans;
        let mut audit =
            Audit { loans, holes: FxHashSet::default(), references: FxHashSet::default() };
        self.state.locals.active().for_each(|(_, value)| audit.value(value, false));
        for loan in loans.iter() {
            match loan {
                Loan::Mutable(content) => audit.value(content, false),
                Loan::Owed(abstraction) => {
                    abstraction.lent.iter().for_each(|&(id, _)| audit.gives_back(id))
                }
                Loan::Part(whole, _) => audit.gives_back(*whole),
                Loan::Ended(value, _) => assert!(
                    !value.holds(Holds::LENT | Holds::SHARED),
                    "what came back is still lent"
                ),
                Loan::Shared(_) => {}
            }
        }
    }
}

impl Audit<'_> {
    fn gives_back(&self, id: LoanId) {
        assert!(
            !matches!(self.loans.get(id), None | Some(Loan::Shared(_))),
            "{id:?} gives nothing back"
        );
    }

    fn is_shared(&self, id: LoanId) {
        assert!(
            matches!(self.loans.get(id), None | Some(Loan::Shared(_) | Loan::Ended(..))),
            "{id:?} is not shared"
        );
    }

    fn value(&mut self, value: &Value, mut is_frozen: bool) {
        if value.is_plain() {
            return;
        }
        assert!(
            !is_frozen || !value.holds(Holds::LENT | Holds::SHARED),
            "a shared reference holds a loan"
        );
        if let Value::Lent(id) = *value {
            self.gives_back(id);
            assert!(self.holes.insert(id), "{id:?} has two holes");
        }
        match value.head() {
            Some(Head::Noted(notes)) => {
                assert!(
                    notes.is_sorted() && !matches!(value.parts()[0].head(), Some(Head::Noted(_))),
                    "{value:?}"
                );
                notes.iter().filter_map(Note::loan).for_each(|id| self.is_shared(id));
            }
            Some(Head::Reference(reference)) => {
                reference.needs.iter().for_each(|id| self.is_shared(id));
                if let Right::Mutable(id) = reference.right {
                    assert!(!is_frozen, "a shared reference holds a mutable one");
                    assert!(
                        !matches!(self.loans.get(id), Some(Loan::Shared(_))),
                        "{id:?} is not mutable"
                    );
                    assert!(self.references.insert(id), "{id:?} has two references");
                }
                is_frozen = true;
            }
            _ => {}
        }
        descend(|| value.parts().iter().for_each(|part| self.value(part, is_frozen)));
    }
}
