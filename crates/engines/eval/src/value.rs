//! The values of both evaluators. An object remembers enough to tell when it is misused.

use midspan_base::{Boxed, Kind, Literal, Mutability, Shape, Tag, define_id};

define_id! {
    /// An object of the heap.
    pub(crate) struct Ref;
}

/// What an expression gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    /// A tagged int or an unboxed number.
    Number(Literal),
    Object(Ref),
    /// An unboxed product. Its components are kept in the heap, where a program cannot see it.
    Product(Ref),
}

impl Value {
    pub(crate) const UNIT: Self = Self::int(0);

    pub(crate) const fn int(number: i64) -> Self {
        Self::Number(Literal::Int(number))
    }

    /// The kind of its word, unless it is a product.
    pub(crate) fn kind(self) -> Option<Kind> {
        match self {
            Self::Number(number) => Some(number.kind()),
            Self::Object(_) => Some(Kind::Value),
            Self::Product(_) => None,
        }
    }
}

/// A function: a linked unit or program, and an index that the IR gives a meaning to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CodeRef {
    pub(crate) linked: u32,
    pub(crate) index: u32,
}

/// Regions are numbered in the order that they open. So of two open regions of a fiber, the one with the
/// smaller number lives longer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Region(pub(crate) u64);

impl Region {
    /// The heap, which never closes.
    pub(crate) const HEAP: Self = Self(0);
}

pub(crate) struct Object {
    pub(crate) sort: Sort,
    pub(crate) fields: Box<[Value]>,
    pub(crate) region: Region,
    pub(crate) mutability: Mutability,
    /// Whether `letrec` has yet to fill this block.
    pub(crate) unfinished: bool,
    /// For a mutable block or float array, what has happened to each element.
    pub(crate) history: Box<[History]>,
}

/// What an object is, and so what its fields mean.
pub(crate) enum Sort {
    Block(Tag),
    Bytes(Box<[u8]>),
    Floats(Box<[f64]>),
    Boxed(Boxed, i64),
    /// The fields are what it captured.
    Closure(CodeRef),
    /// The fields are a closure of this code, and its first arguments.
    Partial(CodeRef),
    /// A thunk. Its one field is its closure at first, and later its value or its exception.
    Thunk(Progress),
    /// A continuation. Until it is used, the machine has its fibers.
    Continuation {
        is_used: bool,
    },
    /// Not a value that a program can see: the components of a product, or the contents of a cell.
    Words,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    Pending,
    Running,
    Returned,
    Raised,
}

/// An element may be loaded as immutable or be changed, but not both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum History {
    Untouched,
    ReliedOn,
    Changed,
}

impl Object {
    /// An immutable object on the heap.
    pub(crate) fn new(sort: Sort, fields: impl Into<Box<[Value]>>) -> Self {
        Self {
            sort,
            fields: fields.into(),
            region: Region::HEAP,
            mutability: Mutability::Immutable,
            unfinished: false,
            history: Box::default(),
        }
    }

    pub(crate) fn in_region(self, region: Region) -> Self {
        Self { region, ..self }
    }

    pub(crate) fn with_mutability(self, mutability: Mutability) -> Self {
        let is_tracked = mutability == Mutability::Mutable && self.shape() != Shape::Bytes;
        let history = vec![History::Untouched; if is_tracked { self.len() } else { 0 }].into();
        Self { mutability, history, ..self }
    }

    pub(crate) fn shape(&self) -> Shape {
        match self.sort {
            Sort::Block(_) | Sort::Words => Shape::Block,
            Sort::Bytes(_) => Shape::Bytes,
            Sort::Floats(_) => Shape::Floats,
            Sort::Boxed(boxed, _) => boxed.shape(),
            Sort::Closure(_) | Sort::Partial(_) => Shape::Closure,
            Sort::Thunk(_) => Shape::Thunk,
            Sort::Continuation { .. } => Shape::Object,
        }
    }

    /// The number of its bytes, floats or fields.
    pub(crate) fn len(&self) -> usize {
        match &self.sort {
            Sort::Bytes(bytes) => bytes.len(),
            Sort::Floats(floats) => floats.len(),
            _ => self.fields.len(),
        }
    }

    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> usize {
        const ALLOCATOR: usize = 16;
        let contents = match &self.sort {
            Sort::Bytes(bytes) => bytes.len(),
            Sort::Floats(floats) => size_of_val(&**floats),
            _ => size_of_val(&*self.fields),
        };
        size_of::<Self>() + ALLOCATOR + contents + self.history.len()
    }
}
