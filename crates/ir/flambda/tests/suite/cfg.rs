//! `Cfg` against the definitions of dominance and reducibility, on random graphs.

use midspan_base::{Id, Signature};
use midspan_flambda::{
    Arm, Cfg, Cont, Continuation, Function, Origin, Program, Simple, Switch, Terminator,
};

/// The successors of each node.
type Graph = [Vec<usize>];

fn analyse(graph: &Graph) -> Cfg {
    let mut function = Function::new(Program::new().signature(Signature::uniform(0)));
    for _ in 1..graph.len() {
        function.conts.alloc(Continuation::new([]));
    }
    for (node, targets) in graph.iter().enumerate() {
        let arms = (0..).zip(targets).map(|(at, &to)| Arm { low: at, high: at, to: Cont::new(to) });
        let (scrutinee, origin) = (Simple::UNIT, Origin::NONE);
        let switch = Switch { scrutinee, arms: arms.collect(), default: None, origin };
        function[Cont::new(node)].terminator = Terminator::Switch(Box::new(switch));
    }
    Cfg::new(&function)
}

/// The nodes that can be reached from `starts` over the edges that are `open`.
fn reach(graph: &Graph, starts: &[usize], open: impl Fn(usize, usize) -> bool) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; graph.len()], starts.to_vec());
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut seen[node], true) {
            pending.extend(graph[node].iter().filter(|&&to| open(node, to)));
        }
    }
    seen
}

/// Checks the analysis of `graph`, and tells whether that is reducible.
fn check(graph: &Graph) -> bool {
    let (cfg, nodes) = (analyse(graph), 0..graph.len());
    let live = reach(graph, &[0], |_, _| true);
    let without: Vec<_> =
        nodes.clone().map(|cut| reach(graph, &[0], |from, _| from != cut)).collect();
    let dominates = |a: usize, b: usize| live[b] && (a == b || !without[a][b]);
    let edges = || {
        let sources = nodes.clone().filter(|&from| live[from]);
        sources.flat_map(|from| graph[from].iter().map(move |&to| (from, to)))
    };
    let is_forward = |from, to| !dominates(to, from);
    let reducible =
        !edges().any(|(from, to)| is_forward(from, to) && reach(graph, &[to], is_forward)[from]);
    assert_eq!(cfg.irreducible_edge().is_none(), reducible, "{graph:?}");
    if !reducible {
        return false;
    }

    let position = |node| cfg.position(Cont::new(node));
    assert!(edges().all(|(from, to)| is_forward(from, to) == (position(from) < position(to))));
    for b in nodes.clone() {
        let cont = Cont::new(b);
        assert_eq!(position(b).map(|at| cfg.order()[at]), live[b].then_some(cont));
        assert!(nodes.clone().all(|a| cfg.dominates(Cont::new(a), cont) == dominates(a, b)));
        let strict = nodes.clone().filter(|&a| a != b && dominates(a, b));
        assert_eq!(cfg.idom(cont), strict.max_by_key(|&a| position(a)).map(Cont::new));
        let is_header = edges().any(|(from, to)| to == b && !is_forward(from, to));
        assert_eq!(cfg.is_loop_header(cont), is_header);
    }
    true
}

#[test]
fn random_graphs_agree_with_the_definitions() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut reducible = 0;
    for _ in 0..3000 {
        let size = random.usize(1..40);
        let mut successors = |node: usize| -> Vec<usize> {
            let count = random.usize(1..3);
            let target = |_| match random.u8(..12) {
                0 => random.usize(..size),
                _ => (node + random.usize(1..4)).min(size - 1),
            };
            (0..count).map(target).collect()
        };
        reducible += usize::from(check(&(0..size).map(&mut successors).collect::<Vec<_>>()));
    }
    assert!((500..2900).contains(&reducible), "{reducible} of the graphs are reducible");
}

#[test]
fn a_deep_chain_may_share_one_exit() {
    const LAST: usize = 300_000;
    let mut graph: Vec<_> = (0..LAST).map(|node| vec![node + 1, LAST]).collect();
    graph.push(Vec::new());
    let cfg = analyse(&graph);
    assert_eq!(cfg.idom(Cont::new(LAST)), Some(Cont::ENTRY));
    assert!(cfg.dominates(Cont::new(1), Cont::new(LAST - 1)));
}

#[test]
fn a_loop_comes_before_what_follows_it() {
    // 1 heads a loop whose first branch leaves it, and 3 a loop inside that.
    let cfg = analyse(&[vec![1], vec![2, 3], vec![], vec![4, 5], vec![1], vec![3]]);
    let each = |about: &dyn Fn(Cont) -> usize| {
        (0..6).map(|node| about(Cont::new(node))).collect::<Vec<_>>()
    };
    assert_eq!(cfg.order(), [0, 1, 3, 5, 4, 2].map(Cont::new));
    assert_eq!(each(&|cont| cfg.loop_depth(cont) as usize), [0, 1, 0, 2, 1, 2]);
    assert_eq!(each(&|cont| cfg.innermost_loop(cont).map_or(0, Id::index)), [0, 1, 0, 3, 1, 3]);
}
