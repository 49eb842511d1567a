//! The points at which each region is live.
//!
//! A region is live where a local that has it in its type may be used before it is next assigned,
//! and wherever a region that it outlives is live. A universal region is live everywhere.
//!
//! Regions that outlive each other are one component. Each component gets a *hull* at once: a single
//! range around its points, which is enough to clear most loans. Exact sets are made on demand.

use std::ops::Range;

use midspan_base::{Id, IdMap, define_id, descend};
use rustc_hash::FxHashSet;

use super::Analysis;
use super::flow::Action;
use super::graph::{Graph, Point};
use super::groups::Groups;
use super::points::Points;
use super::relate::Region;
use crate::Local;

define_id! {
    /// Regions that outlive each other. It outlives only components with lower numbers.
    struct Component;
}

const EVERYWHERE: Range<Point> = 0..Point::MAX;
const NOWHERE: Range<Point> = Range { start: Point::MAX, end: 0 };

/// Why a component is live.
#[derive(Clone)]
enum Cause {
    Local(Local),
    Points(Range<Point>),
    Outlives(Component),
}

pub(super) struct Liveness<'a> {
    analysis: &'a Analysis<'a>,
    components: IdMap<Region, Component>,
    causes: Groups<Cause>,
    hulls: IdMap<Component, Range<Point>>,
    /// The graph with its edges turned round and its points numbered from the end.
    mirror: Option<Graph>,
    of_locals: IdMap<Local, Option<Points>>,
    of_components: IdMap<Component, Option<Points>>,
}

fn around(a: Range<Point>, b: Range<Point>) -> Range<Point> {
    a.start.min(b.start)..a.end.max(b.end)
}

impl<'a> Liveness<'a> {
    pub(super) fn new(analysis: &'a Analysis<'a>) -> Self {
        let Analysis { function, flow, typed, .. } = analysis;
        let (components, count) = Components::find(analysis);
        let of = |region| components[region].index();
        let mut causes = Vec::new();
        causes.extend(typed.universals.iter().map(|(it, _)| (of(it), Cause::Points(EVERYWHERE))));
        causes.extend(flow.in_flight.iter().map(|(it, at)| (of(*it), Cause::Points(at.clone()))));
        let mut local_hulls = IdMap::filled(function.locals.len(), NOWHERE);
        for (local, ty) in typed.locals.iter() {
            causes.extend(Region::all_in(ty).map(|region| (of(region), Cause::Local(local))));
        }
        for (point, access) in flow.accesses() {
            let reach = flow.round(point).unwrap_or(point..point + 1);
            local_hulls[access.local] = around(local_hulls[access.local].clone(), reach);
        }
        for it in &typed.constraints.outlives {
            if !typed.is_universal(it.longer) && of(it.longer) != of(it.shorter) {
                causes.push((of(it.longer), Cause::Outlives(components[it.shorter])));
            }
        }
        let (causes, mut hulls) = (Groups::new(count, causes), IdMap::filled(count, NOWHERE));
        for component in 0..count {
            let parts = causes.get(component).iter().map(|cause| match cause {
                Cause::Local(local) => local_hulls[*local].clone(),
                Cause::Points(points) => points.clone(),
                Cause::Outlives(shorter) => hulls[*shorter].clone(),
            });
            hulls[Component::new(component)] = parts.fold(NOWHERE, around);
        }
        let of_locals = IdMap::filled(function.locals.len(), None);
        let of_components = IdMap::filled(count, None);
        Self { analysis, components, causes, hulls, mirror: None, of_locals, of_components }
    }

    /// A range with every point at which `region` is live.
    pub(super) fn hull(&self, region: Region) -> Range<Point> {
        self.hulls[self.components[region]].clone()
    }

    /// Whether `region` must outlive the call of the function.
    pub(super) fn escapes(&self, region: Region) -> bool {
        self.hull(region) == EVERYWHERE
    }

    pub(super) fn points(&mut self, region: Region) -> Points {
        if self.escapes(region) {
            return Points::new(vec![EVERYWHERE]);
        }
        self.of_component(self.components[region])
    }

