//! Calls across the boundary: from an engine into a host function, and from a context back.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::rc::Rc;

use midspan_base::{Boxed, Effects, External, Hint, Kind, Shape, Signature, WrongArity};
use midspan_heap::{FaultKind, Heap, Limit, Word};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::direct::{Direct, DirectFn, Outcome};
use crate::{
    Caller, Context, Entry, Frame, Handle, HostFunction, Hosts, Returned, Scalar, Unwind, Value,
};

type Words = SmallVec<[Word; 4]>;

impl<'c> Context<'c> {
    /// Calls a function, a thunk or whatever the apply hook makes callable. As in a program, there
    /// may be fewer or more arguments than a curried function takes. With none, the result is the
    /// callee, unless that is a function which is not curried.
    pub fn call_with(
        &mut self,
        callee: Handle<'_>,
        args: &[Handle<'_>],
    ) -> Result<Handle<'c>, Unwind> {
        let mut result = self.word(callee)?;
        let args = self.arguments(args)?;
        // SAFETY: handles hold live values of the engine's heap, and so does its result.
        unsafe {
            if !args.is_empty() || result.is(Shape::Closure) && result.header().is_exact() {
                result = self.caller.call(self.heap, result, &args)?;
                self.heap.received(result)?;
            }
            Ok(self.adopt(result))
        }
    }

    /// The name of a function and the place where it is written. A partial application, and any
    /// other value, has none.
    pub fn definition(&self, function: Handle<'_>) -> Option<Frame> {
        let closure = self.word(function).ok()?;
        // SAFETY: handles hold live values, and a closure starts with its code.
        unsafe {
            let is_whole = closure.is(Shape::Closure) && !closure.header().is_partial();
            self.caller.definition(is_whole.then(|| closure.field(0))?)
        }
    }

    /// As [`Caller::run_module`].
    #[doc(hidden)]
    pub fn run_module(
        &mut self,
        module: &dyn std::any::Any,
        is_metered: bool,
    ) -> Option<Result<Result<(), Unwind>, midspan_base::Diagnostic>> {
        // SAFETY: the heap is the caller's.
        unsafe { self.caller.run_module(self.heap, module, is_metered) }
    }

