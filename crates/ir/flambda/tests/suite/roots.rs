//! Root maps, held against a search of the paths for each variable.

use std::collections::BTreeSet;

use midspan_base::Id;
use midspan_flambda::{Cfg, Cont, Function, Intervals, Op, Position, RootMap, RootMaps, Var};

use crate::{accept, body};

/// The function of `lines`, whose variables are spread over many leaves of a map.
fn analyse(lines: &str) -> (Function, Intervals, RootMaps) {
    let program = accept(&body(lines).replace(" | ", "\n"));
    let function = program.functions.iter().next().expect("there is a function").1.clone();
    let cfg = Cfg::new(&function);
    let intervals = Intervals::new(&function, &cfg);
    let words = function.vars.iter().map(|(var, _)| Some(word(var))).collect();
    let maps = RootMaps::new(&function, &cfg, &intervals, words);
    (function, intervals, maps)
}

fn word(var: Var) -> u32 {
    var.index() as u32 * 25
}

/// Whether some path from the end of `from` reads `var` before it writes it.
fn is_live_after(function: &Function, from: Cont, var: Var) -> bool {
    let (mut pending, mut seen) = (Vec::new(), BTreeSet::new());
    function[from].terminator.for_each_target(|to| pending.push(to));
    while let Some(cont) = pending.pop() {
        match function[cont].bindings.iter().find(|binding| binding.args[0] == var.into()) {
            Some(access) if access.op != Op::Write => return true,
            None if seen.insert(cont) => {
                function[cont].terminator.for_each_target(|to| pending.push(to));
            }
            _ => {}
        }
    }
    false
}

/// A chain of continuations that read and write frame variables, and may go back to any before or
/// leave for one of the last few.
fn random_lines(rng: &mut fastrand::Rng) -> String {
    const CHAIN: usize = 16;
    let mut lines: String = (0..6).map(|v| format!("v{v} = variable.value(x) | ")).collect();
    lines += "jump c0";
    for at in 0..CHAIN + 2 {
        let v = rng.u8(..6);
        let access = [format!("write(v{v}, 0)"), format!("r{at} = read.value(v{v})")];
        lines += &format!(" | c{at}: | {} | ", access[rng.usize(..2)]);
        lines += &match rng.usize(..at + 3) {
            _ if at >= CHAIN => "return 0".to_owned(),
            back if back <= at => format!("if 0 then c{} else c{back}", at + 1),
            _ => format!("if 0 then c{} else c{}", at + 1, CHAIN + 1),
        };
    }
    lines
}

#[test]
fn a_frame_variable_is_a_root_exactly_where_it_may_be_read_next() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let lines = random_lines(&mut rng);
        let (function, intervals, mut maps) = analyse(&lines);
        let end = |cont| intervals.starts[cont] + function[cont].bindings.len() as Position + 1;
        let ends = Cfg::new(&function).order().to_vec();
        let found: Vec<Option<RootMap>> =
            ends.iter().map(|&cont| maps.at(end(cont), &[])).collect();
        let table = maps.finish();
        for (cont, map) in ends.into_iter().zip(found) {
            let mut words = Vec::new();
            if let Some(map) = map {
                let node = |back| table[map.index() - back as usize];
                RootMaps::for_each(&node, &mut |word| words.push(word));
            }
            let variables = function[Cont::ENTRY].bindings.iter().map(|binding| binding.var);
            let live = variables.filter(|&var| is_live_after(&function, cont, var));
            assert_eq!(words, live.map(word).collect::<Vec<_>>(), "{cont:?} of {lines}");
        }
    }
}

#[test]
fn the_table_grows_with_the_changes_and_not_with_the_roots() {
    let [small, large] = [500, 5000].map(|count| {
        let made: String = (0..count).map(|i| format!("b{i} = block.0(x) | ")).collect();
        let used: String = (0..count).map(|i| format!("opaque.value(b{i}) | ")).collect();
        let (_, intervals, mut maps) = analyse(&format!("{made}{used}return 0"));
        (0..intervals.end).for_each(|position| _ = maps.at(position, &[]));
        maps.finish().len()
    });
    assert!(large < 20 * small, "from {small} to {large} entries");
}
