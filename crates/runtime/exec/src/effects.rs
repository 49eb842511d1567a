//! The operations of effect handlers.
//!
//! Each leaves some fiber running, and stopped at a call that waits for one value. The core says how
//! that call is to go on, and the engine does it. So a tail call stays one.

use midspan_base::EffectOp;
use midspan_heap::{Berth, Header, Heap, Word};
use midspan_host::{Exception, Fault, Report, Unwind};

use crate::fiber::{Fiber, Handler};
use crate::{Core, Engine, Exit, out_of_fuel};

/// The operands of an operation, and then any words.
pub type Operands = [Word; EffectOp::MAX_ARITY];

/// What takes the place of the call that the running fiber is stopped at.
#[derive(Clone, Copy, Debug)]
pub enum Sequel {
    /// It gives this value.
    Return(Word),
    /// Any callee is applied to one value.
    Call1(Word, [Word; 1]),
    /// Likewise, to two.
    Call2(Word, [Word; 2]),
}

/// How a fiber has ended.
#[derive(Clone, Copy)]
pub(crate) enum Ending {
    Returned(Word),
    Raised(Word),
}

/// # Safety
/// `exception` is a live value of `heap`.
unsafe fn raise(heap: &Heap, exception: Word) -> Exit {
    // SAFETY: the exception is live.
    Unwind::Raise(Exception::new(unsafe { heap.root(exception) })).into()
}

impl<E: Engine> Core<E> {
    /// Does `op`.
    ///
    /// # Safety
    /// `heap` is the core's, the engine is stopped at a call, and the operands are live.
    #[inline(always)]
    pub unsafe fn effect(
        &mut self,
        heap: &mut Heap,
        op: EffectOp,
        [a, b, c, d]: Operands,
    ) -> Result<Sequel, Exit> {
        // SAFETY: the caller's promises are passed on.
        unsafe {
            match op {
                EffectOp::Handle => {
                    self.check_depth(heap)?;
                    let mut operands = [a, b, c, d];
                    heap.collect_stacks(self, &mut operands)?;
                    let [body, handler @ ..] = operands;
                    let fiber = Fiber::new(self.engine.new_stack(), Handler(handler));
                    self.attach(heap, fiber);
                    Ok(Sequel::Call1(body, [Word::UNIT]))
                }
                EffectOp::Perform if !self.is_handled() => Ok(Sequel::Call1(b, [a])),
                EffectOp::Perform => self.suspend(heap, a, None),
                EffectOp::Forward => match heap.berth(b)? {
                    Some(berth) if self.is_handled() => self.suspend(heap, a, Some((b, berth))),
                    Some(berth) => self.reattach(heap, berth).map(|()| Sequel::Call1(c, [a])),
                    None => Ok(Sequel::Call1(c, [a])),
                },
                EffectOp::Resume | EffectOp::ResumeRaise => {
                    let Some(berth) = heap.berth(a)? else { return Ok(Sequel::Call1(c, [a])) };
                    self.reattach(heap, berth)?;
                    if op == EffectOp::Resume { Ok(Sequel::Return(b)) } else { Err(raise(heap, b)) }
                }
                EffectOp::Rehandle => self.rehandle(heap, [a, b, c, d]).map(Sequel::Return),
                EffectOp::Step if self.step() => Ok(Sequel::Return(Word::UNIT)),
                EffectOp::Step => self.pause(heap),
            }
        }
    }

    /// Uses up the continuation that has `berth`. Gives its outermost fiber, and the memory of all.
    #[inline(always)]
    fn take(&mut self, heap: &mut Heap, berth: Berth) -> (Box<Fiber<E>>, usize) {
        let outermost = self.fibers.berth_mut(berth).0.take();
        (outermost.expect("a continuation has a fiber"), heap.vacate(berth))
    }

    /// The reverse of [`Core::take`].
    ///
    /// # Safety
    /// `continuation` has just come from [`Heap::new_continuation`].
    #[inline(always)]
    unsafe fn put(&mut self, heap: &mut Heap, continuation: Word, fibers: (Box<Fiber<E>>, usize)) {
        // SAFETY: the caller's promise is passed on.
        let berth = unsafe { heap.suspend(continuation, fibers.1) };
        self.fibers.berth_mut(berth).fill(Some(fibers.0));
    }

    #[inline(always)]
    unsafe fn reattach(&mut self, heap: &mut Heap, berth: Berth) -> Result<(), Exit> {
        self.check_depth(heap)?;
        let (outermost, _) = self.take(heap, berth);
        // SAFETY: the engine is stopped at a call.
        unsafe { self.attach(heap, outermost) };
        Ok(())
    }

