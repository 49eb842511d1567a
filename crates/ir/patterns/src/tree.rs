//! Builds the decision tree from a matrix of patterns.
//!
//! A row holds the tests that remain for one alternative of one arm. The next node makes the first
//! test of the first row, and each outcome of that test continues with the rows that can still
//! match.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;

use indexmap::IndexSet;
use midspan_base::{Arena, Id, IntType, define_id, descend};
use midspan_lambda::Var;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::pattern::{Arm, Pattern, Test, Variants};

/// A tree can be exponentially large, so building it is limited to this many steps, plus a
/// thousandth as many for each arm.
const MAX_STEPS: usize = 1_000_000;
const MAX_INT: i64 = (1 << (IntType::Int.bits() - 1)) - 1;

define_id! {
    pub(crate) struct NodeId;
    /// The value that is matched, or a field of a part of it.
    pub(crate) struct Part;
}

impl Part {
    pub(crate) const WHOLE: Self = Self(0);
}

pub(crate) enum Node<'a> {
    Fail,
    /// The arm takes the value, unless it has a guard which sends it on.
    Take {
        arm: usize,
        bindings: Vec<(Var, Part)>,
        refused: Option<NodeId>,
    },
    /// The cases are ranges of keys. Between them they hold every key of the sort.
    Test {
        part: Part,
        sort: Sort<'a>,
        cases: Vec<(RangeInclusive<i64>, NodeId)>,
    },
}

/// The sort of test. Each outcome of a test is identified by a number, called its key.
pub(crate) enum Sort<'a> {
    /// The index of a variant.
    Variant(&'a Variants),
    Int,
    /// The index of a string among these, or their count for any other.
    Bytes(IndexSet<&'a [u8], FxBuildHasher>),
}

pub(crate) struct Tree<'a> {
    /// A node comes after those that it leads to, so the root is last.
    pub(crate) nodes: Arena<NodeId, Node<'a>>,
    /// For each part but the whole: what it is a field of, in which variant, and which field.
    pub(crate) parts: IndexSet<(Part, u16, u32), FxBuildHasher>,
    known: FxHashMap<Vec<Row<'a>>, NodeId>,
    takes: FxHashMap<(Row<'a>, Option<NodeId>), NodeId>,
    arms: &'a [Arm],
    steps_left: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Row<'a> {
    arm: usize,
    /// The next is last.
    tests: Vec<(Part, Written<'a>)>,
    bindings: Vec<(Var, Part)>,
}

/// A pattern, which is equal only to itself.
#[derive(Clone, Copy)]
struct Written<'a>(&'a Pattern);

impl PartialEq for Written<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Written<'_> {}

impl Hash for Written<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        std::ptr::hash(self.0, hasher);
    }
}

type Outcome<T> = Result<T, &'static str>;

impl<'a> Row<'a> {
    fn require(&mut self, part: Part, mut pattern: &'a Pattern) {
        while let Test::Named(var) = pattern.test {
            self.bindings.push((var, part));
            pattern = &pattern.parts[0];
        }
        if !matches!(pattern.test, Test::Any) {
            self.tests.push((part, Written(pattern)));
        }
    }

    /// Adds a row for each alternative that this one has for `part`, with that taken out of it.
    fn split(mut self, part: Part, rows: &mut Vec<(Self, Option<&'a Pattern>)>) {
        let found = self.tests.iter().rposition(|test| test.0 == part);
        match found.map(|at| self.tests.remove(at).1.0) {
            Some(Pattern { test: Test::Or, parts }) => {
                for alternative in parts {
                    let mut row = self.clone();
                    row.require(part, alternative);
                    descend(|| row.split(part, rows));
                }
            }
            pattern => rows.push((self, pattern)),
        }
    }
}

impl<'a> Sort<'a> {
    fn of(pattern: &'a Pattern) -> Self {
        match &pattern.test {
            Test::Variant(variants, _) => Self::Variant(variants),
            Test::Bytes(_) => Self::Bytes(IndexSet::default()),
            _ => Self::Int,
        }
    }

    /// The keys that `pattern` takes.
    fn keys(&mut self, pattern: &'a Pattern) -> Outcome<RangeInclusive<i64>> {
        let key = match (self, &pattern.test) {
            (Self::Int, Test::Ints(range)) => {
                return Ok(*range.start().max(&!MAX_INT)..=*range.end().min(&MAX_INT));
            }
            (Self::Variant(ours), Test::Variant(theirs, index)) if *ours == theirs => {
                (*index).into()
            }
            (Self::Bytes(strings), Test::Bytes(bytes)) => strings.insert_full(bytes).0 as i64,
            _ => return Err("the patterns for one value are of different types"),
        };
        Ok(key..=key)
    }

