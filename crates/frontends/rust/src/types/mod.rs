//! Types, and what can be required of them.
//!
//! A type is a [`Head`] and its arguments. Lifetimes and constants are types too, so that one list
//! holds all the generic arguments of an item.

mod show;

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use midspan::borrows::Integer;
use midspan::descend;
use midspan::lambda::Mutability;
use rustc_hash::FxHasher;

use crate::ids::{AdtId, AssocId, ClosureId, FnId, OpaqueId, TraitId, Unknown};

/// The most parts that a type may have.
pub(crate) const MAX_SIZE: u32 = 2_000;

#[derive(Clone, Debug)]
pub(crate) struct Ty(Rc<Node>);

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) head: Head,
    pub(crate) args: Box<[Ty]>,
    /// How many parts it has.
    pub(crate) size: u32,
    holds: u8,
    hash: u64,
}

/// The outermost part of a type. Each variant's comment lists its arguments, if it has any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Head {
    Int(Integer),
    Bool,
    Char,
    Str,
    Never,
    /// The fields.
    Tuple,
    /// The generic arguments.
    Adt(AdtId),
    /// The target.
    Box,
    /// The lifetime and the target.
    Ref(Mutability),
    /// The element and the length.
    Array,
    /// The element.
    Slice,
    /// The parameters, and then the result.
    Pointer,
    /// The type of a function's name. The generic arguments.
    Function(FnId),
    /// The type of the name of a variant with unnamed fields. The type that it makes.
    Constructor(u32),
    /// A tuple of its parameters, its result, and a tuple of the generic arguments of the function
    /// that it is written in. Lowering may add further arguments.
    Closure(ClosureId),
    /// An associated type. The arguments of its trait.
    Projection(AssocId),
    /// The generic arguments of its function. Lifetimes that it does not capture are static.
    Opaque(OpaqueId),
    /// A type or a constant that is a parameter, by its index among the generics in scope.
    Param(u32),
    Const(i128),
    Region(Region),
    Unknown(Unknown),
    /// A type or a constant that the source leaves out, inside a body.
    Hole,
}

/// A lifetime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Region {
    /// Left for the borrow checker to infer.
    Erased,
    Static,
    /// By its index among the generics in scope.
    Param(u32),
    /// Chosen anew for each use of the nearest function pointer, closure or predicate around it.
    Bound(u32),
    /// One that lowering has numbered.
    Slot(u32),
}

/// A kind of part that a type can quickly be asked for.
#[derive(Clone, Copy)]
pub(crate) enum Holds {
    Param = 1,
    Unknown = 2,
    /// A projection or an opaque type.
    Alias = 4,
    Region = 8,
    /// A lifetime that is not erased.
    Named = 16,
    Bound = 32,
    Hole = 64,
    Closure = 128,
}

impl Head {
    fn holds(self) -> u8 {
        let named = Holds::Region as u8 | Holds::Named as u8;
        match self {
            Self::Param(_) => Holds::Param as u8,
            Self::Unknown(_) => Holds::Unknown as u8,
            Self::Projection(_) | Self::Opaque(_) => Holds::Alias as u8,
            Self::Hole => Holds::Hole as u8,
            Self::Closure(_) => Holds::Closure as u8,
            Self::Region(Region::Erased) => Holds::Region as u8,
            Self::Region(Region::Param(_)) => named | Holds::Param as u8,
            Self::Region(Region::Bound(_)) => named | Holds::Bound as u8,
            Self::Region(_) => named,
            _ => 0,
        }
    }

    /// Whether the bound lifetimes in its arguments are its own.
    pub(crate) fn binds(self) -> bool {
        matches!(self, Self::Pointer | Self::Closure(_))
    }

    pub(crate) fn is_scalar(self) -> bool {
        matches!(self, Self::Int(_) | Self::Bool | Self::Char)
    }

    pub(crate) fn of(self, args: impl IntoIterator<Item = Ty>) -> Ty {
        let args: Box<[Ty]> = args.into_iter().collect();
        let (mut size, mut holds, mut hasher) = (1_u32, self.holds(), FxHasher::default());
        self.hash(&mut hasher);
        for arg in &args {
            size = size.saturating_add(arg.size);
            holds |= arg.holds;
            hasher.write_u64(arg.hash);
        }
        Ty(Rc::new(Node { head: self, args, size, holds, hash: hasher.finish() }))
    }
}

impl From<Head> for Ty {
    fn from(head: Head) -> Self {
        head.of([])
    }
}

impl From<Region> for Ty {
    fn from(region: Region) -> Self {
        Head::Region(region).into()
    }
}

impl From<Integer> for Ty {
    fn from(integer: Integer) -> Self {
        Head::Int(integer).into()
    }
}

