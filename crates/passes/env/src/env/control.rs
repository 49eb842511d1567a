//! Continuations, static handlers, and the try and region stacks.
//!
//! Traps and regions nest within each other, so one stack holds both. The stack is persistent. An
//! [`Extent`] identifies one state of the stack by its top layer, and compares greater than the
//! extents that enclose it.

use midspan_base::{Id, define_id};
use midspan_flambda::{self as flambda, Cont};
use midspan_lambda::{Handler, Label};

use crate::{Cell, Depth, Env, Error, Point};

define_id! {
    /// A place that control can go to, with the mutables, traps and regions in scope there.
    pub struct Target;
    /// A stack of open traps and regions.
    pub struct Extent;
}

impl Extent {
    /// Nothing is open.
    pub const EMPTY: Self = Self(0);
}

/// An exception handler that is installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Catcher {
    /// Its continuation.
    pub handler: Cont,
    /// What is in scope there.
    pub target: Target,
}

/// What must be done, in this order, to leave a `try` or a region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Crossing {
    /// The trap to pop.
    pub trap: Option<Cont>,
    /// The region to end.
    pub region: Option<flambda::Var>,
}

/// How several paths come together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Meeting {
    /// The cells that are in scope and may differ between the paths, in order of declaration.
    pub cells: Vec<Cell>,
    /// The state where the paths meet, except for the values of `cells`.
    pub point: Point,
}

#[derive(Clone, Copy)]
pub(crate) struct Scope {
    extent: Extent,
    /// The first cell that is not in scope at the target.
    pub(crate) limit: Cell,
}

#[derive(Clone, Copy)]
pub(crate) struct StaticHandler {
    target: Target,
    depth: Depth,
    recursive: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Layer {
    parent: Extent,
    crossing: Crossing,
    innermost_catcher: Option<Catcher>,
    innermost_region: Option<flambda::Var>,
}

impl Layer {
    pub(crate) const BOTTOM: Self = Self {
        parent: Extent::EMPTY,
        crossing: Crossing { trap: None, region: None },
        innermost_catcher: None,
        innermost_region: None,
    };
}

/// Continuations.
impl Env<'_> {
    /// A target that sees the mutables, traps and regions of this moment.
    pub fn target(&mut self) -> Target {
        self.targets.alloc(Scope { extent: self.extent, limit: self.store.next_cell() })
    }

    /// The traps and regions that are open at a target.
    pub fn extent_at(&self, target: Target) -> Extent {
        self.targets[target].extent
    }

    /// Works out which cells the paths from `points` must pass when they join at `target`. The
    /// environment then resumes at the join, with the traps and regions of the first point.
    ///
    /// A mutable that was last assigned before the paths parted is not passed.
    pub fn meet(&mut self, target: Target, points: impl IntoIterator<Item = Point>) -> Meeting {
        let mut points = points.into_iter().peekable();
        self.extent = points.peek().map_or(self.extent, |first| first.extent);
        let versions = points.map(|point| point.version);
        let cells = self.store.diverging(versions, self.targets[target].limit);
        Meeting { cells, point: self.point() }
    }

    /// Leaves the innermost `try` or region, which must lie between here and `target`.
    pub fn step_towards(&mut self, target: Target) -> Result<Crossing, Error> {
        if self.extent > self.extent_at(target) { Ok(self.pop()) } else { Err(Error::ClosedRegion) }
    }
}

/// Static handlers.
impl Env<'_> {
    /// Brings the labels of a `catch` into scope for its body, and gives their targets.
    pub fn enter_catch(
        &mut self,
        handlers: &[Handler],
        recursive: bool,
    ) -> Result<Vec<Target>, Error> {
        let bind = |&Handler { label, .. }: &Handler| {
            let handler = StaticHandler { target: self.target(), depth: self.depth(), recursive };
            match self.labels[label].replace(handler) {
                None => Ok(handler.target),
                Some(_) => Err(Error::RedefinedLabel(self.unit[label].span)),
            }
        };
        handlers.iter().map(bind).collect()
    }

    /// Ends the body of a `catch`. Only recursive labels stay in scope.
    pub fn enter_handlers(&mut self, handlers: &[Handler]) {
        for handler in handlers {
            self.labels[handler.label].take_if(|bound| !bound.recursive);
        }
    }

    /// Ends a `catch`.
    pub fn leave_catch(&mut self, handlers: &[Handler]) {
        handlers.iter().for_each(|handler| self.labels[handler.label] = None);
    }

    /// Where an exit to `label` goes.
    pub fn exit_target(&self, label: Label) -> Result<Target, Error> {
        let handler = self.labels[label].filter(|handler| handler.depth == self.depth());
        handler.map(|handler| handler.target).ok_or(Error::UnboundLabel(self.unit[label].span))
    }
}

/// The try and region stacks.
impl Env<'_> {
    /// Enters the body of a `try`, and gives the target of what it raises.
    pub fn enter_try(&mut self, handler: Cont) -> Target {
        let target = self.target();
        self.push(Some(Catcher { handler, target }), None);
        target
    }

    /// Enters a region. If the body can raise, `closer` is the handler that ends the region and
    /// re-raises, and the result is that handler's target.
    pub fn enter_region(&mut self, token: flambda::Var, closer: Option<Cont>) -> Option<Target> {
        // The closer reads no mutable, so it needs only those that the next handler can see.
        let limit = self.catcher().map_or(Cell::new(0), |next| self.targets[next.target].limit);
        let scope = Scope { extent: self.extent, limit };
        let catcher = closer.map(|handler| Catcher { handler, target: self.targets.alloc(scope) });
        self.push(catcher, Some(token));
        catcher.map(|catcher| catcher.target)
    }

    /// Leaves the innermost region early, for an `exclave` or a call that closes its region.
    pub fn close_region(&mut self) -> Result<Crossing, Error> {
        if !self.stack_allocation {
            return Ok(Crossing::default());
        }
        self.layers[self.extent].crossing.region.map(|_| self.pop()).ok_or(Error::NoRegion)
    }

    /// Where an exception goes, unless it leaves the function.
    pub fn catcher(&self) -> Option<Catcher> {
        self.layers[self.extent].innermost_catcher
    }

    /// Whether regions are entered at all.
    pub fn stack_allocation(&self) -> bool {
        self.stack_allocation
    }

    /// The region for a local allocation: the innermost open region, or else the caller's.
    /// `declare` creates the variable for the caller's region when a function first needs it.
    /// `None` means the heap.
    pub fn current_region(
        &mut self,
        declare: impl FnOnce() -> flambda::Var,
    ) -> Option<flambda::Var> {
        let innermost = self.layers[self.extent].innermost_region;
        let region = || innermost.unwrap_or_else(|| *self.my_region.get_or_insert_with(declare));
        self.stack_allocation.then(region)
    }

    /// The caller's region, if the current function has needed it.
    pub fn my_region(&self) -> Option<flambda::Var> {
        self.my_region
    }

    fn push(&mut self, catcher: Option<Catcher>, region: Option<flambda::Var>) {
        let below = self.layers[self.extent];
        self.extent = self.layers.alloc(Layer {
            parent: self.extent,
            crossing: Crossing { trap: catcher.map(|catcher| catcher.handler), region },
            innermost_catcher: catcher.or(below.innermost_catcher),
            innermost_region: region.or(below.innermost_region),
        });
    }

    fn pop(&mut self) -> Crossing {
        let Layer { parent, crossing, .. } = self.layers[self.extent];
        self.extent = parent;
        crossing
    }
}
