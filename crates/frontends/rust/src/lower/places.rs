//! Places.
//!
//! A closure captures only the parts of a variable that it uses. So inside a closure a place is
//! built lazily, and becomes a place of the IR only once its path has reached a capture.

use std::iter::successors;
use std::rc::Rc;

use midspan::borrows::{Borrow, Integer, Operand, Place, Rvalue, Statement, Type};
use midspan::lambda::Mutability;
use midspan::{Span, descend};

use super::scopes::borrow_of;
use super::values::is_pure;
use super::{Lowering, data};
use crate::ids::{ClosureId, VarId};
use crate::tree::{Expr, Kind, Pattern, Shape, Step};
use crate::types::Calling;
use crate::{Result, unsupported};

pub(super) const USIZE: Type = Type::Int(Integer::Usize);

/// A part of an outer variable, and where the closure has it.
pub(super) struct Captured {
    path: Vec<Step>,
    place: Place,
}

/// A part of an outer variable that a closure matches against a pattern, without capturing it whole.
#[derive(Clone)]
pub(super) struct Matched {
    var: VarId,
    path: Vec<Step>,
    span: Span,
}

/// A place that is being built.
#[derive(Clone)]
pub(super) struct Spot {
    state: State,
    /// The last reference or box on the way to it. Only code that is checked keeps these.
    pub(super) pointer: Option<Rc<Pointer>>,
    /// Whether it has an index, whose bounds are checked when it is used.
    is_indexed: bool,
}

#[derive(Clone)]
enum State {
    Found(Place),
    /// A part of a variable from outside the closure, which is not within any capture.
    Outside(VarId, Vec<Step>),
    /// A part of such a place, which no capture can be.
    Uncaptured,
}

/// A reference or a box that a place is reached through.
pub(super) struct Pointer {
    pub(super) place: Place,
    before: Option<Rc<Pointer>>,
}

impl Spot {
    pub(super) fn of(place: Place) -> Self {
        Self { state: State::Found(place), pointer: None, is_indexed: false }
    }

    /// The place, for a use at `span`.
    pub(super) fn place(&self, span: Span) -> Result<Place> {
        match &self.state {
            State::Found(place) => Ok(place.clone().at(span)),
            _ => unsupported("a use of a place that its closure does not capture", span),
        }
    }

    /// The references and boxes on the way to it, the last one first.
    pub(super) fn pointers(&self) -> impl Iterator<Item = &Rc<Pointer>> {
        successors(self.pointer.as_ref(), |pointer| pointer.before.as_ref())
    }

    /// The part that `project` leads to.
    pub(super) fn part(mut self, project: impl FnOnce(Place) -> Place) -> Self {
        self.state = match self.state {
            State::Found(place) => State::Found(project(place)),
            _ => State::Uncaptured,
        };
        self
    }
}

/// Whether `expr` is a place that takes no statement to find.
pub(super) fn is_direct(mut expr: &Expr) -> bool {
    while let Kind::Field(base, _) | Kind::Deref(base) = &*expr.kind {
        expr = base;
    }
    matches!(*expr.kind, Kind::Var(_))
}

