//! Checks that a body needs no more of its lifetime parameters than its signature grants, and picks
//! the lifetimes that its result hides.

use std::collections::{BTreeSet, VecDeque};

use midspan_base::{Id, IdMap, Span};
use rustc_hash::FxHashSet;

use super::data::Generic;
use super::fault::{Fault, Faults};
use super::groups::Groups;
use super::relate::{Outlives, Region};
use super::typed::{Typed, lifetime_args};
use super::{Analysis, Bounds};
use crate::ir::Function;

/// The bounds between universal regions that the signature declares or implies.
pub(super) struct Granted(IdMap<Region, FxHashSet<Region>>);

impl Granted {
    pub(super) fn new(function: &Function, typed: &Typed<'_>) -> Self {
        let count = typed.params.len();
        let mut direct = IdMap::filled(count, Vec::new());
        let mut grant = |longer, shorter| {
            if let (Some(&longer), Some(&shorter)) =
                (typed.params.get(&longer), typed.params.get(&shorter))
            {
                direct[longer].push(shorter);
            }
        };
        function.signature.bounds.iter().for_each(|&(longer, shorter)| grant(longer, shorter));
        for ty in function.signature.types() {
            typed.constraints.facts.implied_bounds(ty, &mut |longer, shorter| {
                if let Generic::Lifetime(longer) = longer {
                    grant(longer, shorter);
                }
            });
        }
        let closure = |start| {
            let (mut pending, mut seen) = (vec![start], FxHashSet::from_iter([start]));
            while let Some(region) = pending.pop() {
                pending.extend(direct[region].iter().filter(|&&shorter| seen.insert(shorter)));
            }
            seen
        };
        Self((0..count).map(Region::new).map(closure).collect())
    }

    fn outlives(&self, longer: Region, shorter: Region) -> bool {
        self.0[longer].contains(&shorter) || self.0[longer].contains(&Region::STATIC)
    }
}

/// The constraints of `typed`, grouped by their longer regions.
pub(super) fn by_longer(typed: &Typed<'_>) -> Groups<Outlives> {
    let pairs = typed.constraints.outlives.iter().map(|it| (it.longer.index(), *it));
    Groups::new(typed.constraints.regions, pairs.collect())
}

/// The universal regions that `start` must outlive, other than by way of another universal region.
/// Each comes with the statement that completes a shortest chain of constraints to it.
pub(super) fn outlived_by(
    typed: &Typed<'_>,
    outlived: &Groups<Outlives>,
    start: Region,
) -> Vec<(Region, Span)> {
    let (mut pending, mut seen) = (VecDeque::from([start]), FxHashSet::from_iter([start]));
    let mut found = Vec::new();
    while let Some(region) = pending.pop_front() {
        for it in outlived.get(region.index()).iter().filter(|it| seen.insert(it.shorter)) {
            if typed.is_universal(it.shorter) {
                found.push((it.shorter, it.span));
            } else {
                pending.push_back(it.shorter);
            }
        }
    }
    found
}

/// Makes each region that the result hides equal to the shortest of its choices that fits.
pub(super) fn choose_hidden(
    function: &Function,
    typed: &mut Typed<'_>,
    granted: &Granted,
    faults: &mut Faults,
) {
    let choices = function.signature.hidden.iter().flatten().map(|choice| typed.params[choice]);
    let choices: Vec<_> = choices.chain([Region::STATIC]).collect();
    typed.constraints.span = function.span;
    for hidden in typed.hidden.clone() {
        let reversed =
            typed.constraints.outlives.iter().map(|&Outlives { longer, shorter, span }| {
                (shorter.index(), Outlives { longer: shorter, shorter: longer, span })
            });
        let reversed = Groups::new(typed.constraints.regions, reversed.collect());
        let [below, above] = [by_longer(typed), reversed].map(|it| outlived_by(typed, &it, hidden));
        let fitting = choices.iter().copied().filter(|&choice| {
            below.iter().all(|&(shorter, _)| granted.outlives(choice, shorter))
                && above.iter().all(|&(longer, _)| granted.outlives(longer, choice))
        });
        let is_comparable =
            |&a: &Region| fitting.clone().all(|b| granted.outlives(a, b) || granted.outlives(b, a));
        let shorter = |a, b| if granted.outlives(a, b) { b } else { a };
        match fitting.clone().filter(is_comparable).reduce(shorter) {
            Some(choice) => {
                typed.constraints.require(hidden, choice);
                typed.constraints.require(choice, hidden);
            }
            None => faults.add(above.first().map_or(function.span, |it| it.1), Fault::Hidden),
        }
    }
}

/// Reports the bounds that the body needs and is not granted. If the function `is_code` of a closure,
/// returns those that whoever makes the closure can meet instead.
pub(super) fn check(
    Analysis { function, typed, outlived, .. }: &Analysis<'_>,
    granted: &Granted,
    is_code: bool,
    faults: &mut Faults,
) -> Bounds {
    let receiver = function.signature.receiver().filter(|_| is_code);
    let outer = receiver.into_iter().flat_map(|(_, args)| lifetime_args(args));
    let outer: BTreeSet<_> = outer.filter_map(|it| typed.params.get(&it).copied()).collect();
    let mut needs = BTreeSet::new();
    for (longer, &name) in typed.universals.iter() {
        for (shorter, span) in outlived_by(typed, outlived, longer) {
            if granted.outlives(longer, shorter) {
                continue;
            }
            if !outer.contains(&longer) {
                faults.add(span, Fault::Ungranted { shorter });
                continue;
            }
            // The closure's maker cannot name a lifetime that each call chooses, but it can name one
            // that is known to be longer.
            let mut stand_ins = outer.get(&shorter).into_iter().chain(&outer);
            let stand_in = stand_ins.find(|&&it| granted.outlives(it, shorter));
            needs.insert((name, typed.universals[stand_in.copied().unwrap_or(Region::STATIC)]));
        }
    }
    needs
}
