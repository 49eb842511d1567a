//! Builds closures and reads their slots. The input numbers slots for one instance of a group, but
//! the actual closure may belong to another instance, so slot numbers are translated.

use midspan_flambda::{Code, Group, Op, Simple, Simples};

use super::{Forward, Wanted};
use crate::known::Known;
use crate::memory::Memory;
use crate::world::Asker;

impl Forward<'_, '_> {
    /// The closure of the first member of `group`, or of an instance that knows more.
    pub(super) fn closures(
        &mut self,
        group: Group,
        args: Simples,
        wanted: Wanted,
        once: bool,
    ) -> Simple {
        let (source, captures) = match self.world.instances.get(group) {
            None => (group, args),
            Some(instance) => {
                let capture = |&(known, slot): &(Known, u32)| match known {
                    Known::Global(global) => global,
                    _ => args[slot as usize],
                };
                (instance.source, instance.captures.iter().map(capture).collect())
            }
        };
        let known = captures.iter().map(|&capture| self.known(capture)).collect();
        let asker = Asker { code: self.code, named: group, again: !self.round.is_first() };
        let group = self.world.instantiate(source, known, asker);
        let group = self.steady_state(group);
        let first = self.world.program[group].members[0];
        if let Some(symbol) = self.world.static_closure(first) {
            return Simple::Symbol(symbol);
        }
        let kept: Simples = match self.world.instances.get(group) {
            Some(instance) => {
                instance.source_slots.iter().map(|&slot| captures[slot as usize]).collect()
            }
            None => captures,
        };
        let args = kept.into_iter().map(|capture| self.fetch(capture)).collect();
        self.has_top_level_closure |= once;
        let closure = self.emit(Op::Closures(group), args, wanted);
        (self.facts[closure].code, self.facts[closure].made_by) = (Some(first), Some(closure));
        closure.into()
    }

    pub(super) fn has_code(&mut self, code: Code, closure: Simple, wanted: Wanted) -> Simple {
        let args = Simples::from_slice(&[closure]);
        match self.closure_code(closure) {
            Some(known) => Simple::int((known == code).into()),
            None => self.share(Op::HasCode(code), args, Memory::default(), wanted),
        }
    }

    pub(super) fn note_uses(&mut self, closure: Simple, uses: u32) {
        if let Simple::Var(var) = closure {
            self.facts[var].used_once = uses == 1;
        }
    }

    /// The code of `closure`, if that is known and is a copy of the same source as `named`.
    pub(super) fn version_of(&self, named: Code, closure: Simple) -> Option<Code> {
        let source = |code| self.world.codes[code].source;
        self.closure_code(closure).filter(|&code| source(code) == source(named))
    }

    fn version_and_group(&self, named: Code, closure: Simple) -> Option<(Code, Group)> {
        let code = self.version_of(named, closure)?;
        Some((code, self.world.program[code].group?))
    }

    pub(super) fn sibling(
        &mut self,
        from: Code,
        to: Code,
        closure: Simple,
        wanted: Wanted,
    ) -> Simple {
        let (from, to) = match self.version_and_group(from, closure) {
            Some((code, group)) => {
                (code, self.world.program[group].members[self.world.codes[to].rank])
            }
            None => (from, to),
        };
        if let Some(symbol) = self.world.static_closure(to) {
            return Simple::Symbol(symbol);
        }
        if from == to {
            return closure;
        }
        let sibling = self.share(
            Op::Sibling(from, to),
            Simples::from_slice(&[closure]),
            Memory::default(),
            wanted,
        );
        if let Simple::Var(var) = sibling {
            let is_known = self.closure_code(closure) == Some(from);
            let made_by = closure.as_var().and_then(|closure| self.facts[closure].made_by);
            (self.facts[var].code, self.facts[var].made_by) =
                (is_known.then_some(to), made_by.filter(|_| is_known));
        }
        sibling
    }

    pub(super) fn slot(
        &mut self,
        named: Code,
        slot: u32,
        closure: Simple,
        wanted: Wanted,
    ) -> Simple {
        let args = Simples::from_slice(&[closure]);
        let Some((code, group)) = self.version_and_group(named, closure) else {
            return self.share(Op::Slot(named, slot), args, Memory::default(), wanted);
        };
        let instance = |group| self.world.instances.get(group);
        let naming = self.world.program[named].group.and_then(instance);
        let source_slot = naming.map_or(slot, |naming| naming.source_slots[slot as usize]);
        let (known, slot) = instance(group)
            .map_or((Known::Nothing, source_slot), |it| it.captures[source_slot as usize]);
        if let Known::Global(global) = known {
            return self.fetch(global);
        }
        let made_by = closure.as_var().and_then(|var| self.facts[var].made_by);
        if let Some(making) = made_by.and_then(|var| self.definition(var.into())) {
            return making.args[slot as usize];
        }
        let value = self.share(Op::Slot(code, slot), args, Memory::default(), wanted);
        if let (Simple::Var(var), Known::Closure(code)) = (value, known) {
            self.facts[var].code = Some(code);
        }
        value
    }
}
