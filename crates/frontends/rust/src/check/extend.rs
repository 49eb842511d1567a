//! Marks the temporaries that a `let` keeps alive, as in `let r = &Vec::new();`.

use std::mem::replace;

use midspan::descend;
use midspan::lambda::Mutability;

use crate::items::Items;
use crate::tree::{Expr, Kind, Pattern, Shape};

impl Pattern {
    /// Whether it binds a reference, of a kind that `wanted` picks, into the matched value itself.
    pub(super) fn borrows_subject(&self, wanted: fn(Mutability) -> bool) -> bool {
        match self.shape {
            Shape::Bind(_, Some(by), _) if wanted(by) => true,
            Shape::Deref(_) => false,
            _ => self.parts().into_iter().any(|part| descend(|| part.borrows_subject(wanted))),
        }
    }
}

pub(super) fn initialiser(items: &Items, value: &mut Expr, pattern: &Pattern) {
    if pattern.borrows_subject(|_| true) { borrowed(items, value) } else { kept(items, value) }
}

/// `value` ends up in the variable, so what it borrows must last as long.
fn kept(items: &Items, value: &mut Expr) {
    descend(|| match &mut *value.kind {
        Kind::Borrow(_, place) => borrowed(items, place),
        Kind::Unsize(inner) | Kind::Block(_, _, Some(inner), _) => kept(items, inner),
        Kind::Annotated(inner, _) => kept(items, inner),
        Kind::Aggregate(_, fields, _) => fields.iter_mut().for_each(|(_, it)| kept(items, it)),
        Kind::If(_, yes, no) => [yes, no].into_iter().for_each(|it| kept(items, it)),
        Kind::IfLet(_, yes, no) => [&mut yes.body, no].into_iter().for_each(|it| kept(items, it)),
        Kind::Match(_, arms) => arms.iter_mut().for_each(|arm| kept(items, &mut arm.body)),
        _ => {}
    });
}

/// Extends the temporary that `place` is a part of, if it is part of one.
fn borrowed(items: &Items, place: &mut Expr) {
    descend(|| match &mut *place.kind {
        Kind::Var(_) | Kind::Extended(_) => {}
        Kind::Field(base, _) | Kind::Index(base, _) | Kind::Range(base, ..) => {
            borrowed(items, base)
        }
        Kind::Deref(base) => match &mut *base.kind {
            Kind::Call(id, _, args) if items.gives_place(*id) => kept(items, &mut args[0]),
            Kind::Borrow(..) => kept(items, base),
            _ => borrowed(items, base),
        },
        _ => {
            kept(items, place);
            let (ty, span) = (place.ty.clone(), place.span);
            *place = Expr::new(Kind::Extended(replace(place, Expr::unit(span))), ty, span);
        }
    });
}
