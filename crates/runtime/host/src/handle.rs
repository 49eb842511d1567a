//! The safe view of a runtime: a context, and the handles that it roots.
//!
//! A handle's lifetime keeps it from outliving its context, and it knows its heap, which cannot move
//! while the context borrows it. So no handle is ever read as another value.
//!
//! A handle may be on a local value, whose region stays open while the context lasts. Whatever puts
//! the value anywhere else takes it through [`Context::kept_word`].

use std::cell::Cell;
use std::marker::PhantomData;

use midspan_base::IntType;
use midspan_heap::{FaultKind, Heap, Root, Statistics, Word};

use crate::{Backtrace, Caller, Exception, Fault, Unwind, Value};

/// A runtime, lent to a host function or to the embedder.
pub struct Context<'c> {
    pub(crate) heap: &'c mut Heap,
    pub(crate) caller: &'c mut dyn Caller,
    /// The handles below this belong to outer contexts.
    first_handle: usize,
    /// It is the embedder's, so no program will catch what it raises.
    is_outermost: bool,
    /// A handle that [`Context::get`] could not read.
    misread: Cell<Option<Handle<'static>>>,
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
    /// A tagged int, twice a place in the heap's handles, or [`Handle::TOO_LARGE`].
    bits: Word,
    /// The address of that heap, which is only compared. A number that is too large is here instead,
    /// and is no address that a heap could have.
    heap: Word,
    context: PhantomData<&'c Heap>,
}

