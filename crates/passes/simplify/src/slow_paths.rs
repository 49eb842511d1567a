//! Keeps the slow paths of a dynamic language's arithmetic from joining its fast paths.
//!
//! Where a slow path joins, all that the tests before it have shown is lost, and must be tested again. So
//! a function gets two versions of its code. A [rare](Cfg::rare) branch leaves the fast version for the
//! general one, which comes back only at the head of a loop. The forward pass then removes the repeated
//! tests. This is basic block versioning (Chevalier-Boisvert and Feeley, 2015) with just two versions.

use std::collections::BTreeSet;

use midspan_base::{IdMap, Kind, Prim, Shape};
use midspan_flambda::{
    Callee, Cfg, Cont, Continuation, Function, Op, Simple, Simples, Terminator, Var,
};
use rustc_hash::FxHashMap;

use crate::body;
use crate::world::heading;

/// The largest function that is split, and the most variables that may be live at one of its joins.
const MAX_SIZE: usize = 600;
const MAX_LIVE: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Version {
    Fast,
    General,
}

type Renaming = FxHashMap<Var, Var>;

struct Splitter<'a> {
    old: &'a Function,
    cfg: &'a Cfg,
    is_rare: IdMap<Cont, bool>,
    /// For each join, the variables that are live into it. Its copies take them as parameters.
    live: IdMap<Cont, Option<Vec<Var>>>,
    new: Function,
    joins: FxHashMap<(Cont, Version), Cont>,
    /// The continuations to copy, each with its copy and the variables in scope.
    pending: Vec<(Cont, Version, Cont, Renaming)>,
}

fn tests_for_int(cont: &Continuation) -> bool {
    cont.bindings.iter().any(|it| it.op == Op::Prim(Prim::Is(Shape::Int)))
}

/// Gives the split function, if `old` is likely to run often and to gain.
pub(crate) fn split(old: &Function) -> Option<Function> {
    let conts = || old.conts.iter().map(|(_, cont)| cont);
    // Traps, regions and frame variables cannot be passed to a join.
    let is_plain = |cont: &Continuation| {
        cont.terminator.pushed().is_none()
            && !cont.bindings.iter().any(|it| matches!(it.op, Op::Variable(_)))
    };
    if conts().filter(|cont| tests_for_int(cont)).nth(1).is_none()
        || body::size(old) > MAX_SIZE
        || !conts().all(is_plain)
        || old.vars.iter().any(|(_, var)| var.kind == Kind::Region)
    {
        return None;
    }
    let cfg = &Cfg::new(old);
    let repeats = |&cont: &Cont| {
        let callee = old[cont].terminator.as_apply().map(|call| call.callee);
        cfg.is_loop_header(cont) || matches!(callee, Some(Callee::Direct(..)))
    };
    let is_rare = cfg.order().iter().any(repeats).then(|| cfg.rare(old))?;
    tests_after_joining(old, cfg, &is_rare).then_some(())?;
    let live = live_at_joins(old, cfg)?;
    let mut splitter = Splitter {
        old,
        cfg,
        is_rare,
        live,
        new: heading(old),
        joins: FxHashMap::default(),
        pending: Vec::new(),
    };
    let mut names = Renaming::default();
    splitter.new.closure = old.closure.map(|closure| splitter.define(&mut names, closure));
    splitter.new[Cont::ENTRY].params =
        old[Cont::ENTRY].params.iter().map(|&it| splitter.define(&mut names, it)).collect();
    splitter.pending.push((Cont::ENTRY, Version::Fast, Cont::ENTRY, names));
    while let Some((cont, version, copy, names)) = splitter.pending.pop() {
        splitter.copy(cont, version, copy, names);
    }
    Some(splitter.new)
}

