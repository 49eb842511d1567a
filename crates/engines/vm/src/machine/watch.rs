//! What happens before each instruction when there is an observer, or a fuel limit on code that is
//! not metered.
//!
//! Frames are told from how `fp` moves, so calls and returns need no hooks of their own.

use midspan_exec::out_of_fuel;
use midspan_heap::{FaultKind, Heap};
use midspan_host::Frame;

use super::{Machine, stubs};
use crate::bytecode::Opcode;
use crate::{Module, Observer, Step};

#[derive(Default)]
pub(crate) struct Watch {
    pub(crate) observer: Option<Box<dyn Observer>>,
    /// What is added to an offset in the running stack, to put it above those of the fibers below.
    pub(super) below: usize,
    /// The offsets of the frames that the observer has been told of.
    entered: Vec<usize>,
    /// The last instruction cannot have started a function.
    within_function: bool,
}

pub(super) fn is_on(core: &mut Machine, heap: &Heap) -> bool {
    core.engine.watch.within_function = false;
    core.engine.watch.observer.is_some() || core.must_count_instructions(heap)
}

impl Watch {
    pub(super) fn leave_above(&mut self, offset: usize) {
        while self.entered.pop_if(|entered| *entered > offset).is_some() {
            self.observer.iter_mut().for_each(|observer| observer.leave());
        }
    }

    /// Tells the observer of an instruction in the frame at the offset `frame`. A stub's has no place.
    #[inline(never)]
    fn observe(&mut self, frame: usize, place: Option<(&Module, u32)>, opcode: Opcode) {
        let called = !std::mem::replace(&mut self.within_function, !opcode.is_call());
        let Some((module, offset)) = place else {
            return self.leave_above(frame.saturating_sub(1));
        };
        let function = &module.functions[module.site(offset).function];
        let starts = called && offset == function.entry;
        self.leave_above(frame - usize::from(starts));
        let Some(observer) = &mut self.observer else { return };
        if starts {
            self.entered.push(frame);
            observer.enter(&Frame::new(function.name.clone(), function.span));
        }
        observer.step(&Step { module, offset });
    }
}

/// Spends the fuel of the next instruction, and shows it to the observer.
///
/// # Safety
/// The stack is stopped at an instruction.
#[inline(always)]
pub(super) unsafe fn before_step(core: &mut Machine, heap: &Heap) -> Result<(), FaultKind> {
    let is_spent = core.must_count_instructions(heap) && !core.step();
    let (pc, stack, watch) = (core.fiber.stack.pc, &mut core.fiber.stack, &mut core.engine.watch);
    // SAFETY: an instruction starts with its opcode.
    let opcode = unsafe { { pc }.read::<Opcode>() }.plain();
    // If the fuel is spent or the observer panics, the frames are walked from inside the instruction.
    stack.pc = pc.offset(i32::from(pc != stubs::halt()));
    let place = || {
        let (module, bytes) = core.images.locate(pc.offset(1).address())?;
        Some((&**module, (bytes / size_of::<u16>() - 1) as u32))
    };
    if is_spent
        // A stub always finishes what it is doing to a thunk, but may not apply for ever.
        && (opcode.is_call() && pc != core.engine.stubs.evaluate || place().is_some())
    {
        return Err(out_of_fuel(heap));
    }
    if watch.observer.is_some() {
        watch.observe(watch.below + stack.offset(stack.fp), place(), opcode);
    }
    stack.pc = pc;
    Ok(())
}
