//! Host functions: Rust code that a program calls by name, and the safe view of the heap that it gets.
//!
//! [`Hosts`], [`Context`] and [`Value`] are for front-ends, and cannot corrupt memory. The execution
//! core calls in through [`BoundHost`], and is called back through [`Caller`].

#![allow(unsafe_code)]

/// Calls `implement!` with a row for each arity that a Rust closure or tuple may have: the arity, and
/// a type parameter and an index for each place.
macro_rules! for_each_arity {
    ($implement:ident) => {
        $implement!(0:);
        $implement!(1: A 0);
        $implement!(2: A 0 B 1);
        $implement!(3: A 0 B 1 C 2);
        $implement!(4: A 0 B 1 C 2 D 3);
        $implement!(5: A 0 B 1 C 2 D 3 E 4);
        $implement!(6: A 0 B 1 C 2 D 3 E 4 G 5);
    };
}

mod access;
mod allocate;
mod backtrace;
mod c;
mod call;
mod caller;
mod convert;
mod coroutine;
mod direct;
mod handle;
mod leaf;
mod output;
mod typed;
mod unwind;
mod value;
mod weak;

use std::fmt;
use std::rc::Rc;

use midspan_base::{Effects, Kind, Name, Signature, WrongArity};
use midspan_heap::Word;
pub use midspan_heap::{FaultKind, Finalise, Limit, Limits, Root, Statistics};
use rustc_hash::FxHashMap;

pub use backtrace::{Backtrace, Frame, Position};
pub use c::{Argument, CFunction, Callbacks, Incoming, RawMemory, entry_code};
pub use call::BoundHost;
use call::Call;
pub use caller::Caller;
pub use convert::{FromValue, IntoValue};
pub use coroutine::{Progress, Report};
use direct::Direct;
pub use direct::Operands;
pub use handle::{Context, Handle};
pub use leaf::{IsForced, LeafFunction, LeafParam, LeafResult, Returned, Scalar};
pub use output::{Output, register_printers};
pub use typed::{Arguments, TypedFunction};
pub use unwind::{Exception, Fault, Unwind};
pub use value::{Block, Value, View};

