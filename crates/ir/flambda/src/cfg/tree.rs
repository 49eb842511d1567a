//! A dominator tree that grows at its leaves.
//!
//! Skew-binary jump pointers (Myers, "An Applicative Random-Access Stack") make each search for an
//! ancestor logarithmic, however deep the tree.

use midspan_base::{Id, IdMap};

use crate::Cont;

/// A tree of continuations under [`Cont::ENTRY`].
#[derive(Clone, Debug)]
pub struct DominatorTree {
    nodes: IdMap<Cont, Node>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    depth: u32,
    parent: Cont,
    /// An ancestor, spaced so that any other is a logarithmic number of steps away.
    skip: Cont,
}

const ROOT: Node = Node { depth: 0, parent: Cont::ENTRY, skip: Cont::ENTRY };

impl DominatorTree {
    /// The entry alone, with room for `conts` continuations.
    pub fn with_capacity(conts: usize) -> Self {
        Self { nodes: IdMap::filled(conts.max(1), ROOT) }
    }

    /// Hangs `cont` under `parent`, which is in the tree.
    #[inline]
    pub fn attach(&mut self, cont: Cont, parent: Cont) {
        self.nodes.grow(cont.index() + 1, ROOT);
        let near = self.nodes[parent];
        let far = self.nodes[near.skip];
        let equal_spans = near.depth - far.depth == far.depth - self.nodes[far.skip].depth;
        let skip = if equal_spans { far.skip } else { parent };
        self.nodes[cont] = Node { depth: near.depth + 1, parent, skip };
    }

    /// Whether `a` is `b` or an ancestor of it.
    #[inline]
    pub fn dominates(&self, a: Cont, b: Cont) -> bool {
        self.ancestor(b, self.nodes[a].depth) == a
    }

    /// The deepest continuation that dominates both.
    pub fn common_ancestor(&self, a: Cont, b: Cont) -> Cont {
        let (mut a, mut b) =
            (self.ancestor(a, self.nodes[b].depth), self.ancestor(b, self.nodes[a].depth));
        while a != b {
            let (ours, theirs) = (self.nodes[a], self.nodes[b]);
            (a, b) = if ours.skip == theirs.skip {
                (ours.parent, theirs.parent)
            } else {
                (ours.skip, theirs.skip)
            };
        }
        a
    }

    /// The ancestor of `cont` at `depth`, or itself if it is no deeper.
    #[inline]
    fn ancestor(&self, mut cont: Cont, depth: u32) -> Cont {
        while self.nodes[cont].depth > depth {
            let Node { skip, parent, .. } = self.nodes[cont];
            cont = if self.nodes[skip].depth >= depth { skip } else { parent };
        }
        cont
    }
}
