//! Where each variable lives between its uses, and when it is live.
//!
//! A variable gets one of 64 slots, by linear scan, so a set of live variables is one word. When
//! more are live at once, the rest go to the spill area, which is always in the frame, as frame
//! variables are. That keeps the translation linear in the size of a function.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use midspan_base::{Hint, IdMap};
use midspan_flambda::{
    Binding, Callee, Cfg, Cont, Function, Intervals, Op, Position, RootMaps, Simple, Terminator,
    Var,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot(pub(super) u8);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct SlotSet(u64);

impl SlotSet {
    pub(super) const NONE: Self = Self(0);
    const ALL: Self = Self(u64::MAX);

    pub(super) fn contains(self, slot: Slot) -> bool {
        self & slot.into() != Self::NONE
    }

    pub(super) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub(super) fn set(&mut self, slot: Slot, present: bool) {
        *self = if present { *self | slot.into() } else { *self - slot.into() };
    }

    pub(super) fn iter(self) -> impl Iterator<Item = Slot> + Clone {
        let rest = |bits: &u64| Some(bits & bits.wrapping_sub(1));
        let remainders = std::iter::successors(Some(self.0), rest).take_while(|&bits| bits != 0);
        remainders.map(|bits| Slot(bits.trailing_zeros() as u8))
    }
}

impl From<Slot> for SlotSet {
    fn from(slot: Slot) -> Self {
        Self(1 << slot.0)
    }
}

impl BitOr for SlotSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for SlotSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for SlotSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for SlotSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Home {
    /// It is never used.
    Nowhere,
    Slot(Slot),
    /// A word of the spill area.
    Spilled(u32),
}

/// What a continuation does, or a loop with all that is in it.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub(super) uses: SlotSet,
    /// Whether it makes a call and goes on.
    pub(super) calls: bool,
}

pub(super) struct Slots {
    pub(super) homes: IdMap<Var, Home>,
    /// Whether a variable may point into the heap.
    pub(super) is_root: IdMap<Var, bool>,
    /// Which words of the spill area are roots, if any can be.
    pub(super) spill_roots: Option<RootMaps>,
    pub(super) intervals: Intervals,
    /// What is live on the way into a continuation, but for its parameters.
    pub(super) live_in: IdMap<Cont, SlotSet>,
    /// Whether a continuation is rarely reached, or can only end in an exception or a fault.
    pub(super) is_cold: IdMap<Cont, bool>,
    /// For a loop's header, what its rounds do.
    pub(super) loops: IdMap<Cont, Summary>,
}

/// The homes that are free and taken, at one point of the scan.
#[derive(Default)]
struct Scan {
    free: SlotSet,
    free_spills: Vec<Home>,
    spill_words: u32,
    taken: BinaryHeap<Reverse<(Position, Home)>>,
}

impl Scan {
    /// This many slots are kept for the variables that last no more than this many positions.
    const BRIEF: u32 = 16;

    fn take(&mut self, start: Position, end: Position, is_assigned: bool) -> Home {
        while let Some(&Reverse((_, home))) = self.taken.peek().filter(|next| next.0.0 <= start) {
            self.taken.pop();
            match home {
                Home::Slot(slot) => self.free.set(slot, true),
                _ => self.free_spills.push(home),
            }
        }
        let has_room = end - start <= Self::BRIEF || self.free.len() > Self::BRIEF as usize;
        let home = if let Some(slot) = self.free.iter().next().filter(|_| has_room && !is_assigned)
        {
            self.free.set(slot, false);
            Home::Slot(slot)
        } else {
            self.free_spills.pop().unwrap_or_else(|| {
                self.spill_words += 1;
                Home::Spilled(self.spill_words - 1)
            })
        };
        self.taken.push(Reverse((end, home)));
        home
    }
}

impl Slots {
    pub(super) fn new(function: &Function, cfg: &Cfg, trusts_hints: bool) -> Self {
        let conts = function.conts.len();
        let may_point = |(_, var): (_, &midspan_flambda::VarInfo)| {
            var.kind.is_scanned() && !(trusts_hints && var.hint == Hint::Int)
        };
        let mut this = Self {
            homes: IdMap::filled(function.vars.len(), Home::Nowhere),
            is_root: function.vars.iter().map(may_point).collect(),
            spill_roots: None,
            intervals: Intervals::new(function, cfg),
            live_in: IdMap::filled(conts, SlotSet::NONE),
            is_cold: IdMap::filled(conts, false),
            loops: IdMap::filled(conts, Summary::default()),
        };
        this.assign(function, cfg);
        this.look_back(function, cfg);
        // In a reducible graph, what is live into a loop is live all through it (Boissinot and
        // others, "A Non-iterative Data-Flow Algorithm for Computing Liveness Sets", 2011).
        for &cont in cfg.order() {
            if let Some(header) = cfg.enclosing_loop(cont) {
                let through = this.live_in[header];
                this.live_in[cont] |= through;
            }
        }
        this
    }

