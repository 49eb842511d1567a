//! Moves an allocation to the one continuation that uses it, so that other paths do not pay for it.

use midspan_base::IdMap;
use midspan_flambda::{Binding, Cfg, Cont, Function, Simple, Var};

#[derive(Clone, Copy)]
enum Users {
    None,
    One(Cont),
    Many,
}

fn note(users: &mut IdMap<Var, Users>, operand: Simple, cont: Cont) {
    if let Simple::Var(var) = operand {
        users[var] = match users[var] {
            Users::None => Users::One(cont),
            Users::One(only) if only == cont => Users::One(cont),
            _ => Users::Many,
        };
    }
}

pub(super) fn sink(function: &mut Function, cfg: &Cfg) {
    if cfg.order().len() == 1 {
        return;
    }
    let mut users = IdMap::filled(function.vars.len(), Users::None);
    let mut moved: Vec<(Cont, Binding)> = Vec::new();
    for &id in cfg.order().iter().rev() {
        let cont = &mut function[id];
        cont.terminator.for_each_operand(|&operand| note(&mut users, operand, id));
        cont.bindings.reverse();
        cont.bindings.retain(|binding| {
            let runs_no_more_often =
                |to| cfg.innermost_loop(to).is_none_or(|header| cfg.dominates(header, id));
            let home = match users[binding.var] {
                Users::One(to)
                    if binding.op.can_be_local()
                        && binding.region.is_none()
                        && runs_no_more_often(to) =>
                {
                    to
                }
                _ => id,
            };
            binding.args.iter().for_each(|&arg| note(&mut users, arg, home));
            moved.extend((home != id).then(|| (home, binding.clone())));
            home == id
        });
        cont.bindings.reverse();
    }
    moved.reverse();
    moved.sort_by_key(|&(to, _)| to);
    for arrivals in moved.chunk_by(|a, b| a.0 == b.0) {
        function[arrivals[0].0]
            .bindings
            .splice(..0, arrivals.iter().map(|(_, binding)| binding.clone()));
    }
}
