//! Makes the summary of a unit that has been optimised.

use std::collections::VecDeque;

use midspan_base::{Inline, Kind, Literal, Mutability, Prim};
use midspan_flambda::{
    Binding, Callee, Code, Cont, Function, NameId, Op, Origin, Phase, Program, Renaming, Sig,
    Simple, Simples, Static, Symbol, Terminator, Unit,
};
use rustc_hash::FxHashMap;

use super::{MAX_DEPTH, Member, Path, Summary};
use crate::body;

/// The largest function that a summary holds, and the largest that asks to be inlined.
const MAX_SIZE: usize = 40;
const MAX_ASKED: usize = 400;
/// How many fields of an export are looked at, those nearest to it first.
const MAX_FIELDS: usize = 4096;

/// What can be reached from an export.
#[derive(Default)]
struct Reached {
    members: Vec<(Path, Member)>,
    /// The path to each static object, and to the contents of each cell.
    paths: FxHashMap<Symbol, Path>,
    closures: FxHashMap<Code, Symbol>,
}

impl Reached {
    fn new(program: &Program, init: &Function) -> Option<Self> {
        let mut exits = init.conts.iter().filter_map(|(_, cont)| match &cont.terminator {
            Terminator::Return(results) => Some(results.first().copied()),
            other => other.as_apply().is_some_and(|it| it.returns.is_none()).then_some(None),
        });
        let (export, None) = (exits.next()??, exits.next()) else { return None };
        let bindings = || init.conts.iter().flat_map(|(_, cont)| &cont.bindings);
        let definitions: FxHashMap<_, _> = bindings().map(|it| (Simple::Var(it.var), it)).collect();
        let stores = bindings().filter_map(|it| {
            if let Op::Store(cell) = it.op { Some((it.args[0], cell)) } else { None }
        });
        let (cells, mut this): (FxHashMap<_, _>, _) = (stores.collect(), Self::default());
        let (mut pending, mut room) = (VecDeque::from([(export, Path::new())]), MAX_FIELDS);
        while let Some((value, path)) = pending.pop_front() {
            let symbol =
                if let Simple::Symbol(it) = value { Some(it) } else { cells.get(&value).copied() };
            symbol
                .into_iter()
                .for_each(|it| _ = this.paths.entry(it).or_insert_with(|| path.clone()));
            let (fields, may_be_filled): (&[Simple], _) = match (value, definitions.get(&value)) {
                (Simple::Literal(Literal::Int(number)), _) => {
                    this.members.push((path, Member::Int(number)));
                    continue;
                }
                (Simple::Symbol(symbol), _) => match program[symbol] {
                    Static::Block(_, ref fields) => (fields, false),
                    Static::Closure(code) => {
                        this.closures.insert(code, symbol);
                        this.members.push((path, Member::Function(code)));
                        continue;
                    }
                    _ => continue,
                },
                (
                    _,
                    Some(Binding {
                        op: Op::Prim(Prim::MakeBlock(_, Mutability::Immutable)),
                        args,
                        ..
                    }),
                ) => (args, true),
                _ => continue,
            };
            let count = if path.len() < MAX_DEPTH { fields.len().min(room) } else { 0 };
            room -= count;
            // A field that holds 0 may be one that a `letrec` fills later.
            let known =
                (0..).zip(&fields[..count]).filter(|it| !may_be_filled || *it.1 != Simple::UNIT);
            pending.extend(
                known.map(|(index, &field)| (field, path.iter().copied().chain([index]).collect())),
            );
        }
        Some(this)
    }
}

/// Copies one function into a summary.
struct Copier<'a> {
    from: &'a Program,
    to: &'a mut Program,
    reached: &'a Reached,
    /// The export of the unit, in the program that is copied from.
    export: Symbol,
}

