//! The flow analysis: which values can reach each variable of the whole program.
//!
//! It has two levels, as in Das, "Unification-Based Pointer Analysis with Directional Assignments"
//! (2000). Nodes that exchange values are unified into a *class*, much as a type is inferred. All
//! the blocks of a class share one node for each field, and all its functions share one for each
//! parameter and result. Values then flow between nodes only in the direction of the program, so a
//! variable has only the closures that can reach it, and not all those of its class.
//!
//! Unification is nearly linear. A node remembers at most [`MAX_TARGETS`] functions, so each edge is
//! followed a bounded number of times.

mod constraints;
mod graph;

use midspan_base::{Arena, Id, IdMap, define_id};
use midspan_flambda::{Code, Group, Program, Simple, Static, Symbol};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use constraints::Constraints;
use graph::Graph;
pub(crate) use graph::{Field, Node, Traits};

/// The most functions that are told apart at one node.
pub(crate) const MAX_TARGETS: usize = 6;

/// How many classes, fields and captures are searched for an object that may be watched.
const MAX_SEARCHED: usize = 96;

define_id! {
    struct List;
}

pub(crate) struct Flow {
    graph: Graph,
    /// The node of each variable that has one. Those of a function start at its `first_vars`.
    vars: Vec<Option<Node>>,
    first_vars: IdMap<Code, usize>,
    first_results: IdMap<Code, usize>,
    first_slots: IdMap<Group, usize>,
    read_slots: IdMap<Node, bool>,
    closures: IdMap<Code, Option<Node>>,
    symbols: IdMap<Symbol, Option<Node>>,
    /// The arrays that may hold floats unboxed, each with the node of its elements.
    either: Vec<(Node, Node)>,
    /// The functions that reach each node. A list of more than [`MAX_TARGETS`] is incomplete.
    targets: IdMap<Node, List>,
    /// Nodes that the same functions reach share one list.
    lists: Arena<List, SmallVec<[Code; MAX_TARGETS + 1]>>,
}

/// The edges that leave each node.
struct Successors {
    ends: Vec<u32>,
    nodes: Vec<Node>,
}

impl Successors {
    fn new(nodes: usize, edges: &[(Node, Node)]) -> Self {
        let mut ends = vec![0u32; nodes + 2];
        edges.iter().for_each(|(from, _)| ends[from.index() + 2] += 1);
        (2..ends.len()).for_each(|at| ends[at] += ends[at - 1]);
        let mut nodes = vec![Node::new(0); edges.len()];
        for &(from, to) in edges {
            nodes[ends[from.index() + 1] as usize] = to;
            ends[from.index() + 1] += 1;
        }
        Self { ends, nodes }
    }

    fn of(&self, node: Node) -> &[Node] {
        &self.nodes[self.ends[node.index()] as usize..self.ends[node.index() + 1] as usize]
    }
}

impl Flow {
    /// Analyses `program`. The `filled` cells are never loaded before they are stored.
    pub(crate) fn new(program: &Program, filled: &FxHashSet<Symbol>) -> Self {
        let mut this = Self::with_nodes(program);
        let units: FxHashSet<Code> = program.units.iter().map(|unit| unit.init).collect();
        for (code, function) in program.functions.iter() {
            Constraints { program, flow: &mut this, code, function, unfilled: Vec::new() }
                .add_function(units.contains(&code));
        }
        for (symbol, data) in program.statics.iter() {
            if let (Static::Cell, Some(cell)) = (data, this.symbols[symbol])
                && !filled.contains(&symbol)
            {
                this.graph.source(cell, Traits::INT);
            }
        }
        // An element of a float array is loaded as a new box.
        for (array, elements) in std::mem::take(&mut this.either) {
            if this.graph.traits(array).contains(Traits::BUFFER) {
                this.graph.source(elements, Traits::OTHER);
            }
        }
        this.graph.spread_openness();
        this.propagate();
        this
    }

    fn with_nodes(program: &Program) -> Self {
        let (mut graph, mut vars) = (Graph::default(), 0);
        let mut nodes = |count: usize| {
            (0..count).for_each(|_| _ = graph.node());
            graph.len() - count
        };
        let functions = || program.functions.iter().map(|(_, function)| function);
        let first_slots = program.groups.iter().map(|(_, it)| nodes(it.slots.len())).collect();
        let read_slots = IdMap::filled(nodes(0), false);
        let first_results =
            functions().map(|it| nodes(program[it.signature].results().len())).collect();
        let first_vars = functions().map(|it| {
            vars += it.vars.len();
            vars - it.vars.len()
        });
        let mut first_vars: IdMap<Code, usize> = first_vars.collect();
        first_vars.grow(program.functions.len() + 1, vars);
        Self {
            graph,
            vars: vec![None; vars],
            first_vars,
            first_results,
            first_slots,
            read_slots,
            closures: IdMap::filled(program.functions.len(), None),
            symbols: IdMap::filled(program.statics.len(), None),
            either: Vec::new(),
            targets: IdMap::default(),
            lists: Arena::new(),
        }
    }

    fn result(&self, code: Code, index: usize) -> Node {
        Node::new(self.first_results[code] + index)
    }

    fn slot(&self, group: Group, slot: u32) -> Node {
        Node::new(self.first_slots[group] + slot as usize)
    }

