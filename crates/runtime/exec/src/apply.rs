//! The calls that cannot jump straight in: too few arguments, too many, a list of them, a thunk as the
//! callee, and the apply hook.
//!
//! The core only decides what comes next, and the engine does it. So nothing recurses in Rust, and a
//! tail call stays one. A partial application is a closure with these fields:
//!
//! ```text
//! code, [signature, unboxed arguments...], function, value arguments...
//! ```
//!
//! The part in brackets is left out if the function takes only values and the engine has
//! [code](Engine::partial_code) for that many. Arguments that **wait** for the result of another call
//! are kept in the same way, with no function.

use std::rc::Rc;

use midspan_base::{Fit, Kind, Shape, Signature, Tag};
use midspan_heap::{FaultKind, Header, Heap, ThunkState, Word};
use midspan_host::{Exception, Unwind};
use smallvec::SmallVec;

use crate::{Core, Engine, SigId};

/// The most arguments that a chain of answers from the apply hook may add up to.
const MAX_REDIRECTED: usize = 1024;

type Words = SmallVec<[Word; 8]>;

/// A call that is yet to be made.
pub struct Call {
    /// Any value.
    pub callee: Word,
    /// The kinds of the arguments, and of the results that the caller expects.
    pub signature: SigId,
    /// The arguments.
    pub args: Words,
}

/// What an engine is to do in place of a call.
pub struct Next {
    /// The first thing to do.
    pub step: Step,
    /// If there are arguments that wait, the engine keeps them as a root, and gives them to
    /// [`Core::resume`] with the result of the step. Otherwise the step's result is the call's.
    pub waiting: Option<Word>,
}

/// Something that gives a result.
pub enum Step {
    /// The result is this value.
    Return(Word),
    /// Make this call, by way of [`Core::apply`] again unless it [fits](Call::fits).
    Call(Call),
    /// Evaluate this thunk, which has never been forced.
    Evaluate(Word),
}

impl Call {
    /// Whether the call can jump straight into the code of its callee.
    ///
    /// # Safety
    /// The callee is live.
    pub unsafe fn fits(&self) -> bool {
        // SAFETY: the callee is live.
        unsafe { self.callee.is(Shape::Closure) && SigId::of(self.callee) == self.signature }
    }

    /// Replaces the last argument by its fields, and gives the new signature.
    ///
    /// # Safety
    /// The callee is a live closure, and the arguments are live values.
    unsafe fn spread(&mut self) -> Result<Rc<Signature>, FaultKind> {
        let list = self.args.pop().expect("the signature has a list");
        // SAFETY: the words are live, and only the fields of a block are read.
        unsafe {
            if !list.is(Shape::Block) {
                return Err(FaultKind::WrongShape { expected: Shape::Block, found: list.shape() });
            }
            let count = self.args.len() + list.header().fields();
            if count > Signature::MAX_SPREAD && !self.callee.header().is_exact() {
                return Err(FaultKind::TooManyArguments);
            }
            self.args.extend((0..list.header().fields()).map(|at| list.field(at)));
            self.signature = SigId::uniform(count);
            Ok(Rc::new(Signature::uniform(count)))
        }
    }
}

impl Step {
    /// What forcing `value` takes.
    ///
    /// # Safety
    /// `value` is a live value of `heap`.
    #[inline]
    pub unsafe fn force(heap: &Heap, value: Word) -> Result<Self, Unwind> {
        // SAFETY: a thunk has one field, which holds its value or its exception once it has one.
        unsafe {
            match value.is(Shape::Thunk).then(|| value.header().thunk_state()) {
                None => Ok(Self::Return(value)),
                Some(ThunkState::Done) => Ok(Self::Return(value.field(0))),
                Some(ThunkState::Pending) => Ok(Self::Evaluate(value)),
                Some(ThunkState::Running) => Err(FaultKind::CyclicThunk.into()),
                Some(ThunkState::Raised) => {
                    Err(Unwind::Raise(Exception::new(heap.root(value.field(0)))))
                }
            }
        }
    }
}

