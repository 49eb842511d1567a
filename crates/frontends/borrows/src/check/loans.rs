//! Checks that nothing conflicts with a loan while the loan is in force.
//!
//! A loan is followed from its borrow along every path, for as long as its region is live. It also
//! ends when a reference that it goes through is overwritten or goes out of scope.

use super::Analysis;
use super::fault::{Fault, Faults};
use super::flow::{Access, Action, Loan};
use super::graph::Point;
use super::index::Among;
use super::liveness::Liveness;
use super::path::{Overlap, Part, is_prefix, overlap};
use crate::Borrow;

/// With up to this many accesses to ask about, asking is cheaper than following the loan.
const FEW: usize = 8;

pub(super) fn check(analysis: &Analysis<'_>, liveness: &mut Liveness<'_>, faults: &mut Faults) {
    analysis.flow.loans.iter().for_each(|loan| follow(analysis, liveness, loan, faults));
}

fn follow(analysis: &Analysis<'_>, liveness: &mut Liveness<'_>, loan: &Loan, faults: &mut Faults) {
    let Analysis { flow, graph, index, .. } = analysis;
    let (borrowed, region) = (loan.point, loan.region);
    let place = flow.access(borrowed);
    let dies_with_local = !place.path.iter().any(Part::is_target);
    if dies_with_local && liveness.escapes(region) {
        return faults.add(place.span, Fault::Escapes { borrowed, region });
    }
    let is_shared = matches!(loan.borrow, Borrow::Shared | Borrow::Shallow);
    let among = if is_shared { Among::Writes } else { Among::All };
    let nearby = index.near(place.local, &place.path, among);
    let conflicts_at = |point| conflicts(loan, &place.path, point, flow.access(point));

    let (hull, scope, future) =
        (liveness.hull(region), flow.scope(place.local), flow.future(borrowed));
    let may_dangle = dies_with_local && (hull.start < scope.start || scope.end < hull.end);
    let window = hull.start.max(future.start)..hull.end.min(future.end);
    let suspects: Vec<_> = nearby.within(window).take(FEW + 1).collect();
    let is_clear = |is_live: &dyn Fn(Point) -> bool| {
        let is_harmless = |&point: &Point| !conflicts_at(point) || !is_live(point);
        !may_dangle && suspects.len() <= FEW && suspects.iter().all(is_harmless)
    };
    if is_clear(&|_| true) {
        return;
    }
    let live = liveness.points(region);
    if is_clear(&|point| live.end_of_run(point).is_some()) {
        return;
    }

    let ends_at = |point| {
        let access = flow.access(point);
        access.action == Action::Assign && is_prefix(&access.path, &place.path)
    };
    graph.walk([(borrowed + 1, ())], |range, ()| {
        let Some(live_end) = live.end_of_run(range.start) else { return range.start };
        if !scope.contains(&range.start) {
            if dies_with_local {
                faults.add(place.span, Fault::Dangles { borrowed, region, at: range.start });
            }
            return range.start;
        }
        let end = range.end.min(live_end).min(scope.end);
        let at = nearby.first(range.start..end, |point| conflicts_at(point) || ends_at(point));
        if at == range.start && conflicts_at(at) {
            faults
                .add(flow.access(at).span, Fault::Conflict { at, borrowed, region: Some(region) });
        }
        at
    });
}

/// Whether `access`, which is at `point`, is forbidden by a `loan` of `lent` that is in force.
fn conflicts(loan: &Loan, lent: &[Part], point: Point, access: &Access<'_>) -> bool {
    let is_mutable = matches!(loan.borrow, Borrow::Mutable | Borrow::TwoPhase);
    let is_only_reserved = loan.borrow == Borrow::TwoPhase
        && loan.point < point
        && loan.activation.is_none_or(|activation| point < activation);
    let is_forbidden = match access.action {
        Action::Mention | Action::Borrow(Borrow::Shallow) => false,
        Action::Activate(reserved) => reserved != loan.point,
        Action::Borrow(Borrow::TwoPhase) => is_mutable,
        action => action.writes() || is_mutable && !is_only_reserved,
    };
    is_forbidden
        && match (overlap(&access.path, lent), access.action) {
            (Overlap::Apart, _) | (Overlap::Around(_), Action::Measure) => false,
            (Overlap::Same, _) => true,
            (Overlap::Inside, _) => loan.borrow != Borrow::Shallow,
            // An assignment frees the boxes that the place owns, but not what its references lend.
            (Overlap::Around(rest), Action::Assign) => !rest.iter().any(Part::is_target),
            (Overlap::Around(rest), Action::Test) => !rest.iter().any(Part::is_indirect),
            (Overlap::Around(_), _) => true,
        }
}
