//! One step of a proof: choosing the assumption, built-in rule or `impl` that a goal follows from.

use midspan::descend;

use super::{Mode, Solver};
use crate::Result;
use crate::ids::ImplId;
use crate::items::Owner;
use crate::types::{Head, Holds, Predicate, TraitRef, Ty};

/// How deep to look when choosing between `impl`s, or asking whether a predicate may hold.
const MAX_LOOKAHEAD: u32 = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    /// It holds if the goals that the step added do.
    Holds,
    Undecided,
    Fails,
}

/// Why a type implements a trait.
pub(super) enum Source {
    Assumed,
    /// With the result of a call, for one of the `Fn` traits.
    Builtin(Option<Ty>),
    Impl(ImplId, Vec<Ty>),
}

/// A source, or else that the goal is undecided or fails.
pub(super) type Selection = std::result::Result<Source, Outcome>;

impl Solver<'_, '_> {
    /// Takes a step towards a predicate whose types are resolved.
    pub(super) fn step(
        &mut self,
        predicate: &Predicate,
        depth: u32,
        nested: &mut Vec<Predicate>,
    ) -> Result<Outcome> {
        match predicate {
            Predicate::Implements(bound) => {
                Ok(self.select(bound, depth, nested)?.err().unwrap_or(Outcome::Holds))
            }
            Predicate::Equals(alias, value) => Ok(match self.project(alias, depth, nested)? {
                Ok(found) if self.try_unify(&found, value) => Outcome::Holds,
                Ok(_) => Outcome::Fails,
                Err(outcome) => outcome,
            }),
            Predicate::Outlives(long, _) if long.holds(Holds::Unknown) => Ok(Outcome::Undecided),
            Predicate::Outlives(long, short) => {
                if let Head::Region(short) = short.head {
                    long.map_regions(&mut |long| {
                        self.outlives.push((long, short));
                        long
                    });
                }
                Ok(Outcome::Holds)
            }
        }
    }

    /// Follows `predicates` as far as they can be decided, and then forgets what it found.
    pub(super) fn evaluate(&mut self, predicates: &[Predicate], depth: u32) -> Result<Outcome> {
        self.probe(|this| {
            let mut goals = Vec::new();
            predicates.iter().for_each(|predicate| this.add(predicate, &mut goals));
            this.follow(goals, depth)
        })
    }

    fn follow(&mut self, goals: Vec<Predicate>, depth: u32) -> Result<Outcome> {
        let mut goals: Vec<_> = goals.into_iter().map(|goal| (goal, depth)).collect();
        loop {
            let (mut left, mut has_moved) = (Vec::new(), false);
            for (goal, depth) in goals {
                if depth > MAX_LOOKAHEAD {
                    return Ok(Outcome::Undecided);
                }
                let (goal, mut nested) = (goal.map(|ty| self.resolve(ty)), Vec::new());
                match descend(|| self.step(&goal, depth, &mut nested))? {
                    Outcome::Holds => {
                        left.extend(nested.into_iter().map(|goal| (goal, depth + 1)));
                        has_moved = true;
                    }
                    Outcome::Undecided => left.push((goal, depth)),
                    Outcome::Fails => return Ok(Outcome::Fails),
                }
            }
            if left.is_empty() || !has_moved {
                return Ok(if left.is_empty() { Outcome::Holds } else { Outcome::Undecided });
            }
            goals = left;
        }
    }

    /// The trait that a projection is from.
    pub(super) fn trait_of(&self, alias: &Ty) -> Option<TraitRef> {
        let Head::Projection(assoc) = alias.head else { return None };
        Some(TraitRef { id: self.items.assocs[assoc].owner, args: alias.args.to_vec() })
    }

    /// The value of a projection or of an opaque type.
    fn project(
        &mut self,
        alias: &Ty,
        depth: u32,
        nested: &mut Vec<Predicate>,
    ) -> Result<std::result::Result<Ty, Outcome>> {
        let (Head::Projection(assoc), Some(bound)) = (alias.head, self.trait_of(alias)) else {
            return Ok(self
                .reveal(alias)?
                .map(|hidden| self.flatten(&hidden, nested))
                .ok_or(Outcome::Undecided));
        };
        if self.is_unbound(&bound.args[0]) {
            return Ok(Err(Outcome::Undecided));
        }
        let wanted =
            |it: &Predicate| matches!(it, Predicate::Equals(it, _) if it.head == alias.head);
        let assumed = self.assumed(&bound.args[0], wanted)?;
        match self.choose_assumption(assumed, &bound.args, nested) {
            Ok(Predicate::Equals(_, value)) => return Ok(Ok(value)),
            Err(Outcome::Undecided) => return Ok(Err(Outcome::Undecided)),
            _ => {}
        }
        let mut needed = Vec::new();
        Ok(Ok(match self.select(&bound, depth, &mut needed)? {
            Ok(Source::Impl(id, args)) => {
                // Proving all of them for each projection would take exponential time.
                let is_open = args.iter().any(|arg| self.resolve(arg).holds(Holds::Unknown));
                if is_open || self.mode == Mode::Regions {
                    nested.extend(
                        needed.into_iter().filter(|it| matches!(it, Predicate::Equals(..))),
                    );
                }
                let value = self.items.assoc_value(id, assoc)?.substitute(&args);
                self.flatten(&value, nested)
            }
            Ok(Source::Builtin(Some(result))) => {
                nested.extend(needed);
                result
            }
            Ok(_) => alias.clone(),
            Err(outcome) => return Ok(Err(outcome)),
        }))
    }

