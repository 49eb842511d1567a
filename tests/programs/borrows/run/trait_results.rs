// Methods of traits that return `impl Trait`, and generic code over the library's blanket impls.

use std::fmt::Debug;
use std::ops::Index;
use std::slice::SliceIndex;

trait Graph {
    fn label(&self) -> impl Debug + Clone;

    fn neighbours(&self, node: usize) -> Option<impl Iterator<Item = usize>> {
        Some(0..node)
    }
}

struct Complete;

impl Graph for Complete {
    fn label(&self) -> impl Debug + Clone {
        "complete"
    }
}

struct Lists<T>(T, Vec<Vec<usize>>);

impl<T: Debug> Graph for Lists<T> {
    fn label(&self) -> impl Debug + Clone {
        (&self.0, self.1.len())
    }

    fn neighbours(&self, node: usize) -> Option<impl Iterator<Item = usize>> {
        Some(self.1.get(node)?.iter().copied())
    }
}

impl<T, I: SliceIndex<[Vec<usize>]>> Index<I> for Lists<T> {
    type Output = I::Output;

    fn index(&self, index: I) -> &I::Output {
        &self.1[index]
    }
}

impl From<()> for Complete {
    fn from(_: ()) -> Self {
        Complete
    }
}

fn describe(graph: &impl Graph) {
    let degrees = [1, 2].map(|node| graph.neighbours(node).map(Iterator::count));
    println!("{:?} {degrees:?}", graph.label().clone());
}

fn main() {
    let Ok(complete) = Complete::try_from(());
    describe(&complete);
    let lists = Lists('g', vec![vec![1], vec![0, 1]]);
    describe(&lists);
    println!("{:?} {:?}", lists[0], &lists[1..]);
}