    /// Carries sorts and functions along the edges.
    fn propagate(&mut self) {
        let successors = Successors::new(self.graph.len(), &std::mem::take(&mut self.graph.edges));
        let (sorts, mut pending) = (&mut self.graph.sources, Vec::new());
        for start in (0..successors.ends.len() - 2).map(Node::new) {
            pending.extend((!sorts[start].is_empty()).then_some(start));
            while let Some(from) = pending.pop() {
                let flowing = sorts[from];
                for &to in successors.of(from) {
                    if !sorts[to].contains(flowing) {
                        sorts[to] |= flowing;
                        pending.push(to);
                    }
                }
            }
        }
        self.targets = IdMap::filled(self.graph.len(), self.lists.alloc(SmallVec::new()));
        // For each list, the latest that was made by adding a function to it.
        let mut longer = IdMap::filled(1, List::new(0));
        for (code, &start) in self.closures.iter() {
            pending.extend(start);
            while let Some(node) = pending.pop() {
                let list = self.targets[node];
                if self.lists[list].len() > MAX_TARGETS || self.lists[list].last() == Some(&code) {
                    continue;
                }
                if self.lists[longer[list]].last() != Some(&code) {
                    let new = self.lists[list].iter().copied().chain([code]).collect();
                    longer[list] = self.lists.alloc(new);
                    longer.grow(self.lists.len(), List::new(0));
                }
                self.targets[node] = longer[list];
                pending.extend(successors.of(node));
            }
        }
    }

    /// The node of an operand of `code`. An int has none, and nor has a variable that is newer than
    /// the analysis.
    pub(crate) fn node(&self, program: &Program, code: Code, operand: Simple) -> Option<Node> {
        match operand {
            Simple::Var(var) => {
                let own = self.first_vars[code]..self.first_vars[Code::new(code.index() + 1)];
                *self.vars[own].get(var.index())?
            }
            Simple::Symbol(symbol) => match program[symbol] {
                Static::Closure(code) => self.closures[code],
                _ => self.symbols[symbol],
            },
            Simple::Literal(_) => None,
        }
    }

    /// The node where the closures of `code` start, if any is used as a value.
    pub(crate) fn closure(&self, code: Code) -> Option<Node> {
        self.closures[code]
    }

    pub(crate) fn static_block(&self, symbol: Symbol) -> Option<Node> {
        self.symbols[symbol]
    }

    /// The sorts of value that can reach `node`.
    pub(crate) fn sorts(&self, node: Node) -> Traits {
        self.graph.sources[node]
    }

    /// The functions whose closures can reach `node`, unless they are too many.
    pub(crate) fn targets(&self, node: Node) -> Option<&[Code]> {
        let targets = &self.lists[self.targets[node]][..];
        (targets.len() <= MAX_TARGETS).then_some(targets)
    }

    pub(crate) fn class(&self, node: Node) -> Node {
        self.graph.class(node)
    }

    /// The classes that have fields, and that code outside the program cannot see.
    pub(crate) fn closed_classes(&self) -> impl Iterator<Item = Node> {
        let classes = (0..self.graph.len()).map(Node::new).filter(|&it| self.graph.is_root(it));
        classes.filter(|&it| !self.traits(it).contains(Traits::OPEN) && !self.fields(it).is_empty())
    }

    pub(crate) fn traits(&self, class: Node) -> Traits {
        self.graph.traits(class)
    }

    /// The functions whose closures are in `class`.
    pub(crate) fn members(&self, class: Node) -> &[Code] {
        self.graph.structure(class).map_or(&[], |structure| &structure.members)
    }

    pub(crate) fn fields(&self, class: Node) -> &[Field] {
        self.graph.structure(class).map_or(&[], |structure| &structure.fields)
    }

    /// Whether the values of `node` may be or hold an object that code outside the program has seen.
    /// That code could tell, by a weak reference or a finaliser, if the object died early.
    pub(crate) fn may_be_watched(&self, program: &Program, node: Node) -> bool {
        let (mut pending, mut seen, mut searched) = (vec![node], Vec::new(), 0);
        while let Some(node) = pending.pop() {
            let (class, sorts) = (self.class(node), self.sorts(node) - Traits::INT - Traits::OTHER);
            if sorts.is_empty() || seen.contains(&class) {
                continue;
            }
            seen.push(class);
            let is_hidden = Traits::OPEN | Traits::BUFFER | Traits::PARTIAL;
            let (fields, members) = (self.fields(class), self.members(class));
            let groups = members.iter().take(MAX_SEARCHED).filter_map(|&code| program[code].group);
            let captures: usize = groups.clone().map(|group| program[group].slots.len()).sum();
            searched += 1 + fields.len() + members.len() + captures;
            if self.traits(class).intersects(is_hidden) || searched > MAX_SEARCHED {
                return true;
            }
            pending.extend(self.graph.structure(class).and_then(|structure| structure.elements));
            pending.extend(fields.iter().filter_map(|field| field.node));
            for group in groups {
                pending
                    .extend((0..).zip(&program[group].slots).map(|(at, _)| self.slot(group, at)));
            }
        }
        false
    }

    pub(crate) fn is_slot_read(&self, group: Group, slot: u32) -> bool {
        self.read_slots[self.slot(group, slot)]
    }
}
