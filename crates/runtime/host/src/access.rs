//! Reading and writing objects through handles.
//!
//! Every access checks the shape and the bounds, and a mistake is a fault.

use std::any::Any;
use std::ops::Range;

use midspan_base::{Shape, Tag};
use midspan_heap::Header;
use midspan_heap::{FaultKind, Word};

use crate::{Block, Context, Fault, Handle, Unwind, Value, View};

#[cold]
fn wrong_shape(expected: Shape, found: Value<'_>) -> Unwind {
    FaultKind::WrongShape { expected, found: found.shape() }.into()
}

#[cold]
fn out_of_bounds(index: usize, length: usize) -> Unwind {
    FaultKind::OutOfBounds { index: index as i64, length }.into()
}

macro_rules! readers {
    ($($(#[$doc:meta])* $name:ident -> $ty:ty: $view:ident, $shape:ident;)+) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(&self, handle: Handle<'_>) -> Result<$ty, Unwind> {
            let value = self.try_get(handle)?;
            match value.view_as(Shape::$shape) {
                Some(View::$view(contents)) => Ok(contents),
                _ => Err(wrong_shape(Shape::$shape, value)),
            }
        }
    )+};
}

/// Reading.
impl<'c> Context<'c> {
    readers! {
        /// The number in a tagged int.
        int -> i64: Int, Int;
        /// The number in a boxed `i32`.
        i32 -> i32: I32, BoxedI32;
        /// The number in a boxed `i64`.
        i64 -> i64: I64, BoxedI64;
        /// The number in a boxed pointer-sized integer.
        size -> i64: Size, BoxedSize;
        /// The number in a boxed float.
        f64 -> f64: F64, BoxedF64;
        /// The contents of a byte string.
        bytes -> &[u8]: Bytes, Bytes;
        /// The elements of a float array.
        floats -> &[f64]: Floats, Floats;
        /// The tag and fields of a block.
        block -> Block<'_>: Block, Block;
    }

    /// One field of a block.
    #[inline(always)]
    pub fn field(&self, block: Handle<'_>, index: usize) -> Result<Handle<'c>, Unwind> {
        let fields = self.block(block)?.fields;
        let field = fields.get(index).ok_or_else(|| out_of_bounds(index, fields.len()))?;
        // SAFETY: a live block's fields are live.
        Ok(unsafe { self.adopt(field.word()) })
    }

    /// The Rust object that [`Context::new_object`] put on the heap.
    pub fn object<T: Any>(&self, handle: Handle<'_>) -> Result<&T, Unwind> {
        let place = self.object_place(handle)?;
        self.heap.objects.get(place).downcast_ref().ok_or_else(wrong_object::<T>)
    }

    fn object_place(&self, handle: Handle<'_>) -> Result<Word, Unwind> {
        let object = self.of_shape(handle, Shape::Object)?;
        // SAFETY: it is an object, and each of that shape has a field.
        let (header, place) = unsafe { (object.header(), object.field(0)) };
        let found = match header {
            Header::OBJECT => return Ok(place),
            Header::CONTINUATION => "a continuation",
            _ => "an ephemeron",
        };
        Err(Fault::new(format_args!("expected a Rust object, found {found}")).into())
    }

    #[inline(always)]
    fn of_shape(&self, handle: Handle<'_>, shape: Shape) -> Result<Word, Unwind> {
        let value = self.try_get(handle)?;
        if value.is(shape) { Ok(value.word()) } else { Err(wrong_shape(shape, value)) }
    }
}

fn wrong_object<T>() -> Unwind {
    Fault::new(format_args!("the host object is not a {}", std::any::type_name::<T>())).into()
}

/// Writing. Changing what the program made as immutable leaves its meaning undefined.
impl Context<'_> {
    /// The contents of a byte string, to change.
    #[inline(always)]
    pub fn bytes_mut(&mut self, handle: Handle<'_>) -> Result<&mut [u8], Unwind> {
        // SAFETY: it is a byte string, and the borrow of `self` keeps all else from the heap.
        Ok(unsafe { &mut *self.of_shape(handle, Shape::Bytes)?.bytes() })
    }

