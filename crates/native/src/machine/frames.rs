//! Walking the frames of generated code, and the roots in them.

use midspan_runtime::{Roots, Word};
use rustc_hash::FxHashMap;

use super::Machine;
use crate::convention::Stop;
use crate::module::Site;
use crate::target;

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
pub(super) unsafe fn frames(
    sites: &FxHashMap<usize, Site>,
    stop: Stop,
) -> impl Iterator<Item = Frame<'_>> {
    let mut last: Option<Frame<'_>> = None;
    std::iter::from_fn(move || {
        // SAFETY: a frame with a site is one of generated code.
        let (pc, fp) = last.map_or((stop.pc, stop.fp), |inner| unsafe { target::caller(inner.fp) });
        let site = match last {
            // Recursion saves the look-up.
            Some(inner) if inner.pc == pc => inner.site,
            _ => sites.get(&pc)?,
        };
        last = Some(Frame { pc, fp, site });
        last
    })
}

impl Roots for Machine {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Word)) -> usize {
        self.trace.forget_exception();
        self.held.iter_mut().for_each(&mut *visit);
        let mut count = 0;
        for stop in self.suspended.iter().copied().chain([self.stop()]) {
            // SAFETY: Rust runs only while every activation is stopped, and a site says which words
            // of its frame hold values.
            unsafe {
                for frame in frames(&self.sites, stop) {
                    let Site { mut roots, slots, crowd, crowd_words, .. } = *frame.site;
                    while roots != 0 {
                        visit(&mut *frame.word(slots).add(roots.trailing_zeros() as usize));
                        roots &= roots - 1;
                    }
                    (0..crowd_words as usize).for_each(|at| visit(&mut *frame.word(crowd).add(at)));
                    count += 1;
                }
            }
        }
        count
    }
}