    /// Unifies `args` with those of the only assumption that fits them, and returns it normalised.
    fn choose_assumption(
        &mut self,
        assumed: Vec<Predicate>,
        args: &[Ty],
        nested: &mut Vec<Predicate>,
    ) -> std::result::Result<Predicate, Outcome> {
        let adopt = |this: &mut Self, assumption: &Predicate, nested: &mut Vec<Predicate>| {
            let opened = assumption.map(this.opener());
            // The subject is as abstract as it gets, and normalising it would ask this again.
            let subject = opened.arguments()[0].clone();
            let flat =
                opened.map(|ty| if *ty == subject { ty.clone() } else { this.flatten(ty, nested) });
            this.try_unify_all(flat.arguments(), args).then_some(flat)
        };
        let mut fitting = assumed;
        fitting.retain(|it| self.probe(|this| adopt(this, it, &mut Vec::new()).is_some()));
        let erased = |it: &Predicate| it.arguments().iter().map(Ty::erased).collect::<Vec<_>>();
        let Some(first) = fitting.first() else { return Err(Outcome::Fails) };
        let is_open = args.iter().any(|arg| arg.holds(Holds::Unknown));
        if is_open && fitting.iter().any(|other| erased(other) != erased(first)) {
            return Err(Outcome::Undecided);
        }
        adopt(self, first, nested).ok_or(Outcome::Fails)
    }

    /// Finds why `bound` holds, unifies it with that, and adds what that needs in turn.
    pub(super) fn select(
        &mut self,
        bound: &TraitRef,
        depth: u32,
        nested: &mut Vec<Predicate>,
    ) -> Result<Selection> {
        let subject = self.shallow(&bound.args[0]);
        if self.is_unbound(&subject) {
            return Ok(Err(Outcome::Undecided));
        }
        let wanted = |it: &Predicate| matches!(it, Predicate::Implements(it) if it.id == bound.id);
        let mut assumed = self.assumed(&subject, wanted)?;
        // A literal is not taken to be `u32` because of a bound such as `u32: From<T>`.
        assumed.retain(|it| it.arguments()[0].head == subject.head);
        match self.choose_assumption(assumed, &bound.args, nested) {
            Ok(_) => return Ok(Ok(Source::Assumed)),
            Err(Outcome::Undecided) => return Ok(Err(Outcome::Undecided)),
            Err(_) => {}
        }
        if let Some(selection) = self.builtin(bound, &subject, nested)? {
            return Ok(selection);
        }
        let head = Some(subject.head).filter(|head| !matches!(head, Head::Unknown(_)));
        let mut candidates = Vec::new();
        for &id in self.items.trait_impls(bound.id, head)?.iter() {
            let header = self.items.header(id)?;
            let mut pairs = header.of.iter().flat_map(|of| &of.args).zip(&bound.args);
            if pairs.all(|(pattern, ty)| self.resembles(pattern, ty)) {
                candidates.push(id);
            }
        }
        if !candidates.iter().all(|&id| self.items.is_fallback(id)) {
            candidates.retain(|&id| !self.items.is_fallback(id));
        }
        match self.winnow(candidates, bound, depth)? {
            Ok(id) => self.confirm(id, bound, nested),
            Err(outcome) => Ok(Err(outcome)),
        }
    }

    /// The only one of `candidates` that may apply.
    fn winnow(
        &mut self,
        candidates: Vec<ImplId>,
        bound: &TraitRef,
        depth: u32,
    ) -> Result<std::result::Result<ImplId, Outcome>> {
        let (count, mut chosen) = (candidates.len(), None);
        for (index, id) in candidates.into_iter().enumerate() {
            let is_last_hope = chosen.is_none() && index + 1 == count;
            let may_apply = is_last_hope
                || self.probe(|this| {
                    let mut nested = Vec::new();
                    let fits = this.confirm(id, bound, &mut nested)?.is_ok();
                    Result::Ok(fits && this.follow(nested, depth + 1)? != Outcome::Fails)
                })?;
            if may_apply && chosen.replace(id).is_some() {
                return Ok(Err(Outcome::Undecided));
            }
        }
        Ok(chosen.ok_or(Outcome::Fails))
    }

    fn confirm(
        &mut self,
        id: ImplId,
        bound: &TraitRef,
        nested: &mut Vec<Predicate>,
    ) -> Result<Selection> {
        let (args, header) = (self.fresh_arguments(Owner::Impl(id))?, self.items.header(id)?);
        let written = header.of.iter().flat_map(|of| &of.args);
        let own: Vec<_> = written.map(|ty| self.flatten(&ty.substitute(&args), nested)).collect();
        if !self.try_unify_all(&own, &bound.args) {
            return Ok(Err(Outcome::Fails));
        }
        for predicate in self.items.predicates(Owner::Impl(id))?.iter() {
            self.add(&predicate.substitute(&args), nested);
        }
        Ok(Ok(Source::Impl(id, args)))
    }
}

impl Predicate {
    /// The arguments of the trait that it is about.
    fn arguments(&self) -> &[Ty] {
        match self {
            Self::Implements(bound) => &bound.args,
            Self::Equals(alias, _) | Self::Outlives(alias, _) => &alias.args,
        }
    }
}
