//! Unifies types, normalises them, and proves predicates.
//!
//! A predicate to prove is a *goal*. One that cannot be decided yet waits on the unknowns in it, and
//! is tried again when one of them is solved, so the work is linear in the size of a body. Only
//! normal types are unified: each projection is first replaced by an unknown, and a goal gives that
//! unknown its value.

mod assume;
mod builtin;
mod opaque;
mod refuse;
mod select;
mod unify;

use std::collections::VecDeque;
use std::mem::take;
use std::rc::Rc;

use midspan::Span;
use rustc_hash::FxHashMap;

pub(crate) use self::assume::Assumptions;
pub(crate) use self::opaque::counterparts;
use self::select::{Outcome, Source};
pub(crate) use self::unify::Class;
use self::unify::Entry;
use crate::declare::ParamKind;
use crate::ids::{FnId, GoalId, Table, Unknown};
use crate::items::{Items, KnownTrait, Owner, Parent};
use crate::types::{Head, Holds, MAX_SIZE, Predicate, Region, TraitRef, Ty};
use crate::{Result, error, unsupported};

/// How many `impl`s a proof may go through, one inside another.
const MAX_DEPTH: u32 = 128;

/// What a solver does with lifetimes and with opaque types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Lifetimes are ignored.
    Erased,
    /// As `Erased`, and an opaque type is the type behind it.
    Revealing,
    /// What the lifetimes must satisfy is recorded. Erased and bound lifetimes of what is given, and
    /// the lifetime parameters of the `impl`s that are used, become new slots.
    Regions,
}

/// The code behind a call.
pub(crate) enum Callee {
    /// A function with a body, and all its generic arguments.
    Function(FnId, Vec<Ty>),
    /// `Clone::clone` of a closure, a name, a pointer or `!`, which no `impl` gives.
    Clone,
}

struct Goal {
    predicate: Predicate,
    span: Span,
    depth: u32,
}

pub(crate) struct Solver<'a, 's> {
    pub(crate) items: &'a Items<'s>,
    owner: Option<Owner>,
    mode: Mode,
    assumptions: Rc<[Predicate]>,
    unknowns: Table<Unknown, Entry>,
    /// The unknowns that were solved since goals were last woken, in order.
    solved: Vec<Unknown>,
    /// A goal is taken out when it is woken.
    goals: Table<GoalId, Option<Goal>>,
    ready: VecDeque<Goal>,
    slots: u32,
    outlives: Vec<(Region, Region)>,
    copies: FxHashMap<Ty, bool>,
}

impl<'a, 's> Solver<'a, 's> {
    /// A solver that assumes the predicates of `owner`.
    pub(crate) fn new(items: &'a Items<'s>, owner: Option<Owner>, mode: Mode) -> Result<Self> {
        let assumptions = owner.map(|owner| assume::of(items, owner)).transpose()?;
        Ok(Self::assuming(items, owner, mode, assumptions.unwrap_or_default()))
    }

    fn assuming(
        items: &'a Items<'s>,
        owner: Option<Owner>,
        mode: Mode,
        assumptions: Rc<[Predicate]>,
    ) -> Self {
        Self {
            items,
            owner,
            mode,
            assumptions,
            unknowns: Table::default(),
            solved: Vec::new(),
            goals: Table::default(),
            ready: VecDeque::new(),
            slots: 0,
            outlives: Vec::new(),
            copies: FxHashMap::default(),
        }
    }

    /// A lifetime that differs from all earlier ones. Slots are counted from 0.
    pub(crate) fn slot(&mut self) -> Region {
        self.slots += 1;
        Region::Slot(self.slots - 1)
    }

    /// The pairs recorded since the last call, each a lifetime and one that it must outlive.
    pub(crate) fn take_outlives(&mut self) -> Vec<(Region, Region)> {
        take(&mut self.outlives)
    }

    /// What turns erased and bound lifetimes into slots, if lifetimes are recorded. It gives the
    /// same slot each time that it meets a bound lifetime.
    fn opener(&mut self) -> impl FnMut(&Ty) -> Ty {
        let mut bound = FxHashMap::default();
        move |ty| match self.mode {
            Mode::Regions => ty.map_regions(&mut |region| match region {
                Region::Erased => self.slot(),
                Region::Bound(index) => *bound.entry(index).or_insert_with(|| self.slot()),
                other => other,
            }),
            _ => ty.clone(),
        }
    }

