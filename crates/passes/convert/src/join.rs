//! Forward jumps, and the join points where they meet.
//!
//! A jump is recorded as an [`Edge`] until conversion reaches its target. If there is only one
//! edge, conversion simply continues from where that edge left off. Several edges get a
//! continuation, whose parameters are only the result words and the mutables that may differ
//! between them.

use std::collections::BTreeMap;

use midspan_base::{Hint, Id};
use midspan_env::{Cell, Extent, Point, Target, Value};
use midspan_flambda::{Cont, Simples};
use smallvec::SmallVec;

use crate::Converter;
use crate::emit::{Port, unnamed};

/// A path that waits for its target.
#[derive(Clone)]
pub(crate) struct Edge {
    pub(crate) port: Port,
    pub(crate) point: Point,
    pub(crate) value: Value,
}

impl Converter<'_> {
    /// Ends the path by taking `value` to `target`.
    pub(crate) fn send(&mut self, target: Target, value: Value) {
        let edge = self.suspend(value);
        self.edges.grow(target.index() + 1, Vec::new());
        let waiting = &mut self.edges[target];
        if waiting.is_empty() {
            *waiting = self.spare_lists.pop().unwrap_or_default();
        }
        waiting.push(edge);
    }

    pub(crate) fn is_reached(&self, target: Target) -> bool {
        self.edges.get(target).is_some_and(|edges| !edges.is_empty())
    }

    /// Removes the edges that wait for `target`.
    pub(crate) fn take_edges(&mut self, target: Target) -> Vec<Edge> {
        if self.is_reached(target) { std::mem::take(&mut self.edges[target]) } else { Vec::new() }
    }

    /// Carries on at `target` with the value that was sent there, if any was.
    pub(crate) fn arrive(&mut self, target: Target) -> Option<Value> {
        let edges = self.gather(target)?;
        self.merge(target, edges)
    }

    /// Removes the edges that wait for `target`, and brings them out of their traps and regions.
    ///
    /// Edges that leave the same trap or region meet first and leave it together. Otherwise
    /// an exit from each level of a deep nest would make a quadratic number of pops.
    pub(crate) fn gather(&mut self, target: Target) -> Option<Vec<Edge>> {
        let edges = self.take_edges(target);
        let home = self.env.extent_at(target);
        if edges.iter().all(|edge| edge.point.extent() == home) {
            return Some(edges);
        }
        let mut by_extent: BTreeMap<Extent, Vec<Edge>> = BTreeMap::new();
        for edge in edges {
            by_extent.entry(edge.point.extent()).or_default().push(edge);
        }
        loop {
            let (extent, edges) = by_extent.pop_last()?;
            if extent == home && by_extent.is_empty() {
                return Some(edges);
            }
            let value = self.merge(target, edges)?;
            let crossing = self.env.step_towards(target);
            let crossing = self.checked(crossing)?;
            self.cross(crossing);
            let edge = self.suspend(value);
            by_extent.entry(edge.point.extent()).or_default().push(edge);
        }
    }

    /// Carries on where `edges` meet. They are in one extent, on their way to `target`.
    pub(crate) fn merge(&mut self, target: Target, mut edges: Vec<Edge>) -> Option<Value> {
        let value = match edges.len() {
            0 => return None,
            1 => self.resume(edges.pop()?),
            _ => self.join(target, &mut edges),
        };
        self.spare_lists.push(edges);
        Some(value)
    }

    /// Drains two or more edges into a new continuation, and carries on there.
    fn join(&mut self, target: Target, edges: &mut Vec<Edge>) -> Value {
        let meeting = self.env.meet(target, edges.iter().map(|edge| edge.point));
        let cont = self.new_cont();
        let (value, passed) = self.result_params(cont, edges);
        for edge in edges.drain(..) {
            let mut args = self.resume(edge).words();
            let mut passed = passed.iter();
            args.retain(|_| passed.next() == Some(&true));
            self.jump_with(cont, args, &meeting.cells);
        }
        self.env.resume(meeting.point);
        self.enter(cont, &meeting.cells);
        value
    }

    /// Gives `cont` a parameter for each word of the value on which `edges` differ. Returns the
    /// value as `cont` sees it, and which of its words are passed.
    fn result_params(&mut self, cont: Cont, edges: &[Edge]) -> (Value, SmallVec<[bool; 8]>) {
        let first = edges[0].value.words();
        let mut passed = SmallVec::from_elem(false, first.len());
        let mut hints: SmallVec<[Hint; 8]> = first.iter().map(|&word| self.hint(word)).collect();
        for edge in &edges[1..] {
            for (index, (word, &expected)) in edge.value.words().into_iter().zip(&first).enumerate()
            {
                passed[index] |= word != expected;
                if self.hint(word) != hints[index] {
                    hints[index] = Hint::Any;
                }
            }
        }
        let mut words = passed.iter().zip(hints);
        let value = edges[0].value.map(&mut |word| match words.next() {
            Some((true, hint)) => self.param(cont, unnamed(self.kind(word), hint)),
            _ => word,
        });
        (value, passed)
    }

    /// Ends the path by passing `args`, and then the current words of `cells`, to `cont`.
    pub(crate) fn jump_with(&mut self, cont: Cont, mut args: Simples, cells: &[Cell]) {
        args.extend(cells.iter().map(|&cell| self.env.get(cell)));
        self.jump(cont, args);
    }

    /// Carries on in `cont`, which receives `cells` after its other parameters.
    pub(crate) fn enter(&mut self, cont: Cont, cells: &[Cell]) {
        for &cell in cells {
            let info = self.env.describe(cell, self.program);
            let param = self.param(cont, info);
            self.env.set(cell, param);
        }
        self.frame.cursor = Port::End(cont);
    }

    fn suspend(&self, value: Value) -> Edge {
        Edge { port: self.frame.cursor, point: self.env.point(), value }
    }

    /// Carries on from where `edge` was left, with its value.
    pub(crate) fn resume(&mut self, edge: Edge) -> Value {
        self.frame.cursor = edge.port;
        self.env.resume(edge.point);
        edge.value
    }
}