impl Handle<'_> {
    /// The int 0.
    pub const UNIT: Self = Self::int(0);

    const TOO_LARGE: Word = Word(!1);

    /// A tagged int. If `number` does not fit in 63 bits, any use of the handle is
    /// [`FaultKind::DoesNotFit`].
    #[inline]
    pub const fn int(number: i64) -> Self {
        let fits = Word::int(number).untag() == number;
        let (bits, heap) = if fits { (Word::int(number), 0) } else { (Self::TOO_LARGE, number) };
        Self { bits, heap: Word(heap as u64), context: PhantomData }
    }

    /// Why it cannot be used.
    #[cold]
    fn refusal(self) -> Unwind {
        if self.bits != Self::TOO_LARGE {
            return FaultKind::ForeignValue.into();
        }
        FaultKind::DoesNotFit { number: (self.heap.0 as i64).into(), ty: IntType::Int }.into()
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

/// Handles and roots.
impl<'c> Context<'c> {
    /// # Safety
    /// `caller` runs on `heap`, and its roots are ready to be visited.
    #[inline]
    pub(crate) unsafe fn new(heap: &'c mut Heap, caller: &'c mut dyn Caller) -> Self {
        let first_handle = heap.handles.get_mut().len();
        Self { first_handle, heap, caller, is_outermost: false, misread: Cell::new(None) }
    }

    /// Lends the runtime to the embedder.
    ///
    /// # Safety
    /// `caller` runs on `heap`, and no code is running.
    #[doc(hidden)]
    pub unsafe fn enter<T>(
        heap: &mut Heap,
        caller: &mut dyn Caller,
        body: impl FnOnce(&mut Context<'_>) -> T,
    ) -> T {
        // SAFETY: the roots are ready while no code is running.
        unsafe {
            if heap.is_collection_due() {
                heap.collect_unasked(caller);
            }
            let mut cx = Context::new(heap, caller);
            cx.is_outermost = true;
            body(&mut cx)
        }
    }

    /// Runs a host function or a hook. A handle that it failed to read makes it fail, whatever it gives.
    #[inline(always)]
    pub(crate) fn lend<T>(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<T, Unwind>,
    ) -> Result<T, Unwind> {
        if self.heap.has_kept_too_much() {
            self.collect_major()?;
        }
        let outcome = body(self);
        self.misread.get().map_or(outcome, |handle| Err(handle.refusal()))
    }

    /// # Safety
    /// `value` is a live value of this heap.
    #[inline(always)]
    pub(crate) unsafe fn adopt(&self, value: Word) -> Handle<'c> {
        let mut bits = value;
        if !value.is_int() {
            let mut handles = self.heap.handles.borrow_mut();
            bits = Word((handles.len() as u64) << 1);
            handles.push(value);
        }
        Handle { bits, heap: Word::pointer(self.heap), context: PhantomData }
    }

    /// Where the value of `handle` is now.
    #[inline(always)]
    pub(crate) fn word(&self, handle: Handle<'_>) -> Result<Word, Unwind> {
        if handle.bits.is_int() {
            Ok(handle.bits)
        } else if handle.heap == Word::pointer(self.heap) {
            Ok(self.heap.handles.borrow()[handle.bits.untag() as usize])
        } else {
            Err(handle.refusal())
        }
    }

    /// Likewise, for a value that may be used after the regions that are open have closed.
    #[inline(always)]
    pub(crate) fn kept_word(&self, handle: Handle<'_>) -> Result<Word, Unwind> {
        let word = self.word(handle)?;
        // SAFETY: handles hold live values.
        unsafe { self.heap.keep(word) };
        Ok(word)
    }

    /// The value of `handle`, to read. A handle of another runtime is a fault.
    #[inline(always)]
    pub fn try_get(&self, handle: Handle<'_>) -> Result<Value<'_>, Unwind> {
        // SAFETY: handles are roots, and whatever moves or changes the heap takes `&mut self`.
        self.word(handle).map(|word| unsafe { Value::new(word) })
    }

    /// Like [`Context::try_get`], for a handle that is known to be good. Any other gives a value whose
    /// view is [`View::Invalid`](crate::View::Invalid), and the host function ends in the fault.
    #[inline]
    pub fn get(&self, handle: Handle<'_>) -> Value<'_> {
        self.try_get(handle).unwrap_or_else(|_| {
            self.misread.set(Some(Handle { bits: handle.bits, heap: handle.heap, ..Handle::UNIT }));
            Value::invalid()
        })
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
        let mut inner = unsafe { Context::new(self.heap, self.caller) };
        inner.is_outermost = self.is_outermost;
        let result = body(&mut inner);
        self.misread.set(self.misread.get().or(inner.misread.get()));
        result
    }

    /// Keeps a value beyond this context. A local value then outlives its region.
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
        let export = self.heap.export(unit).ok_or_else(missing)?;
        // SAFETY: an export that has a name is a root.
        Ok(unsafe { self.adopt(export.value()) })
    }

    /// Drops the export of `unit`, so that its value can be collected. Later programs cannot import
    /// it, but code that already has keeps it. False if there was no such export.
    pub fn forget(&mut self, unit: &str) -> bool {
        self.heap.forget_export(unit)
    }

    /// The error that raises `exception` when a host function returns it.
    pub fn raise(&self, exception: Handle<'_>) -> Unwind {
        self.raise_from(exception, Backtrace::default())
    }

    /// Like [`Context::raise`], for an exception whose backtrace is to start with `earlier`.
    pub fn raise_from(&self, exception: Handle<'_>, earlier: Backtrace) -> Unwind {
        match self.word(exception) {
            // SAFETY: handles hold live values.
            Ok(value) if self.is_outermost => unsafe {
                Unwind::uncaught(self.heap, value, earlier)
            },
            Ok(value) => {
                // SAFETY: likewise.
                Unwind::Raise(Exception::continued(unsafe { self.heap.root(value) }, earlier))
            }
            Err(fault) => fault,
        }
    }

    /// The calls that are active, from the one that called this host function outwards.
    pub fn backtrace(&self) -> Backtrace {
        self.caller.backtrace()
    }

    /// The calls that the exception last raised has left, up to its handler. A raise whose handler is
    /// in the same function, once the optimiser has inlined, is a jump and is not recorded.
    pub fn last_raise(&self) -> Backtrace {
        self.caller.last_raise()
    }

    /// What the runtime has allocated and collected so far.
    pub fn statistics(&self) -> Statistics {
        self.heap.statistics()
    }
}

impl Unwind {
    /// The error for an exception that leaves the program for Rust.
    ///
    /// # Safety
    /// The program has just raised `value`.
    #[doc(hidden)]
    pub unsafe fn uncaught(heap: &Heap, value: Word, backtrace: Backtrace) -> Self {
        if let Err(kind) = heap.received(value) {
            let mut fault = Fault::from(kind);
            *fault.backtrace_mut() = backtrace;
            return fault.into();
        }
        // SAFETY: the value is live, and nothing is allocated while it is read.
        let (root, shown) = unsafe { (heap.root(value), Value::new(value).summary()) };
        Self::Raise(Exception::uncaught(root, shown, backtrace))
    }
}
