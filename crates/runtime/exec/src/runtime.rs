//! The safe face of a heap and a core.

use std::collections::BTreeMap;
use std::rc::Rc;

use midspan_heap::{Heap, Limits, Statistics};
use midspan_host::{Context, Hosts};

use crate::fiber::Handler;
use crate::{Core, Engine, Fiber, Images, Signatures, Trace};

/// A heap, and an engine that runs on it. No code is running between calls of its methods.
pub struct Runtime<E: Engine> {
    heap: Heap,
    core: Core<E>,
}

impl<E: Engine> Runtime<E> {
    /// A runtime that has loaded nothing.
    pub fn new(engine: E, hosts: Hosts, heap: Heap) -> Self {
        let (stack, fibers, interrupted, held, overflowing) = Default::default();
        let mut core = Core {
            fuel: 0,
            is_metered: true,
            engine,
            chain: crate::Chain { running: 0, parents: 0, count: 0 },
            fiber: Fiber::new(stack, Handler::HOST),
            fibers,
            interrupted,
            held,
            overflowing,
            images: Images(BTreeMap::new()),
            signatures: Signatures::default(),
            trace: Trace::new(),
            hosts: Rc::new(hosts),
            callbacks: Default::default(),
        };
        core.refuel(&heap);
        Self { heap, core }
    }

    /// Lends the runtime's values and functions to `body`.
    pub fn enter<T>(&mut self, body: impl FnOnce(&mut Context<'_>) -> T) -> T {
        // SAFETY: the heap is the core's, and no code is running.
        let result = unsafe { Context::enter(&mut self.heap, &mut self.core, body) };
        self.core.rest(&mut self.heap);
        result
    }

    /// Changes the limits, and fills up the fuel.
    pub fn set_limits(&mut self, limits: Limits) {
        if std::mem::replace(&mut self.heap.limits, limits).stack != limits.stack {
            self.core.fiber.stack = E::Stack::default();
        }
        self.core.refuel(&self.heap);
    }

    /// What has been allocated and collected.
    pub fn statistics(&self) -> Statistics {
        self.heap.statistics()
    }

    /// The engine, for its own settings.
    pub fn engine(&mut self) -> &mut E {
        &mut self.core.engine
    }
}
