//! The place of one key in a map, for both kinds of map.

use crate::collections::table::Table;
use crate::collections::tree::{Gap, Tree};
use crate::mem;

/// A map's index of slots, with where the key would go in it if it is vacant.
enum Finder<'a> {
    Hashed(&'a mut Table, u64),
    Ordered(&'a mut Tree, Gap),
}

pub enum Entry<'a, K, V> {
    Occupied(OccupiedEntry<'a, K, V>),
    Vacant(VacantEntry<'a, K, V>),
}

pub struct OccupiedEntry<'a, K, V> {
    entries: &'a mut Vec<(K, V)>,
    finder: Finder<'a>,
    slot: usize,
}

pub struct VacantEntry<'a, K, V> {
    entries: &'a mut Vec<(K, V)>,
    finder: Finder<'a>,
    key: K,
}

impl<'a, K, V> Entry<'a, K, V> {
    fn new(entries: &'a mut Vec<(K, V)>, finder: Finder<'a>, slot: Option<usize>, key: K) -> Self {
        match slot {
            Some(slot) => Entry::Occupied(OccupiedEntry { entries, finder, slot }),
            None => Entry::Vacant(VacantEntry { entries, finder, key }),
        }
    }

    pub fn key(&self) -> &K {
        match self {
            Entry::Occupied(entry) => entry.key(),
            Entry::Vacant(entry) => entry.key(),
        }
    }

    pub fn or_insert(self, default: V) -> &'a mut V {
        match self {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(default),
        }
    }

    pub fn or_insert_with<F: FnOnce() -> V>(self, default: F) -> &'a mut V {
        match self {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(default()),
        }
    }

    pub fn or_default(self) -> &'a mut V
    where
        V: Default,
    {
        self.or_insert_with(|| V::default())
    }

    pub fn and_modify<F: FnOnce(&mut V)>(mut self, f: F) -> Self {
        if let Entry::Occupied(entry) = &mut self {
            f(entry.get_mut());
        }
        self
    }

    pub fn or_insert_with_key<F: FnOnce(&K) -> V>(self, default: F) -> &'a mut V {
        match self {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let value = default(entry.key());
                entry.insert(value)
            }
        }
    }
}

impl<'a, K, V> OccupiedEntry<'a, K, V> {
    pub fn key(&self) -> &K {
        &self.entries[self.slot].0
    }

    pub fn get(&self) -> &V {
        &self.entries[self.slot].1
    }

    pub fn get_mut(&mut self) -> &mut V {
        &mut self.entries[self.slot].1
    }

    pub fn into_mut(self) -> &'a mut V {
        let entries = self.entries;
        &mut entries[self.slot].1
    }

    pub fn insert(&mut self, value: V) -> V {
        mem::replace(self.get_mut(), value)
    }

    pub fn remove(self) -> V {
        self.remove_entry().1
    }

    pub fn remove_entry(self) -> (K, V) {
        match self.finder {
            Finder::Hashed(table, _) => table.remove(self.slot, self.entries),
            Finder::Ordered(tree, _) => tree.remove(self.slot, self.entries),
        }
    }
}

impl<'a, K, V> VacantEntry<'a, K, V> {
    pub fn key(&self) -> &K {
        &self.key
    }

    pub fn insert(self, value: V) -> &'a mut V {
        let VacantEntry { entries, finder, key } = self;
        match finder {
            Finder::Hashed(table, hash) => table.add(hash),
            Finder::Ordered(tree, gap) => tree.add(gap),
        }
        let slot = entries.len();
        entries.push((key, value));
        &mut entries[slot].1
    }
}
