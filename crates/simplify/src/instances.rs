//! Copies of functions that know something: of their captures, or of their arguments.
//!
//! An *instance* of a group has no slot for a capture that is global, and knows the code of captured
//! closures. A *specialisation* of a static function knows the same of its arguments. Both are made
//! from the source, once for each set of facts, within a budget for the whole program.

use std::rc::Rc;

use midspan_base::{IdMap, Kind, Signature};
use midspan_flambda::{
    Apply, Binding, Callee, Code, Cont, Function, Group, GroupInfo, Op, Program, Sig, Simple,
    Simples, Static, Symbol, Terminator,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::workers::Plan;
use crate::world::{CodeInfo, World, heading};

/// How many specialisations may lead to one another.
const MAX_GENERATION: usize = 4;
/// The size that all copies together may have: a base, and so many times the program's.
const BASE_BUDGET: usize = 50_000;
const BUDGET_FACTOR: usize = 4;
/// What a copy costs besides its body.
const OVERHEAD: usize = 8;

/// What can be known of a word in another function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Known {
    Nothing,
    /// It is this constant, or the contents of this cell.
    Global(Simple),
    /// It is a closure of exactly this code.
    Closure(Code),
}

pub(crate) struct Instance {
    pub(crate) source: Group,
    /// For each slot of the source: what is known, and its slot here unless it is global.
    pub(crate) captures: Box<[(Known, u32)]>,
    /// For each slot here, that of the source.
    pub(crate) source_slots: Box<[u32]>,
}

impl Instance {
    pub(crate) fn facts(&self) -> impl Iterator<Item = Known> {
        self.captures.iter().map(|&(known, _)| known)
    }
}

pub(crate) struct Instances {
    of: IdMap<Group, Option<Rc<Instance>>>,
    groups: FxHashMap<(Group, Box<[Known]>), Group>,
    /// The source function that makes each group of the source.
    makers: IdMap<Group, Option<Code>>,
    /// Groups that have an instance. The first is free, as it usually replaces its source.
    copied: FxHashSet<Group>,
    /// Groups whose slots are read from a closure that could be of any instance.
    pinned: FxHashSet<Group>,
    specialisations: FxHashMap<(Code, Rc<[Known]>), Code>,
    partials: FxHashMap<(Sig, usize), Group>,
    pub(crate) workers: FxHashMap<(Code, Plan), Code>,
    budget: usize,
}

impl Instances {
    pub(crate) fn new(program: &Program, size: usize) -> Self {
        let mut pinned = FxHashSet::default();
        let mut made = FxHashSet::default();
        let mut makers = IdMap::filled(program.groups.len(), None);
        for (own, function) in program.functions.iter() {
            let bindings = || function.conts.iter().flat_map(|(_, cont)| &cont.bindings);
            made.clear();
            made.extend(
                bindings()
                    .filter(|it| matches!(it.op, Op::Closures(_) | Op::Sibling(..)))
                    .map(|it| it.var),
            );
            for binding in bindings() {
                if let Op::Closures(group) = binding.op
                    && makers.get(group).is_some()
                {
                    makers[group] = Some(own);
                }
                let (Op::Slot(code, _) | Op::Sibling(code, _)) = binding.op else { continue };
                let closure = binding.args.first().and_then(|arg| arg.as_var());
                if !closure.is_some_and(|var| function.closure == Some(var) || made.contains(&var))
                {
                    pinned.extend(program.functions.get(code).and_then(|function| function.group));
                }
            }
        }
        Self {
            of: IdMap::default(),
            groups: FxHashMap::default(),
            makers,
            copied: FxHashSet::default(),
            pinned,
            specialisations: FxHashMap::default(),
            partials: FxHashMap::default(),
            workers: FxHashMap::default(),
            budget: BASE_BUDGET + BUDGET_FACTOR * size,
        }
    }

    /// `None` for a group of the source.
    pub(crate) fn get(&self, group: Group) -> Option<&Rc<Instance>> {
        self.of.get(group)?.as_ref()
    }

    /// Whether two groups of the source are the same, or are written in the same function.
    pub(crate) fn are_made_together(&self, a: Group, b: Group) -> bool {
        let maker = |group| *self.makers.get(group)?;
        a == b || maker(a).is_some_and(|code| maker(b) == Some(code))
    }

    /// Takes a copy of `size` out of the budget, if there is room.
    pub(crate) fn spend(&mut self, size: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(size + OVERHEAD)?;
        Some(())
    }
}

