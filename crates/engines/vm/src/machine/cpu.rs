//! The interpreter's registers, and the steps that its instructions are made of.
//!
//! Every method is inlined into its instruction, so that `fp` and `pc` stay in machine registers. They
//! are saved in the machine before anything else may look at them.
//!
//! All methods share one contract. `fp` is a frame, and `pc` is at fields of the sort that the
//! method reads, in code compiled from validated Flambda. So registers are inside the frame and hold
//! words of the kinds expected. The shape and size of a value are tested if `CHECKED`, and are
//! otherwise promised by whoever made the VM.

#![allow(unsafe_op_in_unsafe_fn)]

use std::sync::atomic::{Ordering, compiler_fence};

use midspan_base::{IntOp, IntType, Shape, Width};
use midspan_exec::{Exit, Next, SigId};
use midspan_heap::{FaultKind, Header, Heap, ThunkState, Word};
use midspan_host::{BoundHost, Unwind};

use super::apply::{self, code_of};
use super::checks::{
    allocate, bad_access, fault, has_bytes, has_element, integer, is_array, not_ints, wrong_shape,
};
use super::{Machine, stack};
use crate::bytecode::{CallSite, Pc};

/// If `QUICK`, an instruction gives up where it would fault, collect or grow the stack.
pub(super) struct Cpu<'a, const CHECKED: bool, const QUICK: bool> {
    pub(super) machine: &'a mut Machine,
    pub(super) heap: &'a mut Heap,
    pub(super) fp: *mut Word,
    pub(super) pc: Pc,
}

/// Where control goes after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    /// To `pc`, which for all but a call or a jump is the next instruction.
    Next,
    /// To the target of a conditional branch, and so out of any run.
    Branched,
    Halted,
}

/// Why an instruction did not finish.
pub(super) enum Stop {
    /// It gave up, and has changed nothing that running it again would notice.
    Retry,
    /// It is a call whose callee has another signature. The new frame is ready.
    Apply(Word, SigId),
    /// The machine has been saved, and needs the core.
    Exit(Exit),
}

impl<E: Into<Exit>> From<E> for Stop {
    #[inline(always)]
    fn from(why: E) -> Self {
        Self::Exit(why.into())
    }
}

pub(super) type Step<T = ()> = Result<T, Stop>;

/// Reading fields.
impl<'a, const CHECKED: bool, const QUICK: bool> Cpu<'a, CHECKED, QUICK> {
    /// Takes up where the stack is stopped.
    #[inline(always)]
    pub(super) fn new(machine: &'a mut Machine, heap: &'a mut Heap) -> Self {
        Self { fp: machine.fiber.stack.fp, pc: machine.fiber.stack.pc, machine, heap }
    }

    #[inline(always)]
    pub(super) unsafe fn place(&mut self) -> *mut Word {
        self.fp.add(self.pc.read::<u16>().into())
    }

    #[inline(always)]
    pub(super) unsafe fn far(&mut self) -> *mut Word {
        self.fp.add(self.index())
    }

    #[inline(always)]
    pub(super) unsafe fn reg(&mut self) -> Word {
        *self.place()
    }

    #[inline(always)]
    pub(super) unsafe fn regs<const N: usize>(&mut self) -> [Word; N] {
        let mut words = [Word::UNIT; N];
        for word in &mut words {
            *word = self.reg();
        }
        words
    }

    #[inline(always)]
    pub(super) unsafe fn signed(&mut self) -> i64 {
        self.reg().0 as i64
    }

    #[inline(always)]
    pub(super) unsafe fn imm(&mut self) -> i64 {
        self.pc.read::<i32>().into()
    }

    #[inline(always)]
    pub(super) unsafe fn index(&mut self) -> usize {
        self.pc.read::<u32>() as usize
    }

    #[inline(always)]
    pub(super) unsafe fn select<T: Copy>(&mut self, all: &[T]) -> T {
        *all.get_unchecked(usize::from(self.pc.read::<u16>()))
    }

    /// Copies a list's registers to consecutive words, and gives their number. The volatile write
    /// keeps a loop that is nearly always short from being vectorised.
    #[inline(always)]
    pub(super) unsafe fn gather(&mut self, to: *mut Word) -> usize {
        let count = self.index();
        for at in 0..count {
            to.add(at).write_volatile(*self.far());
        }
        count
    }
}

