//! Where paths meet: making them agree on which variables are in registers.

use cranelift_codegen::ir::{Block, Value};
use midspan_flambda::Cont;
use smallvec::SmallVec;

use super::body::Body;
use super::emitter::Values;
use super::slots::SlotSet;
use super::values::{Operand, Whereabouts};

/// Up to this many variables are loaded again after a call on one path, so that another path need
/// not store them. With more, storing them once is cheaper than moving them at every join.
const MAX_RELOADED: usize = 4;

/// A block that has yet to get its jump.
pub(super) struct Edge {
    block: Block,
    now: Whereabouts,
    args: SmallVec<[Operand; 4]>,
}

/// What is known of the ways into a continuation.
pub(super) enum Entrance {
    /// It has not been reached yet by the translation.
    Ahead(Vec<Edge>),
    /// It heads a loop. The block takes the `held` slots, and then its own parameters.
    Loop { block: Block, held: SlotSet, saved: SlotSet },
}

impl Body<'_> {
    /// Leaves the current block open, to be given to [`Body::merge`].
    pub(super) fn edge(&mut self, args: impl IntoIterator<Item = Operand>) -> Edge {
        Edge { block: self.out.block, now: self.now.clone(), args: args.into_iter().collect() }
    }

    /// Ends the current block by going to `to`.
    pub(super) fn go_to(&mut self, to: Cont, args: impl IntoIterator<Item = Operand>) {
        let edge = self.edge(args);
        match self.entrances[to] {
            Entrance::Ahead(ref mut edges) => edges.push(edge),
            Entrance::Loop { block, held, saved } => {
                self.save(saved);
                let mut args: Values = held.iter().map(|slot| self.fetch(slot).word).collect();
                args.extend(edge.args.iter().map(|arg| arg.word));
                self.out.jump(block, &args);
            }
        }
    }

    /// Goes on where `edges` meet, with the slots that are `live`, and gives their arguments.
    ///
    /// A variable that is in the frame on every path, and not in a register on all, stays there.
    pub(super) fn merge(&mut self, mut edges: Vec<Edge>, live: SlotSet) -> SmallVec<[Operand; 4]> {
        if edges.len() == 1 {
            let Edge { block, now, args } = edges.swap_remove(0);
            (self.out.block, self.now) = (block, now);
            self.now.keep(live);
            return args;
        }
        let everywhere = |of: fn(&Whereabouts) -> SlotSet| {
            edges.iter().fold(live, |slots, edge| slots & of(&edge.now))
        };
        let (mut saved, mut held) = (everywhere(|now| now.saved), everywhere(Whereabouts::held));
        let mixed = live - saved - held;
        *if mixed.len() <= MAX_RELOADED { &mut held } else { &mut saved } |= mixed;
        let stack_checked = edges.iter().all(|edge| edge.now.stack_checked);
        for edge in &mut edges {
            (self.out.block, self.now) = (edge.block, std::mem::take(&mut edge.now));
            self.save(saved);
            held.iter().for_each(|slot| edge.args.push(self.fetch(slot)));
        }

        let (join, mut merged) = (self.out.new_block(), edges[0].args.clone());
        let differs = |&at: &usize| edges.iter().any(|edge| edge.args[at] != merged[at]);
        let passed: Vec<_> = (0..merged.len()).filter(differs).collect();
        for edge in &edges {
            self.out.block = edge.block;
            self.out.jump(join, &passed.iter().map(|&at| edge.args[at].word).collect::<Values>());
        }
        for at in passed {
            merged[at] = self.param_like(join, merged[at].word).into();
        }
        let own = merged.len() - held.len();
        self.now.held = held.iter().zip(merged.drain(own..)).collect();
        (self.out.block, self.now.saved, self.now.stack_checked) = (join, saved, stack_checked);
        merged
    }

    /// Enters the loop that `header` heads with `args`, and gives its parameters.
    ///
    /// In a loop that makes calls, what comes from outside stays in the frame. In any other, it
    /// stays in a register if the loop uses it.
    pub(super) fn start_loop(&mut self, header: Cont, args: &[Operand]) -> SmallVec<[Operand; 4]> {
        let (live, rounds) = (self.slots.live_in[header], self.slots.loops[header]);
        let held = if rounds.calls { SlotSet::NONE } else { live & rounds.uses };
        let (block, saved) = (self.out.new_block(), live & self.now.saved | (live - held));
        self.entrances[header] = Entrance::Loop { block, held, saved };
        self.go_to(header, args.iter().copied());
        self.now.keep(held);
        for slot in held.iter() {
            let outside = self.fetch(slot).word;
            let inside = self.param_like(block, outside);
            self.now.hold(slot, inside.into());
        }
        self.out.block = block;
        args.iter().map(|arg| self.param_like(block, arg.word).into()).collect()
    }

    fn param_like(&mut self, block: Block, value: Value) -> Value {
        self.out.param(block, self.out.type_of(value))
    }
}