impl Deref for Ty {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl PartialEq for Ty {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
            || self.0.hash == other.0.hash && self.head == other.head && self.args == other.args
    }
}

impl Eq for Ty {}

impl Hash for Ty {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Ty {
    pub(crate) fn unit() -> Self {
        Head::Tuple.into()
    }

    /// A reference to this type, with an erased lifetime.
    pub(crate) fn reference(self, mutability: Mutability) -> Self {
        Head::Ref(mutability).of([Region::Erased.into(), self])
    }

    /// What it points to, if it is a reference or a box.
    pub(crate) fn target(&self) -> Option<&Self> {
        self.args.last().filter(|_| matches!(self.head, Head::Ref(_) | Head::Box))
    }

    /// Whether it names a lifetime of its function, or `'static`.
    pub(crate) fn names_lifetime(&self) -> bool {
        let is_named =
            |ty: &Self| matches!(ty.head, Head::Region(Region::Static | Region::Param(_)));
        self.holds(Holds::Named) && self.walk().any(is_named)
    }

    pub(crate) fn is_region(&self) -> bool {
        matches!(self.head, Head::Region(_))
    }

    pub(crate) fn holds(&self, part: Holds) -> bool {
        self.holds & part as u8 != 0
    }

    /// This type and all its parts, outer ones first.
    pub(crate) fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|ty| pending.extend(ty.args.iter().rev())))
    }

    /// This type, with `change` applied to each argument.
    pub(crate) fn map(&self, change: impl FnMut(&Self) -> Self) -> Self {
        if self.args.is_empty() {
            return self.clone();
        }
        descend(|| self.head.of(self.args.iter().map(change)))
    }

    /// This type, with `args` for the generics in scope.
    pub(crate) fn substitute(&self, args: &[Self]) -> Self {
        match self.head {
            _ if !self.holds(Holds::Param) => self.clone(),
            Head::Param(index) | Head::Region(Region::Param(index)) => args[index as usize].clone(),
            _ => self.map(|arg| arg.substitute(args)),
        }
    }

    /// This type, with `change` applied to each lifetime from left to right. Those that a pointer
    /// or a closure in it binds are left alone.
    pub(crate) fn map_regions(&self, change: &mut impl FnMut(Region) -> Region) -> Self {
        self.map_regions_in(false, change)
    }

    fn map_regions_in(&self, is_binder: bool, change: &mut impl FnMut(Region) -> Region) -> Self {
        match self.head {
            _ if !self.holds(Holds::Region) => self.clone(),
            Head::Region(Region::Bound(_)) if is_binder => self.clone(),
            Head::Region(region) => change(region).into(),
            head => self.map(|arg| arg.map_regions_in(is_binder || head.binds(), change)),
        }
    }

    /// This type, with its [free](Self::map_regions) lifetimes erased.
    pub(crate) fn erased(&self) -> Self {
        if self.holds(Holds::Named) {
            self.map_regions(&mut |_| Region::Erased)
        } else {
            self.clone()
        }
    }
}

/// A trait and its arguments, of which `Self` is the first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TraitRef {
    pub(crate) id: TraitId,
    pub(crate) args: Vec<Ty>,
}

impl TraitRef {
    pub(crate) fn map(&self, change: impl FnMut(&Ty) -> Ty) -> Self {
        Self { id: self.id, args: self.args.iter().map(change).collect() }
    }
}

/// A `where` clause. It must hold for every choice of its bound lifetimes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Predicate {
    Implements(TraitRef),
    /// A projection, and its value.
    Equals(Ty, Ty),
    /// A type or a lifetime, and a lifetime that it outlives.
    Outlives(Ty, Ty),
}

impl Predicate {
    pub(crate) fn map(&self, mut change: impl FnMut(&Ty) -> Ty) -> Self {
        match self {
            Self::Implements(bound) => Self::Implements(bound.map(change)),
            Self::Equals(alias, value) => Self::Equals(alias.map(&mut change), change(value)),
            Self::Outlives(long, short) => Self::Outlives(change(long), change(short)),
        }
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = &Ty> {
        let (first, second) = match self {
            Self::Implements(bound) => (&bound.args[..], None),
            Self::Equals(a, b) | Self::Outlives(a, b) => (std::slice::from_ref(a), Some(b)),
        };
        first.iter().chain(second)
    }

    pub(crate) fn substitute(&self, args: &[Ty]) -> Self {
        self.map(|ty| ty.substitute(args))
    }
}

/// How a closure is passed to its code, which is also which trait allows the call. A closure that
/// allows one way allows the later ones too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Calling {
    Fn,
    FnMut,
    FnOnce,
}
