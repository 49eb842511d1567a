//! Calls that are not a plain jump: partial and over-application, thunks and the apply hook.
//!
//! Each starts with `fp` at a new frame that holds the arguments, and either ends with `pc` at the
//! code to run there, or drops that frame and gives the caller a result or an error.
//!
//! A partial application is a closure of a stub, with the unboxed arguments, then the function,
//! then the other arguments. An over-application parks the arguments that are left in a frame of
//! their own, whose stub applies the result to them as a tail call.

use std::rc::Rc;

use midspan_base::{Kind, Shape, Signature};
use midspan_runtime::{Exception, FaultKind, Header, Heap, ThunkState, Unwind, Word};
use smallvec::SmallVec;

use super::Machine;
use crate::bytecode::{Pc, SigId};

type Words = SmallVec<[Word; 8]>;

/// # Safety
/// `closure` is a live closure.
#[inline(always)]
pub(super) unsafe fn code_of(closure: Word) -> Pc {
    // SAFETY: a closure starts with its code.
    Pc::from_word(unsafe { closure.field(0) })
}

/// Copies a few words upwards or to elsewhere, without a call of `memmove`.
#[inline(always)]
unsafe fn copy_few(from: *const Word, to: *mut Word, count: usize) {
    // SAFETY: the caller vouches for both ranges.
    let copy = |index| unsafe { to.add(index).write_volatile(*from.add(index)) };
    match count {
        1 => copy(0),
        2 => [1, 0].into_iter().for_each(copy),
        _ => (0..count).rev().for_each(copy),
    }
}

impl Machine {
    /// Applies `callee` to arguments of signature `call`. `self.pc` is just past the instruction.
    ///
    /// # Safety
    /// `fp` is a frame that was called, and holds words of that signature. `callee` is live.
    #[inline(never)]
    pub(super) unsafe fn apply(
        &mut self,
        heap: &mut Heap,
        callee: Word,
        call: SigId,
    ) -> Result<(), Unwind> {
        // SAFETY: the caller's promises are passed on.
        unsafe {
            if callee.is(Shape::Closure)
                && let Some((takes, given)) =
                    code_of(callee).signature().uniform().zip(call.uniform())
                && self.apply_uniform(heap, callee, takes, given)
            {
                return Ok(());
            }
            self.as_call(|this| this.apply_any(heap, callee, call))
        }
    }

    /// Runs `body`, and shows the instruction in the backtrace of its fault even if it was a tail call.
    unsafe fn as_call(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<(), Unwind>,
    ) -> Result<(), Unwind> {
        // SAFETY: the frame was called.
        let tail = Some(self.pc).filter(|pc| pc.to_word() != unsafe { *self.fp.sub(1) });
        body(self).map_err(|mut unwind| {
            if let Unwind::Fault(fault) = &mut unwind {
                self.describe(tail.into_iter(), fault.backtrace_mut());
            }
            unwind
        })
    }

    /// The common case, when there is room for it: all words are values, and there are few.
    #[inline(always)]
    unsafe fn apply_uniform(
        &mut self,
        heap: &mut Heap,
        callee: Word,
        takes: usize,
        given: usize,
    ) -> bool {
        let fp = self.fp;
        // SAFETY: the frame has its guaranteed words, and the new closure gets all its fields.
        unsafe {
            if given < takes {
                let stub = self.stubs.of(SigId((takes - given) as u32)).partial;
                let header = Header::closure(0, given + 1).partial();
                let Some(partial) = heap.try_allocate(header, given + 3) else { return false };
                partial.init(0, stub.to_word());
                partial.init(1, callee);
                copy_few(fp, partial.slot(2), given);
                self.pop_frame();
                self.deliver(partial);
            } else {
                let left = given - takes;
                let inner = fp.add(left + 2);
                if inner > self.stack.limit {
                    return false;
                }
                // Above both frames, the words that are left are out of the way.
                let parked = inner.add(takes + 1);
                copy_few(fp.add(takes), parked, left);
                copy_few(fp, inner, takes);
                copy_few(parked, fp, left);
                *inner.sub(1) = self.stubs.of(SigId(left as u32)).apply.to_word();
                *inner.add(takes) = callee;
                (self.fp, self.pc) = (inner, code_of(callee));
            }
        }
        true
    }

    #[cold]
    unsafe fn apply_any(
        &mut self,
        heap: &mut Heap,
        mut callee: Word,
        mut id: SigId,
    ) -> Result<(), Unwind> {
        // SAFETY: the caller's promises are passed on, and hold again on each round.
        unsafe {
            while !callee.is(Shape::Closure) {
                // Parked, the arguments are roots while the real callee is found.
                self.park(heap, &self.stubs.signature(id), 0)?;
                if callee.is(Shape::Thunk) {
                    return self.force_in_frame(heap, callee);
                }
                self.pop_frame();
                let redirect = Rc::clone(&self.hosts).redirect(heap, self, callee)?;
                let args = &redirect[1..];
                callee = redirect[0];
                if args.is_empty() {
                    self.deliver(callee);
                    return Ok(());
                }
                id = self.stubs.uniform(args.len());
                self.push_frame();
                self.fill_frame(heap, args)?;
            }
            let call = self.stubs.signature(id);
            let function = self.stubs.signature(code_of(callee).signature());
            if let Err(fault) = FaultKind::check_call(&function, &call) {
                self.pop_frame();
                return Err(fault.into());
            }
            if call.arity() < function.arity() {
                return self.make_partial(heap, callee, &function, &call);
            }
            if call.arity() > function.arity() {
                self.park(heap, &call, function.arity())?;
            }
            *self.fp.add(function.words().len()) = callee;
            self.pc = code_of(callee);
            Ok(())
        }
    }

