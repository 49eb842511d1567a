use std::cmp::Ordering;
use std::collections::BinaryHeap;

#[derive(PartialEq, Eq)]
struct Visit {
    cost: u32,
    node: usize,
}

impl Ord for Visit {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.cost, other.node).cmp(&(self.cost, self.node))
    }
}

impl PartialOrd for Visit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn distances(edges: &[Vec<(usize, u32)>], start: usize) -> Vec<Option<u32>> {
    let mut best = vec![None; edges.len()];
    let mut heap = BinaryHeap::new();
    heap.push(Visit { cost: 0, node: start });
    while let Some(Visit { cost, node }) = heap.pop() {
        let slot = &mut best[node];
        if slot.is_none() {
            *slot = Some(cost);
            for &(next, length) in &edges[node] {
                heap.push(Visit { cost: cost + length, node: next });
            }
        }
    }
    best
}

fn main() {
    let mut edges = vec![Vec::new(); 6];
    for (a, b, length) in [(0, 1, 8), (0, 2, 3), (2, 1, 2), (1, 3, 4), (2, 3, 9), (3, 4, 1), (4, 2, 6)] {
        edges[a].push((b, length));
    }
    println!("{:?}", distances(&edges, 0));
    println!("{:?}", distances(&edges, 3));
}
