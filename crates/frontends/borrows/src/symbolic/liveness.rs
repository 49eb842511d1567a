//! What a join needs to know about the code around it: which locals are live, and which locals a
//! loop may change. As in Rust, a reference that is no longer live does not keep its place
//! borrowed.

use std::collections::BTreeMap;

use midspan_base::{IdMap, descend};
use rustc_hash::FxHashMap;

use super::local_set::LocalSet;
use crate::ir::Function;
use crate::{Borrow, Label, Local, Operand, Place, Rvalue, Statement};

/// The locals that some code may change, themselves or through a reference.
pub(super) type Changes = BTreeMap<Local, Change>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    Values,
    /// Its references may come to point elsewhere, too.
    References,
}

fn note(changes: &mut Changes, local: Local, change: Change) {
    changes.entry(local).and_modify(|known| *known = change.max(*known)).or_insert(change);
}

fn note_place(changes: &mut Changes, place: &Place) {
    note(
        changes,
        place.local,
        if place.ty.holds_references() { Change::References } else { Change::Values },
    );
}

pub(super) struct Liveness {
    /// What is live when a block has been left.
    pub(super) after: IdMap<Label, LocalSet>,
    /// What is live at the start of each round of a loop.
    pub(super) before: IdMap<Label, LocalSet>,
    /// What a loop changes.
    pub(super) changed: IdMap<Label, Changes>,
}

struct Analysis<'a> {
    function: &'a Function,
    found: Liveness,
    /// For a local that holds a two-phase borrow, the local that its second phase starts from.
    reserved: FxHashMap<Local, Local>,
    is_settled: bool,
}

impl Liveness {
    pub(super) fn new(function: &Function) -> Self {
        let mut at_return = LocalSet::new(function.locals.len());
        let [after, before] =
            [(); 2].map(|()| IdMap::filled(function.blocks.len(), at_return.clone()));
        at_return.insert(Local::RESULT);
        let changed = IdMap::filled(function.blocks.len(), Changes::new());
        let reserved = function.reservations().map(|(local, place)| (local, place.local));
        let found = Self { after, before, changed };
        let mut analysis =
            Analysis { function, found, reserved: reserved.collect(), is_settled: false };
        while !std::mem::replace(&mut analysis.is_settled, true) {
            analysis.block(Function::body(), at_return.clone(), false);
        }
        analysis.changes(Function::body(), &mut Changes::new());
        analysis.found
    }
}

impl Analysis<'_> {
    /// What is live before a block, given what is after it.
    fn block(&mut self, label: Label, after: LocalSet, is_loop: bool) -> LocalSet {
        let block = &self.function.blocks[label];
        let mut live = if is_loop { self.found.before[label].clone() } else { after.clone() };
        self.found.after[label] = after;
        for (statement, _) in block.statements.iter().rev() {
            descend(|| self.statement(statement, &mut live));
        }
        block.locals.iter().for_each(|&local| live.remove(local));
        if is_loop && live != self.found.before[label] {
            (self.found.before[label], self.is_settled) = (live.clone(), false);
        }
        live
    }

    fn statement(&mut self, statement: &Statement, live: &mut LocalSet) {
        let assign = |live: &mut LocalSet, place: &Place| {
            if place.path.is_empty() {
                live.remove(place.local);
            } else {
                live.insert(place.local);
            }
        };
        match statement {
            Statement::Assign(to, Rvalue::Borrow(_, from) | Rvalue::Discriminant(from)) => {
                assign(live, to);
                live.insert(from.local);
            }
            Statement::Assign(to, _) | Statement::Call(to, ..) => assign(live, to),
            Statement::Swap(left, right) => {
                [left, right].iter().for_each(|it| live.insert(it.local))
            }
            Statement::Switch(place, ..) => {
                let after = live.clone();
                live.clear();
                for arm in statement.blocks() {
                    live.add_all(&self.block(arm, after.clone(), false));
                }
                live.insert(place.local);
            }
            Statement::Block(body) => *live = self.block(*body, live.clone(), false),
            Statement::Loop(body) => *live = self.block(*body, live.clone(), true),
            Statement::Break(label) => live.clone_from(&self.found.after[*label]),
            Statement::Continue(label) => live.clone_from(&self.found.before[*label]),
            Statement::Return => {
                live.clear();
                live.insert(Local::RESULT);
            }
            Statement::Panic(_) | Statement::Unreachable => live.clear(),
            Statement::Print(_) => {}
        }
        for operand in statement.operands() {
            if let Operand::Copy(place) | Operand::Move(place) = operand {
                live.insert(place.local);
                self.reserved.get(&place.local).into_iter().for_each(|&it| live.insert(it));
            }
        }
    }

    /// Adds the locals from outside a block that it may change.
    fn changes(&mut self, label: Label, changed: &mut Changes) {
        let block = &self.function.blocks[label];
        for (statement, _) in &block.statements {
            match statement {
                Statement::Assign(to, Rvalue::Borrow(Borrow::Mutable | Borrow::TwoPhase, from))
                | Statement::Swap(to, from) => {
                    [to, from].into_iter().for_each(|place| note_place(changed, place));
                }
                Statement::Assign(to, _) | Statement::Call(to, ..) => note_place(changed, to),
                Statement::Loop(body) => {
                    let mut inside = Changes::new();
                    descend(|| self.changes(*body, &mut inside));
                    inside.iter().for_each(|(&local, &change)| note(changed, local, change));
                    self.found.changed[*body] = inside;
                }
                _ => descend(|| {
                    statement.blocks().into_iter().for_each(|inner| self.changes(inner, changed))
                }),
            }
        }
        block.locals.iter().for_each(|local| _ = changed.remove(local));
    }
}