impl Copier<'_> {
    /// Appends the loads that follow `path` to `bindings`, and gives their result.
    fn follow(&self, path: &Path, function: &mut Function, bindings: &mut Vec<Binding>) -> Simple {
        let fields = path.iter().map(|&index| Op::Prim(Prim::Field(index, Mutability::Immutable)));
        let mut last = Simples::new();
        for op in std::iter::once(Op::Load(self.export)).chain(fields) {
            let var = function.temporary(Kind::Value);
            bindings.push(Binding::plain(
                var,
                op,
                std::mem::replace(&mut last, Simples::from_elem(var.into(), 1)),
            ));
        }
        last[0]
    }

    /// The function without its closure, unless it uses something that no importer can reach.
    fn copy(&mut self, code: Code) -> Option<Function> {
        let original = &self.from[code];
        let most = match original.inline {
            Inline::Never => return None,
            Inline::Always => MAX_ASKED,
            _ => MAX_SIZE,
        };
        let mut function = (body::size(original) <= most).then(|| original.clone())?;
        let mut aliases: FxHashMap<_, _> = function
            .closure
            .take()
            .map(|it| (it, self.reached.closures[&code]))
            .into_iter()
            .collect();
        for (_, cont) in function.conts.iter_mut() {
            for binding in &cont.bindings {
                match binding.op {
                    Op::Load(cell) if self.from[cell] == Static::Cell => {
                        _ = aliases.insert(binding.var, cell)
                    }
                    Op::Load(_) | Op::Prim(_) | Op::BeginRegion | Op::EndRegion | Op::Peek => {}
                    _ => return None,
                }
            }
            cont.bindings.retain(|it| !aliases.contains_key(&it.var));
            if let Terminator::Apply(apply) = &mut cont.terminator
                && let Callee::Direct(callee, _) = apply.callee
            {
                let closure = self.reached.closures.get(&callee).filter(|_| callee != code)?;
                apply.callee = Callee::Unknown(Simple::Symbol(*closure));
            }
        }
        let (mut conts, mut is_reached) = (std::mem::take(&mut function.conts), true);
        let (mut loads, mut loaded) = (Vec::new(), FxHashMap::default());
        for (_, cont) in conts.iter_mut() {
            cont.for_each_operand_mut(|operand| {
                let alias = operand.as_var().and_then(|var| aliases.get(&var).copied());
                let Simple::Symbol(symbol) = alias.map_or(*operand, Simple::Symbol) else { return };
                match self.reached.paths.get(&symbol) {
                    Some(path) => {
                        *operand = *loaded
                            .entry(symbol)
                            .or_insert_with(|| self.follow(path, &mut function, &mut loads))
                    }
                    None => is_reached = false,
                }
            });
        }
        conts[Cont::ENTRY].bindings.splice(..0, loads);
        (function.conts, function.group) = (conts, None);
        is_reached.then(|| function.rename(self)).map(|()| function)
    }
}

impl Renaming for Copier<'_> {
    fn symbol(&mut self, export: Symbol) -> Symbol {
        let Static::Export(unit) = self.from[export] else {
            unreachable!("the others have become loads")
        };
        let unit = self.name(unit);
        self.to.export(unit)
    }

    fn signature(&mut self, signature: Sig) -> Sig {
        self.to.signature(self.from[signature].clone())
    }

    fn name(&mut self, name: NameId) -> NameId {
        self.to.name(&self.from[name])
    }

    fn origin(&mut self, _: Origin) -> Origin {
        Origin::NONE
    }
}

impl Summary {
    /// The summary of `unit` of `program`, which has been optimised with that unit exported.
    pub fn of(program: &mut Program, unit: Unit) -> Self {
        let (export, mut summary) = (program.export(unit.name), Self::default());
        let reached = Reached::new(program, &program[unit.init])
            .filter(|_| program.phase == Phase::Typed)
            .unwrap_or_default();
        let mut copier =
            Copier { from: program, to: &mut summary.program, reached: &reached, export };
        let mut copies = FxHashMap::default();
        for (path, member) in &reached.members {
            let member = match *member {
                Member::Function(code) => *copies.entry(code).or_insert_with(|| {
                    copier.copy(code).map(|it| Member::Function(copier.to.functions.alloc(it)))
                }),
                int => Some(int),
            };
            summary.members.extend(member.map(|it| (path.clone(), it)));
        }
        summary
    }
}
