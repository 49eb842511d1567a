//! The frames of every fiber, for the collector and for backtraces.

use midspan_heap::{Berth, Roots, Word};

use crate::{Core, Engine, Fiber, Frame, Images};

/// # Safety
/// The fiber stays stopped meanwhile.
unsafe fn frames_of<'a, E: Engine>(
    engine: &E,
    fiber: &'a Fiber<E>,
) -> impl Iterator<Item = Frame> + use<'a, E> {
    // SAFETY: the fiber is stopped.
    unsafe { E::frames(&fiber.stack, engine.stop(&fiber.stack)) }
}

/// Shows `visit` the roots of `frames`, and counts the frames.
///
/// # Safety
/// They are stopped.
unsafe fn visit_frames<E: Engine>(
    (engine, images): (&mut E, &Images<E::Module, E::Memory>),
    frames: impl Iterator<Item = Frame>,
    visit: &mut dyn FnMut(&mut Word),
) -> usize {
    // SAFETY: the frames are stopped.
    frames.inspect(|&frame| unsafe { engine.visit_roots(images, frame, visit) }).count()
}

/// Likewise, for a whole fiber.
///
/// # Safety
/// It is stopped.
unsafe fn visit_fiber<E: Engine>(
    (engine, images): (&mut E, &Images<E::Module, E::Memory>),
    fiber: &mut Fiber<E>,
    visit: &mut dyn FnMut(&mut Word),
) -> usize {
    fiber.handler.0.iter_mut().for_each(&mut *visit);
    // SAFETY: the fiber is stopped.
    unsafe {
        let frames = frames_of(engine, fiber);
        1 + visit_frames((engine, images), frames, visit)
    }
}

impl<E: Engine> Core<E> {
    /// The frames of the innermost activation, innermost first.
    ///
    /// # Safety
    /// The engine stays stopped meanwhile.
    pub(crate) unsafe fn frames(&self) -> impl Iterator<Item = Frame> {
        let chain = [&self.fiber].into_iter().chain(self.fibers.parents.iter().rev());
        // SAFETY: every fiber is stopped.
        chain.flat_map(|fiber| unsafe { frames_of(&self.engine, fiber) })
    }

    /// Those of every activation.
    ///
    /// # Safety
    /// The engine stays stopped meanwhile.
    pub(crate) unsafe fn all_frames(&self) -> impl Iterator<Item = Frame> {
        let base = self.fibers.parents.first().unwrap_or(&self.fiber);
        // SAFETY: an outer activation is stopped for as long as an inner one lasts.
        unsafe {
            self.frames().chain(self.interrupted.iter().rev().flat_map(|outer| {
                let chain = outer.chain.iter().take(1).chain(outer.chain.iter().skip(1).rev());
                let frames = chain.flat_map(|fiber| frames_of(&self.engine, fiber));
                frames.chain(E::frames(&base.stack, outer.stop))
            }))
        }
    }
}

impl<E: Engine> Roots for Core<E> {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Word)) -> usize {
        self.held.iter_mut().for_each(&mut *visit);
        let base = &self.fibers.parents.first().unwrap_or(&self.fiber).stack;
        // SAFETY: the collector runs only while the engine is stopped.
        unsafe {
            let outer = self.interrupted.iter().flat_map(|outer| E::frames(base, outer.stop));
            let count = visit_frames((&mut self.engine, &self.images), outer, visit);
            let chains = self.interrupted.iter_mut().flat_map(|outer| &mut outer.chain);
            let fibers = chains.chain(&mut self.fibers.parents).chain([&mut self.fiber]);
            fibers.fold(count, |count, fiber| {
                count + visit_fiber((&mut self.engine, &self.images), fiber, visit)
            })
        }
    }

    fn visit_code(&self, visit: &mut dyn FnMut(usize)) {
        // SAFETY: the collector runs only while the engine is stopped.
        unsafe { self.all_frames() }.for_each(|frame| visit(frame.pc - 1));
    }

    fn weak(&mut self) -> &mut Word {
        &mut self.trace.exception
    }

    fn visit_berth(&mut self, berth: Berth, visit: &mut dyn FnMut(&mut Word)) -> usize {
        let mut count = 0;
        self.fibers.berth_mut(berth).for_each(|fiber| {
            // SAFETY: the fibers of a continuation are stopped.
            count += unsafe { visit_fiber((&mut self.engine, &self.images), fiber, visit) };
        });
        count
    }

    fn visit_berth_code(&self, berth: Berth, visit: &mut dyn FnMut(usize)) {
        let fibers = self.fibers.berth(berth).fibers();
        // SAFETY: the fibers of a continuation are stopped.
        let frames = fibers.flat_map(|fiber| unsafe { frames_of(&self.engine, fiber) });
        frames.for_each(|frame| visit(frame.pc - 1));
    }

    fn free_berth(&mut self, berth: Berth) {
        self.release(berth);
    }
}
