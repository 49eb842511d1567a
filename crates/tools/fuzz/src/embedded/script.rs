//! A sequence of units, the ways to split it into compilations, and running those compilations in
//! one runtime.

use std::fmt;
use std::ops::Range;

use midspan::lambda::Unit;
use midspan::{Evaluator, Level, Limits, Options, Program, Target};

use super::Failure;
use super::hosts::{Census, Host};
use super::models;
use crate::behaviour::{Behaviour, Engine, Outcome};
use crate::source::{link, parse_unit};
use crate::trace::Trace;
use crate::tree::Tree;

/// The fuel of the reference evaluator. It is less than an engine's, because shrinking creates many
/// endless loops.
const FUEL: u64 = 1_000_000;

/// Units in the order in which they run. A unit replaces any earlier one of its name.
pub(super) struct Script {
    trees: Vec<Tree>,
    units: Vec<Unit>,
}

/// Which units are compiled together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Linking {
    /// All of them, as a whole program.
    Closed,
    /// Likewise, and the host can ask only for the export of the last.
    Internal,
    /// None: each is an open compilation.
    Apart,
    /// As many as one open compilation can hold.
    Batched,
}

impl Linking {
    pub(super) fn is_open(self) -> bool {
        matches!(self, Self::Apart | Self::Batched)
    }
}

impl Script {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        Self::new(&Tree::parse(text).ok_or("a bracket or a quote is not matched")?)
    }

    pub(super) fn new(tree: &Tree) -> Result<Self, String> {
        let trees = tree.items().iter().filter(|it| it.named("version").is_none());
        let trees: Vec<_> = trees.cloned().collect();
        let units = trees.iter().map(|it| parse_unit(&it.to_string())).collect::<Result<_, _>>()?;
        if trees.is_empty() { Err("there is no unit".into()) } else { Ok(Self { trees, units }) }
    }

    pub(super) fn tree(&self) -> Tree {
        Tree::List(self.trees.clone())
    }

    /// The linkings that are possible, and differ.
    pub(super) fn linkings(&self) -> Vec<Linking> {
        let batches = self.compilations(Linking::Batched).len();
        let all = [
            (Linking::Closed, batches == 1),
            (Linking::Internal, batches == 1 && self.units.len() > 1),
            (Linking::Apart, true),
            (Linking::Batched, batches < self.units.len()),
        ];
        all.into_iter().filter_map(|(linking, applies)| applies.then_some(linking)).collect()
    }

    fn compilations(&self, linking: Linking) -> Vec<Range<usize>> {
        let mut all: Vec<Range<usize>> = Vec::new();
        for (index, unit) in self.units.iter().enumerate() {
            let name = Some(&**unit.name());
            let mentions = |it: &Tree| it.named("unit") == name || it.named("import") == name;
            let joins = |earlier: &[Tree]| {
                linking != Linking::Apart && !earlier.iter().any(|it| it.contains(&mentions))
            };
            match all.last_mut() {
                Some(last) if joins(&self.trees[last.clone()]) => last.end += 1,
                _ => all.push(index..index + 1),
            }
        }
        all
    }
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.units.iter().try_for_each(|unit| unit.fmt(f))
    }
}

/// The compilations of a script that has no undefined behaviour, and what each must do.
pub(super) struct Session<'a> {
    linking: Linking,
    compilations: Vec<&'a [Unit]>,
    /// Which compilation each run is of, and what it must do.
    pub(super) runs: Vec<(usize, Behaviour)>,
}

impl<'a> Session<'a> {
    /// Runs the reference on all the compilations, `rounds` times over.
    pub(super) fn new(script: &'a Script, linking: Linking, rounds: usize) -> Result<Self, String> {
        let ranges = script.compilations(linking);
        let modelled = script.trees.iter().map(|it| parse_unit(&models::instead(it).to_string()));
        let modelled = modelled.collect::<Result<Vec<_>, _>>()?;
        let (trace, mut limits) = (Trace::default(), Limits::default());
        limits.fuel = Some(FUEL);
        let mut evaluator = Evaluator::new(super::hosts::with_c(trace.hosts()), limits);
        models::install(&mut evaluator);
        let mut runs: Vec<(usize, Behaviour)> = Vec::new();
        for (index, range) in ranges.iter().enumerate().cycle().take(rounds * ranges.len()) {
            let units = &modelled[range.clone()];
            let result = evaluator.run_lambda(units);
            let outcome = Outcome::of_evaluator(&evaluator, result, last_name(units));
            let expected = Behaviour { trace: trace.take(), outcome };
            let has_failed = runs.iter().any(|(_, it)| !matches!(it.outcome, Outcome::Export(_)));
            match expected.outcome {
                // It misses the export of a unit that failed. An engine would refuse it only if
                // the import can be reached, so it is left out.
                Outcome::Unlinked if has_failed => {}
                _ if expected.is_defined() => runs.push((index, expected)),
                outcome => return Err(format!("the Lambda evaluator ends in {outcome:?}")),
            }
        }
        let compilations = ranges.into_iter().map(|range| &script.units[range]).collect();
        Ok(Self { linking, compilations, runs })
    }

    pub(super) fn compile(&self, level: Level, target: Target) -> Result<Vec<Program>, Failure> {
        let options = Options::new().level(level).target(target).verify(true);
        let options = options.open(self.linking.is_open());
        let hosts = Host::default().functions();
        let compile = |units: &&[Unit]| {
            let internal = if self.linking == Linking::Internal { units.len() - 1 } else { 0 };
            let mut compiler = link(&[], options, &hosts)?;
            units[..internal].iter().try_for_each(|unit| compiler.add_internal(unit))?;
            units[internal..].iter().try_for_each(|unit| compiler.add(unit))?;
            compiler.compile()
        };
        let programs = self.compilations.iter().map(compile);
        programs
            .collect::<Result<_, _>>()
            .map_err(|error| Failure::new(format!("{target:?}, {level:?}"), error))
    }

    /// Makes each run, taking its program from the lists of `turns` by turns, and holds it to what
    /// it must do. Gives the ballast that was alive at each probe, and after each run.
    pub(super) fn run(
        &self,
        (levels, turns): (&str, &[&[Program]]),
        engine: Engine,
        gc_stress: bool,
    ) -> Result<Vec<Census>, Failure> {
        let fail =
            |detail| Failure::new(format!("{engine:?}, {levels}, gc stress {gc_stress}"), detail);
        let host = Host::default();
        let mut runtime = engine.start(host.functions(), gc_stress);
        for (step, (index, expected)) in self.runs.iter().enumerate() {
            let (program, units) = (&turns[step % turns.len()][*index], self.compilations[*index]);
            let outcome = Outcome::of_run(&mut runtime, program, last_name(units));
            if outcome == Outcome::Unlinked {
                return Err(Failure::new("linking", format!("run {step} is refused")));
            }
            let found =
                Behaviour { trace: host.trace().take(), outcome: models::as_modelled(outcome) };
            if let Some(difference) = found.difference(expected) {
                return Err(fail(format!("in run {step}, {difference}")));
            }
            let checked = runtime.enter(|cx| host.take_census(cx, format!("after run {step}")));
            checked.map_err(|error| fail(format!("after run {step}, {error}")))?;
        }
        Ok(host.censuses())
    }
}

fn last_name(units: &[Unit]) -> &str {
    units.last().expect("a compilation has a unit").name()
}