    /// A new unknown for each type and constant among the generics of `owner`.
    pub(crate) fn fresh_arguments(&mut self, owner: Owner) -> Result<Vec<Ty>> {
        let generics = self.items.generics(owner)?;
        Ok(generics.params.iter().map(|param| self.fresh_argument(param.kind)).collect())
    }

    fn fresh_argument(&mut self, kind: ParamKind) -> Ty {
        match (kind, self.mode) {
            (ParamKind::Lifetime, Mode::Regions) => self.slot().into(),
            (ParamKind::Lifetime, _) => Region::Erased.into(),
            _ => self.fresh(Class::Any),
        }
    }

    /// Replaces each projection in `ty` by an unknown, and adds the predicates that say what it is.
    fn flatten(&mut self, ty: &Ty, goals: &mut Vec<Predicate>) -> Ty {
        if !ty.holds(Holds::Alias) {
            return ty.clone();
        }
        let ty = ty.map(|arg| self.flatten(arg, goals));
        match (ty.head, self.mode) {
            (Head::Projection(_), _) | (Head::Opaque(_), Mode::Revealing) => {
                let value = self.fresh(Class::Any);
                goals.push(Predicate::Equals(ty, value.clone()));
                value
            }
            _ => ty,
        }
    }

    /// Adds `predicate`, with its types flattened, to `goals`.
    fn add(&mut self, predicate: &Predicate, goals: &mut Vec<Predicate>) {
        if self.mode == Mode::Regions || !matches!(predicate, Predicate::Outlives(..)) {
            let opened = predicate.map(self.opener());
            let flat = opened.map(|ty| self.flatten(ty, goals));
            goals.push(flat);
        }
    }

    fn enqueue(&mut self, predicates: Vec<Predicate>, span: Span, depth: u32) {
        self.ready.extend(predicates.into_iter().map(|predicate| Goal { predicate, span, depth }));
    }

    /// Makes `predicate` a goal.
    pub(crate) fn require(&mut self, predicate: &Predicate, span: Span) {
        let mut goals = Vec::new();
        self.add(predicate, &mut goals);
        self.enqueue(goals, span, 0);
    }

    /// A type that can be unified. It has unknowns for its projections until goals are solved.
    pub(crate) fn normalise(&mut self, ty: &Ty, span: Span) -> Ty {
        let mut goals = Vec::new();
        let ty = self.flatten(ty, &mut goals);
        self.enqueue(goals, span, 0);
        ty
    }

    /// Proves all the goals that can be decided now.
    pub(crate) fn solve(&mut self) -> Result<()> {
        loop {
            for unknown in take(&mut self.solved) {
                let woken = take(&mut self.unknowns[unknown].waiting);
                self.ready.extend(woken.into_iter().filter_map(|id| self.goals[id].take()));
            }
            let Some(mut goal) = self.ready.pop_front() else { return Ok(()) };
            goal.predicate = goal.predicate.map(|ty| self.resolve(ty));
            if goal.depth > MAX_DEPTH || goal.predicate.types().any(|ty| ty.size > MAX_SIZE) {
                return unsupported("a type or a proof about traits that is this large", goal.span);
            }
            let mut nested = Vec::new();
            match self.step(&goal.predicate, goal.depth, &mut nested)? {
                Outcome::Holds => self.enqueue(nested, goal.span, goal.depth + 1),
                Outcome::Undecided => self.wait(goal),
                Outcome::Fails => return self.refuse(&goal.predicate, goal.span),
            }
        }
    }

    fn wait(&mut self, goal: Goal) {
        let id = self.goals.next();
        for ty in goal.predicate.types().flat_map(Ty::walk) {
            if let Head::Unknown(unknown) = ty.head {
                self.unknowns[unknown].waiting.push(id);
            }
        }
        self.goals.push(Some(goal));
    }

    /// The goals that wait on `unknown`.
    pub(crate) fn waiting_on(&self, unknown: Unknown) -> impl Iterator<Item = &Predicate> {
        let goals = self.unknowns[unknown].waiting.iter().filter_map(|&id| self.goals[id].as_ref());
        goals.map(|goal| &goal.predicate)
    }

