//! Copies of functions that are specialised on their captures or on their arguments.
//!
//! An *instance* is a copy of a group that is specialised on its captures. It needs no slot for a
//! capture that is global, and it knows the code of each closure that it captures. A
//! *specialisation* is a copy of a function that knows the same sorts of fact about its
//! arguments. Both are made from the unoptimised source, at most once for each set of facts, and
//! only if the facts help.

use std::rc::Rc;

use midspan_base::{IdMap, Kind, Signature};
use midspan_flambda::{
    Apply, Binding, Callee, Code, Cont, Function, Group, GroupInfo, Op, Program, Sig, Simple,
    Simples, Static, Symbol, Terminator,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CodeInfo, Contents, World, heading};
use crate::known::Known;
use crate::log::Transformation;
use crate::parts::Plan;

/// The largest function that is copied just so that its closure need not be allocated.
const MAX_MADE_STATIC: usize = 16;
/// How many fields of a block are searched for a function, to tell whether it is a module.
const MAX_MODULE_FIELDS: usize = 64;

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

/// The place that makes a closure.
#[derive(Clone, Copy)]
pub(crate) struct Asker {
    /// The function that is being simplified.
    pub(crate) code: Code,
    /// The group, or the instance of it, that the place made until now.
    pub(crate) named: Group,
    /// An earlier round has been over the function.
    pub(crate) again: bool,
}

/// Whether a group or an instance is in use. Replacing an instance that nothing else uses does not
/// count as growth.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    /// Only this function makes its closures, so far.
    By(Code),
    Taken,
}

#[derive(Default)]
pub(crate) struct Instances {
    of: IdMap<Group, Option<Rc<Instance>>>,
    groups: FxHashMap<(Group, Box<[Known]>), Group>,
    /// The source function that makes each group of the source.
    makers: IdMap<Group, Option<Code>>,
    claims: FxHashMap<Group, Claim>,
    /// For a group of the source, the instance that took its place.
    successors: FxHashMap<Group, Group>,
    /// For an instance that is only the start of a recursion, the instance that takes over.
    pub(crate) steady: FxHashMap<Group, Group>,
    /// Groups whose slots are read from a closure that could be of any instance.
    pinned: FxHashSet<Group>,
    /// Instances that make closures of themselves. A copy that knew more would unroll that recursion.
    recurring: FxHashSet<Group>,
    specialisations: FxHashMap<(Code, Rc<[Known]>), Code>,
    partials: FxHashMap<(Sig, usize), Group>,
    pub(crate) workers: FxHashMap<(Code, Plan), Code>,
}