    fn assign(&mut self, function: &Function, cfg: &Cfg) {
        let live = &self.intervals;
        let mut scan = Scan { free: SlotSet::ALL, ..Scan::default() };
        for &id in cfg.order() {
            let cont = &function[id];
            for binding in &cont.bindings {
                self.is_root[binding.var] &= binding.op.result().1 != Hint::Int;
            }
            let closure = function.closure.filter(|_| id == Cont::ENTRY);
            let given = cont.params.iter().copied().chain(closure).map(|var| (var, false));
            let bound = cont.bindings.iter().map(|it| (it.var, matches!(it.op, Op::Variable(_))));
            for (var, is_assigned) in given.chain(bound).filter(|&(var, _)| live.uses[var] > 0) {
                self.homes[var] = scan.take(live.of[var].start, live.of[var].end, is_assigned);
            }
        }
        if scan.spill_words > 0 {
            let root = |(var, home): (Var, &Home)| match *home {
                Home::Spilled(word) if self.is_root[var] => Some(word),
                _ => None,
            };
            let words = self.homes.iter().map(root).collect();
            self.spill_roots = Some(RootMaps::new(function, cfg, live, words));
        }
    }

    /// Finds what depends only on the continuations that come later.
    fn look_back(&mut self, function: &Function, cfg: &Cfg) {
        let is_rare = cfg.rare(function);
        for &id in cfg.order().iter().rev() {
            let cont = &function[id];
            let mut uses = self.operands(&cont.terminator);
            let mut live = self.live_out(&cont.terminator) | uses;
            for binding in cont.bindings.iter().rev() {
                live = self.live_before(binding, live);
                uses |= self.of_all(&binding.args);
            }
            self.live_in[id] = cont.params.iter().fold(live, |live, &param| live - self.of(param));

            let mut is_cold = match &cont.terminator {
                Terminator::Apply(apply) => apply.returns.is_some(),
                Terminator::Return(_) | Terminator::Raise(_, Some(_), _) => false,
                _ => true,
            };
            cont.terminator.for_each_target(|to| is_cold &= self.is_cold[to]);
            self.is_cold[id] = is_cold;

            let calls = !is_rare[id]
                && matches!(&cont.terminator, Terminator::Apply(apply) if apply.callee != Callee::Force);
            let whole = &mut self.loops[id];
            (whole.uses, whole.calls) = (whole.uses | uses, whole.calls | calls);
            let whole = *whole;
            if let Some(header) = cfg.enclosing_loop(id) {
                self.loops[header].uses |= whole.uses;
                self.loops[header].calls |= whole.calls;
            }
        }
        is_rare.iter().for_each(|(cont, &is_rare)| self.is_cold[cont] |= is_rare);
    }

    pub(super) fn of(&self, var: Var) -> SlotSet {
        if let Home::Slot(slot) = self.homes[var] { slot.into() } else { SlotSet::NONE }
    }

    pub(super) fn of_all(&self, operands: &[Simple]) -> SlotSet {
        let vars = operands.iter().filter_map(|operand| operand.as_var());
        vars.fold(SlotSet::NONE, |set, var| set | self.of(var))
    }

    pub(super) fn operands(&self, terminator: &Terminator) -> SlotSet {
        let mut uses = SlotSet::NONE;
        terminator.for_each_operand(|&operand| uses |= self.of_all(&[operand]));
        uses
    }

    /// What must outlast a terminator, be it for a handler.
    pub(super) fn live_out(&self, terminator: &Terminator) -> SlotSet {
        let unwind = terminator.unwind();
        let mut live =
            unwind.map_or(SlotSet::NONE, |to| self.live_in[to.handler] | self.of_all(&to.extra));
        terminator.for_each_target(|to| live |= self.live_in[to]);
        live
    }

    pub(super) fn live_before(&self, binding: &Binding, after: SlotSet) -> SlotSet {
        (after - self.of(binding.var)) | self.of_all(&binding.args)
    }
}