/// Checks, and leaving the loop.
impl<const CHECKED: bool, const QUICK: bool> Cpu<'_, CHECKED, QUICK> {
    #[inline(always)]
    pub(super) fn save(&mut self) {
        (self.machine.fiber.stack.fp, self.machine.fiber.stack.pc) = (self.fp, self.pc);
    }

    #[inline(always)]
    pub(super) fn fail<T>(&mut self, why: impl FnOnce() -> Unwind) -> Step<T> {
        self.slowly()?;
        Err(why().into())
    }

    /// Starts the rare side of an instruction.
    #[inline(always)]
    pub(super) fn slowly(&mut self) -> Step {
        if QUICK {
            return Err(Stop::Retry);
        }
        self.save();
        Ok(())
    }

    /// Runs `work`, which may move the stack or go elsewhere.
    #[inline(always)]
    pub(super) fn outside(
        &mut self,
        work: impl FnOnce(&mut Machine, &mut Heap) -> Result<(), Exit>,
    ) -> Step {
        self.save();
        work(self.machine, self.heap)?;
        (self.fp, self.pc) = (self.machine.fiber.stack.fp, self.machine.fiber.stack.pc);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn check(
        &mut self,
        holds: impl FnOnce() -> bool,
        why: impl FnOnce() -> Unwind,
    ) -> Step {
        if CHECKED && !holds() { self.fail(why) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) unsafe fn ints(&mut self, a: Word, b: Word) -> Step {
        self.check(|| Word(a.0 & b.0).is_int(), || not_ints(a, b))
    }

    /// A register that holds an int.
    #[inline(always)]
    pub(super) unsafe fn int(&mut self) -> Step<i64> {
        let word = self.reg();
        self.ints(word, word).map(|()| word.untag())
    }

    /// A register that holds an object of `shape`.
    #[inline(always)]
    pub(super) unsafe fn object(&mut self, shape: Shape) -> Step<Word> {
        let word = self.reg();
        self.check(|| word.is(shape), || wrong_shape(shape, word)).map(|()| word)
    }

    /// The length of the block or float array in a register.
    #[inline(always)]
    pub(super) unsafe fn length(&mut self) -> Step<usize> {
        let array = self.reg();
        self.check(|| is_array(array), || wrong_shape(Shape::Block, array))?;
        Ok(array.header().fields())
    }

    #[inline(always)]
    pub(super) unsafe fn tag(&mut self) -> Step<u16> {
        Ok(self.object(Shape::Block)?.header().tag().0)
    }

    /// Whether the closure in a register is of the code that follows it.
    #[inline(always)]
    pub(super) unsafe fn has_code(&mut self) -> Step<bool> {
        Ok(self.object(Shape::Closure)?.field(0) == self.pc.target().to_word())
    }

    /// The int `index` as an index into `array`, which is of `shape`.
    #[inline(always)]
    pub(super) unsafe fn element(&mut self, array: Word, shape: Shape, index: Word) -> Step<usize> {
        self.check(|| has_element(array, shape, index), || bad_access(shape, array, index))?;
        Ok(index.untag() as usize)
    }

    /// The address of `width` bytes at the int `offset` in `bytes`.
    #[inline(always)]
    pub(super) unsafe fn bytes(
        &mut self,
        bytes: Word,
        offset: Word,
        width: Width,
    ) -> Step<*mut u8> {
        self.check(|| has_bytes(bytes, offset, width), || bad_access(Shape::Bytes, bytes, offset))?;
        Ok(bytes.slot(0).cast::<u8>().add(offset.untag() as usize))
    }

    /// A register that holds a closure, and the index of a word of it that `fits`.
    #[inline(always)]
    pub(super) unsafe fn captured(
        &mut self,
        fits: impl FnOnce(Header, usize) -> bool,
    ) -> Step<(Word, usize)> {
        let (closure, at) = (self.reg(), self.index());
        let present = || closure.is(Shape::Closure) && fits(closure.header(), at);
        self.check(present, || fault(FaultKind::WrongClosure)).map(|()| (closure, at))
    }
}

/// Computing and allocating.
impl<const CHECKED: bool, const QUICK: bool> Cpu<'_, CHECKED, QUICK> {
    #[inline(always)]
    pub(super) unsafe fn integer(
        &mut self,
        ty: IntType,
        op: IntOp,
        [a, b]: [Word; 2],
    ) -> Step<Word> {
        if ty == IntType::Int || op.is_shift() {
            self.ints(if ty == IntType::Int { a } else { b }, b)?;
        }
        match integer(ty, op, a, b) {
            Some(result) => Ok(result),
            None => self.fail(|| fault(FaultKind::DivisionByZero)),
        }
    }

    #[inline(always)]
    pub(super) unsafe fn allocate<const N: usize>(
        &mut self,
        header: Header,
        fields: [Word; N],
    ) -> Step<Word> {
        let Some(object) = self.heap.try_allocate(header, N + 1) else {
            self.slowly()?;
            return Ok(allocate(self.machine, self.heap, header, &mut { fields })?);
        };
        (0..N).for_each(|at| object.init(at, fields[at]));
        Ok(object)
    }

    /// An object of a header, a code pointer if it is a `closure`, and a list of fields. On the
    /// checked VM a `local` one that is not proved goes to the heap, where it cannot dangle.
    #[inline(always)]
    pub(super) unsafe fn allocate_list(&mut self, closure: bool, local: bool) -> Step<Word> {
        let in_region = local && (self.pc.read::<u16>() != 0 || !CHECKED);
        let (header, first) = (Header(self.pc.read()), usize::from(closure));
        let code = closure.then(|| self.pc.target().to_word());
        let room = if in_region {
            Some(self.heap.allocate_local(header).or_else(|kind| self.fail(|| fault(kind)))?)
        } else {
            self.heap.try_allocate(header, header.words())
        };
        let Some(object) = room else {
            self.slowly()?;
            let mut fields = vec![code.unwrap_or(Word::UNIT); header.fields()];
            self.gather(fields.as_mut_ptr().add(first));
            self.save();
            return Ok(allocate(self.machine, self.heap, header, &mut fields)?);
        };
        code.into_iter().for_each(|code| object.init(0, code));
        self.gather(object.slot(first));
        Ok(object)
    }
}

