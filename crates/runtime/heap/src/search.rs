//! The second pass of a major collection, which looks for pointers to what the copier leaves alone:
//! loads that are not running, and local objects that Rust has kept.
//!
//! It reads the roots and the copies again, and stops as soon as it has nothing left to look for. So
//! the copier's loop knows nothing of this, and a program that is run once pays nothing.

use std::ops::Range;

use midspan_base::Shape;

use crate::copier::Copier;
use crate::loads::Load;
use crate::space::objects;
use crate::{Heap, Roots, Word};

struct Search<'a> {
    copier: &'a mut Copier,
    /// The copies that are yet to be read start here.
    copies: *mut Word,
    /// The data and the code of each load that is looked for, in order, with its place in `unseen`.
    ranges: Vec<(Range<usize>, usize)>,
    /// Each such load, by the address of its data, until it is found.
    unseen: Vec<Option<*mut Word>>,
    missing: usize,
    /// The loads that are found, and yet to be read.
    found: Vec<*mut Word>,
    /// The kept local objects, in order. A dead pointer may point into the middle of one.
    kept: Vec<*mut Word>,
}

impl Search<'_> {
    fn is_over(&self) -> bool {
        self.missing == 0 && self.kept.is_empty()
    }

    fn address(&mut self, address: usize) {
        let next = self.ranges.partition_point(|(range, _)| range.end <= address);
        if let Some((_, load)) = self.ranges.get(next).filter(|it| it.0.contains(&address))
            && let Some(data) = self.unseen[*load].take()
        {
            self.missing -= 1;
            self.found.push(data);
        }
    }

    /// # Safety
    /// `slot` holds a value.
    unsafe fn slot(&mut self, slot: *mut Word) {
        // SAFETY: a kept object is whole or has been moved, and the new space has room for them all.
        unsafe {
            let value = *slot;
            if value.is_int() || self.copier.has_copied(value) {
                return;
            }
            if self.kept.binary_search(&value.address()).is_err() {
                return self.address(value.0 as usize);
            }
            self.copier.relocate(slot);
            (*slot).set_header((*slot).header().not_local());
        }
    }

    /// # Safety
    /// `run` is a run of whole objects.
    unsafe fn run(&mut self, run: Range<*mut Word>) {
        // SAFETY: scanned fields hold values, and a closure starts with its code.
        unsafe {
            for object in objects(run) {
                if self.is_over() {
                    return;
                }
                if object.is(Shape::Closure) {
                    self.address(object.field(0).0 as usize);
                }
                object.header().scanned().for_each(|index| self.slot(object.slot(index)));
            }
        }
    }

    /// # Safety
    /// `load` has been started.
    unsafe fn load(&mut self, load: &Load) {
        // SAFETY: a load's data is a run of objects, and its exports hold values.
        unsafe {
            self.run(load.data.clone());
            load.exports.iter().for_each(|export| self.slot(export.slot()));
        }
    }
}

impl Copier {
    /// # Safety
    /// `load` has been started.
    pub(crate) unsafe fn scan_load(&mut self, load: &Load) {
        // SAFETY: a load's data is a run of objects, and its exports hold values.
        unsafe {
            self.scan_run(load.data.clone());
            load.exports.iter().for_each(|export| self.forward(export.slot()));
        }
    }
}

impl Heap {
    /// Finds the loads and the kept local objects that can be reached, copies what those reach in
    /// turn, and frees the others.
    ///
    /// # Safety
    /// `copier` has copied all that the roots, the exports, the open regions and the running load
    /// reach. Its space has room for the kept objects.
    pub(crate) unsafe fn search(&mut self, copier: &mut Copier, roots: &mut dyn Roots) {
        let (mut ranges, mut unseen) = (Vec::new(), Vec::new());
        for (&start, load) in self.loads.all.iter().filter(|it| Some(*it.0) != self.loads.running) {
            let data = start as usize..load.data.end as usize;
            ranges.extend([data, load.code.clone()].map(|range| (range, unseen.len())));
            unseen.push(Some(start));
        }
        ranges.retain(|(range, _)| !range.is_empty());
        ranges.sort_unstable_by_key(|(range, _)| range.start);
        // SAFETY: regions hold whole objects.
        let kept = self.regions.kept().flat_map(|run| unsafe { objects(run) });
        let mut kept: Vec<_> = kept.map(Word::address).collect();
        kept.sort();
        let (copies, missing) = (copier.start, unseen.len());
        let mut search =
            Search { copier, copies, ranges, unseen, missing, found: Vec::new(), kept };
        if search.is_over() {
            return;
        }
        // SAFETY: roots and exports hold values. Regions, loads and copies are runs of objects.
        unsafe {
            self.visit_roots(roots, &mut |root| search.slot(root));
            roots.visit_code(&mut |address| search.address(address));
            self.loads.exports.values().for_each(|export| search.slot(export.slot()));
            self.loads.running.iter().for_each(|data| search.load(&self.loads.all[data]));
            self.regions.open().for_each(|run| search.run(run));
            loop {
                while let Some(data) = search.found.pop() {
                    search.copier.scan_load(&self.loads.all[&data]);
                    search.load(&self.loads.all[&data]);
                }
                search.copier.scan_copies();
                let unread = search.copies..search.copier.top;
                if unread.is_empty() {
                    break;
                }
                search.copies = unread.end;
                search.run(unread);
            }
        }
        search.unseen.into_iter().flatten().for_each(|data| self.loads.free(data));
        self.regions.free_kept();
    }
}
