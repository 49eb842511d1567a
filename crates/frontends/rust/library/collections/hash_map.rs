//! A map that finds keys by their hash. Its order is the same on every run.

use crate::borrow::Borrow;
use crate::collections::entry::Finder;
pub use crate::collections::entry::{Entry, OccupiedEntry, VacantEntry};
use crate::collections::pairs::{Firsts, Halves, Seconds};
use crate::collections::table::Table;
use crate::collections::NONE;
use crate::fmt::{self, Debug, Formatter};
pub use crate::hash::DefaultHasher;
use crate::hash::{Hash, Hasher};
use crate::mem;
use crate::ops::Index;
use crate::vec;

#[derive(Clone)]
pub struct HashMap<K, V> {
    entries: Vec<(K, V)>,
    index: Table,
}

pub type Iter<'a, K, V> = Halves<crate::slice::Iter<'a, (K, V)>>;
pub type IterMut<'a, K, V> = Halves<crate::slice::IterMut<'a, (K, V)>>;
pub type IntoIter<K, V> = vec::IntoIter<(K, V)>;
pub type Keys<'a, K, V> = Firsts<Iter<'a, K, V>>;
pub type Values<'a, K, V> = Seconds<Iter<'a, K, V>>;
pub type ValuesMut<'a, K, V> = Seconds<IterMut<'a, K, V>>;
pub type IntoKeys<K, V> = Firsts<IntoIter<K, V>>;
pub type IntoValues<K, V> = Seconds<IntoIter<K, V>>;
pub type Drain<'a, K, V> = vec::Drain<'a, (K, V)>;

impl<K, V> HashMap<K, V> {
    pub fn new() -> Self {
        Self::with_capacity(0)
    }

    pub fn with_capacity(capacity: usize) -> Self {
        HashMap { entries: Vec::with_capacity(capacity), index: Table::new() }
    }

    pub fn iter(&self) -> Iter<'_, K, V> {
        Halves { iter: self.entries.iter() }
    }

    pub fn iter_mut(&mut self) -> IterMut<'_, K, V> {
        Halves { iter: self.entries.iter_mut() }
    }

    pub fn drain(&mut self) -> Drain<'_, K, V> {
        vec::Drain::of(mem::replace(self, Self::new()).entries)
    }

    pub fn capacity(&self) -> usize {
        self.entries.capacity()
    }

    pub fn reserve(&mut self, additional: usize) {
        self.entries.reserve(additional)
    }

    pub fn shrink_to_fit(&mut self) {
        self.entries.shrink_to_fit()
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn clear(&mut self) {
        *self = Self::new();
    }

    pub fn keys(&self) -> Keys<'_, K, V> {
        Firsts { iter: self.iter() }
    }

    pub fn values(&self) -> Values<'_, K, V> {
        Seconds { iter: self.iter() }
    }

    pub fn values_mut(&mut self) -> Seconds<IterMut<'_, K, V>> {
        Seconds { iter: self.iter_mut() }
    }

    pub fn into_keys(self) -> Firsts<IntoIter<K, V>> {
        Firsts { iter: self.into_iter() }
    }

    pub fn into_values(self) -> Seconds<IntoIter<K, V>> {
        Seconds { iter: self.into_iter() }
    }
}

