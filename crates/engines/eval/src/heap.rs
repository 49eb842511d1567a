//! The objects of a run, and the regions that they live in.
//!
//! When a region closes, its objects stay in memory for as long as anything points to them, so that
//! a later use can be reported. No object may point to an object with a shorter lifetime. Objects
//! are identified by index and freed by mark and sweep, so cycles and long lists need no special
//! care.

use std::fmt;
use std::ops::{Index, IndexMut};

use midspan_base::{Boxed, Hint, Id, Layout, Literal, Shape};
use midspan_host::{Block, FaultKind, Limit, RawMemory, View};
use rustc_hash::FxHashSet;

use crate::value::{Object, Progress, Ref, Region, Sort, Value};

/// How much memory the evaluator may use under a limit of `bytes`. Data is larger here than in an
/// engine, but the default heap and stack limits together must still fit a small machine.
pub(crate) fn allowance(bytes: usize) -> usize {
    bytes.saturating_add(bytes / 2)
}

/// The fibers of the continuations that have not been used.
pub(crate) trait Suspended {
    fn add_roots(&mut self, continuation: Ref, roots: &mut Vec<Value>);

    /// Drops those of the continuations that are not `live`, and gives their bytes.
    fn retain(&mut self, live: impl Fn(Ref) -> bool) -> usize;
}

pub(crate) struct Heap {
    objects: Vec<Option<Object>>,
    free: Vec<Ref>,
    statics: Vec<Ref>,
    /// The open regions of the fiber that runs, the innermost last.
    pub(crate) regions: Vec<Region>,
    /// Those of every fiber.
    open: FxHashSet<Region>,
    regions_opened: u64,
    /// The memory of the objects, and of the fibers in continuations.
    pub(crate) bytes: usize,
    collect_at: usize,
    limit: usize,
    pub(crate) raw_memory: Option<RawMemory>,
}

/// Allocation and collection.
impl Heap {
    pub(crate) fn new(limit: usize, raw_memory: Option<RawMemory>) -> Self {
        Self {
            raw_memory,
            objects: Vec::new(),
            free: Vec::new(),
            statics: Vec::new(),
            regions: Vec::new(),
            open: FxHashSet::default(),
            regions_opened: 0,
            bytes: 0,
            collect_at: 0,
            limit,
        }
    }

    /// Adds an object, after checking that its fields live at least as long as it does.
    pub(crate) fn allocate(&mut self, object: Object) -> Result<Value, FaultKind> {
        object.fields.iter().try_for_each(|&field| self.may_hold(object.region, field))?;
        Ok(Value::Object(self.add(object)))
    }

    /// Adds an object without checking its fields.
    pub(crate) fn add(&mut self, object: Object) -> Ref {
        self.bytes += object.bytes();
        let id = self.free.pop().unwrap_or_else(|| {
            self.objects.push(None);
            Ref::new(self.objects.len() - 1)
        });
        self.objects[id.index()] = Some(object);
        id
    }

    /// Adds an object that is never freed.
    pub(crate) fn add_static(&mut self, object: Object) -> Ref {
        let id = self.add(object);
        self.statics.push(id);
        id
    }

    pub(crate) fn product(&mut self, components: impl Into<Box<[Value]>>) -> Value {
        Value::Product(self.add(Object::new(Sort::Words, components)))
    }

    /// The elements of a new array whose length the program chose.
    pub(crate) fn repeat<T: Clone>(&self, element: T, length: i64) -> Result<Box<[T]>, FaultKind> {
        let length = usize::try_from(length).map_err(|_| FaultKind::NegativeLength(length))?;
        if length.saturating_mul(size_of::<T>()) > allowance(self.limit) {
            return Err(FaultKind::Limit(Limit::Heap(self.limit)));
        }
        let mut elements = Vec::new();
        elements.try_reserve_exact(length).map_err(|_| FaultKind::OutOfMemory)?;
        elements.resize(length, element);
        Ok(elements.into())
    }

    pub(crate) fn is_full(&self) -> bool {
        self.bytes > self.collect_at
    }

