//! Traits and a type that say something about a type and do nothing.

use crate::cmp::Ordering;
use crate::fmt::{self, Debug, Formatter};
use crate::hash::{Hash, Hasher};

pub trait Copy: Clone {}

pub trait Sized {}

pub trait Send {}

pub trait Sync {}

pub trait Unpin {}

// Nothing in the subset is tied to a thread or to an address.
impl<T: ?Sized> Send for T {}

impl<T: ?Sized> Sync for T {}

impl<T: ?Sized> Unpin for T {}

pub struct PhantomData<T>;

impl<T> Copy for PhantomData<T> {}

impl<T> Clone for PhantomData<T> {
    fn clone(&self) -> Self {
        PhantomData
    }
}

impl<T> Default for PhantomData<T> {
    fn default() -> Self {
        PhantomData
    }
}

impl<T> PartialEq for PhantomData<T> {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

impl<T> Eq for PhantomData<T> {}

impl<T> PartialOrd for PhantomData<T> {
    fn partial_cmp(&self, _other: &Self) -> Option<Ordering> {
        Some(Ordering::Equal)
    }
}

impl<T> Ord for PhantomData<T> {
    fn cmp(&self, _other: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl<T> Hash for PhantomData<T> {
    fn hash<H: Hasher>(&self, _state: &mut H) {}
}

// std also prints the name of `T`, which no intrinsic gives.
impl<T> Debug for PhantomData<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("PhantomData")
    }
}
