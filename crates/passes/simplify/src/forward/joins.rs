//! Join points: merges edges, starts loops, and threads a jump past a test whose outcome it
//! decides.

use std::rc::Rc;

use midspan_base::{Effects, Hint, Prim, Shape};
use midspan_flambda::{Binding, Cont, Jump, Op, Simple, Simples, Terminator, Var, VarInfo};
use smallvec::SmallVec;

use super::facts::{Learnt, Shown};
use super::{Edge, Forward, Frame};

/// The most that is copied to thread one edge.
const MAX_COPIED_BINDINGS: usize = 3;
const MAX_COPIED_PARAMS: usize = 12;
const MAX_COPIED_ARMS: usize = 32;

impl Forward<'_, '_> {
    /// Writes `cont`, which all of `edges` go to.
    pub(super) fn arrive(&mut self, frame: &mut Frame<'_>, cont: Cont, mut edges: Vec<Edge>) {
        let (body, carried) = (frame.body, frame.carried.remove(&cont));
        let params = carried.as_deref().unwrap_or(&body.function[cont].params);
        let infos: SmallVec<[VarInfo; 4]> =
            params.iter().map(|&param| body.function[param]).collect();
        if body.cfg.is_loop_header(cont) {
            let values = self.open_loop(edges, &infos);
            self.forget(body.written[&cont]);
            frame.headers.insert(cont, self.at.block);
            return self.enter(frame, cont, params, values);
        }
        if edges.len() > 1 {
            for edge in self.take_threaded(frame, cont, params, &mut edges) {
                let values = self.follow(edge, &infos);
                self.enter(frame, cont, params, values);
            }
        }
        if let Some(values) = self.merge(edges, &infos) {
            self.enter(frame, cont, params, values);
        }
    }

    fn enter(&mut self, frame: &mut Frame<'_>, cont: Cont, params: &[Var], values: Simples) {
        params.iter().zip(values).for_each(|(&param, value)| frame.values[param] = value);
        self.continuation(frame, cont);
    }

    /// Carries on from `edge` alone, and gives its arguments.
    fn follow(&mut self, edge: Edge, infos: &[VarInfo]) -> Simples {
        self.at = edge.from;
        if let Some((var, learnt)) = edge.learnt {
            self.learn(var, learnt);
        }
        // A call's results are named and hinted by the continuation that they go to.
        let here = &self.out[self.at.block];
        if self.at.block != Cont::ENTRY
            && here.bindings.is_empty()
            && here.params.len() == infos.len()
        {
            for (index, (&arg, info)) in edge.args.iter().zip(infos).enumerate() {
                let param = self.out[self.at.block].params[index];
                let own = &mut self.out.vars[param];
                if arg == param.into() && own.name.is_none() && own.hint == Hint::Any {
                    *own = *info;
                }
            }
        }
        edge.args
    }

    fn learn(&mut self, var: Var, learnt: Learnt) {
        self.facts[var].learnt = Some((self.at.block, learnt));
        let Some(Binding { op, args, .. }) = self.definition(var.into()) else { return };
        let (op, subject) = (*op, args.first().copied().unwrap_or(Simple::UNIT));
        match (learnt, op, &args[..]) {
            (Learnt::Is(1), Op::Prim(Prim::Same), &[Simple::Var(equal), Simple::Literal(to)]) => {
                self.facts[equal].learnt = Some((self.at.block, Learnt::Is(to.bits())));
            }
            (Learnt::Is(1), Op::Prim(Prim::Is(shape)), _) => {
                self.show(subject, Shown::Shape(shape))
            }
            (Learnt::Is(0), Op::Prim(Prim::Is(Shape::Int)), _) => self.show(subject, Shown::Object),
            (Learnt::Is(1), Op::HasCode(code), _) => self.show(subject, Shown::Code(code)),
            _ => {}
        }
    }

    /// Carries on from where `edges` meet, if there are any, and gives what they pass.
    pub(super) fn merge(&mut self, mut edges: Vec<Edge>, infos: &[VarInfo]) -> Option<Simples> {
        if edges.len() < 2 {
            return edges.pop().map(|edge| self.follow(edge, infos));
        }
        let first = &edges[0];
        let differs: SmallVec<[bool; 8]> = (0..infos.len())
            .map(|at| edges.iter().any(|edge| edge.args[at] != first.args[at]))
            .collect();
        let mut values = first.args.clone();
        self.join(edges, infos, &differs, &mut values);
        Some(values)
    }

