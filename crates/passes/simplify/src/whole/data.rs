//! Changes the blocks and closures that only the program itself can see: removes the fields and
//! captures that nothing reads, and replaces a block of one field by that field.

use midspan_base::{Hint, Id, IdMap, Mutability, Prim};
use midspan_flambda::{Binding, Code, Group, Op, Program, Simple, Static, Symbol, Var};
use rustc_hash::FxHashMap;

use super::Round;
use super::flow::{Field, Flow, Node, Traits};
use crate::backward::Substitution;
use crate::log::Transformation;

/// What becomes of the blocks of a class.
enum Change {
    /// Each field has this new index, if it stays.
    Narrow(Box<[Option<u32>]>),
    /// The block is replaced by this field.
    Unwrap(usize),
}

struct Changes<'a> {
    flow: &'a Flow,
    blocks: FxHashMap<Node, Change>,
    /// The new index of each slot that stays, for the groups that lose any.
    slots: FxHashMap<Group, Box<[Option<u32>]>>,
    /// What replaces each static block that is unwrapped.
    statics: FxHashMap<Symbol, Simple>,
}

fn renumber(stays: impl Iterator<Item = bool>) -> Box<[Option<u32>]> {
    let mut indices = 0..;
    stays.map(|stays| stays.then(|| indices.next()).flatten()).collect()
}

/// Those of `all` that have a new index.
fn remaining<T: Copy, C: FromIterator<T>>(all: &[T], indices: &[Option<u32>]) -> C {
    all.iter().zip(indices).filter_map(|(&it, index)| index.and(Some(it))).collect()
}

/// Whether each field of `class` is needed, if the program sees all that is done with its blocks. A
/// field that nothing reads may still be there to keep an object alive.
fn needed(program: &Program, flow: &Flow, class: Node) -> Option<Vec<bool>> {
    let is_needed =
        |it: &Field| it.is_read || it.node.is_some_and(|it| flow.may_be_watched(program, it));
    let is_seen = !flow.traits(class).intersects(Traits::OPEN | Traits::MEASURED)
        && flow.fields(class).iter().all(|field| field.is_made);
    is_seen.then(|| flow.fields(class).iter().map(is_needed).collect())
}

/// Whether nothing could tell a block of `class` from a field of it, if it has only one.
fn may_be_wrapper(flow: &Flow, class: Node) -> bool {
    flow.traits(class) == Traits::BLOCK
        && flow.fields(class).iter().all(|field| !field.is_written)
        && flow.fields(class).iter().filter(|field| field.is_read).count() == 1
}

fn change(program: &Program, flow: &Flow, class: Node) -> Option<Change> {
    let needed = needed(program, flow, class)?;
    let mut kept = flow.fields(class).iter().enumerate().filter(|&(index, _)| needed[index]);
    // Of two wrappers in a row only the inner goes, which also rules out a cycle of them.
    if let (Some((index, field)), None) = (kept.next(), kept.next())
        && may_be_wrapper(flow, class)
        && !field.node.is_some_and(|inner| may_be_wrapper(flow, inner))
    {
        return Some(Change::Unwrap(index));
    }
    needed.contains(&false).then(|| Change::Narrow(renumber(needed.into_iter())))
}

pub(super) fn shrink(round: &mut Round<'_>, flow: &Flow) {
    let classes = flow.closed_classes();
    let blocks = classes.filter_map(|it| Some((it, change(round.program, flow, it)?))).collect();
    let (slots, statics) = Default::default();
    let mut changes = Changes { flow, blocks, slots, statics };
    changes.change_groups(round);
    changes.change_statics(round);
    for code in (0..round.program.functions.len()).map(Code::new) {
        changes.change_function(round, code);
    }
}