impl<K: Hash + Eq, V> HashMap<K, V> {
    pub fn contains_key<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.search(key).is_ok()
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        Some(&self.entries[self.search(key).ok()?].1)
    }

    pub fn get_key_value<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<(&K, &V)>
    where
        K: Borrow<Q>,
    {
        let pair = &self.entries[self.search(key).ok()?];
        Some((&pair.0, &pair.1))
    }

    pub fn get_mut<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        let slot = self.search(key).ok()?;
        Some(&mut self.entries[slot].1)
    }

    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        match self.search::<K>(&key) {
            Ok(slot) => Some(mem::replace(&mut self.entries[slot].1, value)),
            Err(vacancy) => {
                self.index.add(vacancy);
                self.entries.push((key, value));
                None
            }
        }
    }

    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        Some(self.remove_entry(key)?.1)
    }

    pub fn remove_entry<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<(K, V)>
    where
        K: Borrow<Q>,
    {
        let slot = self.search(key).ok()?;
        Some(self.index.remove(slot, &mut self.entries))
    }

    pub fn retain<F: FnMut(&K, &mut V) -> bool>(&mut self, mut keep: F) {
        for (key, mut value) in mem::replace(self, Self::new()) {
            if keep(&key, &mut value) {
                self.insert(key, value);
            }
        }
    }

    pub fn entry(&mut self, key: K) -> Entry<'_, K, V> {
        let found = self.search::<K>(&key);
        let finder = Finder::Hashed(&mut self.index, found.err().unwrap_or(0));
        Entry::new(&mut self.entries, finder, found.ok(), key)
    }

    /// The slot of the key, or else its hash.
    fn search<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Result<usize, u64>
    where
        K: Borrow<Q>,
    {
        let mut hasher = DefaultHasher::new();
        Q::hash(key, &mut hasher);
        let hash = hasher.finish();
        let mut slot = self.index.first(hash);
        while slot != NONE {
            let link = self.index.links[slot];
            if link.hash == hash && *<K as Borrow<Q>>::borrow(&self.entries[slot].0) == *key {
                return Ok(slot);
            }
            slot = link.next;
        }
        Err(hash)
    }
}

impl<K, V> Default for HashMap<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Hash + Eq, V: PartialEq> PartialEq for HashMap<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len()
            && self.iter().all(|(key, value)| other.get::<K>(key) == Some(value))
    }
}

impl<K: Hash + Eq, V: Eq> Eq for HashMap<K, V> {}

impl<K: Debug, V: Debug> Debug for HashMap<K, V> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl<'a, K: Hash + Eq + Borrow<Q>, Q: Hash + Eq + ?Sized, V> Index<&'a Q> for HashMap<K, V> {
    type Output = V;
    fn index(&self, key: &'a Q) -> &V {
        self.get::<Q>(key).expect("no entry found for key")
    }
}

impl<K: Hash + Eq, V> Extend<(K, V)> for HashMap<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, iter: I) {
        for item in iter {
            self.insert(item.0, item.1);
        }
    }
}

impl<K: Hash + Eq, V> FromIterator<(K, V)> for HashMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(iter: I) -> Self {
        let mut all = Self::new();
        for item in iter {
            all.insert(item.0, item.1);
        }
        all
    }
}

impl<K: Hash + Eq, V, const N: usize> From<[(K, V); N]> for HashMap<K, V> {
    fn from(items: [(K, V); N]) -> Self {
        Self::from_iter(items)
    }
}

impl<'a, K, V> IntoIterator for &'a HashMap<K, V> {
    type Item = (&'a K, &'a V);
    type IntoIter = Iter<'a, K, V>;
    fn into_iter(self) -> Iter<'a, K, V> {
        self.iter()
    }
}

impl<'a, K, V> IntoIterator for &'a mut HashMap<K, V> {
    type Item = (&'a K, &'a mut V);
    type IntoIter = IterMut<'a, K, V>;
    fn into_iter(self) -> IterMut<'a, K, V> {
        self.iter_mut()
    }
}

impl<K, V> IntoIterator for HashMap<K, V> {
    type Item = (K, V);
    type IntoIter = IntoIter<K, V>;
    fn into_iter(self) -> IntoIter<K, V> {
        self.entries.into_iter()
    }
}

impl<'a, K: Hash + Eq + Copy, V: Copy> Extend<(&'a K, &'a V)> for HashMap<K, V> {
    fn extend<I: IntoIterator<Item = (&'a K, &'a V)>>(&mut self, iter: I) {
        for (key, value) in iter {
            self.insert(*key, *value);
        }
    }
}
