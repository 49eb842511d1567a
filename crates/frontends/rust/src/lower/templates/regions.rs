//! The lifetimes in types, and what a solver has found about them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::types::{Region, Ty};

/// The free lifetimes of `ty`, from left to right.
pub(super) fn regions_of(ty: &Ty) -> Vec<Region> {
    let mut regions = Vec::new();
    ty.map_regions(&mut |region| {
        regions.push(region);
        region
    });
    regions
}

/// `ty` with the slots from 0 up as its free lifetimes, and how many they are.
pub(super) fn number(ty: &Ty) -> (Ty, u32) {
    let mut count = 0;
    let numbered = ty.map_regions(&mut |_| {
        count += 1;
        Region::Slot(count - 1)
    });
    (numbered, count)
}

/// The pairs that a solver has recorded, with each slot merged into a lifetime that it equals.
pub(super) struct Solution {
    /// Leads to a named lifetime if there is an equal one, and else to the earliest equal slot.
    equal: FxHashMap<Region, Region>,
    pairs: Vec<(Region, Region)>,
}

impl Solution {
    pub(super) fn new(pairs: Vec<(Region, Region)>) -> Self {
        let known: FxHashSet<_> = pairs.iter().copied().collect();
        let mut solution = Self { equal: FxHashMap::default(), pairs: Vec::new() };
        for &(longer, shorter) in &pairs {
            if shorter == Region::Static || known.contains(&(shorter, longer)) {
                solution.merge(longer, shorter);
            }
        }
        Self { pairs, ..solution }
    }

    fn merge(&mut self, left: Region, right: Region) {
        let (from, to) = match (self.find(left), self.find(right)) {
            (Region::Slot(left), Region::Slot(right)) if left == right => return,
            (Region::Slot(left), Region::Slot(right)) => {
                (Region::Slot(left.max(right)), Region::Slot(left.min(right)))
            }
            (slot @ Region::Slot(_), named) | (named, slot @ Region::Slot(_)) => (slot, named),
            _ => return,
        };
        self.equal.insert(from, to);
    }

    /// The lifetime that stands for all those that equal `region`.
    pub(super) fn find(&self, mut region: Region) -> Region {
        while let Some(&next) = self.equal.get(&region) {
            region = next;
        }
        region
    }

    /// `ty` with only the lifetimes that have a name. The others are erased.
    pub(super) fn named(&self, ty: &Ty) -> Ty {
        ty.map_regions(&mut |region| match self.find(region) {
            Region::Slot(_) => Region::Erased,
            named => named,
        })
    }

    /// The bounds that merging has not settled, each once.
    pub(super) fn bounds(&self) -> Vec<(Region, Region)> {
        let mut seen = FxHashSet::default();
        let pairs =
            self.pairs.iter().map(|&(longer, shorter)| (self.find(longer), self.find(shorter)));
        pairs
            .filter(|&pair| pair.0 != pair.1 && pair.0 != Region::Static && seen.insert(pair))
            .collect()
    }
}

/// Gives lifetimes consecutive slots, in the order in which they are met.
#[derive(Default)]
pub(super) struct Numbering {
    first: u32,
    pub(super) met: Vec<Region>,
    slots: FxHashMap<Region, u32>,
}

impl Numbering {
    pub(super) fn starting_at(first: u32) -> Self {
        Self { first, ..Self::default() }
    }

    pub(super) fn slot(&mut self, region: Region) -> Region {
        if region == Region::Static {
            return region;
        }
        Region::Slot(*self.slots.entry(region).or_insert_with(|| {
            self.met.push(region);
            self.first + self.met.len() as u32 - 1
        }))
    }
}
