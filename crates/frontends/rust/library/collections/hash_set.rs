//! A set that finds its values by their hash.

use crate::borrow::Borrow;
use crate::collections::hash_map::{self, HashMap};
use crate::collections::pairs::Firsts;
use crate::fmt::{self, Debug, Formatter};
use crate::hash::Hash;
use crate::ops::{BitAnd, BitOr, BitXor, Sub};
use crate::vec;

#[derive(Clone)]
pub struct HashSet<T> {
    map: HashMap<T, ()>,
}

pub type Iter<'a, T> = hash_map::Keys<'a, T, ()>;
pub type IntoIter<T> = Firsts<hash_map::IntoIter<T, ()>>;

impl<T> HashSet<T> {
    pub fn new() -> Self {
        HashSet { map: HashMap::new() }
    }

    pub fn len(&self) -> usize {
        self.map.len()
    }

    pub fn is_empty(&self) -> bool {
        self.map.is_empty()
    }

    pub fn clear(&mut self) {
        self.map.clear()
    }

    pub fn iter(&self) -> Iter<'_, T> {
        self.map.keys()
    }

    pub fn with_capacity(capacity: usize) -> Self {
        HashSet { map: HashMap::with_capacity(capacity) }
    }

    pub fn drain(&mut self) -> Firsts<hash_map::Drain<'_, T, ()>> {
        Firsts { iter: self.map.drain() }
    }

    pub fn capacity(&self) -> usize {
        self.map.capacity()
    }

    pub fn reserve(&mut self, additional: usize) {
        self.map.reserve(additional)
    }
}

impl<T: Hash + Eq> HashSet<T> {
    pub fn insert(&mut self, value: T) -> bool {
        self.map.insert(value, ()).is_none()
    }

    pub fn contains<Q: Hash + Eq + ?Sized>(&self, value: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        self.map.contains_key(value)
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, value: &Q) -> Option<&T>
    where
        T: Borrow<Q>,
    {
        Some(self.map.get_key_value(value)?.0)
    }

    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, value: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        self.map.remove(value).is_some()
    }

    pub fn take<Q: Hash + Eq + ?Sized>(&mut self, value: &Q) -> Option<T>
    where
        T: Borrow<Q>,
    {
        Some(self.map.remove_entry(value)?.0)
    }

    pub fn replace(&mut self, value: T) -> Option<T> {
        let old = self.take::<T>(&value);
        self.insert(value);
        old
    }

    pub fn retain<F: FnMut(&T) -> bool>(&mut self, mut keep: F) {
        self.map.retain(|value: &T, _: &mut ()| keep(value))
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.iter().all(|value| other.contains::<T>(value))
    }

    pub fn is_superset(&self, other: &Self) -> bool {
        other.is_subset(self)
    }

    pub fn is_disjoint(&self, other: &Self) -> bool {
        !self.iter().any(|value| other.contains::<T>(value))
    }

    pub fn intersection<'a>(&'a self, other: &'a Self) -> vec::IntoIter<&'a T> {
        Vec::from_iter(self.iter().filter(|value| other.contains::<T>(*value))).into_iter()
    }

    pub fn difference<'a>(&'a self, other: &'a Self) -> vec::IntoIter<&'a T> {
        Vec::from_iter(self.iter().filter(|value| !other.contains::<T>(*value))).into_iter()
    }

    pub fn union<'a>(&'a self, other: &'a Self) -> vec::IntoIter<&'a T> {
        Vec::from_iter(self.iter().chain(other.difference(self))).into_iter()
    }

    pub fn symmetric_difference<'a>(&'a self, other: &'a Self) -> vec::IntoIter<&'a T> {
        Vec::from_iter(self.difference(other).chain(other.difference(self))).into_iter()
    }
}

impl<T> Default for HashSet<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Hash + Eq> PartialEq for HashSet<T> {
    fn eq(&self, other: &Self) -> bool {
        self.map == other.map
    }
}

impl<T: Hash + Eq> Eq for HashSet<T> {}

impl<T: Debug> Debug for HashSet<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl<T: Hash + Eq> Extend<T> for HashSet<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, iter: I) {
        for item in iter {
            self.insert(item);
        }
    }
}

impl<T: Hash + Eq> FromIterator<T> for HashSet<T> {
    fn from_iter<I: IntoIterator<Item = T>>(iter: I) -> Self {
        let mut all = Self::new();
        for item in iter {
            all.insert(item);
        }
        all
    }
}

impl<'a, T: Hash + Eq + Copy> Extend<&'a T> for HashSet<T> {
    fn extend<I: IntoIterator<Item = &'a T>>(&mut self, iter: I) {
        for item in iter {
            self.insert(*item);
        }
    }
}

impl<T: Hash + Eq, const N: usize> From<[T; N]> for HashSet<T> {
    fn from(items: [T; N]) -> Self {
        Self::from_iter(items)
    }
}

impl<T> IntoIterator for HashSet<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;
    fn into_iter(self) -> IntoIter<T> {
        self.map.into_keys()
    }
}

impl<'a, T> IntoIterator for &'a HashSet<T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<'a, 'b, T: Hash + Eq + Clone> BitOr<&'b HashSet<T>> for &'a HashSet<T> {
    type Output = HashSet<T>;
    fn bitor(self, other: &'b HashSet<T>) -> HashSet<T> {
        self.union(other).cloned().collect()
    }
}

impl<'a, 'b, T: Hash + Eq + Clone> BitAnd<&'b HashSet<T>> for &'a HashSet<T> {
    type Output = HashSet<T>;
    fn bitand(self, other: &'b HashSet<T>) -> HashSet<T> {
        self.intersection(other).cloned().collect()
    }
}

impl<'a, 'b, T: Hash + Eq + Clone> BitXor<&'b HashSet<T>> for &'a HashSet<T> {
    type Output = HashSet<T>;
    fn bitxor(self, other: &'b HashSet<T>) -> HashSet<T> {
        self.symmetric_difference(other).cloned().collect()
    }
}

impl<'a, 'b, T: Hash + Eq + Clone> Sub<&'b HashSet<T>> for &'a HashSet<T> {
    type Output = HashSet<T>;
    fn sub(self, other: &'b HashSet<T>) -> HashSet<T> {
        self.difference(other).cloned().collect()
    }
}
