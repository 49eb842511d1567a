//! The types of generated Rust programs. The named ones are defined in `helpers`.

use std::cell::RefCell;
use std::collections::HashSet;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Type {
    Unit,
    Int,
    /// A struct of an `i32` and a `Box<i32>`.
    Pair,
    /// `Option<Box<Node>>`, which only cursors and `Walk` look into.
    List,
    /// A struct of a `&mut i32` and a `&i32`.
    View,
    /// An enum of a `&mut i32`, a `&i32` or an `i32`.
    Either,
    /// An iterator that lends out the values of a list.
    Walk,
    /// An iterator of numbers, which it also adds to a borrowed total.
    Steps,
    /// A struct of one mutable reference.
    Holder(&'static Type),
    Boxed(&'static Type),
    Option(&'static Type),
    Tuple(&'static Type, &'static Type),
    /// Four elements.
    Array(&'static Type),
    Slice(&'static Type),
    Vector(&'static Type),
    Shared(&'static Type),
    Mutable(&'static Type),
    /// A closure from an `i32` to `result`. Its kind is a guess, unless a bound has fixed it.
    Closure {
        kind: Kind,
        is_fixed: bool,
        result: &'static Type,
    },
    /// The type variable of a recipe.
    Any,
}

/// The closure traits, the most demanding first.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Kind {
    Fn,
    FnMut,
    FnOnce,
}

use Type::{
    Any, Array, Boxed, Closure, Either, Holder, Int, List, Mutable, Pair, Shared, Slice, Steps,
    Tuple, Unit, Vector, View, Walk,
};

pub(super) const OWNED: &[Type] =
    &[Int, Int, Pair, List, Boxed(&Int), Boxed(&Pair), Tuple(&Int, &Int), Type::Option(&Int)];

pub(super) const SEQUENCES: &[Type] =
    &[Array(&Int), Array(&Int), Vector(&Int), Vector(&Int), Vector(&Int), Vector(&Boxed(&Int))];

/// References to types that hold none.
pub(super) const REFERENCES: &[Type] = &[
    Mutable(&Int),
    Mutable(&Int),
    Mutable(&Int),
    Mutable(&Int),
    Shared(&Int),
    Shared(&Int),
    Shared(&Int),
    Mutable(&Pair),
    Mutable(&Pair),
    Shared(&Pair),
    Mutable(&List),
    Shared(&List),
    Mutable(&Slice(&Int)),
    Mutable(&Slice(&Int)),
    Shared(&Slice(&Int)),
    Mutable(&Vector(&Int)),
    Mutable(&Type::Option(&Int)),
    Mutable(&Boxed(&Int)),
];

/// Types that have references as parts.
pub(super) const CARRIERS: &[Type] = &[
    View,
    View,
    Either,
    Either,
    Walk,
    Steps,
    Holder(&Int),
    Type::Option(&Mutable(&Int)),
    Type::Option(&Mutable(&Int)),
    Type::Option(&Shared(&Int)),
    Tuple(&Mutable(&Int), &Mutable(&Int)),
    Tuple(&Mutable(&Int), &Shared(&Int)),
    Boxed(&Mutable(&Int)),
    Boxed(&Shared(&Int)),
    Vector(&Mutable(&Int)),
    Vector(&Shared(&Int)),
    Array(&Shared(&Int)),
];

/// References to types that hold references.
pub(super) const NESTED: &[Type] = &[
    Mutable(&Mutable(&Int)),
    Mutable(&Mutable(&Int)),
    Mutable(&Shared(&Int)),
    Mutable(&Shared(&Int)),
    Shared(&Mutable(&Int)),
    Shared(&Shared(&Int)),
    Mutable(&Type::Option(&Mutable(&Int))),
    Mutable(&Vector(&Mutable(&Int))),
    Mutable(&Vector(&Shared(&Int))),
    Mutable(&Mutable(&Slice(&Int))),
    Mutable(&View),
    Shared(&View),
    Mutable(&Either),
    Holder(&Mutable(&Int)),
    Holder(&Shared(&Int)),
];

pub(super) fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

impl Type {
    pub(super) fn draw(rng: &mut Rng) -> Self {
        let family = pick(rng, &[OWNED, REFERENCES, REFERENCES, CARRIERS, CARRIERS, NESTED]);
        pick(rng, family)
    }

    /// The same type, to be part of another. Types are few, so each is leaked once per thread.
    pub(super) fn interned(self) -> &'static Self {
        thread_local!(static KNOWN: RefCell<HashSet<&'static Type>> = RefCell::default());
        KNOWN.with_borrow_mut(|known| {
            known.get(&self).copied().unwrap_or_else(|| {
                let new = &*Box::leak(Box::new(self));
                known.insert(new);
                new
            })
        })
    }

    /// The argument of a type that has exactly one.
    pub(super) fn inner(self) -> Option<&'static Self> {
        match self {
            Holder(it) | Boxed(it) | Self::Option(it) | Shared(it) | Mutable(it) => Some(it),
            _ => self.element(),
        }
    }

    pub(super) fn element(self) -> Option<&'static Self> {
        if let Array(it) | Slice(it) | Vector(it) = self { Some(it) } else { None }
    }

    /// What a mutable or shared reference, or a `Holder`, points to.
    pub(super) fn target(self) -> Option<&'static Self> {
        if let Holder(it) | Shared(it) | Mutable(it) = self { Some(it) } else { None }
    }

    /// This type with `ty` in place of `Any`.
    pub(super) fn with(self, ty: Self) -> Self {
        let part = |it: &Self| it.with(ty).interned();
        match self {
            Any => ty,
            Holder(it) => Holder(part(it)),
            Boxed(it) => Boxed(part(it)),
            Self::Option(it) => Self::Option(part(it)),
            Tuple(a, b) => Tuple(part(a), part(b)),
            Array(it) => Array(part(it)),
            Slice(it) => Slice(part(it)),
            Vector(it) => Vector(part(it)),
            Shared(it) => Shared(part(it)),
            Mutable(it) => Mutable(part(it)),
            other => other,
        }
    }

    /// The part of `actual` that stands where this type has its first `Any`.
    pub(super) fn find_any(self, actual: Self) -> Option<Self> {
        match (self, actual) {
            (Any, _) => actual.is_ordinary().then_some(actual),
            (Tuple(mine, _), Tuple(other, _)) => mine.find_any(*other),
            _ => self.inner()?.find_any(*actual.inner()?),
        }
    }

    /// Whether it has a size and a name, so that values of it can be made and passed around.
    pub(super) fn is_ordinary(self) -> bool {
        !matches!(self, Slice(_) | Closure { .. })
    }

    /// Whether a place of this type can be borrowed as a `wanted`, if need be by slicing.
    pub(super) fn serves(self, wanted: Self) -> bool {
        self == wanted || self.element().is_some_and(|it| Slice(it) == wanted)
    }

    pub(super) fn is_copy(self) -> bool {
        match self {
            Unit | Int | Shared(_) => true,
            Self::Option(inner) | Array(inner) => inner.is_copy(),
            Tuple(a, b) => a.is_copy() && b.is_copy(),
            _ => false,
        }
    }

    pub(super) fn borrows(self) -> bool {
        match self {
            Shared(_) | Mutable(_) | Holder(_) | View | Either | Walk | Steps => true,
            Closure { .. } => true,
            Tuple(a, b) => a.borrows() || b.borrows(),
            _ => self.inner().is_some_and(|it| it.borrows()),
        }
    }

    pub(super) fn is_nested(self) -> bool {
        self.target().is_some_and(|it| it.borrows())
    }

    /// Whether `{}` prints it.
    pub(super) fn is_displayed(self) -> bool {
        match self {
            Boxed(inner) | Shared(inner) | Mutable(inner) => inner.is_displayed(),
            other => other == Int,
        }
    }

    /// Its text, with lifetime `inner` on the innermost references and `outer` on the others.
    /// An empty lifetime is elided.
    pub(super) fn text(self, inner: &str, outer: &str) -> String {
        let own = if self.is_nested() { outer } else { inner };
        let (named, gap) = if own.is_empty() { ("'_", "") } else { (own, " ") };
        let part = |it: &Self| it.text(inner, outer);
        match self {
            Unit => "()".into(),
            Int => "i32".into(),
            Pair => "Pair".into(),
            List => "Option<Box<Node>>".into(),
            View => format!("View<{named}, {named}>"),
            Either => format!("Either<{named}>"),
            Walk => format!("Walk<{named}>"),
            Steps => format!("Steps<{named}>"),
            Holder(it) => format!("Holder<{named}, {}>", part(it)),
            Boxed(it) => format!("Box<{}>", part(it)),
            Self::Option(it) => format!("Option<{}>", part(it)),
            Tuple(a, b) => format!("({}, {})", part(a), part(b)),
            Array(it) => format!("[{}; 4]", part(it)),
            Slice(it) => format!("[{}]", part(it)),
            Vector(it) => format!("Vec<{}>", part(it)),
            Shared(it) => format!("&{own}{gap}{}", part(it)),
            Mutable(it) => format!("&{own}{gap}mut {}", part(it)),
            Closure { .. } | Any => "_".into(),
        }
    }
}
