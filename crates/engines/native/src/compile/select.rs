//! If-conversion: a branch whose arms only work out an operand or two becomes conditional moves.
//!
//! The processor cannot predict a comparison of keys, as in `max` or the search of a tree. To do the
//! little that is in both arms costs much less than a wrong guess.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use midspan_base::{IntOp, IntType, Prim};
use midspan_flambda::{Binding, Cont, Continuation, Jump, Op, Simple, Terminator};

use super::body::Body;
use super::emitter::{Values, WORD};
use super::slots::{Home, SlotSet};
use super::values::Operand;

/// The most operations in one arm, and the most operands in which the arms may differ.
const MAX_BINDINGS: usize = 2;
const MAX_SELECTED: usize = 2;

fn plain_jump(cont: &Continuation) -> Option<&Jump> {
    match &cont.terminator {
        Terminator::Jump(jump) if jump.trap.is_none() => Some(jump),
        _ => None,
    }
}

/// Whether `binding` is quick, and harmless whatever its operands are.
fn is_cheap(binding: &Binding) -> bool {
    use IntOp::{Add, And, Or, Shl, Shr, Sub, UShr, Xor};
    matches!(
        binding.op,
        Op::Prim(Prim::Int(IntType::Int, Add | Sub | And | Or | Xor | Shl | Shr | UShr))
    )
}

/// The block and the index of the field, if `cont` does nothing but load it.
fn only_load(cont: &Continuation) -> Option<(&Binding, u32)> {
    match cont.bindings[..] {
        [ref load @ Binding { op: Op::Prim(Prim::Field(index, _)), .. }] => Some((load, index)),
        _ => None,
    }
}

impl Body<'_> {
    /// Ends the current block by going straight to where the `arms` of a branch meet, if that is
    /// better than to branch on `truth`.
    pub(super) fn select(&mut self, truth: Value, arms: [Cont; 2]) -> Option<()> {
        let function = self.function;
        let [then, otherwise] = arms.map(|arm| &function[arm]);
        let (ours, theirs) = plain_jump(then).zip(plain_jump(otherwise))?;
        let differing = || ours.args.iter().zip(&theirs.args).filter(|(a, b)| a != b);
        let is_float = |(&arg, _): (&Simple, _)| function.kind(arg).is_float();
        if ours.to != theirs.to || differing().count() > MAX_SELECTED || differing().any(is_float) {
            return None;
        }
        let args: Vec<Operand> = match only_load(then).zip(only_load(otherwise)) {
            // Neither load is safe on the other's path, so it is the address that is chosen.
            Some(loads) => {
                let loaded = (&loads.0.0.var.into(), &loads.1.0.var.into());
                differing().all(|pair| pair == loaded).then_some(())?;
                let [a, b] = [loads.0, loads.1].map(|(load, index)| {
                    let block = self.word(load.args[0]);
                    self.out.ins().iadd_imm_s(block, (i64::from(index) + 1) * i64::from(WORD))
                });
                let address = self.out.ins().select(truth, a, b);
                let field = self.out.load(I64, address, 0);
                let operand =
                    |arg: &Simple| if arg == loaded.0 { field.into() } else { self.operand(*arg) };
                ours.args.iter().map(operand).collect()
            }
            None => {
                [then, otherwise].iter().all(|arm| self.can_speculate(arm)).then_some(())?;
                let [a, b] = [(then, ours), (otherwise, theirs)].map(|arm| self.speculate(arm));
                let words = ours.args.iter().zip(&theirs.args).zip(a.into_iter().zip(b));
                let select = |((ours, theirs), (a, b))| match ours == theirs {
                    true => Operand::from(a),
                    false => self.out.ins().select(truth, a, b).into(),
                };
                words.map(select).collect()
            }
        };
        self.go_to(ours.to, args);
        Some(())
    }

    fn can_speculate(&self, arm: &Continuation) -> bool {
        // To define a spilled variable would overwrite one that only the other arm needs.
        let is_spilled = |it: &Binding| matches!(self.slots.homes[it.var], Home::Spilled(_));
        arm.bindings.len() <= MAX_BINDINGS
            && arm.bindings.iter().all(|it| is_cheap(it) && !is_spilled(it))
    }

    /// Does the operations of `arm` here, and gives what it passes.
    fn speculate(&mut self, (arm, jump): (&Continuation, &Jump)) -> Values {
        let before = self.now.clone();
        for binding in &arm.bindings {
            let result = self.operation(binding, SlotSet::NONE, SlotSet::NONE);
            self.define(binding.var, result);
        }
        let words = self.words(&jump.args);
        self.now = before;
        words
    }
}
