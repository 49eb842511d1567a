//! The VM as an engine of the execution core.
//!
//! Outside the interpreter, the stack's `fp` and `pc` are the innermost frame and the end of the
//! instruction that it stopped at. The outermost frame of an activation returns to a stub that halts.

mod apply;
mod checks;
mod cpu;
mod execute;
mod interpret;
mod stack;
mod stubs;
mod watch;

use std::io;

use midspan_exec::Step;
use midspan_exec::manifest::Address;
use midspan_exec::{Call, Core, Engine, Exit, Frame, Image, Images, Next, Placed, Resume};
use midspan_heap::{Heap, Word};
use rustc_hash::FxHashMap;

use crate::assembler::{Reg, patch};
use crate::bytecode::Pc;
use crate::{Module, Observer};
use stack::{Pool, Stack};
use stubs::{HALT_FRAME, MAX_SHORT, Stubs, halt};
use watch::Watch;

type Machine = Core<Vm>;
/// A copy of a module's code, which is relocated, and its data.
type Memory = (Vec<u16>, Vec<Word>);

/// The engine that runs bytecode.
pub struct Vm {
    is_checked: bool,
    stubs: Stubs,
    pool: Pool,
    /// The results of a call that has several.
    results: Vec<Word>,
    /// Why the last chain of instructions ended, if the core is needed.
    exit: Option<Exit>,
    /// The root registers at each place where a frame has stopped, worked out when first needed.
    root_maps: FxHashMap<usize, Box<[Reg]>>,
    cached_roots: usize,
    watch: Watch,
}

impl Vm {
    /// A VM on which undefined behaviour is a fault, or at worst a wrong result.
    pub fn checked() -> Self {
        let (results, exit, root_maps, cached_roots, watch, pool) = Default::default();
        let stubs = Stubs::new();
        Self { is_checked: true, stubs, pool, results, exit, root_maps, cached_roots, watch }
    }

    /// A VM that trusts its programs.
    ///
    /// # Safety
    /// Nothing that it runs has undefined behaviour.
    pub unsafe fn unchecked() -> Self {
        Self { is_checked: false, ..Self::checked() }
    }

    /// The observer, if there is one.
    pub fn observer(&mut self) -> &mut Option<Box<dyn Observer>> {
        &mut self.watch.observer
    }
}

// SAFETY: code comes from validated Flambda, whose kinds give the root maps.
unsafe impl Engine for Vm {
    type Module = Module;
    type Memory = Memory;
    type Stack = Stack;
    /// The offset of the innermost frame, and its `pc`.
    type Stop = (usize, Pc);

    fn place(module: &Module) -> io::Result<Placed<Memory>> {
        let (code, mut data) =
            (module.code.clone(), vec![Word::UNIT; midspan_exec::Module::words(module)]);
        let (range, start) = (code.as_ptr_range(), data.as_mut_ptr());
        Ok(Placed {
            code: range.start as usize..range.end as usize,
            data: start,
            memory: (code, data),
        })
    }

    fn loaded(&mut self, image: &mut Image<Module, Memory>) {
        let (code, data) = &mut image.placed.memory;
        for &(offset, address) in &image.module.relocations {
            let word = match address {
                Address::Object(index) => Word::pointer(image.placed.data.wrapping_add(index)),
                Address::Linked(index) => data[index],
            };
            patch(code, offset, &word.0.to_ne_bytes());
        }
    }

    fn unload(&mut self, _: usize) -> bool {
        // Other code may come to have its addresses.
        (self.root_maps, self.cached_roots) = Default::default();
        true
    }

    fn partial_code(&self, holds: usize, takes: usize) -> Option<Word> {
        (holds + takes <= MAX_SHORT).then(|| self.stubs.partial[takes].to_word())
    }

    fn general_code(&self) -> Word {
        self.stubs.general.to_word()
    }

    fn stop(&self, stack: &Stack) -> Self::Stop {
        (stack.offset(stack.fp), stack.pc)
    }

    unsafe fn begin(core: &mut Machine, heap: &mut Heap) -> Result<(), Exit> {
        let stack = &mut core.fiber.stack;
        // SAFETY: the stack is stopped at a call site.
        let base = unsafe { stack.pc.site() }.frame as usize;
        stack.reserve(heap, base + HALT_FRAME)?;
        (stack.fp, stack.pc) = (stack.fp.wrapping_add(base), halt());
        Ok(())
    }

