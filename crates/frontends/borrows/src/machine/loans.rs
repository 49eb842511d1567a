//! Loans, and how they end. A loan ends lazily: only when a place needs the value that it lent.

use std::rc::Rc;

use midspan_base::{Span, descend};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::event::{Action, Aside, Event};
use super::term::Term;
use super::value::{Head, Holds, LoanId, Loans, Note, Reference, Remark, Right, Value};
use super::{Machine, Mode};
use crate::ir::Step;
use crate::{Lifetime, Type};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Loan {
    /// A mutable loan, with the current value behind its reference. The reference itself may be
    /// gone.
    Mutable(Value),
    /// A shared loan. If it was made of a single place, it has that place's type, and a later
    /// borrow of the place can reuse it.
    Shared(Option<Type>),
    /// A mutable loan whose reference an abstraction has taken.
    Owed(Rc<Abstraction>),
    /// One field of what another loan gives back.
    Part(LoanId, Step),
    /// What it gave back, and why.
    Ended(Value, Aside<Event>),
}

/// A stand-in for a call or a join that has taken some mutable references. It has made new loans
/// from those references, and can compute their final values once the new loans have ended.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Abstraction {
    /// What it gives back.
    pub(crate) owes: Vec<(LoanId, Type)>,
    /// The mutable loans that it has made.
    pub(crate) lent: Vec<(LoanId, Type)>,
    /// The shared ones.
    pub(crate) shared: Loans,
    pub(crate) source: Source,
    /// What the references in that which it gives back depend on.
    pub(crate) needs: Rc<[(Lifetime, Loans)]>,
    pub(crate) span: Aside<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    /// A backward function, from the final values of the loans that it made to the values that it
    /// owes.
    Function(Term),
    /// The values that it owes, which do not depend on the loans that it made.
    Known(Vec<Term>),
}

/// The loans that have been made directly from a value, or from another loan.
#[derive(Default)]
pub(crate) struct Made {
    pub(crate) mutable: Vec<LoanId>,
    pub(crate) shared: Vec<LoanId>,
}

impl Made {
    pub(crate) fn by(value: &Value) -> Self {
        let mut made = Self::default();
        made.add(value);
        made
    }

    fn add(&mut self, value: &Value) {
        if let Value::Lent(id) = *value {
            self.mutable.push(id);
        } else if value.holds(Holds::LENT | Holds::SHARED) {
            self.shared.extend(value.notes().iter().filter_map(Note::loan));
            descend(|| value.parts().iter().for_each(|part| self.add(part)));
        }
    }

    pub(crate) fn all(self) -> impl Iterator<Item = LoanId> {
        self.mutable.into_iter().chain(self.shared)
    }
}

/// Every loan of a state. Its clones share their entries.
#[derive(Clone, PartialEq)]
pub(crate) struct Table(rpds::HashTrieMap<LoanId, Loan, archery::RcK, FxBuildHasher>);

impl Default for Table {
    fn default() -> Self {
        Self(rpds::HashTrieMap::new_with_hasher_and_ptr_kind(FxBuildHasher))
    }
}

impl Table {
    pub(crate) fn get(&self, id: LoanId) -> Option<&Loan> {
        self.0.get(&id)
    }

    pub(crate) fn set(&mut self, id: LoanId, loan: Loan) {
        self.0.insert_mut(id, loan);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Loan> {
        self.0.values()
    }

    /// The loans that must end before `id` can.
    pub(crate) fn made_from(&self, id: LoanId) -> Made {
        match self.get(id) {
            Some(Loan::Mutable(content)) => Made::by(content),
            Some(&Loan::Part(whole, _)) => Made { mutable: vec![whole], shared: Vec::new() },
            Some(Loan::Owed(abstraction)) => Made {
                mutable: abstraction.lent.iter().map(|&(id, _)| id).collect(),
                shared: abstraction.shared.iter().collect(),
            },
            Some(Loan::Shared(_) | Loan::Ended(..)) | None => Made::default(),
        }
    }

    /// Whether ending one of `loans` would need some loan to have ended before itself.
    pub(crate) fn is_circular(&self, mut loans: impl Iterator<Item = LoanId>) -> bool {
        let mut known = FxHashMap::default();
        loans.any(|id| self.leads_to(id, &|_| false, &mut known))
    }

    /// Whether ending `id` would end a loan that is `wanted`, or would run into a cycle. `known`
    /// caches the answers.
    pub(crate) fn leads_to(
        &self,
        id: LoanId,
        wanted: &impl Fn(LoanId) -> bool,
        known: &mut FxHashMap<LoanId, bool>,
    ) -> bool {
        if let Some(&answer) = known.get(&id) {
            return answer;
        }
        // Only a circle comes back here while the answer is open.
        known.insert(id, true);
        let answer = wanted(id)
            || self.made_from(id).all().any(|id| descend(|| self.leads_to(id, wanted, known)));
        known.insert(id, answer);
        answer
    }

    /// What the reference of a mutable loan refers to, unless that has ended.
    pub(crate) fn content(&self, id: LoanId) -> Option<&Value> {
        if let Some(Loan::Mutable(content)) = self.get(id) { Some(content) } else { None }
    }

    /// What a good reference refers to, unless it is only reserved.
    pub(crate) fn target<'a>(&'a self, reference: &'a Value) -> Option<&'a Value> {
        match reference.as_reference()?.right {
            Right::Mutable(id) => self.content(id),
            _ => reference.parts().first(),
        }
    }

    /// Refuses a reference that depends on a loan which has ended. The error says what ended the
    /// loan, if that is known.
    pub(crate) fn vouch(&self, reference: &Reference) -> Result<(), Option<Event>> {
        let shared = reference.needs.iter().filter(|id| id.as_lifetime().is_none());
        reference.loan().into_iter().chain(shared).try_for_each(|id| match self.get(id) {
            Some(Loan::Mutable(_) | Loan::Shared(_)) => Ok(()),
            Some(Loan::Ended(_, Aside(event))) => Err(Some(*event)),
            _ => Err(None),
        })
    }
}

impl<'p, M: Mode<'p>> Machine<'p, M> {
    pub(crate) fn new_loan(&mut self, loan: Loan) -> LoanId {
        let id = LoanId(self.serial());
        self.state.loans.set(id, loan);
        id
    }

