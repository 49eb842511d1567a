//! The safe view of a runtime: rooted handles, and reading and writing through them.
//!
//! Every access checks the shape and the bounds, and a mistake is a fault.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;

use midspan_base::{Shape, Tag};

use super::{Block, Engine, Value, View};
use crate::{Backtrace, Exception, Fault, FaultKind, Heap, Root, Statistics, Unwind, Word};

/// A runtime, lent to a host function or to the embedder.
pub struct Context<'c> {
    pub(super) heap: &'c mut Heap,
    pub(super) engine: &'c mut dyn Engine,
    /// The handles below this belong to outer contexts.
    first_handle: usize,
}

/// A value that stays valid across allocations and calls, until its [`Context`] ends.
#[derive(Clone, Copy, Debug)]
pub struct Handle<'c> {
    /// A tagged int, or twice a place in the heap's handles.
    bits: Word,
    context: PhantomData<&'c Heap>,
}

impl Handle<'_> {
    /// The int 0.
    pub const UNIT: Self = Self::int(0);

    /// A tagged int, wrapped to 63 bits.
    #[inline]
    pub const fn int(number: i64) -> Self {
        Self { bits: Word::int(number), context: PhantomData }
    }

    /// The int 1 or 0.
    #[inline]
    pub const fn bool(truth: bool) -> Self {
        Self::int(truth as i64)
    }
}

impl Drop for Context<'_> {
    #[inline]
    fn drop(&mut self) {
        self.heap.handles.get_mut().truncate(self.first_handle);
    }
}

#[cold]
fn wrong_shape(expected: Shape, found: Value<'_>) -> Unwind {
    FaultKind::WrongShape { expected, found: found.shape() }.into()
}

#[cold]
fn out_of_bounds(index: usize, length: usize) -> Unwind {
    FaultKind::OutOfBounds { index: index as i64, length }.into()
}

/// Handles and roots.
impl<'c> Context<'c> {
    /// # Safety
    /// `engine` runs on `heap`, and its roots are ready to be visited.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn new(heap: &'c mut Heap, engine: &'c mut dyn Engine) -> Self {
        Self { first_handle: heap.handles.get_mut().len(), heap, engine }
    }

    /// # Safety
    /// `value` is a live value of this heap.
    #[inline]
    pub(super) unsafe fn adopt(&self, value: Word) -> Handle<'c> {
        if value.is_int() {
            return Handle { bits: value, context: PhantomData };
        }
        let mut handles = self.heap.handles.borrow_mut();
        handles.push(value);
        Handle { bits: Word((handles.len() as u64 - 1) << 1), context: PhantomData }
    }

    #[inline]
    pub(super) fn word(&self, handle: Handle<'_>) -> Word {
        if handle.bits.is_int() {
            return handle.bits;
        }
        let handles = self.heap.handles.borrow();
        *handles.get(handle.bits.untag() as usize).expect("a handle is used in its own runtime")
    }

    /// The value of `handle`, to read. A handle of another runtime gives some other value or panics.
    #[inline]
    pub fn get(&self, handle: Handle<'_>) -> Value<'_> {
        // SAFETY: handles are roots, and whatever moves or changes the heap takes `&mut self`.
        unsafe { Value::new(self.word(handle)) }
    }

    /// A handle on a value that was reached through [`Context::get`].
    #[inline]
    pub fn handle(&self, value: Value<'_>) -> Result<Handle<'c>, Unwind> {
        if !self.heap.owns(value.word()) {
            return Err(FaultKind::ForeignValue.into());
        }
        // SAFETY: the value is live, and ours.
        Ok(unsafe { self.adopt(value.word()) })
    }

    /// Runs `body` in a context of its own, whose handles are released when it ends.
    pub fn scope<T>(&mut self, body: impl FnOnce(&mut Context<'_>) -> T) -> T {
        // SAFETY: the heap and the engine are as they were given to us.
        body(&mut unsafe { Context::new(self.heap, self.engine) })
    }

    /// Keeps a value beyond this context.
    pub fn root(&self, handle: Handle<'_>) -> Root {
        // SAFETY: handles hold live values.
        unsafe { self.heap.root(self.word(handle)) }
    }

    /// A handle on the value that `root` keeps.
    pub fn load(&self, root: &Root) -> Result<Handle<'c>, Unwind> {
        let value = self.heap.rooted(root)?;
        // SAFETY: the root is this heap's.
        Ok(unsafe { self.adopt(value) })
    }

    /// The value that `unit` exported.
    pub fn export(&self, unit: &str) -> Result<Handle<'c>, Unwind> {
        let missing = || Fault::new(format_args!("no unit `{unit}` has run"));
        let cell = self.heap.export(unit).ok_or_else(missing)?;
        // SAFETY: a cell is a static block of one field.
        Ok(unsafe { self.adopt(cell.field(0)) })
    }

    /// The error that raises `exception` when a host function returns it.
    pub fn raise(&self, exception: Handle<'_>) -> Unwind {
        Unwind::Raise(Exception::new(self.root(exception), Backtrace::default()))
    }

    /// What the runtime has allocated and collected so far.
    pub fn statistics(&self) -> Statistics {
        self.heap.statistics()
    }
}

