//! Drops the dead functions, groups and static data, and renumbers the rest.

use midspan_base::{Arena, Id, IdMap};
use midspan_flambda::{
    Callee, Code, Continuation, Function, Group, Op, Program, Simple, Static, Symbol, Terminator,
};
use rustc_hash::FxHashSet;

use crate::reach::Live;

struct Renumbering {
    codes: IdMap<Code, Code>,
    groups: IdMap<Group, Group>,
    symbols: IdMap<Symbol, Symbol>,
}

/// Keeps the entries of `arena` that are `live`, and gives the new id of each.
fn retain<I: Id, T>(arena: &mut Arena<I, T>, live: impl Fn(I, &T) -> bool) -> IdMap<I, I> {
    let old = std::mem::replace(arena, Arena::new());
    old.into_iter()
        .map(|(id, entry)| if live(id, &entry) { arena.alloc(entry) } else { id })
        .collect()
}

/// Returns the new symbols of those `cells` that are live.
pub(crate) fn compact(program: &mut Program, live: &Live, cells: Vec<Symbol>) -> FxHashSet<Symbol> {
    program.groups.iter_mut().for_each(|(_, group)| group.members.retain(|&code| live.codes[code]));
    let new = Renumbering {
        codes: retain(&mut program.functions, |code, _| live.codes[code]),
        groups: retain(&mut program.groups, |_, group| !group.members.is_empty()),
        symbols: retain(&mut program.statics, |symbol, _| live.symbols[symbol]),
    };
    program.reindex_exports();
    program.units.iter_mut().for_each(|unit| unit.init = new.codes[unit.init]);
    let members = program.groups.iter_mut().flat_map(|(_, group)| &mut group.members);
    members.for_each(|code| *code = new.codes[*code]);
    for (_, data) in program.statics.iter_mut() {
        match data {
            Static::Block(_, fields) => fields.iter_mut().for_each(|field| new.operand(field)),
            Static::Closure(code) => *code = new.codes[*code],
            _ => {}
        }
    }
    program.functions.iter_mut().for_each(|(_, function)| new.function(function));
    cells.into_iter().filter(|&cell| live.symbols[cell]).map(|cell| new.symbols[cell]).collect()
}

impl Renumbering {
    fn function(&self, function: &mut Function) {
        function.group = function.group.map(|group| self.groups[group]);
        for (_, cont) in function.conts.iter_mut() {
            self.continuation(cont);
        }
    }

    fn continuation(&self, cont: &mut Continuation) {
        for binding in &mut cont.bindings {
            binding.args.iter_mut().for_each(|arg| self.operand(arg));
            binding.op = match binding.op {
                Op::Load(cell) => Op::Load(self.symbols[cell]),
                Op::Store(cell) => Op::Store(self.symbols[cell]),
                Op::Closures(group) => Op::Closures(self.groups[group]),
                Op::Sibling(from, to) => Op::Sibling(self.codes[from], self.codes[to]),
                Op::Slot(code, slot) => Op::Slot(self.codes[code], slot),
                Op::HasCode(code) => Op::HasCode(self.codes[code]),
                other => other,
            };
        }
        cont.terminator.for_each_operand_mut(|operand| self.operand(operand));
        if let Terminator::Apply(apply) = &mut cont.terminator
            && let Callee::Direct(code, _) = &mut apply.callee
        {
            *code = self.codes[*code];
        }
    }

    fn operand(&self, operand: &mut Simple) {
        if let Simple::Symbol(symbol) = operand {
            *symbol = self.symbols[*symbol];
        }
    }
}