    /// Frees what neither `roots` nor static data reach, and checks the rest against the limit.
    pub(crate) fn collect(
        &mut self,
        roots: impl Iterator<Item = Value>,
        suspended: &mut impl Suspended,
    ) -> Result<(), FaultKind> {
        let mut reached = vec![false; self.objects.len()];
        let (mut pending, mut work) = (Vec::new(), 0);
        for root in roots.chain(self.statics.iter().copied().map(Value::Object)) {
            work += size_of::<Value>();
            pending.push(root);
            while let Some(value) = pending.pop() {
                let (Value::Object(id) | Value::Product(id)) = value else { continue };
                if !std::mem::replace(&mut reached[id.index()], true) {
                    if let Sort::Continuation { is_used: false } = self[id].sort {
                        suspended.add_roots(id, &mut pending);
                    }
                    pending.extend(
                        self[id].fields.iter().filter(|it| !matches!(it, Value::Number(_))),
                    );
                }
            }
        }
        self.bytes -= suspended.retain(|id| reached[id.index()]);
        for (index, place) in self.objects.iter_mut().enumerate() {
            if let Some(garbage) = place.take_if(|_| !reached[index]) {
                self.bytes -= garbage.bytes();
                self.free.push(Ref::new(index));
            }
        }
        // Each collection is paid for by as much allocation as it took work.
        let allowed = allowance(self.limit);
        let pause = (self.bytes + work + size_of_val(&*self.objects)).max(1 << 20);
        self.collect_at = (self.bytes + pause).min(allowed.saturating_add(allowed / 8));
        if self.bytes > allowed { Err(FaultKind::Limit(Limit::Heap(self.limit))) } else { Ok(()) }
    }
}

/// Regions.
impl Heap {
    pub(crate) fn open_region(&mut self) {
        self.regions_opened += 1;
        self.regions.push(Region(self.regions_opened));
        self.open.insert(Region(self.regions_opened));
    }

    pub(crate) fn close_region(&mut self) {
        self.regions.pop().into_iter().for_each(|region| _ = self.open.remove(&region));
    }

    pub(crate) fn close_all_regions(&mut self) {
        self.regions.drain(..).for_each(|region| _ = self.open.remove(&region));
    }

    /// The region for an allocation. A local object that is allocated when no region is open lives
    /// for ever.
    pub(crate) fn region(&self, is_local: bool) -> Region {
        self.regions.last().copied().filter(|_| is_local).unwrap_or(Region::HEAP)
    }

    /// The region whose closing ends the life of `value`. It is a fault if that region has closed.
    pub(crate) fn lifetime(&self, value: Value) -> Result<Region, FaultKind> {
        match value {
            Value::Number(_) => Ok(Region::HEAP),
            Value::Product(id) => self.shortest_lifetime(&self[id].fields),
            Value::Object(id) => Some(self[id].region)
                .filter(|it| *it == Region::HEAP || self.open.contains(it))
                .ok_or(FaultKind::ClosedRegion),
        }
    }

    pub(crate) fn shortest_lifetime(&self, values: &[Value]) -> Result<Region, FaultKind> {
        values.iter().try_fold(Region::HEAP, |inner, &value| Ok(inner.max(self.lifetime(value)?)))
    }

    fn may_hold(&self, holder: Region, value: Value) -> Result<(), FaultKind> {
        if self.lifetime(value)? <= holder { Ok(()) } else { Err(FaultKind::EscapingLocal) }
    }

    /// Sets a field of an object, after checking that `value` lives at least as long as the object.
    pub(crate) fn store(&mut self, id: Ref, index: usize, value: Value) -> Result<(), FaultKind> {
        self.may_hold(self[id].region, value)?;
        self[id].fields[index] = value;
        Ok(())
    }
}

/// Looking at values.
impl Heap {
    /// The shape of a value that the program uses.
    pub(crate) fn shape(&self, value: Value) -> Result<Shape, FaultKind> {
        self.lifetime(value).map(|_| self.shape_at_birth(value))
    }

