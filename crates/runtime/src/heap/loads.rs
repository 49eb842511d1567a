//! The static data of each compilation that has been loaded, and when it stops being a root.
//!
//! Static objects never move, and their cells hold a program's top-level values. While a load has a
//! unit that is yet to end, or an export that nothing has replaced, it is **held**, and all its
//! data is a root. Otherwise it lives only as long as something leads to it: a value that points
//! into its data, a closure or a frame of its code, or an import by a load that lives.
//!
//! The copier knows nothing of this. If some load is not held, a major collection reads what it has
//! copied a second time, so a program that is run once pays nothing.

use std::ops::Range;
use std::rc::{Rc, Weak};

use midspan_base::Shape;

use super::copier::Copier;
use super::space::objects;
use super::{Heap, Roots};
use crate::Word;

/// One compilation, as one runtime has linked it.
#[derive(Debug)]
pub(super) struct Load {
    pub(super) data: Range<*mut Word>,
    code: Range<usize>,
    /// The cells of other loads that its code reads.
    imports: Box<[Word]>,
    hold: Weak<()>,
}

/// Keeps a load's data a root.
#[derive(Clone, Debug)]
pub(crate) struct Hold(Rc<()>);

/// Looks for the loads that are not held, among the addresses that it is shown.
pub(super) struct Search {
    /// The data and the code of each, in order, with its place in `unseen`.
    ranges: Vec<(Range<usize>, usize)>,
    unseen: Vec<Option<Load>>,
    found: Vec<Load>,
}

impl Search {
    /// Takes the loads that are not held out of `loads`, if there are any.
    pub(super) fn new(loads: &mut Vec<Load>) -> Option<Self> {
        let (mut ranges, mut unseen) = (Vec::new(), Vec::new());
        for load in loads.extract_if(.., |load| load.hold.strong_count() == 0) {
            let data = load.data.start as usize..load.data.end as usize;
            ranges.extend([data, load.code.clone()].map(|range| (range, unseen.len())));
            unseen.push(Some(load));
        }
        ranges.retain(|(range, _)| !range.is_empty());
        ranges.sort_unstable_by_key(|(range, _)| range.start);
        (!unseen.is_empty()).then_some(Self { ranges, unseen, found: Vec::new() })
    }

    fn address(&mut self, address: usize) {
        let next = self.ranges.partition_point(|(range, _)| range.end <= address);
        if let Some((_, load)) = self.ranges.get(next).filter(|it| it.0.contains(&address)) {
            self.found.extend(self.unseen[*load].take());
        }
    }

    fn value(&mut self, value: Word) {
        if !value.is_int() {
            self.address(value.0 as usize);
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
                object.header().scanned().for_each(|index| self.value(object.field(index)));
            }
        }
    }

    fn load(&mut self, load: &Load) {
        load.imports.iter().for_each(|&cell| self.value(cell));
        // SAFETY: a load's data is a run of objects.
        unsafe { self.run(load.data.clone()) };
    }
}

impl Heap {
    /// Makes `data` a root, for as long as the hold lasts or the program can reach it.
    ///
    /// # Safety
    /// `data` is a run of static objects. Only the code at the addresses `code` knows where they
    /// are, and it reads no static data of another load but the cells `imports`.
    pub(crate) unsafe fn add_load(
        &mut self,
        data: Range<*mut Word>,
        code: Range<usize>,
        imports: Box<[Word]>,
    ) -> Hold {
        let hold = Hold(Rc::new(()));
        self.loads.push(Load { data, code, imports, hold: Rc::downgrade(&hold.0) });
        hold
    }

    /// Takes back the loads of `search` that can be reached, and copies what they reach in turn.
    ///
    /// # Safety
    /// `copier` has copied all that the roots and the other loads reach, to `copies` and on.
    pub(super) unsafe fn keep_reached_loads(
        &mut self,
        mut search: Search,
        copier: &mut Copier,
        mut copies: *mut Word,
        roots: &mut dyn Roots,
    ) {
        self.visit_roots(roots, &mut |root| search.value(*root));
        roots.visit_code(&mut |address| search.address(address));
        self.loads.iter().for_each(|load| search.load(load));
        // SAFETY: regions, loads and what has been copied are runs of whole objects.
        unsafe {
            self.regions.spaces().for_each(|space| search.run(space.objects()));
            loop {
                search.run(std::mem::replace(&mut copies, copier.top)..copier.top);
                let Some(load) = search.found.pop() else { break };
                copier.scan_run(load.data.clone());
                copier.scan_copies();
                search.load(&load);
                self.loads.push(load);
            }
        }
    }
}
