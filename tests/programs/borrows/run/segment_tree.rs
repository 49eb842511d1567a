trait Monoid {
    type Value: Copy;
    const EMPTY: Self::Value;

    fn combine(a: Self::Value, b: Self::Value) -> Self::Value;
}

struct Total;
struct Least;

impl Monoid for Total {
    type Value = u64;
    const EMPTY: u64 = 0;

    fn combine(a: u64, b: u64) -> u64 {
        a + b
    }
}

impl Monoid for Least {
    type Value = i16;
    const EMPTY: i16 = i16::MAX;

    fn combine(a: i16, b: i16) -> i16 {
        a.min(b)
    }
}

struct Tree<M: Monoid> {
    nodes: Vec<M::Value>,
}

impl<M: Monoid> Tree<M> {
    fn new(values: &[M::Value]) -> Self {
        let mut tree = Self { nodes: vec![M::EMPTY; 2 * values.len()] };
        for (i, value) in values.iter().enumerate() {
            tree.update(i, |slot| *slot = *value);
        }
        tree
    }

    fn update(&mut self, leaf: usize, change: impl FnOnce(&mut M::Value)) {
        let mut at = leaf + self.nodes.len() / 2;
        change(&mut self.nodes[at]);
        while at > 1 {
            at /= 2;
            self.nodes[at] = M::combine(self.nodes[2 * at], self.nodes[2 * at + 1]);
        }
    }

    fn query(&self, from: usize, to: usize) -> M::Value {
        let half = self.nodes.len() / 2;
        let (mut low, mut high, mut result) = (from + half, to + half, M::EMPTY);
        while low < high {
            if low & 1 == 1 {
                result = M::combine(result, self.nodes[low]);
            }
            if high & 1 == 1 {
                result = M::combine(result, self.nodes[high - 1]);
            }
            (low, high) = ((low + 1) / 2, high / 2);
        }
        result
    }
}

fn main() {
    let mut totals = Tree::<Total>::new(&[5, 3, 8, 1, 9, 2, 7, 4]);
    let mut least: Tree<Least> = Tree::new(&[4, -2, 6, 0, 11, 3]);
    println!("{} {}", totals.query(1, 6), least.query(2, 6));
    totals.update(3, |x| *x *= 100);
    least.update(4, |x| *x = -*x);
    println!("{} {} {}", totals.query(1, 6), least.query(2, 6), least.query(3, 3));
}
