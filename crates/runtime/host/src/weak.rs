//! Weak references, ephemerons and finalisers.

use midspan_heap::{Entry, Ephemeron, FaultKind, Finalise};

use crate::{Context, Fault, Handle, Unwind};

/// An **ephemeron** holds its keys without keeping them alive, and keeps its datum alive only while
/// every key is. When a key dies, the collector empties that key and the datum. An int or a constant
/// never dies. With no datum, an ephemeron is an array of weak references.
///
/// ```
/// use midspan::Runtime;
/// use midspan::host::{Hosts, Unwind};
///
/// Runtime::new(Hosts::new()).enter(|cx| {
///     let weak = cx.new_ephemeron(1)?;
///     cx.scope(|cx| {
///         let text = cx.new_bytes("soon gone")?;
///         cx.set_ephemeron_key(weak, 0, Some(text))?;
///         cx.collect_major()?;
///         assert!(cx.ephemeron_key(weak, 0)?.is_some());
///         Ok::<_, Unwind>(())
///     })?;
///     cx.collect_major()?;
///     assert!(cx.ephemeron_key(weak, 0)?.is_none());
///     Ok::<_, Unwind>(())
/// })?;
/// # Ok::<(), Unwind>(())
/// ```
impl<'c> Context<'c> {
    /// An ephemeron with room for `keys`, and nothing in it.
    pub fn new_ephemeron(&mut self, keys: usize) -> Result<Handle<'c>, Unwind> {
        // SAFETY: the engine and the handles are the roots.
        unsafe {
            let ephemeron = self.heap.new_ephemeron(keys, self.caller)?;
            Ok(self.adopt(ephemeron))
        }
    }

    /// A key of an ephemeron, unless it is empty or has died.
    pub fn ephemeron_key(
        &self,
        ephemeron: Handle<'_>,
        index: usize,
    ) -> Result<Option<Handle<'c>>, Unwind> {
        self.entry(ephemeron, Entry::Key(index))
    }

    /// The datum of an ephemeron, unless it is empty or a key has died.
    pub fn ephemeron_data(&self, ephemeron: Handle<'_>) -> Result<Option<Handle<'c>>, Unwind> {
        self.entry(ephemeron, Entry::Data)
    }

    /// Fills or empties a key of an ephemeron.
    pub fn set_ephemeron_key(
        &mut self,
        ephemeron: Handle<'_>,
        index: usize,
        key: Option<Handle<'_>>,
    ) -> Result<(), Unwind> {
        self.set_entry(ephemeron, Entry::Key(index), key)
    }

    /// Fills or empties the datum of an ephemeron.
    pub fn set_ephemeron_data(
        &mut self,
        ephemeron: Handle<'_>,
        data: Option<Handle<'_>>,
    ) -> Result<(), Unwind> {
        self.set_entry(ephemeron, Entry::Data, data)
    }

    fn with_entry(&self, handle: Handle<'_>, entry: Entry) -> Result<Ephemeron, Unwind> {
        // SAFETY: handles hold live values, and an ephemeron never moves.
        let ephemeron = unsafe { Ephemeron::of(self.word(handle)?) };
        let ephemeron = ephemeron.ok_or_else(|| Fault::new("expected an ephemeron"))?;
        match (entry, ephemeron.keys()) {
            (Entry::Key(index), length) if index >= length => {
                Err(FaultKind::OutOfBounds { index: index as i64, length }.into())
            }
            _ => Ok(ephemeron),
        }
    }

    fn entry(&self, ephemeron: Handle<'_>, entry: Entry) -> Result<Option<Handle<'c>>, Unwind> {
        // SAFETY: the collector empties an entry before it frees the value.
        Ok(self.with_entry(ephemeron, entry)?.get(entry).map(|value| unsafe { self.adopt(value) }))
    }

    fn set_entry(
        &mut self,
        ephemeron: Handle<'_>,
        entry: Entry,
        value: Option<Handle<'_>>,
    ) -> Result<(), Unwind> {
        let ephemeron = self.with_entry(ephemeron, entry)?;
        let value = value.map(|value| self.kept_word(value)).transpose()?;
        // SAFETY: both come from handles of this heap.
        unsafe { self.heap.set_entry(ephemeron, entry, value) };
        Ok(())
    }
}

/// Lets the next finaliser run, even if this one panics.
struct Finalising<'a, 'c>(&'a mut Context<'c>);

impl Drop for Finalising<'_, '_> {
    fn drop(&mut self) {
        self.0.heap.finalisers.is_busy = false;
    }
}

/// A **finaliser** is a function of the program that is called once, after a collection has found a
/// value dead. It runs at the program's next call of a heap host function that is declared with
/// [`Effects::Writes`](midspan_base::Effects::Writes), or at [`Context::run_finalisers`]. If it
/// raises, that call raises. Finalisers that are still waiting when the runtime is dropped never run.
impl Context<'_> {
    /// Has `function` called once `value` is dead. An int or a constant never dies. A function that
    /// captures the value keeps it alive.
    pub fn add_finaliser(
        &mut self,
        value: Handle<'_>,
        function: Handle<'_>,
        when: Finalise,
    ) -> Result<(), Unwind> {
        let (value, function) = (self.kept_word(value)?, self.kept_word(function)?);
        // SAFETY: both come from handles of this heap.
        unsafe { self.heap.add_finaliser(value, function, when) };
        Ok(())
    }

    /// Runs the finalisers that are due, one at a time, and counts them. Inside a finaliser it runs none.
    #[inline(never)]
    pub fn run_finalisers(&mut self) -> Result<usize, Unwind> {
        let mut count = 0;
        while let Some(due) = self.heap.finalisers.take_due() {
            self.heap.finalisers.is_busy = true;
            Finalising(self).0.scope(|cx| {
                // SAFETY: they were roots until now.
                let [function, argument] = due.map(|value| unsafe { cx.adopt(value) });
                cx.call_with(function, &[argument]).map(drop)
            })?;
            count += 1;
        }
        Ok(count)
    }

    /// Lets further finalisers run before the one that is running has ended.
    pub fn release_finalisers(&mut self) {
        self.heap.finalisers.is_busy = false;
    }
}
