//! The path from a local to a place, and whether two paths overlap.

use midspan_base::Mutability;
use smallvec::SmallVec;

use crate::ir::{Form, Projection, Step};
use crate::{Position, Type};

/// A [`Projection`], with what the checker needs to know of the type that it applies to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    SharedTarget,
    MutableTarget,
    Field(Step),
    /// An element at an index that is not known.
    Index,
    /// A slice between indices that are not known.
    Range,
    ArrayElement(u64),
    /// The elements of an array from one index up to another.
    ArrayRest(u64, u64),
    /// An element of a slice that has at least so many.
    SliceElement(Position, u32),
    /// All of a slice but so many elements at each end.
    SliceRest(u32, u32),
}

pub(super) type Path = SmallVec<[Part; 2]>;

/// Extends `path`, which leads to a place of type `ty`.
pub(super) fn extend(path: &mut Path, ty: &Type, projection: Projection) {
    // Positions in the rest of an array are counted in the whole array.
    let mut offset = || match path.last() {
        Some(&Part::ArrayRest(start, _)) => path.pop().map_or(0, |_| start),
        _ => 0,
    };
    let part = match (projection, ty) {
        (Projection::Deref, Type::Ref(_, Mutability::Mutable, _)) => Part::MutableTarget,
        (Projection::Deref, _) => Part::SharedTarget,
        (Projection::Field(step), _) => Part::Field(step),
        (Projection::Index(_), _) => Part::Index,
        (Projection::Range(..), _) => Part::Range,
        (Projection::Element(Position::FromStart(before), _), Type::Array(..)) => {
            Part::ArrayElement(offset() + u64::from(before))
        }
        (Projection::Element(Position::FromEnd(after), _), Type::Array(_, length)) => {
            Part::ArrayElement(offset() + (length - 1 - u64::from(after)))
        }
        (Projection::Rest(before, after), Type::Array(_, length)) => {
            let offset = offset();
            Part::ArrayRest(offset + u64::from(before), offset + (length - u64::from(after)))
        }
        (Projection::Element(position, least), _) => Part::SliceElement(position, least),
        (Projection::Rest(before, after), _) => Part::SliceRest(before, after),
    };
    path.push(part);
}

impl Part {
    /// Whether it goes through a reference.
    pub(super) fn is_target(&self) -> bool {
        matches!(self, Self::SharedTarget | Self::MutableTarget)
    }

    /// Whether it goes through a reference or a box.
    pub(super) fn is_indirect(&self) -> bool {
        self.is_target() || matches!(self, Self::Field(Step { form: Form::Box, .. }))
    }

    /// Whether it overlaps no other part of the same place.
    pub(super) fn is_distinct(&self) -> bool {
        self.is_target() || matches!(self, Self::Field(_))
    }

    /// Whether it is certain to be all of `other`.
    fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Index | Self::Range, _) => false,
            (Self::SliceElement(ours, _), Self::SliceElement(theirs, _)) => ours == theirs,
            _ => self == other,
        }
    }

    fn is_several(self) -> bool {
        matches!(self, Self::Range | Self::ArrayRest(..) | Self::SliceRest(..))
    }

    fn is_apart_from(self, other: Self) -> bool {
        use Position::{FromEnd, FromStart};
        match (self, other) {
            (Self::Field(_), Self::Field(_)) | (Self::ArrayElement(_), Self::ArrayElement(_)) => {
                self != other
            }
            (Self::ArrayElement(index), Self::ArrayRest(start, end)) => {
                !(start..end).contains(&index)
            }
            (Self::ArrayRest(a, b), Self::ArrayRest(c, d)) => a.max(c) >= b.min(d),
            (Self::SliceElement(FromStart(a), _), Self::SliceElement(FromStart(b), _))
            | (Self::SliceElement(FromEnd(a), _), Self::SliceElement(FromEnd(b), _)) => a != b,
            (Self::SliceElement(FromStart(a), ours), Self::SliceElement(FromEnd(b), theirs))
            | (Self::SliceElement(FromEnd(a), ours), Self::SliceElement(FromStart(b), theirs)) => {
                u64::from(a) + u64::from(b) + 1 < u64::from(ours.max(theirs))
            }
            (Self::SliceElement(FromStart(skipped), _), Self::SliceRest(left_out, _))
            | (Self::SliceElement(FromEnd(skipped), _), Self::SliceRest(_, left_out)) => {
                skipped < left_out
            }
            (Self::ArrayRest(..), Self::ArrayElement(_))
            | (Self::SliceRest(..), Self::SliceElement(..)) => other.is_apart_from(self),
            _ => false,
        }
    }
}

/// How a place may lie in relation to another place of the same local.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overlap<'a> {
    Apart,
    /// It is the other place, or they are elements of which some may be the same.
    Same,
    /// It is a part of the other place, or is reached through it.
    Inside,
    /// The other place is reached from it by this path.
    Around(&'a [Part]),
}

pub(super) fn overlap<'a>(path: &[Part], other: &'a [Part]) -> Overlap<'a> {
    for (&ours, &theirs) in path.iter().zip(other) {
        if ours.is_apart_from(theirs) {
            return Overlap::Apart;
        }
        // What follows is counted from different starts, and so cannot be compared.
        if (ours.is_several() || theirs.is_several()) && !ours.covers(theirs) {
            return Overlap::Same;
        }
    }
    match other.get(path.len()..) {
        None => Overlap::Inside,
        Some([]) => Overlap::Same,
        Some(rest) => Overlap::Around(rest),
    }
}

/// Whether `other` is certain to be `path`, or to be reached through it.
pub(super) fn is_prefix(path: &[Part], other: &[Part]) -> bool {
    path.len() <= other.len() && path.iter().zip(other).all(|(ours, &theirs)| ours.covers(theirs))
}
