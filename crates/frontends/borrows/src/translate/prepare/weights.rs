//! Chooses the functions that are light enough to be inlined wherever they are called.

use midspan_base::{IdMap, descend};

use crate::ir::{Block, Projection};
use crate::{FunctionId, Operand, Place, Program, Rvalue, Statement};

/// The weight of a statement that leaves an operation in the optimised code. Any other weighs 1,
/// which bounds the size of what is inlined.
const OPERATION: u32 = 8;
/// The greatest weight of a light function, with all that is inlined into it.
const MAX_WEIGHT: u32 = 48 * OPERATION;

#[derive(Clone, Copy, PartialEq)]
enum Weight {
    Unknown,
    /// Its callees are being weighed.
    Pending,
    /// It is heavy, or it is the function that breaks a cycle of calls.
    Kept,
    Light(u32),
}

pub(in crate::translate) struct Weights(IdMap<FunctionId, Weight>);

/// Whether `block` ends in a panic, and so runs at most once. Nothing is inlined into it.
pub(super) fn is_cold(block: &Block) -> bool {
    matches!(block.statements.last(), Some((Statement::Panic(_) | Statement::Unreachable, _)))
}

impl Weights {
    pub(in crate::translate) fn new(program: &Program) -> Self {
        let mut weights = Self(IdMap::filled(program.functions.len(), Weight::Unknown));
        program.functions.iter().for_each(|(id, _)| weights.weigh(program, id));
        weights
    }

    pub(super) fn is_light(&self, id: FunctionId) -> bool {
        matches!(self.0[id], Weight::Light(_))
    }

    fn weigh(&mut self, program: &Program, id: FunctionId) {
        match self.0[id] {
            Weight::Unknown => self.0[id] = Weight::Pending,
            Weight::Pending => return self.0[id] = Weight::Kept,
            Weight::Kept | Weight::Light(_) => return,
        }
        let function = &program.functions[id];
        let mut total = 1 + function.locals.len() as u32 / 4;
        for (_, block) in function.blocks.iter() {
            for (statement, _) in &block.statements {
                total = total.saturating_add(match statement {
                    Statement::Call(_, callee, _, args) if !is_cold(block) => {
                        descend(|| self.weigh(program, *callee));
                        match self.0[*callee] {
                            Weight::Light(weight) => weight + args.len() as u32,
                            _ => 2 * OPERATION,
                        }
                    }
                    _ if is_cold(block) => 2,
                    other => (operations(other) * OPERATION).max(1),
                });
            }
        }
        let is_light =
            self.0[id] == Weight::Pending && total <= MAX_WEIGHT && !function.is_constant;
        self.0[id] = if is_light { Weight::Light(total) } else { Weight::Kept };
    }
}

/// Roughly, the operations that are left of a statement once its copies have been optimised away.
fn operations(statement: &Statement) -> u32 {
    let access = |place: &Place| {
        let cost = |projection: &Projection| match projection {
            Projection::Field(_) => 0,
            Projection::Deref => 1,
            _ => 2,
        };
        place.path.iter().map(cost).max().unwrap_or(0)
    };
    match statement {
        Statement::Assign(to, rvalue) => match rvalue {
            Rvalue::Use(Operand::Copy(from) | Operand::Move(from)) => access(to) + access(from),
            Rvalue::Borrow(_, from) => access(from).saturating_sub(1),
            Rvalue::Use(_) | Rvalue::Length(_) => access(to),
            Rvalue::Aggregate(_, parts) => access(to) + parts.len() as u32 / 4,
            Rvalue::Bytes(bytes) => (bytes.len() / 64) as u32,
            // Beside making and filling a slice, a call costs nothing.
            Rvalue::Allocate(_) => MAX_WEIGHT / OPERATION,
            _ => access(to) + 1,
        },
        Statement::Switch(..) => 1,
        Statement::Print(pieces) | Statement::Panic(pieces) => pieces.len() as u32,
        Statement::Call(..) | Statement::CallPointer(..) => 2,
        Statement::Swap(..) | Statement::Loop(_) => 4,
        _ => 0,
    }
}