impl Lowering<'_, '_, '_> {
    /// Records where the closure `id`, which is passed in `receiver`, has each capture.
    pub(super) fn find_captures(&mut self, id: ClosureId, receiver: Place) {
        let closure = data::closure(self.items, id);
        let own = match closure.calling {
            Calling::FnOnce => receiver,
            Calling::Fn | Calling::FnMut => self.out.deref(receiver),
        };
        for (capture, index) in closure.captures.iter().zip(0..) {
            let field = self.out.field(own.clone(), 0, index);
            let place = if capture.by.is_some() { self.out.deref(field) } else { field };
            let captured = Captured { path: capture.path.clone(), place };
            self.captured.entry(capture.var).or_default().push(captured);
        }
    }

    /// The fields of the closure `id`, as it is made.
    pub(super) fn captures(&mut self, id: ClosureId) -> Result<Vec<Operand>> {
        let mut operands = Vec::new();
        for capture in &data::closure(self.items, id).captures {
            let spot = self.follow(capture.var, &capture.path);
            let (place, span) = (spot.place(capture.span)?, capture.span);
            operands.push(match capture.by {
                Some(by) => Operand::Move(self.borrow(borrow_of(by), place, span)),
                None => self.read(place, &capture.ty, span)?,
            });
        }
        Ok(operands)
    }

    /// Requires a value in each place that a closure matches, as rustc does where it is made.
    pub(super) fn require_matched(&mut self, all: &[Matched]) {
        for matched in all {
            match self.follow(matched.var, &matched.path).place(matched.span) {
                Ok(place) => drop(self.borrow(Borrow::Shallow, place, matched.span)),
                Err(_) => self.matched.push(matched.clone()),
            }
        }
    }

    fn follow(&mut self, var: VarId, path: &[Step]) -> Spot {
        path.iter().fold(self.variable(var), |spot, &step| self.step(spot, 0, step))
    }

    fn variable(&self, var: VarId) -> Spot {
        match self.vars.get(&var) {
            Some(place) => Spot::of(place.clone()),
            None => Spot { state: self.outside(var, Vec::new()), pointer: None, is_indexed: false },
        }
    }

    fn outside(&self, var: VarId, path: Vec<Step>) -> State {
        let found = self.captured.get(&var).and_then(|all| all.iter().find(|it| it.path == path));
        found.map_or(State::Outside(var, path), |it| State::Found(it.place.clone()))
    }

    /// A field of `variant` of `spot`, or its target.
    pub(super) fn step(&mut self, mut spot: Spot, variant: u32, step: Step) -> Spot {
        spot.state = match (spot.state, step) {
            (State::Found(place), Step::Field(index)) => {
                State::Found(self.out.field(place, variant, index))
            }
            (State::Found(place), Step::Deref) => {
                if self.is_checked() {
                    let pointer = Pointer { place: place.clone(), before: spot.pointer.take() };
                    spot.pointer = Some(pointer.into());
                }
                State::Found(self.out.deref(place))
            }
            (State::Outside(var, mut path), _) => {
                path.push(step);
                self.outside(var, path)
            }
            (State::Uncaptured, _) => State::Uncaptured,
        };
        spot
    }

    /// The place that `expr` denotes, or else a temporary that holds its value.
    pub(super) fn place(&mut self, expr: &Expr) -> Result<Place> {
        self.spot(expr)?.place(expr.span)
    }

    /// The place that `patterns` are matched against. It is evaluated even if nothing is read.
    pub(super) fn subject<'p>(
        &mut self,
        expr: &Expr,
        patterns: impl IntoIterator<Item = &'p Pattern>,
    ) -> Result<Spot> {
        let parts = patterns.into_iter().flat_map(Pattern::walk);
        let mut modes = parts
            .filter_map(|it| match it.shape {
                Shape::Bind(_, by, _) => Some(by),
                _ => None,
            })
            .peekable();
        let is_shared = modes.peek().is_some() && modes.all(|by| by == Some(Mutability::Immutable));
        let spot = self.locate(expr, is_shared.then_some(Borrow::Shared))?;
        self.mention(&spot, expr.span);
        if let State::Outside(var, path) = &spot.state {
            self.matched.push(Matched { var: *var, path: path.clone(), span: expr.span });
        }
        Ok(spot)
    }

    /// Checks the indices in `spot`, and keeps the borrows in its local alive until here.
    pub(super) fn mention(&mut self, spot: &Spot, span: Span) {
        if let State::Found(place) = &spot.state
            && (spot.is_indexed || self.is_checked())
        {
            self.out.push(Statement::Mention(place.clone().at(span)), span);
        }
    }

    /// Like [`place`](Self::place), for a place of which only parts may be needed.
    pub(super) fn spot(&mut self, expr: &Expr) -> Result<Spot> {
        self.locate(expr, None)
    }

    /// The place of `expr`, for a `borrow` that may promote the value that the place is a part of.
    pub(super) fn locate(&mut self, expr: &Expr, borrow: Option<Borrow>) -> Result<Spot> {
        descend(|| match &*expr.kind {
            Kind::Var(var) => Ok(self.variable(*var)),
            Kind::Field(base, index) => {
                self.locate(base, borrow).map(|base| self.step(base, 0, Step::Field(*index)))
            }
            Kind::Deref(base) => self.spot(base).map(|base| self.step(base, 0, Step::Deref)),
            Kind::Index(base, index) => {
                let base = self.locate(base, borrow)?;
                self.element(base, index, expr.span)
            }
            Kind::Range(base, start, end) => {
                let base = self.locate(base, borrow)?;
                self.slice(base, start.as_ref(), end.as_ref(), expr.span)
            }
            _ if let Some(borrow) = borrow.filter(|&it| self.is_promoted(it, expr)) => {
                self.promote(borrow, expr).map(Spot::of)
            }
            kind => {
                let block = if let Kind::Extended(_) = kind { self.keeper } else { self.home };
                let ty = self.ty(&expr.ty, expr.span)?;
                let place = self.out.local(block, ty, expr.span);
                self.store(expr, place.clone())?;
                Ok(Spot::of(place))
            }
        })
    }

    fn element(&mut self, spot: Spot, index: &Expr, span: Span) -> Result<Spot> {
        let mut pins = Vec::new();
        if spot.is_indexed && !is_pure(index) {
            // The earlier index is checked first, and the later one must not undo that check.
            self.mention(&spot, span);
            pins.extend(spot.pointers().filter(|it| points_to_slice(it.place.ty())).cloned());
        }
        let pins = self.pin(pins.iter().map(|pointer| pointer.place.clone().at(span)), span);
        let index = self.subscript(index)?;
        if self.is_checked() {
            self.check_bounds(spot.place(span)?, span);
        }
        self.unpin(pins, span);
        Ok(Spot { is_indexed: true, ..spot.part(|place| self.out.index(place, &index)) })
    }

    /// Uses `elements` as rustc's bounds check does. An array must be whole, but is not read.
    fn check_bounds(&mut self, elements: Place, span: Span) {
        match elements.ty() {
            Type::Array(..) => self.borrow(Borrow::Shallow, elements, span),
            _ => self.hold(USIZE, Rvalue::Length(elements), span),
        };
    }

    fn slice(
        &mut self,
        spot: Spot,
        start: Option<&Expr>,
        end: Option<&Expr>,
        span: Span,
    ) -> Result<Spot> {
        if spot.is_indexed && !start.iter().chain(&end).all(|it| is_pure(it)) {
            self.mention(&spot, span);
        }
        let start = match start {
            Some(start) => self.subscript(start)?,
            None => self.hold(USIZE, Rvalue::Use(Operand::Constant(0, USIZE)), span),
        };
        let end = match end {
            Some(end) => self.subscript(end)?,
            None => self.hold(USIZE, Rvalue::Length(spot.place(span)?), span),
        };
        Ok(Spot { is_indexed: true, ..spot.part(|place| self.out.range(place, &start, &end)) })
    }

    /// A local that holds the value of `index`, and that nothing else changes.
    fn subscript(&mut self, index: &Expr) -> Result<Place> {
        if let Kind::Var(var) = *index.kind
            && self.is_steady(index)
            && let Some(place) = self.vars.get(&var)
        {
            return Ok(place.clone());
        }
        let place = self.temporary(USIZE, index.span);
        self.store(index, place.clone())?;
        Ok(place)
    }

    /// Whether `expr` may as well be read later, as a part of an immutable variable may. The
    /// checker must see it read in its turn.
    pub(super) fn is_steady(&self, mut expr: &Expr) -> bool {
        while let Kind::Field(base, _) = &*expr.kind {
            expr = base;
        }
        let is_fixed = |var| self.tree.vars[var].mutability == Mutability::Immutable;
        !self.is_checked() && matches!(*expr.kind, Kind::Var(var) if is_fixed(var))
    }

    /// Keeps what has been tested of `places` from changing, until they are [unpinned](Self::unpin).
    pub(super) fn pin(&mut self, places: impl Iterator<Item = Place>, span: Span) -> Vec<Place> {
        places.map(|place| self.borrow(Borrow::Shallow, place, span)).collect()
    }

    pub(super) fn unpin(&mut self, pins: Vec<Place>, span: Span) {
        pins.into_iter().for_each(|pin| self.out.push(Statement::Mention(pin), span));
    }
}

fn points_to_slice(ty: &Type) -> bool {
    matches!(ty, Type::Ref(.., target) | Type::Box(target) if matches!(**target, Type::Slice(_)))
}