impl World<'_> {
    /// Whether every closure of the source of `code` is one of `code` itself.
    pub(crate) fn has_no_instances(&self, code: Code) -> bool {
        self.program[code].group.is_none_or(|group| {
            self.instances.get(group).is_none()
                && (self.program[group].slots.is_empty() || self.instances.pinned.contains(&group))
        })
    }

    /// The closure of `code`, if it has one that captures nothing.
    pub(crate) fn static_closure(&mut self, code: Code) -> Option<Symbol> {
        self.program[code].group.filter(|&group| self.program[group].slots.is_empty())?;
        let statics = &mut self.program.statics;
        Some(*self.codes[code].symbol.get_or_insert_with(|| statics.alloc(Static::Closure(code))))
    }

    /// The instance of `source` for a closure that `within` makes, knowing this of its captures.
    /// It may know less, or be `source` itself.
    pub(crate) fn instantiate(
        &mut self,
        source: Group,
        known: Box<[Known]>,
        within: Code,
    ) -> Group {
        let existing = |this: &Self, key: &(Group, Box<[Known]>)| {
            let knows_nothing = key.1.iter().all(|&known| known == Known::Nothing);
            knows_nothing.then_some(source).or_else(|| this.instances.groups.get(key).copied())
        };
        if self.instances.pinned.contains(&source) {
            return source;
        }
        let mut key = (source, known);
        if let Some(group) = existing(self, &key) {
            return group;
        }
        self.generalise(source, &mut key.1, within);
        if let Some(group) = existing(self, &key) {
            return group;
        }
        let Some(group) = self.new_instance(source, &key.1, within) else { return source };
        self.instances.groups.insert(key, group);
        group
    }

    fn new_instance(&mut self, source: Group, known: &[Known], within: Code) -> Option<Group> {
        let GroupInfo { members, slots } = self.program[source].clone();
        if !self.instances.copied.insert(source) {
            let size =
                members.iter().map(|&code| self.source(code).size).sum::<usize>() + slots.len();
            self.instances.spend(size)?;
        }
        let (mut kinds, mut source_slots) = (Vec::new(), Vec::new());
        let place = |(slot, &known): (usize, &Known)| {
            let own = kinds.len() as u32;
            if !matches!(known, Known::Global(_)) {
                kinds.push(slots[slot]);
                source_slots.push(slot as u32);
            }
            (known, own)
        };
        let captures = known.iter().enumerate().map(place).collect();
        let group = self.program.groups.alloc(GroupInfo { members: Vec::new(), slots: kinds });
        for (rank, member) in members.into_iter().enumerate() {
            let function = Function { group: Some(group), ..heading(&self.program[member]) };
            let code = self.add_code(function, |_| CodeInfo::new(member));
            self.codes[code].generation = self.codes[within].generation;
            (self.codes[code].rank, self.codes[code].asked_by) = (rank, Some(within));
            self.program[group].members.push(code);
        }
        self.instances.of.grow(self.program.groups.len(), None);
        self.instances.of[group] =
            Some(Rc::new(Instance { source, captures, source_slots: source_slots.into() }));
        Some(group)
    }

    /// The copy of the static function `base` that knows this of its arguments, for a call in `caller`.
    pub(crate) fn specialise(
        &mut self,
        base: Code,
        known: Rc<[Known]>,
        caller: Code,
    ) -> Option<Code> {
        let key = (base, known);
        if let Some(&code) = self.instances.specialisations.get(&key) {
            return Some(code);
        }
        let (source, generation) = (self.codes[base].source, self.codes[caller].generation + 1);
        // A function that passes itself ever new closures would otherwise be copied without end.
        if generation > MAX_GENERATION || source == self.codes[caller].source {
            return None;
        }
        let size = self.source(base).size;
        self.instances.spend(size)?;
        let function = Function { group: None, ..heading(&self.program[base]) };
        let code = self.add_code(function, |_| CodeInfo::new(source));
        (self.codes[code].specialises, self.codes[code].generation) =
            (Some(key.clone()), generation);
        self.codes[code].asked_by = Some(caller);
        self.instances.specialisations.insert(key, code);
        Some(code)
    }

    /// A group that captures a function of signature `whole` and its first `given` arguments, and
    /// calls it once it has the rest.
    pub(crate) fn partial(&mut self, whole: Sig, given: usize) -> Group {
        if let Some(&group) = self.instances.partials.get(&(whole, given)) {
            return group;
        }
        let signature: Signature = self.program[whole].clone();
        let (held, awaited) = signature.words().split_at(signature.words_before(given));
        let slots: Vec<_> = std::iter::once(Kind::Value).chain(held.iter().copied()).collect();
        let group =
            self.program.groups.alloc(GroupInfo { members: Vec::new(), slots: slots.clone() });
        let rest = self.program.signature(signature.after(given));
        let code =
            self.add_code(Function { group: Some(group), ..Function::new(rest) }, CodeInfo::new);
        self.program[group].members.push(code);

        let function = &mut self.program[code];
        let closure = function.temporary(slots[0]);
        function.closure = Some(closure);
        let mut words = Simples::new();
        for (slot, &kind) in (0..).zip(&slots) {
            let (var, args) = (function.temporary(kind), Simples::from_slice(&[closure.into()]));
            function[Cont::ENTRY].bindings.push(Binding::plain(var, Op::Slot(code, slot), args));
            words.push(var.into());
        }
        for &kind in awaited {
            let param = function.temporary(kind);
            function[Cont::ENTRY].params.push(param);
            words.push(param.into());
        }
        let call = Apply::tail(Callee::Unknown(words.remove(0)), whole, words);
        function[Cont::ENTRY].terminator = Terminator::Apply(Box::new(call));
        self.instances.partials.insert((whole, given), group);
        group
    }
}
