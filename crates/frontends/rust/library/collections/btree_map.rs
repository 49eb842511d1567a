//! A map that keeps its keys in order.

use crate::borrow::Borrow;
use crate::cmp::Ordering;
use crate::collections::entry::Finder;
pub use crate::collections::entry::{Entry, OccupiedEntry, VacantEntry};
use crate::collections::pairs::{Firsts, Seconds};
use crate::collections::tree::{Gap, Tree, LEFT, RIGHT};
use crate::collections::NONE;
use crate::fmt::{self, Debug, Formatter};
use crate::hash::{Hash, Hasher};
use crate::mem;
use crate::ops::{Bound, Index, RangeBounds};
use crate::vec;

#[derive(Clone)]
pub struct BTreeMap<K, V> {
    entries: Vec<(K, V)>,
    index: Tree,
}

pub type IterMut<'a, K, V> = vec::IntoIter<(&'a K, &'a mut V)>;
pub type IntoIter<K, V> = vec::IntoIter<(K, V)>;
pub type Keys<'a, K, V> = Firsts<Iter<'a, K, V>>;
pub type Values<'a, K, V> = Seconds<Iter<'a, K, V>>;
pub type ValuesMut<'a, K, V> = Seconds<IterMut<'a, K, V>>;
pub type IntoKeys<K, V> = Firsts<IntoIter<K, V>>;
pub type IntoValues<K, V> = Seconds<IntoIter<K, V>>;

impl<K, V> BTreeMap<K, V> {
    pub fn new() -> Self {
        BTreeMap { entries: Vec::new(), index: Tree::new() }
    }

