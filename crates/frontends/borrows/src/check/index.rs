//! Finds the accesses that may touch a place, without looking at those to its sibling fields.
//!
//! The places form a tree for each local. A path is followed as far as its first element of an array
//! or a slice, since elements may overlap.

use std::ops::Range;

use midspan_base::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::flow::Flow;
use super::graph::Point;
use super::groups::Groups;
use super::path::Part;
use crate::Local;

/// Which accesses to look for.
#[derive(Clone, Copy)]
pub(super) enum Among {
    All,
    Writes,
}

/// Which accesses a node lists.
#[derive(Clone, Copy)]
enum Depth {
    /// Those whose paths end at the node.
    At,
    /// Those whose paths end at the node or go through it.
    Under,
}

pub(super) struct Index {
    /// The first nodes are the locals.
    children: FxHashMap<(usize, Part), usize>,
    lists: Groups<Point>,
}

/// Sorted lists of the points whose accesses may touch one place.
pub(super) struct Nearby<'a>(SmallVec<[&'a [Point]; 4]>);

fn key(node: usize, depth: Depth, among: Among) -> usize {
    4 * node + 2 * depth as usize + among as usize
}

impl Index {
    pub(super) fn new(flow: &Flow<'_>, locals: usize) -> Self {
        let (mut children, mut entries) = (FxHashMap::default(), Vec::new());
        for (point, access) in flow.accesses() {
            let mut list = |node, depth| {
                entries.push((key(node, depth, Among::All), point));
                if access.action.writes() {
                    entries.push((key(node, depth, Among::Writes), point));
                }
            };
            let mut node = access.local.index();
            list(node, Depth::Under);
            for &part in access.path.iter().take_while(|part| part.is_distinct()) {
                let fresh = locals + children.len();
                node = *children.entry((node, part)).or_insert(fresh);
                list(node, Depth::Under);
            }
            list(node, Depth::At);
        }
        let keys = key(locals + children.len(), Depth::At, Among::All);
        Self { children, lists: Groups::new(keys, entries) }
    }

    /// The points of all the accesses to `local`, in order.
    pub(super) fn of(&self, local: Local) -> &[Point] {
        self.lists.get(key(local.index(), Depth::Under, Among::All))
    }

    /// The accesses near a whole local, or near a place that some access has.
    pub(super) fn near(&self, local: Local, path: &[Part], among: Among) -> Nearby<'_> {
        let (mut node, mut lists) = (local.index(), SmallVec::new());
        for &part in path.iter().take_while(|part| part.is_distinct()) {
            lists.push(self.lists.get(key(node, Depth::At, among)));
            node = self.children[&(node, part)];
        }
        lists.push(self.lists.get(key(node, Depth::Under, among)));
        Nearby(lists)
    }
}

impl Nearby<'_> {
    /// The points in `range`, in no particular order.
    pub(super) fn within(&self, range: Range<Point>) -> impl Iterator<Item = Point> {
        self.0.iter().flat_map(move |list| clip(list, range.clone()))
    }

    /// The first point in `range` that `matters`, or else the end of the range.
    pub(super) fn first(&self, range: Range<Point>, matters: impl Fn(Point) -> bool) -> Point {
        self.0.iter().fold(range.end, |end, list| {
            clip(list, range.start..end).find(|&point| matters(point)).unwrap_or(end)
        })
    }
}

fn clip(list: &[Point], range: Range<Point>) -> impl Iterator<Item = Point> {
    let skipped = list.partition_point(|&point| point < range.start);
    list[skipped..].iter().copied().take_while(move |&point| point < range.end)
}
