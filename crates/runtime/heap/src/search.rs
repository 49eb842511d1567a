//! The second pass of a major collection, which looks for pointers to what the copier leaves alone:
//! loads that are not running, and local objects that Rust has kept.
//!
//! It reads the roots and the copies again, so the copier's loop knows nothing of this, and a program
//! that is run once pays nothing. Inside a load it follows each function to what its code uses. A cell
//! therefore keeps its value only while some function that reads it can still be called.

use std::ops::Range;

use midspan_base::Shape;

use crate::copier::Copier;
use crate::loads::{Load, Part};
use crate::space::objects;
use crate::{Heap, Roots, Word};

struct Search<'a> {
    copier: &'a mut Copier,
    /// The copies that are yet to be read start here.
    copies: *mut Word,
    /// The data and the code of each load that is looked for, in order, with its place in `loads`.
    ranges: Vec<(Range<usize>, usize)>,
    /// Each such load, and which of its parts have been reached. That is empty until the load is.
    loads: Vec<(&'a Load, Vec<bool>)>,
    /// The parts that are reached and yet to be read, each after the place of its load.
    unread: Vec<(usize, Part)>,
    /// The kept local objects, in order. A dead pointer may point into the middle of one.
    kept: Vec<*mut Word>,
}

impl Search<'_> {
    fn address(&mut self, address: usize) {
        let next = self.ranges.partition_point(|(range, _)| range.end <= address);
        if let Some(&(_, at)) = self.ranges.get(next).filter(|it| it.0.contains(&address)) {
            let (load, reached) = &mut self.loads[at];
            reached.resize(load.parts(), false);
            load.part_at(address).into_iter().for_each(|part| self.reach(at, part));
        }
    }

    fn reach(&mut self, at: usize, part: Part) {
        if !std::mem::replace(&mut self.loads[at].1[part as usize], true) {
            self.unread.push((at, part));
        }
    }

    /// Copies and searches what a part of a load points to.
    ///
    /// # Safety
    /// The part has been reachable at every collection so far.
    unsafe fn read(&mut self, at: usize, part: Part) {
        let load = self.loads[at].0;
        let Some(word) = (part as usize).checked_sub(load.uses.len()) else {
            return load.uses[part as usize].iter().for_each(|&used| self.reach(at, used));
        };
        // SAFETY: a word that code or a value names starts an object, and an export holds a value.
        unsafe {
            if let Some(link) = word.checked_sub(load.words()) {
                let slot = load.exports[link].as_ref().expect("only exports are used").slot();
                self.copier.forward(slot);
                return self.slot(slot);
            }
            let object = Word::pointer(load.data.start.add(word));
            self.copier.scan_object(object);
            self.run(object.address()..object.slot(object.header().fields()));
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
            load.exports.iter().flatten().for_each(|export| self.slot(export.slot()));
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
            load.exports.iter().flatten().for_each(|export| self.forward(export.slot()));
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
        // The search holds the loads while the roots, which are also the heap's, are visited.
        let all = std::mem::take(&mut self.loads.all);
        let (mut ranges, mut loads) = (Vec::new(), Vec::new());
        for load in all.values().filter(|load| Some(load.data.start) != self.loads.running) {
            let data = load.data.start as usize..load.data.end as usize;
            ranges.extend([data, load.code.clone()].map(|range| (range, loads.len())));
            loads.push((load, Vec::new()));
        }
        ranges.retain(|(range, _)| !range.is_empty());
        ranges.sort_unstable_by_key(|(range, _)| range.start);
        // SAFETY: regions hold whole objects.
        let kept = self.regions.kept().flat_map(|run| unsafe { objects(run) });
        let mut kept: Vec<_> = kept.map(Word::address).collect();
        kept.sort();
        if loads.is_empty() && kept.is_empty() {
            self.loads.all = all;
            return;
        }
        let copies = copier.start;
        let mut search = Search { copier, copies, ranges, loads, unread: Vec::new(), kept };
        // SAFETY: roots and exports hold values. Regions, loads and copies are runs of objects.
        unsafe {
            self.visit_roots(roots, &mut |root| search.slot(root));
            roots.visit_code(&mut |address| search.address(address));
            self.loads.exports.values().for_each(|export| search.slot(export.slot()));
            self.loads.running.iter().for_each(|data| search.load(&all[data]));
            self.regions.open().for_each(|run| search.run(run));
            loop {
                while let Some((at, part)) = search.unread.pop() {
                    search.read(at, part);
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
        let dead = search.loads.iter().filter(|(_, reached)| reached.is_empty());
        let dead: Vec<_> = dead.map(|(load, _)| load.data.start).collect();
        self.loads.all = all;
        dead.into_iter().for_each(|data| self.loads.free(data));
        self.regions.free_kept();
    }
}
