//! Finds how each local of a function is used, which decides where it is kept and declared.

use midspan_base::{IdMap, descend};

use crate::ir::{Form, Function, Projection};
use crate::{Borrow, Label, Local, Operand, Place, Rvalue, Statement};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    pub(super) start: Start,
    /// Whether it is borrowed or indexed, and so must be in a block.
    pub(super) has_address: bool,
    /// Whether it or a part of it is assigned, other than at its start.
    pub(super) is_changed: bool,
}

/// Where a local gets its Lambda variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Start {
    /// Nowhere, since it is not used.
    #[default]
    Never,
    /// At its first assignment, which is in this block, as all its other uses are.
    Assignment(Label),
    /// At the start of the block that it belongs to.
    Scope,
}

/// Whether a use of `place` checks an index.
pub(super) fn is_checked(place: &Place) -> bool {
    place.path.iter().any(|it| matches!(it, Projection::Index(_) | Projection::Range(..)))
}

pub(super) fn of(function: &Function) -> IdMap<Local, Usage> {
    let mut locals = IdMap::filled(function.locals.len(), Usage::default());
    locals[Local::RESULT].start = Start::Scope;
    function.params().for_each(|param| locals[param].start = Start::Assignment(Function::body()));
    let is_open = IdMap::filled(function.blocks.len(), false);
    let mut walk = Walk { function, locals, is_open };
    walk.block(Function::body());
    walk.locals
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    Borrow,
}

struct Walk<'p> {
    function: &'p Function,
    locals: IdMap<Local, Usage>,
    is_open: IdMap<Label, bool>,
}

impl Walk<'_> {
    fn block(&mut self, label: Label) {
        self.is_open[label] = true;
        for (statement, _) in &self.function.blocks[label].statements {
            self.statement(statement, label);
            statement.blocks().into_iter().for_each(|inner| descend(|| self.block(inner)));
        }
        self.is_open[label] = false;
    }

    fn statement(&mut self, statement: &Statement, label: Label) {
        for operand in statement.operands() {
            if let Operand::Copy(place) | Operand::Move(place) = operand {
                self.place(place, Access::Read);
            }
        }
        match statement {
            Statement::Assign(_, Rvalue::Borrow(Borrow::Shallow, _)) => {}
            Statement::Assign(to, rvalue) => {
                match rvalue {
                    Rvalue::Borrow(_, from) => self.place(from, Access::Borrow),
                    Rvalue::Discriminant(of) | Rvalue::Length(of) => self.place(of, Access::Read),
                    _ => {}
                }
                self.assign(to, label);
            }
            Statement::Call(to, ..) | Statement::CallPointer(to, ..) => self.assign(to, label),
            Statement::Mention(place) if is_checked(place) => self.place(place, Access::Read),
            Statement::Switch(place, ..) => self.place(place, Access::Read),
            Statement::Swap(left, right) => {
                [left, right].into_iter().for_each(|place| self.place(place, Access::Write));
            }
            _ => {}
        }
    }

    fn assign(&mut self, place: &Place, label: Label) {
        match &mut self.locals[place.local].start {
            start @ Start::Never if place.path.is_empty() => *start = Start::Assignment(label),
            _ => self.place(place, Access::Write),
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
        let is_inline = |it: &&_| matches!(it, Projection::Field(step) if step.form != Form::Box);
        match place.path.iter().find(|it| !is_inline(it)) {
            Some(Projection::Deref | Projection::Field(_)) => {}
            beyond => {
                usage.has_address |= beyond.is_some() || access == Access::Borrow;
                usage.is_changed |= beyond.is_none() && access == Access::Write;
            }
        }
    }

    fn mention(&mut self, local: Local) {
        let usage = &mut self.locals[local];
        if !matches!(usage.start, Start::Assignment(label) if self.is_open[label]) {
            (usage.start, usage.is_changed) = (Start::Scope, true);
        }
    }
}
