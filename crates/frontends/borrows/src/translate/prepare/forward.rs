//! Replaces `*r` by `x` wherever `r` can only be a borrow of the local `x`, or of a field of it.
//! If that leaves `r` unused, the borrow is removed, and `x` needs no block.
//!
//! ```text
//! r = &mut x; s = move r; (*s).0 = 1       becomes       x.0 = 1
//! ```

use midspan_base::{IdMap, descend};

use super::places;
use crate::ir::{Function, Projection};
use crate::translate::usage::{self, Start, Usage, is_inline};
use crate::{Borrow, Label, Local, Operand, Place, Rvalue, Statement};

pub(super) fn borrows(function: &mut Function) {
    let count = function.locals.len();
    let (usage, targets, uses) =
        (usage::of(function), IdMap::filled(count, None), IdMap::filled(count, 0));
    let mut forwarding = Forwarding { usage, targets, uses, order: Vec::new() };
    forwarding.block(function, Function::body());
    let Forwarding { usage, targets, mut uses, order } = forwarding;
    // A borrow that is removed no longer uses its target, which may be an earlier reference.
    for &reference in order.iter().rev() {
        if let (0, Some((_, target))) = (uses[reference], &targets[reference]) {
            uses[target.local] -= 1;
        }
    }
    let is_unused = |place: &Place| targets[place.local].is_some() && uses[place.local] == 0;
    for (_, block) in function.blocks.iter_mut() {
        block.statements.retain(|it| !matches!(&it.0, Statement::Assign(to, _) if is_unused(to)));
        block.statements.iter_mut().for_each(|it| share_copy(&mut it.0, &usage));
    }
}

/// Turns a shared borrow of a scalar variable into a reference to a copy. The variable cannot change
/// while it is borrowed, and a counter that is printed at the end then needs no block in its loop.
fn share_copy(statement: &mut Statement, usage: &IdMap<Local, Usage>) {
    if let Statement::Assign(_, rvalue) = statement
        && let Rvalue::Borrow(Borrow::Shared, place) = rvalue
        && (place.path.is_empty() && place.ty.scalar().is_some() && usage[place.local].is_changed)
    {
        *rvalue = Rvalue::Promote(Operand::Copy(place.clone()));
    }
}

struct Forwarding {
    usage: IdMap<Local, Usage>,
    /// What each reference borrows, if that is known.
    targets: IdMap<Local, Option<(Borrow, Place)>>,
    /// How many places start at each local, not counting where such a reference is assigned.
    uses: IdMap<Local, u32>,
    /// The references that have a target, in the order of their assignments.
    order: Vec<Local>,
}

impl Forwarding {
    fn block(&mut self, function: &mut Function, label: Label) {
        let mut statements = std::mem::take(&mut function.blocks[label].statements);
        for (statement, _) in &mut statements {
            self.statement(statement);
            statement.blocks().into_iter().for_each(|it| descend(|| self.block(function, it)));
        }
        function.blocks[label].statements = statements;
    }

    fn statement(&mut self, statement: &mut Statement) {
        places(statement).into_iter().for_each(|place| self.resolve(place));
        if let Statement::Assign(to, rvalue) = statement {
            if let Rvalue::Use(Operand::Copy(from) | Operand::Move(from)) = rvalue
                && let Some((borrow, target)) = &self.targets[from.local]
            {
                *rvalue = Rvalue::Borrow(*borrow, target.clone());
            }
            let Usage { start, is_changed, .. } = self.usage[to.local];
            if let Rvalue::Borrow(borrow, target) = rvalue
                && (to.path.is_empty() && matches!(start, Start::Assignment(_)) && !is_changed)
                && target.path.iter().all(is_inline)
            {
                self.uses[target.local] += 1;
                self.targets[to.local] = Some((*borrow, target.clone()));
                return self.order.push(to.local);
            }
        }
        places(statement).into_iter().for_each(|place| self.uses[place.local] += 1);
    }

    fn resolve(&self, place: &mut Place) {
        while let (Some(Projection::Deref), Some((_, target))) =
            (place.path.first(), &self.targets[place.local])
        {
            place.local = target.local;
            place.path = target.path.iter().chain(&place.path[1..]).copied().collect();
        }
    }
}
