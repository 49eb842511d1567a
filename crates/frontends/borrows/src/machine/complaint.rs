//! The error messages for an illegal use of a place.

use midspan_base::{Diagnostic, Span};

use super::access::Trip;
use super::event::{Action, Event, Vacancy};
use super::value::Value;
use super::{Machine, Mode};
use crate::{Local, Refusal};

impl Action {
    fn done(self) -> &'static str {
        match self {
            Self::Read => "is read",
            Self::Test => "is matched",
            Self::Share => "is borrowed",
            Self::Lend => "is borrowed mutably",
            Self::Move => "is moved",
            Self::Assign => "is assigned",
            Self::Die => "goes out of scope",
        }
    }
}

impl<'p, M: Mode<'p>> Machine<'p, M> {
    fn name(&self, local: Local) -> Option<String> {
        self.function.locals[local].name.as_ref().map(|name| name.escape_debug().to_string())
    }

    /// The start of a sentence about a use.
    fn deed(&self, trip: &Trip<'_>) -> String {
        let shown = |name| {
            format!("`{}`", self.settings.program.show_place(self.function, trip.place, name))
        };
        let place = self.name(trip.place.local).map_or_else(|| "this value".into(), shown);
        format!("{place} {}", trip.event.action.done())
    }

    /// The error for using a value that is missing, such as a moved value.
    pub(super) fn vacant(&self, trip: &Trip<'_>, vacancy: Vacancy) -> Refusal {
        let error = self.flawed(&self.deed(trip), trip.event.span, vacancy);
        let declared = self.function.locals[trip.place.local].span;
        let is_unset = matches!(vacancy, Vacancy::Unset);
        Refusal::ill_borrowed(if is_unset {
            error.with_label(declared, "declared here")
        } else {
            error
        })
    }

    /// Refuses `deed`, which uses all of `value` at `span`, if any part of the value is missing.
    pub(crate) fn require_good(
        &self,
        value: &Value,
        deed: &str,
        span: Span,
    ) -> Result<(), Refusal> {
        self.flaw(value)
            .map_or(Ok(()), |flaw| Err(Refusal::ill_borrowed(self.flawed(deed, span, flaw))))
    }

    fn flawed(&self, deed: &str, span: Span, vacancy: Vacancy) -> Diagnostic {
        match vacancy {
            Vacancy::Unset => {
                Diagnostic::new(format!("{deed}, but may not have been assigned"), span)
            }
            Vacancy::Moved(moved) => {
                let label =
                    if moved == span { "moved here, in an earlier round" } else { "moved here" };
                Diagnostic::new(format!("{deed} after a move"), span).with_label(moved, label)
            }
            Vacancy::Expired(borrowed, event) => {
                let error =
                    Diagnostic::new(format!("{deed} after a borrow that it needs has ended"), span);
                let error = error.with_label(borrowed, "borrowed here");
                let Some(Event { action, local, span }) = event else { return error };
                let subject = self
                    .name(local)
                    .map_or_else(|| "a temporary".into(), |name| format!("`{name}`"));
                error.with_label(
                    span,
                    format!("{subject} {} here, which ends the borrow", action.done()),
                )
            }
        }
    }

    pub(super) fn behind_reference(&self, trip: &Trip<'_>) -> Refusal {
        let sort = if trip.event.action == Action::Move { "" } else { " shared" };
        let message = format!("{}, but is behind a{sort} reference", self.deed(trip));
        Refusal::ill_borrowed(Diagnostic::new(message, trip.event.span))
    }

    pub(super) fn immutable(&self, trip: &Trip<'_>) -> Refusal {
        let error =
            Diagnostic::new(format!("{}, but is not mutable", self.deed(trip)), trip.event.span);
        Refusal::ill_borrowed(
            error.with_label(self.function.locals[trip.place.local].span, "declared here"),
        )
    }
}
