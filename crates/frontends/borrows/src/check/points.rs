//! Sets of points that are cheap to extend without copying.

use std::cmp::Reverse;
use std::ops::Range;
use std::rc::Rc;

use super::graph::Point;

/// Ranges in order, with gaps between them.
type Layer = Rc<[Range<Point>]>;

/// A union of layers, each more than twice as long as the next. A set that adds a little to a large
/// one shares the large layers, so a long chain of regions takes little more room than its first.
#[derive(Clone, Default)]
pub(super) struct Points(Vec<Layer>);

fn layer(mut ranges: Vec<Range<Point>>) -> Layer {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges.into()
}

impl Points {
    pub(super) fn new(ranges: Vec<Range<Point>>) -> Self {
        Self(if ranges.is_empty() { Vec::new() } else { vec![layer(ranges)] })
    }

    pub(super) fn union(sets: Vec<Self>) -> Self {
        let mut given: Vec<_> = sets.into_iter().flat_map(|set| set.0).collect();
        given.sort_by_key(|layer| (Reverse(layer.len()), layer[0].start, layer.as_ptr()));
        given.dedup_by(|a, b| Rc::ptr_eq(a, b));
        let mut layers: Vec<Layer> = Vec::new();
        for mut next in given {
            while let Some(last) = layers.pop_if(|last| last.len() <= 2 * next.len()) {
                next = layer([&*last, &*next].concat());
            }
            layers.push(next);
        }
        Self(layers)
    }

    /// The end of a range of the set that has `point`, if the set has it.
    pub(super) fn end_of_run(&self, point: Point) -> Option<Point> {
        let ends = self.0.iter().filter_map(|layer| {
            let range = layer.get(layer.partition_point(|range| range.end <= point))?;
            range.contains(&point).then_some(range.end)
        });
        ends.max()
    }
}
