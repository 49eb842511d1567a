//! A choice on an int: a binary search, with a jump table wherever the cases are dense.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, Value};
use indexmap::IndexMap;
use midspan_base::{IntType, Shape};
use midspan_flambda::{Cont, Switch};
use rustc_hash::FxBuildHasher;

use super::body::Body;
use super::emitter::Emitter;
use crate::convention::Complaint;

/// The least int.
const MIN: i64 = -1 << (IntType::Int.bits() - 1);
/// Fewer cases are quicker to search.
const MIN_TABLE: usize = 5;
/// The most entries that a table may have for each case.
const MAX_SPREAD: usize = 8;

/// The ints from `low` up to the next case's.
#[derive(Clone, Copy)]
struct Case {
    low: i64,
    to: Block,
}

impl Body<'_> {
    pub(super) fn switch(&mut self, switch: &Switch) {
        self.check_shape(Shape::Int, switch.scrutinee, switch.origin);
        let number = self.untagged(switch.scrutinee);
        let has_no_case = self.proofs.is_some() && switch.default.is_none();
        let no_case =
            has_no_case.then(|| self.fault_block(Complaint::NoCase, [number; 2], switch.origin));
        let has_default = has_no_case || switch.default.is_some();
        let mut targets = IndexMap::<Cont, Block, FxBuildHasher>::default();
        let mut cases = Vec::<Case>::new();
        let mut add = |low, to: Option<Cont>| {
            let to = to.map(|to| *targets.entry(to).or_insert_with(|| self.out.new_block()));
            let to = to.or(no_case).expect("there is a default");
            if cases.last().is_none_or(|last| last.to != to) {
                cases.push(Case { low, to });
            }
        };
        // Without a default, an int between two arms may go anywhere.
        let mut end = MIN;
        for arm in &switch.arms {
            if has_default && end < arm.low {
                add(end, switch.default);
            }
            add(arm.low, Some(arm.to));
            end = arm.high + 1;
        }
        if has_default && end < -MIN {
            add(end, switch.default);
            end = -MIN;
        }
        if cases.is_empty() {
            return self.out.invalid(None, switch.origin);
        }
        dispatch(&mut self.out, number, &cases, end);
        self.branches(targets.into_iter());
    }
}

/// Goes to the case of `number`, which is from the first case's `low` up to `end`.
fn dispatch(out: &mut Emitter, number: Value, cases: &[Case], end: i64) {
    let spread = end.abs_diff(cases[0].low);
    // Only a default reaches this far.
    let is_outermost = cases[0].low == MIN;
    match *cases {
        [only] => out.jump(only.to, &[]),
        _ if cases.len() >= MIN_TABLE && spread <= (cases.len() * MAX_SPREAD) as u64 => {
            table(out, number, cases, end);
        }
        [first, ref inner @ .., last]
            if first.to == last.to && (is_outermost || inner.len() == 1) =>
        {
            let outside = if last.low == inner[0].low + 1 {
                out.ins().icmp_imm_s(IntCC::NotEqual, number, inner[0].low)
            } else {
                let offset = out.ins().iadd_imm_s(number, -inner[0].low);
                out.ins().icmp_imm_s(
                    IntCC::UnsignedGreaterThanOrEqual,
                    offset,
                    last.low - inner[0].low,
                )
            };
            out.leave_if(outside, first.to);
            dispatch(out, number, inner, last.low);
        }
        _ => {
            let (below, above) = cases.split_at(cases.len() / 2);
            let is_above =
                out.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, number, above[0].low);
            let upper = out.new_block();
            out.leave_if(is_above, upper);
            dispatch(out, number, below, above[0].low);
            out.block = upper;
            dispatch(out, number, above, end);
        }
    }
}

fn table(out: &mut Emitter, number: Value, cases: &[Case], end: i64) {
    let offset = out.ins().iadd_imm_s(number, -cases[0].low);
    let index = out.ins().ireduce(I32, offset);
    let dfg = &mut out.clif.function.dfg;
    let ends = cases[1..].iter().map(|next| next.low).chain([end]);
    let blocks = cases.iter().zip(ends).flat_map(|(case, end)| (case.low..end).map(|_| case.to));
    let entries: Vec<_> = blocks.map(|block| dfg.block_call(block, &[])).collect();
    let (last, entries) = entries.split_last().expect("a table has cases");
    let table = out.clif.function.create_jump_table(JumpTableData::new(*last, entries));
    out.ins().br_table(index, table);
}
