//! Calls from C into the program.
//!
//! The address of a callback is one of a fixed row of stubs, and says only which entry of a runtime's
//! [`Callbacks`] to call. The runtime is the one whose call of C is under way on this thread.
//!
//! Nothing can unwind through C. So a function that fails gives C a zero, as does every call after it,
//! and the failure takes effect when C returns.

use std::any::Any;
use std::cell::Cell;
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

/// How many callbacks a runtime may have at once.
pub(super) const MAX_CALLBACKS: usize = 1024;

struct Callback {
    function: Root,
    signature: Arc<Signature>,
}

/// The functions of a runtime that C may call.
#[derive(Default)]
pub struct Callbacks {
    numbered: Vec<Option<Callback>>,
    /// The entries of `numbered` that are empty.
    free: Vec<usize>,
    exported: FxHashMap<Name, Callback>,
}

impl Callbacks {
    pub(super) fn is_empty(&self) -> bool {
        self.numbered.len() == self.free.len() && self.exported.is_empty()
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
    let callback = Callback::new(&call, signature);
    let Callbacks { numbered, free, .. } = call.caller.callbacks();
    let number = free.pop().unwrap_or(numbered.len());
    if number == MAX_CALLBACKS {
        return Err(Fault::new(format_args!(
            "there are {MAX_CALLBACKS} callbacks that have not been released"
        ))
        .into());
    }
    numbered.resize_with(numbered.len().max(number + 1), || None);
    numbered[number] = Some(callback);
    Ok(Word((system::stubs() + number * system::STUB_BYTES) as u64))
}

pub(super) fn release(call: Call<'_>) -> Result<Word, Unwind> {
    // SAFETY: there is one argument.
    let offset = (unsafe { *call.args }.0 as usize).wrapping_sub(system::stubs());
    let (Callbacks { numbered, free, .. }, number) =
        (call.caller.callbacks(), offset / system::STUB_BYTES);
    let entry = numbered.get_mut(number).filter(|_| offset.is_multiple_of(system::STUB_BYTES));
    entry
        .and_then(Option::take)
        .ok_or_else(|| Fault::new("this address is not that of a callback"))?;
    free.push(number);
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
    cx: NonNull<Context<'static>>,
    failure: Option<Result<Unwind, Box<dyn Any + Send>>>,
}

thread_local! {
    /// The call of C that this thread is in, unless C has called back.
    static OUTGOING: Cell<Option<NonNull<Outgoing>>> = const { Cell::new(None) };
}

/// Runs `call`, which lets C call back into the runtime of `cx`.
pub(super) fn during<T>(cx: &mut Context<'_>, call: impl FnOnce() -> T) -> Result<T, Unwind> {
    let mut outgoing = Outgoing { cx: NonNull::from(cx).cast(), failure: None };
    let outer = OUTGOING.replace(Some(NonNull::from(&mut outgoing)));
    let result = call();
    OUTGOING.set(outer);
    outgoing.failure.map_or(Ok(result), |it| Err(it.unwrap_or_else(|panic| resume_unwind(panic))))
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

    /// Runs `answer` in the runtime whose call of C is under way on this thread, if there is one.
    pub fn in_caller(answer: impl FnOnce(&mut Context<'_>) -> Result<u64, Unwind>) -> Option<u64> {
        let mut outgoing = OUTGOING.take()?;
        // SAFETY: `during` has lent both until C returns, and they are lent to nobody else meanwhile.
        let (cx, failure) =
            unsafe { (outgoing.as_mut().cx.as_mut(), &mut outgoing.as_mut().failure) };
        let mut word = 0;
        if failure.is_none() {
            *failure =
                catch_unwind(AssertUnwindSafe(|| answer(cx).map(|it| word = it).err())).transpose();
        }
        OUTGOING.set(Some(outgoing));
        Some(word)
    }
}

/// Where the stubs of callbacks lead. Their token is their number.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(super) extern "C" fn called(incoming: &Incoming) -> u64 {
    let released = || Fault::new("C has called a callback that was released");
    let answer = |cx: &mut Context<'_>| {
        incoming.call(cx, |all| {
            all.numbered.get(incoming.token).and_then(Option::as_ref).ok_or_else(released)
        })
    };
    Incoming::in_caller(answer).unwrap_or_else(|| {
        eprintln!("error: C has called back, but this thread is in no `c.call`");
        std::process::abort()
    })
}
