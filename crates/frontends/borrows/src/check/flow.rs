//! A function as the checker sees it: points in program order, each with at most one access to a
//! place. Only code that can be reached has points.

use std::ops::Range;

use midspan_base::{IdMap, Span};

use super::graph::Point;
use super::path::Path;
use super::relate::Region;
use crate::ir::Projection;
use crate::{Borrow, Label, Local};

/// What an access does to its place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Copy,
    Move,
    Assign,
    Borrow(Borrow),
    /// Makes the two-phase borrow at this point mutable.
    Activate(Point),
    /// Reads a variant or a scalar.
    Test,
    /// Reads a length.
    Measure,
    Mention,
    /// Hands the result to the caller.
    Return,
}

impl Action {
    /// Whether it conflicts with a shared loan.
    pub(super) fn writes(self) -> bool {
        matches!(
            self,
            Self::Move | Self::Assign | Self::Borrow(Borrow::Mutable) | Self::Activate(_)
        )
    }
}

#[derive(Clone)]
pub(super) struct Access<'p> {
    pub(super) action: Action,
    pub(super) local: Local,
    pub(super) path: Path,
    /// The path as the program has it, for messages.
    pub(super) written: &'p [Projection],
    pub(super) span: Span,
    /// The outermost loop that can repeat this access while the local lives.
    pub(super) repeated_by: Option<Label>,
}

impl Access<'_> {
    /// Whether it replaces the whole local.
    pub(super) fn defines(&self) -> bool {
        self.action == Action::Assign && self.path.is_empty()
    }
}

/// A borrow that restricts the use of its place. One through a shared reference does not.
pub(super) struct Loan {
    /// The access that borrows.
    pub(super) point: Point,
    pub(super) borrow: Borrow,
    pub(super) region: Region,
    /// Where a two-phase borrow becomes mutable.
    pub(super) activation: Option<Point>,
}

/// The block in which a local exists.
#[derive(Clone)]
pub(super) struct Scope {
    pub(super) block: Label,
    /// How many loops are around it.
    pub(super) loops: usize,
}

pub(super) struct Flow<'p> {
    /// The access at each point.
    pub(super) points: Vec<Option<Access<'p>>>,
    pub(super) edges: Vec<(Point, Point)>,
    /// The points of each block. A loop's head is the point before those of its block.
    pub(super) blocks: IdMap<Label, Range<Point>>,
    pub(super) scopes: IdMap<Local, Scope>,
    pub(super) loans: Vec<Loan>,
    /// Where regions are live because a value that no local holds yet has them in its type.
    pub(super) in_flight: Vec<(Region, Range<Point>)>,
}

impl<'p> Flow<'p> {
    /// The access at a point that has one.
    pub(super) fn access(&self, point: Point) -> &Access<'p> {
        self.points[point].as_ref().expect("only points with an access are looked up")
    }

    pub(super) fn accesses(&self) -> impl Iterator<Item = (Point, &Access<'p>)> {
        self.points.iter().enumerate().filter_map(|(point, it)| Some((point, it.as_ref()?)))
    }

    pub(super) fn scope(&self, local: Local) -> Range<Point> {
        self.blocks[self.scopes[local].block].clone()
    }

    /// The points of the loop that repeats the access at `point`, if there is one.
    pub(super) fn round(&self, point: Point) -> Option<Range<Point>> {
        let body = &self.blocks[self.access(point).repeated_by?];
        Some(body.start - 1..body.end)
    }

    /// A range with every point that can follow the access at `point` while its local lives.
    pub(super) fn future(&self, point: Point) -> Range<Point> {
        let start = self.round(point).map_or(point + 1, |round| round.start);
        start..self.scope(self.access(point).local).end
    }
}