macro_rules! readers {
    ($($(#[$doc:meta])* $name:ident -> $ty:ty: $view:ident, $shape:ident;)+) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&self, handle: Handle<'_>) -> Result<$ty, Unwind> {
            let value = self.get(handle);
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
    #[inline]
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
        // SAFETY: an object's stand-in has one field.
        Ok(unsafe { self.of_shape(handle, Shape::Object)?.field(0) })
    }

    #[inline]
    fn of_shape(&self, handle: Handle<'_>, shape: Shape) -> Result<Word, Unwind> {
        let value = self.get(handle);
        if value.is(shape) { Ok(value.word()) } else { Err(wrong_shape(shape, value)) }
    }
}

fn wrong_object<T>() -> Unwind {
    Fault::new(format_args!("the host object is not a {}", std::any::type_name::<T>())).into()
}

/// Writing. Changing what the program made as immutable leaves its meaning undefined.
impl Context<'_> {
    /// The contents of a byte string, to change.
    #[inline]
    pub fn bytes_mut(&mut self, handle: Handle<'_>) -> Result<&mut [u8], Unwind> {
        // SAFETY: it is a byte string, and the borrow of `self` keeps all else from the heap.
        Ok(unsafe { &mut *self.of_shape(handle, Shape::Bytes)?.bytes() })
    }

    /// The elements of a float array, to change.
    #[inline]
    pub fn floats_mut(&mut self, handle: Handle<'_>) -> Result<&mut [f64], Unwind> {
        let length = self.floats(handle)?.len();
        // SAFETY: it is a float array, and the borrow of `self` keeps all else from the heap.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.word(handle).slot(0).cast(), length) })
    }

    /// A Rust object on the heap, to change.
    pub fn object_mut<T: Any>(&mut self, handle: Handle<'_>) -> Result<&mut T, Unwind> {
        let place = self.object_place(handle)?;
        self.heap.objects.get_mut(place).downcast_mut().ok_or_else(wrong_object::<T>)
    }

    /// Changes one field of a block.
    #[inline]
    pub fn set_field(
        &mut self,
        block: Handle<'_>,
        index: usize,
        value: Handle<'_>,
    ) -> Result<(), Unwind> {
        check(index..index.saturating_add(1), self.block(block)?.fields.len())?;
        // SAFETY: the block has the field.
        unsafe { self.heap.store(self.word(block), index, self.word(value)) };
        Ok(())
    }

    /// Changes the tag of a block. A program must read such a tag through a host function, as
    /// the optimiser takes tags to be fixed.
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
        let (shape, count) = (self.get(from).shape(), range.len());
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
        // is young.
        unsafe {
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
