//! Exceptions. A raise to a handler in the same output function becomes a jump, and a trap that no
//! call needs is removed.

use midspan_base::define_id;
use midspan_flambda::{Cont, Jump, Origin, Simple, Simples, Terminator, Trap, Unwind, Var};
use smallvec::SmallVec;

use super::{Edge, Forward, Frame, Point};
use crate::memory::Touched;

/// How many handlers in a row that only raise again are looked through.
const MAX_SKIPPED: usize = 4;

define_id! {
    /// One push of a handler in the output. A body that is inlined twice makes two of each.
    pub(super) struct TrapId;
}

pub(super) struct TrapState {
    /// The point at the start of its handler, unless that only raises again.
    handler: Option<Point>,
    /// How many such handlers are in a row from here.
    skipped: usize,
    /// The continuations whose jump pushes or pops it.
    jumps: Vec<Cont>,
    raises: Vec<Edge>,
    has_calls: bool,
}

/// The trap that an exception would go to, and the extra arguments for its handler.
#[derive(Clone)]
pub(super) struct Catcher {
    trap: TrapId,
    extra: Simples,
}

impl Forward<'_, '_> {
    pub(super) fn push_trap(&mut self, frame: &mut Frame<'_>, handler: Cont) {
        let function = &frame.body.function;
        let source = &function[handler];
        let skipped = match &source.terminator {
            Terminator::Raise(exception, unwind, _)
                if source.bindings.is_empty() && *exception == source.params[0].into() =>
            {
                let passes_exception = unwind.iter().any(|unwind| unwind.extra.contains(exception));
                let outer = unwind
                    .as_ref()
                    .map_or(0, |unwind| self.traps[frame.traps[&unwind.handler]].skipped);
                if passes_exception || outer == MAX_SKIPPED { 0 } else { outer + 1 }
            }
            _ => 0,
        };
        let start = (skipped == 0).then(|| {
            let params: SmallVec<[Var; 4]> =
                source.params.iter().map(|&param| self.declare(function[param])).collect();
            Point { block: self.block(self.at.block, params), ..self.at }
        });
        let trap = self.traps.alloc(TrapState {
            handler: start,
            skipped,
            jumps: Vec::new(),
            raises: Vec::new(),
            has_calls: false,
        });
        frame.traps.insert(handler, trap);
        self.cross(trap, Trap::Push);
    }

    pub(super) fn pop_trap(&mut self, trap: TrapId) {
        self.cross(trap, Trap::Pop);
    }

    fn cross(&mut self, trap: TrapId, action: fn(Cont) -> Trap) {
        let Some(handler) = self.traps[trap].handler else { return };
        self.traps[trap].jumps.push(self.at.block);
        let to = self.block(self.at.block, []);
        self.end(Terminator::Jump(Jump {
            to,
            args: Simples::new(),
            trap: Some(action(handler.block)),
        }));
        self.at.block = to;
    }

    pub(super) fn catcher(
        &self,
        frame: &mut Frame<'_>,
        unwind: Option<&Unwind>,
    ) -> Option<Catcher> {
        let Some(unwind) = unwind else { return frame.site.catcher.clone() };
        let (trap, extra) = (frame.traps[&unwind.handler], frame.all(&unwind.extra));
        if self.traps[trap].handler.is_some() {
            return Some(Catcher { trap, extra });
        }
        let skipped = &frame.body.function[unwind.handler];
        skipped.params[1..]
            .iter()
            .zip(extra)
            .for_each(|(&param, value)| frame.values[param] = value);
        self.catcher(frame, skipped.terminator.unwind())
    }

    /// The way to `catcher` for a call that stays.
    pub(super) fn unwind(&mut self, catcher: &Catcher) -> Unwind {
        let trap = &mut self.traps[catcher.trap];
        trap.has_calls = true;
        Unwind {
            handler: trap.handler.expect("a catcher has a handler").block,
            extra: catcher.extra.clone(),
        }
    }

    pub(super) fn raise(&mut self, exception: Simple, catcher: Option<Catcher>, origin: Origin) {
        let Some(Catcher { trap, extra: mut args }) = catcher else {
            return self.end(Terminator::Raise(exception, None, origin));
        };
        self.pop_trap(trap);
        args.insert(0, exception);
        let edge = self.edge(args);
        self.traps[trap].raises.push(edge);
    }

    /// The raises to `trap`, and the way from its handler if a call can take that.
    pub(super) fn edges_to_handler(&mut self, trap: TrapId) -> Vec<Edge> {
        let mut edges = std::mem::take(&mut self.traps[trap].raises);
        if let Some(start) = self.traps[trap].handler.filter(|_| self.traps[trap].has_calls) {
            self.at = start;
            self.forget(Touched::all());
            edges.push(
                self.edge(self.out[start.block].params.iter().map(|&param| param.into()).collect()),
            );
        }
        edges
    }

    pub(super) fn remove_unused_traps(&mut self) {
        let unused = self.traps.iter().filter(|(_, trap)| !trap.has_calls);
        for &block in unused.flat_map(|(_, trap)| &trap.jumps) {
            if let Terminator::Jump(jump) = &mut self.out[block].terminator {
                jump.trap = None;
            }
        }
    }
}
