//! Puts what a summary says into a program that is about to be optimised.

use midspan_base::{IdMap, IntOp, IntType, Name, Prim};
use midspan_flambda::{
    Callee, Cfg, Code, Function, Group, NameId, Op, Phase, Program, Renaming, Simple, Simples,
    Static, Terminator,
};
use rustc_hash::FxHashMap;

use super::{MAX_DEPTH, Member, Path, Summary};

/// A value that has been loaded from the export of a unit.
type Place = (NameId, Path);

struct Rewriter {
    members: FxHashMap<Place, Member>,
    /// Where the captures of closures come from.
    slots: FxHashMap<(Group, u32), Place>,
    /// How many operations make the closures of each group.
    makers: IdMap<Group, usize>,
    pending: Vec<Code>,
    used: Vec<NameId>,
}

impl Summary {
    /// Makes each load of an int that these summaries know a constant, and each call of a function that they hold
    /// a direct call of a copy. Gives the units whose summaries were of use.
    pub fn apply(summaries: Vec<(Name, Self)>, program: &mut Program) -> Vec<Name> {
        if program.phase != Phase::Typed {
            return Vec::new();
        }
        let (mut makers, own) = (IdMap::filled(program.groups.len(), 0), program.functions.len());
        for (_, cont) in program.functions.iter().flat_map(|(_, function)| function.conts.iter()) {
            cont.bindings.iter().for_each(|it| {
                if let Op::Closures(group) = it.op {
                    makers[group] += 1
                }
            });
        }
        let mut members = FxHashMap::default();
        for (unit, summary) in summaries {
            let (unit, mut moved) = (program.name(&unit), program.append(summary.program));
            members.extend(summary.members.into_iter().map(|(path, member)| match member {
                Member::Function(code) => ((unit, path), Member::Function(moved.code(code))),
                int => ((unit, path), int),
            }));
        }
        // Any other function waits until its closure is made, when its captures are known.
        let first = program
            .functions
            .iter()
            .take(own)
            .filter(|(_, it)| it.group.is_none_or(|group| makers[group] != 1));
        let pending = first.map(|(code, _)| code).collect();
        let mut rewriter =
            Rewriter { members, slots: FxHashMap::default(), makers, pending, used: Vec::new() };
        while let Some(code) = rewriter.pending.pop() {
            let hole = crate::world::heading(&program[code]);
            let mut function = std::mem::replace(&mut program[code], hole);
            rewriter.rewrite(&mut function, program);
            program[code] = function;
        }
        rewriter.used.sort_unstable();
        rewriter.used.dedup();
        rewriter.used.into_iter().map(|unit| program[unit].clone()).collect()
    }
}

impl Rewriter {
    fn rewrite(&mut self, function: &mut Function, program: &Program) {
        let mut places: FxHashMap<Simple, Place> = FxHashMap::default();
        for &cont in Cfg::new(function).order() {
            for binding in &mut function[cont].bindings {
                let place = match binding.op {
                    Op::Load(cell) if let Static::Export(unit) = program[cell] => {
                        Some((unit, Path::new()))
                    }
                    // A summary knows only immutable blocks, so a mutable load gives the same.
                    Op::Prim(Prim::Field(index, _)) => {
                        let whole =
                            places.get(&binding.args[0]).filter(|(_, path)| path.len() < MAX_DEPTH);
                        whole.map(|(unit, path)| {
                            (*unit, path.iter().copied().chain([index]).collect())
                        })
                    }
                    Op::Slot(code, slot) => program[code]
                        .group
                        .and_then(|group| self.slots.get(&(group, slot)).cloned()),
                    Op::Closures(group) if self.makers[group] == 1 => {
                        let captures = (0..).zip(&binding.args);
                        self.slots.extend(captures.filter_map(|(slot, it)| {
                            Some(((group, slot), places.get(it)?.clone()))
                        }));
                        self.pending.extend(&program[group].members);
                        None
                    }
                    _ => None,
                };
                let Some(place) = place else { continue };
                if let Some(&Member::Int(number)) = self.members.get(&place) {
                    binding.op = Op::Prim(Prim::Int(IntType::Int, IntOp::Add));
                    binding.args = Simples::from_slice(&[Simple::int(number), Simple::UNIT]);
                    self.used.push(place.0);
                }
                places.insert(binding.var.into(), place);
            }
            if let Terminator::Apply(apply) = &mut function[cont].terminator
                && let Callee::Unknown(callee) = apply.callee
                && let Some(place) = places.get(&callee)
                && let Some(&Member::Function(code)) = self.members.get(place)
                && program[code].signature == apply.signature
            {
                apply.callee = Callee::Direct(code, None);
                self.used.push(place.0);
            }
        }
    }
}
