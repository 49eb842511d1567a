//! Removes invariant parameters. If a parameter is only ever passed one value, or itself, it is
//! replaced by that value.

use midspan_base::IdMap;
use midspan_flambda::{Cfg, Cont, Function, Simple, Var};

use super::{Senders, Substitution};

/// Sweeps in alternate directions; each settles a level of loops and joins.
const MAX_SWEEPS: usize = 6;

/// True if a loop lost a parameter, so that more may now be known inside it.
pub(super) fn remove(function: &mut Function, cfg: &Cfg) -> bool {
    let mut conts: Vec<Cont> = cfg.order()[1..]
        .iter()
        .copied()
        .filter(|&cont| !function[cont].params.is_empty())
        .collect();
    if conts.is_empty() {
        return false;
    }
    let (senders, mut substitution) = (Senders::new(function, cfg), Substitution::new(function));
    let mut homes: IdMap<Var, Cont> = IdMap::filled(function.vars.len(), Cont::ENTRY);
    for &id in cfg.order() {
        let bound = function[id].bindings.iter().map(|binding| binding.var);
        function[id].params.iter().copied().chain(bound).for_each(|var| homes[var] = id);
    }
    let (mut any, mut in_loop) = (false, false);
    for _ in 0..MAX_SWEEPS {
        let mut changed = false;
        for &cont in &conts {
            for (index, &param) in function[cont].params.iter().enumerate() {
                if substitution.0[param].is_some() {
                    continue;
                }
                let args = senders.args(function, cont, index).map(|arg| substitution.resolve(arg));
                let mut others = args.filter(|&arg| arg != Simple::Var(param));
                // A handler sees only what was in scope at its push.
                let in_scope = |value: &Simple| {
                    value
                        .as_var()
                        .is_none_or(|var| homes[var] != cont && cfg.dominates(homes[var], cont))
                };
                if let Some(value) = others
                    .next()
                    .filter(in_scope)
                    .filter(|&value| others.all(|other| other == value))
                {
                    drop(others);
                    substitution.0[param] = Some(value);
                    (changed, in_loop) = (true, in_loop || cfg.is_loop_header(cont));
                }
            }
        }
        any |= changed;
        if !changed {
            break;
        }
        conts.reverse();
    }
    if any {
        substitution.apply(function);
    }
    in_loop
}
