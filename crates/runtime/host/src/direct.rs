//! Direct calls: the common cases of a host function, which need neither a context nor the heap.
//!
//! An engine tries the direct call first, without stopping. That call may **decline**, and the
//! engine then stops and makes the full call. If the function has already run by then, the direct
//! call leaves its outcome behind for the full call to finish.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use midspan_base::{Kind, Shape, Tag};
use midspan_heap::Word;

use crate::call::MAX_LEAF_ARITY;
use crate::{BoundHost, Hosts, LeafFunction, Returned, Scalar, Unwind, Value};

/// The result of a direct call, in two registers.
#[repr(C)]
pub(crate) struct Answer {
    pub(crate) word: Word,
    /// Not 0 if there is no word.
    pub(crate) declined: usize,
}

/// A direct call, given the arguments.
pub(crate) type DirectFn = unsafe extern "C" fn(&BoundHost, *const Word) -> Answer;

/// What a function gave, or its panic.
pub(crate) type Outcome = Result<Result<Returned, Unwind>, Box<dyn Any + Send>>;

/// A direct call and the closure that it runs.
#[derive(Clone)]
pub(crate) struct Direct {
    pub(crate) code: DirectFn,
    /// The same, for a call whose arguments and result are all unboxed floats.
    pub(crate) on_floats: DirectFn,
    closure: *const (),
    _owner: Rc<dyn Any>,
}

impl Direct {
    pub(crate) fn new<F: 'static>(code: DirectFn, closure: F) -> Self {
        let owner = Rc::new(closure);
        Self { code, on_floats: code, closure: Rc::as_ptr(&owner).cast(), _owner: owner }
    }

    pub(crate) fn leaf<Params, F: LeafFunction<Params>>(function: Rc<F>) -> Self {
        Self {
            code: leaf::<Params, F>,
            on_floats: on_floats::<Params, F>,
            closure: Rc::as_ptr(&function).cast(),
            _owner: function,
        }
    }
}

impl Answer {
    pub(crate) const DECLINED: Self = Self { word: Word::UNIT, declined: 1 };
}

impl BoundHost {
    /// Runs the closure of the direct call, which is an `F`.
    #[inline(always)]
    pub(crate) unsafe fn answer<F>(&self, run: impl FnOnce(&F) -> Answer) -> Answer {
        // SAFETY: only the code of a direct call gets here, and that knows its closure's type.
        let closure = unsafe { &*self.direct.as_ref().unwrap_unchecked().closure.cast::<F>() };
        catch_unwind(AssertUnwindSafe(|| run(closure))).unwrap_or_else(|it| self.defer(Err(it)))
    }

    #[cold]
    fn defer(&self, outcome: Outcome) -> Answer {
        self.deferred.set(Some(outcome));
        Answer::DECLINED
    }

    #[inline(always)]
    fn give_int(&self, number: i64) -> Answer {
        let word = Word::int(number);
        if self.gives_int && word.untag() == number {
            return Answer { word, declined: 0 };
        }
        self.defer(Ok(Ok(Returned::Int(number))))
    }
}

unsafe extern "C" fn leaf<Params, F: LeafFunction<Params>>(
    host: &BoundHost,
    args: *const Word,
) -> Answer {
    // SAFETY: the arguments are those of the host's signature, and the heap stands still.
    unsafe {
        host.answer(|function: &F| match function.call(&host.scalars(args, F::ARITY)) {
            Ok(Returned::Int(number)) if host.result == Kind::I64 => {
                Answer { word: Word(number as u64), declined: 0 }
            }
            Ok(Returned::Int(number)) => host.give_int(number),
            Ok(Returned::Float(number)) if host.result == Kind::F64 => {
                Answer { word: Word::float(number), declined: 0 }
            }
            other => host.defer(Ok(other)),
        })
    }
}

unsafe extern "C" fn on_floats<Params, F: LeafFunction<Params>>(
    host: &BoundHost,
    args: *const Word,
) -> Answer {
    let mut scalars = [Scalar::Other; MAX_LEAF_ARITY];
    // SAFETY: the arguments are those of the host's signature.
    unsafe {
        (0..F::ARITY).for_each(|at| scalars[at] = Scalar::Float((*args.add(at)).as_float()));
        host.answer(|function: &F| match function.call(&scalars) {
            Ok(Returned::Float(number)) => Answer { word: Word::float(number), declined: 0 },
            other => host.defer(Ok(other)),
        })
    }
}