    /// The elements of a float array, to change.
    #[inline]
    pub fn floats_mut(&mut self, handle: Handle<'_>) -> Result<&mut [f64], Unwind> {
        let length = self.floats(handle)?.len();
        // SAFETY: it is a float array, and the borrow of `self` keeps all else from the heap.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.word(handle)?.slot(0).cast(), length) })
    }

    /// A Rust object on the heap, to change.
    pub fn object_mut<T: Any>(&mut self, handle: Handle<'_>) -> Result<&mut T, Unwind> {
        let place = self.object_place(handle)?;
        self.heap.objects.get_mut(place).downcast_mut().ok_or_else(wrong_object::<T>)
    }

    /// Changes one field of a block. A local `value` then outlives its region.
    #[inline(always)]
    pub fn set_field(
        &mut self,
        block: Handle<'_>,
        index: usize,
        value: Handle<'_>,
    ) -> Result<(), Unwind> {
        let block = self.of_shape(block, Shape::Block)?;
        // SAFETY: it is a block, and the check finds that it has the field.
        unsafe {
            check(index..index.saturating_add(1), block.header().fields())?;
            self.heap.store(block, index, self.kept_word(value)?);
        }
        Ok(())
    }

    /// Changes the tag of a block. A program must read such a tag through a host function, as
    /// the optimiser takes tags to be fixed.
    #[inline]
    pub fn set_tag(&mut self, block: Handle<'_>, tag: Tag) -> Result<(), Unwind> {
        let block = self.of_shape(block, Shape::Block)?;
        // SAFETY: a block's tag has no bearing on its layout.
        unsafe { block.set_header(block.header().with_tag(tag)) };
        Ok(())
    }

    /// Copies the fields, floats or bytes in `range` of `from` to `to`, starting at `start`. The
    /// two have the same shape, and may be one object.
    pub fn copy(
        &mut self,
        from: Handle<'_>,
        range: Range<usize>,
        to: Handle<'_>,
        start: usize,
    ) -> Result<(), Unwind> {
        let (shape, count) = (self.try_get(from)?.shape(), range.len());
        let shape =
            if matches!(shape, Shape::Bytes | Shape::Floats) { shape } else { Shape::Block };
        let (from, to) = (self.of_shape(from, shape)?, self.of_shape(to, shape)?);
        // SAFETY: both are objects.
        let [from_length, to_length] = [from, to].map(|object| unsafe {
            if shape == Shape::Bytes {
                object.header().byte_length()
            } else {
                object.header().fields()
            }
        });
        check(range.clone(), from_length)?;
        check(start..start.saturating_add(count), to_length)?;
        // SAFETY: both ranges are in bounds, and values go through the barrier unless the target
        // is young. Only a local block can hold a local value that is not kept already.
        unsafe {
            if shape == Shape::Block {
                self.heap.keep(from);
            }
            if shape == Shape::Bytes {
                let (from, to) = (from.slot(0).cast::<u8>(), to.slot(0).cast::<u8>());
                to.add(start).copy_from(from.add(range.start), count);
            } else if shape == Shape::Floats || self.heap.is_young(to) {
                to.slot(start).copy_from(from.slot(range.start), count);
            } else {
                let step = |i| self.heap.store(to, start + i, from.field(range.start + i));
                if start <= range.start {
                    (0..count).for_each(step)
                } else {
                    (0..count).rev().for_each(step)
                }
            }
        }
        Ok(())
    }
}

#[inline]
fn check(range: Range<usize>, length: usize) -> Result<(), Unwind> {
    match range.start.max(range.end) {
        end if end > length => Err(out_of_bounds(end - 1, length)),
        _ => Ok(()),
    }
}
