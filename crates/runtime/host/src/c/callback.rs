//! Calls from C into the program.
//!
//! The address of a callback is one of a fixed row of stubs, which the runtimes of a thread share out.
//! The function is looked for in the [`Callbacks`] of each runtime whose call of C is under way on the thread.
//!
//! Nothing can unwind through C. So a function that fails gives C a zero, as does every call after it,
//! and the failure takes effect when C returns.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;
use std::sync::Arc;

use midspan_base::{Kind, MAX_C_FLOATS, Name, Signature};
use midspan_heap::{Root, Word};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::function::received;
use super::system::{self, INT_REGISTERS};
use crate::call::Call;
use crate::{Context, Fault, Unwind};

/// How many callbacks the runtimes of a thread may have at once.
pub(super) const MAX_CALLBACKS: usize = 1024;

struct Callback {
    function: Root,
    signature: Arc<Signature>,
}

/// The functions of a runtime that C may call.
#[derive(Default)]
pub struct Callbacks {
    numbered: FxHashMap<usize, Callback>,
    exported: FxHashMap<Name, Callback>,
}

impl Callbacks {
    pub(super) fn is_empty(&self) -> bool {
        self.numbered.is_empty() && self.exported.is_empty()
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        TAKEN.with_borrow_mut(|taken| self.numbered.keys().for_each(|&it| taken[it] = false));
    }
}

impl Callback {
    /// That of the one argument of `call`.
    fn new(call: &Call<'_>, signature: &Arc<Signature>) -> Self {
        // SAFETY: the argument is a live value.
        Self { function: unsafe { call.heap.root(*call.args) }, signature: Arc::clone(signature) }
    }
}

pub(super) fn create(call: Call<'_>, signature: &Arc<Signature>) -> Result<Word, Unwind> {
    let free =
        TAKEN.with_borrow_mut(|taken| taken.iter_mut().position(|it| !std::mem::replace(it, true)));
    let number = free.ok_or_else(|| {
        Fault::new(format_args!("there are {MAX_CALLBACKS} callbacks that have not been released"))
    })?;
    let callback = Callback::new(&call, signature);
    call.caller.callbacks().numbered.insert(number, callback);
    Ok(Word((system::stubs() + number * system::STUB_BYTES) as u64))
}

pub(super) fn release(call: Call<'_>) -> Result<Word, Unwind> {
    // SAFETY: there is one argument.
    let offset = (unsafe { *call.args }.0 as usize).wrapping_sub(system::stubs());
    let number =
        Some(offset / system::STUB_BYTES).filter(|_| offset.is_multiple_of(system::STUB_BYTES));
    let (number, _) = number
        .and_then(|it| call.caller.callbacks().numbered.remove_entry(&it))
        .ok_or_else(|| Fault::new("this address is not that of a callback"))?;
    TAKEN.with_borrow_mut(|taken| taken[number] = false);
    Ok(Word::UNIT)
}

pub(super) fn export(
    call: Call<'_>,
    name: &Name,
    signature: &Arc<Signature>,
) -> Result<Word, Unwind> {
    let callback = Callback::new(&call, signature);
    call.caller.callbacks().exported.insert(name.clone(), callback);
    Ok(Word::UNIT)
}

/// A call of C that is under way.
struct Outgoing {
    /// It is taken while C has called back.
    cx: Cell<Option<NonNull<Context<'static>>>>,
    failure: Cell<Option<Result<Unwind, Box<dyn Any + Send>>>>,
    outer: *const Outgoing,
}

thread_local! {
    /// The innermost call of C that this thread is in.
    static OUTGOING: Cell<*const Outgoing> = const { Cell::new(std::ptr::null()) };
    /// Which stubs are in use.
    static TAKEN: RefCell<[bool; MAX_CALLBACKS]> = const { RefCell::new([false; MAX_CALLBACKS]) };
}

/// Runs `call`, which lets C call back into the runtime of `cx`.
pub(super) fn during<T>(cx: &mut Context<'_>, call: impl FnOnce() -> T) -> Result<T, Unwind> {
    let cx = Cell::new(Some(NonNull::from(cx).cast()));
    let outgoing = Outgoing { cx, failure: Cell::new(None), outer: OUTGOING.get() };
    OUTGOING.set(&outgoing);
    let result = call();
    OUTGOING.set(outgoing.outer);
    let failure = outgoing.failure.into_inner();
    failure.map_or(Ok(result), |it| Err(it.unwrap_or_else(|panic| resume_unwind(panic))))
}