impl Instances {
    pub(crate) fn new(program: &Program) -> Self {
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
                let (Op::Slot(code, _) | Op::Sibling(code, _) | Op::HasCode(code)) = binding.op
                else {
                    continue;
                };
                let is_known = |var| function.closure == Some(var) || made.contains(&var);
                let closure = binding.args.first().and_then(|arg| arg.as_var());
                if binding.op == Op::HasCode(code) || !closure.is_some_and(is_known) {
                    pinned.extend(program.functions.get(code).and_then(|function| function.group));
                }
            }
        }
        Self { makers, pinned, ..Self::default() }
    }

    /// Lets no group of `program` have instances. The whole-program passes have written calls and
    /// tests that name the very code of a closure.
    pub(crate) fn frozen(program: &Program) -> Self {
        Self { pinned: program.groups.iter().map(|(group, _)| group).collect(), ..Self::default() }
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

    /// The instance of `source` that knows exactly this, if there is one.
    fn exactly(&self, key: &(Group, Box<[Known]>)) -> Option<Group> {
        let knows_nothing = key.1.iter().all(|&known| known == Known::Nothing);
        knows_nothing.then_some(key.0).or_else(|| self.groups.get(key).copied())
    }

    /// The existing instance that knows the most, among those that assume only what is `known`.
    fn nearest(&self, source: Group, known: &[Known], named: Group) -> Group {
        let fits = |group: Group| {
            let facts = self.get(group)?.facts().zip(known);
            let mut facts = facts.filter(|&(fact, _)| fact != Known::Nothing);
            facts.try_fold(0, |count, (fact, &known)| (fact == known).then_some(count + 1))
        };
        let candidates = self.successors.get(&source).copied().into_iter().chain([named]);
        let best = candidates.filter_map(|group| Some((fits(group)?, group))).max();
        best.map_or(source, |(_, group)| group)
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

    pub(crate) fn captures(&self, code: Code) -> bool {
        self.program[code].group.is_some_and(|group| !self.program[group].slots.is_empty())
    }

    /// The `signature` of a copy of `base`, which takes the closure last if `base` captures anything.
    pub(crate) fn with_closure(&mut self, base: Code, signature: Sig) -> Sig {
        if !self.captures(base) {
            return signature;
        }
        self.log.add(Transformation::CapturingCopy, 1);
        let own = &self.program[signature];
        let groups = own.groups().chain([&[Kind::Value][..]]).map(|group| group.iter().copied());
        self.program.signature(Signature::new(groups, own.results().iter().copied()))
    }

    /// Whether `known` tells of a function, or of a block that holds one.
    pub(crate) fn has_function(&self, known: Known) -> bool {
        let is_function = |value: &Simple| matches!(*value, Simple::Symbol(it) if matches!(self.program[it], Static::Closure(_)));
        let Known::Global(value @ Simple::Symbol(symbol)) = known else {
            return matches!(known, Known::Closure(_));
        };
        match (&self.program[symbol], self.cells.get(&symbol)) {
            (Static::Block(_, fields), _) | (_, Some(Contents::Block(_, fields))) => {
                fields.iter().take(MAX_MODULE_FIELDS).any(is_function)
            }
            _ => is_function(&value),
        }
    }

    /// The instance of `source` to use for a closure whose captures have these facts. The instance
    /// may use fewer of the facts, or be `source` itself.
    pub(crate) fn instantiate(
        &mut self,
        source: Group,
        known: Box<[Known]>,
        asker: Asker,
    ) -> Group {
        if self.instances.pinned.contains(&source) {
            return source;
        }
        let mut key = (source, known);
        let group = self.instances.exactly(&key).unwrap_or_else(|| {
            let nearest = self.instances.nearest(source, &key.1, asker.named);
            if self.instances.recurring.contains(&nearest) {
                return nearest;
            }
            self.generalise(source, &mut key.1, asker.code);
            let found = self.instances.exactly(&key);
            found.or_else(|| self.copy_group(key, nearest, asker)).unwrap_or(nearest)
        });
        if group != source && self.program[asker.code].group == Some(group) {
            self.instances.recurring.insert(group);
        }
        let claim = self.instances.claims.entry(group).or_insert(Claim::By(asker.code));
        if *claim != Claim::By(asker.code) {
            *claim = Claim::Taken;
        }
        group
    }

    /// A new instance, if it replaces the one that was named, or gains enough over the `nearest`.
    fn copy_group(
        &mut self,
        key: (Group, Box<[Known]>),
        nearest: Group,
        asker: Asker,
    ) -> Option<Group> {
        let (source, known) = (key.0, &key.1);
        let replaces = match self.instances.claims.get(&asker.named) {
            Some(&claim) => asker.again && claim == Claim::By(asker.code),
            None => true,
        };
        let is_successor =
            replaces && self.instances.successors.get(&source).is_none_or(|&it| it == asker.named);
        let payer = if replaces {
            self.instances.claims.insert(asker.named, Claim::Taken);
            self.codes[self.program[asker.named].members[0]].payer
        } else {
            let members = self.program[source].members.clone();
            let size = members.iter().map(|&code| self.source_size(code)).sum::<usize>();
            let becomes_static = known.iter().all(|known| matches!(known, Known::Global(_)));
            let gains =
                becomes_static && size <= MAX_MADE_STATIC || self.learns_function(nearest, known);
            gains.then(|| self.pay_for_copy(members[0], size + known.len(), asker.code))??
        };
        let group = self.new_instance(source, known, asker.code);
        for code in self.program[group].members.clone() {
            self.codes[code].payer = if is_successor { self.codes[code].source } else { payer };
        }
        self.instances.successors.extend(is_successor.then_some((source, group)));
        self.instances.groups.insert(key, group);
        Some(group)
    }

    /// Whether `known` tells of a function that `group` does not know.
    fn learns_function(&self, group: Group, known: &[Known]) -> bool {
        let instance = self.instances.get(group);
        let is_new = |slot: usize| instance.is_none_or(|it| it.captures[slot].0 != known[slot]);
        (0..known.len()).any(|slot| is_new(slot) && self.has_function(known[slot]))
    }

    fn new_instance(&mut self, source: Group, known: &[Known], within: Code) -> Group {
        let GroupInfo { members, slots } = self.program[source].clone();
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
            (self.codes[code].rank, self.codes[code].asked_by) = (rank, Some(within));
            self.program[group].members.push(code);
        }
        self.instances.of.grow(self.program.groups.len(), None);
        self.instances.of[group] =
            Some(Rc::new(Instance { source, captures, source_slots: source_slots.into() }));
        group
    }

    /// The specialisation of `base`, of this `size`, for a call in `caller`
    /// whose arguments have these facts. The copy may use fewer of the facts.
    pub(crate) fn specialise(
        &mut self,
        base: Code,
        mut known: Vec<Known>,
        size: usize,
        caller: Code,
    ) -> Option<Code> {
        let existing = |this: &Self, known: &[Known]| {
            this.instances.specialisations.get(&(base, known.into())).copied()
        };
        if let Some(code) = existing(self, &known) {
            return Some(code);
        }
        self.generalise_call(base, &mut known, caller);
        known.iter().find(|&&known| known != Known::Nothing)?;
        if let Some(code) = existing(self, &known) {
            return Some(code);
        }
        let (key, source) = ((base, Rc::from(known)), self.codes[base].source);
        let payer = self.pay_for_copy(base, size, caller)?;
        let signature = self.with_closure(base, self.program[base].signature);
        let function = Function { group: None, signature, ..heading(&self.program[base]) };
        let code = self.add_code(function, |_| CodeInfo::new(source));
        let info = &mut self.codes[code];
        (info.specialises, info.asked_by, info.payer) = (Some(key.clone()), Some(caller), payer);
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