    fn all_keys(&self) -> RangeInclusive<i64> {
        match self {
            Self::Variant(variants) => 0..=variants.0.len() as i64 - 1,
            Self::Int => !MAX_INT..=MAX_INT,
            Self::Bytes(strings) => 0..=strings.len() as i64,
        }
    }
}

impl<'a> Tree<'a> {
    pub(crate) fn new(arms: &'a [Arm]) -> Outcome<Self> {
        let (nodes, known, steps_left) =
            (Arena::new(), FxHashMap::default(), MAX_STEPS + arms.len() * (MAX_STEPS / 1000));
        let parts = IndexSet::from_iter([(Part::WHOLE, 0, u32::MAX)]);
        let mut tree = Self { nodes, parts, known, takes: FxHashMap::default(), arms, steps_left };
        let rows = arms.iter().enumerate().map(|(arm, Arm { pattern, .. })| {
            let mut row = Row { arm, tests: Vec::new(), bindings: Vec::new() };
            row.require(Part::WHOLE, pattern);
            row
        });
        tree.node(rows.collect())?;
        Ok(tree)
    }

    pub(crate) fn root(&self) -> NodeId {
        NodeId::new(self.nodes.len() - 1)
    }

    fn spend(&mut self, row: &Row<'_>) -> Outcome<()> {
        let left = self.steps_left.checked_sub(1 + (row.tests.len() + row.bindings.len()) / 64);
        left.map(|left| self.steps_left = left).ok_or("this match is too intricate to compile")
    }

    fn node(&mut self, mut rows: Vec<Row<'a>>) -> Outcome<NodeId> {
        let is_sure = |row: &Row<'_>| row.tests.is_empty() && self.arms[row.arm].guard.is_none();
        rows.truncate(rows.iter().position(is_sure).map_or(rows.len(), |last| last + 1));
        if let Some(&known) = self.known.get(&rows) {
            return Ok(known);
        }
        rows.iter().try_for_each(|row| self.spend(row))?;
        let id = descend(|| match rows.first().map(|first| first.tests.last()) {
            None => Ok(self.nodes.alloc(Node::Fail)),
            Some(None) => self.take(&rows),
            Some(Some(&(part, _))) => self.test(part, &rows).map(|test| self.nodes.alloc(test)),
        })?;
        self.known.insert(rows, id);
        Ok(id)
    }

    /// Chains the first arms, of which there is at least one, that have nothing left to test.
    fn take(&mut self, rows: &[Row<'a>]) -> Outcome<NodeId> {
        let arms = rows.chunk_by(|a, b| a.arm == b.arm).take_while(|arm| arm[0].tests.is_empty());
        let (chain, count): (Vec<_>, Vec<_>) = arms.map(|arm| (&arm[0], arm.len())).unzip();
        let (last, rest) = (chain[chain.len() - 1], &rows[count.iter().sum()..]);
        let mut next = self.arms[last.arm].guard.map(|_| self.node(rest.to_vec())).transpose()?;
        for row in chain.into_iter().rev() {
            let node =
                || Node::Take { arm: row.arm, bindings: row.bindings.clone(), refused: next };
            let shared = self.takes.entry((row.clone(), next));
            next = Some(*shared.or_insert_with(|| self.nodes.alloc(node())));
        }
        Ok(next.expect("the chain is not empty"))
    }

    fn test(&mut self, part: Part, rows: &[Row<'a>]) -> Outcome<Node<'a>> {
        let mut split = Vec::new();
        rows.iter().for_each(|row| row.clone().split(part, &mut split));
        let mut sort = split.iter().find_map(|(_, pattern)| *pattern).map_or(Sort::Int, Sort::of);
        let keys =
            split.iter().map(|(_, pattern)| pattern.map(|pattern| sort.keys(pattern)).transpose());
        let (keys, all) = (keys.collect::<Outcome<Vec<_>>>()?, sort.all_keys());
        let ranges = keys.iter().flatten().chain([&all]).filter(|keys| !keys.is_empty());
        let bounds: BTreeSet<_> = ranges.flat_map(|keys| [*keys.start(), keys.end() + 1]).collect();
        let bounds = Vec::from_iter(bounds);

        let mut buckets = vec![Vec::new(); bounds.len() - 1];
        for ((mut row, pattern), keys) in split.into_iter().zip(keys) {
            if let Some(Pattern { test: Test::Variant(_, variant), parts }) = pattern {
                for (index, field) in parts.iter().enumerate().rev() {
                    row.require(
                        Part::new(self.parts.insert_full((part, *variant, index as u32)).0),
                        field,
                    );
                }
            }
            let keys = keys.unwrap_or_else(|| all.clone());
            let first = bounds.partition_point(|bound| bound < keys.start());
            for at in (first..buckets.len()).take_while(|&at| keys.contains(&bounds[at])) {
                self.spend(&row)?;
                buckets[at].push(row.clone());
            }
        }
        let cases = bounds
            .windows(2)
            .zip(buckets)
            .map(|(keys, rows)| Ok((keys[0]..=keys[1] - 1, self.node(rows)?)));
        Ok(Node::Test { part, cases: cases.collect::<Outcome<_>>()?, sort })
    }
}

impl Node<'_> {
    /// The nodes that it leads to, once for each way.
    pub(crate) fn next(&self) -> Vec<NodeId> {
        match self {
            Self::Fail => Vec::new(),
            Self::Take { refused, .. } => refused.iter().copied().collect(),
            Self::Test { cases, .. } => cases.iter().map(|case| case.1).collect(),
        }
    }
}
