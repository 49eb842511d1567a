//! What happens between functions, in both IRs: calls, thunks, exceptions and limits.
//!
//! A [`Language`] keeps a stack of active functions, and steps the innermost. Other things can also
//! wait for a result, such as the extra arguments of an over-application, or a thunk that is being
//! forced. These *waiters* sit between two active functions, and are kept here.

mod calls;
mod effects;

use midspan_base::{Arity, EffectOp, Hint, Layout, descend};
use midspan_host::{Backtrace, Fault, FaultKind, Frame, Limit, Unwind};

use self::effects::{Continuations, Parent};
use crate::heap::{Heap, allowance};
use crate::value::{CodeRef, Progress, Ref, Region, Sort, Value};
use crate::{EvalError, State};

/// Gives the function for effects of the handler that has so many others inside it, or 0.
pub(crate) type Handlers<'h> = &'h dyn Fn(usize) -> Value;

/// The evaluator of one IR, whose code lives for `'a`.
pub(crate) trait Language<'a> {
    /// Another evaluator of the same code, with no active function.
    fn fresh(&self) -> Self;

    fn layouts(&self, code: CodeRef) -> &'a Layouts;

    /// Starts a function, on arguments that agree with its layouts.
    fn enter(
        &mut self,
        heap: &mut Heap,
        code: CodeRef,
        closure: Value,
        args: &[Value],
    ) -> Result<(), FaultKind>;

    /// Takes one step in the innermost function, under `handlers`.
    fn step(&mut self, heap: &mut Heap, handlers: Handlers<'_>) -> Result<Control<'a>, Unwind>;

    /// Gives the innermost function the result of its call.
    fn receive(&mut self, heap: &mut Heap, result: Value) -> Result<(), FaultKind>;

    /// Gives the innermost function an exception, and says whether it has a handler.
    fn catch(&mut self, heap: &mut Heap, exception: Value) -> Result<bool, FaultKind>;

    /// Drops the innermost function.
    fn leave(&mut self);

    /// The number of active functions.
    fn depth(&self) -> usize;

    /// Where each active function has got to, the innermost first.
    fn frames(&self) -> impl Iterator<Item = Frame>;

    fn roots(&mut self) -> impl Iterator<Item = Value>;

    fn stack_bytes(&self) -> usize;
}

/// What a function takes and gives. Each parameter is one value, which may be a product.
pub(crate) struct Layouts {
    pub(crate) params: Box<[Layout]>,
    pub(crate) result: Layout,
    pub(crate) arity: Arity,
}

/// What is to happen next.
pub(crate) enum Control<'a> {
    /// The innermost function goes on.
    Step,
    /// The innermost function calls or forces a value.
    Call(Call<'a>),
    /// The innermost function does an operation of effect handlers. A tail call comes with the
    /// layout of the function's own result.
    Effect(EffectOp, Vec<Value>, Option<&'a Layout>),
    /// A function starts, with its closure and its arguments.
    Enter(CodeRef, Value, Vec<Value>),
    /// A result goes to whatever waits for it.
    Return(Value),
    /// An exception starts here.
    Raise(Value),
    /// A handler re-raises the exception that it caught. The backtrace is kept, unless another
    /// exception was raised in between.
    Reraise(Value),
    /// An exception goes to whatever waits.
    Unwind(Value),
}

pub(crate) struct Call<'a> {
    pub(crate) callee: Value,
    /// With none, the callee is forced.
    pub(crate) args: Option<Arguments>,
    pub(crate) result: &'a Layout,
    /// For a tail call, the layout of the caller's own result.
    pub(crate) tail: Option<&'a Layout>,
}

pub(crate) struct Arguments {
    pub(crate) values: Vec<Value>,
    /// Whether the last is a block of further ones.
    pub(crate) spreads: bool,
}

impl From<Vec<Value>> for Arguments {
    fn from(values: Vec<Value>) -> Self {
        Self { values, spreads: false }
    }
}

