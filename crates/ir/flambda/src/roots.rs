//! Root maps: which words of a frame the collector must keep at each step of a function.
//!
//! A word is a root exactly where some path goes on to use it. The maps are [`Set`]s, which share
//! structure, so a function with many live variables pays only for what changes between steps.

use std::collections::BTreeSet;

use midspan_base::{Id, IdMap, define_id};
use rustc_hash::FxHashMap;

use crate::{Cfg, Cont, Function, Intervals, Op, Position, Set, Sets, Simple, Terminator, Var};

define_id! {
    /// The entry of a table at which one root map starts.
    pub struct RootMap;
}

/// One entry in a table of root maps, which stores each map as a binary tree.
///
/// A leaf covers 64 words of the frame. It holds the index of the first of them plus 1, and then
/// their bitmap. A branch holds 0, and then the distance back to each of its two children.
pub type RootNode = [u32; 3];

/// The roots of one function, and a table of the maps that have been asked for.
pub struct RootMaps {
    /// The word of the frame that holds each variable, if the collector must know of it.
    words: IdMap<Var, Option<u32>>,
    sets: Sets,
    /// For each position, the words that are live across the operation there.
    outlasting: Vec<Set>,
    table: Vec<RootNode>,
    tabled: FxHashMap<Set, u32>,
}

impl RootMaps {
    /// Analyses `function`, whose variables are in these `words` of its frame. A variable that has
    /// no word is never a root.
    pub fn new(
        function: &Function,
        cfg: &Cfg,
        intervals: &Intervals,
        words: IdMap<Var, Option<u32>>,
    ) -> Self {
        let outlasting = vec![Set::EMPTY; intervals.end as usize];
        let (sets, table, tabled) = Default::default();
        let mut maps = Self { words, sets, outlasting, table, tabled };
        let live_in = IdMap::filled(function.conts.len(), Set::EMPTY);
        Analysis { function, cfg, starts: &intervals.starts, live_in, maps: &mut maps }.solve();
        maps
    }

    /// Adds to the table the map for `position`, which has `operands` and everything that is live
    /// across the operation there. Returns `None` if that map is empty.
    pub fn at(&mut self, position: Position, operands: &[Simple]) -> Option<RootMap> {
        let outlasting = self.outlasting[position as usize];
        let roots = operands.iter().fold(outlasting, |live, &operand| self.used(live, operand));
        (roots != Set::EMPTY).then(|| RootMap::new(self.enter(roots) as usize))
    }

    /// The table.
    pub fn finish(self) -> Vec<RootNode> {
        self.table
    }

    /// Calls `visit` on each word of a map. `node(n)` must return the entry that lies `n` entries
    /// before the map's root.
    pub fn for_each(node: &impl Fn(u32) -> RootNode, visit: &mut impl FnMut(u32)) {
        fn walk(back: u32, node: &impl Fn(u32) -> RootNode, visit: &mut impl FnMut(u32)) {
            let [start, low, high] = node(back);
            if start == 0 {
                return [low, high].into_iter().for_each(|half| walk(back + half, node, visit));
            }
            let mut bits = u64::from(high) << 32 | u64::from(low);
            while bits != 0 {
                visit(start - 1 + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
        walk(0, node, visit);
    }

    fn enter(&mut self, set: Set) -> u32 {
        if let Some(&index) = self.tabled.get(&set) {
            return index;
        }
        let node = match set.bitmap() {
            Some((start, bits)) => [start as u32 + 1, bits as u32, (bits >> 32) as u32],
            None => {
                let [low, high] = self.sets.children(set).map(|half| self.enter(half));
                [0, self.table.len() as u32 - low, self.table.len() as u32 - high]
            }
        };
        let index = self.table.len() as u32;
        self.table.push(node);
        self.tabled.insert(set, index);
        index
    }

    /// What is live before a use of `operand`, if `live` is after it.
    fn used(&mut self, live: Set, operand: Simple) -> Set {
        let word = operand.as_var().and_then(|var| self.words[var]);
        word.map_or(live, |word| self.sets.union(live, Set::of(word.into())))
    }

    /// What is live before `var` gets a value, if `live` is after.
    fn defined(&mut self, live: Set, var: Var) -> Set {
        self.words[var].map_or(live, |word| self.sets.without(live, word.into()))
    }
}

/// Backward dataflow, to a fixed point.
struct Analysis<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    starts: &'a IdMap<Cont, Position>,
    live_in: IdMap<Cont, Set>,
    maps: &'a mut RootMaps,
}

fn for_each_successor(terminator: &Terminator, mut visit: impl FnMut(Cont)) {
    terminator.for_each_target(&mut visit);
    terminator.unwind().into_iter().for_each(|unwind| visit(unwind.handler));
}

impl Analysis<'_> {
    /// Computes liveness. One backward pass is enough except for loops. Back edges are then
    /// processed from the outermost loop inwards, since otherwise an inner loop would be revisited
    /// for each loop around it.
    fn solve(&mut self) {
        let (cfg, order) = (self.cfg, self.cfg.order());
        order.iter().rev().for_each(|&cont| _ = self.update(cont));
        let mut headers = order.iter().copied().filter(|&cont| cfg.is_loop_header(cont)).peekable();
        if headers.peek().is_none() {
            return;
        }
        let mut edges = Vec::new();
        for (from, &cont) in order.iter().enumerate() {
            for_each_successor(&self.function[cont].terminator, |to| edges.push((to, from)));
        }
        edges.sort_unstable();
        let predecessors = |cont: Cont| {
            let first = edges.partition_point(|&(to, _)| to < cont);
            edges[first..].iter().take_while(move |&&(to, _)| to == cont).map(|&(_, from)| from)
        };
        let mut is_open = IdMap::filled(self.function.conts.len(), false);
        let mut open = |header: Cont, stale: &mut BTreeSet<usize>| {
            if !std::mem::replace(&mut is_open[header], true) {
                stale.extend(predecessors(header).filter(|&at| cfg.dominates(header, order[at])));
            }
        };
        let mut stale = BTreeSet::new();
        for header in headers {
            open(header, &mut stale);
            while let Some(cont) = stale.pop_last().map(|at| order[at]) {
                if self.update(cont) {
                    stale.extend(predecessors(cont));
                }
                cfg.innermost_loop(cont).into_iter().for_each(|inner| open(inner, &mut stale));
            }
        }
    }

    /// Works back through a continuation. True if more is now live on the way into it.
    fn update(&mut self, id: Cont) -> bool {
        let (cont, maps) = (&self.function[id], &mut *self.maps);
        let mut live = Set::EMPTY;
        for_each_successor(&cont.terminator, |to| live = maps.sets.union(live, self.live_in[to]));
        for &extra in cont.terminator.unwind().iter().flat_map(|unwind| &unwind.extra) {
            live = maps.used(live, extra);
        }
        let first = self.starts[id] as usize + 1;
        maps.outlasting[first + cont.bindings.len()] = live;
        cont.terminator.for_each_operand(|&operand| live = maps.used(live, operand));
        for (index, binding) in cont.bindings.iter().enumerate().rev() {
            let mut operands = &binding.args[..];
            if let (Op::Write, [Simple::Var(variable), value @ ..]) = (binding.op, operands) {
                (live, operands) = (maps.defined(live, *variable), value);
            }
            live = maps.defined(live, binding.var);
            maps.outlasting[first + index] = live;
            live = operands.iter().fold(live, |live, &operand| maps.used(live, operand));
        }
        live = cont.params.iter().fold(live, |live, &param| maps.defined(live, param));
        std::mem::replace(&mut self.live_in[id], live) != live
    }
}
