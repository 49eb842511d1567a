//! The write barrier, and the fields that it remembers for the next minor collection.
//!
//! A store is remembered if its value is **watched** and its object is not young. Young values are
//! always watched. While the old space is being marked in slices every pointer is, because the marker
//! may have passed the field already.

use crate::{Heap, Word};

/// A range of addresses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Watched {
    pub(crate) start: usize,
    pub(crate) bytes: usize,
}

/// A list of fields, to which generated code adds by moving `top` up, and not past `limit`.
#[derive(Debug)]
pub(crate) struct Remembered {
    pub(crate) top: *mut *mut Word,
    pub(crate) limit: *mut *mut Word,
    /// Holds the memory. Its own length is 0.
    memory: Vec<*mut Word>,
}

impl Remembered {
    const FIRST_CAPACITY: usize = 256;

    pub(crate) fn new(mut fields: Vec<*mut Word>) -> Self {
        let start = fields.as_mut_ptr();
        let (top, limit) =
            (start.wrapping_add(fields.len()), start.wrapping_add(fields.capacity()));
        // SAFETY: pointers need no dropping, and unlike `clear` this says that they stay.
        unsafe { fields.set_len(0) };
        Self { top, limit, memory: fields }
    }

    /// Takes the list out, and leaves one that has no room.
    pub(crate) fn take(&mut self) -> Vec<*mut Word> {
        let Self { top, mut memory, .. } = std::mem::replace(self, Self::new(Vec::new()));
        // SAFETY: the fields below `top` have been written.
        unsafe { memory.set_len(top.offset_from_unsigned(memory.as_ptr())) };
        memory
    }
}

impl Heap {
    /// Stores a value in a field, with the write barrier.
    ///
    /// # Safety
    /// `object` is live and `index` is one of its scanned fields. `value` is a live value.
    #[inline(always)]
    pub unsafe fn store(&mut self, object: Word, index: usize, value: Word) {
        let is_watched = (value.0 as usize).wrapping_sub(self.watched.start) < self.watched.bytes;
        // SAFETY: the caller vouches for the field.
        unsafe {
            let before = object.slot(index).replace(value);
            // A field that held a young value is remembered already. A region's words may be reused
            // for unboxed data, and regions are scanned whole anyway.
            if !value.is_int()
                && is_watched
                && !self.nursery.contains(object)
                && !self.is_young(before)
                && !object.header().is_local()
            {
                self.remember(object.slot(index));
            }
        }
    }

    /// Whether `value` points into the nursery.
    #[inline(always)]
    pub fn is_young(&self, value: Word) -> bool {
        !value.is_int() && self.nursery.contains(value)
    }

    /// Has the next minor collection look at `field`.
    ///
    /// # Safety
    /// It is a scanned field of a live object that is neither young nor local.
    #[inline(never)]
    pub unsafe fn remember(&mut self, field: *mut Word) {
        // SAFETY: remembered fields hold values, and there is room below the limit.
        unsafe {
            if self.remembered.top == self.remembered.limit {
                self.make_room_to_remember();
            }
            self.remembered.top.write(field);
            self.remembered.top = self.remembered.top.add(1);
        }
    }

    /// A loop that never allocates could otherwise remember one field without end.
    #[cold]
    unsafe fn make_room_to_remember(&mut self) {
        let mut fields = self.remembered.take();
        if fields.len() > self.nursery.capacity() {
            // SAFETY: remembered fields hold values.
            unsafe {
                self.shade(&fields);
                fields.retain(|&field| self.is_young(*field));
            }
            fields.sort_unstable();
            fields.dedup();
        }
        fields.reserve(fields.len().max(Remembered::FIRST_CAPACITY));
        self.remembered = Remembered::new(fields);
    }

    /// Sets what the barrier watches. The nursery has been replaced, or a marking has begun or ended.
    pub(crate) fn watch(&mut self) {
        self.watched = match self.schedule.is_marking() {
            true => Watched { start: 0, bytes: usize::MAX },
            false => Watched { start: self.nursery.start as usize, bytes: self.nursery.bytes },
        };
    }
}