/// Something other than a function that waits for a result.
enum Waiter<'a> {
    /// Applies it to these arguments, for a result of this layout.
    Arguments(Arguments, &'a Layout),
    /// Keeps it in a thunk.
    Thunk(Ref),
    /// Checks the result against the hints of a function that has since left by a tail call.
    Promise(&'a Layout, Option<Frame>),
}

/// The active functions under one handler, and what waits between them.
struct Fiber<'a, L> {
    language: L,
    /// Each with the number of active functions below it.
    waiters: Vec<(usize, Waiter<'a>)>,
    /// The arguments that the waiters hold.
    waiting_args: usize,
    /// The functions for a result, an exception and an effect. The outermost fiber has none.
    handler: Option<[Value; 3]>,
    /// Its open regions, unless it is the fiber that runs.
    regions: Vec<Region>,
}

impl<'a, L: Language<'a>> Fiber<'a, L> {
    fn new(language: L, handler: Option<[Value; 3]>) -> Self {
        Self { language, waiters: Vec::new(), waiting_args: 0, handler, regions: Vec::new() }
    }

    fn bytes(&self) -> usize {
        let waiting = size_of_val(&*self.waiters) + self.waiting_args * size_of::<Value>();
        size_of::<Self>() + self.language.stack_bytes() + waiting
    }

    fn roots(&mut self) -> impl Iterator<Item = Value> {
        let waiting = self.waiters.iter().flat_map(|(_, waiter)| {
            let (args, thunk) = match waiter {
                Waiter::Arguments(args, _) => (&args.values[..], None),
                Waiter::Thunk(thunk) => (&[][..], Some(Value::Object(*thunk))),
                Waiter::Promise(..) => (&[][..], None),
            };
            args.iter().copied().chain(thunk)
        });
        self.language.roots().chain(waiting).chain(self.handler.into_iter().flatten())
    }
}

pub(crate) struct Machine<'a, 's, L> {
    /// The fiber that runs, and those that wait for it, outermost first.
    fiber: Fiber<'a, L>,
    parents: Vec<Parent<'a, L>>,
    continuations: Continuations<'a, L>,
    pub(crate) state: &'s mut State,
    last_exception: Option<Value>,
    last_raise: Backtrace,
}