impl<E: Engine> Core<E> {
    /// Decides how to make `call`.
    ///
    /// # Safety
    /// `heap` is the core's, the engine is stopped at a call, and the words of `call` are live.
    pub unsafe fn apply(&mut self, heap: &mut Heap, mut call: Call) -> Result<Next, Unwind> {
        // SAFETY: the words of the call are live, and `pack` keeps them so.
        unsafe {
            if !call.callee.is(Shape::Closure) {
                return self.find_callee(heap, call);
            }
            let mut given = self.signatures.get(call.signature);
            if given.has_list() && !call.fits() {
                given = call.spread()?;
            }
            if SigId::of(call.callee) == SigId::NONE && given.arity() > 0 {
                let mut whole = self.unpack(call.callee);
                let held = self.signatures.get(whole.signature);
                let groups = held.groups().chain(given.groups()).map(|it| it.iter().copied());
                given = Rc::new(Signature::new(groups, given.results().iter().copied()));
                whole.args.append(&mut call.args);
                call = whole;
            }
            let id = SigId::of(call.callee);
            // What is still a partial application here gets no argument, as any curried function may.
            let function =
                self.signatures.get(if id == SigId::NONE { SigId::uniform(1) } else { id });
            let (mut waiting, arity) = (None, function.arity());
            match function.fit(call.callee.header().is_exact(), &given) {
                Fit::Equal => {}
                Fit::Over => waiting = Some(self.set_aside(heap, &mut call, &given, arity)?),
                Fit::Gather(fixed) => self.gather(heap, &mut call, fixed)?,
                Fit::Nothing => return Ok(Next { step: Step::Return(call.callee), waiting }),
                Fit::Partial => {
                    let short = self.engine.partial_code(given.arity(), arity - given.arity());
                    let short = short.filter(|_| function.is_uniform());
                    let partial = self.pack(heap, &mut call, (&given, 0), short)?;
                    return Ok(Next { step: Step::Return(partial), waiting });
                }
                Fit::Refused(wrong) => {
                    return Err(Rc::clone(&self.hosts).wrong_arity(heap, self, call.callee, wrong));
                }
                Fit::Spread | Fit::Undefined => {
                    return Err(FaultKind::wrong_signature(&function, &given).into());
                }
            }
            Ok(Next { step: Step::Call(Call { signature: id, ..call }), waiting })
        }
    }

    /// Replaces the arguments of `call` after the first `fixed` by a block of them. All are values.
    unsafe fn gather(
        &mut self,
        heap: &mut Heap,
        call: &mut Call,
        fixed: usize,
    ) -> Result<(), Unwind> {
        let header = Header::block(Tag(0), call.args.len() - fixed);
        call.args.push(call.callee);
        // SAFETY: the call's values survive the allocation, and the block gets all its fields.
        unsafe {
            let rest = heap.allocate(header, self, &mut call.args)?;
            call.callee = call.args.pop().expect("it was pushed");
            call.args.drain(fixed..).enumerate().for_each(|(at, arg)| rest.init(at, arg));
            call.args.push(rest);
        }
        Ok(())
    }

    /// Decides how to apply `callee` to the arguments that were `waiting` for it.
    ///
    /// # Safety
    /// As for [`Core::apply`], and `waiting` came from a [`Next`].
    pub unsafe fn resume(
        &mut self,
        heap: &mut Heap,
        callee: Word,
        waiting: Word,
    ) -> Result<Next, Unwind> {
        // SAFETY: the caller's promises are passed on.
        unsafe {
            let call = Call { callee, ..self.unpack(waiting) };
            self.apply(heap, call)
        }
    }