    unsafe fn run(core: &mut Machine, heap: &mut Heap, resume: Resume) -> Result<Word, Exit> {
        // SAFETY: the stack is stopped at a call site, and each arm leaves it at an instruction.
        unsafe {
            let (stack, alone) = (&mut core.fiber.stack, |step| Next { step, waiting: None });
            match resume {
                Resume::Unit(code) => stack.call(heap, Pc::from_word(code), &[])?,
                Resume::Call(callee, signature, args) => {
                    let call = Call { callee, signature, args: args.into() };
                    apply::follow(core, heap, alone(Step::Call(call)))?;
                }
                Resume::Force(thunk) => {
                    apply::follow(core, heap, alone(Step::force(heap, thunk)?))?
                }
                Resume::Effect(op, operands) => {
                    let sequel = core.effect(heap, op, operands)?;
                    apply::go_on(core, heap, sequel)?;
                }
                Resume::Sequel(sequel) => apply::go_on(core, heap, sequel)?,
                Resume::Raise => {
                    let handler = stack::find_handler(stack.fp, stack.pc, &mut core.trace);
                    (stack.fp, stack.pc) = handler.ok_or_else(|| stack.uncaught())?;
                }
            }
            match core.engine.is_checked {
                true => interpret::interpret::<true>(core, heap),
                false => interpret::interpret::<false>(core, heap),
            }
        }
    }

    fn end(&mut self, stack: &mut Stack, (offset, pc): Self::Stop) {
        (stack.fp, stack.pc) = (stack.at(offset), pc);
        self.watch.leave_above(self.watch.below + offset);
    }

    fn new_stack(&mut self) -> Stack {
        self.pool.new_stack()
    }

    #[inline(always)]
    unsafe fn leave(&mut self, _: &mut Stack) {}

    #[inline(always)]
    unsafe fn enter(&mut self, stack: &mut Stack, depth: usize) {
        self.watch.below = depth;
        // SAFETY: the stack is stopped.
        unsafe { self.pool.unpack(stack) }
    }

    unsafe fn pack(&mut self, stack: &mut Stack) {
        // SAFETY: the stack is stopped at a call site.
        unsafe { self.pool.pack(stack) }
    }

    unsafe fn trim(&mut self, stack: &mut Stack) {
        // SAFETY: the stack is stopped at a call site.
        unsafe { stack.trim() }
    }

    fn recycle(&mut self, stack: Stack) {
        self.pool.recycle(stack);
    }

    #[inline]
    unsafe fn used_bytes(&self, stack: &Stack) -> usize {
        // SAFETY: the stack is stopped at a call site.
        unsafe { stack.used_words() * size_of::<Word>() }
    }

    #[inline]
    fn owned_bytes(stack: &Stack) -> usize {
        stack.owned_bytes()
    }

    unsafe fn frames(stack: &Stack, (offset, pc): Self::Stop) -> impl Iterator<Item = Frame> {
        let mut next = (stack.at(offset), pc);
        std::iter::from_fn(move || {
            let (fp, pc) = Some(next).filter(|&(_, pc)| pc != halt())?;
            // SAFETY: every frame but the one that halts was called.
            next = unsafe { stack::caller(fp) };
            Some(Frame { pc: pc.address(), fp })
        })
    }

    unsafe fn visit_roots(
        &mut self,
        images: &Images<Module, Memory>,
        Frame { pc, fp }: Frame,
        visit: &mut dyn FnMut(&mut Word),
    ) {
        const MAX_CACHED: usize = 1 << 20;
        if self.cached_roots > MAX_CACHED {
            (self.root_maps, self.cached_roots) = Default::default();
        }
        let roots = self.root_maps.entry(pc).or_insert_with(|| {
            let roots: Box<[Reg]> = match images.locate(pc) {
                Some((module, offset)) => module.roots(module.site_before(offset)).into(),
                // SAFETY: the frame of a stub stops only at its call site.
                None => unsafe { stubs::roots(Pc(pc as *const u16)) }.collect(),
            };
            self.cached_roots += roots.len();
            roots
        });
        // SAFETY: a root map names registers of the frame that hold values.
        roots.iter().for_each(|reg| visit(unsafe { &mut *fp.add(reg.0 as usize) }));
    }

    unsafe fn thunk(core: &Machine, frame: Frame) -> Option<Word> {
        let Stubs { evaluate, resume, .. } = core.engine.stubs;
        // SAFETY: the frame that evaluates a thunk has it in register 0.
        (evaluate.address()..resume.address()).contains(&frame.pc).then(|| unsafe { *frame.fp })
    }
}
