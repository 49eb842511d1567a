//! What the operations of effect handlers mean.
//!
//! Each handler has a fiber of its own. A continuation is the fibers from a `perform` out to the
//! handler that took it, with all their active functions, waiters and open regions.

use midspan_base::{EffectOp, Layout};
use midspan_host::FaultKind;
use rustc_hash::FxHashMap;

use super::{Control, Fiber, Language, Machine};
use crate::heap::Suspended;
use crate::value::{Object, Ref, Sort, Value};

/// A fiber that waits for another to end or to suspend.
pub(super) struct Parent<'a, L> {
    pub(super) fiber: Fiber<'a, L>,
    /// The size of it and of the fibers that wait for it.
    pub(super) bytes: usize,
}

/// The fibers of a continuation, innermost first, and their size.
type Segment<'a, L> = (Vec<Fiber<'a, L>>, usize);

pub(super) struct Continuations<'a, L>(FxHashMap<Ref, Segment<'a, L>>);

impl<L> Default for Continuations<'_, L> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<'a, L: Language<'a>> Suspended for Continuations<'a, L> {
    fn add_roots(&mut self, continuation: Ref, roots: &mut Vec<Value>) {
        let fibers = self.0.get_mut(&continuation).into_iter().flat_map(|(fibers, _)| fibers);
        roots.extend(fibers.flat_map(Fiber::roots));
    }

    fn retain(&mut self, live: impl Fn(Ref) -> bool) -> usize {
        self.0.extract_if(|&continuation, _| !live(continuation)).map(|(_, it)| it.1).sum()
    }
}

impl<'a, L: Language<'a>> Machine<'a, '_, L> {
    pub(super) fn effect(
        &mut self,
        op: EffectOp,
        operands: &[Value],
        tail: Option<&'a Layout>,
    ) -> Result<Control<'a>, FaultKind> {
        if let Some(own) = tail {
            self.promise(self.fiber.language.depth() - 1, own);
            self.fiber.language.leave();
        }
        match (op, operands) {
            (EffectOp::Handle, &[body, returned, raised, performed]) => {
                let handler = Some([returned, raised, performed]);
                self.attach(vec![Fiber::new(self.fiber.language.fresh(), handler)]);
                self.call_with(body, [Value::UNIT])
            }
            (EffectOp::Perform, &[effect, otherwise]) => {
                self.offer(effect, (Vec::new(), 0), otherwise)
            }
            (EffectOp::Forward, &[effect, continuation, otherwise]) => {
                match self.take(continuation)? {
                    Some(segment) => self.offer(effect, segment, otherwise),
                    None => self.call_with(otherwise, [effect]),
                }
            }
            (EffectOp::Resume | EffectOp::ResumeRaise, &[continuation, value, otherwise]) => {
                let Some((fibers, _)) = self.take(continuation)? else {
                    return self.call_with(otherwise, [continuation]);
                };
                self.attach(fibers);
                Ok(if op == EffectOp::Resume {
                    Control::Return(value)
                } else {
                    Control::Raise(value)
                })
            }
            (EffectOp::Rehandle, &[continuation, returned, raised, performed]) => {
                let Some(mut segment) = self.take(continuation)? else {
                    return Ok(Control::Return(continuation));
                };
                let outermost = segment.0.last_mut().expect("a continuation has a fiber");
                outermost.handler = Some([returned, raised, performed]);
                Ok(Control::Return(self.continuation(segment)))
            }
            (EffectOp::Step, []) => self.burn_fuel().map(|()| Control::Return(Value::UNIT)),
            _ => unreachable!("the operands have been counted"),
        }
    }

    /// Drops the running fiber, and calls the `function` of its handler with `value`.
    pub(super) fn end_fiber(
        &mut self,
        function: fn([Value; 3]) -> Value,
        value: Value,
    ) -> Result<Control<'a>, FaultKind> {
        let handler = self.detach().and_then(|fiber| fiber.handler).expect("it has a parent");
        self.call_with(function(handler), [value])
    }

    /// Calls `function` in place of the call that the running fiber waits for.
    fn call_with<const N: usize>(
        &mut self,
        function: Value,
        args: [Value; N],
    ) -> Result<Control<'a>, FaultKind> {
        self.apply(self.fiber.language.depth(), function, args.to_vec().into(), &Layout::VALUE)
    }

    /// Offers `effect` to the innermost handler, on behalf of `inner` fibers that are suspended already.
    fn offer(
        &mut self,
        effect: Value,
        (mut inner, bytes): Segment<'a, L>,
        otherwise: Value,
    ) -> Result<Control<'a>, FaultKind> {
        let Some(fiber) = self.detach() else {
            self.attach(inner);
            return self.call_with(otherwise, [effect]);
        };
        let ([.., performed], bytes) =
            (fiber.handler.expect("it had a parent"), bytes + fiber.bytes());
        inner.push(fiber);
        let continuation = self.continuation((inner, bytes));
        self.call_with(performed, [effect, continuation])
    }

    fn continuation(&mut self, segment: Segment<'a, L>) -> Value {
        let object = self.state.heap.add(Object::new(Sort::Continuation { is_used: false }, []));
        self.state.heap.bytes += segment.1;
        self.continuations.0.insert(object, segment);
        Value::Object(object)
    }

    /// Uses a continuation, unless it has been used.
    fn take(&mut self, continuation: Value) -> Result<Option<Segment<'a, L>>, FaultKind> {
        let heap = &mut self.state.heap;
        let wrong = FaultKind::NotContinuation(heap.shape(continuation)?);
        let Value::Object(id) = continuation else { return Err(wrong) };
        let Sort::Continuation { is_used } = &mut heap[id].sort else { return Err(wrong) };
        if std::mem::replace(is_used, true) {
            return Ok(None);
        }
        let lost = || FaultKind::Host("the evaluator keeps a continuation only for one run".into());
        let segment = self.continuations.0.remove(&id).ok_or_else(lost)?;
        heap.bytes -= segment.1;
        Ok(Some(segment))
    }

    /// Makes `next` the fiber that runs, and gives the one that did.
    fn switch(&mut self, mut next: Fiber<'a, L>) -> Fiber<'a, L> {
        let regions = std::mem::take(&mut next.regions);
        self.fiber.regions = std::mem::replace(&mut self.state.heap.regions, regions);
        std::mem::replace(&mut self.fiber, next)
    }

    /// Puts `fibers`, of which the innermost comes first, on top of the one that runs.
    fn attach(&mut self, fibers: Vec<Fiber<'a, L>>) {
        for next in fibers.into_iter().rev() {
            let fiber = self.switch(next);
            let bytes = fiber.bytes() + self.parents.last().map_or(0, |parent| parent.bytes);
            self.parents.push(Parent { fiber, bytes });
        }
    }

    /// Takes away the fiber that runs, unless it is the outermost.
    pub(super) fn detach(&mut self) -> Option<Fiber<'a, L>> {
        self.parents.pop().map(|parent| self.switch(parent.fiber))
    }

    /// Drops the continuations that are left, whose code cannot outlive this machine.
    pub(crate) fn end(mut self) {
        self.state.heap.bytes -= self.continuations.retain(|_| false);
    }
}