    /// The arguments wait while a thunk is forced, or the apply hook's callee gets its own first.
    unsafe fn find_callee(&mut self, heap: &mut Heap, mut call: Call) -> Result<Next, Unwind> {
        self.count_detour(heap)?;
        let given = self.signatures.get(call.signature);
        // SAFETY: the arguments are roots while the hook runs.
        unsafe {
            let waiting = self.set_aside(heap, &mut call, &given, 0)?;
            if call.callee.is(Shape::Thunk) {
                return Ok(Next { step: Step::force(heap, call.callee)?, waiting: Some(waiting) });
            }
            self.held.push(waiting);
            let redirect = Rc::clone(&self.hosts).redirect(heap, self, call.callee);
            let waiting = self.held.pop();
            let step = match redirect?[..] {
                [] => unreachable!("the hook names a callee"),
                [callee] => Step::Return(callee),
                [callee, ref first @ ..] => {
                    let is_function = callee.is(Shape::Closure);
                    let mut call =
                        Call { callee, signature: SigId::uniform(first.len()), args: first.into() };
                    // It is all the same to a curried function if its arguments come in two calls.
                    if is_function && !callee.header().is_exact() && !given.implies_exact() {
                        return Ok(Next { step: Step::Call(call), waiting });
                    }
                    call.args.extend(self.unpack(waiting.expect("it was pushed")).args);
                    if call.args.len()
                        > if is_function { Signature::MAX_WORDS } else { MAX_REDIRECTED }
                    {
                        return Err(FaultKind::TooManyArguments.into());
                    }
                    call.signature = self.signatures.add(&given.preceded_by(first.len()))?;
                    return Ok(Next { step: Step::Call(call), waiting: None });
                }
            };
            Ok(Next { step, waiting })
        }
    }

    /// Takes all but the first `groups` parameters' arguments from `call`, to wait.
    unsafe fn set_aside(
        &mut self,
        heap: &mut Heap,
        call: &mut Call,
        given: &Signature,
        groups: usize,
    ) -> Result<Word, Unwind> {
        // SAFETY: the first scanned field is the function, which must not be kept alive.
        unsafe {
            let waiting = self.pack(heap, call, (given, groups), None)?;
            waiting.init(waiting.header().scanned().start, Word::UNIT);
            call.args.truncate(given.words_before(groups));
            Ok(waiting)
        }
    }

    /// A partial application of the callee to all but the first `groups` parameters' arguments, which
    /// has the `short` code if there is any. The words of `call` survive the allocation.
    unsafe fn pack(
        &mut self,
        heap: &mut Heap,
        call: &mut Call,
        (given, groups): (&Signature, usize),
        short: Option<Word>,
    ) -> Result<Word, Unwind> {
        let mut unscanned = Words::from_elem(short.unwrap_or(self.engine.general_code()), 1);
        if short.is_none() {
            unscanned.push(Word(self.signatures.add(&given.after(groups))?.0));
        }
        let (kinds, first) = (given.words(), given.words_before(groups));
        let is_value = |at: &usize| kinds[*at].is_scanned();
        unscanned.extend((first..kinds.len()).filter(|at| !is_value(at)).map(|at| call.args[at]));
        let (roots, values) =
            ((0..kinds.len()).filter(is_value), (first..kinds.len()).filter(is_value));
        let mut keep: Words = roots.clone().map(|at| call.args[at]).chain([call.callee]).collect();
        let header = Header::closure(unscanned.len() as u16 - 1, 1 + values.clone().count());
        // SAFETY: the call's values survive the allocation, and the closure gets all its fields.
        unsafe {
            let partial = heap.allocate(header.partial(), self, &mut keep)?;
            call.callee = keep[keep.len() - 1];
            roots.zip(keep).for_each(|(at, moved)| call.args[at] = moved);
            let scanned = [call.callee].into_iter().chain(values.map(|at| call.args[at]));
            let fields = unscanned.into_iter().chain(scanned);
            fields.enumerate().for_each(|(at, word)| partial.init(at, word));
            Ok(partial)
        }
    }

    /// The call that a partial application with a signature holds.
    unsafe fn unpack(&mut self, partial: Word) -> Call {
        // SAFETY: it is laid out as above.
        unsafe {
            let signature = SigId(partial.field(1).0);
            let (mut unboxed, mut values) = (1, partial.header().scanned().start);
            let callee = partial.field(values);
            let mut next = |&kind: &Kind| {
                let last = if kind.is_scanned() { &mut values } else { &mut unboxed };
                *last += 1;
                partial.field(*last)
            };
            let args = self.signatures.get(signature).words().iter().map(&mut next).collect();
            Call { callee, signature, args }
        }
    }
}
