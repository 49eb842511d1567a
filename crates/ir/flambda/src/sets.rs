//! Persistent sets of numbers. They share structure, so many similar sets cost only their
//! differences.
//!
//! A set is a Patricia trie whose leaves are bitmaps (Okasaki and Gill, "Fast Mergeable Integer
//! Maps"). Branches are interned, so equal sets are equal as words. A set that lies within one run
//! of 64 numbers is a leaf, and takes no memory.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A set of `u64`s. It has a meaning only with the [`Sets`] that made it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Set {
    /// The first number of the range that it lies in, plus its height. That range holds
    /// `64 << height` numbers.
    range: u64,
    /// The bitmap of a leaf, or the index of a branch.
    contents: u64,
}

/// The bits of a number that choose among those of a leaf.
const LEAF: u64 = 63;

impl Set {
    /// The set of no numbers.
    pub const EMPTY: Self = Self { range: 0, contents: 0 };

    /// The set of one number.
    pub fn of(number: u64) -> Self {
        Self { range: number & !LEAF, contents: 1 << (number & LEAF) }
    }

    /// Its number, if it has exactly one.
    pub fn only(self) -> Option<u64> {
        self.bitmap().filter(|(_, bits)| bits.is_power_of_two()).map(|_| self.floor())
    }

    /// A lower bound on the set's numbers. It is used to order disjoint subtrees of one set.
    pub fn floor(self) -> u64 {
        self.start() + self.bitmap().map_or(0, |(_, bits)| u64::from(bits.trailing_zeros()))
    }

    /// For a leaf, the number that its lowest bit stands for, and its bits.
    pub(crate) fn bitmap(self) -> Option<(u64, u64)> {
        (self.height() == 0).then_some((self.range, self.contents))
    }

    fn leaf(start: u64, bits: u64) -> Self {
        if bits == 0 { Self::EMPTY } else { Self { range: start, contents: bits } }
    }

    fn start(self) -> u64 {
        self.range & !LEAF
    }

    fn height(self) -> u64 {
        self.range & LEAF
    }

    fn spans(self, number: u64) -> bool {
        ((number ^ self.range) / 64) >> self.height() == 0
    }

    /// Which half of a branch's range holds `number`.
    fn side(self, number: u64) -> usize {
        (((number / 32) >> self.height()) & 1) as usize
    }
}

/// The branches of some sets.
///
/// ```
/// use midspan_flambda::{Set, Sets};
///
/// let mut sets = Sets::default();
/// let both = sets.union(Set::of(1), Set::of(1000));
/// assert_eq!(sets.halves(both), Some([Set::of(1), Set::of(1000)]));
/// assert_eq!(sets.without(both, 1), Set::of(1000));
/// ```
#[derive(Default)]
pub struct Sets {
    branches: IndexSet<[Set; 2], FxBuildHasher>,
    /// The unions that have been found, by the indices of two branches with one range.
    unions: FxHashMap<[u64; 2], Set>,
}

impl Sets {
    /// The numbers of either set.
    pub fn union(&mut self, a: Set, b: Set) -> Set {
        if a == b || a == Set::EMPTY || b == Set::EMPTY {
            return if a == Set::EMPTY { b } else { a };
        }
        let (tall, short) = if a.height() < b.height() { (b, a) } else { (a, b) };
        if !tall.spans(short.start()) {
            return self.branch(if a.start() < b.start() { [a, b] } else { [b, a] });
        }
        if let Some((start, bits)) = tall.bitmap() {
            return Set::leaf(start, bits | short.contents);
        }
        if tall.height() > short.height() {
            return self.change(tall, short.start(), |sets, half| sets.union(half, short));
        }
        let key = [a.contents, b.contents];
        if let Some(&known) = self.unions.get(&key) {
            return known;
        }
        let (ours, theirs) = (self.children(a), self.children(b));
        let halves = [0, 1].map(|side| self.union(ours[side], theirs[side]));
        let union = self.branch(halves);
        self.unions.insert(key, union);
        union
    }

    /// The numbers of `set` other than `number`.
    pub fn without(&mut self, set: Set, number: u64) -> Set {
        match set.bitmap() {
            _ if !set.spans(number) => set,
            Some((start, bits)) => Set::leaf(start, bits & !Set::of(number).contents),
            None => self.change(set, number, |sets, half| sets.without(half, number)),
        }
    }

    /// The numbers of `set` that are less than `limit`.
    pub fn below(&mut self, set: Set, limit: u64) -> Set {
        match set.bitmap() {
            _ if limit <= set.start() => Set::EMPTY,
            _ if !set.spans(limit) => set,
            Some((start, bits)) => Set::leaf(start, bits & (Set::of(limit).contents - 1)),
            None => {
                let halves = self.children(set).map(|half| self.below(half, limit));
                self.branch(halves)
            }
        }
    }

    /// Splits a set of several numbers at the highest bit in which they differ.
    pub fn halves(&self, set: Set) -> Option<[Set; 2]> {
        let Some((start, bits)) = set.bitmap() else { return Some(self.children(set)) };
        let highest = bits.checked_ilog2()?;
        let differing = (highest ^ bits.trailing_zeros()).checked_ilog2()?;
        let lower = (1 << (highest >> differing << differing)) - 1;
        Some([bits & lower, bits & !lower].map(|bits| Set::leaf(start, bits)))
    }

    pub(crate) fn children(&self, branch: Set) -> [Set; 2] {
        self.branches[branch.contents as usize]
    }

    /// Replaces the half of `branch` that spans `number`.
    fn change(&mut self, branch: Set, number: u64, by: impl FnOnce(&mut Self, Set) -> Set) -> Set {
        let (old, side) = (self.children(branch), branch.side(number));
        let mut new = old;
        new[side] = by(self, old[side]);
        if new == old { branch } else { self.branch(new) }
    }

    /// The union of two sets whose ranges are disjoint and in order.
    fn branch(&mut self, [low, high]: [Set; 2]) -> Set {
        if low == Set::EMPTY || high == Set::EMPTY {
            return if low == Set::EMPTY { high } else { low };
        }
        let differing = (low.start() ^ high.start()).ilog2();
        let range = low.start() >> differing << differing | u64::from(differing - LEAF.ilog2());
        Set { range, contents: self.branches.insert_full([low, high]).0 as u64 }
    }
}
