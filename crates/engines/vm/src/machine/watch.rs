//! What happens before each instruction when there is an observer or a fuel limit.
//!
//! Frames are told from how `fp` moves, so calls and returns need no hooks of their own.

use midspan_runtime::{FaultKind, Frame, Heap, Limit};

use super::Machine;
use crate::bytecode::{Opcode, Pc};
use crate::{Observer, Step};

#[derive(Default)]
pub(crate) struct Watch {
    pub(crate) observer: Option<Box<dyn Observer>>,
    /// The steps taken since the fuel was last set.
    pub(crate) steps: u64,
    /// The offsets of the frames that the observer has been told of.
    entered: Vec<usize>,
    /// The last instruction cannot have started a function.
    within_function: bool,
}

impl Watch {
    pub(super) fn is_on(&mut self, heap: &Heap) -> bool {
        self.within_function = false;
        self.observer.is_some() || heap.limits.fuel.is_some()
    }

    pub(super) fn leave_above(&mut self, offset: usize) {
        while self.entered.pop_if(|entered| *entered > offset).is_some() {
            self.observer.iter_mut().for_each(|observer| observer.leave());
        }
    }
}

impl Machine {
    /// # Safety
    /// `pc` is at an instruction.
    #[inline(always)]
    pub(super) unsafe fn watch_step(&mut self, heap: &Heap) -> Result<(), FaultKind> {
        // SAFETY: an instruction starts with its opcode.
        let (pc, opcode) = (self.pc, unsafe { { self.pc }.read::<Opcode>() }.plain());
        // If the fuel is spent or the observer panics, the frames are walked from inside it.
        self.pc = pc.offset(i32::from(pc != self.stubs.halt));
        if let Some(fuel) = heap.limits.fuel
            && self.watch.steps >= fuel
            // A stub always finishes what it is doing to a thunk, but may not apply for ever.
            && (opcode.is_call() && pc != self.stubs.evaluate || self.locate(pc).is_some())
        {
            return Err(FaultKind::Limit(Limit::Fuel(fuel)));
        }
        self.watch.steps += 1;
        if self.watch.observer.is_some() {
            self.observe(self.stack.offset(self.fp), pc, opcode);
        }
        self.pc = pc;
        Ok(())
    }

    #[inline(never)]
    fn observe(&mut self, frame: usize, pc: Pc, opcode: Opcode) {
        let called = !std::mem::replace(&mut self.watch.within_function, !opcode.is_call());
        let Some((module, offset)) = self.locate(pc).map(|(module, at)| (module.clone(), at))
        else {
            return self.watch.leave_above(frame.saturating_sub(1));
        };
        let function = &module.functions[module.site(offset).function];
        let starts = called && offset == function.entry;
        self.watch.leave_above(frame - usize::from(starts));
        let Some(observer) = &mut self.watch.observer else { return };
        if starts {
            self.watch.entered.push(frame);
            observer.enter(&Frame::new(
                module.name(function.name),
                module.tables[function.origin].span,
            ));
        }
        observer.step(&Step { module: &module, offset });
    }
}