    fn shape_at_birth(&self, value: Value) -> Shape {
        match value {
            Value::Number(_) => Shape::Int,
            Value::Object(id) | Value::Product(id) => self[id].shape(),
        }
    }

    /// Whether `if` takes its first branch.
    pub(crate) fn truth(&self, value: Value) -> Result<bool, FaultKind> {
        self.lifetime(value).map(|_| value != Value::UNIT)
    }

    /// The number in a tagged int or an unboxed word.
    pub(crate) fn number(&self, value: Value) -> Result<Literal, FaultKind> {
        match value {
            Value::Number(number) => Ok(number),
            _ => Err(FaultKind::WrongShape { expected: Shape::Int, found: self.shape(value)? }),
        }
    }

    pub(crate) fn int(&self, value: Value) -> Result<i64, FaultKind> {
        self.number(value).map(Literal::bits)
    }

    pub(crate) fn object(&self, value: Value, expected: Shape) -> Result<Ref, FaultKind> {
        match (value, self.shape(value)?) {
            (Value::Object(id), found) if found == expected => Ok(id),
            (_, found) => Err(FaultKind::WrongShape { expected, found }),
        }
    }

    /// The layout of a value, without hints.
    pub(crate) fn layout(&self, value: Value) -> Layout {
        match value {
            Value::Product(id) => {
                Layout::product(self[id].fields.iter().map(|&it| self.layout(it)))
            }
            _ => value.kind().and_then(Layout::of_kind).unwrap_or_default(),
        }
    }

    pub(crate) fn check_hint(&self, value: Value, hint: Hint) -> Result<(), FaultKind> {
        let Some(promised) = hint.shape() else { return Ok(()) };
        let found = self.shape_at_birth(value);
        if found == promised { Ok(()) } else { Err(FaultKind::WrongHint { promised, found }) }
    }

    /// Checks the hints of a layout that `value` agrees with.
    pub(crate) fn check_hints(&self, value: Value, layout: &Layout) -> Result<(), FaultKind> {
        match (value, layout) {
            (_, &Layout::Value(hint)) => self.check_hint(value, hint),
            (Value::Product(id), Layout::Product(layouts)) => (self[id].fields.iter())
                .zip(layouts.iter())
                .try_for_each(|(&component, layout)| self.check_hints(component, layout)),
            _ => Ok(()),
        }
    }

    pub(crate) fn view(&self, value: Value) -> View<'_, Value> {
        let object = match value {
            Value::Number(number) => return View::Int(number.bits()),
            Value::Object(id) | Value::Product(id) => &self[id],
        };
        match object.sort {
            Sort::Block(tag) => View::Block(Block { tag, fields: &object.fields }),
            Sort::Bytes(ref bytes) => View::Bytes(bytes),
            Sort::Floats(ref floats) => View::Floats(floats),
            Sort::Boxed(Boxed::I32, bits) => View::I32(bits as i32),
            Sort::Boxed(Boxed::Size, bits) => View::Size(bits),
            Sort::Boxed(Boxed::F64, bits) => View::F64(f64::from_bits(bits as u64)),
            Sort::Boxed(_, bits) => View::I64(bits),
            Sort::Closure(_) | Sort::Partial(_) => View::Closure,
            Sort::Thunk(progress) => {
                View::Thunk((progress == Progress::Returned).then(|| object.fields[0]))
            }
            Sort::Words => View::Object,
            Sort::Continuation { .. } => View::Continuation,
        }
    }

    pub(crate) fn show(&self, value: Value) -> String {
        fmt::from_fn(|f| self.view(value).show(f, &|inner| self.view(inner))).to_string()
    }
}

impl Index<Ref> for Heap {
    type Output = Object;

    fn index(&self, id: Ref) -> &Object {
        self.objects[id.index()].as_ref().expect("what can be reached is not freed")
    }
}

impl IndexMut<Ref> for Heap {
    fn index_mut(&mut self, id: Ref) -> &mut Object {
        self.objects[id.index()].as_mut().expect("what can be reached is not freed")
    }
}