    pub fn iter(&self) -> Iter<'_, K, V> {
        let range = Range { map: self, ends: [self.end(LEFT), self.end(RIGHT)] };
        Iter { range, left: self.len() }
    }

    pub fn iter_mut(&mut self) -> IterMut<'_, K, V> {
        let mut pairs = Vec::new();
        for pair in self.entries.iter_mut() {
            pairs.push((&pair.0, &mut pair.1));
        }
        in_order(&self.index, pairs)
    }

    pub fn first_key_value(&self) -> Option<(&K, &V)> {
        self.pair(self.end(LEFT))
    }

    pub fn last_key_value(&self) -> Option<(&K, &V)> {
        self.pair(self.end(RIGHT))
    }

    pub fn pop_first(&mut self) -> Option<(K, V)> {
        self.pop_end(LEFT)
    }

    pub fn pop_last(&mut self) -> Option<(K, V)> {
        self.pop_end(RIGHT)
    }

    fn end(&self, side: usize) -> usize {
        self.index.extreme(self.index.root, side)
    }

    fn pop_end(&mut self, side: usize) -> Option<(K, V)> {
        let slot = self.end(side);
        if slot == NONE {
            None
        } else {
            Some(self.index.remove(slot, &mut self.entries))
        }
    }

    fn pair(&self, slot: usize) -> Option<(&K, &V)> {
        let pair = self.entries.get(slot)?;
        Some((&pair.0, &pair.1))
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

impl<K: Ord, V> BTreeMap<K, V> {
    pub fn contains_key<Q: Ord + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.search(key).is_ok()
    }

    pub fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        Some(&self.entries[self.search(key).ok()?].1)
    }

    pub fn get_key_value<Q: Ord + ?Sized>(&self, key: &Q) -> Option<(&K, &V)>
    where
        K: Borrow<Q>,
    {
        let pair = &self.entries[self.search(key).ok()?];
        Some((&pair.0, &pair.1))
    }

    pub fn get_mut<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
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

    pub fn remove<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        Some(self.remove_entry(key)?.1)
    }

    pub fn remove_entry<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<(K, V)>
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
        let gap = found.err().unwrap_or(Gap { parent: NONE, side: LEFT });
        Entry::new(&mut self.entries, Finder::Ordered(&mut self.index, gap), found.ok(), key)
    }

    pub fn first_entry(&mut self) -> Option<OccupiedEntry<'_, K, V>> {
        self.end_entry(LEFT)
    }

    pub fn last_entry(&mut self) -> Option<OccupiedEntry<'_, K, V>> {
        self.end_entry(RIGHT)
    }

    fn end_entry(&mut self, side: usize) -> Option<OccupiedEntry<'_, K, V>> {
        let slot = self.end(side);
        let finder = Finder::Ordered(&mut self.index, Gap { parent: NONE, side });
        (slot != NONE).then_some(OccupiedEntry { entries: &mut self.entries, finder, slot })
    }

    pub fn append(&mut self, other: &mut Self) {
        self.extend(mem::replace(other, Self::new()))
    }

    pub fn split_off<Q: Ord + ?Sized>(&mut self, key: &Q) -> Self
    where
        K: Borrow<Q>,
    {
        let mut above = Self::new();
        while self.within::<Q>(Bound::Included(key), RIGHT) != NONE {
            above.extend(self.pop_last());
        }
        above
    }

    pub fn range_mut<Q: Ord + ?Sized, R: RangeBounds<Q>>(&mut self, range: R) -> IterMut<'_, K, V>
    where
        K: Borrow<Q>,
    {
        let [mut slot, last] = self.range::<Q, R>(range).ends;
        let mut pairs = Vec::new();
        while slot != NONE {
            let pair = &mut self.entries.buffer[slot];
            pairs.push((&pair.0, &mut pair.1));
            slot = if slot == last { NONE } else { self.index.neighbour(slot, RIGHT) };
        }
        pairs.into_iter()
    }

    pub fn range<Q: Ord + ?Sized, R: RangeBounds<Q>>(&self, range: R) -> Range<'_, K, V>
    where
        K: Borrow<Q>,
    {
        if let (
            Bound::Included(start) | Bound::Excluded(start),
            Bound::Included(end) | Bound::Excluded(end),
        ) = (range.start_bound(), range.end_bound())
        {
            assert!(*start <= *end, "range start is greater than range end in BTreeMap");
        }
        let first = self.within::<Q>(range.start_bound(), RIGHT);
        let last = self.within::<Q>(range.end_bound(), LEFT);
        let empty = first == NONE || last == NONE || self.entries[first].0 > self.entries[last].0;
        Range { map: self, ends: if empty { [NONE, NONE] } else { [first, last] } }
    }

    /// The slot nearest to `bound` among those that it admits, which lie towards `side`.
    fn within<Q: Ord + ?Sized>(&self, bound: Bound<&Q>, side: usize) -> usize
    where
        K: Borrow<Q>,
    {
        let (key, included) = match bound {
            Bound::Included(key) => (key, true),
            Bound::Excluded(key) => (key, false),
            Bound::Unbounded => return self.end(1 - side),
        };
        match self.search::<Q>(key) {
            Ok(slot) if included => slot,
            Ok(slot) => self.index.neighbour(slot, side),
            Err(gap) if gap.parent == NONE || gap.side != side => gap.parent,
            Err(gap) => self.index.neighbour(gap.parent, side),
        }
    }

    fn search<Q: Ord + ?Sized>(&self, key: &Q) -> Result<usize, Gap>
    where
        K: Borrow<Q>,
    {
        let mut gap = Gap { parent: NONE, side: LEFT };
        let mut slot = self.index.root;
        while slot != NONE {
            let side = match Q::cmp(key, <K as Borrow<Q>>::borrow(&self.entries[slot].0)) {
                Ordering::Less => LEFT,
                Ordering::Equal => return Ok(slot),
                Ordering::Greater => RIGHT,
            };
            gap = Gap { parent: slot, side };
            slot = self.index.child(slot, side);
        }
        Err(gap)
    }
}

/// Puts items that are listed by slot into the order of the tree.
fn in_order<T>(tree: &Tree, mut items: Vec<T>) -> vec::IntoIter<T> {
    let mut sorted: Vec<T> = Vec::with_capacity(items.len());
    let mut slot = tree.extreme(tree.root, LEFT);
    while slot != NONE {
        sorted.push(vec::take_at(&mut *items.buffer, slot));
        slot = tree.neighbour(slot, RIGHT);
    }
    sorted.into_iter()
}

/// `ends` holds the first and the last slot that are still to come.
pub struct Range<'a, K, V> {
    map: &'a BTreeMap<K, V>,
    ends: [usize; 2],
}

impl<'a, K, V> Range<'a, K, V> {
    fn take_end(&mut self, side: usize) -> Option<(&'a K, &'a V)> {
        let slot = self.ends[side];
        if slot == self.ends[1 - side] {
            self.ends = [NONE, NONE];
        } else {
            self.ends[side] = self.map.index.neighbour(slot, 1 - side);
        }
        self.map.pair(slot)
    }
}