/// Whether a fast path tests for an int after a slow path has joined it.
fn tests_after_joining(function: &Function, cfg: &Cfg, is_rare: &IdMap<Cont, bool>) -> bool {
    let mut is_joined = is_rare.clone();
    cfg.order().iter().any(|&id| {
        if is_joined[id] {
            function[id].terminator.for_each_target(|to| is_joined[to] |= !cfg.is_loop_header(to));
        }
        is_joined[id] && !is_rare[id] && tests_for_int(&function[id])
    })
}

fn live_at_joins(function: &Function, cfg: &Cfg) -> Option<IdMap<Cont, Option<Vec<Var>>>> {
    let mut live = IdMap::filled(function.conts.len(), BTreeSet::new());
    let mut entries = IdMap::filled(function.conts.len(), 0);
    for &id in cfg.order().iter().rev() {
        let (cont, mut own) = (&function[id], BTreeSet::new());
        cont.terminator.for_each_target(|to| {
            own.extend(&live[to]);
            entries[to] += 1;
        });
        cont.for_each_operand(|operand| own.extend(operand.as_var()));
        cont.params
            .iter()
            .chain(cont.bindings.iter().map(|it| &it.var))
            .for_each(|it| _ = own.remove(it));
        live[id] = Some(own).filter(|own| own.len() <= MAX_LIVE)?;
    }
    // What is live into a loop is live all through it.
    for &id in cfg.order() {
        let through = cfg.enclosing_loop(id).map(|header| live[header].clone());
        live[id].extend(through.into_iter().flatten());
    }
    Some(
        live.iter()
            .map(|(id, vars)| (entries[id] > 1).then(|| vars.iter().copied().collect()))
            .collect(),
    )
}

impl Splitter<'_> {
    fn define(&mut self, names: &mut Renaming, var: Var) -> Var {
        *names.entry(var).insert_entry(self.new.vars.alloc(self.old[var])).get()
    }

    /// A copy of `cont` that is yet to be filled in, with `more` parameters after its own.
    fn open(&mut self, cont: Cont, version: Version, more: &[Var], mut names: Renaming) -> Cont {
        let params = self.old[cont].params.iter().chain(more);
        let params: Vec<_> = params.map(|&it| self.define(&mut names, it)).collect();
        let copy = self.new.conts.alloc(Continuation::new(params));
        self.pending.push((cont, version, copy, names));
        copy
    }

    fn copy(&mut self, cont: Cont, version: Version, copy: Cont, mut names: Renaming) {
        let Continuation { mut bindings, mut terminator, .. } = self.old[cont].clone();
        bindings.iter_mut().for_each(|binding| binding.var = self.define(&mut names, binding.var));
        let rename = |operand: &mut Simple| {
            *operand = operand.as_var().map_or(*operand, |it| names[&it].into())
        };
        bindings.iter_mut().flat_map(|binding| &mut binding.args).for_each(rename);
        terminator.for_each_operand_mut(rename);
        terminator.for_each_target_mut(|to| *to = self.edge(*to, version, &names));
        (self.new[copy].bindings, self.new[copy].terminator) = (bindings, terminator);
    }

    /// A new continuation that stands for `to` on one edge.
    fn edge(&mut self, to: Cont, version: Version, names: &Renaming) -> Cont {
        let version = match () {
            () if self.is_rare[to] => Version::General,
            () if self.cfg.is_loop_header(to) => Version::Fast,
            () => version,
        };
        let Some(live) = self.live[to].clone() else {
            return self.open(to, version, &[], names.clone());
        };
        let join = self.joins.get(&(to, version)).copied();
        let join = join.unwrap_or_else(|| self.open(to, version, &live, Renaming::default()));
        self.joins.insert((to, version), join);
        let params: Vec<_> =
            self.old[to].params.iter().map(|&it| self.new.vars.alloc(self.old[it])).collect();
        let args: Simples =
            params.iter().chain(live.iter().map(|it| &names[it])).map(|&it| it.into()).collect();
        self.new.conts.alloc(Continuation {
            terminator: Terminator::jump(join, args),
            ..Continuation::new(params)
        })
    }
}