    /// The callee may keep them, since it takes them to be on the heap.
    fn arguments(&self, args: &[Handle<'_>]) -> Result<Words, Unwind> {
        if args.len() > Signature::MAX_WORDS {
            return Err(FaultKind::TooManyArguments.into());
        }
        args.iter().map(|&arg| self.kept_word(arg)).collect()
    }

    /// The result of a thunk. Any other value is its own result.
    pub fn force(&mut self, value: Handle<'_>) -> Result<Handle<'c>, Unwind> {
        let value = self.word(value)?;
        // SAFETY: handles hold live values of the engine's heap, and so does its result.
        unsafe {
            let result = self.caller.force(self.heap, value)?;
            Ok(self.adopt(self.heap.received(result)?))
        }
    }

    /// Forces every thunk that `value` reaches through blocks and other thunks, depth first and
    /// from left to right, so that it can be written out. Cycles are followed once.
    pub fn force_deep(&mut self, value: Handle<'_>) -> Result<(), Unwind> {
        self.force_to_depth(value, usize::MAX).map(drop)
    }

    /// Like [`Context::force_deep`], but stops and gives false on meeting a block or a thunk inside
    /// more than `limit` blocks. So a lazy value without end does not fill the heap.
    pub fn force_to_depth(&mut self, value: Handle<'_>, limit: usize) -> Result<bool, Unwind> {
        self.scope(|cx| {
            let mut pending = vec![(cx.handle(cx.try_get(value)?)?, 0)];
            // What has been visited, with its address. A minor collection moves only the part that
            // has been added since the one before.
            let (mut visited, mut settled) = (Vec::<(Handle<'_>, Word)>::new(), 0);
            let (mut seen, mut before) = (FxHashSet::default(), cx.statistics());
            while let Some((next, depth)) = pending.pop() {
                let (shape, address) = (cx.get(next).shape(), cx.word(next)?);
                if !matches!(shape, Shape::Block | Shape::Thunk) || !seen.insert(address) {
                    continue;
                }
                if depth > limit {
                    return Ok(false);
                }
                visited.push((next, address));
                if shape == Shape::Block {
                    for index in (0..cx.block(next)?.fields.len()).rev() {
                        pending.push((cx.field(next, index)?, depth + 1));
                    }
                    continue;
                }
                pending.push((cx.force(next)?, depth));
                let now = cx.statistics();
                let moved = match () {
                    () if now.major_collections != before.major_collections => &mut visited[..],
                    () if now.minor_collections != before.minor_collections => {
                        &mut visited[settled..]
                    }
                    () => continue,
                };
                moved.iter().for_each(|(_, address)| _ = seen.remove(address));
                for (handle, address) in moved {
                    *address = cx.word(*handle)?;
                    seen.insert(*address);
                }
                (settled, before) = (visited.len(), now);
            }
            Ok(true)
        })
    }
}

impl HostFunction {
    /// Whether it runs without a heap.
    pub fn is_leaf(&self) -> bool {
        self.leaf.is_some()
    }

    /// Runs a leaf function, without a heap. `None` if this is a heap function.
    pub fn call_leaf(&self, args: &[Scalar<'_>]) -> Option<Result<Returned, Unwind>> {
        self.leaf.as_ref().map(|body| body(args))
    }
}

/// A host function, for calls that agree on their signature and on what the result is.
#[repr(C)]
pub struct BoundHost {
    /// The code of the direct call, or 0. Machine code finds it at the start.
    code: Option<DirectFn>,
    /// The address of a C function, or 0.
    c_function: usize,
    pub(crate) direct: Option<Direct>,
    entry: Option<Rc<Entry>>,
    /// Finalisers may run before it.
    may_call_back: bool,
    /// The kinds of a leaf function's arguments.
    kinds: [Kind; MAX_LEAF_ARITY],
    pub(crate) result: Kind,
    /// What the result's hint promises. Compiled code relies on it, so each call checks it.
    promised: Option<Shape>,
    /// The result may be a tagged int.
    pub(crate) gives_int: bool,
    /// What the direct call has left for the full call.
    pub(crate) deferred: Cell<Option<Outcome>>,
}

pub(crate) const MAX_LEAF_ARITY: usize = 6;

impl BoundHost {
    /// Where machine code finds the address of a C function.
    pub const C_FUNCTION: usize = std::mem::offset_of!(Self, c_function);

    /// Tries the direct call, and gives a word of the signature's result kind unless that declines.
    /// [`BoundHost::call`] must then follow.
    ///
    /// # Safety
    /// `args` points at live words of the signature's kinds.
    #[inline(always)]
    pub unsafe fn call_directly(&self, args: *const Word) -> Option<Word> {
        // SAFETY: the caller vouches for the arguments.
        let answer = unsafe { self.code?(self, args) };
        (answer.declined == 0).then_some(answer.word)
    }

    /// Makes the full call, now that the direct call has declined.
    ///
    /// # Safety
    /// `caller` runs on `heap` with its roots ready, and `args` is as it was for the direct call. The
    /// arguments are read before anything runs.
    #[inline]
    pub unsafe fn call(
        &self,
        heap: &mut Heap,
        caller: &mut dyn Caller,
        args: *const Word,
    ) -> Result<Word, Unwind> {
        let call = Call { heap, caller, host: self, args };
        match (self.code.and_then(|_| self.deferred.take()), &self.entry) {
            (Some(outcome), _) => call.place(outcome.unwrap_or_else(|panic| resume_unwind(panic))?),
            (None, Some(entry)) => entry(call),
            (None, None) => unreachable!("a leaf function has run in its direct call"),
        }
    }

    /// The first `count` arguments, as a leaf function sees them.
    ///
    /// # Safety
    /// `args` points at live words of the signature's kinds, and the heap stands still during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn scalars<'a>(
        &self,
        args: *const Word,
        count: usize,
    ) -> [Scalar<'a>; MAX_LEAF_ARITY] {
        let mut scalars = [Scalar::Other; _];
        // SAFETY: the caller vouches for the arguments.
        (0..count).for_each(|at| scalars[at] = unsafe { scalar(*args.add(at), self.kinds[at]) });
        scalars
    }

    /// # Safety
    /// `result` is a live value.
    #[inline(always)]
    unsafe fn check(&self, result: Word) -> Result<Word, Unwind> {
        #[cold]
        fn broken(promised: Shape, found: Shape) -> Unwind {
            FaultKind::WrongHint { promised, found }.into()
        }
        // SAFETY: the value is live, and nothing is allocated while it is read.
        let value = unsafe { Value::new(result) };
        match self.promised {
            Some(promised) if !value.is(promised) => Err(broken(promised, value.shape())),
            _ => Ok(result),
        }
    }
}

/// A call for which the promises of [`BoundHost::call`] hold.
pub(crate) struct Call<'a> {
    pub(crate) heap: &'a mut Heap,
    pub(crate) caller: &'a mut dyn Caller,
    host: &'a BoundHost,
    pub(crate) args: *const Word,
}

impl Call<'_> {
    /// Gives `output` the layout that the call asks for.
    #[inline(never)]
    fn place(self, output: Returned) -> Result<Word, Unwind> {
        let Self { heap, caller, host, .. } = self;
        // SAFETY: the roots are ready, and only values are checked.
        unsafe {
            let value = match (output, host.result) {
                (Returned::Int(number), Kind::Value) => {
                    Word::literal(Returned::integer(number, Kind::Value)?)
                }
                (Returned::Int(number), kind) => {
                    return Ok(Word::literal(Returned::integer(number, kind)?));
                }
                (Returned::Float(number), Kind::F64) => return Ok(Word::float(number)),
                (Returned::Float(number), Kind::Value) => {
                    heap.new_box(Boxed::F64, Word::float(number), caller)?
                }
                (Returned::Bytes(contents), Kind::Value) => {
                    let bytes = heap.new_bytes(contents.len() as i64, caller)?;
                    (*bytes.bytes()).copy_from_slice(&contents);
                    bytes
                }
                (output, kind) => return Err(output.mismatch(kind).into()),
            };
            host.check(value)
        }
    }

    #[inline(always)]
    pub(crate) fn heap<const N: usize>(
        self,
        function: impl for<'c> Fn(&mut Context<'c>, [Handle<'c>; N]) -> Result<Handle<'c>, Unwind>,
    ) -> Result<Word, Unwind> {
        // SAFETY: the roots are ready, and there are `N` arguments, all live values.
        let (mut cx, mut args) =
            (unsafe { Context::new(self.heap, self.caller) }, [Handle::UNIT; N]);
        for (at, arg) in args.iter_mut().enumerate() {
            // SAFETY: likewise.
            *arg = unsafe { cx.adopt(*self.args.add(at)) };
        }
        if cx.heap.finalisers.any_due() && self.host.may_call_back {
            cx.run_finalisers()?;
        }
        let result = cx.lend(|cx| function(cx, args))?;
        // SAFETY: handles hold live values.
        unsafe { self.host.check(cx.kept_word(result)?) }
    }
}

/// # Safety
/// `word` is of `kind`, and the heap neither moves nor changes during `'a`.
#[inline(always)]
unsafe fn scalar<'a>(word: Word, kind: Kind) -> Scalar<'a> {
    match kind {
        Kind::F64 => Scalar::Float(word.as_float()),
        Kind::Value if word.is_int() => Scalar::Int(word.untag()),
        // SAFETY: the caller vouches for the value.
        Kind::Value => unsafe { Value::new(word) }.view().scalar(),
        Kind::I32 | Kind::I64 | Kind::Region => Scalar::Int(word.0 as i64),
    }
}

impl Hosts {
    /// What calls of `callee` with `signature` reach, or why there is nothing. They take the result to
    /// be as `hint` says.
    #[doc(hidden)]
    pub fn bind(
        &self,
        callee: &External,
        signature: &Signature,
        hint: Hint,
    ) -> Result<BoundHost, String> {
        let (HostFunction { effects, direct, entry, .. }, c_function) = match callee {
            External::Host(name) => (self.resolve(name, signature)?.clone(), 0),
            _ if matches!(hint, Hint::Boxed(_)) => return Err("C gives no boxed number".into()),
            _ => self.resolve_c(callee, signature)?,
        };
        let (result, promised) = (signature.results()[0], hint.shape());
        let is_on_floats = signature.words().iter().chain([&result]).all(|&kind| kind == Kind::F64);
        Ok(BoundHost {
            code: direct.as_ref().map(|it| if is_on_floats { it.on_floats } else { it.code }),
            c_function,
            direct,
            entry,
            may_call_back: effects == Effects::Writes,
            kinds: std::array::from_fn(|at| {
                signature.words().get(at).copied().unwrap_or(Kind::Value)
            }),
            result,
            promised,
            gives_int: result == Kind::Value && promised.is_none_or(|it| it == Shape::Int),
            deferred: Cell::new(None),
        })
    }

    /// Asks the apply hook about a call of `callee`: gives the new callee, then its first arguments.
    ///
    /// # Safety
    /// `caller` runs on `heap` with its roots ready, and `callee` is a live value.
    #[doc(hidden)]
    pub unsafe fn redirect(
        &self,
        heap: &mut Heap,
        caller: &mut dyn Caller,
        callee: Word,
    ) -> Result<Vec<Word>, Unwind> {
        // SAFETY: the caller's promises are passed on.
        let mut cx = unsafe { Context::new(heap, caller) };
        // SAFETY: likewise.
        let callee = unsafe { cx.adopt(callee) };
        let hook = self.apply.as_ref();
        let answer = hook.map_or(Ok(None), |hook| cx.lend(|cx| hook(cx, callee)))?;
        let redirect = answer.ok_or_else(|| FaultKind::NotCallable(cx.get(callee).shape()))?;
        Ok(std::iter::once(cx.kept_word(redirect.callee)?)
            .chain(cx.arguments(&redirect.args)?)
            .collect())
    }

    /// The exception for a call of `function` with the wrong number of arguments.
    ///
    /// # Safety
    /// `caller` runs on `heap` with its roots ready, and `function` is a live value.
    #[doc(hidden)]
    pub unsafe fn wrong_arity(
        &self,
        heap: &mut Heap,
        caller: &mut dyn Caller,
        function: Word,
        wrong: WrongArity,
    ) -> Unwind {
        // SAFETY: the caller's promises are passed on.
        let mut cx = unsafe { Context::new(heap, caller) };
        // SAFETY: likewise.
        let function = unsafe { cx.adopt(function) };
        let exception = match &self.arity {
            Some(hook) => cx.lend(|cx| hook(cx, function, wrong)),
            None => cx.new_bytes(WrongArity::COMPLAINT),
        };
        exception.map_or_else(|unwind| unwind, |exception| cx.raise(exception))
    }

    /// What a stack overflow becomes: the front-end's exception, or a fault if it can make none.
    ///
    /// # Safety
    /// `caller` runs on `heap` with its roots ready.
    #[doc(hidden)]
    pub unsafe fn stack_overflow(&self, heap: &mut Heap, caller: &mut dyn Caller) -> Unwind {
        let fault = FaultKind::Limit(Limit::Stack(heap.limits.stack));
        let Some(hook) = &self.overflow else { return fault.into() };
        // SAFETY: the caller's promises are passed on.
        let mut cx = unsafe { Context::new(heap, caller) };
        match cx.lend(|cx| hook(cx)) {
            Ok(exception) => cx.raise(exception),
            Err(Unwind::Fault(_)) => fault.into(),
            Err(unwind) => unwind,
        }
    }
}
