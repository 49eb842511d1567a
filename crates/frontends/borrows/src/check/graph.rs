//! The control-flow graph, and the one walk over it that every analysis uses.
//!
//! Points are numbered in program order, so what a point reaches is mostly a few long ranges. The
//! walk crosses a range in one step, however many branches are inside it. A variable that is set on
//! the first line and used on the last then costs no more than one that is used at once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

/// A position in a function. It is a plain number, because the analyses work on ranges of them.
pub(super) type Point = usize;

pub(super) struct Graph {
    /// Whether a point leads to the next one.
    falls: Vec<bool>,
    /// For each point, the end of the longest range from it that it reaches without leaving.
    run_ends: Vec<Point>,
    /// For each point, how many jumps start before it. A jump is an edge that is not in `falls`.
    jumps_before: Vec<usize>,
    /// A segment tree over the jumps. Each node has the targets of its jumps, sorted and distinct.
    targets: Vec<Vec<Point>>,
}

impl Graph {
    pub(super) fn new(points: usize, edges: impl Iterator<Item = (Point, Point)>) -> Self {
        let (mut falls, mut jumps) = (vec![false; points], Vec::new());
        let mut nearest_source = vec![None; points];
        for (from, to) in edges {
            if from < to {
                nearest_source[to] = nearest_source[to].max(Some(from));
            }
            if from + 1 == to { falls[from] = true } else { jumps.push((from, to)) }
        }
        let mut run_ends = vec![0; points];
        for start in (0..points).rev() {
            let mut end = start + 1;
            while end < points && nearest_source[end] >= Some(start) {
                end = run_ends[end];
            }
            run_ends[start] = end;
        }
        let mut jumps_before = vec![0; points + 1];
        jumps.iter().for_each(|(from, _)| jumps_before[from + 1] += 1);
        (0..points).for_each(|point| jumps_before[point + 1] += jumps_before[point]);
        jumps.sort_unstable();
        let mut targets = vec![Vec::new(); jumps.len()];
        targets.extend(jumps.iter().map(|&(_, to)| vec![to]));
        for node in (1..jumps.len()).rev() {
            let mut both = targets[2 * node..2 * node + 2].concat();
            both.sort();
            both.dedup();
            targets[node] = both;
        }
        Self { falls, run_ends, jumps_before, targets }
    }

    /// The points that follow `point`.
    pub(super) fn successors(&self, point: Point) -> impl Iterator<Item = Point> {
        let leaves = self.targets.len() / 2;
        let jumps = leaves + self.jumps_before[point]..leaves + self.jumps_before[point + 1];
        self.targets[jumps].iter().flatten().copied().chain(self.falls[point].then_some(point + 1))
    }

    /// Visits the points outside `range` that an edge from inside it leads to.
    fn exits(&self, range: Range<Point>, mut visit: impl FnMut(Point)) {
        if self.falls[range.end - 1] {
            visit(range.end);
        }
        let mut visit_node = |node: usize| {
            let targets = self.targets[node].iter().copied();
            targets.clone().take_while(|&to| to < range.start).for_each(&mut visit);
            targets.rev().take_while(|&to| to >= range.end).for_each(&mut visit);
        };
        let leaves = self.targets.len() / 2;
        let [mut low, mut high] = [range.start, range.end].map(|it| leaves + self.jumps_before[it]);
        while low < high {
            if low % 2 == 1 {
                visit_node(low);
            }
            if high % 2 == 1 {
                visit_node(high - 1);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
    }

    /// Walks along every path from `starts`, and returns the start and end of each range passed.
    ///
    /// `advance` is offered a range whose first point has been reached, with the tag of a start that
    /// reaches it. It returns the first point there that the walk may not pass, or the range's end.
    /// If that is not the range's first point, it is offered again once it has been reached.
    pub(super) fn walk<T: Copy + Ord>(
        &self,
        starts: impl IntoIterator<Item = (Point, T)>,
        mut advance: impl FnMut(Range<Point>, T) -> Point,
    ) -> BTreeMap<Point, Point> {
        let mut pending: BinaryHeap<_> = starts.into_iter().map(Reverse).collect();
        let mut passed = BTreeMap::new();
        while let Some(Reverse((start, tag))) = pending.pop() {
            if passed.range(..=start).next_back().is_some_and(|(_, &end)| start < end) {
                continue;
            }
            let next_passed = passed.range(start..).next().map_or(Point::MAX, |(&next, _)| next);
            let end = advance(start..self.run_ends[start].min(next_passed), tag);
            if start < end {
                passed.insert(start, end);
                self.exits(start..end, |to| pending.push(Reverse((to, tag))));
            }
        }
        passed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every graph of four points, from each start and with each point as a barrier.
    #[test]
    fn a_walk_passes_what_a_search_edge_by_edge_does() {
        const POINTS: usize = 4;
        for bits in 0..1_u32 << (POINTS * POINTS) {
            let pairs = (0..POINTS * POINTS).filter(|bit| bits >> bit & 1 == 1);
            let edges: Vec<_> = pairs.map(|bit| (bit / POINTS, bit % POINTS)).collect();
            let graph = Graph::new(POINTS, edges.iter().copied());
            for (start, barrier) in (0..POINTS).flat_map(|a| (0..=POINTS).map(move |b| (a, b))) {
                let (mut expected, mut pending) = ([false; POINTS], vec![start]);
                while let Some(point) = pending.pop() {
                    if point != barrier && !std::mem::replace(&mut expected[point], true) {
                        pending.extend(edges.iter().filter(|it| it.0 == point).map(|it| it.1));
                    }
                }
                let mut found = [false; POINTS];
                let advance = |range: Range<_>, ()| {
                    if range.contains(&barrier) { barrier } else { range.end }
                };
                for (start, end) in graph.walk([(start, ())], advance) {
                    found[start..end].fill(true);
                }
                assert_eq!(found, expected, "{edges:?} from {start} up to {barrier}");
            }
        }
    }
}