    fn open_loop(&mut self, edges: Vec<Edge>, infos: &[VarInfo]) -> Simples {
        let mut values = edges[0].args.clone();
        self.join(edges, infos, &vec![true; infos.len()], &mut values);
        values
    }

    /// Ends `edges` at a new continuation, with a parameter in place of each value that is `passed`.
    fn join(&mut self, edges: Vec<Edge>, infos: &[VarInfo], passed: &[bool], values: &mut Simples) {
        let places = || (0..infos.len()).filter(|&at| passed[at]);
        let params: SmallVec<[Var; 4]> = places().map(|at| self.declare(infos[at])).collect();
        places().zip(&params).for_each(|(at, &param)| values[at] = param.into());
        let blocks = edges.iter().map(|edge| edge.from.block);
        let dominator =
            blocks.reduce(|a, b| self.tree.common_ancestor(a, b)).expect("there is an edge");
        let (to, memory) = (self.block(dominator, params), edges[0].from.memory);
        let changed = edges.iter().map(|edge| edge.from.memory.difference(memory)).collect();
        for edge in edges {
            self.at = edge.from;
            self.end(Terminator::Jump(Jump {
                to,
                args: places().map(|at| edge.args[at]).collect(),
                trap: None,
            }));
        }
        self.at.block = to;
        self.forget(changed);
    }

    /// Removes and returns the edges for which `cont` is worth copying. That is all of them if
    /// `cont` only returns, and otherwise those that decide its test. The variables that `cont`
    /// defines are then passed to its successors as arguments.
    fn take_threaded(
        &self,
        frame: &mut Frame<'_>,
        cont: Cont,
        params: &[Var],
        edges: &mut Vec<Edge>,
    ) -> Vec<Edge> {
        let source = &frame.body.function[cont];
        let is_cheap = |op: Op| {
            matches!(op, Op::Prim(_) | Op::HasCode(_))
                && matches!(op.effects(), Effects::Pure | Effects::Reads)
        };
        if params.len() > MAX_COPIED_PARAMS
            || source.bindings.len() > MAX_COPIED_BINDINGS
            || !source.bindings.iter().all(|binding| is_cheap(binding.op))
        {
            return Vec::new();
        }
        let mut tested = match &source.terminator {
            Terminator::Return(_) if source.bindings.is_empty() => return std::mem::take(edges),
            Terminator::If(condition, ..) => *condition,
            Terminator::Switch(switch) if switch.arms.len() <= MAX_COPIED_ARMS => switch.scrutinee,
            _ => return Vec::new(),
        };
        for binding in source.bindings.iter().rev() {
            if tested == binding.var.into() {
                tested = binding
                    .args
                    .iter()
                    .copied()
                    .find(|arg| arg.as_var().is_some())
                    .unwrap_or(tested);
            }
        }
        let Some(index) = params.iter().position(|&param| tested == param.into()) else {
            return Vec::new();
        };
        let asks_shape = source.bindings.iter().any(|it| matches!(it.op, Op::Prim(Prim::Is(_))));
        let decides = |edge: &Edge| {
            let arg = edge.args[index];
            let is_int = asks_shape && self.shape(arg) == Some(Shape::Int);
            arg.as_var().is_none() || self.is_object(arg) || self.is_test(arg) || is_int
        };
        if !edges.iter().any(decides) || !carry_past(frame, cont, params) {
            return Vec::new();
        }
        edges.extract_if(.., |edge| decides(edge)).collect()
    }
}

/// Arranges to pass the variables that `cont` defines to those successors that have no other
/// predecessor. Returns false if any other code uses the variables.
fn carry_past(frame: &mut Frame<'_>, cont: Cont, params: &[Var]) -> bool {
    let body = frame.body;
    let (source, subtree) = (&body.function[cont], body.cfg.subtree(cont));
    let mut own: SmallVec<[Cont; 4]> = SmallVec::new();
    source.terminator.for_each_target(|to| own.extend((body.entries[to] == 1).then_some(to)));
    let mut covered = subtree.start + 1;
    while covered < subtree.end && own.contains(&body.cfg.order()[covered]) {
        covered = body.cfg.subtree(body.cfg.order()[covered]).end;
    }
    let defined = params.iter().copied().chain(source.bindings.iter().map(|binding| binding.var));
    let used_later: Rc<[Var]> =
        defined.filter(|&var| body.uses[var].last > subtree.start).collect();
    let is_contained =
        covered == subtree.end || used_later.iter().all(|&var| body.uses[var].last < covered);
    if is_contained {
        frame.carried.extend(own.into_iter().map(|to| (to, Rc::clone(&used_later))));
    }
    is_contained
}