    /// Tries every goal that is left, and refuses if one is still undecided.
    pub(crate) fn finish(&mut self) -> Result<()> {
        self.solve()?;
        for id in self.goals.ids() {
            self.ready.extend(self.goals[id].take());
        }
        self.solve()?;
        let goals = take(&mut self.goals);
        match goals.iter().find_map(|(_, goal)| goal.as_ref()) {
            Some(goal) => error("the types here cannot be inferred: write them out", goal.span),
            None => Ok(()),
        }
    }

    /// Proves a predicate that has no unknowns.
    pub(crate) fn prove(&mut self, predicate: &Predicate, span: Span) -> Result<()> {
        self.require(predicate, span);
        self.finish()
    }

    /// A type without unknowns, with each projection replaced by its value where that is known.
    pub(crate) fn normal(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        let ty = self.opener()(ty);
        if !ty.holds(Holds::Alias) {
            return Ok(ty);
        }
        let ty = self.normalise(&ty, span);
        self.finish()?;
        Ok(self.resolve(&ty))
    }

    /// The normal types of the fields of a variant of a struct, an enum or a tuple.
    pub(crate) fn fields(&mut self, ty: &Ty, variant: u32, span: Span) -> Result<Vec<Ty>> {
        let ty = self.opener()(ty);
        let Head::Adt(id) = ty.head else { return Ok(ty.args.to_vec()) };
        let fields = self.items.field_types(id, variant)?;
        fields.iter().map(|field| self.normal(&field.substitute(&ty.args), span)).collect()
    }

    pub(crate) fn bound(&self, known: KnownTrait, args: impl Into<Vec<Ty>>) -> TraitRef {
        TraitRef { id: self.items.known_trait(known), args: args.into() }
    }

    /// Whether a type without unknowns is `Copy`.
    pub(crate) fn is_copy(&mut self, ty: &Ty) -> Result<bool> {
        if ty.head.is_scalar() {
            return Ok(true);
        }
        if let Some(&known) = self.copies.get(ty) {
            return Ok(known);
        }
        let copy = Predicate::Implements(self.bound(KnownTrait::Copy, [ty.clone()]));
        let is_copy = self.evaluate(&[copy], 0)? == Outcome::Holds;
        self.copies.insert(ty.clone(), is_copy);
        Ok(is_copy)
    }

    /// Whether nothing that is known yet contradicts `predicates`.
    pub(crate) fn may_hold(&mut self, predicates: &[Predicate]) -> Result<bool> {
        Ok(self.evaluate(predicates, 0)? != Outcome::Fails)
    }

    /// What a call of `id` runs, for arguments that have no parameters. A trait's function is looked
    /// for in the `impl`.
    pub(crate) fn callee(&mut self, id: FnId, args: &[Ty], span: Span) -> Result<Callee> {
        let items = self.items;
        let (function, itself) = (&items.functions[id], || Callee::Function(id, args.to_vec()));
        let Parent::Trait(of) = function.parent else { return Ok(itself()) };
        let generics = items.generics(Owner::Function(id))?;
        let bound = TraitRef { id: of, args: args[..generics.inherited].to_vec() };
        let mut nested = Vec::new();
        let (chosen, mut all) = match self.select(&bound, 0, &mut nested)? {
            Ok(Source::Impl(chosen, args)) => (chosen, args),
            Ok(Source::Builtin(_)) if function.has_body() => return Ok(itself()),
            Ok(Source::Builtin(_)) => return Ok(Callee::Clone),
            Ok(Source::Assumed) => return unsupported("a constant that depends on generics", span),
            Err(_) => return self.refuse(&Predicate::Implements(bound), span),
        };
        let Some(&found) = items.impls[chosen].functions.get(&function.name) else {
            return Ok(itself());
        };
        // Only an `impl`'s predicates say what some of its parameters are.
        if all.iter().any(|arg| self.resolve(arg).holds(Holds::Unknown)) {
            self.enqueue(nested, span, 0);
            self.finish()?;
        }
        let mut own = args[generics.inherited..].iter().filter(|arg| !arg.is_region());
        for param in &items.generics(Owner::Function(found))?.params[all.len()..] {
            let given = if param.kind == ParamKind::Lifetime { None } else { own.next().cloned() };
            all.push(given.unwrap_or_else(|| Region::Erased.into()));
        }
        Ok(Callee::Function(found, all.iter().map(|arg| self.resolve(arg)).collect()))
    }
}
