//! Which resting locals a join must look at.
//!
//! Paths are followed depth first, so everything that happens between a fork and its join happens
//! on a path from that fork. A resting local can therefore differ between those paths only if it
//! started resting in that period.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::Local;

/// A point in the history of a [`Journal`].
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment(u64);

/// When each local in scope was last put to rest, on any path.
#[derive(Default)]
pub(super) struct Journal {
    now: Moment,
    by_moment: BTreeMap<Moment, Local>,
    by_local: FxHashMap<Local, Moment>,
}

impl Journal {
    pub(super) fn now(&self) -> Moment {
        self.now
    }

    pub(super) fn record(&mut self, local: Local) {
        self.forget(local);
        self.by_moment.insert(self.now, local);
        self.by_local.insert(local, self.now);
        self.now.0 += 1;
    }

    pub(super) fn forget(&mut self, local: Local) {
        if let Some(moment) = self.by_local.remove(&local) {
            self.by_moment.remove(&moment);
        }
    }

    pub(super) fn since(&self, moment: Moment) -> impl Iterator<Item = Local> {
        self.by_moment.range(moment..).map(|(_, &local)| local)
    }
}