unsafe extern "C" fn shortcut<const N: usize, F: Fn(&mut Operands<'_, N>) -> Option<i64>>(
    host: &BoundHost,
    args: *const Word,
) -> Answer {
    // SAFETY: the function takes `N` values, and the heap stands still.
    unsafe {
        let mut operands = Operands { words: args.cast::<[Word; N]>().read(), heap: PhantomData };
        host.answer(|function: &F| {
            function(&mut operands).map_or(Answer::DECLINED, |it| host.give_int(it))
        })
    }
}

/// The arguments of a [shortcut](Hosts::shortcut). A method that is given the number of an argument
/// panics if there are not so many.
pub struct Operands<'a, const N: usize> {
    words: [Word; N],
    heap: PhantomData<&'a mut midspan_heap::Heap>,
}

impl<const N: usize> Operands<'_, N> {
    /// The arguments, to read.
    #[inline(always)]
    pub fn values(&self) -> [Value<'_>; N] {
        // SAFETY: they are live, and whatever changes the heap takes `&mut self`.
        self.words.map(|word| unsafe { Value::new(word) })
    }

    #[inline(always)]
    fn bytes(&self, argument: usize) -> Option<*mut [u8]> {
        let word = self.words[argument];
        // SAFETY: it is live.
        unsafe { word.is(Shape::Bytes).then(|| word.bytes()) }
    }

    /// The contents of an argument, to change, if it is a byte string.
    #[inline(always)]
    pub fn bytes_mut(&mut self, argument: usize) -> Option<&mut [u8]> {
        // SAFETY: the borrow of `self` keeps all else from the heap.
        self.bytes(argument).map(|bytes| unsafe { &mut *bytes })
    }

    /// Changes the tag of an argument, if it is a block. See [`Context::set_tag`](crate::Context::set_tag).
    #[inline(always)]
    pub fn set_tag(&mut self, argument: usize, tag: Tag) -> Option<()> {
        let word = self.words[argument];
        // SAFETY: it is live, and a block's tag has no bearing on its layout.
        unsafe { word.is(Shape::Block).then(|| word.set_header(word.header().with_tag(tag))) }
    }

    /// Copies the bytes, floats or ints in `range` of the argument `from` into the argument `to`, at
    /// `start`. They may be one object. It does nothing and gives `None` unless both have the same
    /// shape and those places, or if a field in `range` is no int.
    #[inline(always)]
    pub fn copy(
        &mut self,
        from: usize,
        range: Range<usize>,
        to: usize,
        start: usize,
    ) -> Option<()> {
        let count = range.end.checked_sub(range.start)?;
        let end = start.checked_add(count)?;
        if let (Some(from), Some(to)) = (self.bytes(from), self.bytes(to)) {
            // SAFETY: both ranges are in bounds, and the borrow of `self` keeps all else from the heap.
            return (range.end <= from.len() && end <= to.len()).then(|| unsafe {
                to.cast::<u8>().add(start).copy_from(from.cast::<u8>().add(range.start), count)
            });
        }
        let (from, to) = (self.words[from], self.words[to]);
        // SAFETY: likewise. Only a store of a pointer needs the write barrier.
        unsafe {
            let shape =
                [Shape::Block, Shape::Floats].into_iter().find(|&it| from.is(it) && to.is(it))?;
            let fits = range.end <= from.header().fields() && end <= to.header().fields();
            let is_plain =
                || shape == Shape::Floats || range.clone().all(|at| from.field(at).is_int());
            (fits && is_plain()).then(|| to.slot(start).copy_from(from.slot(range.start), count))
        }
    }
}

impl Hosts {
    /// Gives the heap function `name` a fast path. Each call tries `shortcut` first, which costs much
    /// less than a [`Context`](crate::Context). It gives the function's result, an int, or else `None`
    /// to have the function itself called.
    ///
    /// ```
    /// use midspan::host::{Effects, Hosts};
    ///
    /// let mut hosts = Hosts::new();
    /// hosts.heap("size", Effects::Writes, |cx, [_]| Err(cx.throw("not a block")));
    /// hosts.shortcut("size", |operands| {
    ///     let [value] = operands.values();
    ///     Some(value.as_block()?.fields.len() as i64)
    /// });
    /// assert_eq!(hosts.effects("size"), Some(Effects::Writes));
    /// ```
    ///
    /// # Panics
    /// No heap function of `N` arguments has been registered as `name`.
    pub fn shortcut<const N: usize, F>(&mut self, name: &str, shortcut: F) -> &mut Self
    where
        F: Fn(&mut Operands<'_, N>) -> Option<i64> + 'static,
    {
        let function = self.functions.get_mut(name).filter(|it| it.arity == N && !it.is_leaf());
        let function =
            function.unwrap_or_else(|| panic!("`{name}` is no heap function of {N} arguments"));
        function.direct = Some(Direct::new(self::shortcut::<N, F>, shortcut));
        self
    }
}
