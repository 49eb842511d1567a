//! The types of generated Rust programs.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Int,
    /// `struct Pair { a: i32, b: Box<i32> }`.
    Pair,
    /// `Option<Box<Node>>`, which only cursors look into.
    List,
    Boxed(&'static Type),
    Option(&'static Type),
    Tuple(&'static Type, &'static Type),
    Shared(&'static Type),
    Mutable(&'static Type),
}

use Type::{Boxed, Int, List, Mutable, Pair, Shared, Tuple};

pub(super) const OWNED: &[Type] =
    &[Int, Int, Int, Pair, List, Boxed(&Int), Boxed(&Pair), Tuple(&Int, &Int), Type::Option(&Int)];

/// The types with references that a function can return.
pub(super) const RESULTS: &[Type] = &[
    Mutable(&Int),
    Mutable(&Int),
    Mutable(&Int),
    Mutable(&Int),
    Shared(&Int),
    Shared(&Int),
    Mutable(&Pair),
    Shared(&Pair),
    Mutable(&List),
    Type::Option(&Mutable(&Int)),
    Type::Option(&Shared(&Int)),
    Tuple(&Mutable(&Int), &Mutable(&Int)),
    Tuple(&Mutable(&Int), &Shared(&Int)),
];

const PARAMETERS: &[Type] =
    &[Mutable(&Shared(&Int)), Mutable(&Type::Option(&Int)), Mutable(&Boxed(&Int)), Shared(&List)];

/// The types that the subset keeps out of signatures.
const LOCALS: &[Type] =
    &[Mutable(&Mutable(&Int)), Shared(&Mutable(&Int)), Mutable(&Type::Option(&Mutable(&Int)))];

pub(super) fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

impl Type {
    pub(super) fn of_parameter(rng: &mut Rng) -> Self {
        let family = pick(rng, &[OWNED, OWNED, RESULTS, RESULTS, RESULTS, PARAMETERS]);
        pick(rng, family)
    }

    pub(super) fn of_local(rng: &mut Rng) -> Self {
        if rng.u8(..10) == 0 { pick(rng, LOCALS) } else { Self::of_parameter(rng) }
    }

    pub(super) fn is_copy(self) -> bool {
        match self {
            Int | Shared(_) => true,
            Self::Option(inner) => inner.is_copy(),
            Tuple(a, b) => a.is_copy() && b.is_copy(),
            Pair | List | Boxed(_) | Mutable(_) => false,
        }
    }

    pub(super) fn borrows(self) -> bool {
        match self {
            Shared(_) | Mutable(_) => true,
            Boxed(inner) | Self::Option(inner) => inner.borrows(),
            Tuple(a, b) => a.borrows() || b.borrows(),
            Int | Pair | List => false,
        }
    }

    /// Whether `{}` prints it.
    pub(super) fn is_displayed(self) -> bool {
        match self {
            Boxed(inner) | Shared(inner) | Mutable(inner) => inner.is_displayed(),
            other => other == Int,
        }
    }

    /// Its text, with `lifetime` (such as `'a `, or nothing) on the innermost references.
    pub(super) fn text(self, lifetime: &str) -> String {
        let outer = |inner: &Self| if inner.borrows() { "" } else { lifetime };
        match self {
            Int => "i32".into(),
            Pair => "Pair".into(),
            List => "Option<Box<Node>>".into(),
            Boxed(inner) => format!("Box<{}>", inner.text(lifetime)),
            Self::Option(inner) => format!("Option<{}>", inner.text(lifetime)),
            Tuple(a, b) => format!("({}, {})", a.text(lifetime), b.text(lifetime)),
            Shared(inner) => format!("&{}{}", outer(inner), inner.text(lifetime)),
            Mutable(inner) => format!("&{}mut {}", outer(inner), inner.text(lifetime)),
        }
    }
}
