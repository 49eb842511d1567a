//! Typed 32-bit ids, the arenas that hand them out, and side tables indexed by them.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A dense index into an [`Arena`]. Declare one with [`define_id!`](crate::define_id).
pub trait Id: Copy + Eq {
    /// The id at this position.
    fn new(index: usize) -> Self;
    /// The position of this id.
    fn index(self) -> usize;
}

/// Declares a newtype over `u32` that implements [`Id`].
#[macro_export]
macro_rules! define_id {
    ($($(#[$doc:meta])* $vis:vis struct $name:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(u32);

        impl $crate::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("input limits keep ids within 32 bits"))
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )+};
}

/// Makes `id-arena` use our four-byte ids, and leave its process-wide counter alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dense<I>(PhantomData<I>);

impl<I: Id> id_arena::ArenaBehavior for Dense<I> {
    type Id = I;

    #[inline]
    fn new_id(_arena: u32, index: usize) -> I {
        I::new(index)
    }

    #[inline]
    fn index(id: I) -> usize {
        id.index()
    }

    #[inline]
    fn arena_id(_id: I) -> u32 {
        0
    }

    #[inline]
    fn new_arena_id() -> u32 {
        0
    }
}

/// Owns values of `T` and names each by an `I`.
pub type Arena<I, T> = id_arena::Arena<T, Dense<I>>;

/// A side table with one `T` for each id of an arena.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdMap<I, T> {
    entries: Vec<T>,
    id: PhantomData<I>,
}

impl<I: Id, T> IdMap<I, T> {
    /// A table for `len` ids, all mapped to `value`.
    pub fn filled(len: usize, value: T) -> Self
    where
        T: Clone,
    {
        Self { entries: vec![value; len], id: PhantomData }
    }

    /// Extends the table to at least `len` ids, mapping the new ones to `value`.
    pub fn grow(&mut self, len: usize, value: T)
    where
        T: Clone,
    {
        if len > self.entries.len() {
            self.entries.resize(len, value);
        }
    }

    /// The entry of `id`, if the table reaches that far.
    pub fn get(&self, id: I) -> Option<&T> {
        self.entries.get(id.index())
    }

    /// Every id with its entry, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> {
        self.entries.iter().enumerate().map(|(index, entry)| (I::new(index), entry))
    }
}

impl<I, T> Default for IdMap<I, T> {
    fn default() -> Self {
        Self { entries: Vec::new(), id: PhantomData }
    }
}

impl<I, T> FromIterator<T> for IdMap<I, T> {
    fn from_iter<E: IntoIterator<Item = T>>(entries: E) -> Self {
        Self { entries: entries.into_iter().collect(), id: PhantomData }
    }
}

impl<I: Id, T> Index<I> for IdMap<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.entries[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdMap<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.entries[id.index()]
    }
}
