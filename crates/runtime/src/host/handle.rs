//! The safe view of a runtime: a context, and the handles that it roots.
//!
//! A handle's lifetime keeps it from outliving its context, and it knows its heap, which cannot move
//! while the context borrows it. So no handle is ever read as another value.

use std::marker::PhantomData;

use super::{Engine, Value};
use crate::{Backtrace, Exception, Fault, FaultKind, Heap, Root, Statistics, Unwind, Word};

/// A runtime, lent to a host function or to the embedder.
pub struct Context<'c> {
    pub(super) heap: &'c mut Heap,
    pub(super) engine: &'c mut dyn Engine,
    /// The handles below this belong to outer contexts.
    first_handle: usize,
}

/// A value that stays valid across allocations and calls, until its [`Context`] ends.
///
/// To keep it for longer, make a [`Root`]. The handle itself cannot get out:
///
/// ```compile_fail
/// fn leak<'c>(cx: &mut midspan::host::Context<'c>) -> midspan::host::Handle<'c> {
///     cx.scope(|inner| inner.new_f64(1.0).unwrap())
/// }
/// ```
///
/// With the context of another runtime, it is [`FaultKind::ForeignValue`].
#[derive(Clone, Copy, Debug)]
pub struct Handle<'c> {
    /// A tagged int, or twice a place in the heap's handles.
    bits: Word,
    /// That heap, which is only compared. An int has none.
    heap: *const Heap,
    context: PhantomData<&'c Heap>,
}

impl Handle<'_> {
    /// The int 0.
    pub const UNIT: Self = Self::int(0);

    /// A tagged int, wrapped to 63 bits.
    #[inline]
    pub const fn int(number: i64) -> Self {
        Self { bits: Word::int(number), heap: std::ptr::null(), context: PhantomData }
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
fn foreign() -> Unwind {
    FaultKind::ForeignValue.into()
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
        let mut bits = value;
        if !value.is_int() {
            let mut handles = self.heap.handles.borrow_mut();
            bits = Word((handles.len() as u64) << 1);
            handles.push(value);
        }
        Handle { bits, heap: &raw const *self.heap, context: PhantomData }
    }

    /// Where the value of `handle` is now.
    #[inline]
    pub(super) fn word(&self, handle: Handle<'_>) -> Result<Word, Unwind> {
        if handle.bits.is_int() {
            Ok(handle.bits)
        } else if std::ptr::eq(handle.heap, self.heap) {
            Ok(self.heap.handles.borrow()[handle.bits.untag() as usize])
        } else {
            Err(foreign())
        }
    }

    #[inline]
    pub(super) fn try_get(&self, handle: Handle<'_>) -> Result<Value<'_>, Unwind> {
        // SAFETY: handles are roots, and whatever moves or changes the heap takes `&mut self`.
        self.word(handle).map(|word| unsafe { Value::new(word) })
    }

    /// The value of `handle`, to read.
    ///
    /// # Panics
    /// The handle is another runtime's.
    #[inline]
    pub fn get(&self, handle: Handle<'_>) -> Value<'_> {
        self.try_get(handle).expect("a handle is used in its own runtime")
    }

    /// A handle on a value that was reached through [`Context::get`].
    #[inline]
    pub fn handle(&self, value: Value<'_>) -> Result<Handle<'c>, Unwind> {
        if !self.heap.owns(value.word()) {
            return Err(foreign());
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
    pub fn root(&self, handle: Handle<'_>) -> Result<Root, Unwind> {
        // SAFETY: handles hold live values.
        Ok(unsafe { self.heap.root(self.word(handle)?) })
    }

    /// A handle on the value that `root` keeps.
    pub fn load(&self, root: &Root) -> Result<Handle<'c>, Unwind> {
        let value = self.heap.rooted(root)?;
        // SAFETY: the root is this heap's.
        Ok(unsafe { self.adopt(value) })
    }

    /// The value that `unit` exported.
    pub fn export(&self, unit: &str) -> Result<Handle<'c>, Unwind> {
        let missing = || Fault::new(format_args!("no unit `{unit}` has run and kept its export"));
        let cell = self.heap.export(unit).ok_or_else(missing)?;
        // SAFETY: a cell is a static block of one field.
        Ok(unsafe { self.adopt(cell.field(0)) })
    }

    /// The error that raises `exception` when a host function returns it.
    pub fn raise(&self, exception: Handle<'_>) -> Unwind {
        match self.root(exception) {
            Ok(root) => Unwind::Raise(Exception::new(root, Backtrace::default())),
            Err(fault) => fault,
        }
    }

    /// What the runtime has allocated and collected so far.
    pub fn statistics(&self) -> Statistics {
        self.heap.statistics()
    }
}
