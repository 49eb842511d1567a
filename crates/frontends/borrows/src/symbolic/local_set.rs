//! Sets of locals that share what they have in common.
//!
//! Liveness keeps a set for each block, and those sets differ little. Each set is a persistent
//! binary trie, so a clone is free, and a union or a comparison skips the branches that both sides
//! share.

use std::rc::Rc;

use midspan_base::Id;

use crate::Local;

const WORD: usize = u64::BITS as usize;

/// Some locals of one function.
#[derive(Clone, PartialEq)]
pub(super) struct LocalSet {
    root: Node,
    /// How many locals the root has room for: a word's worth, times a power of two.
    width: usize,
}

/// No part that is empty is anything but `Bits(0)`, so equal sets have equal tries.
#[derive(Clone, PartialEq, Eq)]
enum Node {
    Bits(u64),
    Halves(Rc<[Node; 2]>),
}

impl LocalSet {
    /// The empty set, for a function of so many locals.
    pub(super) fn new(locals: usize) -> Self {
        Self { root: Node::EMPTY, width: locals.next_power_of_two().max(WORD) }
    }

    pub(super) fn contains(&self, local: Local) -> bool {
        let (mut node, mut width) = (&self.root, self.width);
        loop {
            width /= 2;
            match node {
                Node::Bits(bits) => return bits >> (local.index() % WORD) & 1 == 1,
                Node::Halves(halves) => node = &halves[local.index() / width % 2],
            }
        }
    }

    pub(super) fn insert(&mut self, local: Local) {
        if !self.contains(local) {
            self.root.flip(local.index(), self.width);
        }
    }

    pub(super) fn remove(&mut self, local: Local) {
        if self.contains(local) {
            self.root.flip(local.index(), self.width);
        }
    }

    pub(super) fn clear(&mut self) {
        self.root = Node::EMPTY;
    }

    pub(super) fn add_all(&mut self, other: &Self) {
        self.root = self.root.union(&other.root);
    }
}

impl Node {
    const EMPTY: Self = Self::Bits(0);

    fn flip(&mut self, index: usize, width: usize) {
        match self {
            Self::Bits(bits) if width == WORD => *bits ^= 1 << (index % WORD),
            Self::Bits(_) => {
                *self = Self::Halves(Rc::new([Self::EMPTY; 2]));
                self.flip(index, width);
            }
            Self::Halves(halves) => {
                Rc::make_mut(halves)[index / (width / 2) % 2].flip(index, width / 2);
                if **halves == [Self::EMPTY; 2] {
                    *self = Self::EMPTY;
                }
            }
        }
    }

    fn union(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Bits(ours), Self::Bits(theirs)) => Self::Bits(ours | theirs),
            (Self::Halves(ours), Self::Halves(theirs)) if !Rc::ptr_eq(ours, theirs) => {
                let both = [0, 1].map(|half| ours[half].union(&theirs[half]));
                let same = [ours, theirs].into_iter().find(|side| ***side == both);
                Self::Halves(same.map_or_else(|| Rc::new(both), Rc::clone))
            }
            (Self::Halves(_), _) => self.clone(),
            (Self::Bits(_), _) => other.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCALS: usize = 1000;

    fn multiples(of: usize) -> LocalSet {
        let mut set = LocalSet::new(LOCALS);
        (0..LOCALS).step_by(of).for_each(|index| set.insert(Local::new(index)));
        set
    }

    #[test]
    fn a_union_has_the_members_of_both_and_equals_any_set_of_those() {
        let mut set = multiples(7);
        set.add_all(&multiples(300));
        for index in 0..LOCALS {
            assert_eq!(set.contains(Local::new(index)), index % 7 == 0 || index % 300 == 0);
        }
        (0..LOCALS).filter(|it| it % 300 != 0).for_each(|index| set.remove(Local::new(index)));
        assert!(set == multiples(300));
    }
}
