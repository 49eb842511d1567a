//! The slots of an ordered map's entries, as an AVL tree. It never sees a key.

use crate::collections::NONE;

const LEFT: usize = 0;

const RIGHT: usize = 1;

#[derive(Clone, Copy)]
struct Node {
    parent: usize,
    children: [usize; 2],
    height: usize,
}

/// `nodes` runs parallel to the entries.
#[derive(Clone)]
struct Tree {
    nodes: Vec<Node>,
    root: usize,
}

/// A missing child, or the missing root.
#[derive(Clone, Copy)]
struct Gap {
    parent: usize,
    side: usize,
}

impl Tree {
    fn new() -> Tree {
        Tree { nodes: Vec::new(), root: NONE }
    }

    fn child(&self, node: usize, side: usize) -> usize {
        self.nodes[node].children[side]
    }

    /// The node furthest to one side, from `node` down.
    fn extreme(&self, mut node: usize, side: usize) -> usize {
        while node != NONE && self.child(node, side) != NONE {
            node = self.child(node, side);
        }
        node
    }

    /// The next node in order, towards one side.
    fn neighbour(&self, mut node: usize, side: usize) -> usize {
        if self.child(node, side) != NONE {
            return self.extreme(self.child(node, side), 1 - side);
        }
        loop {
            let parent = self.nodes[node].parent;
            if parent == NONE || self.child(parent, side) != node {
                return parent;
            }
            node = parent;
        }
    }

    /// Makes a place for the entry that is about to be pushed.
    fn add(&mut self, gap: Gap) {
        let node = self.nodes.len();
        self.nodes.push(Node { parent: NONE, children: [NONE, NONE], height: 1 });
        self.attach(gap.parent, gap.side, node);
        self.rebalance(gap.parent);
    }

    /// Takes an entry out. Up to two others change their slots.
    fn remove<E>(&mut self, mut node: usize, entries: &mut Vec<E>) -> E {
        if self.child(node, LEFT) != NONE && self.child(node, RIGHT) != NONE {
            let next = self.neighbour(node, RIGHT);
            entries.swap(node, next);
            node = next;
        }
        let Node { parent, children, .. } = self.nodes[node];
        self.substitute(
            node,
            if children[LEFT] != NONE { children[LEFT] } else { children[RIGHT] },
        );
        self.rebalance(parent);
        let last = self.nodes.len() - 1;
        if node != last {
            let moved = self.nodes[last];
            self.nodes[node] = moved;
            self.substitute(last, node);
            self.attach(node, LEFT, moved.children[LEFT]);
            self.attach(node, RIGHT, moved.children[RIGHT]);
        }
        self.nodes.truncate(last);
        entries.swap_remove(node)
    }

    fn attach(&mut self, parent: usize, side: usize, child: usize) {
        if parent == NONE {
            self.root = child;
        } else {
            self.nodes[parent].children[side] = child;
        }
        if child != NONE {
            self.nodes[child].parent = parent;
        }
    }

    /// Hangs `new` where `old` hangs.
    fn substitute(&mut self, old: usize, new: usize) {
        let parent = self.nodes[old].parent;
        let side = if parent != NONE && self.child(parent, RIGHT) == old { RIGHT } else { LEFT };
        self.attach(parent, side, new);
    }

    fn height(&self, node: usize, side: usize) -> usize {
        let child = self.child(node, side);
        if child == NONE {
            0
        } else {
            self.nodes[child].height
        }
    }

    fn measure(&mut self, node: usize) {
        let height = 1 + self.height(node, LEFT).max(self.height(node, RIGHT));
        self.nodes[node].height = height;
    }

    /// Lifts the child on `side` above `node`, and returns it.
    fn rotate(&mut self, node: usize, side: usize) -> usize {
        let lifted = self.child(node, side);
        let inner = self.child(lifted, 1 - side);
        self.substitute(node, lifted);
        self.attach(node, side, inner);
        self.attach(lifted, 1 - side, node);
        self.measure(node);
        self.measure(lifted);
        lifted
    }

    fn rebalance(&mut self, mut node: usize) {
        while node != NONE {
            let before = self.nodes[node].height;
            let (left, right) = (self.height(node, LEFT), self.height(node, RIGHT));
            if left > right + 1 || right > left + 1 {
                let side = if left > right { LEFT } else { RIGHT };
                let child = self.child(node, side);
                if self.height(child, 1 - side) > self.height(child, side) {
                    self.rotate(child, 1 - side);
                }
                node = self.rotate(node, side);
            } else {
                self.measure(node);
            }
            if self.nodes[node].height == before {
                return;
            }
            node = self.nodes[node].parent;
        }
    }
}
