//! What can be wrong with a function, and the message for it.

use midspan_base::{Diagnostic, Id, Span};

use super::flow::{Access, Action};
use super::graph::Point;
use super::liveness::Liveness;
use super::relate::Region;
use super::{Analysis, universal};
use crate::ir::Projection;
use crate::{Borrow, Local, Type};

pub(super) enum Fault {
    /// A use of a place that was moved, or that was never assigned.
    Hole {
        at: Point,
        moved: Option<Point>,
    },
    /// A move from behind a reference, or a change behind a shared one.
    BehindReference(Point),
    /// A move out of a slice, or out of an array at an index that is not known.
    MovedElement(Point),
    Immutable(Point),
    /// An access that a loan forbids. The loans of a swap have no region.
    Conflict {
        at: Point,
        borrowed: Point,
        region: Option<Region>,
    },
    /// A loan that is in force at a point outside the scope of its local.
    Dangles {
        borrowed: Point,
        region: Region,
        at: Point,
    },
    /// A loan of a local that must outlast the function.
    Escapes {
        borrowed: Point,
        region: Region,
    },
    /// A lifetime parameter must outlive `shorter`, and the signature does not say that it does.
    Ungranted {
        shorter: Region,
    },
    /// No choice fits a lifetime that the result hides.
    Hidden,
    /// A function is used as one that takes any lifetime, and does not.
    TooSpecific,
}

/// Keeps the fault that comes first in the source.
#[derive(Default)]
pub(super) struct Faults(pub(super) Option<(Span, Fault)>);

/// Sorts spans as the source has them, and missing spans last.
pub(super) fn source_order(span: Span) -> (usize, usize) {
    (span.file().map_or(usize::MAX, Id::index), span.range().start)
}

impl Faults {
    pub(super) fn add(&mut self, span: Span, fault: Fault) {
        if self.0.as_ref().is_none_or(|(first, _)| source_order(span) < source_order(*first)) {
            self.0 = Some((span, fault));
        }
    }
}

impl Action {
    fn done(self) -> &'static str {
        match self {
            Self::Copy | Self::Measure => "is read",
            Self::Test | Self::Borrow(Borrow::Shallow) => "is matched",
            Self::Borrow(Borrow::Shared) => "is borrowed",
            Self::Borrow(Borrow::Mutable | Borrow::TwoPhase) | Self::Activate(_) => {
                "is borrowed mutably"
            }
            Self::Move => "is moved",
            Self::Assign => "is assigned",
            Self::Mention => "is used",
            Self::Return => "is returned",
        }
    }
}

/// Words the one fault of a function that is reported.
pub(super) struct Report<'a, 'l> {
    pub(super) analysis: &'a Analysis<'a>,
    pub(super) liveness: &'a mut Liveness<'l>,
    pub(super) span: Span,
}

impl Report<'_, '_> {
    pub(super) fn of(mut self, fault: Fault) -> Diagnostic {
        let Analysis { function, flow, .. } = self.analysis;
        let signed = |message: &str| {
            Diagnostic::new(message, self.span).with_label(function.span, "the signature")
        };
        match fault {
            Fault::Hole { at, moved: None } => {
                self.declared(at, ", but may not have been assigned")
            }
            Fault::Hole { at, moved: Some(moved) } => {
                let label =
                    if moved < at { "moved here" } else { "moved here, in an earlier round" };
                self.deed(at, " after a move").with_label(flow.access(moved).span, label)
            }
            Fault::BehindReference(at) if flow.access(at).action == Action::Move => {
                self.deed(at, ", but is behind a reference")
            }
            Fault::BehindReference(at) => self.deed(at, ", but is behind a shared reference"),
            Fault::MovedElement(at) => self.deed(at, ", but is in an array or a slice"),
            Fault::Immutable(at) => self.declared(at, ", but is not mutable"),
            Fault::Conflict { at, borrowed, region } => {
                let error = self.conflict(at, borrowed);
                region.into_iter().fold(error, |error, region| self.still_needed(error, region, at))
            }
            Fault::Dangles { borrowed, region, at } => {
                let error = self.short_lived(borrowed);
                self.still_needed(error, region, at)
            }
            Fault::Escapes { borrowed, region } => self.escapes(borrowed, region),
            Fault::Ungranted { shorter } if self.is_in_result(shorter) => {
                signed("the result may not live as long as the signature promises")
            }
            Fault::Ungranted { shorter: Region::STATIC } => signed(
                "this needs a borrow that lasts for ever, which the signature does not promise",
            ),
            Fault::Ungranted { .. } => signed(
                "this needs one lifetime to outlive another, which the signature does not promise",
            ),
            Fault::Hidden => {
                signed("the result holds a borrow that the signature does not mention")
            }
            Fault::TooSpecific => Diagnostic::new(
                "this function does not take every lifetime that it must",
                self.span,
            ),
        }
    }

