//! Walking the frames of generated code, and the roots in them.

use midspan_flambda::{RootMaps, RootNode};
use midspan_runtime::{Roots, Word};

use super::Machine;
use crate::convention::Stop;
use crate::module::Site;
use crate::target;

/// The sites of all loaded code, by return address.
///
/// A raise waits for one look-up for each frame. Return addresses are spread evenly already, so this
/// table needs no hash function.
pub(super) struct Sites {
    sites: Vec<(usize, Site)>,
    /// Indices of `sites`, probed linearly. Its size is a power of two, and it is under half full.
    table: Vec<u32>,
}

impl Sites {
    const VACANT: u32 = u32::MAX;

    pub(super) fn new() -> Self {
        Self { sites: Vec::new(), table: vec![Self::VACANT] }
    }

    /// Where in the table to look for `pc`, in order.
    #[inline(always)]
    fn probes(&self, pc: usize) -> impl Iterator<Item = usize> + use<> {
        let mask = self.table.len() - 1;
        (pc / 4..).map(move |at| at & mask)
    }

    pub(super) fn extend(&mut self, sites: impl Iterator<Item = (usize, Site)>) {
        let mut first = self.sites.len();
        self.sites.extend(sites);
        if self.sites.len() * 2 >= self.table.len() {
            (first, self.table) =
                (0, vec![Self::VACANT; (self.sites.len() * 4).next_power_of_two()]);
        }
        for index in first..self.sites.len() {
            let vacant =
                self.probes(self.sites[index].0).find(|&at| self.table[at] == Self::VACANT);
            self.table[vacant.expect("probing has no end")] = index as u32;
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, pc: usize) -> Option<&Site> {
        let mut taken = self.probes(pc).map_while(|at| self.sites.get(self.table[at] as usize));
        taken.find(|(other, _)| *other == pc).map(|(_, site)| site)
    }
}

/// A frame that is stopped at a call.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub(super) pc: usize,
    pub(super) fp: usize,
    pub(super) site: &'a Site,
}

impl Frame<'_> {
    /// The word that is `bytes` below the frame pointer.
    pub(super) fn word(self, bytes: u32) -> *mut Word {
        (self.fp - bytes as usize) as *mut Word
    }
}

/// The frames of the activation that is stopped at `stop`, innermost first. They end at a return
/// address that is no site, which is the trampoline's.
///
/// # Safety
/// The activation stays stopped there, unless `stop` is that of an idle machine.
#[inline(always)]
pub(super) unsafe fn frames(sites: &Sites, stop: Stop) -> impl Iterator<Item = Frame<'_>> {
    let mut last: Option<Frame<'_>> = None;
    std::iter::from_fn(move || {
        // SAFETY: a frame with a site is one of generated code.
        let (pc, fp) = last.map_or((stop.pc, stop.fp), |inner| unsafe { target::caller(inner.fp) });
        let site = match last {
            // Recursion saves the look-up.
            Some(inner) if inner.pc == pc => inner.site,
            _ => sites.get(pc)?,
        };
        last = Some(Frame { pc, fp, site });
        last
    })
}

impl Machine {
    /// Where each activation has stopped.
    fn stops(&self) -> impl Iterator<Item = Stop> {
        self.suspended.iter().copied().chain([self.stop()])
    }
}

impl Roots for Machine {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Word)) -> usize {
        visit(&mut self.trace.exception);
        self.held.iter_mut().for_each(&mut *visit);
        let mut count = 0;
        for stop in self.stops() {
            // SAFETY: Rust runs only while every activation is stopped, and a site says which words
            // of its frame hold values.
            unsafe {
                for frame in frames(&self.sites, stop) {
                    let Site { mut roots, slots, crowd, crowd_roots, .. } = *frame.site;
                    while roots != 0 {
                        visit(&mut *frame.word(slots).add(roots.trailing_zeros() as usize));
                        roots &= roots - 1;
                    }
                    if let Some(distance) = crowd_roots {
                        let map = (frame.pc + distance.get() as usize) as *const RootNode;
                        RootMaps::for_each(
                            &|back| map.sub(back as usize).read_unaligned(),
                            &mut |at| {
                                visit(&mut *frame.word(crowd).add(at as usize));
                            },
                        );
                    }
                    count += 1;
                }
            }
        }
        count
    }

    fn visit_code(&self, visit: &mut dyn FnMut(usize)) {
        for stop in self.stops() {
            // SAFETY: Rust runs only while every activation is stopped.
            unsafe { frames(&self.sites, stop) }.for_each(|frame| visit(frame.pc - 1));
        }
    }
}
