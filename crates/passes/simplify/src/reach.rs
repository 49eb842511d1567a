//! Finds what the units can reach, and simplifies each function as it is found.
//!
//! A top-level value that is only stored in a cell is live only if live code loads that cell.

use midspan_base::{Id, IdMap};
use midspan_flambda::{
    Binding, Callee, Cfg, Code, Function, Op, Simple, Static, Symbol, Terminator, Var,
};
use rustc_hash::FxHashMap;

use crate::backward::Liveness;
use crate::forward::force;
use crate::world::World;

#[derive(Default)]
pub(crate) struct Live {
    pub(crate) codes: IdMap<Code, bool>,
    pub(crate) symbols: IdMap<Symbol, bool>,
}

enum Mention {
    Code(Code),
    Symbol(Symbol),
}

struct Initialiser {
    code: Code,
    function: Function,
    cfg: Cfg,
    liveness: Liveness,
}

/// Sets the entry of `id`, and tells whether it was clear.
fn is_new<I: Id>(seen: &mut IdMap<I, bool>, id: I) -> bool {
    seen.grow(id.index() + 1, false);
    !std::mem::replace(&mut seen[id], true)
}

pub(crate) fn mark(world: &mut World<'_>) -> Live {
    let (mut live, mut pending) = (Live::default(), Vec::new());
    let mut initialisers = Vec::new();
    let mut stores: FxHashMap<Symbol, (usize, Var)> = FxHashMap::default();
    for code in world.program.units.iter().map(|unit| unit.init).collect::<Vec<_>>() {
        let Some(function) = world.codes[code].unit.map(|_| world.take(code)) else {
            pending.push(Mention::Code(code));
            continue;
        };
        is_new(&mut live.codes, code);
        let cfg = Cfg::new(&function);
        for cont in cfg.order().iter().map(|&cont| &function[cont]) {
            in_terminator(&cont.terminator, &mut pending);
            let own = cont.bindings.iter().filter_map(|it| Some((world.own_store(it.op)?, it.var)));
            stores.extend(own.map(|(cell, var)| (cell, (initialisers.len(), var))));
        }
        let (is_droppable, is_own) =
            (|it| world.is_droppable_call(it), |op| world.own_store(op).is_some());
        let liveness = Liveness::new(&is_droppable, &function, &cfg, is_own);
        let mut initialiser = Initialiser { code, function, cfg, liveness };
        initialiser.propagate(world, &mut pending);
        initialisers.push(initialiser);
    }
    while let Some(mention) = pending.pop() {
        match mention {
            Mention::Code(code) if is_new(&mut live.codes, code) => {
                in_code(world, code, &mut pending)
            }
            Mention::Symbol(symbol) if is_new(&mut live.symbols, symbol) => {
                match &world.program[symbol] {
                    Static::Block(_, fields) => {
                        fields.iter().for_each(|it| in_operand(it, &mut pending))
                    }
                    Static::Closure(code) => pending.push(Mention::Code(*code)),
                    _ => {}
                }
                if let Some(&(unit, store)) = stores.get(&symbol) {
                    initialisers[unit].liveness.mark(store.into());
                    initialisers[unit].propagate(world, &mut pending);
                }
            }
            _ => {}
        }
    }
    for Initialiser { code, mut function, cfg, liveness } in initialisers {
        liveness.sweep(&|callee| world.is_droppable_call(callee), &mut function, &cfg);
        world.program[code] = function;
    }
    live.codes.grow(world.program.functions.len(), false);
    live.symbols.grow(world.program.statics.len(), false);
    live
}

impl Initialiser {
    fn propagate(&mut self, world: &World<'_>, pending: &mut Vec<Mention>) {
        self.liveness.propagate(&self.function, |binding| in_binding(world, binding, pending));
    }
}

fn in_code(world: &mut World<'_>, code: Code, pending: &mut Vec<Mention>) {
    if world.is_unsettled(code) {
        force(world, code);
    }
    let function = world.latest(code);
    // Members that share a record are all made with it.
    if let Some(group) = function.group.map(|group| &world.program[group])
        && !group.slots.is_empty()
    {
        let next = (world.codes[code].rank + 1) % group.members.len();
        pending.push(Mention::Code(group.members[next]));
    }
    for (_, cont) in function.conts.iter() {
        cont.bindings.iter().for_each(|binding| in_binding(world, binding, pending));
        in_terminator(&cont.terminator, pending);
    }
}

fn in_binding(world: &World<'_>, binding: &Binding, pending: &mut Vec<Mention>) {
    binding.args.iter().for_each(|arg| in_operand(arg, pending));
    match binding.op {
        Op::Load(cell) | Op::Store(cell) => pending.push(Mention::Symbol(cell)),
        Op::Closures(group) => pending.push(Mention::Code(world.program[group].members[0])),
        Op::Sibling(from, to) => pending.extend([from, to].map(Mention::Code)),
        Op::Slot(code, _) | Op::HasCode(code) => pending.push(Mention::Code(code)),
        _ => {}
    }
}

fn in_terminator(terminator: &Terminator, pending: &mut Vec<Mention>) {
    terminator.for_each_operand(|operand| in_operand(operand, pending));
    if let Terminator::Apply(apply) = terminator
        && let Callee::Direct(code, _) = apply.callee
    {
        pending.push(Mention::Code(code));
    }
}

fn in_operand(operand: &Simple, pending: &mut Vec<Mention>) {
    if let Simple::Symbol(symbol) = *operand {
        pending.push(Mention::Symbol(symbol));
    }
}