type LeafBody = dyn Fn(&[Scalar<'_>]) -> Result<Returned, Unwind>;
type Entry = dyn Fn(Call<'_>) -> Result<Word, Unwind>;
type ApplyHook =
    dyn for<'c> Fn(&mut Context<'c>, Handle<'c>) -> Result<Option<Redirect<'c>>, Unwind>;
type ArityHook =
    dyn for<'c> Fn(&mut Context<'c>, Handle<'c>, WrongArity) -> Result<Handle<'c>, Unwind>;
type OverflowHook = dyn for<'c> Fn(&mut Context<'c>) -> Result<Handle<'c>, Unwind>;

/// The host functions and hooks of a front-end. State lives in what the closures capture.
///
/// ```
/// use midspan::host::{Effects, Hosts, Tag};
///
/// let mut hosts = Hosts::new();
/// hosts.leaf("sin", Effects::Pure, f64::sin);
/// hosts.leaf("shout", Effects::Reads, |text: &[u8]| text.to_ascii_uppercase());
/// hosts.heap("swap", Effects::Reads, |cx, [pair]| {
///     let (left, right) = (cx.field(pair, 0)?, cx.field(pair, 1)?);
///     cx.new_block(Tag(0), &[right, left])
/// });
/// assert_eq!(hosts.effects("sin"), Some(Effects::Pure));
/// ```
#[derive(Clone, Default)]
pub struct Hosts {
    functions: FxHashMap<Name, HostFunction>,
    apply: Option<Rc<ApplyHook>>,
    arity: Option<Rc<ArityHook>>,
    overflow: Option<Rc<OverflowHook>>,
    /// Present if programs may use C.
    c: Option<c::Symbols>,
}

/// One registered function, as engines see it.
#[derive(Clone)]
pub struct HostFunction {
    effects: Effects,
    arity: usize,
    /// What the engines try first, if there is any such thing.
    direct: Option<Direct>,
    /// What they call for a heap function. It is compiled for each function, whose arity it knows.
    entry: Option<Rc<Entry>>,
    /// What the evaluators call, if this is a leaf function.
    leaf: Option<Rc<LeafBody>>,
}

/// The apply hook's answer: what to call in place of a value that is not a function.
#[derive(Debug)]
pub struct Redirect<'c> {
    callee: Handle<'c>,
    args: Vec<Handle<'c>>,
}

impl<'c> Redirect<'c> {
    /// Calls `callee` with `args`, followed by the arguments of the original call.
    pub fn new(callee: Handle<'c>, args: impl IntoIterator<Item = Handle<'c>>) -> Self {
        Self { callee, args: args.into_iter().collect() }
    }
}

impl Hosts {
    /// No functions and no hooks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Registers a function of numbers and byte strings, which runs on every engine. It replaces
    /// any other of that name. See [`LeafParam`] and [`LeafResult`] for the types.
    ///
    /// The optimiser believes `effects`: it drops unused calls unless they are
    /// [`Effects::Writes`].
    pub fn leaf<Params, F: LeafFunction<Params>>(
        &mut self,
        name: impl Into<Name>,
        effects: Effects,
        function: F,
    ) -> &mut Self {
        let function = Rc::new(function);
        let direct = Some(Direct::leaf(Rc::clone(&function)));
        let leaf: Option<Rc<LeafBody>> = Some(Rc::new(move |args| function.call(args)));
        let function = HostFunction { effects, arity: F::ARITY, direct, entry: None, leaf };
        self.functions.insert(name.into(), function);
        self
    }

    /// Registers a function of `N` values, which may allocate, raise and call back. It replaces
    /// any other of that name. One that may raise or call back is [`Effects::Writes`].
    pub fn heap<const N: usize>(
        &mut self,
        name: impl Into<Name>,
        effects: Effects,
        function: impl for<'c> Fn(&mut Context<'c>, [Handle<'c>; N]) -> Result<Handle<'c>, Unwind>
        + 'static,
    ) -> &mut Self {
        let entry: Option<Rc<Entry>> = Some(Rc::new(move |call| call.heap(&function)));
        let function = HostFunction { effects, arity: N, direct: None, entry, leaf: None };
        self.functions.insert(name.into(), function);
        self
    }

    /// Sets the apply hook, which is asked about each call of a value that is neither a function
    /// nor a thunk. If it gives `None`, the call is a fault. A tail call stays one.
    pub fn on_apply(
        &mut self,
        hook: impl for<'c> Fn(&mut Context<'c>, Handle<'c>) -> Result<Option<Redirect<'c>>, Unwind>
        + 'static,
    ) -> &mut Self {
        self.apply = Some(Rc::new(hook));
        self
    }

    /// Sets the exception for a call with a number of arguments that the function does not take.
    /// `exception` gets the function. Without it, such a call raises [`WrongArity::COMPLAINT`].
    pub fn on_wrong_arity(
        &mut self,
        exception: impl for<'c> Fn(
            &mut Context<'c>,
            Handle<'c>,
            WrongArity,
        ) -> Result<Handle<'c>, Unwind>
        + 'static,
    ) -> &mut Self {
        self.arity = Some(Rc::new(exception));
        self
    }

    /// Turns stack overflow from a fault into the exception that `exception` makes.
    pub fn on_stack_overflow(
        &mut self,
        exception: impl for<'c> Fn(&mut Context<'c>) -> Result<Handle<'c>, Unwind> + 'static,
    ) -> &mut Self {
        self.overflow = Some(Rc::new(exception));
        self
    }

    /// The declared effects of the function called `name`, if there is one.
    pub fn effects(&self, name: &str) -> Option<Effects> {
        self.functions.get(name).map(|function| function.effects)
    }

    #[doc(hidden)]
    pub fn has_apply_hook(&self) -> bool {
        self.apply.is_some()
    }

    #[doc(hidden)]
    pub fn has_arity_hook(&self) -> bool {
        self.arity.is_some()
    }

    #[doc(hidden)]
    pub fn has_overflow_hook(&self) -> bool {
        self.overflow.is_some()
    }

    /// Each function's name and effects.
    #[doc(hidden)]
    pub fn declarations(&self) -> impl Iterator<Item = (Name, Effects)> {
        self.functions.iter().map(|(name, function)| (name.clone(), function.effects))
    }

    /// The function that a call of `name` with `signature` reaches, or why there is none.
    #[doc(hidden)]
    pub fn resolve(&self, name: &str, signature: &Signature) -> Result<&HostFunction, String> {
        let Some(function) = self.functions.get(name) else {
            return Err(format!("there is no host function `{name}`"));
        };
        let (takes, given) = (function.arity, signature.words().len());
        if takes != given {
            let plural = if takes == 1 { "" } else { "s" };
            return Err(format!(
                "host function `{name}` takes {takes} argument{plural}, not {given}"
            ));
        }
        let mut kinds = signature.words().iter().chain(signature.results());
        if function.leaf.is_none() && kinds.any(|&kind| kind != Kind::Value) {
            return Err(format!("host function `{name}` takes and gives only values"));
        }
        Ok(function)
    }
}

impl fmt::Debug for Hosts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.functions.keys()).finish()
    }
}
