//! Checks that a place holds a value when it is used, and may be changed when it is changed.
//!
//! A move leaves a hole, and so does the start of a local's scope. The hole is followed along every
//! path until an assignment fills it, and any use of it on the way is an error.

use midspan_base::{Id, Mutability};
use rustc_hash::FxHashMap;

use super::Analysis;
use super::fault::{Fault, Faults};
use super::flow::{Access, Action};
use super::graph::Point;
use super::index::Among;
use super::path::{Overlap, Part, is_prefix, overlap};
use crate::{Borrow, Local};

pub(super) fn check(analysis: &Analysis<'_>, faults: &mut Faults) {
    let Analysis { function, flow, graph, index, .. } = analysis;
    let mut moves: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (point, access) in flow.accesses() {
        if let Some(fault) = forbidden(analysis, point, access) {
            faults.add(access.span, fault);
        } else if access.action == Action::Move {
            let nearby = index.near(access.local, &access.path, Among::All);
            if nearby.within(flow.future(point)).next().is_some() {
                let starts = graph.successors(point).map(|next| (next, Some(point)));
                moves.entry((access.local, &access.path[..])).or_default().extend(starts);
            }
        }
    }
    for (local, variable) in function.locals.iter().filter(|(it, _)| !index.of(*it).is_empty()) {
        let is_param = (1..=function.signature.params.len()).contains(&local.index());
        if !is_param {
            follow_hole(analysis, local, &[], vec![(flow.scope(local).start, None)], faults);
        }
        if variable.mutability == Mutability::Immutable {
            assigned_once(analysis, local, is_param, faults);
        }
    }
    for ((local, path), starts) in moves {
        follow_hole(analysis, local, path, starts, faults);
    }
}

/// What is wrong with `access` whatever came before it.
fn forbidden(analysis: &Analysis<'_>, at: Point, access: &Access<'_>) -> Option<Fault> {
    let Access { action, local, path, .. } = access;
    let is_borrowed = path.iter().any(Part::is_target);
    let is_fixed =
        |it: &Part| matches!(it, Part::Field(_) | Part::ArrayElement(_) | Part::ArrayRest(..));
    match action {
        Action::Move if is_borrowed => Some(Fault::BehindReference(at)),
        Action::Move => (!path.iter().all(is_fixed)).then_some(Fault::MovedElement(at)),
        Action::Assign | Action::Borrow(Borrow::Mutable | Borrow::TwoPhase) => {
            if path.contains(&Part::SharedTarget) {
                return Some(Fault::BehindReference(at));
            }
            let is_mutable = analysis.function.locals[*local].mutability == Mutability::Mutable;
            (!is_mutable && !is_borrowed && !access.defines()).then_some(Fault::Immutable(at))
        }
        _ => None,
    }
}

#[derive(PartialEq)]
enum Effect {
    Misses,
    Fills,
    Uses,
}

fn effect(access: &Access<'_>, hole: &[Part]) -> Effect {
    match (access.action, overlap(&access.path, hole)) {
        (_, Overlap::Apart) | (Action::Activate(_) | Action::Mention, _) => Effect::Misses,
        (Action::Assign, _) if is_prefix(&access.path, hole) => Effect::Fills,
        (Action::Measure, Overlap::Around(_)) => Effect::Misses,
        _ => Effect::Uses,
    }
}

/// Follows the hole at `path` from `starts`, each of which has the move that made the hole, if any.
fn follow_hole(
    Analysis { flow, graph, index, .. }: &Analysis<'_>,
    local: Local,
    path: &[Part],
    starts: Vec<(Point, Option<Point>)>,
    faults: &mut Faults,
) {
    let (scope, nearby) = (flow.scope(local), index.near(local, path, Among::All));
    let effect_at = |point| effect(flow.access(point), path);
    graph.walk(starts, |range, moved| {
        if !scope.contains(&range.start) {
            return range.start;
        }
        let end = range.end.min(scope.end);
        let at = nearby.first(range.start..end, |point| effect_at(point) != Effect::Misses);
        if at == range.start && effect_at(at) == Effect::Uses {
            faults.add(flow.access(at).span, Fault::Hole { at, moved });
        }
        at
    });
}

/// Checks that no path assigns the immutable `local` when it has had a value.
fn assigned_once(analysis: &Analysis<'_>, local: Local, is_param: bool, faults: &mut Faults) {
    let Analysis { flow, graph, index, .. } = analysis;
    let (scope, nearby) = (flow.scope(local), index.near(local, &[], Among::Writes));
    let defines = |point| flow.access(point).defines();
    let assignments = nearby.within(scope.clone()).filter(|&point| defines(point));
    let starts = assignments.flat_map(|point| graph.successors(point)).chain(is_param.then_some(0));
    graph.walk(starts.map(|start| (start, ())), |range, ()| {
        if !scope.contains(&range.start) {
            return range.start;
        }
        let at = nearby.first(range.start..range.end.min(scope.end), defines);
        if at == range.start {
            faults.add(flow.access(at).span, Fault::Immutable(at));
        }
        at
    });
}
