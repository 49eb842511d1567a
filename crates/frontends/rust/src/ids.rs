//! Typed indices, and the tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// An index into a [`Table`].
pub(crate) trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(u32);

        impl Id for $name {
            fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("input limits keep ids within 32 bits"))
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )+};
}

ids! {
    /// A module, or a block that has items.
    ScopeId;
    /// One name, or one `*`, of a `use`.
    ImportId;
    /// A struct or an enum.
    AdtId;
    /// A function, or a constant, which is a function of no arguments.
    FnId;
    TraitId;
    ImplId;
    /// An associated type, as its trait declares it.
    AssocId;
    /// A type alias, or the value that an `impl` gives to an associated type.
    AliasId;
    /// An `impl Trait` in a result.
    OpaqueId;
    ClosureId;
    /// A variable of a body.
    VarId;
    /// A loop or a labelled block of a body.
    Target;
    /// A type that is still to be inferred.
    Unknown;
    /// A predicate that waits to be proved.
    GoalId;
}

/// Values of `T`, each named by an `I`.
pub(crate) struct Table<I, T>(Vec<T>, PhantomData<I>);

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I: Id, T> Table<I, T> {
    /// The id that the next value will get.
    pub(crate) fn next(&self) -> I {
        I::new(self.0.len())
    }

    pub(crate) fn push(&mut self, value: T) -> I {
        self.0.push(value);
        I::new(self.0.len() - 1)
    }

    /// Drops `first` and every later value.
    pub(crate) fn truncate(&mut self, first: I) {
        self.0.truncate(first.index());
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> {
        self.0.iter().enumerate().map(|(index, value)| (I::new(index), value))
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Table<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}
