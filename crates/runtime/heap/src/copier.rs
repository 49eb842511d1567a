//! Copying live objects, breadth first (Cheney, 1970).

use std::ops::Range;

use crate::space::{Space, objects};
use crate::{Header, Word};

/// One collection's copying, from two address ranges to the free end of a space.
#[derive(Clone, Copy)]
pub(crate) struct Copier {
    from: [(u64, u64); 2],
    /// The first copy.
    pub(crate) start: *mut Word,
    scan: *mut Word,
    pub(crate) top: *mut Word,
}

impl Copier {
    pub(crate) fn new(nursery: &Space, old: &Space, to: &Space) -> Self {
        let from = [nursery, old].map(|space| (space.start as u64, space.bytes as u64));
        Self { from, start: to.free.top, scan: to.free.top, top: to.free.top }
    }

    #[inline(always)]
    fn moves(&self, value: Word) -> bool {
        !value.is_int() && self.from.iter().any(|&(start, len)| value.0.wrapping_sub(start) < len)
    }

    pub(crate) fn has_copied(&self, value: Word) -> bool {
        (self.start..self.top).contains(&value.address())
    }

    /// Makes `slot`, which holds a value, point at its object's copy.
    #[inline(always)]
    pub(crate) unsafe fn forward(&mut self, slot: *mut Word) {
        // SAFETY: a value inside the ranges is an object, and the target space has room for all.
        unsafe {
            if self.moves(*slot) {
                self.relocate(slot);
            }
        }
    }

    /// Copies the object that `slot` points at, unless that has been done, and points it at the copy.
    #[inline(always)]
    pub(crate) unsafe fn relocate(&mut self, slot: *mut Word) {
        // SAFETY: the caller gives an object, for which the target space has room.
        unsafe {
            let object = *slot;
            let first = *object.address();
            if !first.is_int() {
                return *slot = first;
            }
            let copy = Word::pointer(self.top);
            let fields = Header(first.0).fields();
            *self.top = first;
            // Most objects are tiny: a volatile loop keeps this from becoming a call of `memcpy`.
            if fields < 16 {
                (0..fields).for_each(|i| copy.slot(i).write_volatile(object.field(i)));
            } else {
                copy.slot(0).copy_from_nonoverlapping(object.slot(0), fields);
            }
            self.top = copy.slot(fields);
            *object.address() = copy;
            *slot = copy;
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn scan_object(&mut self, object: Word) {
        // SAFETY: the object is whole, and its scanned fields hold values.
        unsafe { object.header().scanned().for_each(|index| self.forward(object.slot(index))) }
    }

    pub(crate) unsafe fn scan_run(&mut self, run: Range<*mut Word>) {
        // SAFETY: the caller gives a run of whole objects.
        unsafe { objects(run).for_each(|object| self.scan_object(object)) }
    }

    pub(crate) unsafe fn scan_copies(&mut self) {
        // A local copy stays in registers, which the stores through raw pointers would forbid.
        let mut copier = *self;
        while copier.scan < copier.top {
            let object = Word::pointer(copier.scan);
            // SAFETY: what lies between `scan` and `top` is a run of objects.
            unsafe {
                copier.scan = copier.scan.add(object.header().words());
                copier.scan_object(object);
            }
        }
        *self = copier;
    }

    /// Where `object` is now, if it was reached.
    pub(crate) unsafe fn survivor(&self, object: Word) -> Option<Word> {
        if !self.moves(object) {
            return Some(object);
        }
        // SAFETY: the spaces that were copied from are still mapped.
        Some(unsafe { *object.address() }).filter(|copy| !copy.is_int())
    }
}
