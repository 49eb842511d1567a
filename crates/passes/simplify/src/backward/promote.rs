//! Scalar replacement: turns a mutable block that is only loaded from and stored to into variables.
//!
//! Every join that the block dominates gets a parameter for each field. Most of those parameters
//! are not needed, and are removed straight afterwards.

use midspan_base::{Elements, IdMap, Literal, Mutability, Prim};
use midspan_flambda::{Binding, Cfg, Cont, Function, Op, Simple, Simples, Terminator, Var};
use rustc_hash::FxHashMap;

use super::{Senders, Substitution, passed_mut};

const MAX_FIELDS: usize = 8;
/// What a new parameter or argument costs the later passes, in bindings walked.
const JOIN_COST: usize = 16;

/// The field that `binding` accesses in its first operand, whether that holds floats, and what it stores.
fn access(binding: &Binding) -> Option<(usize, bool, Option<Simple>)> {
    let Op::Prim(prim) = binding.op else { return None };
    let index = || match binding.args[1] {
        Simple::Literal(Literal::Int(index)) => usize::try_from(index).ok(),
        _ => None,
    };
    match prim {
        Prim::Field(index, _) => Some((index as usize, false, None)),
        Prim::SetField(index) => Some((index as usize, false, Some(binding.args[1]))),
        Prim::Get(of @ (Elements::Values | Elements::Floats), _) => {
            Some((index()?, of == Elements::Floats, None))
        }
        Prim::Set(of @ (Elements::Values | Elements::Floats)) => {
            Some((index()?, of == Elements::Floats, Some(binding.args[2])))
        }
        _ => None,
    }
}

/// The mutable blocks that do not escape, each with the continuation that makes it.
fn candidates(function: &Function, cfg: &Cfg) -> Vec<(Cont, Var)> {
    let (mut made, mut shapes) = (Vec::new(), FxHashMap::default());
    for &id in cfg.order() {
        for binding in &function[id].bindings {
            if !shapes.is_empty() {
                let shape = binding.args.first().and_then(|block| shapes.get(block));
                let fits = shape
                    .zip(access(binding))
                    .is_some_and(|(&(len, floats), (at, of, _))| at < len && floats == of);
                binding.args[usize::from(fits)..].iter().for_each(|arg| _ = shapes.remove(arg));
            }
            if let Op::Prim(
                prim @ (Prim::MakeBlock(_, Mutability::Mutable)
                | Prim::MakeFloats(Mutability::Mutable)),
            ) = binding.op
                && binding.args.len() <= MAX_FIELDS
            {
                made.push((id, binding.var));
                shapes.insert(
                    Simple::Var(binding.var),
                    (binding.args.len(), matches!(prim, Prim::MakeFloats(_))),
                );
            }
        }
        if !shapes.is_empty() {
            function[id].terminator.for_each_operand(|operand| _ = shapes.remove(operand));
        }
    }
    made.retain(|&(_, var)| shapes.contains_key(&var.into()));
    made
}

pub(super) fn promote(function: &mut Function, cfg: &Cfg) -> bool {
    let mut candidates = candidates(function, cfg);
    if candidates.is_empty() {
        return false;
    }
    // Each block costs a walk of all that it dominates, so the smallest go first, within a budget.
    candidates.sort_by_key(|&(home, _)| cfg.subtree(home).len());
    let mut budget = 20_000 + 16 * function.vars.len();
    let (senders, mut substitution) = (Senders::new(function, cfg), Substitution::new(function));
    let mut ends: IdMap<Cont, Simples> = IdMap::filled(function.conts.len(), Simples::new());
    for (home, block) in candidates {
        let dominated = &cfg.order()[cfg.subtree(home)];
        let passes = |cont: Cont| matches!(function[cont].terminator, Terminator::Jump(_));
        let join = |cont| if senders.first[cont].is_some() || passes(cont) { JOIN_COST } else { 1 };
        let cost: usize = dominated.iter().map(|&it| join(it) + function[it].bindings.len()).sum();
        let Some(left) = budget.checked_sub(cost) else { break };
        budget = left;
        for &id in dominated {
            let mut fields = cfg
                .idom(id)
                .filter(|_| id != home)
                .map(|above| ends[above].clone())
                .unwrap_or_default();
            if id != home && senders.first[id].is_some() {
                for field in &mut fields {
                    let param = function.temporary(function.kind(*field));
                    function[id].params.push(param);
                    *field = param.into();
                }
            }
            function[id]
                .bindings
                .retain(|binding| track(binding, block, &mut fields, &mut substitution));
            if let Some((to, _, args)) = passed_mut(&mut function[id].terminator)
                && to != home
                && cfg.dominates(home, to)
            {
                args.extend_from_slice(&fields);
            }
            ends[id] = fields;
        }
    }
    substitution.apply(function);
    true
}

/// Applies the effect of `binding` to the `fields` of `block`. Returns false if the binding does
/// nothing else, and so can be dropped.
fn track(
    binding: &Binding,
    block: Var,
    fields: &mut Simples,
    substitution: &mut Substitution,
) -> bool {
    if binding.var == block {
        fields.clone_from(&binding.args);
        return false;
    }
    let Some((index, _, stored)) = access(binding).filter(|_| binding.args[0] == block.into())
    else {
        return true;
    };
    substitution.0[binding.var] = Some(match stored {
        Some(value) => {
            fields[index] = value;
            Simple::UNIT
        }
        None => fields[index],
    });
    false
}
