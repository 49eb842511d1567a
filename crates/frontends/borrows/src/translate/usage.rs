//! Finds how each local of a function is used, which decides where it is kept and declared.

use midspan_base::{IdMap, descend};

use crate::ir::{Form, Function, Projection};
use crate::{Borrow, Label, Local, Operand, Place, Rvalue, Statement};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    pub(super) start: Start,
    /// Whether it is borrowed or indexed, and so must be in a block.
    pub(super) has_address: bool,
    /// Whether it or a part of it is borrowed mutably, or is assigned other than at its start.
    pub(super) is_changed: bool,
    /// The index of the first statement that uses it, in the block that it belongs to.
    pub(super) first: usize,
}

/// Where a local gets its Lambda variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Start {
    /// Nowhere, since it is not used.
    #[default]
    Never,
    /// At its first assignment, which is in this block, as all its other uses are.
    Assignment(Label),
    /// In the block that it belongs to, before the [first](Usage::first) statement that uses it.
    Scope,
}

/// Whether a use of `place` checks an index.
pub(super) fn is_checked(place: &Place) -> bool {
    place.path.iter().any(|it| matches!(it, Projection::Index(_) | Projection::Range(..)))
}

/// Whether `projection` leads to a fixed part of the same value.
pub(super) fn is_inline(projection: &Projection) -> bool {
    matches!(projection, Projection::Field(step) if step.form != Form::Box)
}

pub(super) fn of(function: &Function) -> IdMap<Local, Usage> {
    let mut locals = IdMap::filled(function.locals.len(), Usage::default());
    locals[Local::RESULT].start = Start::Scope;
    function.params().for_each(|param| locals[param].start = Start::Assignment(Function::body()));
    let mut owners = IdMap::filled(function.locals.len(), Function::body());
    for (label, block) in function.blocks.iter() {
        block.locals.iter().for_each(|&local| owners[local] = label);
    }
    let positions = IdMap::filled(function.blocks.len(), None);
    let mut walk = Walk { function, locals, owners, positions };
    walk.block(Function::body());
    walk.locals
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    /// A shared borrow.
    Share,
    /// A mutable borrow.
    Lend,
}

struct Walk<'p> {
    function: &'p Function,
    locals: IdMap<Local, Usage>,
    owners: IdMap<Local, Label>,
    /// The index of the current statement of each open block.
    positions: IdMap<Label, Option<usize>>,
}

impl Walk<'_> {
    fn block(&mut self, label: Label) {
        for (index, (statement, _)) in self.function.blocks[label].statements.iter().enumerate() {
            self.positions[label] = Some(index);
            self.statement(statement, label);
            statement.blocks().into_iter().for_each(|inner| descend(|| self.block(inner)));
        }
        self.positions[label] = None;
    }

    fn statement(&mut self, statement: &Statement, label: Label) {
        for operand in statement.operands() {
            if let Operand::Copy(place) | Operand::Move(place) = operand {
                self.place(place, Access::Read);
            }
        }
        match statement {
            Statement::Assign(to, rvalue) => {
                match rvalue {
                    Rvalue::Borrow(Borrow::Shared, from) => self.place(from, Access::Share),
                    Rvalue::Borrow(_, from) => self.place(from, Access::Lend),
                    Rvalue::Discriminant(of) | Rvalue::Length(of) => self.place(of, Access::Read),
                    _ => {}
                }
                self.assign(to, label);
            }
            Statement::Call(to, ..) | Statement::CallPointer(to, ..) => self.assign(to, label),
            Statement::Mention(place) | Statement::Switch(place, ..) => {
                self.place(place, Access::Read)
            }
            Statement::Swap(left, right) => {
                [left, right].into_iter().for_each(|place| self.place(place, Access::Write));
            }
            _ => {}
        }
    }

    fn assign(&mut self, place: &Place, label: Label) {
        if place.path.is_empty() && self.usage(place.local).start == Start::Never {
            self.locals[place.local].start = Start::Assignment(label);
        } else {
            self.place(place, Access::Write);
        }
    }

    fn place(&mut self, place: &Place, access: Access) {
        self.mention(place.local);
        for projection in &place.path {
            match *projection {
                Projection::Index(index) => self.mention(index),
                Projection::Range(start, end) => {
                    [start, end].into_iter().for_each(|it| self.mention(it))
                }
                _ => {}
            }
        }
        let usage = &mut self.locals[place.local];
        match place.path.iter().find(|it| !is_inline(it)) {
            Some(Projection::Deref | Projection::Field(_)) => {}
            index => {
                usage.has_address |=
                    index.is_some() || matches!(access, Access::Share | Access::Lend);
                // An array that is indexed is in a block, so such a store changes no variable.
                usage.is_changed |=
                    index.is_none() && matches!(access, Access::Write | Access::Lend);
            }
        }
    }

    fn mention(&mut self, local: Local) {
        let start = self.usage(local).start;
        if !matches!(start, Start::Assignment(label) if self.positions[label].is_some()) {
            let usage = &mut self.locals[local];
            (usage.start, usage.is_changed) = (Start::Scope, true);
        }
    }

    /// The usage so far of a local that the current statement uses.
    fn usage(&mut self, local: Local) -> Usage {
        if self.locals[local].start == Start::Never {
            self.locals[local].first = self.positions[self.owners[local]].unwrap_or(0);
        }
        self.locals[local]
    }
}
