//! The control-flow graph of a function: an order to visit it in, its dominators and its loops.
//!
//! In a reducible graph, back edges do not alter dominance, so one pass in reverse postorder finds
//! each immediate dominator as the nearest common ancestor of the predecessors (Cooper, Harvey and
//! Kennedy, "A Simple, Fast Dominance Algorithm"). Skew-binary jump pointers (Myers, "An
//! Applicative Random-Access Stack") make each such search logarithmic, however deep the tree.

use midspan_base::IdMap;
use smallvec::SmallVec;

use crate::{Cont, Function, Terminator};

/// What the edges of a function imply. An edge is a target, the push of a handler, or an unwind.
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
    depth: u32,
    idom: Option<Cont>,
    /// An ancestor, spaced so that any other is a logarithmic number of steps away.
    skip: Cont,
    is_loop_header: bool,
}

impl Node {
    const UNREACHED: Self = Self {
        position: u32::MAX,
        size: 0,
        depth: 0,
        idom: None,
        skip: Cont::ENTRY,
        is_loop_header: false,
    };
}

impl Cfg {
    /// Analyses `function`. An edge to a continuation that does not exist is left out.
    pub fn new(function: &Function) -> Self {
        let nodes = IdMap::filled(function.conts.len(), Node::UNREACHED);
        let mut cfg = Self { order: Vec::new(), nodes, irreducible_edge: None };
        cfg.search(function);
        let mut retreating = cfg.build_tree(function).into_iter();
        cfg.lay_out();
        cfg.irreducible_edge = retreating.find(|&(from, to)| !cfg.dominates(to, from));
        cfg
    }

    /// The reachable continuations, in a preorder of the dominator tree.
    ///
    /// Every edge but a back edge goes forward, and what a continuation dominates follows it
    /// directly. Where the edges leave a choice, a then-branch comes before its else-branch, and
    /// the body of a push before its handler.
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

    /// Whether a back edge goes to `cont`.
    #[inline]
    pub fn is_loop_header(&self, cont: Cont) -> bool {
        self.nodes[cont].is_loop_header
    }

    /// The source and target of an edge that closes a loop with several entries. If there is one,
    /// the function is invalid, and the dominators are those of the graph without its loops' edges.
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
                    for_each_edge(&function[cont].terminator, |to| steps.push(Step::Enter(to)));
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

    /// Finds the immediate dominators, and gives the edges that do not go forward.
    fn build_tree(&mut self, function: &Function) -> Vec<(Cont, Cont)> {
        let mut retreating = Vec::new();
        let nodes = &mut self.nodes;
        for &from in &self.order {
            attach(nodes, from);
            for_each_edge(&function[from].terminator, |to| {
                let Some(&target) = nodes.get(to) else { return };
                if target.position <= nodes[from].position {
                    nodes[to].is_loop_header = true;
                    retreating.push((from, to));
                } else {
                    let idom = target.idom.map_or(from, |old| common_ancestor(nodes, old, from));
                    nodes[to].idom = Some(idom);
                }
            });
        }
        retreating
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

/// Hangs `cont`, whose immediate dominator is now final, in the tree.
fn attach(nodes: &mut IdMap<Cont, Node>, cont: Cont) {
    let Some(parent) = nodes[cont].idom else { return };
    let near = nodes[parent];
    let far = nodes[near.skip];
    let equal_spans = near.depth - far.depth == far.depth - nodes[far.skip].depth;
    nodes[cont].skip = if equal_spans { far.skip } else { parent };
    nodes[cont].depth = near.depth + 1;
}

fn common_ancestor(nodes: &IdMap<Cont, Node>, mut a: Cont, mut b: Cont) -> Cont {
    let parent = |cont: Cont| nodes[cont].idom.unwrap_or(Cont::ENTRY);
    if nodes[a].depth < nodes[b].depth {
        (a, b) = (b, a);
    }
    let depth = nodes[b].depth;
    while nodes[a].depth > depth {
        let skip = nodes[a].skip;
        a = if nodes[skip].depth >= depth { skip } else { parent(a) };
    }
    while a != b {
        let skips = (nodes[a].skip, nodes[b].skip);
        (a, b) = if skips.0 == skips.1 { (parent(a), parent(b)) } else { skips };
    }
    a
}
