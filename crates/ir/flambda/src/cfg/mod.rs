//! The control-flow graph of a function: an order to visit it in, its dominators and its loops.
//!
//! In a reducible graph, back edges do not alter dominance, so one pass in reverse postorder finds
//! each immediate dominator as the nearest common ancestor of the predecessors (Cooper, Harvey and
//! Kennedy, "A Simple, Fast Dominance Algorithm").

mod loops;
mod rare;
mod tree;

use midspan_base::IdMap;
use smallvec::SmallVec;

use crate::{Cont, Function, Terminator, Var};
pub use tree::DominatorTree;

/// The control-flow graph of a function, with its dominators and loops. A jump or branch, the push
/// of a handler, and an unwind all count as edges.
///
/// ```
/// use midspan_base::Signature;
/// use midspan_flambda::{Cfg, Cont, Continuation, Function, Program, Simple, Terminator};
///
/// let mut function = Function::new(Program::new().signature(Signature::uniform(0)));
/// let [no, yes, dead] = [(); 3].map(|()| function.conts.alloc(Continuation::new([])));
/// function[Cont::ENTRY].terminator = Terminator::If(Simple::UNIT, yes, no);
///
/// let cfg = Cfg::new(&function);
/// assert_eq!(cfg.order(), [Cont::ENTRY, yes, no]);
/// assert_eq!(cfg.idom(no), Some(Cont::ENTRY));
/// assert_eq!(cfg.position(dead), None);
/// ```
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Cont>,
    nodes: IdMap<Cont, Node>,
    irreducible_edge: Option<(Cont, Cont)>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    /// Its place in reverse postorder while the tree is built, and in `order` afterwards.
    position: u32,
    /// How many continuations it dominates, itself included.
    size: u32,
    idom: Option<Cont>,
    /// The header of the innermost loop that it is in and does not head.
    enclosing_loop: Option<Cont>,
    loop_depth: u32,
    is_loop_header: bool,
}

impl Node {
    const UNREACHED: Self = Self {
        position: u32::MAX,
        size: 0,
        idom: None,
        enclosing_loop: None,
        loop_depth: 0,
        is_loop_header: false,
    };
}

impl Cfg {
    /// Analyses `function`. An edge to a continuation that does not exist is left out.
    pub fn new(function: &Function) -> Self {
        let nodes = IdMap::filled(function.conts.len(), Node::UNREACHED);
        let mut cfg = Self { order: Vec::new(), nodes, irreducible_edge: None };
        cfg.search(function);
        if cfg.build_tree(function) && cfg.irreducible_edge.is_none() {
            cfg.find_loops(function);
            cfg.order.drain(..).for_each(|cont| cfg.nodes[cont].size = 0);
            cfg.search(function);
        }
        cfg.lay_out();
        cfg
    }

    /// The reachable continuations, in a preorder of the dominator tree.
    ///
    /// Every edge except a back edge goes forward, and a continuation is directly followed by those
    /// that it dominates. Where there is a choice, a loop's body comes before its exits, a
    /// then-branch before its else-branch, and the body of a `try` before its handler.
    pub fn order(&self) -> &[Cont] {
        &self.order
    }

    /// The index of `cont` in [`Cfg::order`], if it is reachable.
    #[inline]
    pub fn position(&self, cont: Cont) -> Option<usize> {
        self.nodes.get(cont).filter(|node| node.size > 0).map(|node| node.position as usize)
    }

    /// The immediate dominator. The entry and unreachable continuations have none.
    #[inline]
    pub fn idom(&self, cont: Cont) -> Option<Cont> {
        self.nodes[cont].idom
    }

    /// Whether `b` is reachable, and every path to it passes through `a`, which may be `b`.
    #[inline]
    pub fn dominates(&self, a: Cont, b: Cont) -> bool {
        let (a, b) = (&self.nodes[a], &self.nodes[b]);
        b.position.wrapping_sub(a.position) < a.size
    }

    /// The positions in [`Cfg::order`] of all that `cont`, which is reachable, dominates.
    #[inline]
    pub fn subtree(&self, cont: Cont) -> std::ops::Range<usize> {
        let Node { position, size, .. } = self.nodes[cont];
        position as usize..(position + size) as usize
    }

    /// Whether a back edge goes to `cont`.
    #[inline]
    pub fn is_loop_header(&self, cont: Cont) -> bool {
        self.nodes[cont].is_loop_header
    }

