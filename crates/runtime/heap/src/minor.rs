//! A minor collection, which moves all that is live in the nursery to the old space.
//!
//! Objects are copied depth first, so a list or a tree lies in the order in which it is walked. The
//! first word of a moved object points at its copy, and the second links the copies that are yet to be scanned.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::barrier::Remembered;
use crate::old::Old;
use crate::space::objects;
use crate::{FaultKind, Header, Heap, Roots, Word};

/// The copying of one minor collection.
pub(crate) struct Promoter<'a> {
    nursery: (u64, u64),
    old: &'a mut Old,
    /// The last moved object whose copy is yet to be scanned, or an int.
    unscanned: Word,
    words: usize,
}

impl Promoter<'_> {
    #[inline(always)]
    fn is_young(&self, value: Word) -> bool {
        // An int's low bit becomes the high bit, so one comparison will do.
        value.0.wrapping_sub(self.nursery.0).rotate_right(1) < self.nursery.1 / 2
    }

    /// Makes `slot` point at the copy of its object, if that is young.
    ///
    /// # Safety
    /// `slot` holds a value or 0.
    #[inline(always)]
    pub(crate) unsafe fn forward(&mut self, slot: *mut Word) {
        // SAFETY: a young value is an object or has been moved, and room for all has been reserved.
        unsafe {
            let object = *slot;
            if !self.is_young(object) {
                return;
            }
            let first = *object.address();
            if !first.is_int() {
                return *slot = first;
            }
            let header = Header(first.0);
            let copy = self.old.take(header.words());
            self.words += header.words();
            copy.set_header(header);
            // Most objects are tiny: a volatile loop keeps this from becoming a call of `memcpy`.
            let mut may_hold_young = header.fields() >= 16;
            if may_hold_young {
                copy.slot(0).copy_from_nonoverlapping(object.slot(0), header.fields());
            } else {
                for index in 0..header.fields() {
                    let field = object.field(index);
                    copy.slot(index).write_volatile(field);
                    // The nursery is larger than the nearest caches, so fetch the children together.
                    let is_young = self.is_young(field);
                    select_unpredictable(is_young, field, object).prefetch();
                    may_hold_young |= is_young;
                }
            }
            *object.address() = copy;
            *slot = copy;
            if may_hold_young {
                object.init(0, std::mem::replace(&mut self.unscanned, object));
            }
        }
    }

    #[inline(always)]
    unsafe fn scan(&mut self, object: Word) {
        // SAFETY: the object is whole, and its scanned fields hold values.
        unsafe {
            for index in object.header().scanned() {
                self.forward(object.slot(index));
            }
        }
    }

    unsafe fn scan_run(&mut self, run: Range<*mut Word>) {
        // SAFETY: the caller gives a run of whole objects.
        unsafe { objects(run).for_each(|object| self.scan(object)) }
    }

    /// Copies all that the copies reach.
    #[inline(never)]
    pub(crate) unsafe fn finish(&mut self) {
        // A local promoter stays in registers, which the stores through raw pointers would forbid.
        let mut local = Promoter { old: &mut *self.old, ..*self };
        while !local.unscanned.is_int() {
            // SAFETY: an object on the list has been moved, and has a link.
            unsafe {
                let moved = local.unscanned;
                local.unscanned = moved.field(0);
                local.scan(*moved.address());
            }
        }
        (self.unscanned, self.words) = (local.unscanned, local.words);
    }

    /// Where `value` is now, unless it is young and nothing has reached it.
    ///
    /// # Safety
    /// `value` was live when the collection began, or is 0.
    pub(crate) unsafe fn survivor(&self, value: Word) -> Option<Word> {
        if !self.is_young(value) {
            return Some(value);
        }
        // SAFETY: the nursery has not been emptied yet.
        Some(unsafe { *value.address() }).filter(|copy| !copy.is_int())
    }
}

impl Heap {
    /// Empties the nursery. If the system has no memory for that, nothing has moved.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    pub(crate) unsafe fn minor(&mut self, roots: &mut dyn Roots) -> Result<(), FaultKind> {
        self.statistics.peak_heap_words = self.peak_words();
        self.old.reserve(0, self.nursery.used())?;
        let mut fields = self.remembered.take();
        let nursery = (self.nursery.start as u64, self.nursery.bytes as u64);
        let mut promoter =
            Promoter { nursery, old: &mut self.old, unscanned: Word::UNIT, words: 0 };
        let mut count = self.regions.all_words();
        // SAFETY: roots and remembered fields hold values. Only a sweep frees the objects that those
        // fields are in, or the fresh ones, and both lists are empty when a sweep begins.
        unsafe {
            fields.iter().for_each(|&field| promoter.forward(field));
            self.fresh.drain(..).for_each(|object| promoter.scan(object));
            self.loads.young.drain(..).for_each(|export| promoter.forward(export.slot()));
            self.regions.kept().chain(self.regions.open()).for_each(|run| promoter.scan_run(run));
            let steps = self.persistent.visit(self.handles.get_mut(), roots, &mut |root| {
                count += 1;
                promoter.forward(root);
            });
            self.ephemerons.promote_data(&mut promoter);
            self.finalisers.promote(&mut promoter);
            promoter.finish();
            count += self.continuations.promote(&mut promoter, roots);

            self.ephemerons.follow_keys(&promoter);
            self.finalisers.follow(&promoter);
            self.objects.sweep(false, |object| promoter.survivor(object));
            let weak = roots.weak();
            *weak = promoter.survivor(*weak).unwrap_or(Word(0));
            let promoted = promoter.words;
            self.old.words += promoted;
            self.statistics.promoted_words += promoted as u64;
            self.schedule.note_minor(count + steps, promoted);
            self.shade(&fields);
        }
        fields.clear();
        self.remembered = Remembered::new(fields);
        self.statistics.heap_words += self.nursery.used() as u64;
        if self.schedule.is_stressed() {
            self.nursery.poison();
        }
        self.nursery.clear();
        Ok(())
    }
}
