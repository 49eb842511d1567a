//! Calls that are not a plain jump. A few values are applied here, and the core decides the rest.
//!
//! Each starts with `fp` at a new frame that holds the arguments. An over-application leaves the extra
//! arguments in a frame of their own, whose stub applies the result to them as a tail call.

use midspan_base::{EffectOp, Shape};
use midspan_exec::{Call, Exit, Next, Sequel, SigId, Step};
use midspan_heap::{Header, Heap, ThunkState, Word};
use midspan_host::Unwind;

use super::Machine;
use super::stubs::MAX_SHORT;
use crate::bytecode::Pc;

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

/// Applies `callee` to arguments of another signature than its own.
///
/// # Safety
/// `fp` is a frame that was called, and holds words of that signature. `callee` is live.
#[inline(never)]
pub(super) unsafe fn apply(
    core: &mut Machine,
    heap: &mut Heap,
    callee: Word,
    signature: SigId,
) -> Result<(), Exit> {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        if callee.is(Shape::Closure)
            && !callee.header().is_exact()
            && let Some(counts @ (_, 1..)) =
                SigId::of(callee).arity(MAX_SHORT).zip(signature.arity(MAX_SHORT))
            && apply_short(core, heap, callee, counts)
        {
            return Ok(());
        }
        let args = core.fiber.stack.fp;
        instead(core, heap, |core, heap| {
            let count = core.signatures.get(signature).words().len();
            let args = std::slice::from_raw_parts(args, count).into();
            core.apply(heap, Call { callee, signature, args })
        })
    }
}

/// The common case, when there is room for it: all words are values, and there are few.
#[inline(always)]
unsafe fn apply_short(
    core: &mut Machine,
    heap: &mut Heap,
    callee: Word,
    (takes, given): (usize, usize),
) -> bool {
    let (stack, stubs) = (&mut core.fiber.stack, &core.engine.stubs);
    let fp = stack.fp;
    // SAFETY: the frame has its guaranteed words, and the new closure gets all its fields.
    unsafe {
        if given < takes {
            let header = Header::closure(0, given + 1).partial();
            let Some(partial) = heap.try_allocate(header, given + 3) else { return false };
            partial.init(0, stubs.partial[takes - given].to_word());
            partial.init(1, callee);
            copy_few(fp, partial.slot(2), given);
            stack.pop_frame();
            stack.deliver(partial);
        } else {
            let left = given - takes;
            let inner = fp.add(left + 2);
            if inner > stack.limit {
                return false;
            }
            // Above both frames, the words that are left are out of the way.
            let aside = inner.add(takes + 1);
            copy_few(fp.add(takes), aside, left);
            copy_few(fp, inner, takes);
            copy_few(aside, fp, left);
            *inner.sub(1) = stubs.apply[left].to_word();
            *inner.add(takes) = callee;
            (stack.fp, stack.pc) = (inner, code_of(callee));
        }
    }
    true
}

/// Puts the values of the partial application in register `given` first, and gives its function's code.
///
/// # Safety
/// `fp` is the frame of a call of a partial application whose code is a stub for `given` values.
#[inline(always)]
pub(super) unsafe fn unpack(fp: *mut Word, given: usize) -> Pc {
    // SAFETY: such a closure holds a function and then values, and the frame has its guaranteed words.
    unsafe {
        let partial = *fp.add(given);
        let (function, held) = (partial.field(1), partial.header().fields() - 2);
        copy_few(fp, fp.add(held), given);
        copy_few(partial.slot(2), fp, held);
        *fp.add(held + given) = function;
        code_of(function)
    }
}

/// Drops the innermost frame, which was called, and does what `decide` says in place of that call.
#[inline(never)]
pub(super) unsafe fn instead(
    core: &mut Machine,
    heap: &mut Heap,
    decide: impl FnOnce(&mut Machine, &mut Heap) -> Result<Next, Unwind>,
) -> Result<(), Exit> {
    let instruction = core.fiber.stack.pc;
    // SAFETY: without the frame, its caller is stopped at a call site.
    unsafe {
        core.fiber.stack.pop_frame();
        // A fault shows the instruction in its backtrace, even if it was a tail call.
        let tail = (instruction != core.fiber.stack.pc).then(|| instruction.address());
        let next = decide(core, heap).map_err(|mut unwind| {
            if let Unwind::Fault(fault) = &mut unwind {
                core.images.describe(tail, fault.backtrace_mut());
            }
            unwind
        });
        follow(core, heap, next?)
    }
}

/// Does `op` in place of the call that has made the innermost frame, which holds the operands.
#[inline(never)]
pub(super) unsafe fn effect(core: &mut Machine, heap: &mut Heap, op: EffectOp) -> Result<(), Exit> {
    let stack = &mut core.fiber.stack;
    // SAFETY: without the frame, its caller is stopped at a call site.
    unsafe {
        let operands =
            std::array::from_fn(|at| if at < op.arity() { *stack.fp.add(at) } else { Word::UNIT });
        stack.pop_frame();
        let sequel = core.effect(heap, op, operands)?;
        go_on(core, heap, sequel)
    }
}

/// Does `sequel` for the call site that the stack is stopped at.
#[inline(always)]
pub(super) unsafe fn go_on(
    core: &mut Machine,
    heap: &mut Heap,
    sequel: Sequel,
) -> Result<(), Exit> {
    // SAFETY: the stack is stopped at a call site, and the words are live.
    unsafe {
        match sequel {
            Sequel::Return(result) => {
                core.fiber.stack.deliver(result);
                Ok(())
            }
            Sequel::Call1(callee, [a]) => call(core, heap, [a, callee]),
            Sequel::Call2(callee, [a, b]) => call(core, heap, [a, b, callee]),
        }
    }
}

/// Applies the last of `words` to the others, from the call site that the stack is stopped at.
#[inline(always)]
unsafe fn call<const N: usize>(
    core: &mut Machine,
    heap: &mut Heap,
    words: [Word; N],
) -> Result<(), Exit> {
    let (callee, signature) = (words[N - 1], SigId::uniform(N - 1));
    // SAFETY: the stack is stopped at a call site, and the words are live.
    unsafe {
        if callee.is(Shape::Closure) && SigId::of(callee) == signature {
            return core.fiber.stack.call(heap, code_of(callee), &words);
        }
        let step = Step::Call(Call { callee, signature, args: words[..N - 1].into() });
        follow(core, heap, Next { step, waiting: None })
    }
}

/// Does `next` for the call site that the stack is stopped at.
#[inline]
pub(super) unsafe fn follow(
    core: &mut Machine,
    heap: &mut Heap,
    mut next: Next,
) -> Result<(), Exit> {
    loop {
        let (stack, stubs) = (&mut core.fiber.stack, &core.engine.stubs);
        // SAFETY: the stack is stopped at a call site, and each stub gets the registers that it takes.
        unsafe {
            if let Some(waiting) = next.waiting {
                stack.call(heap, stubs.resume, &[waiting])?;
            }
            match next.step {
                Step::Return(result) => stack.deliver(result),
                Step::Evaluate(thunk) => {
                    stack.call(heap, stubs.evaluate, &[thunk, Word::UNIT, thunk.field(0)])?;
                    thunk.set_header(Header::thunk(ThunkState::Running));
                }
                Step::Call(mut call) if call.fits() => {
                    call.args.push(call.callee);
                    stack.call(heap, code_of(call.callee), &call.args)?;
                }
                Step::Call(call) => {
                    next = core.apply(heap, call)?;
                    continue;
                }
            }
        }
        return Ok(());
    }
}