    fn of_component(&mut self, component: Component) -> Points {
        if let Some(known) = &self.of_components[component] {
            return known.clone();
        }
        let (mut sets, mut own) = (Vec::new(), Vec::new());
        for cause in self.causes.get(component.index()).to_owned() {
            match cause {
                Cause::Local(local) => sets.push(self.of_local(local)),
                Cause::Points(points) => own.push(points),
                Cause::Outlives(shorter) => sets.push(descend(|| self.of_component(shorter))),
            }
        }
        sets.push(Points::new(own));
        self.of_components[component].insert(Points::union(sets)).clone()
    }

    /// Walks backwards from the uses of `local` to its assignments.
    fn of_local(&mut self, local: Local) -> Points {
        if let Some(known) = &self.of_locals[local] {
            return known.clone();
        }
        let flow = &self.analysis.flow;
        let count = flow.points.len();
        let flip = |point| count - 1 - point;
        let mirror = self.mirror.get_or_insert_with(|| {
            Graph::new(count, flow.edges.iter().map(|&(from, to)| (flip(to), flip(from))))
        });
        let assigned =
            self.analysis.index.of(local).iter().filter(|&&it| flow.access(it).defines());
        let assigned: Vec<_> = assigned.rev().map(|&point| flip(point)).collect();
        let scope_end = count - flow.scope(local).start;
        let uses = self.analysis.uses(local).map(|point| (flip(point), ()));
        let ranges = mirror.walk(uses, |range, ()| {
            let next = assigned.get(assigned.partition_point(|&point| point < range.start));
            range.end.min(next.copied().unwrap_or(scope_end))
        });
        let points = Points::new(
            ranges.into_iter().map(|(start, end)| count - end..count - start).collect(),
        );
        self.of_locals[local].insert(points).clone()
    }

    /// A use, to show in a message, that keeps `region` live at `point`.
    pub(super) fn later_use(&mut self, region: Region, point: Point) -> Option<Point> {
        let (mut pending, mut seen) = (vec![self.components[region]], FxHashSet::default());
        while let Some(component) = pending.pop() {
            for cause in self.causes.get(component.index()).to_owned() {
                match cause {
                    Cause::Local(local) if self.of_local(local).end_of_run(point).is_some() => {
                        return self.analysis.uses(local).min_by_key(|&it| (it < point, it));
                    }
                    Cause::Outlives(shorter) if seen.insert(shorter) => pending.push(shorter),
                    _ => {}
                }
            }
        }
        None
    }
}

impl Analysis<'_> {
    /// The points that need the value of `local`.
    fn uses(&self, local: Local) -> impl Iterator<Item = Point> {
        self.index.of(local).iter().copied().filter(|&point| {
            let access = self.flow.access(point);
            !access.defines() && !matches!(access.action, Action::Activate(_))
        })
    }
}

/// Tarjan's search for the strongly connected components of the constraints.
struct Components<'a> {
    analysis: &'a Analysis<'a>,
    states: IdMap<Region, State>,
    stack: Vec<Region>,
    count: usize,
}

#[derive(Clone, Copy)]
enum State {
    Unseen,
    /// At this height of the stack.
    Open(usize),
    Done(Component),
}

impl<'a> Components<'a> {
    /// The component of each region, and how many there are.
    fn find(analysis: &'a Analysis<'a>) -> (IdMap<Region, Component>, usize) {
        let regions = analysis.typed.constraints.regions;
        let states = IdMap::filled(regions, State::Unseen);
        let mut search = Self { analysis, states, stack: Vec::new(), count: 0 };
        let components = (0..regions).map(Region::new).map(|region| {
            search.visit(region);
            let State::Done(it) = search.states[region] else { unreachable!("the stack is empty") };
            it
        });
        (components.collect(), search.count)
    }

    /// Returns the lowest height of the stack that `region` leads to.
    fn visit(&mut self, region: Region) -> usize {
        match self.states[region] {
            State::Unseen => {}
            State::Open(height) => return height,
            State::Done(_) => return usize::MAX,
        }
        let (analysis, height) = (self.analysis, self.stack.len());
        self.states[region] = State::Open(height);
        self.stack.push(region);
        let mut lowest = height;
        if !analysis.typed.is_universal(region) {
            for it in analysis.outlived.get(region.index()) {
                lowest = lowest.min(descend(|| self.visit(it.shorter)));
            }
        }
        if lowest == height {
            let done = State::Done(Component::new(self.count));
            self.stack.drain(height..).for_each(|member| self.states[member] = done);
            self.count += 1;
        }
        lowest
    }
}