    fn is_in_result(&self, region: Region) -> bool {
        Region::all_in(&self.analysis.typed.locals[Local::RESULT]).any(|it| it == region)
    }

    fn variable(&self, local: Local) -> Option<String> {
        let name = self.analysis.function.locals[local].name.as_ref()?;
        Some(name.escape_debug().to_string())
    }

    /// The place of `access` as the source has it, in backticks, if it has a name there.
    fn name(&self, access: &Access<'_>) -> Option<String> {
        let program = self.analysis.typed.constraints.facts.program;
        let mut ty = self.analysis.function.locals[access.local].ty.clone();
        let mut root = (self.variable(access.local), ty.clone(), access.written);
        for (position, &projection) in access.written.iter().enumerate() {
            let (inner, rest) =
                (program.project(&ty, projection)?, &access.written[position + 1..]);
            if let (Type::Data(id, _), Projection::Field(step)) = (&ty, projection)
                && program.data[*id].code.is_some()
            {
                // The source does not show the reference by which a closure captures a variable.
                let name = Some(program.field_name(&ty, step));
                root = match rest {
                    [Projection::Deref, rest @ ..] => (name, inner.parts()[0].clone(), rest),
                    _ => (name, inner.clone(), rest),
                };
            }
            ty = inner;
        }
        let index = |local| self.variable(local).unwrap_or_else(|| "_".into());
        Some(format!("`{}`", program.show_path(root.0?, root.1, root.2, index)))
    }

    /// An error that says what the access `at` a point does, and goes on with `rest`.
    fn deed(&self, at: Point, rest: &str) -> Diagnostic {
        let access = self.analysis.flow.access(at);
        let unnamed = if access.local == Local::RESULT { "the result" } else { "this value" };
        let place = self.name(access).unwrap_or_else(|| unnamed.into());
        Diagnostic::new(format!("{place} {}{rest}", access.action.done()), self.span)
    }

    fn declared(&self, at: Point, rest: &str) -> Diagnostic {
        let variable = &self.analysis.function.locals[self.analysis.flow.access(at).local];
        self.deed(at, rest).with_label(variable.span, "declared here")
    }

    fn conflict(&self, at: Point, borrowed: Point) -> Diagnostic {
        let [access, loan] = [at, borrowed].map(|point| self.analysis.flow.access(point));
        let lent = self.name(loan).filter(|name| Some(name) != self.name(access).as_ref());
        let rest = format!(" while {} {}", lent.as_deref().unwrap_or("it"), loan.action.done());
        let verb =
            if loan.action == Action::Borrow(Borrow::Shallow) { "matched" } else { "borrowed" };
        let round = if borrowed < at { "" } else { ", in an earlier round" };
        self.deed(at, &rest).with_label(loan.span, format!("{verb} here{round}"))
    }

    /// Adds the reason why `region` is live `at` a point.
    fn still_needed(&mut self, error: Diagnostic, region: Region, at: Point) -> Diagnostic {
        if let Some((_, span)) = self.way_out(region) {
            return error.with_label(span, "this makes the borrow outlast the function");
        }
        match self.liveness.later_use(region, at).map(|point| self.analysis.flow.access(point)) {
            Some(access) if access.action != Action::Mention => {
                error.with_label(access.span, "the borrow is used later here")
            }
            _ => error,
        }
    }

    /// A universal region that `region` must outlive, and the statement that says so.
    fn way_out(&self, region: Region) -> Option<(Region, Span)> {
        let Analysis { typed, outlived, .. } = self.analysis;
        universal::outlived_by(typed, outlived, region).first().copied()
    }

    /// The variable that the access at `borrowed` is to.
    fn owner(&self, borrowed: Point) -> String {
        let access = self.analysis.flow.access(borrowed);
        let whole = self.variable(access.local).map(|name| format!("`{name}`"));
        whole.or_else(|| self.name(access)).unwrap_or_else(|| "a temporary".into())
    }

    fn short_lived(&self, borrowed: Point) -> Diagnostic {
        let Analysis { function, flow, .. } = self.analysis;
        let (owner, scope) = (self.owner(borrowed), &flow.scopes[flow.access(borrowed).local]);
        Diagnostic::new(format!("{owner} does not live long enough"), self.span)
            .with_label(function.blocks[scope.block].end, format!("{owner} goes out of scope here"))
    }

    fn escapes(&mut self, borrowed: Point, region: Region) -> Diagnostic {
        match self.way_out(region) {
            Some((outlived, span)) if self.is_in_result(outlived) => {
                let message =
                    format!("the result borrows {}, which the function owns", self.owner(borrowed));
                let error = Diagnostic::new(message, self.span);
                if span == self.span { error } else { error.with_label(span, "returned here") }
            }
            _ => {
                let error = self.short_lived(borrowed);
                self.still_needed(error, region, borrowed)
            }
        }
    }
}
