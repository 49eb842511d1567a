//! The slots of a hash map's entries, chained by hash.

use crate::collections::NONE;

#[derive(Clone, Copy)]
struct Link {
    hash: u64,
    next: usize,
}

/// `links` runs parallel to the entries. The number of `heads` is zero or a power of two.
#[derive(Clone)]
struct Table {
    heads: Vec<usize>,
    links: Vec<Link>,
}

impl Table {
    fn new() -> Table {
        Table { heads: Vec::new(), links: Vec::new() }
    }

    fn bucket(&self, hash: u64) -> usize {
        hash as usize & (self.heads.len() - 1)
    }

    fn first(&self, hash: u64) -> usize {
        if self.heads.is_empty() {
            NONE
        } else {
            self.heads[self.bucket(hash)]
        }
    }

    /// Makes a place for the entry that is about to be pushed.
    fn add(&mut self, hash: u64) {
        let slot = self.links.len();
        if slot == self.heads.len() {
            self.heads = vec![NONE; (2 * slot).max(8)];
            for old in 0..slot {
                self.link(old);
            }
        }
        self.links.push(Link { hash, next: NONE });
        self.link(slot);
    }

    /// Takes an entry out, and moves the last one into its slot.
    fn remove<E>(&mut self, slot: usize, entries: &mut Vec<E>) -> E {
        let last = self.links.len() - 1;
        let next = self.links[slot].next;
        self.redirect(slot, next);
        if slot != last {
            self.redirect(last, slot);
        }
        self.links.swap_remove(slot);
        entries.swap_remove(slot)
    }

    fn link(&mut self, slot: usize) {
        let bucket = self.bucket(self.links[slot].hash);
        self.links[slot].next = self.heads[bucket];
        self.heads[bucket] = slot;
    }

    /// Makes whatever leads to `old` lead to `new`.
    fn redirect(&mut self, old: usize, new: usize) {
        let bucket = self.bucket(self.links[old].hash);
        let mut at = self.heads[bucket];
        if at == old {
            self.heads[bucket] = new;
            return;
        }
        while self.links[at].next != old {
            at = self.links[at].next;
        }
        self.links[at].next = new;
    }
}
