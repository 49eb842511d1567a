//! Using places: finding one, ending the loans in the way, and reading, moving, lending or assigning it.

use std::rc::Rc;

use midspan_base::{Mutability, Span, descend};

use super::event::{Action, Aside, Event, Vacancy};
use super::loans::Loan;
use super::value::{Head, Holds, LoanId, Loans, Note, Reference, Remark, Right, Value};
use super::{Machine, Mode, Scrutinee};
use crate::ir::{Form, Projection};
use crate::{Borrow, Place, Refusal, Type};

/// One use of a place, on its way there.
pub(super) struct Trip<'a> {
    pub(super) place: &'a Place,
    pub(super) event: Event,
    /// What a reference to the place would depend on.
    needs: Loans,
    /// Whether the place is behind a shared reference, where loans need no notes.
    is_frozen: bool,
}

impl<'a> Trip<'a> {
    pub(super) fn new(place: &'a Place, action: Action, span: Span) -> Self {
        Self {
            place,
            event: Event { action, local: place.local, span },
            needs: Loans::default(),
            is_frozen: false,
        }
    }
}

/// What a place becomes, and what is taken from it.
type Visited<T> = Result<(Value, T), Refusal>;

impl<'p, M: Mode<'p>> Machine<'p, M> {
    /// Walks to a place, and calls `arrive` on the value there.
    fn visit<T>(
        &mut self,
        mut trip: Trip<'_>,
        arrive: impl FnOnce(&mut Self, Value, &Trip<'_>) -> Visited<T>,
    ) -> Result<T, Refusal> {
        let place = trip.place;
        let value = self.state.locals.get(place.local).cloned();
        let value = value.unwrap_or_else(|| Value::vacant(Vacancy::Unset));
        let stays = matches!(trip.event.action, Action::Read | Action::Test) && value.can_rest();
        let (value, taken) = self.walk(value, &place.path, &mut trip, arrive)?;
        if !stays {
            self.state.locals.set(place.local, value);
        }
        Ok(taken)
    }

    fn walk<T>(
        &mut self,
        value: Value,
        path: &[Projection],
        trip: &mut Trip<'_>,
        arrive: impl FnOnce(&mut Self, Value, &Trip<'_>) -> Visited<T>,
    ) -> Visited<T> {
        let Some((&first, rest)) = path.split_first() else { return arrive(self, value, trip) };
        let (mut notes, base) = self.uncover(value, trip)?;
        let (base, taken) = descend(|| match first {
            Projection::Deref => self.follow(base, rest, trip, arrive),
            Projection::Field(step) => {
                let wrong = || {
                    Refusal::unsupported(
                        "a place goes into a variant that no switch has found",
                        trip.place.span,
                    )
                };
                let (head, mut parts) = base.open(step.form, &notes).ok_or_else(wrong)?;
                let part = &mut parts[head.part(step)];
                let taken;
                (*part, taken) =
                    self.walk(std::mem::replace(part, Value::FILLER), rest, trip, arrive)?;
                Ok((Value::new(head, parts), taken))
            }
        })?;
        notes.retain(|note| note.path.is_empty());
        Ok((base.noted(notes), taken))
    }

    /// Ends the loans that stop `trip` from going into `value`. Returns the value's notes, and the
    /// value under them.
    fn uncover(&mut self, value: Value, trip: &Trip<'_>) -> Result<(Vec<Note>, Value), Refusal> {
        let (mut notes, mut base) = value.into_notes();
        if let Value::Lent(id) = base {
            (notes, base) = self.recover(id, trip.event).noted(notes).into_notes();
        }
        if let Some(vacancy) = Note::whole_vacancy(&notes) {
            return Err(self.vacant(trip, vacancy));
        }
        if trip.event.action.is_exclusive() {
            notes.retain(|note| !note.path.is_empty() || self.outlasts(note.remark, trip.event));
        }
        Ok((notes, base))
    }

    /// Goes on through a reference.
    fn follow<T>(
        &mut self,
        value: Value,
        rest: &[Projection],
        trip: &mut Trip<'_>,
        arrive: impl FnOnce(&mut Self, Value, &Trip<'_>) -> Visited<T>,
    ) -> Visited<T> {
        let reference = value.as_reference().expect("the place is typed as a reference");
        if let Err(event) = self.state.loans.vouch(reference) {
            return Err(self.vacant(trip, Vacancy::Expired(reference.borrowed_at.0, event)));
        }
        let action = trip.event.action;
        if action == Action::Move || action.is_exclusive() && reference.right == Right::Shared {
            return Err(self.behind_reference(trip));
        }
        let target = self.state.loans.target(&value).expect("a reserved one is only moved").clone();
        let Right::Mutable(id) = reference.right else {
            (trip.needs, trip.is_frozen) = (reference.needs.clone(), true);
            return self.walk(target, rest, trip, arrive).map(|(_, taken)| (value, taken));
        };
        trip.needs.extend(reference.needs.iter());
        let (target, taken) = self.walk(target, rest, trip, arrive)?;
        self.state.loans.set(id, Loan::Mutable(target));
        Ok((value, taken))
    }

    /// The first thing that keeps `value` from being used whole.
    pub(crate) fn flaw(&self, value: &Value) -> Option<Vacancy> {
        if !value.holds(Holds::VACANT | Holds::REFERENCE) {
            return None;
        }
        descend(|| match value.head()? {
            Head::Reference(reference) => match self.state.loans.vouch(reference) {
                Ok(()) => self.flaw(self.state.loans.target(value)?),
                Err(event) => Some(Vacancy::Expired(reference.borrowed_at.0, event)),
            },
            _ => {
                let own = value.notes().iter().find_map(Note::vacancy);
                own.or_else(|| value.parts().iter().find_map(|part| self.flaw(part)))
            }
        })
    }

    /// Like [`Machine::visit`], for a use of the whole value at the place.
    fn visit_whole<T>(
        &mut self,
        trip: Trip<'_>,
        arrive: impl FnOnce(&mut Self, Value, &Trip<'_>) -> (Value, T),
    ) -> Result<T, Refusal> {
        self.visit(trip, |this, value, trip| {
            let value = this.settle(value, trip.event);
            match this.flaw(&value) {
                None => Ok(arrive(this, value, trip)),
                Some(flaw) => Err(this.vacant(trip, flaw)),
            }
        })
    }

    /// Ends the loans that conflict with a copy or a move of `place`.
    pub(super) fn prepare(&mut self, place: &Place, action: Action) -> Result<(), Refusal> {
        self.visit_whole(Trip::new(place, action, place.span), |_, value, _| (value, ()))
    }

    pub(super) fn copy(&mut self, place: &Place) -> Result<Value, Refusal> {
        self.visit_whole(Trip::new(place, Action::Read, place.span), |this, value, trip| {
            let copy = this.freeze(&value, None, &trip.needs);
            (value, copy)
        })
    }

    pub(super) fn take(&mut self, place: &Place) -> Result<Value, Refusal> {
        self.visit_whole(Trip::new(place, Action::Move, place.span), |_, value, _| {
            // With its term left under the note, the value around it is still seen to be unchanged.
            let left = if let Value::Term(_) = value { value.clone() } else { Value::FILLER };
            (left.noted(vec![Note::here(Remark::Vacant(Aside(Vacancy::Moved(place.span))))]), value)
        })
    }

    /// `value` as it is seen through the shared loan `id`, which is noted behind its references too.
    pub(crate) fn freeze(&mut self, value: &Value, id: Option<LoanId>, needs: &Loans) -> Value {
        match value.head() {
            _ if !value.holds(Holds::SHARED | Holds::REFERENCE) => value.clone(),
            Some(Head::Noted(_)) => self.freeze(&value.parts()[0], id, needs),
            Some(Head::Reference(reference)) => {
                let Right::Mutable(loan) = reference.right else { return value.clone() };
                let target = self.state.loans.content(loan).expect("the reference is good").clone();
                let needs = needs.iter().chain(reference.needs.iter()).collect();
                let frozen = descend(|| self.freeze(&target, id, &needs));
                let notes = id.map(|id| Note::here(Remark::Shared(id))).into_iter().collect();
                self.state.loans.set(loan, Loan::Mutable(target.noted(notes)));
                Value::reference(Right::Shared, needs, reference.borrowed_at.0, Some(frozen))
            }
            _ => value.map(|part| self.freeze(&part, id, needs)),
        }
    }

    pub(super) fn borrow(
        &mut self,
        borrow: Borrow,
        place: &Place,
        span: Span,
    ) -> Result<Value, Refusal> {
        if borrow != Borrow::Shared {
            self.require_mutable(&Trip::new(place, Action::Lend, span))?;
        }
        if borrow == Borrow::Mutable {
            return self.visit_whole(Trip::new(place, Action::Lend, span), |this, value, trip| {
                let id = this.new_loan(Loan::Mutable(value));
                (
                    Value::Lent(id),
                    Value::reference(Right::Mutable(id), trip.needs.clone(), span, None),
                )
            });
        }
        self.visit_whole(Trip::new(place, Action::Share, span), |this, value, trip| {
            let id = (!trip.is_frozen).then(|| this.shared_loan(&value, &place.ty));
            let needs = trip.needs.iter().chain(id).collect();
            let frozen = this.freeze(&value, id, &needs);
            let reference = match borrow {
                Borrow::Shared => Value::reference(Right::Shared, needs, span, Some(frozen)),
                _ => Value::reference(
                    Right::Reserved(Aside(Rc::new(place.clone()))),
                    needs,
                    span,
                    None,
                ),
            };
            (
                value.noted(id.map(|id| Note::here(Remark::Shared(id))).into_iter().collect()),
                reference,
            )
        })
    }

    /// A shared loan of all of `value`. An existing loan is reused, since a loop would otherwise
    /// add a new loan in each iteration.
    fn shared_loan(&mut self, value: &Value, ty: &Type) -> LoanId {
        // The type tells it from the loan of a reference to this place, which is noted here too.
        let loan = Loan::Shared(Some(ty.clone()));
        let mut own =
            value.notes().iter().filter(|note| note.path.is_empty()).filter_map(Note::loan);
        let known = own.find(|&id| self.state.loans.get(id) == Some(&loan));
        known.unwrap_or_else(|| self.new_loan(loan))
    }

    pub(super) fn assign(&mut self, place: &Place, value: Value) -> Result<(), Refusal> {
        let trip = Trip::new(place, Action::Assign, place.span);
        if !place.path.is_empty() || self.state.locals.get(place.local).is_some() {
            self.require_mutable(&trip)?;
        }
        if place.ty.holds_references()
            && self.state.locals.reserved_places().any(|it| goes_through(it, place))
        {
            return Err(Refusal::unsupported(
                "a reference is changed while a two-phase borrow goes through it",
                place.span,
            ));
        }
        let value = M::store(self, place, value);
        self.visit(trip, |this, old, trip| {
            this.settle(old, trip.event);
            Ok((value, ()))
        })
    }

    pub(super) fn swap(&mut self, places: [&Place; 2], span: Span) -> Result<(), Refusal> {
        let left = self.borrow(Borrow::Mutable, places[0], span)?;
        let right = self.borrow(Borrow::Mutable, places[1], span)?;
        if let Some(flaw) = self.flaw(&left) {
            return Err(self.vacant(&Trip::new(places[0], Action::Lend, span), flaw));
        }
        let targets = [&right, &left]
            .map(|it| self.state.loans.target(it).expect("the reference is good").clone());
        for (reference, target) in [left, right].iter().zip(targets) {
            if let Some(id) = reference.as_reference().and_then(Reference::loan) {
                self.state.loans.set(id, Loan::Mutable(target));
            }
        }
        Ok(())
    }

    /// Reads a scalar, or which variant a place is.
    pub(super) fn inspect(&mut self, place: &Place) -> Result<Scrutinee, Refusal> {
        self.visit(Trip::new(place, Action::Test, place.span), |this, value, trip| {
            if let Some(flaw) = this.flaw(&value) {
                return Err(this.vacant(trip, flaw));
            }
            let (notes, base) = this.uncover(value, trip)?;
            let base = this.settle(base, trip.event);
            let scrutinee = match (&base, base.head(), base.parts()) {
                _ if this.settings.program.variants(&place.ty) == 1 => Scrutinee::Variant(0),
                (Value::Term(term), ..) if place.ty.scalar().is_some() => {
                    Scrutinee::Number(term.clone())
                }
                (Value::Term(term), ..) => Scrutinee::Whole(term.clone()),
                (_, Some(&Head::Fields(Form::Variant { variant, .. })), _) => {
                    Scrutinee::Variant(variant)
                }
                (_, Some(Head::Maybe), [Value::Term(variant), _]) => {
                    Scrutinee::Number(variant.clone())
                }
                _ => unreachable!("the place is typed as a scalar, or has variants"),
            };
            Ok((base.noted(notes), scrutinee))
        })
    }

    fn require_mutable(&self, trip: &Trip<'_>) -> Result<(), Refusal> {
        let is_immutable =
            self.function.locals[trip.place.local].mutability == Mutability::Immutable;
        if is_immutable && !trip.place.path.contains(&Projection::Deref) {
            Err(self.immutable(trip))
        } else {
            Ok(())
        }
    }
}

/// Whether `place` is something that a reference in `outer` refers to.
fn goes_through(place: &Place, outer: &Place) -> bool {
    let rest = place.path.strip_prefix(&outer.path[..]).filter(|_| place.local == outer.local);
    rest.is_some_and(|rest| rest.contains(&Projection::Deref))
}