/// Control.
impl<const CHECKED: bool, const QUICK: bool> Cpu<'_, CHECKED, QUICK> {
    /// The fence keeps this a branch, which predicts better than a conditional move of `pc`.
    #[inline(always)]
    pub(super) unsafe fn branch(&mut self, taken: bool) -> Flow {
        let target = self.pc.target();
        if !taken {
            return Flow::Next;
        }
        compiler_fence(Ordering::SeqCst);
        self.pc = target;
        Flow::Branched
    }

    #[inline(always)]
    pub(super) unsafe fn switch(&mut self, int: i64) {
        let (entry, count) = (int.wrapping_sub(self.imm()) as u64, self.index() as u64);
        self.pc = self.pc.offset(if entry < count { 2 * (entry as i32 + 1) } else { 0 }).target();
    }

    #[inline(always)]
    pub(super) unsafe fn push_frame(&mut self) {
        self.fp = self.fp.add(self.pc.read::<CallSite>().frame as usize);
        *self.fp.sub(1) = self.pc.to_word();
    }

    #[inline(always)]
    pub(super) unsafe fn reserve(&mut self, words: usize) -> Step {
        // Addresses of 32 bits can wrap.
        let end = self.fp.wrapping_add(words);
        if end > self.machine.fiber.stack.limit || usize::BITS < 64 && end < self.fp {
            self.slowly()?;
            self.outside(|machine, heap| machine.fiber.stack.reserve_frame(heap, words))?;
        }
        Ok(())
    }

    /// Puts `N` registers at the start of a new frame, or of this one for a `tail` call.
    #[inline(always)]
    unsafe fn pass<const N: usize>(&mut self, tail: bool) -> Step<[Word; N]> {
        let words = self.regs::<N>();
        if !tail {
            // The new frame overwrites the temporaries among the operands, so nothing is written
            // while the instruction may still give up.
            self.fp = self.fp.add(self.pc.read::<CallSite>().frame as usize);
            if self.fp > self.machine.fiber.stack.limit {
                self.slowly()?;
            }
            *self.fp.sub(1) = self.pc.to_word();
        }
        (0..N).for_each(|at| *self.fp.add(at) = words[at]);
        if !tail && !QUICK {
            self.reserve(0)?;
        }
        Ok(words)
    }

    /// Copies a list to where the callee of the site after it will have its frame.
    #[inline(always)]
    pub(super) unsafe fn pass_list(&mut self) -> *const [Word] {
        let mut list = self.pc;
        let count = list.read::<u32>() as i32;
        let callee = self.fp.add(list.offset(2 * count).read::<CallSite>().frame as usize);
        std::ptr::slice_from_raw_parts(callee, self.gather(callee))
    }

    #[inline(always)]
    pub(super) unsafe fn call<const N: usize>(&mut self, tail: bool) -> Step {
        let entry = self.pc.target();
        self.pass::<N>(tail)?;
        self.pc = entry;
        Ok(())
    }

    /// A call of the last of `N` values with the others.
    #[inline(always)]
    pub(super) unsafe fn apply<const N: usize>(&mut self, tail: bool) -> Step {
        let words = self.pass::<N>(tail)?;
        self.enter(words[N - 1], SigId::uniform(N - 1))
    }

    /// Applies `callee` to the arguments in the frame.
    #[inline(always)]
    pub(super) unsafe fn enter(&mut self, callee: Word, signature: SigId) -> Step {
        if callee.is(Shape::Closure) && SigId::of(callee) == signature {
            self.pc = code_of(callee);
            return Ok(());
        }
        if QUICK {
            return Err(Stop::Apply(callee, signature));
        }
        self.outside(|machine, heap| apply::apply(machine, heap, callee, signature))
    }

    #[inline(always)]
    pub(super) unsafe fn call_host(&mut self) -> Step {
        let host = &*self.pc.read::<Word>().address().cast::<BoundHost>();
        let (args, site) = (self.pass_list(), self.pc.read::<CallSite>());
        if let Some(result) = host.call_directly(args.cast()) {
            *self.fp.add(site.result.into()) = result;
            return Ok(());
        }
        self.save();
        let result = host.call(self.heap, self.machine, args.cast())?;
        self.fp = self.machine.fiber.stack.fp;
        *self.fp.add(site.result.into()) = result;
        Ok(())
    }

    #[inline(always)]
    pub(super) unsafe fn give_back(&mut self, result: Word) {
        self.pc = Pc::from_word(*self.fp.sub(1));
        let site = self.pc.site();
        self.fp = self.fp.sub(site.frame as usize);
        *self.fp.add(site.result.into()) = result;
    }

    /// If it is raised `again`, an exception keeps its backtrace.
    #[inline(always)]
    pub(super) unsafe fn raise(&mut self, again: bool) -> Step {
        let (exception, trace) = (self.reg(), &mut self.machine.trace);
        trace.raise(exception, self.pc.address(), again);
        let (fp, pc) = stack::caller(self.fp);
        trace.push(pc.address());
        let handler = stack::find_handler(fp, pc, trace);
        (self.fp, self.pc) = handler.ok_or_else(|| self.machine.fiber.stack.uncaught())?;
        Ok(())
    }

    /// Only a thunk that is running or has raised, or a full stack, needs the core.
    #[inline(always)]
    pub(super) unsafe fn force(&mut self, tail: bool) -> Step {
        let value = self.reg();
        let state = value.is(Shape::Thunk).then(|| value.header().thunk_state());
        if let None | Some(ThunkState::Done) = state {
            let result = if state.is_some() { value.field(0) } else { value };
            match tail {
                true => self.give_back(result),
                false => *self.fp.add(self.pc.read::<CallSite>().result.into()) = result,
            }
            return Ok(());
        }
        let frame = if tail { 0 } else { { self.pc }.read::<CallSite>().frame as usize };
        let is_quick = state == Some(ThunkState::Pending)
            && self.fp.add(frame) <= self.machine.fiber.stack.limit;
        if !is_quick {
            self.slowly()?;
        }
        if !tail {
            self.push_frame();
        }
        if !is_quick {
            return self.instead(|_, heap| {
                Ok(Next { step: midspan_exec::Step::force(heap, value)?, waiting: None })
            });
        }
        self.fp.cast::<[Word; 3]>().write([value, Word::UNIT, value.field(0)]);
        value.set_header(Header::thunk(ThunkState::Running));
        self.pc = self.machine.engine.stubs.evaluate;
        Ok(())
    }

    #[inline(always)]
    pub(super) unsafe fn instead(
        &mut self,
        decide: impl FnOnce(&mut Machine, &mut Heap) -> Result<Next, Unwind>,
    ) -> Step {
        self.outside(|machine, heap| apply::instead(machine, heap, decide))
    }
}
