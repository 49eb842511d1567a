struct Sets {
    parent: Vec<usize>,
}

impl Sets {
    fn root(&mut self, x: usize) -> usize {
        if self.parent[x] != x {
            self.parent[x] = self.root(self.parent[x]);
        }
        self.parent[x]
    }

    fn join(&mut self, a: usize, b: usize) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        self.parent[a] = b;
        a != b
    }
}

#[derive(Debug)]
struct Edge(usize, usize, u32);

fn main() {
    let mut edges = vec![Edge(0, 1, 6), Edge(1, 2, 2), Edge(0, 2, 3), Edge(3, 4, 1), Edge(2, 4, 8), Edge(1, 3, 7)];
    edges.sort_by_key(|edge| edge.2);
    let mut sets = Sets { parent: (0..5).collect() };
    let chosen: Vec<&Edge> = edges.iter().filter(|edge| sets.join(edge.0, edge.1)).collect();
    println!("{:?}", chosen);
    println!("{}", chosen.iter().map(|edge| edge.2).sum::<u32>());
    println!("{:?}", sets.parent);
}
