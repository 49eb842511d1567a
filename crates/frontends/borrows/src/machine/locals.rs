//! The values of the locals of one call.
//!
//! A local that holds no reference and is not borrowed may be marked as **resting**, until it is
//! next changed or borrowed. The paths of a symbolic run share their resting locals, so those
//! locals cost nothing at a fork, a join or a jump. A concrete run has no forks, so none of its
//! locals rest.

use std::collections::{BTreeMap, BTreeSet};

use super::value::Value;
use crate::{Local, Place};

#[derive(Clone, Default)]
pub(crate) struct Locals {
    active: BTreeMap<Local, Value>,
    /// The resting locals. An entry is not removed when its local becomes active again, or dies.
    /// That is safe because no path runs a block twice, so a dead local is never looked up.
    resting: rpds::RedBlackTreeMap<Local, Value>,
    /// Those that hold a two-phase borrow.
    reserving: BTreeSet<Local>,
}

impl Locals {
    /// The value of `local`, unless it has never been assigned.
    pub(crate) fn get(&self, local: Local) -> Option<&Value> {
        self.active.get(&local).or_else(|| self.resting.get(&local))
    }

    pub(crate) fn set(&mut self, local: Local, value: Value) {
        if value.reserved_place().is_some() {
            self.reserving.insert(local);
        } else {
            self.reserving.remove(&local);
        }
        self.active.insert(local, value);
    }

    /// The locals that are not at rest, in order.
    pub(crate) fn active(&self) -> impl Iterator<Item = (Local, &Value)> {
        self.active.iter().map(|(&local, value)| (local, value))
    }

    /// The places that are in the first phase of a borrow.
    pub(super) fn reserved_places(&self) -> impl Iterator<Item = &Place> {
        self.reserving.iter().filter_map(|local| self.active.get(local)?.reserved_place())
    }

    /// Removes the active ones among `dying`, which are in order, and gives them in order.
    pub(super) fn remove(&mut self, dying: &[Local]) -> Vec<(Local, Value)> {
        let found: Vec<Local>;
        let dying = if self.active.len() < dying.len() {
            found =
                self.active.keys().copied().filter(|it| dying.binary_search(it).is_ok()).collect();
            &found
        } else {
            dying
        };
        let remove = |local| {
            self.reserving.remove(local);
            self.active.remove_entry(local)
        };
        dying.iter().filter_map(remove).collect()
    }

    /// Marks as resting each local that can rest, and calls `rested` on it.
    pub(crate) fn rest(&mut self, mut rested: impl FnMut(Local)) {
        self.active.retain(|&local, value| {
            if value.can_rest() {
                self.resting.insert_mut(local, value.clone());
                rested(local);
            }
            !value.can_rest()
        });
    }
}