    pub(crate) fn close(&mut self, id: LoanId, value: Value, event: Event) {
        if M::FORGETS {
            self.state.loans.0.remove_mut(&id);
        } else {
            self.state.loans.set(id, Loan::Ended(value, Aside(event)));
        }
    }

    pub(crate) fn end_shared(&mut self, id: LoanId, event: Event) {
        if let Some(Loan::Shared(_)) = self.state.loans.get(id) {
            self.close(id, Value::FILLER, event);
        }
    }

    /// Ends a mutable loan and every loan that was made from it, and returns the borrowed value.
    pub(crate) fn recover(&mut self, id: LoanId, event: Event) -> Value {
        let loan = self.state.loans.get(id).expect("a hole has its loan").clone();
        if let Loan::Ended(value, _) = loan {
            return value;
        }
        let value = descend(|| match loan {
            Loan::Mutable(content) => self.withdraw(content, Reach::OWN, event),
            Loan::Owed(abstraction) => self.end_abstraction(&abstraction, id, event),
            Loan::Part(whole, step) => {
                let opened = self.recover(whole, event).open(step.form, &[]);
                opened.expect("the type has one variant").1.swap_remove(step.index as usize)
            }
            Loan::Shared(_) | Loan::Ended(..) => unreachable!("a shared loan leaves no hole"),
        });
        self.close(id, value.clone(), event);
        value
    }

    /// Ends an abstraction, and returns the value of the loan `wanted`. The other loans that the
    /// abstraction owes also get their values.
    fn end_abstraction(
        &mut self,
        abstraction: &Rc<Abstraction>,
        wanted: LoanId,
        event: Event,
    ) -> Value {
        let given = abstraction.lent.iter().map(|&(id, _)| self.recover(id, event)).collect();
        abstraction.shared.iter().for_each(|id| self.end_shared(id, event));
        let mut found = Value::FILLER;
        for (&(id, _), value) in abstraction.owes.iter().zip(M::repay(self, abstraction, given)) {
            if id == wanted {
                found = value;
            } else if matches!(self.state.loans.get(id), Some(Loan::Owed(other)) if Rc::ptr_eq(other, abstraction))
            {
                self.close(id, value, event);
            }
        }
        found
    }

    /// Ends the loans in `value` that `event` conflicts with.
    pub(crate) fn settle(&mut self, value: Value, event: Event) -> Value {
        // What is overwritten, tested or dies leaves alone the places that it only refers to.
        let through_references =
            !matches!(event.action, Action::Assign | Action::Die | Action::Test);
        self.withdraw(
            value,
            Reach { shared: event.action.is_exclusive(), through_references },
            event,
        )
    }

    fn withdraw(&mut self, value: Value, reach: Reach, event: Event) -> Value {
        let wanted = |wanted, holds| if wanted { holds } else { Holds::NOTHING };
        if !value.holds(
            Holds::LENT
                | wanted(reach.shared, Holds::SHARED)
                | wanted(reach.through_references, Holds::REFERENCE),
        ) {
            return value;
        }
        if let Value::Lent(id) = value {
            let recovered = self.recover(id, event);
            return self.withdraw(recovered, reach, event);
        }
        match value.head() {
            Some(&Head::Reference(Reference { right: Right::Mutable(id), .. })) => {
                if let Some(content) =
                    self.state.loans.content(id).filter(|content| !content.is_plain()).cloned()
                {
                    let content = descend(|| self.withdraw(content, reach, event));
                    self.state.loans.set(id, Loan::Mutable(content));
                }
                value
            }
            Some(Head::Reference(_)) => value,
            Some(Head::Noted(_)) if reach.shared => {
                let (mut notes, base) = value.into_notes();
                notes.retain(|note| self.outlasts(note.remark, event));
                self.withdraw(base, reach, event).noted(notes)
            }
            _ => value.map(|part| self.withdraw(part, reach, event)),
        }
    }

    /// Whether `remark` still holds after an exclusive use. A shared loan does not, and is ended.
    pub(super) fn outlasts(&mut self, remark: Remark, event: Event) -> bool {
        let Remark::Shared(id) = remark else { return true };
        self.end_shared(id, event);
        false
    }
}

/// Which loans to end, besides the mutable ones that a value has made itself.
#[derive(Clone, Copy)]
struct Reach {
    shared: bool,
    through_references: bool,
}

impl Reach {
    const OWN: Self = Self { shared: true, through_references: false };
}