    unsafe fn arguments(&self, count: usize) -> Words {
        // SAFETY: the frame holds that many arguments.
        Words::from_slice(unsafe { std::slice::from_raw_parts(self.fp, count) })
    }

    /// Makes `words` the first registers of the new frame, with room for a closure after them.
    unsafe fn fill_frame(&mut self, heap: &mut Heap, words: &[Word]) -> Result<(), Unwind> {
        // SAFETY: the frame was called, and is written only once it has room. If it has none,
        // the words are not used again.
        unsafe {
            if self.fp.wrapping_add(words.len()) > self.stack.limit {
                self.reserve_frame(heap, words.len())?;
            }
            self.fp.copy_from(words.as_ptr(), words.len());
        }
        Ok(())
    }

    /// Turns the frame into one that waits to apply a result to all but the first `groups`
    /// arguments, and starts a new frame with those.
    unsafe fn park(
        &mut self,
        heap: &mut Heap,
        call: &Signature,
        groups: usize,
    ) -> Result<(), Unwind> {
        let rest = self.stubs.intern(&call.after(groups));
        // SAFETY: the frame holds the call's words, and the stub's site describes what it becomes.
        unsafe {
            let words = self.arguments(call.words().len());
            let (now, later) = words.split_at(call.words_before(groups));
            self.fill_frame(heap, later)?;
            self.pc = self.stubs.of(rest).apply;
            self.push_frame();
            self.fill_frame(heap, now)
        }
    }

    unsafe fn make_partial(
        &mut self,
        heap: &mut Heap,
        callee: Word,
        function: &Signature,
        call: &Signature,
    ) -> Result<(), Unwind> {
        let rest = self.stubs.intern(&function.after(call.arity()));
        let (mut unboxed, mut values) = (Words::new(), Words::new());
        unboxed.push(self.stubs.of(rest).partial.to_word());
        values.push(callee);
        // SAFETY: the frame holds the call's words; the values survive the allocation, and the
        // closure gets all its fields.
        unsafe {
            for (word, &kind) in self.arguments(call.words().len()).into_iter().zip(call.words()) {
                if kind == Kind::Value { values.push(word) } else { unboxed.push(word) }
            }
            self.pop_frame();
            let header = Header::closure(unboxed.len() as u16 - 1, values.len()).partial();
            let partial = heap.allocate(header, self, &mut values)?;
            unboxed
                .into_iter()
                .chain(values)
                .enumerate()
                .for_each(|(at, word)| partial.init(at, word));
            self.deliver(partial);
        }
        Ok(())
    }

    /// Enters the function of the partial application in register `given`, if it holds only
    /// values and there are few words.
    ///
    /// # Safety
    /// `fp` is the frame of a call of that partial application.
    #[inline(always)]
    pub(super) unsafe fn unpack_uniform(fp: *mut Word, given: usize) -> Option<Pc> {
        // SAFETY: the closure is laid out as above, and the frame has its guaranteed words.
        unsafe {
            let partial = *fp.add(given);
            let stored = partial.header().fields() - 2;
            let unboxed = partial.header() != Header::closure(0, stored + 1).partial();
            if unboxed || stored + given > SigId::MAX_UNIFORM {
                return None;
            }
            let function = partial.field(1);
            copy_few(fp, fp.add(stored), given);
            copy_few(partial.slot(2), fp, stored);
            *fp.add(stored + given) = function;
            Some(code_of(function))
        }
    }

    /// Enters the function of any partial application.
    ///
    /// # Safety
    /// As for [`Machine::unpack_uniform`].
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn unpack(&mut self, heap: &mut Heap, given: usize) -> Result<(), Unwind> {
        // SAFETY: the closure is laid out as above.
        unsafe {
            let partial = *self.fp.add(given);
            let (mut unboxed, mut values) = (0, partial.header().scanned().start);
            let function = partial.field(values);
            let signature = self.stubs.signature(code_of(function).signature());
            let stored = signature.words()[..signature.words().len() - given].iter().map(|&kind| {
                let last = if kind == Kind::Value { &mut values } else { &mut unboxed };
                *last += 1;
                partial.field(*last)
            });
            let words: Words = stored.chain(self.arguments(given)).chain([function]).collect();
            self.fill_frame(heap, &words)?;
            self.pc = code_of(function);
        }
        Ok(())
    }

    /// Forces `value`. `self.pc` is just past the instruction.
    ///
    /// # Safety
    /// `fp` is a frame that was called, and `value` is live.
    #[inline(never)]
    pub(super) unsafe fn force(&mut self, heap: &mut Heap, value: Word) -> Result<(), Unwind> {
        // SAFETY: the caller's promises are passed on.
        unsafe { self.as_call(|this| this.force_in_frame(heap, value)) }
    }

    unsafe fn force_in_frame(&mut self, heap: &mut Heap, value: Word) -> Result<(), Unwind> {
        // SAFETY: a thunk has one field, and the frame was called.
        unsafe {
            let state = value.is(Shape::Thunk).then(|| value.header().thunk_state());
            if state == Some(ThunkState::Pending) {
                self.fill_frame(heap, &[value, Word::UNIT, value.field(0)])?;
                value.set_header(Header::thunk(ThunkState::Running));
                self.pc = self.stubs.evaluate;
                return Ok(());
            }
            self.pop_frame();
            match state {
                None => self.deliver(value),
                Some(ThunkState::Done) => self.deliver(value.field(0)),
                Some(ThunkState::Raised) => {
                    let exception = Exception::new(heap.root(value.field(0)));
                    return Err(Unwind::Raise(exception));
                }
                Some(_) => return Err(FaultKind::CyclicThunk.into()),
            }
            Ok(())
        }
    }
}
