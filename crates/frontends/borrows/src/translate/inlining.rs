//! Chooses the functions that are always inlined.
//!
//! Code like Rust's is made of many tiny functions that take references. Their checks make them look
//! too large to the optimiser, and until they are inlined, what they borrow has to be in a block.

use midspan_base::{IdMap, Inline, descend};

use crate::ir::Projection;
use crate::{FunctionId, Operand, Place, Program, Rvalue, Statement};

/// The greatest weight of such a function, with all that is inlined into it.
const MAX_WEIGHT: u32 = 24;

#[derive(Clone, Copy, PartialEq)]
enum Weight {
    Unknown,
    /// Its callees are being weighed.
    Pending,
    /// It is heavy or recursive.
    Kept,
    Light(u32),
}

pub(super) fn choose(program: &Program) -> IdMap<FunctionId, Inline> {
    let mut weights = IdMap::filled(program.functions.len(), Weight::Unknown);
    let choice = |(id, _)| match weigh(program, id, &mut weights) {
        Weight::Light(_) => Inline::Always,
        _ => Inline::Auto,
    };
    program.functions.iter().map(choice).collect()
}

fn weigh(program: &Program, id: FunctionId, weights: &mut IdMap<FunctionId, Weight>) -> Weight {
    match weights[id] {
        Weight::Unknown => weights[id] = Weight::Pending,
        Weight::Pending => {
            weights[id] = Weight::Kept;
            return Weight::Kept;
        }
        known => return known,
    }
    let blocks = program.functions[id].blocks.iter();
    let total =
        blocks.flat_map(|(_, block)| &block.statements).map(|(statement, _)| match statement {
            Statement::Call(_, callee, ..) => match descend(|| weigh(program, *callee, weights)) {
                Weight::Light(weight) => weight,
                _ => 2,
            },
            other => own_weight(other),
        });
    let total = total.fold(0, u32::saturating_add);
    let is_light = weights[id] == Weight::Pending && total <= MAX_WEIGHT;
    weights[id] = if is_light { Weight::Light(total) } else { Weight::Kept };
    weights[id]
}

/// Roughly, the operations that are left of a statement once its copies have been optimised away.
fn own_weight(statement: &Statement) -> u32 {
    let is_indirect = |it: &Projection| !matches!(it, Projection::Field(_));
    let access = |place: &Place| u32::from(place.path.iter().any(is_indirect));
    match statement {
        Statement::Assign(to, Rvalue::Use(Operand::Copy(from) | Operand::Move(from))) => {
            access(to) + access(from)
        }
        Statement::Assign(_, Rvalue::Borrow(_, from)) => u32::from(super::usage::is_checked(from)),
        Statement::Assign(to, Rvalue::Use(_) | Rvalue::Length(_) | Rvalue::Bytes(_)) => access(to),
        Statement::Assign(to, Rvalue::Aggregate(_, parts)) => access(to) + parts.len() as u32 / 4,
        Statement::Assign(..) | Statement::Switch(..) => 1,
        Statement::Print(pieces) | Statement::Panic(pieces) => pieces.len() as u32,
        Statement::Swap(..) | Statement::CallPointer(..) => 4,
        Statement::Loop(_) => MAX_WEIGHT + 1,
        _ => 0,
    }
}
