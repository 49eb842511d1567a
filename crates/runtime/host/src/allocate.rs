//! Allocation and collection from a host function. Any of these may move objects.

use std::any::Any;

use midspan_base::{Boxed, Elements, Shape, Tag};
use midspan_heap::{FaultKind, Header, Word};

use crate::{Context, Handle, Unwind};

fn signed(length: usize) -> i64 {
    i64::try_from(length).unwrap_or(i64::MAX)
}

impl<'c> Context<'c> {
    /// A block.
    pub fn new_block(&mut self, tag: Tag, fields: &[Handle<'_>]) -> Result<Handle<'c>, Unwind> {
        self.heap.checked_length(signed(fields.len()))?;
        // SAFETY: the engine and the handles are the roots. Every field is filled, even if a handle is bad.
        unsafe {
            let block =
                self.heap.allocate(Header::block(tag, fields.len()), self.caller, &mut [])?;
            (0..fields.len()).for_each(|index| block.init(index, Word::UNIT));
            for (index, &field) in fields.iter().enumerate() {
                block.init(index, self.kept_word(field)?);
            }
            Ok(self.adopt(block))
        }
    }

    /// A block with `element` in each of its `length` fields.
    #[inline]
    pub fn new_filled_block(
        &mut self,
        tag: Tag,
        length: usize,
        element: Handle<'_>,
    ) -> Result<Handle<'c>, Unwind> {
        let element = self.kept_word(element)?;
        // SAFETY: the engine and the handles are the roots, and the element is a value.
        unsafe {
            let block =
                self.heap.new_array(Elements::Values, signed(length), element, self.caller)?;
            block.set_header(Header::block(tag, length));
            Ok(self.adopt(block))
        }
    }

    /// A float array with `element` in each of its `length` places.
    pub fn new_filled_floats(&mut self, length: usize, element: f64) -> Result<Handle<'c>, Unwind> {
        let (length, element) = (signed(length), Word::float(element));
        // SAFETY: the engine and the handles are the roots.
        unsafe {
            let array = self.heap.new_array(Elements::Floats, length, element, self.caller)?;
            Ok(self.adopt(array))
        }
    }

    /// A byte string of `length` zeros.
    pub fn new_zeroed_bytes(&mut self, length: usize) -> Result<Handle<'c>, Unwind> {
        // SAFETY: the engine and the handles are the roots.
        unsafe {
            let bytes = self.heap.new_bytes(signed(length), self.caller)?;
            Ok(self.adopt(bytes))
        }
    }

    /// A byte string.
    pub fn new_bytes(&mut self, contents: impl AsRef<[u8]>) -> Result<Handle<'c>, Unwind> {
        let contents = contents.as_ref();
        let bytes = self.new_zeroed_bytes(contents.len())?;
        self.bytes_mut(bytes)?.copy_from_slice(contents);
        Ok(bytes)
    }

    #[inline]
    fn new_box(&mut self, boxed: Boxed, bits: u64) -> Result<Handle<'c>, Unwind> {
        // SAFETY: the engine and the handles are the roots.
        unsafe {
            let object = self.heap.new_box(boxed, Word(bits), self.caller)?;
            Ok(self.adopt(object))
        }
    }

    /// A boxed `i32`.
    pub fn new_i32(&mut self, number: i32) -> Result<Handle<'c>, Unwind> {
        self.new_box(Boxed::I32, i64::from(number) as u64)
    }

    /// A boxed `i64`.
    pub fn new_i64(&mut self, number: i64) -> Result<Handle<'c>, Unwind> {
        self.new_box(Boxed::I64, number as u64)
    }

    /// A boxed pointer-sized integer.
    pub fn new_size(&mut self, number: i64) -> Result<Handle<'c>, Unwind> {
        self.new_box(Boxed::Size, number as u64)
    }

    /// A boxed float.
    pub fn new_f64(&mut self, number: f64) -> Result<Handle<'c>, Unwind> {
        self.new_box(Boxed::F64, number.to_bits())
    }

    /// Puts a Rust object on the heap. It is dropped when a collection finds it dead, or with the
    /// runtime. New objects bring the next collection closer, by their number and their size.
    pub fn new_object(&mut self, object: impl Any) -> Result<Handle<'c>, Unwind> {
        self.new_object_owning(object, 0)
    }

    /// Like [`Context::new_object`], for an object that owns `bytes` of memory outside itself, as a
    /// `Vec` does. The more that is, the sooner the collector looks whether the object is dead.
    pub fn new_object_owning(
        &mut self,
        object: impl Any,
        bytes: usize,
    ) -> Result<Handle<'c>, Unwind> {
        let bytes = bytes.saturating_add(size_of_val(&object));
        // SAFETY: the engine and the handles are the roots, and the stand-in is new.
        unsafe {
            self.heap.collect_objects(self.caller)?;
            let stand_in = self.heap.allocate(Header::OBJECT, self.caller, &mut [])?;
            self.heap.objects.insert(stand_in, Box::new(object), bytes);
            Ok(self.adopt(stand_in))
        }
    }

    /// A shallow copy. Ints, thunks, ephemerons and Rust objects are their own copies.
    pub fn duplicate(&mut self, original: Handle<'_>) -> Result<Handle<'c>, Unwind> {
        let keep = &mut [self.word(original)?];
        // SAFETY: the engine, the handles and `keep` are the roots; the copy gets every field.
        unsafe {
            if matches!(keep[0].shape(), Shape::Int | Shape::Thunk | Shape::Object) {
                return Ok(self.adopt(keep[0]));
            }
            let header = keep[0].header().not_local();
            if !header.scanned().is_empty() {
                self.heap.keep(keep[0]);
            }
            let copy = self.heap.allocate(header, self.caller, keep)?;
            copy.slot(0).copy_from_nonoverlapping(keep[0].slot(0), header.fields());
            Ok(self.adopt(copy))
        }
    }

    /// Collects the youngest objects now.
    pub fn collect_minor(&mut self) -> Result<(), Unwind> {
        Ok(self.collect(false)?)
    }

    /// Collects the whole heap now, in one pause.
    pub fn collect_major(&mut self) -> Result<(), Unwind> {
        Ok(self.collect(true)?)
    }

    fn collect(&mut self, major: bool) -> Result<(), FaultKind> {
        // SAFETY: the engine and the handles are the roots.
        unsafe { self.heap.collect(major, self.caller) }
    }
}
