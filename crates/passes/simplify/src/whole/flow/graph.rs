//! The nodes of the flow analysis, the classes that they are unified into, and the edges between
//! them.

use bitflags::bitflags;
use midspan_base::{Arena, Id, IdMap, define_id};
use midspan_flambda::Code;
use smallvec::SmallVec;

define_id! {
    /// Something that holds values: a variable, a result, a slot, or a field of a class.
    pub(crate) struct Node;
    struct StructureId;
}

/// A class with a field past this one is treated as a class of arrays.
const MAX_FIELDS: usize = 1024;

bitflags! {
    /// What sorts of value a class has, and what is done with them.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        const INT = 1;
        const BLOCK = 1 << 1;
        const CLOSURE = 1 << 2;
        /// Partial applications.
        const PARTIAL = 1 << 3;
        /// Boxes and constant strings.
        const OTHER = 1 << 4;
        /// Float arrays, and the byte strings that the program makes.
        const BUFFER = 1 << 5;
        /// Values that were made outside the program.
        const UNKNOWN = 1 << 6;
        /// Code outside the program may see its values, or may have made them.
        const OPEN = 1 << 7;
        /// It is the callee of an `apply`, which hands anything but a function to the host.
        const APPLIED = 1 << 8;
        /// It is the result of a call that has arguments left over, so the runtime calls it.
        const OVER_APPLIED = 1 << 9;
        /// Its identity, shape or tag is looked at.
        const TESTED = 1 << 10;
        /// The number of its fields matters.
        const MEASURED = 1 << 11;
        /// It has mutable blocks.
        const MUTABLE = 1 << 12;
        /// It has a function that is not curried, or a call with no argument. Values then pass as
        /// the curried view has it only while every call and function has the same arity.
        const UNCURRIED = 1 << 13;
        /// Its calls and functions do not all have the same arity.
        const MIXED_ARITY = 1 << 14;

        const DATA = Self::INT.bits() | Self::BLOCK.bits() | Self::OTHER.bits() | Self::BUFFER.bits();
    }
}

/// One field of all the blocks of a class.
#[derive(Clone, Copy, Default)]
pub(crate) struct Field {
    pub(crate) node: Option<Node>,
    /// Some block of the class has it.
    pub(crate) is_made: bool,
    pub(crate) is_read: bool,
    pub(crate) is_written: bool,
}

/// The nodes for what is inside the values of a class.
#[derive(Default)]
pub(crate) struct Structure {
    pub(crate) fields: SmallVec<[Field; 2]>,
    /// Stands for every field, once one has been reached by a computed index.
    pub(super) elements: Option<Node>,
    /// The words of a function's first parameter. Functions are curried, so the rest are those of
    /// the result's class.
    params: SmallVec<[Node; 2]>,
    results: SmallVec<[Node; 2]>,
    /// The arity of one of its calls or functions.
    arity: Option<usize>,
    /// The functions whose closures it has.
    pub(crate) members: Vec<Code>,
}

#[derive(Clone, Copy)]
struct Entry {
    parent: Node,
    /// These three describe the class, and count only at its root.
    rank: u8,
    traits: Traits,
    structure: Option<StructureId>,
}

/// Which nodes a call has.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Param,
    Result,
}

#[derive(Default)]
pub(super) struct Graph {
    entries: Vec<Entry>,
    structures: Arena<StructureId, Structure>,
    /// The structures that have been absorbed by others, and can be used again.
    spare: Vec<StructureId>,
    /// The sorts of value that start at each node.
    pub(super) sources: IdMap<Node, Traits>,
    pub(super) edges: Vec<(Node, Node)>,
    unmerged: Vec<(Node, Node)>,
}

impl Graph {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn node(&mut self) -> Node {
        let (parent, traits) = (Node::new(self.entries.len()), Traits::empty());
        self.entries.push(Entry { parent, rank: 0, traits, structure: None });
        self.sources.grow(self.entries.len(), traits);
        parent
    }

    /// The node that stands for the class of `node`. Union by rank keeps the way there short.
    pub(super) fn class(&self, mut node: Node) -> Node {
        while self.entries[node.index()].parent != node {
            node = self.entries[node.index()].parent;
        }
        node
    }

    pub(super) fn is_root(&self, node: Node) -> bool {
        self.entries[node.index()].parent == node
    }

    pub(super) fn traits(&self, node: Node) -> Traits {
        self.entries[self.class(node).index()].traits
    }

    pub(super) fn mark(&mut self, node: Node, traits: Traits) {
        let class = self.class(node);
        self.entries[class.index()].traits |= traits;
    }

    /// Notes that values of these `sorts` start at `node`.
    pub(super) fn source(&mut self, node: Node, sorts: Traits) {
        self.sources[node] |= sorts;
        self.mark(node, sorts);
    }

    pub(super) fn structure(&self, node: Node) -> Option<&Structure> {
        Some(&self.structures[self.entries[self.class(node).index()].structure?])
    }

    pub(super) fn structure_mut(&mut self, node: Node) -> &mut Structure {
        let class = self.class(node);
        let structure = &mut self.entries[class.index()].structure;
        let new =
            || self.spare.pop().unwrap_or_else(|| self.structures.alloc(Structure::default()));
        let id = *structure.get_or_insert_with(new);
        &mut self.structures[id]
    }

    /// Field `index` of the blocks in `node`, after `note` has said how it is used.
    pub(super) fn field(&mut self, node: Node, index: usize, note: fn(&mut Field)) -> Node {
        let fresh = Node::new(self.len());
        let structure = self.structure_mut(node);
        if index >= MAX_FIELDS || structure.elements.is_some() {
            return self.elements(node);
        }
        let len = structure.fields.len().max(index + 1);
        structure.fields.resize(len, Field::default());
        note(&mut structure.fields[index]);
        let field = *structure.fields[index].node.get_or_insert(fresh);
        if field == fresh { self.node() } else { field }
    }