/// A call that C has made, as [the entry code](system::entry_code) saves it.
#[derive(Debug)]
#[repr(C)]
pub struct Incoming {
    /// Says which function was called.
    token: usize,
    /// The integers that got no register.
    stack: *const u64,
    floats: [u64; MAX_C_FLOATS],
    ints: [u64; INT_REGISTERS],
}

impl Incoming {
    /// What the stub that C called has put in the entry code's register.
    pub fn token(&self) -> usize {
        self.token
    }

    fn call(
        &self,
        cx: &mut Context<'_>,
        find: impl FnOnce(&Callbacks) -> Result<&Callback, Fault>,
    ) -> Result<u64, Unwind> {
        let Callback { function, signature } = find(cx.caller.callbacks())?;
        let (callee, signature) = (cx.heap.rooted(function)?, Arc::clone(signature));
        // SAFETY: whoever allowed C has promised that it passes the arguments of the signature.
        let stack = (0..).map(|at| unsafe { *self.stack.add(at) });
        let (mut ints, mut floats) = (self.ints.into_iter().chain(stack), self.floats.into_iter());
        let next = |&kind: &Kind| {
            Some(received(kind, if kind.is_float() { floats.next()? } else { ints.next()? }))
        };
        let args: SmallVec<[_; 8]> = signature.words().iter().map_while(next).collect();
        // SAFETY: the callee is live, the arguments are numbers, and the program has named the signature.
        let result = unsafe { cx.caller.call_as(cx.heap, callee, &signature, &args)? };
        Ok(if signature.results() == [Kind::Value] { 0 } else { result.0 })
    }

    /// Calls the export `name` of the runtime of `cx`.
    pub fn call_export(&self, cx: &mut Context<'_>, name: &str) -> Result<u64, Unwind> {
        let missing = || {
            Fault::new(format_args!(
                "C has called `{name}`, which the program has not exported yet"
            ))
        };
        self.call(cx, |all| all.exported.get(name).ok_or_else(missing))
    }

    /// Calls the export `name` of a runtime that is in a call of C on this thread, if there is any such runtime.
    pub fn call_export_in_caller(&self, name: &str) -> Option<u64> {
        in_caller(|all| all.exported.contains_key(name), |cx| self.call_export(cx, name))
    }
}

/// Runs `answer` in a runtime that waits for C on this thread: the one that `is_meant`, or else the innermost.
fn in_caller(
    is_meant: impl Fn(&Callbacks) -> bool,
    answer: impl FnOnce(&mut Context<'_>) -> Result<u64, Unwind>,
) -> Option<u64> {
    // SAFETY: `during` keeps each link alive until C returns. It has lent the context for as long, and
    // whoever uses that takes it out of the link meanwhile.
    let (outgoing, cx) = unsafe {
        let calls = std::iter::successors(OUTGOING.get().as_ref(), |it| it.outer.as_ref());
        let mut waiting = calls.filter(|it| it.cx.get().is_some());
        let has_it = |it: &&Outgoing| {
            it.cx.get().is_some_and(|mut cx| is_meant(cx.as_mut().caller.callbacks()))
        };
        let outgoing = waiting.clone().find(has_it).or_else(|| waiting.next())?;
        (outgoing, outgoing.cx.take()?)
    };
    let mut word = 0;
    // SAFETY: it has been taken.
    let answer = || answer(unsafe { &mut *cx.as_ptr() }).map(|it| word = it).err();
    let failure = outgoing.failure.take();
    outgoing.failure.set(failure.or_else(|| catch_unwind(AssertUnwindSafe(answer)).transpose()));
    outgoing.cx.set(Some(cx));
    Some(word)
}

/// Where the stubs of callbacks lead. Their token is their number.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(super) extern "C" fn called(incoming: &Incoming) -> u64 {
    let released = || {
        Fault::new("C has called a callback that was released, or whose runtime is in no `c.call`")
    };
    let answer = |cx: &mut Context<'_>| {
        incoming.call(cx, |all| all.numbered.get(&incoming.token).ok_or_else(released))
    };
    in_caller(|all| all.numbered.contains_key(&incoming.token), answer).unwrap_or_else(|| {
        eprintln!("error: C has called back, but this thread is in no `c.call`");
        std::process::abort()
    })
}
