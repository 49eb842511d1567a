//! The environment's state, and the operations that replace it as a whole: resuming at a point, and
//! entering or leaving a function.

mod control;
mod variables;

use midspan_base::{Arena, Id, IdMap, define_id};
use midspan_flambda::{self as flambda, NameId};
use midspan_lambda::{Label, Unit, Var};

pub use self::control::{Catcher, Crossing, Extent, Meeting, Target};
use self::control::{Layer, Scope, StaticHandler};
pub use self::variables::Meaning;
use self::variables::{Binding, CellInfo};
use crate::Cell;
use crate::store::{Store, Version};

define_id! {
    /// How many functions enclose a function. The unit's initialiser has depth 0.
    pub struct Depth;
}

/// The values of all mutables and the stack of traps and regions, as they were at some moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    pub(crate) version: Version,
    pub(crate) extent: Extent,
}

impl Point {
    /// The traps and regions that are open here.
    pub fn extent(self) -> Extent {
        self.extent
    }
}

/// The environment of one unit.
///
/// ```
/// use midspan_base::Layout;
/// use midspan_env::{Env, Value};
/// use midspan_flambda::Simple;
/// use midspan_lambda::Builder;
///
/// let b = Builder::new();
/// let (x, y) = (b.mutable("x", Layout::INT), b.mutable("y", Layout::INT));
/// let unit = b.finish("main", b.let_in(x, b.int(0), b.let_in(y, b.int(0), b.int(0))))?;
///
/// let mut env = Env::new(&unit, true);
/// env.bind(x, Value::UNIT)?;
/// env.bind(y, Value::UNIT)?;
/// let join = env.target();
/// let untouched = env.point();
/// env.assign(x, &Value::Word(Simple::int(1)))?;
/// let assigned = env.point();
/// // Where the two paths meet, `x` must be passed and `y` need not be.
/// assert_eq!(env.meet(join, [untouched, assigned]).cells, env.cells(&[x])?);
/// # Ok::<(), midspan_base::Diagnostic>(())
/// ```
pub struct Env<'unit> {
    pub(crate) unit: &'unit Unit,
    pub(crate) stack_allocation: bool,
    pub(crate) bindings: IdMap<Var, Option<Binding>>,
    pub(crate) names: IdMap<Var, Option<NameId>>,
    pub(crate) store: Store,
    pub(crate) cells: Arena<Cell, CellInfo>,
    pub(crate) targets: Arena<Target, Scope>,
    pub(crate) labels: IdMap<Label, Option<StaticHandler>>,
    pub(crate) layers: Arena<Extent, Layer>,
    pub(crate) extent: Extent,
    pub(crate) my_region: Option<flambda::Var>,
    enclosing: Vec<Suspended>,
}

/// A function whose conversion is suspended while a nested function is converted.
struct Suspended {
    point: Point,
    my_region: Option<flambda::Var>,
}

impl<'unit> Env<'unit> {
    /// The environment at the start of `unit`. Without `stack_allocation`, regions are ignored.
    pub fn new(unit: &'unit Unit, stack_allocation: bool) -> Self {
        let mut layers = Arena::new();
        let extent = layers.alloc(Layer::BOTTOM);
        Self {
            unit,
            stack_allocation,
            bindings: IdMap::filled(unit.var_count(), None),
            names: IdMap::filled(unit.var_count(), None),
            store: Store::new(),
            cells: Arena::new(),
            targets: Arena::new(),
            labels: IdMap::filled(unit.label_count(), None),
            layers,
            extent,
            my_region: None,
            enclosing: Vec::new(),
        }
    }

    /// The current state.
    pub fn point(&self) -> Point {
        Point { version: self.store.version(), extent: self.extent }
    }

    /// Goes back, or forward, to a state of the current function.
    pub fn resume(&mut self, point: Point) {
        self.store.restore(point.version);
        self.extent = point.extent;
    }

    /// Compacts the undo log once `target` has been reached, so that enclosing branches do not undo
    /// and replay every assignment again. No value in scope changes.
    ///
    /// It looks at the assignments made since this path parted from the path through `abandoned`.
    /// It keeps only the last assignment to each cell, and drops those to mutables that are out of
    /// scope at `target`.
    pub fn settle(&mut self, target: Target, abandoned: Point) {
        self.store.shorten(abandoned.version, self.targets[target].limit);
    }

    /// The depth of the current function.
    pub fn depth(&self) -> Depth {
        Depth::new(self.enclosing.len())
    }

    /// Starts an inner function, which has no trap, region, label or mutable.
    pub fn enter_function(&mut self) {
        self.enclosing.push(Suspended { point: self.point(), my_region: self.my_region.take() });
        self.extent = Extent::EMPTY;
    }

    /// Goes back to where the enclosing function was left, if there is one.
    pub fn leave_function(&mut self) {
        if let Some(Suspended { point, my_region }) = self.enclosing.pop() {
            self.resume(point);
            self.my_region = my_region;
        }
    }
}