impl Changes<'_> {
    fn of(&self, node: Option<Node>) -> Option<&Change> {
        self.blocks.get(&self.flow.class(node?))
    }

    fn change_groups(&mut self, round: &mut Round<'_>) {
        for group in (0..round.program.groups.len()).map(Group::new) {
            let is_read = (0..).zip(&round.program[group].slots);
            let is_read = is_read.map(|(slot, _)| self.flow.is_slot_read(group, slot));
            if !is_read.clone().all(|is_read| is_read) {
                let indices = renumber(is_read);
                round.program[group].slots = remaining(&round.program[group].slots, &indices);
                self.slots.insert(group, indices);
                round.program[group].members.iter().for_each(|&code| round.changes[code] += 1);
            }
        }
    }

    fn change_statics(&mut self, round: &mut Round<'_>) {
        let program = &mut *round.program;
        for symbol in (0..program.statics.len()).map(Symbol::new) {
            let node = self.flow.static_block(symbol);
            let Static::Block(_, fields) = &mut program[symbol] else { continue };
            match self.of(node) {
                Some(Change::Narrow(indices)) => *fields = remaining(fields, indices),
                Some(&Change::Unwrap(index)) => {
                    self.statics.insert(symbol, fields.get(index).copied().unwrap_or(Simple::UNIT));
                }
                None => {}
            }
        }
        for (_, data) in program.statics.iter_mut().filter(|_| !self.statics.is_empty()) {
            if let Static::Block(_, fields) = data {
                fields.iter_mut().for_each(|field| _ = self.unwrap_static(field));
            }
        }
    }

    fn unwrap_static(&self, operand: &mut Simple) -> bool {
        let Simple::Symbol(symbol) = operand else { return false };
        self.statics.get(symbol).map(|&field| *operand = field).is_some()
    }

    fn change_function(&self, round: &mut Round<'_>, code: Code) {
        let (mut conts, mut aliases) = (std::mem::take(&mut round.program[code].conts), Vec::new());
        for (_, cont) in conts.iter_mut() {
            cont.bindings.retain_mut(|binding| {
                let Some((what, alias)) = self.change_binding(round.program, code, binding) else {
                    return true;
                };
                if what == Transformation::ConstantField {
                    round.log.add(what, 1);
                } else {
                    round.note(code, what);
                }
                aliases.extend(alias.map(|alias| (binding.var, alias)));
                alias.is_none()
            });
        }
        let function = &mut round.program[code];
        function.conts = conts;
        if !aliases.is_empty() {
            let mut substitution = Substitution::new(function);
            aliases.into_iter().for_each(|(var, alias)| substitution.set(var, alias));
            substitution.apply(function);
        }
        for (_, cont) in function.conts.iter_mut().filter(|_| !self.statics.is_empty()) {
            cont.for_each_operand_mut(|it| {
                round.changes[code] += usize::from(self.unwrap_static(it))
            });
        }
    }

    /// Says what it has done to `binding`, and what replaces its variable if the binding is to go.
    fn change_binding(
        &self,
        program: &Program,
        code: Code,
        Binding { var, op, args, .. }: &mut Binding,
    ) -> Option<(Transformation, Option<Simple>)> {
        use Transformation::{ConstantField, UnusedCapture, UnusedField, Unwrapped};
        let flow = self.flow;
        match op {
            Op::Closures(group) => {
                *args = remaining(args, self.slots.get(group)?);
                Some((UnusedCapture, None))
            }
            Op::Slot(member, slot) => {
                *slot = self.slots.get(&program[*member].group?)?[*slot as usize]?;
                None
            }
            Op::Prim(Prim::MakeBlock(..)) => {
                match self.of(flow.node(program, code, (*var).into()))? {
                    Change::Narrow(indices) => {
                        *args = remaining(args, indices);
                        Some((UnusedField, None))
                    }
                    &Change::Unwrap(index) => {
                        Some((Unwrapped, Some(args.get(index).copied().unwrap_or(Simple::UNIT))))
                    }
                }
            }
            Op::Prim(Prim::SetField(index)) => match self.of(flow.node(program, code, args[0]))? {
                Change::Narrow(indices) => match indices[*index as usize] {
                    Some(new) => {
                        *index = new;
                        None
                    }
                    None => Some((UnusedField, Some(Simple::UNIT))),
                },
                Change::Unwrap(_) => unreachable!("a wrapper is never written"),
            },
            Op::Prim(Prim::Field(index, mutability)) => {
                let block = flow.node(program, code, args[0])?;
                let is_constant = *mutability == Mutability::Mutable
                    && !flow.traits(block).intersects(Traits::OPEN | Traits::MEASURED)
                    && !flow.fields(block)[*index as usize].is_written;
                match self.of(Some(block)) {
                    Some(Change::Unwrap(_)) => return Some((Unwrapped, Some(args[0]))),
                    Some(Change::Narrow(indices)) => *index = indices[*index as usize]?,
                    None => {}
                }
                is_constant
                    .then(|| *mutability = Mutability::Immutable)
                    .map(|()| (ConstantField, None))
            }
            _ => None,
        }
    }
}

/// Gives the hint `int` to each variable that only ints can reach. It is then no root for the
/// collector, and storing it needs no barrier.
pub(super) fn hint_ints(round: &mut Round<'_>, flow: &Flow) {
    for code in (0..round.program.functions.len()).map(Code::new) {
        let is_int = |&var: &Var| {
            flow.node(round.program, code, var.into())
                .is_some_and(|it| flow.sorts(it) == Traits::INT)
        };
        let ints: Vec<_> =
            (0..round.program[code].vars.len()).map(Var::new).filter(is_int).collect();
        if ints.is_empty() {
            continue;
        }
        round.log.add(Transformation::KnownInt, ints.len());
        let function = &mut round.program[code];
        let mut is_new = IdMap::filled(function.vars.len(), false);
        ints.into_iter().for_each(|var| (function.vars[var].hint, is_new[var]) = (Hint::Int, true));
        let bindings = function.conts.iter().flat_map(|(_, cont)| &cont.bindings);
        let decided = bindings.filter(|binding| {
            matches!((binding.op, &binding.args[..]), (Op::Prim(Prim::Is(_)), &[Simple::Var(var)]) if is_new[var])
        });
        round.changes[code] += decided.count();
    }
}
