//! Drops the dead functions, groups and static data, and renumbers the rest.

use midspan_base::{Arena, Id, IdMap};
use midspan_flambda::{Code, Group, Program, Renaming, Symbol};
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
    let mut new = Renumbering {
        codes: retain(&mut program.functions, |code, _| live.codes[code]),
        groups: retain(&mut program.groups, |_, group| !group.members.is_empty()),
        symbols: retain(&mut program.statics, |symbol, _| live.symbols[symbol]),
    };
    program.reindex_exports();
    program.units.iter_mut().for_each(|unit| unit.init = new.codes[unit.init]);
    let members = program.groups.iter_mut().flat_map(|(_, group)| &mut group.members);
    members.for_each(|code| *code = new.codes[*code]);
    program.statics.iter_mut().for_each(|(_, data)| data.rename(&mut new));
    program.functions.iter_mut().for_each(|(_, function)| function.rename(&mut new));
    cells.into_iter().filter(|&cell| live.symbols[cell]).map(|cell| new.symbols[cell]).collect()
}

impl Renaming for Renumbering {
    fn code(&mut self, code: Code) -> Code {
        self.codes[code]
    }

    fn group(&mut self, group: Group) -> Group {
        self.groups[group]
    }

    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.symbols[symbol]
    }
}
