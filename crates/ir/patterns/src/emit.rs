//! Turns a decision tree into Lambda.
//!
//! The result is one `catch`. Each arm is a handler, and so is each node with several parents, so
//! that no code is duplicated. An exit to an arm with a guard also passes the node to continue from
//! if the guard fails. A handler reloads the parts of the value that it needs, and the optimiser
//! merges those loads.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use midspan_base::{Id, IdMap, Layout, Tag, descend};
use midspan_lambda::{Builder, Case, Expr, Handler, Label, Pattern, Var};
use rustc_hash::FxHashMap;

use crate::Arm;
use crate::tree::{Node, NodeId, Part, Sort, Tree};

struct Emitter<'t, 'a> {
    b: &'t Builder,
    tree: &'t Tree<'a>,
    variables: &'t [BTreeSet<Var>],
    /// The nodes that are handlers.
    labels: BTreeMap<NodeId, Label>,
    /// The arms that are reached, with the nodes that follow their guards.
    arms: BTreeMap<usize, (Label, BTreeSet<NodeId>)>,
    /// The parts that are in variables, at the place that is being written.
    loaded: FxHashMap<Part, Var>,
    otherwise: Expr,
}

/// The code, and the arms that it never reaches.
pub(crate) fn lambda(
    b: &Builder,
    tree: &Tree<'_>,
    (arms, variables): (&[Arm], &[BTreeSet<Var>]),
    scrutinee: Expr,
    otherwise: Expr,
) -> (Expr, Vec<usize>) {
    let (mut entries, mut labels) = (IdMap::filled(tree.nodes.len(), 0), BTreeMap::new());
    for (_, node) in tree.nodes.iter() {
        for next in BTreeSet::from_iter(node.next()) {
            entries[next] += 1;
            if entries[next] > 1 || matches!(node, Node::Take { .. }) {
                labels.entry(next).or_insert_with(|| b.label());
            }
        }
    }
    let whole = b.temporary(Layout::VALUE);
    let loaded = FxHashMap::from_iter([(Part::WHOLE, whole)]);
    let mut emitter = Emitter {
        b,
        tree,
        variables,
        labels: labels.clone(),
        arms: BTreeMap::new(),
        loaded,
        otherwise,
    };
    let start = emitter.node(tree.root());
    let mut handlers: Vec<_> =
        labels.iter().map(|(&node, &label)| Handler::new(label, [], emitter.node(node))).collect();
    for (&index, (label, followers)) in &emitter.arms {
        let (Arm { guard, body, .. }, params) = (&arms[index], variables[index].iter().copied());
        handlers.push(match *guard {
            None => Handler::new(*label, params, *body),
            Some(guard) => {
                let follower = b.temporary(Layout::INT);
                let case = |node: &NodeId| {
                    Case::new([Pattern::Ints(key(*node)..=key(*node))], b.exit(labels[node], []))
                };
                let go_on = b.switch(b.get(follower), followers.iter().map(case), None);
                Handler::new(*label, params.chain([follower]), b.if_else(guard, *body, go_on))
            }
        });
    }
    let unreachable = (0..arms.len()).filter(|index| !emitter.arms.contains_key(index)).collect();
    let body = if handlers.is_empty() { start } else { b.catch_rec(start, handlers) };
    (b.let_in(whole, scrutinee, body), unreachable)
}

fn key(node: NodeId) -> i64 {
    node.index() as i64
}

impl Emitter<'_, '_> {
    fn load(&self, part: Part) -> Expr {
        self.loaded.get(&part).map(|&var| self.b.get(var)).unwrap_or_else(|| {
            let (of, _, index) = self.tree.parts[part.index()];
            self.b.field(descend(|| self.load(of)), index)
        })
    }

    fn go_to(&mut self, node: NodeId) -> Expr {
        match self.labels.get(&node) {
            Some(&label) => self.b.exit(label, []),
            None => descend(|| self.node(node)),
        }
    }

    fn node(&mut self, node: NodeId) -> Expr {
        let (b, tree) = (self.b, self.tree);
        match &tree.nodes[node] {
            Node::Fail => self.otherwise,
            Node::Take { arm, bindings, refused } => {
                let parts: FxHashMap<_, _> = bindings.iter().copied().collect();
                let args: Vec<_> =
                    self.variables[*arm].iter().map(|var| self.load(parts[var])).collect();
                let (label, followers) =
                    self.arms.entry(*arm).or_insert_with(|| (b.label(), BTreeSet::new()));
                followers.extend(*refused);
                b.exit(*label, args.into_iter().chain(refused.map(|node| b.int(key(node)))))
            }
            Node::Test { part, sort, cases } if *part == Part::WHOLE => {
                self.test(*part, sort, cases)
            }
            Node::Test { part, sort, cases } => {
                let (var, value) = (b.temporary(Layout::VALUE), self.load(*part));
                self.loaded.insert(*part, var);
                let test = self.test(*part, sort, cases);
                self.loaded.remove(part);
                b.let_in(var, value, test)
            }
        }
    }

    fn test(
        &mut self,
        part: Part,
        sort: &Sort<'_>,
        cases: &[(RangeInclusive<i64>, NodeId)],
    ) -> Expr {
        // The last case takes the strings that are not listed, and needs no test for any sort.
        let default = cases[cases.len() - 1].1;
        let mut targets = BTreeMap::<NodeId, Vec<Pattern>>::new();
        for (keys, next) in cases.iter().filter(|case| case.1 != default) {
            let patterns = targets.entry(*next).or_default();
            match sort {
                Sort::Int => patterns.push(Pattern::Ints(keys.clone())),
                Sort::Bytes(strings) => patterns
                    .extend(keys.clone().map(|key| Pattern::Bytes(strings[key as usize].into()))),
                Sort::Variant(variants) => {
                    patterns.extend(keys.clone().map(|key| match variants.0[key as usize] {
                        (_, 0) => Pattern::Ints(key..=key),
                        _ => Pattern::Tags(Tag(key as u16)..=Tag(key as u16)),
                    }))
                }
            }
        }
        let cases: Vec<_> = targets
            .into_iter()
            .map(|(next, patterns)| Case::new(patterns, self.go_to(next)))
            .collect();
        let default = self.go_to(default);
        if cases.is_empty() {
            default
        } else {
            self.b.switch(self.load(part), cases, Some(default))
        }
    }
}
