//! The calls that cannot jump straight in: too few arguments, too many, a thunk as the callee, and
//! the apply hook.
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

use midspan_base::{Kind, Shape, Signature};
use midspan_heap::{FaultKind, Header, Heap, ThunkState, Word};
use midspan_host::{Exception, Unwind};
use smallvec::SmallVec;

use crate::{Core, Engine, SigId};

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
            if SigId::of(call.callee) == SigId::NONE {
                let mut whole = self.unpack(call.callee);
                let held = self.signatures.get(whole.signature);
                let groups = held.groups().chain(given.groups()).map(|it| it.iter().copied());
                given = Rc::new(Signature::new(groups, given.results().iter().copied()));
                whole.args.append(&mut call.args);
                call = whole;
            }
            let id = SigId::of(call.callee);
            let function = self.signatures.get(id);
            FaultKind::check_call(&function, &given)?;
            if let Some(takes @ 1..) = function.arity().checked_sub(given.arity()) {
                let short = self.engine.partial_code(given.arity(), takes);
                let short = short.filter(|_| function.is_uniform());
                let partial = self.pack(heap, &mut call, (&given, 0), short)?;
                return Ok(Next { step: Step::Return(partial), waiting: None });
            }
            let is_over = given.arity() > function.arity();
            let waiting =
                is_over.then(|| self.set_aside(heap, &mut call, &given, function.arity()));
            let step = Step::Call(Call { signature: id, ..call });
            Ok(Next { step, waiting: waiting.transpose()? })
        }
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
                [callee, ref args @ ..] => {
                    let signature = SigId::uniform(args.len());
                    Step::Call(Call { callee, signature, args: args.into() })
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