    /// Suspends the running fiber, outside the fibers of an `inner` continuation if there is one, and
    /// has its handler take `effect`.
    #[inline(always)]
    unsafe fn suspend(
        &mut self,
        heap: &mut Heap,
        effect: Word,
        inner: Option<(Word, Berth)>,
    ) -> Result<Sequel, Exit> {
        let mut keep = [effect, inner.map_or(Word::UNIT, |(continuation, _)| continuation)];
        // SAFETY: nothing is allocated between the continuation and its berth.
        unsafe {
            let continuation = heap.new_continuation(self, &mut keep)?;
            let (inner, inner_bytes) = inner.map(|(_, berth)| self.take(heap, berth)).unzip();
            let (fiber, bytes) = self.detach(heap, inner);
            let Handler([returned, _, performed]) = fiber.handler;
            self.put(heap, continuation, (fiber, bytes + inner_bytes.unwrap_or(0)));
            match returned == Handler::HOST.0[0] {
                true => self.report(heap, Report::Performed, &mut [keep[0], continuation]),
                false => Ok(Sequel::Call2(performed, [keep[0], continuation])),
            }
        }
    }

    /// Suspends the whole of the coroutine that this activation runs, if it runs one.
    #[cold]
    unsafe fn pause(&mut self, heap: &mut Heap) -> Result<Sequel, Exit> {
        let outermost = self.fibers.parents.get(1).unwrap_or(&self.fiber);
        if !self.is_handled() || outermost.handler != Handler::HOST {
            return Err(out_of_fuel(heap).into());
        }
        // SAFETY: nothing is allocated between the continuation and its berth.
        unsafe {
            let continuation = heap.new_continuation(self, &mut [])?;
            let (mut outermost, mut total) = self.detach(heap, None);
            while self.is_handled() {
                let (fiber, bytes) = self.detach(heap, Some(outermost));
                (outermost, total) = (fiber, total + bytes);
            }
            self.put(heap, continuation, (outermost, total));
            self.report(heap, Report::Paused, &mut [continuation])
        }
    }

    unsafe fn rehandle(&mut self, heap: &mut Heap, mut operands: Operands) -> Result<Word, Exit> {
        // SAFETY: the operands survive the allocation, and nothing is allocated after it.
        unsafe {
            let Some(berth) = heap.berth(operands[0])? else { return Ok(operands[0]) };
            let continuation = heap.new_continuation(self, &mut operands)?;
            let ([_, handler @ ..], mut fibers) = (operands, self.take(heap, berth));
            fibers.0.handler = Handler(handler);
            self.put(heap, continuation, fibers);
            Ok(continuation)
        }
    }

    /// Gives Rust, as a handler, a block of `fields`.
    #[cold]
    unsafe fn report(
        &mut self,
        heap: &mut Heap,
        report: Report,
        fields: &mut [Word],
    ) -> Result<Sequel, Exit> {
        // SAFETY: the fields survive the allocation.
        unsafe {
            let block = heap.allocate(Header::block(report.tag(), fields.len()), self, fields)?;
            fields.iter().enumerate().for_each(|(index, &field)| block.init(index, field));
            Ok(Sequel::Return(block))
        }
    }

    /// Drops the running fiber, which has a handler and no frames, and tells the handler how it ended.
    ///
    /// # Safety
    /// `heap` is the core's, the engine is stopped, and nothing has been allocated since the end.
    pub(crate) unsafe fn end_fiber(
        &mut self,
        heap: &mut Heap,
        ending: Ending,
    ) -> Result<Sequel, Exit> {
        // SAFETY: the parent is stopped at a call, and the words are live.
        unsafe {
            match (self.finish(heap), ending) {
                (Handler::HOST, Ending::Returned(result)) => {
                    self.report(heap, Report::Returned, &mut [result])
                }
                (Handler::HOST, Ending::Raised(_)) => {
                    Err(self.unwind_of(heap, Exit::Uncaught).into())
                }
                (Handler([function, _, _]), Ending::Returned(value))
                | (Handler([_, function, _]), Ending::Raised(value)) => {
                    Ok(Sequel::Call1(function, [value]))
                }
            }
        }
    }

    /// The operands of `op` that make Rust the handler of `target`, which is a function to start or a
    /// continuation to resume with `value`.
    ///
    /// # Safety
    /// `heap` is the core's, the engine is stopped, and the words are live.
    pub(crate) unsafe fn under_host(
        &mut self,
        heap: &mut Heap,
        op: EffectOp,
        target: Word,
        value: Word,
    ) -> Result<Operands, Unwind> {
        if op == EffectOp::Handle {
            let Handler([returned, raised, performed]) = Handler::HOST;
            return Ok([target, returned, raised, performed]);
        }
        // SAFETY: the target is live.
        let berth = unsafe { heap.berth(target) }?;
        let berth = berth.ok_or_else(|| Fault::new("the continuation has already been resumed"))?;
        // This handler holds no value, so the collector need not be told.
        let outermost = self.fibers.berth_mut(berth).0.as_mut();
        outermost.expect("a continuation has a fiber").handler = Handler::HOST;
        Ok([target, value, Word::UNIT, Word::UNIT])
    }
}
