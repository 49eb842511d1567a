//! A set that keeps its values in order.

use crate::borrow::Borrow;
use crate::cmp::Ordering;
use crate::collections::btree_map::{self, BTreeMap};
use crate::collections::pairs::Firsts;
use crate::fmt::{self, Debug, Formatter};
use crate::ops::{BitAnd, BitOr, BitXor, RangeBounds, Sub};
use crate::vec;

#[derive(Clone, Hash)]
pub struct BTreeSet<T> {
    map: BTreeMap<T, ()>,
}

pub type Iter<'a, T> = btree_map::Keys<'a, T, ()>;
pub type IntoIter<T> = Firsts<btree_map::IntoIter<T, ()>>;

impl<T> BTreeSet<T> {
    pub fn new() -> Self {
        BTreeSet { map: BTreeMap::new() }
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

    pub fn first(&self) -> Option<&T> {
        Some(self.map.first_key_value()?.0)
    }

    pub fn pop_first(&mut self) -> Option<T> {
        Some(self.map.pop_first()?.0)
    }

    pub fn last(&self) -> Option<&T> {
        Some(self.map.last_key_value()?.0)
    }

    pub fn pop_last(&mut self) -> Option<T> {
        Some(self.map.pop_last()?.0)
    }
}

impl<T: Ord> BTreeSet<T> {
    pub fn insert(&mut self, value: T) -> bool {
        self.map.insert(value, ()).is_none()
    }

    pub fn contains<Q: Ord + ?Sized>(&self, value: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        self.map.contains_key(value)
    }

    pub fn get<Q: Ord + ?Sized>(&self, value: &Q) -> Option<&T>
    where
        T: Borrow<Q>,
    {
        Some(self.map.get_key_value(value)?.0)
    }

    pub fn remove<Q: Ord + ?Sized>(&mut self, value: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        self.map.remove(value).is_some()
    }

    pub fn take<Q: Ord + ?Sized>(&mut self, value: &Q) -> Option<T>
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

    pub fn append(&mut self, other: &mut Self) {
        self.map.append(&mut other.map)
    }

    pub fn split_off<Q: Ord + ?Sized>(&mut self, value: &Q) -> Self
    where
        T: Borrow<Q>,
    {
        BTreeSet { map: self.map.split_off(value) }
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
        let mut all = Vec::from_iter(self.iter().chain(other.difference(self)));
        all.sort();
        all.into_iter()
    }

    pub fn symmetric_difference<'a>(&'a self, other: &'a Self) -> vec::IntoIter<&'a T> {
        let mut all = Vec::from_iter(self.difference(other).chain(other.difference(self)));
        all.sort();
        all.into_iter()
    }

    pub fn range<Q: Ord + ?Sized, R: RangeBounds<Q>>(
        &self,
        range: R,
    ) -> Firsts<btree_map::Range<'_, T, ()>>
    where
        T: Borrow<Q>,
    {
        Firsts { iter: self.map.range::<Q, R>(range) }
    }
}

impl<T> Default for BTreeSet<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Ord> PartialEq for BTreeSet<T> {
    fn eq(&self, other: &Self) -> bool {
        self.map == other.map
    }
}

impl<T: Ord> Eq for BTreeSet<T> {}

impl<T: Debug> Debug for BTreeSet<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl<T: Ord> Extend<T> for BTreeSet<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, iter: I) {
        for item in iter {
            self.insert(item);
        }
    }
}

impl<T: Ord> FromIterator<T> for BTreeSet<T> {
    fn from_iter<I: IntoIterator<Item = T>>(iter: I) -> Self {
        let mut all = Self::new();
        for item in iter {
            all.insert(item);
        }
        all
    }
}

impl<'a, T: Ord + Copy> Extend<&'a T> for BTreeSet<T> {
    fn extend<I: IntoIterator<Item = &'a T>>(&mut self, iter: I) {
        for item in iter {
            self.insert(*item);
        }
    }
}

impl<T: Ord, const N: usize> From<[T; N]> for BTreeSet<T> {
    fn from(items: [T; N]) -> Self {
        Self::from_iter(items)
    }
}

impl<T> IntoIterator for BTreeSet<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;
    fn into_iter(self) -> IntoIter<T> {
        self.map.into_keys()
    }
}

impl<'a, T> IntoIterator for &'a BTreeSet<T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T: Ord> PartialOrd for BTreeSet<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(Ord::cmp(self, other))
    }
}

impl<T: Ord> Ord for BTreeSet<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        Iterator::cmp(self.iter(), other.iter())
    }
}

impl<'a, 'b, T: Ord + Clone> BitOr<&'b BTreeSet<T>> for &'a BTreeSet<T> {
    type Output = BTreeSet<T>;
    fn bitor(self, other: &'b BTreeSet<T>) -> BTreeSet<T> {
        self.union(other).cloned().collect()
    }
}

impl<'a, 'b, T: Ord + Clone> BitAnd<&'b BTreeSet<T>> for &'a BTreeSet<T> {
    type Output = BTreeSet<T>;
    fn bitand(self, other: &'b BTreeSet<T>) -> BTreeSet<T> {
        self.intersection(other).cloned().collect()
    }
}

impl<'a, 'b, T: Ord + Clone> BitXor<&'b BTreeSet<T>> for &'a BTreeSet<T> {
    type Output = BTreeSet<T>;
    fn bitxor(self, other: &'b BTreeSet<T>) -> BTreeSet<T> {
        self.symmetric_difference(other).cloned().collect()
    }
}

impl<'a, 'b, T: Ord + Clone> Sub<&'b BTreeSet<T>> for &'a BTreeSet<T> {
    type Output = BTreeSet<T>;
    fn sub(self, other: &'b BTreeSet<T>) -> BTreeSet<T> {
        self.difference(other).cloned().collect()
    }
}
