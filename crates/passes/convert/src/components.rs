//! The strongly connected components of a graph, by Kosaraju's algorithm.
//!
//! `petgraph` has this too, but would add a twentieth to the time of a front-end's clean build.

/// The components of the graph whose node `n` has edges to `successors[n]`. Each component is
/// sorted, and comes before those that it has edges to.
pub(crate) fn components(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (from, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&to| predecessors[to].push(from));
    }
    let mut seen = vec![false; successors.len()];
    let order: Vec<_> =
        (0..successors.len()).flat_map(|root| postorder(&predecessors, root, &mut seen)).collect();
    seen.fill(false);
    let searches = order.into_iter().rev().map(|root| postorder(successors, root, &mut seen));
    let mut all: Vec<_> = searches.filter(|component| !component.is_empty()).collect();
    all.iter_mut().for_each(|component| component.sort_unstable());
    all.reverse();
    all
}

/// The nodes that `root` reaches and that were not `seen`, as a depth-first search leaves them.
fn postorder(edges: &[Vec<usize>], root: usize, seen: &mut [bool]) -> Vec<usize> {
    let mut enter = |node: usize| {
        let is_new = !std::mem::replace(&mut seen[node], true);
        is_new.then(|| (node, edges[node].iter()))
    };
    let (mut path, mut order) = (Vec::from_iter(enter(root)), Vec::new());
    while let Some((node, rest)) = path.last_mut() {
        if let Some(&next) = rest.next() {
            path.extend(enter(next));
        } else {
            order.push(*node);
            path.pop();
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_component_comes_before_those_that_it_leads_to() {
        let graph = [vec![], vec![3, 0], vec![2, 1], vec![4], vec![1]];
        assert_eq!(components(&graph), [vec![2], vec![1, 3, 4], vec![0]]);
    }
}