impl<'a, K, V> Iterator for Range<'a, K, V> {
    type Item = (&'a K, &'a V);

    fn next(&mut self) -> Option<(&'a K, &'a V)> {
        self.take_end(LEFT)
    }
}

impl<'a, K, V> DoubleEndedIterator for Range<'a, K, V> {
    fn next_back(&mut self) -> Option<(&'a K, &'a V)> {
        self.take_end(RIGHT)
    }
}

pub struct Iter<'a, K, V> {
    range: Range<'a, K, V>,
    left: usize,
}

impl<'a, K, V> Clone for Iter<'a, K, V> {
    fn clone(&self) -> Self {
        Iter { range: Range { map: self.range.map, ends: self.range.ends }, left: self.left }
    }
}

impl<'a, K, V> Iterator for Iter<'a, K, V> {
    type Item = (&'a K, &'a V);

    fn next(&mut self) -> Option<(&'a K, &'a V)> {
        self.left = self.left.checked_sub(1)?;
        self.range.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        crate::iter::exactly(self.left)
    }
}

impl<'a, K, V> DoubleEndedIterator for Iter<'a, K, V> {
    fn next_back(&mut self) -> Option<(&'a K, &'a V)> {
        self.left = self.left.checked_sub(1)?;
        self.range.next_back()
    }
}

impl<'a, K, V> ExactSizeIterator for Iter<'a, K, V> {}

impl<K, V> Default for BTreeMap<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Ord, V: PartialEq> PartialEq for BTreeMap<K, V> {
    fn eq(&self, other: &Self) -> bool {
        Iterator::eq(self.iter(), other.iter())
    }
}

impl<K: Ord, V: Eq> Eq for BTreeMap<K, V> {}

impl<K: Debug, V: Debug> Debug for BTreeMap<K, V> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl<'a, K: Ord + Borrow<Q>, Q: Ord + ?Sized, V> Index<&'a Q> for BTreeMap<K, V> {
    type Output = V;
    fn index(&self, key: &'a Q) -> &V {
        self.get::<Q>(key).expect("no entry found for key")
    }
}

impl<K: Ord, V> Extend<(K, V)> for BTreeMap<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, iter: I) {
        for item in iter {
            self.insert(item.0, item.1);
        }
    }
}

impl<K: Ord, V> FromIterator<(K, V)> for BTreeMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(iter: I) -> Self {
        let mut all = Self::new();
        for item in iter {
            all.insert(item.0, item.1);
        }
        all
    }
}

impl<K: Ord, V, const N: usize> From<[(K, V); N]> for BTreeMap<K, V> {
    fn from(items: [(K, V); N]) -> Self {
        Self::from_iter(items)
    }
}

impl<'a, K, V> IntoIterator for &'a BTreeMap<K, V> {
    type Item = (&'a K, &'a V);
    type IntoIter = Iter<'a, K, V>;
    fn into_iter(self) -> Iter<'a, K, V> {
        self.iter()
    }
}

impl<'a, K, V> IntoIterator for &'a mut BTreeMap<K, V> {
    type Item = (&'a K, &'a mut V);
    type IntoIter = IterMut<'a, K, V>;
    fn into_iter(self) -> IterMut<'a, K, V> {
        self.iter_mut()
    }
}

impl<K: Hash, V: Hash> Hash for BTreeMap<K, V> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.len());
        for pair in self.iter() {
            Hash::hash(&pair, state);
        }
    }
}

impl<K, V> IntoIterator for BTreeMap<K, V> {
    type Item = (K, V);
    type IntoIter = IntoIter<K, V>;
    fn into_iter(self) -> IntoIter<K, V> {
        in_order(&self.index, self.entries)
    }
}

impl<K: Ord, V: PartialOrd> PartialOrd for BTreeMap<K, V> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Iterator::partial_cmp(self.iter(), other.iter())
    }
}

impl<K: Ord, V: Ord> Ord for BTreeMap<K, V> {
    fn cmp(&self, other: &Self) -> Ordering {
        Iterator::cmp(self.iter(), other.iter())
    }
}

impl<'a, K: Ord + Copy, V: Copy> Extend<(&'a K, &'a V)> for BTreeMap<K, V> {
    fn extend<I: IntoIterator<Item = (&'a K, &'a V)>>(&mut self, iter: I) {
        for (key, value) in iter {
            self.insert(*key, *value);
        }
    }
}