    /// All the fields of the blocks in `node`, as one.
    pub(super) fn elements(&mut self, node: Node) -> Node {
        if let Some(elements) = self.structure_mut(node).elements {
            return elements;
        }
        let elements = self.node();
        self.mark(node, Traits::MEASURED | Traits::MUTABLE);
        self.absorb(node, Structure { elements: Some(elements), ..Structure::default() });
        self.settle();
        elements
    }

    /// Word `index` of the first parameter or of the result of the functions in `node`.
    pub(super) fn word(&mut self, node: Node, side: Side, index: usize) -> Node {
        loop {
            let fresh = Node::new(self.len());
            let words = match side {
                Side::Param => &mut self.structure_mut(node).params,
                Side::Result => &mut self.structure_mut(node).results,
            };
            if let Some(&word) = words.get(index) {
                return word;
            }
            words.push(fresh);
            self.node();
        }
    }

    /// Notes a call or a function of this `arity` in the class of `node`.
    pub(super) fn note_arity(&mut self, node: Node, arity: usize) {
        if *self.structure_mut(node).arity.get_or_insert(arity) != arity {
            self.mark(node, Traits::MIXED_ARITY);
        }
    }

    /// Notes that the values of `from` reach `to`.
    pub(super) fn flow(&mut self, from: Node, to: Node) {
        if from != to {
            self.edges.push((from, to));
            self.unmerged.push((from, to));
            self.settle();
        }
    }

    fn settle(&mut self) {
        while let Some((a, b)) = self.unmerged.pop() {
            let (mut a, mut b) = (self.class(a), self.class(b));
            if a == b {
                continue;
            }
            if self.entries[a.index()].rank < self.entries[b.index()].rank {
                (a, b) = (b, a);
            }
            self.entries[b.index()].parent = a;
            let Entry { rank, traits, structure, .. } = self.entries[b.index()];
            let root = &mut self.entries[a.index()];
            (root.rank, root.traits) = (root.rank.max(rank + 1), root.traits | traits);
            match (root.structure, structure) {
                (_, None) => {}
                (None, _) => root.structure = structure,
                (Some(_), Some(other)) => {
                    self.spare.push(other);
                    let other = std::mem::take(&mut self.structures[other]);
                    self.absorb(a, other);
                }
            }
        }
    }

    /// Adds `other` to the structure of the class of `node`. Nodes for the same part become one.
    fn absorb(&mut self, node: Node, mut other: Structure) {
        let mut ours = std::mem::take(self.structure_mut(node));
        let mut equate = |a: Node, b: Node| {
            self.edges.extend([(a, b), (b, a)]);
            self.unmerged.push((a, b));
        };
        if ours.members.len() < other.members.len() {
            std::mem::swap(&mut ours.members, &mut other.members);
        }
        ours.members.append(&mut other.members);
        for (ours, theirs) in [(&mut ours.params, other.params), (&mut ours.results, other.results)]
        {
            ours.iter().zip(&theirs).for_each(|(&a, &b)| equate(a, b));
            ours.extend(theirs.into_iter().skip(ours.len()));
        }
        ours.elements.zip(other.elements).into_iter().for_each(|(a, b)| equate(a, b));
        ours.elements = ours.elements.or(other.elements);
        if ours.fields.len() < other.fields.len() {
            std::mem::swap(&mut ours.fields, &mut other.fields);
        }
        for (field, theirs) in ours.fields.iter_mut().zip(other.fields) {
            field.node.zip(theirs.node).into_iter().for_each(|(a, b)| equate(a, b));
            field.node = field.node.or(theirs.node);
            field.is_made |= theirs.is_made;
            field.is_read |= theirs.is_read;
            field.is_written |= theirs.is_written;
        }
        if let Some(elements) = ours.elements {
            ours.fields.drain(..).filter_map(|it| it.node).for_each(|it| equate(it, elements));
        }
        *self.structure_mut(node) = ours;
        other.arity.into_iter().for_each(|arity| self.note_arity(node, arity));
    }

    /// Code outside the program can read, write and call all that is inside an open class, so
    /// those parts are open too.
    pub(super) fn spread_openness(&mut self) {
        let is_open = |traits: Traits| {
            traits.intersects(Traits::OPEN | Traits::UNKNOWN)
                || traits.contains(Traits::APPLIED) && traits.intersects(Traits::DATA)
                || traits.contains(Traits::UNCURRIED)
                    && traits
                        .intersects(Traits::MIXED_ARITY | Traits::OVER_APPLIED | Traits::PARTIAL)
        };
        let roots = self.entries.iter().enumerate().filter(|(at, it)| it.parent.index() == *at);
        let mut open: Vec<_> =
            roots.filter(|(_, it)| is_open(it.traits)).map(|(_, it)| it.parent).collect();
        open.iter().for_each(|&class| self.mark(class, Traits::OPEN));
        while let Some(class) = open.pop() {
            let Some(Structure { fields, elements, params, results, .. }) = self.structure(class)
            else {
                continue;
            };
            let fields = fields.iter().filter_map(|field| field.node).chain(*elements);
            let parts: SmallVec<[Node; 8]> =
                fields.chain(params.iter().chain(results).copied()).collect();
            for part in parts {
                open.extend((!self.traits(part).contains(Traits::OPEN)).then_some(part));
                self.source(part, Traits::UNKNOWN);
                self.mark(part, Traits::OPEN);
            }
        }
    }
}
