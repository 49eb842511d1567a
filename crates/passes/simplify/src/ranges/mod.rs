//! Decides comparisons of ints by the ranges of their operands, which removes the bounds checks of
//! counted loops, and tests for overflow. It also turns a division of a number that cannot be negative into a shift.

mod facts;
mod intervals;
mod prover;

use midspan_base::{Comparison, IntOp, IntType, Literal, NumType, OverflowOp, Prim};
use midspan_flambda::{Binding, Cfg, Cont, Function, Op, Simple, Simples, Terminator};

use crate::backward::{self, Droppable};
use crate::log::{Log, Transformation};
use facts::{Facts, Relation};
use intervals::Interval;
use prover::Prover;

/// The steps that a proof may take. A bounds check in a loop gets more, since it is nearly always true.
const EFFORT: u32 = 24;
const EFFORT_FOR_BOUNDS: u32 = 300;

/// The comparison of ints that `binding` makes.
fn comparison(binding: &Binding) -> Option<Comparison> {
    match binding.op {
        Op::Prim(Prim::Compare(NumType::Int, comparison)) => Some(comparison),
        Op::Prim(Prim::Same) => Some(Comparison::Eq),
        _ => None,
    }
}

/// What `binding` is the same as, if it divides by a power of two and its dividend is not negative.
fn as_shift(binding: &Binding) -> Option<(IntOp, i64)> {
    let (Op::Prim(Prim::Int(IntType::Int, op)), &[_, Simple::Literal(Literal::Int(divisor @ 2..))]) =
        (binding.op, &binding.args[..])
    else {
        return None;
    };
    match op {
        IntOp::Div if divisor.count_ones() == 1 => Some((IntOp::Shr, divisor.ilog2().into())),
        IntOp::Rem if divisor.count_ones() == 1 => Some((IntOp::And, divisor - 1)),
        _ => None,
    }
}

/// What must hold of the first operand of `binding` for it to find no overflow, if it tests a step
/// by a constant.
fn as_bound(binding: &Binding) -> Option<(Comparison, Simple)> {
    let (
        Op::Prim(Prim::Overflows(IntType::Int, op)),
        &[_, Simple::Literal(Literal::Int(constant))],
    ) = (binding.op, &binding.args[..])
    else {
        return None;
    };
    let step = match op {
        OverflowOp::Add => constant,
        OverflowOp::Sub => -constant,
        _ => return None,
    };
    let (comparison, end) = if step < 0 {
        (Comparison::Ge, Interval::ANY.low)
    } else {
        (Comparison::Le, Interval::ANY.high)
    };
    Some((comparison, Simple::int(end as i64 - step)))
}

fn is_ordering(binding: &Binding) -> bool {
    comparison(binding).is_some() && binding.op != Op::Prim(Prim::Same)
}

/// Adds the bounds of each loop's counters to the facts. A later proof could not always find them by
/// induction, since the claim that it is asked for may be too weak to be assumed.
fn bound_counters(function: &Function, cfg: &Cfg, facts: &mut Facts<'_>) {
    for &header in cfg.order().iter().filter(|&&cont| cfg.is_loop_header(cont)) {
        for &param in &function[header].params {
            for (low, high) in facts.likely_bounds(param).into_iter().flatten() {
                if Prover::new(facts, header, EFFORT_FOR_BOUNDS).is_invariant(low, high) {
                    facts.relate(header, low, Relation::AtMost, high);
                }
            }
        }
    }
}

pub(crate) fn simplify(function: &mut Function, is_droppable: Droppable<'_>, log: &mut Log) {
    let mut bindings = function.conts.iter().flat_map(|(_, cont)| &cont.bindings);
    if !bindings.any(|binding| is_ordering(binding) || as_shift(binding).is_some()) {
        return;
    }
    let cfg = Cfg::new(function);
    let mut facts = Facts::new(function, &cfg);
    bound_counters(function, &cfg, &mut facts);
    let (mut shifts, mut decided) = (Vec::new(), Vec::<(Cont, Cont)>::new());
    for &id in cfg.order() {
        let prover = |effort| Prover::new(&facts, id, effort);
        for (at, binding) in function[id].bindings.iter().enumerate() {
            let shift =
                as_shift(binding).filter(|_| prover(EFFORT_FOR_BOUNDS).is_natural(binding.args[0]));
            shifts.extend(shift.map(|shift| (id, at, shift)));
        }
        if let Terminator::If(condition, then, otherwise) = function[id].terminator
            && let Some(test) = facts.definition(condition).filter(|test| is_ordering(test))
            && let Some(comparison) = comparison(test)
        {
            let is_bounds = comparison.is_unsigned() && cfg.loop_depth(id) > 0;
            let effort = if is_bounds { EFFORT_FOR_BOUNDS } else { EFFORT };
            let holds = |comparison| prover(effort).holds(comparison, test.args[0], test.args[1]);
            let fails = || !comparison.is_unsigned() && holds(comparison.negated(NumType::Int));
            let taken = if holds(comparison) { Some(then) } else { fails().then_some(otherwise) };
            decided.extend(taken.map(|taken| (id, taken)));
        }
        if let Terminator::If(condition, _, fits) = function[id].terminator
            && let Some(test) = facts.definition(condition)
            && let Some((comparison, bound)) = as_bound(test)
            && prover(EFFORT).holds(comparison, test.args[0], bound)
        {
            decided.push((id, fits));
        }
    }
    log.add(Transformation::CheapDivision, shifts.len());
    log.add(Transformation::DecidedTest, decided.len());
    for (cont, at, (op, operand)) in shifts {
        let binding = &mut function[cont].bindings[at];
        (binding.op, binding.args[1]) =
            (Op::Prim(Prim::Int(IntType::Int, op)), Simple::int(operand));
    }
    if !decided.is_empty() {
        for (cont, taken) in decided {
            function[cont].terminator = Terminator::jump(taken, Simples::new());
        }
        let mut cfg = Cfg::new(function);
        backward::clear_unreachable(function, &cfg);
        backward::prune(is_droppable, function, &mut cfg);
    }
}