impl<'a, 's, L: Language<'a>> Machine<'a, 's, L> {
    pub(crate) fn new(language: L, state: &'s mut State) -> Self {
        let (parents, continuations, last_exception, last_raise) = Default::default();
        let fiber = Fiber::new(language, None);
        Self { fiber, parents, continuations, state, last_exception, last_raise }
    }

    /// Runs the code of a unit, and puts its value in `cell`. After an error it runs no more.
    pub(crate) fn run(&mut self, code: CodeRef, cell: Ref) -> Result<(), EvalError> {
        let mut fault = match self.drive(code, cell) {
            Ok(None) => return Ok(()),
            Ok(Some(value)) => EvalError::Raise { value, backtrace: self.last_raise.clone() },
            Err(Unwind::Exit(status)) => EvalError::Exit(status),
            Err(Unwind::Fault(fault)) => fault.into(),
            Err(_) => Fault::from(FaultKind::ForeignValue).into(),
        };
        if let EvalError::Fault(fault) = &mut fault {
            fault.backtrace_mut().extend(self.frames());
        }
        loop {
            self.state.heap.close_all_regions();
            for (_, waiter) in &self.fiber.waiters {
                if let &Waiter::Thunk(thunk) = waiter {
                    self.state.heap[thunk].sort = Sort::Thunk(Progress::Pending);
                }
            }
            if self.detach().is_none() {
                return Err(fault);
            }
        }
    }

    /// Where each active function has got to, the innermost first.
    fn frames(&self) -> impl Iterator<Item = Frame> {
        let parents = self.parents.iter().rev().map(|parent| &parent.fiber);
        [&self.fiber].into_iter().chain(parents).flat_map(|fiber| fiber.language.frames())
    }

    /// Gives the text of the exception, if one ends the run.
    fn drive(&mut self, code: CodeRef, cell: Ref) -> Result<Option<String>, Unwind> {
        self.fiber.language.enter(&mut self.state.heap, code, Value::UNIT, &[])?;
        let unit = self.fiber.language.frames().last();
        let mut control = Control::Step;
        loop {
            let is_over = self.fiber.language.depth() == 0 && self.fiber.waiters.is_empty();
            control = match control {
                Control::Step => {
                    self.check_limits()?;
                    let (own, parents) = (self.fiber.handler, &self.parents);
                    let handlers = |distance: usize| {
                        let outer = |it| parents.iter().rev().nth(it)?.fiber.handler;
                        distance
                            .checked_sub(1)
                            .map_or(own, outer)
                            .map_or(Value::UNIT, |[.., it]| it)
                    };
                    self.fiber.language.step(&mut self.state.heap, &handlers)?
                }
                Control::Call(call) => self.call(call)?,
                Control::Effect(op, operands, tail) => self.effect(op, &operands, tail)?,
                Control::Return(value) if is_over && !self.parents.is_empty() => {
                    self.end_fiber(|[returned, _, _]| returned, value)?
                }
                Control::Unwind(value) if is_over && !self.parents.is_empty() => {
                    self.end_fiber(|[_, raised, _]| raised, value)?
                }
                Control::Enter(code, closure, args) => {
                    self.fiber.language.enter(&mut self.state.heap, code, closure, &args)?;
                    Control::Step
                }
                Control::Return(value) if is_over => {
                    self.state.heap.store(cell, 0, value).map_err(|kind| blame(kind, unit))?;
                    return Ok(None);
                }
                Control::Return(value) => self.deliver(value)?,
                Control::Reraise(exception) if self.last_exception == Some(exception) => {
                    Control::Unwind(exception)
                }
                Control::Raise(exception) | Control::Reraise(exception) => {
                    self.last_exception = Some(exception);
                    let mut backtrace = Backtrace::default();
                    backtrace.extend(self.frames());
                    self.last_raise = backtrace;
                    Control::Unwind(exception)
                }
                Control::Unwind(exception) if is_over => {
                    let frames = self.last_raise.frames().iter().cloned();
                    self.state.heap.lifetime(exception).map_err(|kind| blame(kind, frames))?;
                    return Ok(Some(self.state.heap.show(exception)));
                }
                Control::Unwind(exception) => self.unwind(exception)?,
            };
        }
    }

    fn burn_fuel(&mut self) -> Result<(), FaultKind> {
        self.state.steps += 1;
        match self.state.limits.fuel {
            Some(fuel) if self.state.steps > fuel => Err(FaultKind::Limit(Limit::Fuel(fuel))),
            _ => Ok(()),
        }
    }

    /// This may run the collector, so every live value must be held by the language or by a waiter.
    fn check_limits(&mut self) -> Result<(), FaultKind> {
        self.burn_fuel()?;
        let State { hosts, heap, limits, .. } = &mut *self.state;
        let below = self.parents.last().map_or(0, |parent| parent.bytes);
        if below + self.fiber.bytes() > allowance(limits.stack) {
            return Err(match hosts.has_overflow_hook() {
                true => FaultKind::NoHooks("stack overflow"),
                false => FaultKind::Limit(Limit::Stack(limits.stack)),
            });
        }
        if heap.is_full() {
            let fibers = self.parents.iter_mut().map(|parent| &mut parent.fiber);
            let roots = fibers.chain([&mut self.fiber]).flat_map(Fiber::roots);
            heap.collect(roots, &mut self.continuations)?;
        }
        Ok(())
    }

    /// In a tail call, the caller's frame is popped only after the call has been checked, so that a
    /// fault can name the caller.
    fn call(&mut self, call: Call<'a>) -> Result<Control<'a>, FaultKind> {
        let Call { callee, args, result, tail } = call;
        let depth = self.fiber.language.depth() - usize::from(tail.is_some());
        if let Some(own) = tail {
            [own, result].into_iter().for_each(|layout| self.promise(depth, layout));
        }
        let next = match args {
            None => self.force(depth, callee)?,
            Some(args) => self.apply(depth, callee, args, result)?,
        };
        if tail.is_some() {
            self.fiber.language.leave();
        }
        Ok(next)
    }

    /// Records that the result must fit `layout`. A chain of tail calls records each distinct
    /// layout once, and so takes bounded space.
    fn promise(&mut self, depth: usize, layout: &'a Layout) {
        let mut has_hints = false;
        layout.for_each_word(&mut |_, hint| has_hints |= hint != Hint::Any);
        let mut made = self.fiber.waiters.iter().rev().map_while(|(at, waiter)| match waiter {
            Waiter::Promise(layout, _) if *at == depth => Some(*layout),
            _ => None,
        });
        if has_hints && !made.any(|earlier| earlier == layout) {
            self.fiber
                .waiters
                .push((depth, Waiter::Promise(layout, self.fiber.language.frames().next())));
        }
    }

    fn force(&mut self, depth: usize, value: Value) -> Result<Control<'a>, FaultKind> {
        let heap = &mut self.state.heap;
        heap.lifetime(value)?;
        let Value::Object(thunk) = value else { return Ok(Control::Return(value)) };
        let Sort::Thunk(progress) = heap[thunk].sort else { return Ok(Control::Return(value)) };
        let contents = heap[thunk].fields[0];
        match progress {
            Progress::Returned => Ok(Control::Return(contents)),
            Progress::Raised => Ok(Control::Raise(contents)),
            Progress::Running => Err(FaultKind::CyclicThunk),
            Progress::Pending => {
                heap[thunk].sort = Sort::Thunk(Progress::Running);
                self.fiber.waiters.push((depth, Waiter::Thunk(thunk)));
                // In Flambda, what a thunk calls may be a thunk in turn, to any depth.
                descend(|| self.apply(depth, contents, vec![Value::UNIT].into(), &Layout::VALUE))
            }
        }
    }

    /// Takes the innermost waiter, unless an active function lies above it.
    fn next_waiter(&mut self) -> Option<Waiter<'a>> {
        let (_, waiter) =
            self.fiber.waiters.pop_if(|(depth, _)| *depth == self.fiber.language.depth())?;
        if let Waiter::Arguments(args, _) = &waiter {
            self.fiber.waiting_args -= args.values.len();
        }
        Some(waiter)
    }

    fn deliver(&mut self, value: Value) -> Result<Control<'a>, Unwind> {
        match self.next_waiter() {
            None => {
                self.fiber.language.receive(&mut self.state.heap, value)?;
                return Ok(Control::Step);
            }
            Some(Waiter::Arguments(args, result)) => {
                // A call of a thunk that gives itself goes round here, and enters no function.
                self.burn_fuel()?;
                return Ok(self.apply(self.fiber.language.depth(), value, args, result)?);
            }
            Some(Waiter::Thunk(thunk)) => self.settle(thunk, Progress::Returned, value)?,
            Some(Waiter::Promise(layout, frame)) => {
                self.state.heap.check_hints(value, layout).map_err(|kind| blame(kind, frame))?;
            }
        }
        Ok(Control::Return(value))
    }

    fn unwind(&mut self, exception: Value) -> Result<Control<'a>, FaultKind> {
        match self.next_waiter() {
            None if self.fiber.language.catch(&mut self.state.heap, exception)? => {
                return Ok(Control::Step);
            }
            None => self.fiber.language.leave(),
            Some(Waiter::Thunk(thunk)) => self.settle(thunk, Progress::Raised, exception)?,
            Some(Waiter::Arguments(..) | Waiter::Promise(..)) => {}
        }
        Ok(Control::Unwind(exception))
    }

    fn settle(&mut self, thunk: Ref, progress: Progress, value: Value) -> Result<(), FaultKind> {
        let stored = self.state.heap.store(thunk, 0, value);
        let progress = if stored.is_ok() { progress } else { Progress::Pending };
        self.state.heap[thunk].sort = Sort::Thunk(progress);
        stored
    }
}

/// A fault in functions that have already left.
fn blame(kind: FaultKind, frames: impl IntoIterator<Item = Frame>) -> Fault {
    let mut fault = Fault::from(kind);
    fault.backtrace_mut().extend(frames);
    fault
}