    /// The parameters of handlers that may hold an exception which came out of a call. To raise one
    /// of them continues that exception's backtrace.
    pub fn caught(&self, function: &Function) -> IdMap<Var, bool> {
        let mut caught = IdMap::filled(function.vars.len(), false);
        for terminator in self.order().iter().map(|&cont| &function[cont].terminator) {
            let Some(unwind) = terminator.unwind() else { continue };
            let is_fresh = matches!(terminator, Terminator::Raise(exception, ..)
                if exception.as_var().is_none_or(|var| !caught[var]));
            caught[function[unwind.handler].params[0]] |= !is_fresh;
        }
        caught
    }

    /// The source and target of an edge that closes a loop with several entries. A function with
    /// such an edge is invalid, and its dominators are computed as if the edges that close loops
    /// were absent.
    pub fn irreducible_edge(&self) -> Option<(Cont, Cont)> {
        self.irreducible_edge
    }

    /// Puts the reachable continuations in reverse postorder.
    fn search(&mut self, function: &Function) {
        enum Step {
            Enter(Cont),
            Leave(Cont),
        }
        self.order.reserve_exact(function.conts.len());
        let mut steps = SmallVec::<[Step; 32]>::new();
        steps.push(Step::Enter(Cont::ENTRY));
        while let Some(step) = steps.pop() {
            match step {
                Step::Enter(cont) if self.nodes.get(cont).is_some_and(|node| node.size == 0) => {
                    self.nodes[cont].size = 1;
                    steps.push(Step::Leave(cont));
                    // The last edge is searched first, which puts its target last in the order.
                    let (first, depth) = (steps.len(), self.nodes[cont].loop_depth);
                    for_each_edge(&function[cont].terminator, |to| steps.push(Step::Enter(to)));
                    if depth > 0 && function[cont].terminator.pushed().is_none() {
                        steps[first..].sort_by_key(|step| {
                            matches!(*step, Step::Enter(to) if self.nodes.get(to).is_some_and(|node| {
                                node.loop_depth - u32::from(node.is_loop_header && to != cont) < depth
                            }))
                        });
                    }
                }
                Step::Enter(_) => {}
                Step::Leave(cont) => self.order.push(cont),
            }
        }
        self.order.reverse();
        for (position, &cont) in (0..).zip(&self.order) {
            self.nodes[cont].position = position;
        }
    }

    /// Finds the immediate dominators, and tells whether any edge does not go forward.
    fn build_tree(&mut self, function: &Function) -> bool {
        let mut retreats = false;
        let (nodes, mut tree) =
            (&mut self.nodes, DominatorTree::with_capacity(function.conts.len()));
        for &from in &self.order {
            nodes[from].idom.into_iter().for_each(|parent| tree.attach(from, parent));
            for_each_edge(&function[from].terminator, |to| {
                let Some(&target) = nodes.get(to) else { return };
                if target.position <= nodes[from].position {
                    nodes[to].is_loop_header = true;
                    retreats = true;
                    if !tree.dominates(to, from) {
                        self.irreducible_edge.get_or_insert((from, to));
                    }
                } else {
                    let idom = target.idom.map_or(from, |old| tree.common_ancestor(old, from));
                    nodes[to].idom = Some(idom);
                }
            });
        }
        retreats
    }

    /// Turns reverse postorder into a preorder of the tree, keeping the order of siblings.
    fn lay_out(&mut self) {
        // Backwards, a parent's size so far is the room that the later siblings take.
        for &cont in self.order.iter().rev() {
            let Node { idom: Some(parent), size, .. } = self.nodes[cont] else { continue };
            self.nodes[cont].position = self.nodes[parent].size - 1;
            self.nodes[parent].size += size;
        }
        for &cont in &self.order {
            let Node { idom: Some(parent), size, position: room_after, .. } = self.nodes[cont]
            else {
                continue;
            };
            let end = self.nodes[parent].position + self.nodes[parent].size;
            self.nodes[cont].position = end - room_after - size;
        }
        for (cont, node) in self.nodes.iter().filter(|(_, node)| node.size > 0) {
            self.order[node.position as usize] = cont;
        }
    }
}

fn for_each_edge(terminator: &Terminator, mut visit: impl FnMut(Cont)) {
    terminator.for_each_target(&mut visit);
    if let Some(handler) = terminator.pushed().or(terminator.unwind().map(|to| to.handler)) {
        visit(handler);
    }
}
